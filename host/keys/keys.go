// Package keys derives the host's keys from one secret that is kept outside the database.
package keys

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// SecretFile is the name of the generated secret in the data folder.
const SecretFile = "secret.key"

// Purpose names a key. Stored data depends on these names.
type Purpose string

// The host's keys.
const (
	Audit    Purpose = "audit"
	Settings Purpose = "settings"
	Revision Purpose = "revision"
	// Fingerprint is no secret: the database keeps it to recognise the key.
	Fingerprint Purpose = "fingerprint"
)

// Ring gives one key per purpose.
type Ring struct{ secret []byte }

// Open uses the configured secret or, without one, that of the data folder.
func Open(dataDir, configured string) (ring Ring, err error) {
	if configured == "" {
		configured, err = Remember(filepath.Join(dataDir, SecretFile), rand.Text()+rand.Text())
	}
	return Ring{secret: []byte(configured)}, err
}

// Existing is like [Open], but generates nothing.
func Existing(dataDir, configured string) (ring Ring, err error) {
	if configured == "" {
		configured, err = Recall(filepath.Join(dataDir, SecretFile))
	}
	return Ring{secret: []byte(configured)}, err
}

// For returns the 32-byte key of a purpose.
func (r Ring) For(purpose Purpose) []byte {
	mac := hmac.New(sha256.New, r.secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Remember returns the value that a private file holds, first storing fresh if there is no such file.
func Remember(path, fresh string) (string, error) {
	value, err := Recall(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, renameio.WriteFile(path, []byte(fresh+"\n"), 0o600)
	}
	return value, err
}

// Recall returns the value that [Remember] stored.
func Recall(path string) (string, error) {
	data, err := os.ReadFile(path)
	value := strings.TrimSpace(string(data))
	if err == nil && value == "" {
		err = fmt.Errorf("%s is empty; restore it from a backup", path)
	}
	return value, err
}
