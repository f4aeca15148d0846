package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxFileBytes is far above any real export, and keeps a stray dump from filling memory.
const maxFileBytes = 64 << 20

// stamp is what the file system says of an entry, so that one which has not changed is not read again.
type stamp struct {
	info fs.FileInfo
	// settled is false if the entry was so new that another write could still get the same time.
	settled bool
}

func newStamp(info fs.FileInfo) stamp {
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second // The file system keeps only seconds.
	}
	return stamp{info, time.Since(info.ModTime()).Abs() > tick}
}

func (s stamp) vouchesFor(now fs.FileInfo) bool {
	return s.settled && os.SameFile(s.info, now) && s.info.ModTime().Equal(now.ModTime()) &&
		s.info.Size() == now.Size() && s.info.Mode() == now.Mode()
}

// file is what is remembered of one JSON file: its head, or why it has none. It never changes.
type file[H any] struct {
	// path has slashes and starts at the source's folder, so it can be shown to users.
	path string
	hash string
	head H
	err  error
}

// problem names the file and the cause of its error.
func (f *file[H]) problem() string { return fmt.Sprintf("%s: %v", f.path, f.err) }

// entry is a file or a folder in a tree.
type entry[H any] struct {
	stamp stamp
	// file is nil for a folder that could be listed.
	file     *file[H]
	children map[string]*entry[H]
	// unsure names the children that a quick pass looks at: folders, and files that may be half written.
	unsure []string
}

// tree mirrors one file, or the JSON files below one folder. It is not safe for concurrent use.
type tree[H any] struct {
	dir, name string
	parse     func(path string, data []byte) (H, error)
	// root is nil while there is nothing of that name.
	root *entry[H]
}

// walk is one pass over a tree.
type walk struct {
	// thorough looks at every file. Otherwise a good file is trusted while its folder is unchanged.
	thorough bool
	// suspects are the paths that a thorough pass reads whatever their stamps say.
	suspects map[string]bool
	// enter, if set, is called with each folder before it is listed.
	enter func(dir string)

	changed   bool
	ancestors []fs.FileInfo
}

// refresh brings the tree up to date and reports whether any content changed.
func (t *tree[H]) refresh(w walk) bool {
	t.root = t.visit(&w, t.name, t.root)
	return w.changed
}

func (t *tree[H]) abs(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// visit returns the entry for a path as it is now, or nil if that is not part of the tree.
func (t *tree[H]) visit(w *walk, name string, old *entry[H]) *entry[H] {
	info, err := os.Stat(t.abs(name))
	switch {
	case err == nil && info.IsDir():
		return t.visitFolder(w, name, old, info)
	case errors.Is(err, fs.ErrNotExist) && !isLink(t.abs(name)), !isJSON(name) && err == nil:
		w.changed = w.changed || old != nil
		return nil
	case err != nil:
		return t.failed(w, name, old, err)
	case old != nil && old.stamp.vouchesFor(info) && !w.suspects[name]:
		return old
	}
	now := newStamp(info)
	data, hash, err := readFile(t.abs(name))
	if err != nil {
		return t.failed(w, name, old, err)
	}
	if old != nil && old.file != nil && old.file.hash == hash {
		return &entry[H]{stamp: now, file: old.file}
	}
	w.changed = true
	head, err := t.parse(name, data)
	return &entry[H]{stamp: now, file: &file[H]{name, hash, head, err}}
}

func (t *tree[H]) visitFolder(w *walk, name string, old *entry[H], info fs.FileInfo) *entry[H] {
	if slices.ContainsFunc(w.ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return t.failed(w, name, old, errors.New("this link leads back to a folder above it"))
	}
	w.ancestors = append(w.ancestors, info)
	defer func() { w.ancestors = w.ancestors[:len(w.ancestors)-1] }()
	if w.enter != nil {
		w.enter(t.abs(name))
	}
	if old != nil && !w.thorough && old.stamp.vouchesFor(info) {
		for _, child := range old.unsure {
			if now := t.visit(w, path.Join(name, child), old.children[child]); now != nil {
				old.children[child] = now
			} else {
				delete(old.children, child)
			}
		}
		return old
	}

	now := &entry[H]{stamp: newStamp(info), children: map[string]*entry[H]{}}
	listing, err := os.ReadDir(t.abs(name))
	if err != nil {
		return t.failed(w, name, old, err)
	}
	var before map[string]*entry[H]
	if old != nil {
		before = old.children
	}
	for _, item := range listing {
		// Editors, git and macOS keep their own files under hidden names.
		if strings.HasPrefix(item.Name(), ".") || item.Type().IsRegular() && !isJSON(item.Name()) {
			continue
		}
		if child := t.visit(w, path.Join(name, item.Name()), before[item.Name()]); child != nil {
			now.children[item.Name()] = child
			if child.file == nil || child.file.err != nil {
				now.unsure = append(now.unsure, item.Name())
			}
		}
	}
	// A new child has reported itself, so equal counts mean that none has gone unnoticed.
	w.changed = w.changed || before == nil || len(before) != len(now.children)
	return now
}

// failed returns the entry for a path that cannot be read. It has no stamp, so it is tried again.
func (t *tree[H]) failed(w *walk, name string, old *entry[H], err error) *entry[H] {
	err = cause(err)
	if old != nil && old.file != nil && old.file.err != nil && old.file.err.Error() == err.Error() {
		return old
	}
	w.changed = true
	return &entry[H]{file: &file[H]{path: name, err: err}}
}

// files returns the files that were read and those that were not, each ordered by path.
func (t *tree[H]) files() (good, bad []*file[H]) {
	var collect func(*entry[H])
	collect = func(e *entry[H]) {
		switch {
		case e.file == nil:
			for _, child := range e.children {
				collect(child)
			}
		case e.file.err == nil:
			good = append(good, e.file)
		default:
			bad = append(bad, e.file)
		}
	}
	if t.root != nil {
		collect(t.root)
	}
	byPath := func(a, b *file[H]) int { return strings.Compare(a.path, b.path) }
	slices.SortFunc(good, byPath)
	slices.SortFunc(bad, byPath)
	return good, bad
}

// readFile returns the content of a regular file, with its hash.
func readFile(name string) (data []byte, hash string, err error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, "", err
	case !info.Mode().IsRegular():
		return nil, "", errors.New("this is not a regular file")
	case info.Size() > maxFileBytes:
		return nil, "", fmt.Errorf("the file is larger than %d MB", maxFileBytes>>20)
	}
	if data, err = os.ReadFile(name); err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	return data, hex.EncodeToString(sum[:16]), nil
}

// cause drops from an error the absolute paths, which are not for users to see.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}

func isJSON(name string) bool { return strings.EqualFold(path.Ext(name), ".json") }

// stem returns a file's name less its extension.
func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
