// Package index answers the searches that Elsa cannot, from SQL tables of redacted rows that follow a source.
//
// The index holds nothing that cannot be read again, so it is rebuilt instead of migrated or repaired.
package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
	"gorm.io/gorm"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// File is the name of the SQLite index in the data folder.
const File = "index.db"

// pageBytes is four times SQLite's default, since a scan makes a system call for each page.
const pageBytes = 16 << 10

// Index is the database that holds the rows of all tenants.
type Index struct {
	dsn      string
	postgres bool

	mu     sync.RWMutex // held for writing only to replace or close the pools
	pools  *store.Pools
	closed bool
}

// Open opens the index in a SQLite file of its own, or in the PostgreSQL database that a URL names.
func Open(ctx context.Context, dsn string) (*Index, error) {
	x := &Index{dsn: dsn, postgres: store.IsPostgres(dsn)}
	err := x.connect(ctx)
	if isCorrupt(err) {
		err = x.recreate(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open the index: %w", err)
	}
	return x, nil
}

// Close closes the database. Stop its tenants first.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	return x.pools.Close()
}

func (x *Index) connect(ctx context.Context) error {
	if !x.postgres {
		if err := store.CreateWithPages(x.dsn, pageBytes); err != nil {
			return err
		}
	}
	pools, err := store.Connect(x.dsn, false)
	if err != nil {
		return err
	}
	writer := pools.Writer.WithContext(ctx)
	err = writer.Transaction(func(tx *gorm.DB) error { return ensureSchema(tx, x.postgres) })
	if err == nil && !x.postgres {
		// Rows that were hidden by weaker rules must not linger in free pages.
		err = writer.Exec("PRAGMA secure_delete = ON").Error
	}
	if err != nil {
		return errors.Join(err, pools.Close())
	}
	x.pools = pools
	return nil
}

func (x *Index) recreate(ctx context.Context) error {
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(x.dsn + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return x.connect(ctx)
}

func isCorrupt(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && (cause.Code == sqlite3.ErrCorrupt || cause.Code == sqlite3.ErrNotADB)
}

// read runs queries. It must not be nested in itself or in write.
func (x *Index) read(ctx context.Context, run func(db *gorm.DB) error) error {
	return x.use(ctx, func(pools *store.Pools) error {
		ctx, cancel := x.bound(ctx)
		defer cancel()
		return run(pools.Reader.WithContext(ctx))
	})
}

// write runs a transaction. It must not be nested in itself or in read.
func (x *Index) write(ctx context.Context, run func(tx *gorm.DB) error) error {
	return x.use(ctx, func(pools *store.Pools) error {
		ctx, cancel := x.bound(ctx)
		defer cancel()
		return pools.Writer.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			if x.postgres { // A commit that a crash undoes is made again by the next sync.
				if err := tx.Exec("SET LOCAL synchronous_commit = off").Error; err != nil {
					return err
				}
			}
			return run(tx)
		})
	})
}

// serverTimeout keeps a connection that has gone silent from ending the sync for good.
const serverTimeout = 20 * time.Second

func (x *Index) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if !x.postgres {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, serverTimeout)
}

// use replaces a file that turns out to be damaged with an empty one, which the tenants then fill.
func (x *Index) use(ctx context.Context, run func(*store.Pools) error) error {
	pools, err := x.attempt(run)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case isCorrupt(err):
		x.mu.Lock()
		defer x.mu.Unlock()
		if x.pools == pools && !x.closed {
			err = errors.Join(err, pools.Close(), x.recreate(context.WithoutCancel(ctx)))
		}
	}
	return &failure{cause: err}
}

func (x *Index) attempt(run func(*store.Pools) error) (*store.Pools, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.pools, run(x.pools)
}

// failure is an error of the database. Logs get its cause, which may name a server; users do not.
type failure struct{ cause error }

func (f *failure) Error() string { return "index: " + f.cause.Error() }

func (f *failure) Unwrap() error {
	return sdk.Errorf(sdk.StoreUnavailable, "The search index cannot be read now. Try again shortly; if this lasts, check Weaver's database and disk.")
}
