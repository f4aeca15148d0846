package folder_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/host/source/sourcetest"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

func open(dir string) *folder.Source { return folder.Open(dir, hclog.NewNullLogger()) }

func TestContract(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T, dir string) (source.Archive, sourcetest.Backend) {
		return open(dir), disk{t, dir}
	})
}

// disk edits a workspace as a person would.
type disk struct {
	t   *testing.T
	dir string
}

func (d disk) PutDefinition(data []byte) {
	id := d.field(data, "id")
	existing := d.find(folder.WorkflowsDir, "id", id)
	sourcetest.WriteFile(d.t, append(existing, filepath.Join(d.dir, folder.WorkflowsDir, "added", id+".json"))[0], string(data))
}

func (d disk) PutInstance(data []byte) {
	sourcetest.WriteFile(d.t, filepath.Join(d.dir, folder.InstancesDir, d.field(data, "id")+".json"), string(data))
}

func (d disk) DeleteDefinition(id string) { d.remove(folder.WorkflowsDir, "definitionId", id) }

func (d disk) DeleteInstance(id string) { d.remove(folder.InstancesDir, "id", id) }

func (d disk) field(data []byte, key string) string {
	return sourcetest.Try(jsontree.Parse(data)).Must(d.t).Get(key).Str()
}

func (d disk) find(sub, key, value string) (paths []string) {
	must(d.t, filepath.WalkDir(filepath.Join(d.dir, sub), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && d.field(testenv.ReadFile(d.t, path), key) == value {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (d disk) remove(sub, key, value string) {
	for _, path := range d.find(sub, key, value) {
		must(d.t, os.Remove(path))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
