package store_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

func execute(db *store.DB, statement string, args ...any) error {
	return db.Write(func(tx *store.Tx) error { return tx.Exec(statement, args...).Error })
}

func TestAFailingWriteTakesNoOtherWithIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		db := storetest.Open(t, dsn)
		if err := execute(db, "CREATE TABLE numbers (n BIGINT PRIMARY KEY)"); err != nil {
			t.Fatal(err)
		}
		var wg sync.WaitGroup
		for n := range 200 {
			wg.Go(func() {
				err := db.Write(func(tx *store.Tx) error {
					if err := tx.Exec("INSERT INTO numbers VALUES (?)", n).Error; err != nil || n%10 != 0 {
						return err
					}
					return sdk.Errorf(sdk.Conflict, "refused")
				})
				if refused := n%10 == 0; errors.Is(err, sdk.Conflict) != refused || (err == nil) == refused {
					t.Errorf("write %d: %v", n, err)
				}
			})
		}
		wg.Wait()
		var count int64
		if err := db.Read(t.Context()).Table("numbers").Count(&count).Error; err != nil || count != 180 {
			t.Errorf("%d rows, %v; want 180", count, err)
		}
	})
}

func TestAFullDiskRefusesWritesAndRecovers(t *testing.T) {
	db := storetest.Open(t, filepath.Join(t.TempDir(), "odd ?#% name.db"))
	grow := func() error { return execute(db, "INSERT INTO blobs VALUES (zeroblob(1000000))") }
	if err := errors.Join(execute(db, "CREATE TABLE blobs (b)"), execute(db, "PRAGMA max_page_count = 1")); err != nil {
		t.Fatal(err)
	}
	if err := grow(); !errors.Is(err, sdk.StoreUnavailable) {
		t.Fatalf("got %v, want store-unavailable", err)
	}
	if err := errors.Join(execute(db, "PRAGMA max_page_count = 100000"), grow()); err != nil {
		t.Fatal(err)
	}
}

func TestSQLiteSyncsEveryCommit(t *testing.T) {
	var level int
	err := storetest.Open(t, storetest.SQLite(t)).Write(func(tx *store.Tx) error { return tx.Raw("PRAGMA synchronous").Scan(&level).Error })
	if err != nil || level != 2 {
		t.Errorf("synchronous = %d, %v; want 2 (FULL)", level, err)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		if err := execute(storetest.Open(t, dsn), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)"); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Open(t.Context(), dsn, hclog.NewNullLogger()); err == nil || !strings.Contains(err.Error(), "schema version 9999") {
			t.Errorf("got %v", err)
		}
	})
}

func TestHostsThatStartTogetherAgreeOnOneKey(t *testing.T) {
	dsn := storetest.Postgres(t)
	var bound atomic.Int32
	var wg sync.WaitGroup
	for key := range byte(3) {
		wg.Go(func() {
			db, err := store.Open(t.Context(), dsn, hclog.NewNullLogger())
			if err == nil {
				defer db.Close()
				err = db.BindKey([]byte{key})
			}
			if err == nil {
				bound.Add(1)
			} else if !errors.Is(err, store.ErrOtherKey) {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); bound.Load() != 1 {
		t.Errorf("%d keys were accepted", bound.Load())
	}
}

func TestInspectRefusesAnotherKeyAndCreatesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		for range 2 {
			if _, err := store.Inspect(t.Context(), dsn, []byte("key")); err == nil {
				t.Fatal("a database that does not exist was opened")
			}
		}
		if err := storetest.Open(t, dsn).BindKey([]byte("key")); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Inspect(t.Context(), dsn, []byte("other")); !errors.Is(err, store.ErrOtherKey) {
			t.Errorf("got %v", err)
		}
	})
}

func TestADeadlockBetweenHostsFailsNeither(t *testing.T) {
	dsn := storetest.Postgres(t)
	hosts := []*store.DB{storetest.Open(t, dsn), storetest.Open(t, dsn)}
	if err := errors.Join(execute(hosts[0], "CREATE TABLE counts (id BIGINT, n BIGINT)"), execute(hosts[0], "INSERT INTO counts VALUES (0, 0), (1, 0)")); err != nil {
		t.Fatal(err)
	}
	var locked, wg sync.WaitGroup
	locked.Add(len(hosts))
	for i, db := range hosts {
		meet := sync.OnceFunc(func() { locked.Done(); locked.Wait() })
		wg.Go(func() {
			err := db.Write(func(tx *store.Tx) error {
				first := tx.Exec("UPDATE counts SET n = n + 1 WHERE id = ?", i).Error
				meet()
				return cmp.Or(first, tx.Exec("UPDATE counts SET n = n + 1 WHERE id = ?", 1-i).Error)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	var counts []int
	if err := hosts[0].Read(t.Context()).Table("counts").Pluck("n", &counts).Error; err != nil || !slices.Equal(counts, []int{2, 2}) {
		t.Errorf("got %v, %v", counts, err)
	}
}

func TestTwoHostsCannotShareAnID(t *testing.T) {
	dsn := storetest.Postgres(t)
	first, second := storetest.Open(t, dsn), storetest.Open(t, dsn)
	if err := errors.Join(first.TakeSeat(t.Context(), "one"), storetest.Open(t, storetest.Postgres(t)).TakeSeat(t.Context(), "one")); err != nil {
		t.Fatal(err)
	}
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	if err := second.TakeSeat(impatient, "one"); err == nil || !strings.Contains(err.Error(), "empty dataDir") {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(first.Close(), second.TakeSeat(t.Context(), "one")); err != nil {
		t.Error(err)
	}
}

func TestOnlyItsOwnerCanReadANewSQLiteFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.db")
	pools, err := store.Connect(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer pools.Close()
	if err := pools.Writer.Exec("CREATE TABLE notes (text TEXT)").Error; err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if info, err := os.Stat(name); err != nil {
			t.Error(err)
		} else if mode := info.Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has the mode %v", filepath.Base(name), mode)
		}
	}
}
