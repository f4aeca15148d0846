// Package sourcetest holds the tests that every source must pass, and helpers for tests of sources.
package sourcetest

import (
	"strings"
	"testing"

	"github.com/weaver/weaver/host/source"
)

// Backend changes what a source reads, as other programs would.
type Backend interface {
	// PutDefinition adds a version, or replaces the one with its id.
	PutDefinition(data []byte)
	DeleteDefinition(definitionID string)
	// PutInstance adds a run, or replaces one that it added.
	PutInstance(data []byte)
	DeleteInstance(id string)
}

// subject is the source under test.
type subject struct {
	source.Archive
	Backend
}

// Run tests the sources that open makes from a folder. Each test gets one of its own, which it does not run.
func Run(t *testing.T, open func(t *testing.T, workspace string) (source.Archive, Backend)) {
	for name, test := range map[string]func(*testing.T, subject){
		"catalog":                     testCatalog,
		"definition by reference":     testDefinitionByReference,
		"absent definitions":          testAbsentDefinitions,
		"definition lists":            testDefinitionLists,
		"outside edits":               testOutsideEdits,
		"save creates":                testSaveCreates,
		"save overwrites a draft":     testSaveOverwritesDraft,
		"save spares what is live":    testSaveSparesPublished,
		"save refuses":                testSaveRefuses,
		"concurrent saves":            testConcurrentSaves,
		"instance from a reply":       testInstanceFromReply,
		"instance from an export":     testInstanceFromExport,
		"absent instances":            testAbsentInstances,
		"journal":                     testJournal,
		"executions":                  testExecutions,
		"scan":                        testScan,
		"scan resumes where it broke": testScanResumes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			src, backend := open(t, Workspace(t))
			test(t, subject{src, backend})
		})
	}
}

// oddIDs name nothing, but would if a source took them for a path, a query or a pattern.
var oddIDs = []string{
	"", " ", ".", "..", "nothing", "ORDERS", "FAILED", "../workflows/orders.v3", "x/../orders", "x/../failed", "failed/journal", "failed?x=1", "failed#x",
	"%66ailed", "orders&definitionIds=live", "orders,live", "many-by-id", "*", "%", "é\x00\n", strings.Repeat("long", 1000),
}

func testCatalog(t *testing.T, s subject) {
	catalog := Try(s.Catalog(t.Context())).Must(t)
	if len(catalog.Descriptors) != 3 || catalog.Find("Elsa.WriteLine", 1).Input("text") == nil {
		t.Errorf("the catalog is %+v", catalog)
	}
	if Try(s.Catalog(t.Context())).Must(t) != catalog {
		t.Error("an unchanged catalog has a new pointer")
	}
	Equal(t, "unavailable data", s.Status().Unavailable, nil)
	Equal(t, "problems", s.Status().Problems, nil)
}
