// Package store is Weaver's durable database: SQLite or PostgreSQL, through GORM.
//
// Its SQL stays portable: TEXT, BIGINT and BOOLEAN columns, and times as [Time].
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// File is the name of the SQLite database in the data folder.
const File = "weaver.db"

// Pools are the connections to one database. Writer has a single connection.
type Pools struct {
	Reader, Writer *gorm.DB
	Postgres       bool
}

// IsPostgres reports whether dsn is a PostgreSQL URL rather than the path of a SQLite file.
func IsPostgres(dsn string) bool {
	return strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://")
}

// Connect opens a database. Unless durable, SQLite may lose its last commits in a power cut, and stays consistent.
func Connect(dsn string, durable bool) (*Pools, error) {
	options := "_journal_mode=WAL&_txlock=immediate&_stmt_cache_size=128&_synchronous=NORMAL"
	if durable {
		options = strings.Replace(options, "NORMAL", "FULL", 1)
	}
	pools := &Pools{Postgres: IsPostgres(dsn)}
	if !pools.Postgres {
		// SQLite would let everyone read a new file, and gives its log the file's mode. It reports a failure itself.
		if file, err := os.OpenFile(dsn, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			file.Close()
		}
	}
	var err error
	if pools.Writer, err = pool(dsn, options, 1); err != nil {
		return nil, err
	}
	if pools.Reader, err = pool(dsn, options, min(max(4, runtime.GOMAXPROCS(0)), 16)); err != nil {
		return nil, errors.Join(err, closePool(pools.Writer))
	}
	return pools, nil
}

func dialector(dsn, sqliteOptions string) (gorm.Dialector, error) {
	if !IsPostgres(dsn) {
		return sqlite.Open("file:" + (&url.URL{Path: dsn}).EscapedPath() + "?_busy_timeout=10000&" + sqliteOptions), nil
	}
	server, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, errors.New("database is not a valid PostgreSQL URL") // The cause may quote the password.
	}
	server.ConnectTimeout = cmp.Or(server.ConnectTimeout, serverTimeout)
	return postgres.New(postgres.Config{Conn: stdlib.OpenDB(*server, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A host that freezes or is cut off in a transaction would otherwise keep its locks from all the others.
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", serverTimeout.Milliseconds()))
		return err
	}))}), nil
}

func pool(dsn, sqliteOptions string, size int) (*gorm.DB, error) {
	driver, err := dialector(dsn, sqliteOptions)
	if err != nil {
		return nil, err
	}
	// GORM's logger would print the values in statements.
	db, err := gorm.Open(driver, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, TranslateError: true})
	if err != nil {
		return nil, err
	}
	conns, err := db.DB()
	if err != nil {
		return nil, err
	}
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	if IsPostgres(dsn) {
		// After a failover idle connections may be dead, and each would cost a caller the wait to find out.
		conns.SetConnMaxIdleTime(serverTimeout / 2)
	}
	return db, nil
}

// Close closes all connections.
func (p *Pools) Close() error { return errors.Join(closePool(p.Reader), closePool(p.Writer)) }

func closePool(db *gorm.DB) error {
	conns, err := db.DB()
	if err != nil {
		return err
	}
	return conns.Close()
}
