package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/weaver/weaver/host/keys"
	"github.com/weaver/weaver/host/store"
)

const lowDiskBytes = 256 << 20

// nearestFolder returns the data folder or, before the first start, the one that it will be made under.
func (e *exam) nearestFolder() string {
	dir := e.DataDir
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// scratch makes a folder on the data folder's disk, which the caller removes.
func (e *exam) scratch() (string, error) { return os.MkdirTemp(e.nearestFolder(), ".weaver-doctor-") }

func (e *exam) checkDatabase(ctx context.Context, s *section) {
	if !e.checkDataDir(s) {
		return
	}
	var fingerprint []byte
	if ring, err := keys.Existing(e.DataDir, e.SecretKey); err == nil {
		fingerprint = ring.For(keys.Fingerprint)
	} else if !errors.Is(err, fs.ErrNotExist) {
		s.add(failed, "The secret key cannot be read: %v. The host's user must be able to read it.", err)
		return
	}
	name, remedy := "The SQLite database "+e.DatabaseOr(store.File), "Make it readable and writable for the host's user or, if it is damaged, restore a backup."
	if e.Database != "" {
		name, remedy = "The PostgreSQL database", "Check that the server is up, the URL under database, and that its user may create and change tables."
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch empty, err := store.Examine(ctx, e.DatabaseOr(store.File), fingerprint); {
	case errors.Is(err, store.ErrOtherKey) || errors.Is(err, store.ErrNewerSchema):
		s.add(failed, "%s cannot be used: %v.", name, err)
	case err != nil:
		s.add(failed, "%s cannot be used: %v. %s", name, err, remedy)
	case empty:
		s.add(passed, "%s is new, and the first start sets it up.", name)
	default:
		s.add(passed, "%s has a known schema, and belongs to this secret key.", name)
	}
}

func (e *exam) checkDataDir(s *section) (usable bool) {
	dir, err := e.scratch()
	if err == nil {
		err = os.Remove(dir)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		s.add(failed, "The data folder %s cannot be written: %v. Give it to the host's user, or change dataDir.", e.DataDir, cause.Err)
		return false
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(e.nearestFolder(), &disk); err == nil && disk.Bavail*uint64(disk.Bsize) < lowDiskBytes {
		s.add(warned, "The disk of %s has under %d MB free, and a host that cannot write refuses all calls. Make room.", e.DataDir, lowDiskBytes>>20)
	}
	s.add(passed, "The data folder %s can be written.", e.DataDir)
	return true
}
