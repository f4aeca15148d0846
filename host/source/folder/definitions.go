package folder

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Definition implements [source.Source].
func (s *Source) Definition(_ context.Context, ref sdk.DefinitionRef) (*source.Definition, error) {
	v, data, err := s.readVersion(ref)
	if err != nil {
		return nil, err
	}
	return v.definition(data)
}

func (s *Source) readVersion(ref sdk.DefinitionRef) (*version, []byte, error) {
	var found *version
	data, err := s.definitions.read(func(now *view[sdk.DefinitionSummary, definitionIndex]) ([]*definitionFile, error) {
		if found = now.index.find(ref); found == nil {
			return nil, now.explain(cmp.Or(ref.VersionID, ref.DefinitionID), source.DefinitionNotFound(ref))
		}
		// The flags of a version follow from the other files of its workflow.
		files := []*definitionFile{found.file}
		for _, sibling := range now.index.byWorkflow[found.DefinitionID] {
			if sibling != found && !s.definitions.untouched(sibling.file) {
				files = append(files, sibling.file)
			}
		}
		return files, nil
	})
	return found, data, err
}

// definition parses the version's file, and makes the document agree with the summary.
func (v *version) definition(data []byte) (*source.Definition, error) {
	doc, err := workflow.Parse(data)
	if err != nil {
		return nil, err
	}
	setIdentity(doc.Tree, v.DefinitionSummary)
	return &source.Definition{DefinitionSummary: v.DefinitionSummary, Document: doc}, nil
}

func setIdentity(tree *jsontree.Node, d sdk.DefinitionSummary) {
	tree.Set("id", jsontree.NewString(d.ID)).
		Set("definitionId", jsontree.NewString(d.DefinitionID)).
		Set("version", jsontree.NewInt(d.Version)).
		Set("isLatest", jsontree.NewBool(d.IsLatest)).
		Set("isPublished", jsontree.NewBool(d.IsPublished))
}

// DefinitionHeads implements [source.Source].
func (s *Source) DefinitionHeads(ctx context.Context) ([]source.DefinitionHead, error) {
	all, err := s.Versions(ctx)
	return slices.DeleteFunc(all, func(h source.DefinitionHead) bool { return !h.IsLatest && !h.IsPublished }), err
}

// Versions implements [source.Archive].
func (s *Source) Versions(context.Context) ([]source.DefinitionHead, error) {
	now, err := s.definitions.viewNow(walk{thorough: true})
	if err != nil {
		return nil, err
	}
	heads := make([]source.DefinitionHead, 0, len(now.index.byID))
	for _, id := range slices.Sorted(maps.Keys(now.index.byWorkflow)) {
		for _, v := range now.index.byWorkflow[id] {
			heads = append(heads, source.DefinitionHead{DefinitionSummary: v.DefinitionSummary, Stamp: v.file.hash})
		}
	}
	return heads, nil
}

// Definitions implements [source.Source].
func (s *Source) Definitions(ctx context.Context, heads []source.DefinitionHead) ([]*source.Definition, error) {
	now, err := s.definitions.viewNow(walk{})
	if err != nil {
		return nil, err
	}
	definitions := make([]*source.Definition, 0, len(heads))
	for _, head := range heads {
		d, err := s.listedDefinition(ctx, now.index.byID[head.ID], head.ID)
		if errors.Is(err, sdk.NotFound) {
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		definitions = append(definitions, d)
	}
	return definitions, nil
}

// listedDefinition spares a pass over the folders while the file is as it was listed.
func (s *Source) listedDefinition(ctx context.Context, v *version, id string) (*source.Definition, error) {
	if v != nil {
		if data, unchanged := s.definitions.content(v.file); unchanged {
			return v.definition(data)
		}
	}
	return s.Definition(ctx, sdk.DefinitionRef{VersionID: id})
}
