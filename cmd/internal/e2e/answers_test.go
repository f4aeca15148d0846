package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

// These are about answers that would be true to the letter and still mislead.

func warningsOf(r reply) string { return strings.Join(texts(r.OK().Get("warnings").List()), "\n") }

func TestAChangeToAHiddenValueShows(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals}})
	admin, path := h.As(adminToken), filepath.Join(h.Workspace, "workflows", "stock-sync.json")
	saveCopy := func(name, host, definitionID string) {
		tree, err := jsontree.ParseFile([]byte(strings.Replace(string(testenv.ReadFile(t, path)), "stock-db.example.com", host, 1)))
		must(t, err)
		tree.Set("id", jsontree.NewString(name)).Set("definitionId", jsontree.NewString(definitionID)).
			Set("version", jsontree.NewInt(99)).Set("isPublished", jsontree.NewBool(false))
		must(t, os.WriteFile(filepath.Join(filepath.Dir(path), name+".json"), tree.JSON(), 0o600))
	}
	saveCopy("next", "stock-db.example.com", "stock-sync")
	contains(t, admin.Invoke("workflows.compare", `{"definitionId":"stock-sync"}`).OK().Get("summary").Str(), "no difference")
	proposal := rename(admin, "stock-sync", "Stock")

	saveCopy("next", "test-db.example.net", "stock-sync")
	compared := admin.Invoke("workflows.compare", `{"definitionId":"stock-sync"}`)
	contains(t, compared.OK().Get("summary").Str(), ": 1 hidden value changed.")
	contains(t, string(compared.Item().Get("changedHiddenValues").JSON()), ".connectionString.1]")
	lacks(t, compared.String(), "test-db")
	contains(t, admin.Get("/ai/proposals/"+proposal).OK().Get("stale", "reason").Str(), "Only a hidden value changed.")

	saveCopy("twin", "test-db.example.net", "twin")
	compared = admin.Invoke("workflows.compare", `{"definitionId":"stock-sync","toDefinitionId":"twin"}`)
	contains(t, warningsOf(compared), "Hidden values are not compared")
	lacks(t, compared.String(), "changedHiddenValues")
}

func TestAnUnreadableVersionIsNotOutranked(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals}})
	admin, dir := h.As(adminToken), filepath.Join(h.Workspace, "workflows")
	must(t, os.Remove(filepath.Join(dir, "order-intake-v3.json")))
	proposal := rename(admin, "order-intake", "Orders")
	approve(admin, proposal)
	for name, content := range map[string]string{
		"draft.json":           "<<<<<<< HEAD\n" + `{"definitionId": "order-intake", "version": 3}`,
		"order-intake-v3.json": "",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		contains(t, warningsOf(admin.Invoke("workflows.getDefinition", `{"definitionId":"order-intake"}`)), "workflows/"+name)
		lacks(t, warningsOf(admin.Invoke("workflows.getDefinition", `{"definitionId":"stock-sync"}`)), name)
		apply(admin, proposal).Fails(http.StatusConflict, sdk.Conflict, "workflows/"+name)
		must(t, os.Remove(filepath.Join(dir, name)))
	}
	same(t, "version", apply(admin, proposal).OK().Get("workflow", "version").Int(), 3)
}

func TestAMistakenFilterDoesNotReadAsNothingFound(t *testing.T) {
	t.Parallel()
	admin := start(t, setup{}).As(adminToken)
	for _, tool := range []string{"instances.search", "incidents.search", "incidents.trends"} {
		for _, id := range []string{"Order intake", "order-intake-v2"} {
			contains(t, warningsOf(admin.Invoke(tool, `{"definitionId":%q}`, id)), "No workflow has that definitionId")
		}
		same(t, "warnings", warningsOf(admin.Invoke(tool, `{"definitionId":"order-intake","query":"kettle"}`)), "")
	}
	for _, tool := range []string{"workflows.search", "workflows.findUsages"} {
		contains(t, warningsOf(admin.Invoke(tool, `{"activityType":"SendEmail"}`)), `Did you mean "Elsa.SendEmail"?`)
		same(t, "warnings", warningsOf(admin.Invoke(tool, `{"activityType":"Elsa.SendEmail","query":"kettle"}`)), "")
	}
}
