package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/pressly/goose/v3"
	"golang.org/x/sys/unix"
	"gorm.io/gorm"
)

// Examine says why a host with this key's fingerprint could not use a database, which may be in use
// or not yet set up. It changes nothing.
func Examine(ctx context.Context, dsn string, fingerprint []byte) (empty bool, err error) {
	if !IsPostgres(dsn) {
		if err := unix.Access(dsn, unix.R_OK|unix.W_OK); errors.Is(err, fs.ErrNotExist) {
			return true, nil
		} else if err != nil {
			return false, os.NewSyscallError("access", err)
		}
	}
	db, err := pool(dsn, "mode=ro", 1)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, closePool(db)) }()
	db = db.WithContext(ctx)
	tables, err := db.Migrator().GetTables()
	if empty = !slices.Contains(tables, goose.DefaultTablename); err == nil && IsPostgres(dsn) {
		err = checkWritable(db)
	}
	if err == nil && !empty {
		if err = checkSchema(db); err == nil {
			err = checkKey(db, fingerprint)
		}
	}
	return empty, err
}

func checkWritable(db *gorm.DB) error {
	var rights struct{ Writes, Creates bool }
	err := db.Raw(`SELECT current_setting('transaction_read_only') = 'off' AS writes,
		COALESCE(has_schema_privilege(current_schema(), 'CREATE'), false) AS creates`).Scan(&rights).Error
	switch {
	case err != nil:
		return err
	case !rights.Writes:
		return errors.New("it is read-only, as a replica is")
	case !rights.Creates:
		return errors.New("its user has no schema to create tables in")
	}
	return nil
}
