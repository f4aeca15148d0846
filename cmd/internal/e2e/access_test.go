package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
)

const (
	limitedToken = "limited-9c2e7b1d48"
	limitedAuth  = `auth: {tokens: [{token: ` + limitedToken + `, actor: limited, tenant: acme, permissions: ["*"], definitionIds: [stock-sync]}]}`
)

func TestAccess(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals, limitedAuth}})

	t.Run("no credential, no answer", func(t *testing.T) {
		h.As("").In(t).Get("/healthz").OK()
		h.As("").In(t).Get("/ai/capabilities").Fails(http.StatusUnauthorized, sdk.Unauthenticated, "Bearer")
		h.As(adminToken+"x").In(t).Get("/ai/tools").Fails(http.StatusUnauthorized, sdk.Unauthenticated)
	})

	t.Run("a refusal names the permission and is audited", func(t *testing.T) {
		reader := h.As(readerToken).In(t)
		reader.Get("/ai/audit").Fails(http.StatusForbidden, sdk.Forbidden, "ai:audit:view")
		reader.Invoke("instances.get", `{"instanceId":"order-1056"}`).Fails(http.StatusForbidden, sdk.Forbidden, sdk.ReadInstances)
		record := h.As(adminToken).In(t).Get("/ai/audit?type=tool.denied&actorId=reader").Item()
		contains(t, string(record.JSON()), `"toolName":"instances.get"`, "order-1056")
	})

	t.Run("only an operator visits another tenant", func(t *testing.T) {
		h.As(rivalToken).In(t).Get("/ai/audit?tenant=acme").Fails(http.StatusForbidden, sdk.Forbidden, "operator")
		h.As(operatorToken).In(t).Get("/ai/tools?tenant=none").Fails(http.StatusNotFound, sdk.NotFound)
		if found := h.As(operatorToken).In(t).Post("/ai/tools/workflows.search/invoke?tenant=globex", nil).Items(); len(found) != 0 {
			t.Errorf("globex has the workflows %q", texts(found, "name"))
		}
		if actor := h.As(rivalToken).In(t).Get("/ai/audit?type=tool.invoked").Item().Get("actorId").Str(); actor != "operator@acme" {
			t.Errorf("the visit was recorded as %q", actor)
		}
	})

	t.Run("a limited token knows of no other workflow", func(t *testing.T) {
		limited, admin := h.As(limitedToken).In(t), h.As(adminToken).In(t)
		search := limited.Invoke("workflows.search", `{}`)
		if got := texts(search.Items(), "definitionId"); !slices.Equal(got, []string{"stock-sync"}) || search.JSON.Get("total").Int() != 1 {
			t.Errorf("got %v", search)
		}
		limited.Invoke("workflows.getDefinition", `{"versionId":"order-intake-v3"}`).Fails(http.StatusNotFound, sdk.NotFound)
		limited.Invoke("instances.get", `{"instanceId":"order-1056"}`).Fails(http.StatusNotFound, sdk.NotFound)
		limited.Invoke("workflows.validateDraft", `{"definitionId":"order-intake","operations":[]}`).Fails(http.StatusNotFound, sdk.NotFound)
		limited.Invoke("workflows.proposeCreate", `{"draft":%s,"rationale":"Asked for."}`, mailDraft).Fails(http.StatusForbidden, sdk.Forbidden)
		id := rename(admin, "order-intake", "Orders")
		limited.Get("/ai/proposals/"+id).Fails(http.StatusNotFound, sdk.NotFound)
		limited.Post("/ai/proposals/"+id+"/approve", nil).Fails(http.StatusNotFound, sdk.NotFound)
		lacks(t, limited.Get("/ai/proposals").Body, id)
	})

	t.Run("bad input names its cause", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		admin.Post("/ai/tools/activities.search/invoke", `{"arguments":{"query":"http","category":null},"agent":null,"future":1}`).Item()
		admin.Invoke("activities.search", `{"qeury":"http"}`).Fails(http.StatusBadRequest, sdk.InvalidArgument, "qeury", "query")
		admin.Invoke("activities.search", `{"query":7}`).Fails(http.StatusBadRequest, sdk.InvalidArgument, "query", "string")
		admin.Invoke("activities.search", `{"cursor":"!"}`).Fails(http.StatusBadRequest, sdk.InvalidArgument, "cursor")
		admin.Invoke("activities.search", `{"query":`).Fails(http.StatusBadRequest, sdk.InvalidArgument, "line 1")
		admin.Invoke("activities.serch", `{}`).Fails(http.StatusNotFound, sdk.NotFound, "activities.search")
		admin.Invoke("workflows.validateDraft", `{"draft":{"a":%s%s}}`, strings.Repeat("[", 5000), strings.Repeat("]", 5000)).
			Fails(http.StatusBadRequest, sdk.InvalidArgument, "levels deep")
		admin.Post("/ai/tools/activities.search/invoke", `{"attachments":[{"kind":"Spreadsheet","referenceId":"x"}]}`).
			Fails(http.StatusBadRequest, sdk.UnsupportedAttachment, "WorkflowDefinition")
		admin.Get("/ai/tools?agent=nobody").Fails(http.StatusBadRequest, sdk.InvalidArgument, "workflow-author")
		admin.Get("/ai/audit?from=yesterday").Fails(http.StatusBadRequest, sdk.InvalidArgument, "RFC 3339")
	})

	t.Run("a second host cannot share the data folder", func(t *testing.T) {
		out, err := weaver(t, "serve", "--config", h.Path("weaver.yaml")).CombinedOutput()
		if err == nil {
			t.Error("it started")
		}
		contains(t, string(out), "another Weaver is using")
	})
}

