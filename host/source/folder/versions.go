package folder

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

type definitionFile = file[sdk.DefinitionSummary]

// version is a file's place among the others. Its id and flags can differ from those that the file claims.
type version struct {
	sdk.DefinitionSummary
	file *definitionFile
}

type definitionIndex struct {
	byID map[string]*version
	// byWorkflow has each workflow's versions, the latest first.
	byWorkflow map[string][]*version
}

func parseDefinitionHead(path string, data []byte) (sdk.DefinitionSummary, error) {
	doc, err := workflow.Parse(data)
	if err != nil {
		return headOfBroken(data), err
	}
	head := decode.DefinitionSummary(doc.Tree)
	head.DefinitionID = cmp.Or(head.DefinitionID, stem(path))
	return head, decode.CheckVersion(doc.Tree.Get("version"))
}

// indexDefinitions gives every file a distinct id, and every workflow one latest and at most one
// published version. Exports keep the flags of the day they were made, so the highest version wins.
func indexDefinitions(files []*definitionFile, _ *definitionIndex) (*definitionIndex, []string) {
	index := &definitionIndex{byID: make(map[string]*version, len(files)), byWorkflow: map[string][]*version{}}
	var clashes []string
	published := map[string]bool{}
	slices.SortFunc(files, byPrecedence)
	for _, f := range files {
		v := &version{f.head, f}
		v.ID = cmp.Or(v.ID, defaultVersionID(v.DefinitionID, v.Version))
		siblings := index.byWorkflow[v.DefinitionID]
		v.IsLatest = len(siblings) == 0
		v.IsPublished = v.IsPublished && !published[v.DefinitionID]
		published[v.DefinitionID] = published[v.DefinitionID] || v.IsPublished

		var clash string
		if owner := index.byID[v.ID]; owner != nil {
			clash = fmt.Sprintf("its id %q is also that of %s", v.ID, owner.file.path)
		}
		if last := len(siblings) - 1; last >= 0 && siblings[last].Version == v.Version {
			clash = fmt.Sprintf("version %d of %q is also in %s", v.Version, v.DefinitionID, siblings[last].file.path)
		}
		for index.byID[v.ID] != nil {
			v.ID = fmt.Sprintf("%s-%08x", v.ID, crc32.ChecksumIEEE([]byte(f.path)))
		}
		if clash != "" {
			clashes = append(clashes, fmt.Sprintf("%s: %s, which comes first; read this file by the versionId %q", f.path, clash, v.ID))
		}
		index.byID[v.ID] = v
		index.byWorkflow[v.DefinitionID] = append(siblings, v)
	}
	return index, clashes
}

// byPrecedence depends only on content and paths, so every checkout resolves a clash alike.
// The shorter path wins because a copy's name is longer than the original's.
func byPrecedence(a, b *definitionFile) int {
	return cmp.Or(
		cmp.Compare(b.head.Version, a.head.Version),
		trueFirst(a.head.IsLatest, b.head.IsLatest),
		trueFirst(a.head.IsPublished, b.head.IsPublished),
		b.head.CreatedAt.Compare(a.head.CreatedAt),
		cmp.Compare(len(a.path), len(b.path)),
		strings.Compare(a.path, b.path))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func defaultVersionID(definitionID string, version int) string {
	return fmt.Sprintf("%s-v%d", definitionID, version)
}

// find returns the version that ref names, or nil.
func (index *definitionIndex) find(ref sdk.DefinitionRef) *version {
	if ref.VersionID != "" {
		return index.byID[ref.VersionID]
	}
	for _, v := range index.byWorkflow[ref.DefinitionID] {
		if ref.Version == v.Version || ref.Version == 0 && (!ref.Published || v.IsPublished) {
			return v
		}
	}
	return nil
}
