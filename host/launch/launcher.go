// Package launch is the one way in which the host starts another program: from a checked
// private copy, in a sandbox, with an empty environment, bounded logs and bounded memory,
// and tied to the life of the host.
package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
)

// Launcher starts programs, and owns the folders that they need.
type Launcher struct {
	log hclog.Logger
	// run holds the copies of binaries. Its lock tells other hosts that it is in use.
	run *os.File
	// scratch holds a folder per process, with its socket.
	scratch string
	reaper  reaper
}

const (
	runPrefix     = "run-"
	scratchPrefix = "weaver-"
	// scratchLink leads from a run's folder to its scratch folder, for a later sweep.
	scratchLink = "scratch"
	// maxScratchParent leaves room for the rest of a socket's path within the 103 bytes that all systems allow.
	maxScratchParent = 47
)

// Open prepares a launcher under workDir, and removes what killed hosts left there.
func Open(workDir string, log hclog.Logger) (*Launcher, error) {
	workDir, err := filepath.Abs(workDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(workDir, 0o700); err != nil {
		return nil, err
	}
	// Holding this keeps a host from sweeping a folder that another has made and not yet locked.
	parent, err := lock(workDir, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer unlock(parent)
	sweep(workDir)

	dir, err := os.MkdirTemp(workDir, runPrefix)
	if err != nil {
		return nil, err
	}
	l := &Launcher{log: log}
	if l.run, err = lock(dir, syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if l.scratch, err = makeScratch(dir); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close removes the launcher's folders. Its processes must have ended.
func (l *Launcher) Close() error {
	l.reaper.close()
	defer unlock(l.run)
	return removeRun(l.run.Name())
}

func makeScratch(run string) (string, error) {
	for _, parent := range []string{run, os.TempDir(), "/tmp"} {
		if len(parent) > maxScratchParent || !filepath.IsAbs(parent) {
			continue
		}
		if dir, err := os.MkdirTemp(parent, scratchPrefix); err == nil {
			return dir, os.Symlink(dir, filepath.Join(run, scratchLink))
		}
	}
	return "", fmt.Errorf("plugins' sockets need a writable folder with a path of at most %d bytes: set TMPDIR to one", maxScratchParent)
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
	}
	return file, nil
}

func unlock(file *os.File) { _ = file.Close() }

func sweep(workDir string) {
	entries, _ := os.ReadDir(workDir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), runPrefix) {
			continue
		}
		if abandoned, err := lock(filepath.Join(workDir, entry.Name()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = removeRun(abandoned.Name()) // The next start tries again.
			unlock(abandoned)
		}
	}
}

func removeRun(dir string) error {
	scratch, err := os.Readlink(filepath.Join(dir, scratchLink))
	if err == nil && strings.HasPrefix(filepath.Base(scratch), scratchPrefix) {
		return errors.Join(os.RemoveAll(scratch), os.RemoveAll(dir))
	}
	return os.RemoveAll(dir)
}
