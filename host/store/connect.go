// Package store is Weaver's durable database: SQLite or PostgreSQL, through GORM.
//
// Its SQL stays portable: TEXT, BIGINT and BOOLEAN columns, and times as [Time].
package store

import (
	"errors"
	"net/url"
	"runtime"
	"strings"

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
	pools := &Pools{Postgres: IsPostgres(dsn)}
	dialector := func() gorm.Dialector { return postgres.Open(dsn) }
	if !pools.Postgres {
		synchronous := "NORMAL"
		if durable {
			synchronous = "FULL"
		}
		file := "file:" + (&url.URL{Path: dsn}).EscapedPath() +
			"?_journal_mode=WAL&_busy_timeout=10000&_txlock=immediate&_stmt_cache_size=128&_synchronous=" + synchronous
		dialector = func() gorm.Dialector { return sqlite.Open(file) }
	}
	var err error
	if pools.Writer, err = pool(dialector(), 1); err != nil {
		return nil, err
	}
	if pools.Reader, err = pool(dialector(), min(max(4, runtime.GOMAXPROCS(0)), 16)); err != nil {
		return nil, errors.Join(err, closePool(pools.Writer))
	}
	return pools, nil
}

func pool(dialector gorm.Dialector, size int) (*gorm.DB, error) {
	// GORM's logger would print the values in statements.
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, TranslateError: true})
	if err != nil {
		return nil, err
	}
	conns, err := db.DB()
	if err != nil {
		return nil, err
	}
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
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
