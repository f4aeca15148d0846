package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

const (
	maxGroup = 512
	// serverTimeout ends a read or a transaction on a database server that has stopped answering.
	serverTimeout = 10 * time.Second
	// deadlockDetected is the SQLSTATE with which PostgreSQL ends one of two transactions that wait for each other.
	deadlockDetected = "40P01"
)

var errUnavailable = sdk.Errorf(sdk.StoreUnavailable,
	"Weaver cannot use its database, and does nothing that it cannot record. An operator should check the disk or the database server; the host's log has the cause.")

// DB is the migrated database. All writes go through one goroutine, which commits them in groups.
type DB struct {
	pools  *Pools
	log    hclog.Logger
	health health

	mu      sync.RWMutex // Held for writing to close jobs.
	closed  bool
	jobs    chan job
	stopped chan struct{}
}

type job struct {
	write func(*Tx) error
	done  chan error
}

// Tx is a transaction, possibly shared with other writes.
type Tx struct {
	*gorm.DB
	undo []func()
}

// OnRollback registers a function that the writer calls if the transaction does not commit.
func (tx *Tx) OnRollback(undo func()) { tx.undo = append(tx.undo, undo) }

// Open connects to a SQLite file or a PostgreSQL URL and migrates it.
func Open(ctx context.Context, dsn string, log hclog.Logger) (*DB, error) {
	pools, err := Connect(dsn, true)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := migrate(ctx, pools); err != nil {
		return nil, errors.Join(err, pools.Close())
	}
	db := &DB{pools: pools, log: log, jobs: make(chan job, maxGroup), stopped: make(chan struct{})}
	if err := db.watch(dsn); err != nil {
		return nil, errors.Join(err, pools.Close())
	}
	go db.run()
	return db, nil
}

// Shared reports whether other hosts may be using the database too.
func (db *DB) Shared() bool { return db.pools.Postgres }

// Read returns a handle for the queries of one moment. Pass their errors through [DB.Failed].
func (db *DB) Read(ctx context.Context) *gorm.DB {
	if !db.Shared() {
		return db.pools.Reader.WithContext(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	context.AfterFunc(ctx, cancel)
	reader := db.pools.Reader.WithContext(ctx)
	if db.condition() == silent {
		reader.Error = errUnavailable
	}
	return reader
}

// Write runs write in a transaction and returns once that is on disk, or has failed. It cannot
// be cancelled. write must be quick, and may run more than once, since another write of its group may fail.
// An *sdk.Error from write is returned as it is; any other failure is sdk.StoreUnavailable.
func (db *DB) Write(write func(*Tx) error) error {
	if db.condition() == silent {
		return errUnavailable
	}
	return db.Failed(db.submit(write))
}

func (db *DB) submit(write func(*Tx) error) error {
	j := job{write: write, done: make(chan error, 1)}
	db.mu.RLock()
	if db.closed {
		j.done <- sdk.Errorf(sdk.StoreUnavailable, "The host is shutting down. Try again shortly.")
	} else {
		db.jobs <- j
	}
	db.mu.RUnlock()
	return <-j.done
}

// Failed logs a database's error and returns one that is fit for a caller. It passes on nil and an *sdk.Error.
func (db *DB) Failed(err error) error {
	if _, known := errors.AsType[*sdk.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	// An outage is logged once, not for each call that it refuses.
	if db.Healthy() {
		db.log.Error("the database failed", "error", err)
	}
	db.suspect()
	return errUnavailable
}

// Close finishes the queued writes and disconnects.
func (db *DB) Close() error {
	db.health.stop()
	db.mu.Lock()
	if !db.closed {
		db.closed = true
		close(db.jobs)
	}
	db.mu.Unlock()
	<-db.stopped
	return db.pools.Close()
}

func (db *DB) run() {
	defer close(db.stopped)
	for first := range db.jobs {
		// Calls that are ready to run get to join the group. On an idle host this returns at once.
		runtime.Gosched()
		group := []job{first}
		for range len(db.jobs) {
			group = append(group, <-db.jobs)
		}
		if db.condition() != silent {
			db.settle(group)
			continue
		}
		for _, j := range group {
			j.done <- errUnavailable
		}
	}
}

// settle commits a group in order, and tells each write its outcome. A write that fails costs the others one more commit.
func (db *DB) settle(group []job) {
	for size := len(group); len(group) > 0; {
		culprit, err := db.commit(group[:size])
		server, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case culprit < 0 || errors.Is(err, context.DeadlineExceeded):
			// A failed commit may have landed, so it is not repeated.
		case server != nil && server.Code == deadlockDetected:
			size = 1 // Another host has gone first.
			continue
		case culprit > 0:
			size = culprit // It may have failed because of those before it, whose fate is not known yet.
			continue
		default:
			size = 1
		}
		for _, j := range group[:size] {
			j.done <- err
		}
		group = group[size:]
		size = len(group)
	}
}

// commit runs a group in one transaction. culprit is the index of the write that failed, or -1.
func (db *DB) commit(group []job) (culprit int, err error) {
	writer := db.pools.Writer
	if db.pools.Postgres {
		ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
		defer cancel()
		writer = writer.WithContext(ctx)
	}
	culprit, tx := -1, new(Tx)
	err = writer.Transaction(func(open *gorm.DB) error {
		tx.DB = open
		for i, j := range group {
			if err := j.write(tx); err != nil {
				culprit = i
				return err
			}
		}
		return nil
	})
	if err != nil {
		for _, undo := range tx.undo {
			undo()
		}
	}
	return culprit, err
}
