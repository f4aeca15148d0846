package folder

import (
	"regexp"
	"slices"

	"github.com/weaver/weaver/sdk"
)

// claimedID finds the workflow's id in a file that is no longer JSON, as after a merge conflict.
var claimedID = regexp.MustCompile(`(?i)"definitionId"\s*:\s*"([^"]+)"`)

// headOfBroken is what can still be said of a file that does not parse.
func headOfBroken(data []byte) (head sdk.DefinitionSummary) {
	if match := claimedID.FindSubmatch(data); match != nil {
		head.DefinitionID = string(match[1])
	}
	return head
}

// CheckVersions implements [source.Doubter]. A file that has lost its id is judged by its name.
func (s *Source) CheckVersions(definitionID string) error {
	now := s.definitions.current.Load()
	for _, f := range now.broken {
		isNamedAlike := func(v *version) bool { return unversioned(v.file.path) == unversioned(f.path) }
		if id := f.head.DefinitionID; id == definitionID || id == "" && slices.ContainsFunc(now.index.byWorkflow[definitionID], isNamedAlike) {
			return sdk.Errorf(sdk.Conflict, "A file that may hold a later version of this workflow cannot be read. Mend or remove %s.", f.problem())
		}
	}
	return nil
}

var versionSuffix = regexp.MustCompile(`[.-]v\d+$`)

// unversioned returns what the names of one workflow's files have in common.
func unversioned(path string) string { return versionSuffix.ReplaceAllString(stem(path), "") }
