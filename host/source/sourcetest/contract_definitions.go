package sourcetest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// Document returns a [Workflow] to save.
func Document(t testing.TB, definitionID, text, fields string) *workflow.Document {
	t.Helper()
	return Try(workflow.Parse([]byte(Workflow(definitionID, text, fields)))).Must(t)
}

// Describe sums up a version of a [Workflow], as in "v2 published: two".
func Describe(d *source.Definition) string {
	flags := ""
	if d.IsLatest {
		flags += " latest"
	}
	if d.IsPublished {
		flags += " published"
	}
	text := d.Document.Activities()[1].Node.Get("text", "expression", "value").Str()
	return fmt.Sprintf("v%d%s: %s", d.Version, flags, text)
}

func (s subject) read(t *testing.T, ref sdk.DefinitionRef) *source.Definition {
	t.Helper()
	return Try(s.Definition(t.Context(), ref)).Must(t)
}

func (s subject) versionsOf(t *testing.T, definitionID string) []string {
	t.Helper()
	var versions []string
	for _, d := range Try(s.Definitions(t.Context(), Try(s.Versions(t.Context())).Must(t))).Must(t) {
		if d.DefinitionID == definitionID {
			versions = append(versions, Describe(d))
		}
	}
	return versions
}

func testDefinitionByReference(t *testing.T, s subject) {
	for ref, want := range map[sdk.DefinitionRef]string{
		{DefinitionID: "orders"}:                  "v3 latest: three",
		{DefinitionID: "orders", Published: true}: "v2 published: two",
		{DefinitionID: "orders", Version: 1}:      "v1: one",
		{VersionID: "orders-2"}:                   "v2 published: two",
		{DefinitionID: "live"}:                    "v1 latest published: live",
	} {
		Equal(t, fmt.Sprint(ref), Describe(s.read(t, ref)), want)
	}
	published := s.read(t, sdk.DefinitionRef{VersionID: "orders-2"})
	Equal(t, "summary", published.DefinitionSummary, sdk.DefinitionSummary{
		ID: "orders-2", DefinitionID: "orders", Name: "Workflow two", Version: 2, IsPublished: true, MaterializerName: "Json",
		CreatedAt: time.Date(2026, 7, 1, 8, 0, 0, 123456700, time.UTC), Labels: []string{"Sales"},
	})
	Equal(t, "the document's definitionId", published.Document.DefinitionID(), "orders")
	Equal(t, "provider", s.read(t, sdk.DefinitionRef{DefinitionID: "provided"}).ProviderName, "BlobStorage")
	Equal(t, "read-only", s.read(t, sdk.DefinitionRef{DefinitionID: "locked"}).IsReadonly, true)
}

func testAbsentDefinitions(t *testing.T, s subject) {
	refs := []sdk.DefinitionRef{
		{DefinitionID: "orders", Version: 4}, {DefinitionID: "orders", Version: -1}, {DefinitionID: "orders", Version: 1 << 40},
		{DefinitionID: "locked", Published: true}, {DefinitionID: "orders-1"}, {VersionID: "orders"},
	}
	for _, id := range oddIDs {
		refs = append(refs, sdk.DefinitionRef{DefinitionID: id}, sdk.DefinitionRef{VersionID: id})
	}
	for _, ref := range refs {
		Try(s.Definition(t.Context(), ref)).Fails(t, sdk.NotFound)
	}
}

func testDefinitionLists(t *testing.T, s subject) {
	heads := Try(s.DefinitionHeads(t.Context())).Must(t)
	var ids []string
	for _, head := range heads {
		ids = append(ids, head.ID)
	}
	Equal(t, "heads", ids, []string{"live-1", "locked-1", "orders-3", "orders-2", "provided-1"})
	Equal(t, "heads, read again", Try(s.DefinitionHeads(t.Context())).Must(t), heads)
	Equal(t, "versions", s.versionsOf(t, "orders"), []string{"v3 latest: three", "v2 published: two", "v1: one"})
	Equal(t, "no definitions", Try(s.Definitions(t.Context(), nil)).Must(t), nil)

	s.DeleteDefinition("live")
	definitions := Try(s.Definitions(t.Context(), heads)).Must(t)
	Equal(t, "definitions that remain", len(definitions), 4)
	for _, d := range definitions {
		Equal(t, "a definition read in bulk", d, s.read(t, sdk.DefinitionRef{VersionID: d.ID}))
	}
}

