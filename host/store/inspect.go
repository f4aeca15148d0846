package store

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gorm.io/gorm"
)

// Inspection reads a database that a host may be using. It neither creates nor migrates it.
type Inspection struct{ *gorm.DB }

// Inspect opens an existing database, and refuses a newer schema or another secret key.
func Inspect(ctx context.Context, dsn string, fingerprint []byte) (*Inspection, error) {
	if !IsPostgres(dsn) {
		if _, err := os.Stat(dsn); err != nil {
			return nil, fmt.Errorf("open the database: %w", err)
		}
	}
	db, err := pool(dsn, "mode=ro&_synchronous=FULL", 1)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	i := &Inspection{db.WithContext(ctx)}
	if err = checkSchema(i.DB); err == nil {
		err = checkKey(i.DB, fingerprint)
	}
	if err != nil {
		return nil, errors.Join(err, i.Close())
	}
	return i, nil
}

// CopyTo writes a SQLite database, as it is at one moment, to a new file. Writers go on meanwhile.
func (i *Inspection) CopyTo(path string) error { return i.Exec("VACUUM INTO ?", path).Error }

// Close disconnects.
func (i *Inspection) Close() error { return closePool(i.DB) }
