package folder

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weaver/weaver/sdk"
)

// part is one kind of data: its files, whose heads are of type H, and an index V over them.
type part[H, V any] struct {
	// remedy says what to do if the files are missing.
	remedy string
	// build indexes the readable files, and names those that clash. The previous index may be nil.
	build    func(files []*file[H], previous *V) (index *V, clashes []string)
	onChange func(before, after health)

	mu      sync.Mutex
	tree    tree[H]
	current atomic.Pointer[view[H, V]]
}

// health is one part's share of the source's status.
type health struct {
	unavailable string
	absent      bool
	problems    []string
}

// view is a part at one moment. It never changes.
type view[H, V any] struct {
	health
	index  *V
	broken []*file[H]
}

// refresher is a part of any kind.
type refresher interface {
	refresh(walk)
	health() health
}

func (p *part[H, V]) health() health { return p.current.Load().health }

func (p *part[H, V]) refresh(w walk) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.current.Load()
	if !p.tree.refresh(w) && before != nil {
		return
	}
	if before == nil {
		before = new(view[H, V])
	}
	good, broken := p.tree.files()
	after := &view[H, V]{broken: broken}
	after.index, after.problems = p.build(good, before.index)
	for _, f := range broken {
		after.problems = append(after.problems, f.problem())
	}
	slices.Sort(after.problems)
	switch root := p.tree.root; {
	case root == nil:
		after.absent = true
		after.unavailable = fmt.Sprintf("The source folder has no %s. %s", p.tree.name, p.remedy)
	case root.file != nil && root.file.err != nil:
		after.unavailable = fmt.Sprintf("The source folder cannot be read at %s. %s", root.file.problem(), p.remedy)
	}
	p.current.Store(after)
	p.onChange(before.health, after.health)
}

// view returns the part as it was last seen.
func (p *part[H, V]) view() (*view[H, V], error) {
	v := p.current.Load()
	if v.unavailable != "" {
		return nil, sdk.Errorf(sdk.SourceUnavailable, "%s", v.unavailable)
	}
	return v, nil
}

// viewNow returns the part after a pass over the disk.
func (p *part[H, V]) viewNow(w walk) (*view[H, V], error) {
	p.refresh(w)
	return p.view()
}

// readAttempts is how often a read starts over because its files are being written.
const readAttempts = 5

// read returns the content of the first file that choose picks. It returns only once every
// picked file is on disk as the view has it, so that the choice holds for the disk as it is now.
func (p *part[H, V]) read(choose func(*view[H, V]) ([]*file[H], error)) ([]byte, error) {
	var next walk
	for range readAttempts {
		v, err := p.viewNow(next)
		if err != nil {
			return nil, err
		}
		files, err := choose(v)
		if err != nil {
			return nil, err
		}
		next = walk{thorough: true, suspects: map[string]bool{}}
		var first []byte
		for i, f := range files {
			data, unchanged := p.content(f)
			if !unchanged {
				next.suspects[f.path] = true
			} else if i == 0 {
				first = data
			}
		}
		if len(next.suspects) == 0 {
			return first, nil
		}
	}
	return nil, sdk.Errorf(sdk.SourceUnavailable, "The files in %s keep changing. Try again.", p.tree.name)
}

// content returns a file's bytes, if they are still those that its head was read from.
func (p *part[H, V]) content(f *file[H]) (data []byte, unchanged bool) {
	data, hash, err := readFile(p.tree.abs(f.path))
	return data, err == nil && hash == f.hash
}

// untouched reports, without reading a file, that it has not been written since the last pass.
func (p *part[H, V]) untouched(f *file[H]) bool {
	info, err := os.Stat(p.tree.abs(f.path))
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.tree.root
	for _, name := range strings.Split(f.path, "/")[1:] {
		if e != nil {
			e = e.children[name]
		}
	}
	return err == nil && e != nil && e.file == f && e.stamp.vouchesFor(info)
}

// explain gives the cause in place of notFound if id is the name of a file that could not be read.
func (v *view[H, V]) explain(id string, notFound error) error {
	for _, f := range v.broken {
		if id == stem(f.path) || id == f.path || id == stem(f.path)+".json" {
			return sdk.Errorf(sdk.NotFound, "The file %s could not be read: %v.", f.path, f.err)
		}
	}
	return notFound
}
