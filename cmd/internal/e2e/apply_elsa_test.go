package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// onElsa starts an Elsa server whose tenant acme holds a workspace, and returns the configuration that uses it.
func onElsa(t testing.TB, version elsatest.Version, workspace string) (*elsatest.Server, *elsatest.Tenant, string) {
	t.Helper()
	server := elsatest.Start(t, elsatest.Options{Version: version, Tenancy: elsatest.Tenancy{ByClaim: true}})
	acme := server.AddTenant("acme")
	acme.Load(workspace)
	user := acme.UserConfig()
	return server, acme, fmt.Sprintf("tenants: {acme: {source: {folder: null, syncInterval: 200ms, elsa: {url: %q, username: %q, password: %q}}}}",
		user.URL, user.Username, user.Password)
}

// synced waits until a host has read all of its Elsa server once.
func synced(c client) {
	c.t.Helper()
	eventually(c.t, "the first sync is done", func() bool {
		return c.Invoke("workflows.search", `{}`).JSON.Get("syncedAt") != nil && c.Invoke("instances.search", `{}`).JSON.Get("syncedAt") != nil
	})
}

func TestApplyOnElsa(t *testing.T) {
	t.Parallel()
	elsa, acme, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	h := start(t, setup{Config: []string{source, enableProposals}})
	synced(h.As(adminToken))
	// run is a subtest that must cause exactly so many saves.
	run := func(name string, saves int, test func(t *testing.T, admin client)) {
		t.Run(name, func(t *testing.T) {
			before := elsa.Requests(elsatest.SaveRoute)
			test(t, h.As(adminToken).In(t))
			if got := elsa.Requests(elsatest.SaveRoute) - before; got != saves {
				t.Errorf("%d saves, want %d", got, saves)
			}
		})
	}

	run("what Elsa fills in is no loss, and a revert follows", 2, func(t *testing.T, admin client) {
		id := approve(admin, propose(admin, "order-intake",
			`[{"op":"addActivity","activity":{"id":"cc","type":"Elsa.SendEmail","inputs":{"to":["a@example.com"],"subject":"s","body":"b"}}},
			  {"op":"connect","from":"announce-order","to":"cc"}]`))
		if applied := apply(admin, id).OK(); applied.Get("dropped") != nil {
			t.Errorf("dropped: %s", applied.Get("dropped").JSON())
		}
		apply(admin, approve(admin, admin.Post("/ai/proposals/"+id+"/revert", nil).OK().Get("id").Str())).OK()
		latest := acme.Versions("order-intake")[0].Tree
		lacks(t, string(latest.JSON()), "a@example.com", "REDACTED", `"isPublished":true`)
		contains(t, string(latest.JSON()), sampletest.Secrets[0])
	})

	run("what Elsa drops is reported", 1, func(t *testing.T, admin client) {
		defer elsa.Intercept(elsatest.SaveRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"subject"`), []byte(`"unknown"`), 1)))
			next.ServeHTTP(w, r)
		})()
		id := approve(admin, admin.Invoke("workflows.proposeCreate", `{"draft":%s,"rationale":"Asked for."}`, mailDraft).Item().Get("id").Str())
		contains(t, string(apply(admin, id).OK().Get("warnings").JSON()), "did not keep", "subject")
	})

	run("a draft that was overwritten in place is stale", 0, func(t *testing.T, admin client) {
		id := approve(admin, rename(admin, "review-request", "Mine"))
		acme.Save(acme.Versions("review-request")[0].Clone().Tree.Set("description", jsontree.NewString("Edited in Studio.")).JSON())
		apply(admin, id).Fails(http.StatusConflict, sdk.StaleBaseline)
		contains(t, string(admin.Get("/ai/proposals/"+id).OK().Get("stale").JSON()), "Edited in Studio.")
	})

	run("a deleted workflow is not recreated", 0, func(_ *testing.T, admin client) {
		id := approve(admin, rename(admin, "fax-supplier", "Fax"))
		acme.DeleteDefinition("fax-supplier")
		apply(admin, id).Fails(http.StatusConflict, sdk.StaleBaseline, "deleted")
	})

	run("read-only and provider-loaded workflows are refused", 0, func(t *testing.T, admin client) {
		id := approve(admin, rename(admin, "print-label", "Labels"))
		stored := acme.Versions("print-label")[0]
		acme.PutDefinition(stored.Clone().Tree.Set("providerName", jsontree.NewString("BlobStorage")).JSON())
		apply(admin, id).Fails(http.StatusUnprocessableEntity, sdk.ValidationFailed, "BlobStorage")
		acme.PutDefinition(stored.Clone().Tree.Set("isReadonly", jsontree.NewBool(true)).JSON())
		contains(t, admin.Invoke("workflows.proposeUpdate", `{"definitionId":"print-label","rationale":"Asked for.","operations":[]}`).Body, "Blocked", "read-only")
	})

	run("a refused save can be tried again", 2, func(t *testing.T, admin client) {
		id := approve(admin, rename(admin, "ship-order", "Shipping"))
		restore := elsa.Fail(elsatest.SaveRoute, http.StatusForbidden)
		if refused := apply(admin, id); refused.Status == http.StatusOK {
			t.Errorf("got %v", refused)
		}
		restore()
		apply(admin, id).OK()
	})

	run("a lost reply is settled by reading", 1, func(_ *testing.T, admin client) {
		defer elsa.LoseReplies(elsatest.SaveRoute, 0)()
		id := approve(admin, rename(admin, "stock-sync", "Stock"))
		apply(admin, id).OK()
		apply(admin, id).OK()
	})

	run("a write that lands after a crash is not sent again", 1, func(t *testing.T, admin client) {
		id, rival := approve(admin, rename(admin, "refund-approval", "Refunds")), approve(admin, rename(admin, "refund-approval", "Other"))
		arrived, land := make(chan struct{}), make(chan struct{})
		defer elsa.Intercept(elsatest.SaveRoute, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
			body, _ := io.ReadAll(r.Body)
			close(arrived)
			<-land
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(httptest.NewRecorder(), r)
		})()
		request := admin.Request(http.MethodPost, "/ai/proposals/"+id+"/apply", nil)
		go admin.Try(request) //nolint:errcheck // The host is killed before it answers.
		<-arrived
		h.Kill()
		h.Start()
		synced(admin)
		admin.Post("/ai/proposals/"+id+"/reject", nil).Fails(http.StatusConflict, sdk.Conflict, "being applied")
		apply(admin, rival).Fails(http.StatusConflict, sdk.Conflict, "never writes twice")
		close(land)
		eventually(t, "the write is found", func() bool { return statusOf(admin, id) == "Applied" })
		apply(admin, id).OK()
		apply(admin, rival).Fails(http.StatusConflict, sdk.StaleBaseline)
	})

	run("a save that Elsa fails names the cause", 1, func(_ *testing.T, admin client) {
		defer elsa.Fail(elsatest.SaveRoute, http.StatusInternalServerError)()
		apply(admin, approve(admin, rename(admin, "stock-sync", "Stock again"))).Fails(http.StatusGatewayTimeout, sdk.DeadlineExceeded, "Elsa answered 500")
	})
}
