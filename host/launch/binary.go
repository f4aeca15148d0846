package launch

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Binary is a private copy of a program. Its digest is that of the bytes that run,
// whatever happens to the original.
type Binary struct {
	Path   string
	SHA256 string
}

// Remove deletes the copy.
func (b *Binary) Remove() { _ = os.RemoveAll(filepath.Dir(b.Path)) }

// Copy checks a program and copies it. With pins, its SHA-256 must be one of them.
func (l *Launcher) Copy(path string, pins []string) (*Binary, error) {
	original, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return nil, err
	}
	if err := checkModes(path, info); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(l.run.Name(), "bin-")
	if err != nil {
		return nil, err
	}
	binary := &Binary{Path: filepath.Join(dir, filepath.Base(path))}
	if err = binary.fill(original); err == nil {
		err = binary.check(pins)
	}
	if err != nil {
		binary.Remove()
		return nil, err
	}
	return binary, nil
}

func (b *Binary) fill(original io.Reader) error {
	file, err := os.OpenFile(b.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	digest := sha256.New()
	_, err = io.Copy(digest, io.TeeReader(original, file))
	b.SHA256 = hex.EncodeToString(digest.Sum(nil))
	return errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_EX), file.Close())
}

func (b *Binary) check(pins []string) error {
	if len(pins) > 0 && !slices.ContainsFunc(pins, func(pin string) bool { return strings.EqualFold(pin, b.SHA256) }) {
		return fmt.Errorf("its SHA-256 checksum is %s, which is not the pinned one", b.SHA256)
	}
	// A child forked meanwhile keeps the file open for writing until its own exec, and the
	// file cannot run until then. It also keeps the lock that fill took, so this waits for it.
	content, err := lock(b.Path, syscall.LOCK_SH)
	if err != nil {
		return err
	}
	defer content.Close()
	if cutShort(content) {
		return errors.New("the file is incomplete, as if only partly copied")
	}
	return nil
}

// cutShort reports whether a file is empty, or an ELF file that ends early. Such a program may start and crash later.
func cutShort(file *os.File) bool {
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != elf.ELFMAG {
		return err != nil
	}
	program, err := elf.NewFile(file)
	if err != nil {
		return true
	}
	end := uint64(1)
	for _, segment := range program.Progs {
		end = max(end, segment.Off+segment.Filesz)
	}
	for _, section := range program.Sections {
		if section.Type != elf.SHT_NOBITS {
			end = max(end, section.Offset+section.FileSize)
		}
	}
	_, err = file.ReadAt(magic[:1], int64(end-1))
	return err != nil
}

// CheckProgram is the check of [Launcher.Copy], for a program that must run where it is installed.
func CheckProgram(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return checkModes(path, info)
}

const worldWritable = 0o002

// checkModes refuses a program that any user of the machine could have put there or changed.
func checkModes(path string, info fs.FileInfo) error {
	switch mode := info.Mode(); {
	case !mode.IsRegular():
		return errors.New("it is not a regular file")
	case mode&worldWritable != 0:
		return errors.New("the file is world-writable: run chmod o-w on it")
	case mode&0o111 == 0:
		return errors.New("the file is not executable: run chmod +x on it")
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return errors.Join(checkFolderOf(path), checkFolderOf(target))
}

// checkFolderOf accepts a folder like /tmp only for an entry of our own or root's, which nobody else can replace.
func checkFolderOf(path string) error {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil || folder.Mode()&worldWritable == 0 {
		return err
	}
	entry, err := os.Lstat(path)
	if err != nil {
		return err
	}
	owner := int(entry.Sys().(*syscall.Stat_t).Uid)
	if folder.Mode()&fs.ModeSticky != 0 && (owner == 0 || owner == os.Geteuid()) {
		return nil
	}
	return errors.New("its folder is world-writable: run chmod o-w on that")
}
