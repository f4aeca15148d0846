package e2e

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

// TestTwoHosts covers all but chat, which TestHostsShareConversations does.
func TestTwoHosts(t *testing.T) {
	t.Parallel()
	dsn := storetest.Postgres(t)
	elsa, acme, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	elsa.SetTenancy(elsatest.Tenancy{ByUser: true})
	// Each host has a key of its own, so that Elsa can tell who is asking.
	var lists sync.Map
	elsa.Intercept(elsatest.AnyRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		// Any host may list runs to check its credential. Only a sync needs them in order.
		if r.Body = io.NopCloser(bytes.NewReader(body)); strings.HasSuffix(r.URL.Path, "/workflow-instances") && bytes.Contains(body, []byte("orderBy")) {
			lists.Store(strings.TrimPrefix(r.Header.Get("Authorization"), "ApiKey "), true)
		}
		next.ServeHTTP(w, r)
	})
	withKey := func(key string) *host {
		elsa.SetKey(elsatest.Identity{Name: key, Tenant: "acme", Permissions: []string{"*"}}, key)
		own := "tenants: {acme: {source: {elsa: {username: null, password: null, apiKey: " + key + "}}}}"
		h := start(t, setup{Config: []string{source, own, onDatabase(dsn)}})
		synced(h.As(adminToken))
		return h
	}
	const firstKey, secondKey = "first-3c7a9e1f5b", "second-8d2b6f4a0e"
	first, second := withKey(firstKey), withKey(secondKey)
	a, b := first.As(adminToken), second.As(adminToken)

	t.Run("enablement reaches both", func(t *testing.T) {
		a, b := a.In(t), b.In(t)
		a.Put("/ai/admin/plugins/proposals", switchOn).OK()
		b.Put("/ai/admin/tools/workflows.compare", `{"enabled": false}`).OK()
		eventually(t, "both hosts know of both changes", func() bool {
			return strings.Contains(b.Get("/ai/tools").Body, `"name":"workflows.proposeUpdate"`) && !strings.Contains(a.Get("/ai/tools").Body, `"name":"workflows.compare"`)
		})
		a.Invoke("workflows.compare", `{"definitionId":"order-intake"}`).Fails(http.StatusForbidden, sdk.ToolDisabled)
	})

	t.Run("concurrent applies write once", func(t *testing.T) {
		hosts := []client{a.In(t), b.In(t)}
		for round, workflow := range []string{"order-intake", "stock-sync", "ship-order"} {
			// Two proposals compete for one workflow, each through both hosts.
			ids := []string{approve(hosts[1], rename(hosts[0], workflow, "One")), approve(hosts[0], rename(hosts[1], workflow, "Two"))}
			var racing sync.WaitGroup
			for i := range 12 {
				request := hosts[i%2].Request(http.MethodPost, "/ai/proposals/"+ids[i/2%2]+"/apply", nil)
				racing.Go(func() {
					if r, err := a.Try(request); err != nil || r.Status != http.StatusOK && r.Status != http.StatusConflict {
						t.Errorf("got %v, %v", r.Body, err)
					}
				})
			}
			racing.Wait()
			same(t, "saves", elsa.Requests(elsatest.SaveRoute), round+1)
			if statusOf(hosts[0], ids[0]) != "Applied" {
				ids[0], ids[1] = ids[1], ids[0]
			}
			same(t, "records", len(hosts[1].Get("/ai/audit?type=proposal.applied&proposalId="+ids[0]).Items()), 1)
			apply(hosts[1], ids[1]).Fails(http.StatusConflict, sdk.StaleBaseline)
		}
	})

	t.Run("no intent outlives its proposal", func(t *testing.T) {
		a := a.In(t)
		// A slow host may settle an attempt that has since been replaced by another.
		restore := elsa.Intercept(elsatest.SaveRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			first.execute(dsn, "UPDATE apply_intents SET id = 'a later attempt'")
			next.ServeHTTP(w, r)
		})
		apply(a, approve(a, rename(a, "refund-approval", "One"))).OK()
		restore()
		apply(a, approve(a, rename(a, "refund-approval", "Two"))).OK()
	})

	t.Run("a host with another secret key is refused", func(t *testing.T) {
		stranger := prepare(t, setup{Config: []string{onDatabase(dsn), "secretKey: null"}})
		contains(t, stranger.Run(false, "serve"), "another secret key", "same secretKey")
		contains(t, stranger.Run(false, "backup", t.TempDir()), "pg_dump")
	})

	t.Run("one syncs, and the other takes over when it dies", func(t *testing.T) {
		b := b.In(t)
		finds := func(name string) {
			acme.Save([]byte(`{"name": "` + name + `", "root": {"id": "say", "type": "Elsa.WriteLine", "version": 1}}`))
			eventually(t, "the second host finds "+name, func() bool { return len(b.Invoke("workflows.search", `{"name":%q}`, name).Items()) == 1 })
		}
		listed := func(key string) bool { _, ok := lists.Load(key); return ok }
		finds("Kettle")
		if !listed(firstKey) || listed(secondKey) {
			t.Errorf("the first host synced: %t; the second: %t", listed(firstKey), listed(secondKey))
		}
		first.Kill()
		finds("Toaster")
		eventually(t, "the second host lists runs", func() bool { return listed(secondKey) })
	})
	contains(t, second.Run(true, "audit", "verify"), "Hosts: 2.", "intact")
}
