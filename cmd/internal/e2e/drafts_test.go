package e2e

import (
	"slices"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
)

// A draft passes redaction twice on its way out and back in, and must still match what is stored.
func TestADraftSentBackChangesOnlyWhatWasEdited(t *testing.T) {
	t.Parallel()
	admin := start(t, setup{Config: []string{enableProposals}}).As(adminToken)
	ids := texts(admin.Invoke("workflows.search", `{}`).Items(), "definitionId")
	if len(ids) < 2 {
		t.Fatalf("the sample has the workflows %v", ids)
	}
	for _, id := range ids {
		read := admin.Invoke("workflows.getDefinition", `{"definitionId": %q}`, id).Item()
		draft := read.Get("draft").Set("description", jsontree.NewString("Edited."))
		receipt := admin.Invoke("workflows.proposeUpdate", `{"definitionId": %q, "baselineRevision": %q, "rationale": "A clearer description.", "draft": %s}`,
			id, read.Get("revision").Str(), draft.JSON()).Item()
		if receipt.Get("status").Str() != "Validated" {
			t.Fatalf("%s: %s", id, receipt.JSON())
		}
		before := admin.Invoke("workflows.getDefinitionGraph", `{"definitionId": %q}`, id).Item()
		diff := receipt.Get("graphDiff")
		if !slices.Equal(texts(diff.Get("properties").List(), "name"), []string{"description"}) || diff.Get("variables") != nil ||
			len(diff.Get("activities").List())+len(diff.Get("addedConnections").List())+len(diff.Get("removedConnections").List()) > 0 {
			t.Errorf("%s: %s", id, diff.JSON())
		}
		admin.Post("/ai/proposals/"+receipt.Get("id").Str()+"/approve", nil).OK()
		admin.Post("/ai/proposals/"+receipt.Get("id").Str()+"/apply", nil).OK()
		if after := admin.Invoke("workflows.getDefinition", `{"definitionId": %q}`, id).Item(); !after.Get("draft").Equal(draft) {
			t.Errorf("%s reads %s after apply, want %s", id, after.Get("draft").JSON(), draft.JSON())
		}
		if after := admin.Invoke("workflows.getDefinitionGraph", `{"definitionId": %q}`, id).Item(); !after.Get("connections").Equal(before.Get("connections")) {
			t.Errorf("%s has other connections after apply", id)
		}
	}
}
