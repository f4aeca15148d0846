// Package storetest gives tests a real, empty database of each kind.
package storetest

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk/testenv"
)

// Each runs a test on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, dsn string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the path of a database that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), store.File) }

// Postgres returns the URL of a new schema on the server that WEAVER_TEST_POSTGRES names.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("WEAVER_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(t, "WEAVER_TEST_POSTGRES does not name a PostgreSQL server")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	dsn, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	query := dsn.Query()
	query.Set("search_path", schema)
	dsn.RawQuery = query.Encode()
	return dsn.String()
}

func execute(t testing.TB, dsn, statement string) {
	t.Helper()
	pools, err := store.Connect(dsn, false)
	if err != nil {
		t.Fatal(err)
	}
	defer pools.Close()
	if err := pools.Writer.Exec(statement).Error; err != nil {
		t.Fatal(err)
	}
}

// Open opens and migrates a database, and closes it when the test ends.
func Open(t testing.TB, dsn string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), dsn, hclog.New(&hclog.LoggerOptions{Output: t.Output()}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
