package store

import (
	"errors"
	"fmt"
)

// CreateWithPages makes a SQLite file whose pages have a size, which [Connect] is too late to set. It leaves an existing file as it is.
func CreateWithPages(path string, pageBytes int) error {
	db, err := pool(path, "", 1)
	if err != nil {
		return err
	}
	return errors.Join(db.Exec(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA journal_mode = WAL", pageBytes)).Error, closePool(db))
}