func testOutsideEdits(t *testing.T, s subject) {
	stampOfDraft := func() string { return Try(s.DefinitionHeads(t.Context())).Must(t)[2].Stamp }
	latest, before := sdk.DefinitionRef{DefinitionID: "orders"}, stampOfDraft()
	s.PutDefinition([]byte(Workflow("orders", "THREE", `"id":"orders-3","version":3,"isLatest":true,`)))
	Equal(t, "an edited draft", Describe(s.read(t, latest)), "v3 latest: THREE")
	if after := stampOfDraft(); after != "" && after == before {
		t.Error("the stamp survived an edit")
	}
	s.PutDefinition([]byte(Workflow("orders", "four", `"id":"orders-4","version":4,"isLatest":true,"isPublished":true,`)))
	Equal(t, "a new version", Describe(s.read(t, latest)), "v4 latest published: four")
	Equal(t, "all versions", s.versionsOf(t, "orders"), []string{"v4 latest published: four", "v3: THREE", "v2: two", "v1: one"})
	s.DeleteDefinition("orders")
	Try(s.Definition(t.Context(), latest)).Fails(t, sdk.NotFound, `"orders"`)
}

// claims are fields that a save must ignore.
const claims = `"id":"live-1","version":9,"isPublished":true,"isReadonly":true,"isSystem":true,"providerName":"Blob",`

func testSaveCreates(t *testing.T, s subject) {
	for _, id := range []string{"fresh", "Fresh", "../../escape", "a b/c?d=é", ".hidden", "orders.v3"} {
		doc := Document(t, id, "new", claims)
		sent := string(doc.Tree.JSON())
		saved := Try(s.Save(t.Context(), doc)).Must(t)
		Equal(t, id, Describe(saved), "v1 latest: new")
		Equal(t, "what was saved", saved, s.read(t, sdk.DefinitionRef{DefinitionID: id}))
		Equal(t, "whether it is writable", source.CheckWritable(saved.DefinitionSummary), nil)
		Equal(t, "the caller's document", string(doc.Tree.JSON()), sent)
	}
	Equal(t, "the workflow whose id was claimed", Describe(s.read(t, sdk.DefinitionRef{VersionID: "live-1"})), "v1 latest published: live")
	Equal(t, "the workflow with a like file name", len(s.versionsOf(t, "orders")), 3)
}

func testSaveOverwritesDraft(t *testing.T, s subject) {
	before := s.read(t, sdk.DefinitionRef{DefinitionID: "orders"})
	doc := Document(t, "orders", "edited", claims)
	doc.Tree.Delete("createdAt")
	doc.Tree.Delete("variables")
	saved := Try(s.Save(t.Context(), doc)).Must(t)
	Equal(t, "id", saved.ID, before.ID)
	Equal(t, "createdAt", saved.CreatedAt, before.CreatedAt)
	Equal(t, "variables that were left out", len(saved.Document.Tree.Get("variables").List()), 0)
	Equal(t, "versions", s.versionsOf(t, "orders"), []string{"v3 latest: edited", "v2 published: two", "v1: one"})
}

func testSaveSparesPublished(t *testing.T, s subject) {
	first := Try(s.Save(t.Context(), Document(t, "live", "first", claims))).Must(t)
	second := Try(s.Save(t.Context(), Document(t, "live", "second", claims))).Must(t)
	if first.ID == "live-1" || second.ID != first.ID {
		t.Errorf("the drafts have the ids %q and %q", first.ID, second.ID)
	}
	Equal(t, "versions", s.versionsOf(t, "live"), []string{"v2 latest: second", "v1 published: live"})
	Equal(t, "problems", s.Status().Problems, nil)
}

func testSaveRefuses(t *testing.T, s subject) {
	Try(s.Save(t.Context(), Document(t, "", "edited", ""))).Fails(t, sdk.InvalidArgument, "definitionId")
	for id, cause := range map[string]string{"locked": "read-only", "provided": "BlobStorage"} {
		Try(s.Save(t.Context(), Document(t, id, "edited", ""))).Fails(t, sdk.Forbidden, cause)
		Equal(t, id, s.versionsOf(t, id), []string{"v1 latest: " + id})
	}
}

func testConcurrentSaves(t *testing.T, s subject) {
	var saves sync.WaitGroup
	doc := Document(t, "live", "racing", "")
	for range 8 {
		saves.Go(func() {
			_, saveErr := s.Save(t.Context(), doc)
			_, readErr := s.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "live"})
			if saveErr != nil || readErr != nil {
				t.Error(saveErr, readErr)
			}
		})
	}
	saves.Wait()
	Equal(t, "versions", s.versionsOf(t, "live"), []string{"v2 latest: racing", "v1 published: live"})
}