func TestReload(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{limitedAuth, "tenants: {acme: {enable: [proposal]}}"}})
	h.As(limitedToken).Get("/ai/tools").OK()
	contains(t, h.Log(), "tenants.acme.enable names proposal, which is no installed plugin")

	const newcomer = "newcomer-5d8f2a6c31"
	h.Reload(`
tenants: {initech: {source: {folder: ./acme}, enable: [proposals, shpo]}}
auth: {tokens: [{token: ` + newcomer + `, actor: admin, tenant: initech, permissions: ["*"]}]}`)
	contains(t, h.Log(), "tenants.initech.enable names shpo,")
	lacks(t, h.Log(), "names proposals,")
	h.As(limitedToken).Get("/ai/tools").Fails(http.StatusUnauthorized, sdk.Unauthenticated)
	contains(t, h.As(newcomer).Get("/ai/tools").Body, "workflows.proposeCreate")
	h.As(newcomer).Invoke("workflows.search", `{"name":"stock"}`).Item()
	h.As(adminToken).Invoke("workflows.search", `{"name":"stock"}`).Item()

	h.Reload("tenants: {acme: {sorce: {}}}")
	contains(t, h.Log(), "unknown key tenants.acme.sorce")
	h.As(newcomer).Get("/ai/tools").OK()
}

func TestAMissingPartOfAFolderDisablesOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	h := prepare(t, setup{})
	must(t, os.Rename(h.Path("acme", "instances"), h.Path("acme", "away")))
	h.Start()
	admin := h.As(adminToken)
	runtime := family(admin, "runtime")
	if runtime.Get("enabled").True() || !family(admin, "workflows").Get("enabled").True() {
		t.Errorf("got %s", runtime.JSON())
	}
	contains(t, string(runtime.Get("disabledReasons").JSON()), "instances")
	admin.Invoke("instances.get", `{"instanceId":"order-1056"}`).Fails(http.StatusServiceUnavailable, sdk.SourceUnavailable, "instances")

	must(t, os.Rename(h.Path("acme", "away"), h.Path("acme", "instances")))
	eventually(t, "the runs are found", func() bool {
		return len(admin.Invoke("instances.search", `{"definitionId":"order-intake"}`).JSON.Get("items").List()) > 0
	})
}
