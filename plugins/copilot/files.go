package copilot

import (
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
	"testing/fstest"

	cli "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"
)

const (
	stateFolder    = "/session"
	transcriptFile = stateFolder + "/events.jsonl"
)

// files is one session's file system, in memory. It keeps transcripts off the disk and sessions apart.
type files struct {
	mu   sync.Mutex
	tree fstest.MapFS
}

func newFiles() *files { return &files{tree: fstest.MapFS{}} }

// relative spells a path as io/fs wants it.
func relative(name string) string { return path.Join(".", path.Clean("/"+name)) }

func (f *files) ReadFile(name string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, err := f.tree.ReadFile(relative(name))
	return string(data), err
}

func (f *files) WriteFile(name, content string, _ *int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tree[relative(name)] = &fstest.MapFile{Data: []byte(content)}
	return nil
}

func (f *files) AppendFile(name, content string, _ *int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	name = relative(name)
	if f.tree[name] == nil {
		f.tree[name] = new(fstest.MapFile)
	}
	f.tree[name].Data = append(f.tree[name].Data, content...)
	return nil
}

func (f *files) Exists(name string) (bool, error) {
	_, err := f.Stat(name)
	return err == nil, nil
}

func (f *files) Stat(name string) (*cli.SessionFSFileInfo, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := f.tree.Stat(relative(name))
	if err != nil {
		return nil, err
	}
	return &cli.SessionFSFileInfo{IsFile: !info.IsDir(), IsDirectory: info.IsDir(), Size: info.Size()}, nil
}

func (f *files) MakeDirectory(name string, _ bool, _ *int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tree[relative(name)] = &fstest.MapFile{Mode: fs.ModeDir}
	return nil
}

func (f *files) ReadDirectory(name string) ([]string, error) {
	entries, err := f.ReadDirectoryWithTypes(name)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names, err
}

func (f *files) ReadDirectoryWithTypes(name string) ([]rpc.SessionFSReaddirWithTypesEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	entries, err := f.tree.ReadDir(relative(name))
	typed := make([]rpc.SessionFSReaddirWithTypesEntry, len(entries))
	for i, entry := range entries {
		typed[i] = rpc.SessionFSReaddirWithTypesEntry{Name: entry.Name(), Type: rpc.SessionFSReaddirWithTypesEntryTypeFile}
		if entry.IsDir() {
			typed[i].Type = rpc.SessionFSReaddirWithTypesEntryTypeDirectory
		}
	}
	return typed, err
}

func (f *files) Remove(name string, _, _ bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.take(relative(name))
	return nil
}

func (f *files) Rename(from, to string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved := f.take(relative(from))
	if len(moved) == 0 {
		return fs.ErrNotExist
	}
	for rest, file := range moved {
		f.tree[relative(to)+rest] = file
	}
	return nil
}

// take removes a file or folder, and returns its entries by the rest of their paths.
func (f *files) take(name string) fstest.MapFS {
	taken := fstest.MapFS{}
	maps.DeleteFunc(f.tree, func(entry string, file *fstest.MapFile) bool {
		rest, inside := strings.CutPrefix(entry, name)
		if inside = inside && (rest == "" || rest[0] == '/'); inside {
			taken[rest] = file
		}
		return inside
	})
	return taken
}
