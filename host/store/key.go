package store

import (
	"encoding/hex"
	"errors"

	"gorm.io/gorm"
)

// ErrOtherKey says that a database belongs to another secret key.
var ErrOtherKey = errors.New("the database was written with another secret key: " +
	"give all hosts of one database the same secretKey, or restore secret.key in the data folder from a backup")

// fact selects one row of what the database knows of itself.
func fact(db *gorm.DB, name string) *gorm.DB { return db.Table("store_facts").Where("name = ?", name) }

// BindKey ties a new database to a secret key, and refuses any other from then on. With another,
// a host would break the audit's chain, fail to read settings and find every proposal stale.
func (db *DB) BindKey(fingerprint []byte) error {
	return db.submit(func(tx *Tx) error {
		if err := fact(tx.DB, "key").Where("content = ''").Update("content", hex.EncodeToString(fingerprint)).Error; err != nil {
			return err
		}
		return checkKey(tx.DB, fingerprint)
	})
}

func checkKey(db *gorm.DB, fingerprint []byte) error {
	var bound string
	err := fact(db, "key").Select("content").Scan(&bound).Error
	if err == nil && bound != hex.EncodeToString(fingerprint) {
		return ErrOtherKey
	}
	return err
}
