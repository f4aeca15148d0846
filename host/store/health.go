package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

const (
	probeInterval = 500 * time.Millisecond
	// probeBytes is more than a call writes, so that a nearly full disk does not pass for a sound one.
	probeBytes = 64 << 10
)

// condition is what the last probe found.
type condition int32

const (
	sound condition = iota
	// refusing is a database that fails writes. Reads may still work.
	refusing
	// silent is a server that does not answer. Calls are refused at once instead of waiting for it.
	silent
)

// health follows the database's condition. Only a probe changes that, so no caller's input can.
type health struct {
	condition atomic.Int32
	suspected atomic.Bool
	stop      func()
	// line is a connection to a server for pings alone, since waiting for a busy one says nothing of the server.
	line *gorm.DB
	seat atomic.Pointer[string]
}

// Healthy reports whether the database takes writes. It answers from memory.
func (db *DB) Healthy() bool { return db.condition() == sound }

func (db *DB) condition() condition { return condition(db.health.condition.Load()) }

// suspect asks for a probe.
func (db *DB) suspect() { db.health.suspected.Store(true) }

// watch probes the database after a failure, and until it has recovered.
func (db *DB) watch(dsn string) (err error) {
	if db.Shared() {
		if db.health.line, err = pool(dsn, "", 1); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	db.health.stop = func() { cancel(); watching.Wait() }
	watching.Go(func() {
		if db.Shared() {
			defer closePool(db.health.line) //nolint:errcheck // It has written nothing.
		}
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(probeInterval):
			}
			if found, err := db.probe(ctx); ctx.Err() == nil {
				db.become(found, err)
			}
		}
	})
	return nil
}

func (db *DB) probe(ctx context.Context) (condition, error) {
	if db.Shared() {
		if err := db.ping(ctx); errors.Is(err, context.DeadlineExceeded) {
			return silent, err
		} else if err != nil {
			return refusing, err
		}
		db.health.condition.CompareAndSwap(int32(silent), int32(refusing))
	}
	if !db.health.suspected.Swap(false) && db.Healthy() {
		return sound, nil
	}
	// SQLite skips pages that an update leaves as they are.
	word := rand.Text()
	filler := strings.Repeat(word, probeBytes/len(word))
	if err := db.submit(func(tx *Tx) error { return fact(tx.DB, "probe").Update("content", filler).Error }); err != nil {
		return refusing, err
	}
	return sound, nil
}

func (db *DB) become(found condition, cause error) {
	switch was := condition(db.health.condition.Swap(int32(found))); {
	case was == sound && found != sound:
		db.log.Error("calls are refused until the database takes writes again", "error", cause)
	case was != sound && found == sound:
		db.log.Info("the database takes writes again")
	}
}
