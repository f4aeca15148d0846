package pull

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk/jsontree"
)

// ManifestFile lists what a pull wrote, which is all that the next one may replace or remove.
const ManifestFile = ".weaver-pull.json"

type manifest struct {
	Tenant string `json:"tenant"`
	Raw    bool   `json:"raw"`
	// Files holds hashes by path.
	Files map[string]string `json:"files"`
}

// stage gathers a snapshot in a hidden folder inside its destination, from which a rename puts each file in place.
type stage struct {
	opts Options
	// root keeps every path inside the destination, whatever a manifest or a link in it says.
	root              *os.Root
	temp              string
	fileMode, dirMode fs.FileMode
	previous          manifest

	mu      sync.Mutex
	written manifest
}

func newStage(opts Options) (*stage, error) {
	s := &stage{opts: opts, fileMode: 0o666, dirMode: 0o777, written: manifest{opts.Tenant, opts.Raw, map[string]string{}}}
	if opts.Raw {
		s.fileMode, s.dirMode = 0o600, 0o700
	}
	data, err := os.ReadFile(filepath.Join(opts.Dir, ManifestFile))
	if err == nil {
		err = jsontree.Decode(data, &s.previous)
	}
	switch {
	case opts.Force || errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot read the record of the last pull, %s: %w", ManifestFile, err)
	case s.previous.Tenant != opts.Tenant:
		return nil, fmt.Errorf("%s holds a snapshot of the tenant %q: choose another folder, or replace it with --force", opts.Dir, s.previous.Tenant)
	}
	if err := os.MkdirAll(opts.Dir, s.dirMode); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp(opts.Dir, ".weaver-pull-")
	if err != nil {
		return nil, err
	}
	s.temp = filepath.Base(temp)
	s.root, err = os.OpenRoot(opts.Dir)
	return s, err
}

func (s *stage) discard() {
	_ = s.root.RemoveAll(s.temp) // The folder source ignores whatever is left of it.
	_ = s.root.Close()
}

// write stages a value as a JSON file.
func (s *stage) write(name string, value any) error {
	data, err := s.put(name, value)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written.Files[name] = hash(data)
	return err
}

func (s *stage) put(name string, value any) ([]byte, error) {
	tree, err := jsontree.From(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	name = path.Join(s.temp, name)
	if err := s.root.MkdirAll(path.Dir(name), s.dirMode); err != nil {
		return nil, err
	}
	data := tree.Indented()
	return data, s.root.WriteFile(name, data, s.fileMode)
}

// commit moves the snapshot into place. It removes the untouched files that only the last pull had, unless they
// may stand for something that this one did not read. Raw files never outlive a redacted pull.
func (s *stage) commit(complete bool) (removed int, err error) {
	names := slices.Sorted(maps.Keys(s.written.Files))
	if err := s.checkNothingIsLost(names); err != nil {
		return 0, err
	}
	dirs := []string{folder.WorkflowsDir}
	if !s.opts.SkipInstances {
		dirs = append(dirs, folder.InstancesDir)
	}
	for _, name := range names {
		dirs = append(dirs, path.Dir(name))
	}
	for _, dir := range slices.Compact(dirs) {
		if err := s.root.MkdirAll(dir, s.dirMode); err != nil {
			return 0, err
		}
	}
	for _, name := range names {
		if err := s.root.Rename(path.Join(s.temp, name), name); err != nil {
			return 0, err
		}
	}
	for name, pulled := range s.previous.Files {
		if s.written.Files[name] != "" || s.hashOf(name) != pulled {
			continue
		}
		unread := !complete || s.opts.SkipInstances && strings.HasPrefix(name, folder.InstancesDir+"/")
		if (!unread || s.previous.Raw && !s.opts.Raw) && s.root.Remove(name) == nil {
			removed++
		} else {
			s.written.Files[name] = pulled
		}
	}
	if _, err := s.put(ManifestFile, s.written); err != nil {
		return removed, err
	}
	return removed, s.root.Rename(path.Join(s.temp, ManifestFile), ManifestFile)
}

func (s *stage) checkNothingIsLost(names []string) error {
	if s.opts.Force {
		return nil
	}
	var inTheWay []string
	for _, name := range names {
		if _, err := s.root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if now := s.hashOf(name); now == "" || now != s.written.Files[name] && now != s.previous.Files[name] {
			inTheWay = append(inTheWay, name)
		}
	}
	if len(inTheWay) == 0 {
		return nil
	}
	const shown = 10
	list := strings.Join(inTheWay[:min(len(inTheWay), shown)], ", ")
	if len(inTheWay) > shown {
		list += fmt.Sprintf(" and %d more", len(inTheWay)-shown)
	}
	return fmt.Errorf("nothing was written, because it would replace files that were edited or that no pull wrote: %s; "+
		"move them, choose another folder or pass --force", list)
}

// hashOf returns the hash of a file in the destination, or "" if it cannot be read.
func (s *stage) hashOf(name string) string {
	data, err := s.root.ReadFile(name)
	if err != nil {
		return ""
	}
	return hash(data)
}

// hash ignores the line ends, which git changes on Windows.
func hash(data []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	return hex.EncodeToString(sum[:16])
}
