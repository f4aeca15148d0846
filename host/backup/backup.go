// Package backup checks and copies a host's durable state, from outside the host and while it runs.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/keys"
	"github.com/weaver/weaver/host/store"
)

// Verify checks the audit of the host that cfg describes.
func Verify(ctx context.Context, cfg *config.Config) (*audit.Report, error) {
	db, ring, err := inspect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return audit.Verify(db.DB, cfg.DataDir, ring.For(keys.Audit))
}

func inspect(ctx context.Context, cfg *config.Config) (*store.Inspection, keys.Ring, error) {
	ring, err := keys.Existing(cfg.DataDir, cfg.SecretKey)
	if err != nil {
		return nil, ring, fmt.Errorf("dataDir is not that of a host that has run: %w", err)
	}
	db, err := store.Inspect(ctx, cfg.DatabaseOr(store.File), ring.For(keys.Fingerprint))
	return db, ring, err
}

// Write makes dir, whole or not at all, a data folder that a host can start from. It reports on the copy's audit.
func Write(ctx context.Context, cfg *config.Config, dir string) (*audit.Report, error) {
	if cfg.Database != "" {
		return nil, fmt.Errorf("this host uses PostgreSQL: copy %s and %s from %s, then run pg_dump, and keep the secret key",
			audit.HostFile, audit.CheckpointFile, cfg.DataDir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(dir); err == nil {
		return nil, fmt.Errorf("%s exists; name a new folder for each backup", dir)
	}
	db, _, err := inspect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer db.Close()

	parent, staged := filepath.Dir(dir), *cfg
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	if staged.DataDir, err = os.MkdirTemp(parent, ".weaver-backup-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(staged.DataDir)
	if err := copyState(db, cfg, staged.DataDir); err != nil {
		return nil, err
	}
	report, err := Verify(ctx, &staged)
	if err != nil {
		return nil, fmt.Errorf("the copy cannot be read: %w", err)
	}
	if err := os.Rename(staged.DataDir, dir); err != nil {
		return nil, err
	}
	return report, errors.Join(flush(dir), flush(parent))
}

// copyState copies the checkpoint before the database, so that it names no record that the copy lacks.
func copyState(db *store.Inspection, cfg *config.Config, to string) error {
	names := []string{audit.HostFile, audit.CheckpointFile}
	if cfg.SecretKey == "" {
		names = append(names, keys.SecretFile)
	}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(cfg.DataDir, name))
		if name == audit.CheckpointFile && errors.Is(err, fs.ErrNotExist) {
			continue // The report says so.
		}
		if err == nil {
			err = renameio.WriteFile(filepath.Join(to, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	path := filepath.Join(to, store.File)
	if err := db.CopyTo(path); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	return errors.Join(os.Chmod(path, 0o600), flush(path))
}

// flush puts a file, or a folder's entries, on disk.
func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
