package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// collect reads the files to validate, each once. Skipped are those found in a folder that hold other JSON.
func collect(paths []string) (files []*file, skipped []string, err error) {
	seen := map[string]bool{}
	add := func(path string, named bool) {
		identity, err := filepath.EvalSymlinks(path)
		if identity, _ = filepath.Abs(identity); err == nil && seen[identity] {
			return
		}
		seen[identity] = true
		if f, isOther := read(path); isOther && !named {
			skipped = append(skipped, path)
		} else {
			files = append(files, f)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, nil, err
		}
		if !info.IsDir() {
			add(root, true)
			continue
		}
		// The separator makes the walk follow a root that is a link.
		err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			switch isRoot := filepath.Clean(path) == filepath.Clean(root); {
			case err != nil, isRoot:
				return err
			case entry.IsDir() && holdsNoWorkflows(path):
				return fs.SkipDir
			case !entry.IsDir() && isCandidate(entry.Name()):
				add(path, false)
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return files, skipped, nil
}

func holdsNoWorkflows(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || name == "node_modules" ||
		name == folder.InstancesDir && exists(filepath.Join(filepath.Dir(dir), folder.WorkflowsDir))
}

func isCandidate(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") && name != folder.ActivitiesFile
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// read also reports whether the file is sound JSON with nothing of a workflow about it, like a package.json.
func read(path string) (f *file, isOther bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return &file{path: path, err: err}, false
	}
	tree, err := jsontree.ParseFile(data)
	if err != nil {
		return &file{path: path, err: fmt.Errorf("invalid JSON: %w", err)}, false
	}
	doc, err := workflow.FromTree(tree)
	has := func(key string) bool { return tree.Get(key) != nil && !tree.Get(key).Is(jsontree.Bool) } // Tools' settings say "root": true.
	isInstance := has("workflowState")
	return &file{path: path, doc: doc, err: err}, err != nil && (isInstance || !has("root") && !has("activities") && !has("definitionId"))
}

// servers finds the catalog of each file, and reads each catalog once.
type servers struct {
	fixed     string
	byCatalog map[string]*server
	all       []*server
}

func (k *servers) of(path string) (*server, error) {
	catalogPath := k.fixed
	if catalogPath == "" {
		catalogPath = nearestCatalog(path)
	}
	if s := k.byCatalog[catalogPath]; s != nil {
		return s, nil
	}
	s := &server{catalogPath: catalogPath, live: map[string]*file{}, routes: map[string][]workflow.Route{}}
	if catalogPath != "" {
		data, err := os.ReadFile(catalogPath)
		if err == nil {
			s.catalog, err = workflow.ParseCatalog(data)
		}
		if err != nil {
			return nil, fmt.Errorf("the activity catalog %s cannot be read: %w", catalogPath, err)
		}
	}
	k.byCatalog[catalogPath], k.all = s, append(k.all, s)
	return s, nil
}

func nearestCatalog(path string) string {
	path, err := filepath.Abs(path)
	for dir := filepath.Dir(path); err == nil && dir != path; path, dir = dir, filepath.Dir(dir) {
		if candidate := filepath.Join(dir, folder.ActivitiesFile); exists(candidate) {
			return candidate
		}
	}
	return ""
}
