package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"gorm.io/gorm"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema refuses a database that this release might damage.
var ErrNewerSchema = errors.New("a later release wrote the database")

// migrate brings the schema up to date, and refuses one that a later release wrote.
func migrate(ctx context.Context, pools *Pools) error {
	provider, err := migrator(pools)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return checkSchema(pools.Reader.WithContext(ctx))
}

// checkSchema refuses a schema that a later release wrote. It changes nothing.
func checkSchema(db *gorm.DB) error {
	var current int
	if err := db.Table(goose.DefaultTablename).Select("MAX(version_id)").Scan(&current).Error; err != nil {
		return fmt.Errorf("read the schema version of Weaver's database: %w", err)
	}
	// Migrations are numbered from 1, without gaps.
	known, err := migrations.ReadDir("migrations")
	if err == nil && current > len(known) {
		err = fmt.Errorf("%w: it has schema version %d, and this Weaver knows up to %d: upgrade Weaver, or restore a backup", ErrNewerSchema, current, len(known))
	}
	return err
}

func migrator(pools *Pools) (*goose.Provider, error) {
	conns, err := pools.Reader.DB()
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	if !pools.Postgres {
		return goose.NewProvider(goose.DialectSQLite3, conns, files)
	}
	// Hosts that start together take turns.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, conns, files, goose.WithSessionLocker(locker))
}
