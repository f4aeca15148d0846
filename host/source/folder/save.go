package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// keptKeys are the fields that a save cannot set, as on a server. They carry over from the latest version.
var keptKeys = []string{"$schema", "tenantId", "createdAt", "isReadonly", "isSystem", "providerName", "materializerName", "labels", "links"}

// draft is a file to write.
type draft struct {
	sdk.DefinitionSummary
	path string
	mode fs.FileMode
	// previous is the content of the latest version, or nil for a new workflow.
	previous []byte
	isNew    bool
}

// Save implements [source.Source].
func (s *Source) Save(ctx context.Context, doc *workflow.Document) (*source.Definition, error) {
	if doc.DefinitionID() == "" {
		return nil, source.ErrNoDefinitionID
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	d, err := s.nextDraft(doc.DefinitionID())
	if err != nil {
		return nil, err
	}
	data := d.encode(doc)
	if _, err := workflow.Parse(data); err != nil || len(data) > maxFileBytes {
		return nil, sdk.Errorf(sdk.InvalidArgument, "The workflow is too large or too deeply nested to be read again, so it was not saved.")
	}
	if err := ctx.Err(); err != nil {
		return nil, sdk.AsError(err)
	}

	name := s.definitions.tree.abs(d.path)
	if err := renameio.WriteFile(name, data, d.mode, renameio.WithTempDir(filepath.Dir(name))); err != nil {
		return nil, sdk.Errorf(sdk.SourceUnavailable, "The file %s could not be written: %v. Nothing was saved.", d.path, cause(err))
	}
	if err := syncFolder(filepath.Dir(name)); err != nil {
		return nil, &source.UnknownOutcome{Cause: sdk.Errorf(sdk.SourceUnavailable, "The file %s may not have reached the disk: %v.", d.path, cause(err))}
	}
	s.definitions.refresh(walk{thorough: true, suspects: map[string]bool{d.path: true}})
	saved, err := s.Definition(ctx, sdk.DefinitionRef{DefinitionID: d.DefinitionID, Version: d.Version})
	if err != nil {
		return nil, &source.UnknownOutcome{Cause: err}
	}
	return saved, nil
}

// nextDraft applies Elsa's rule: a draft is overwritten, and a published version gets a successor.
func (s *Source) nextDraft(definitionID string) (*draft, error) {
	// Any file may have been edited to hold this workflow, and must not be outranked unseen.
	s.definitions.refresh(walk{thorough: true})
	if err := s.CheckVersions(definitionID); err != nil {
		return nil, err
	}
	latest, previous, err := s.readVersion(sdk.DefinitionRef{DefinitionID: definitionID})
	d := &draft{previous: previous, mode: 0o666, isNew: true}
	d.DefinitionID, d.Version, d.IsLatest = definitionID, 1, true
	if errors.Is(err, sdk.NotFound) {
		d.ID = defaultVersionID(definitionID, d.Version)
		d.path = s.freePath(WorkflowsDir, FileName(definitionID))
		return d, nil
	}
	if err != nil {
		return nil, err
	}
	if err := source.CheckWritable(latest.DefinitionSummary); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.definitions.tree.abs(latest.file.path)); err == nil {
		d.mode = info.Mode().Perm() | 0o200
	}
	if !latest.IsPublished {
		d.ID, d.Version, d.path, d.isNew = cmp.Or(latest.file.head.ID, latest.ID), latest.Version, latest.file.path, false
		return d, nil
	}
	d.Version = latest.Version + 1
	d.ID = defaultVersionID(definitionID, d.Version)
	base := FileName(unversioned(latest.file.path))
	d.path = s.freePath(path.Dir(latest.file.path), fmt.Sprintf("%s.v%d", base, d.Version))
	return d, nil
}

func (d *draft) encode(doc *workflow.Document) []byte {
	tree := doc.Tree.Clone()
	previous, _ := jsontree.ParseFile(d.previous) // A new workflow has none.
	for _, key := range keptKeys {
		if value := previous.Get(key); value != nil {
			tree.Set(key, value)
		} else {
			tree.Delete(key)
		}
	}
	setIdentity(tree, d.DefinitionSummary)
	if d.isNew {
		tree.Set("createdAt", jsontree.NewString(time.Now().UTC().Format(time.RFC3339)))
	}
	data := tree.Indented()
	if bytes.Contains(d.previous, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data
}

// freePath returns the path of a file in dir that does not exist yet.
func (s *Source) freePath(dir, base string) string {
	name := path.Join(dir, base+".json")
	for n := 2; ; n++ {
		if _, err := os.Lstat(s.definitions.tree.abs(name)); err != nil {
			return name
		}
		name = path.Join(dir, fmt.Sprintf("%s-%d.json", base, n))
	}
}

var unsafeInName = regexp.MustCompile(`[^\p{L}\p{N}._-]+`)

// FileName makes from any id the name, less its extension, of a visible file in one folder.
// Different ids can give the same name.
func FileName(id string) string {
	const maxBytes = 100
	name := unsafeInName.ReplaceAllString(id, "-")
	name = strings.ToValidUTF8(name[:min(len(name), maxBytes)], "")
	return cmp.Or(strings.Trim(name, ".-"), "unnamed")
}

// syncFolder makes a rename in dir survive a power cut.
func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
