package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
)

func TestAVendorsPluginIsBoundByTheRuntimeScope(t *testing.T) {
	t.Parallel()
	const analyst, limited = "analyst-7c3e9a1f5d", "limited-1b8f4d6e2a"
	h := start(t, setup{Config: []string{fmt.Sprintf(`auth: {tokens: [
		{token: %s, actor: analyst, tenant: acme, permissions: ["ai:chat", "read:workflow-instances"]},
		{token: %s, actor: limited, tenant: acme, permissions: ["*"], definitionIds: [stock-sync]}]}`, analyst, limited)}})
	h.installShop("1", sdk.ToolSpec{Name: "shop.do", Permissions: []string{sdk.ReadInstances}, OptionalPermissions: []string{sdk.ReadExecutions}})
	admin := h.As(adminToken)
	admin.Put("/ai/admin/plugins/shop", switchOn).OK()
	// The plugin hands back all that the host gave it, or the host's refusal.
	ask := func(c client, attachment, do, to string) (output, failure string) {
		t.Helper()
		item := c.Post("/ai/tools/shop.do/invoke", fmt.Sprintf(`{"arguments": {"do": %q, "to": %q}, "attachments": [%s]}`, do, to, attachment)).Item()
		return item.Get("Output").Str(), item.Get("Failure").Str()
	}
	const (
		otherWorkflow = `{"kind": "DiagnosticsScope", "referenceId": "stock-sync"}`
		otherRun      = `{"kind": "WorkflowInstance", "referenceId": "sync-301"}`
		otherTime     = `{"kind": "TimeRange", "timeRange": {"from": "2001-01-01T00:00:00Z", "to": "2001-01-02T00:00:00Z"}}`
		siblingRun    = `{"kind": "WorkflowInstance", "referenceId": "order-1054"}`
	)

	incident := admin.Invoke("incidents.search", `{"instanceId": "order-1056"}`).Item().Get("id").Str()
	for do, to := range map[string]string{
		"instance": "order-1056", "journal": "order-1056", "executions": "order-1056", "incident": incident, "recurrence": incident,
		"instances": "order-intake", "incidents": "order-intake", "trends": "order-intake",
	} {
		open, failure := ask(admin, "", do, to)
		if failure != "" || len(open) < 100 {
			t.Errorf("%s without a fence gave %q, %q", do, open, failure)
		}
		lacks(t, open, sampletest.Secrets...)
		for _, fence := range []string{otherWorkflow, otherRun, otherTime} {
			if output, failure := ask(admin, fence, do, to); !strings.Contains(failure, "outside") && !strings.Contains(output, `"items":[]`) {
				t.Errorf("%s within %s gave %q, %q", do, fence, output, failure)
			}
		}
		if output, failure := ask(h.As(limited), "", do, to); failure == "" {
			t.Errorf("%s for a token limited to another workflow gave %q", do, output)
		}
	}

	for _, do := range []string{"instances", "incidents", "trends"} {
		inside, _ := ask(admin, otherWorkflow, do, "")
		contains(t, inside, "stock-sync")
		lacks(t, inside, "order-intake")
		_, failure := ask(h.As(analyst), "", do, "")
		contains(t, failure, "ai:runtime:analyze")
	}
	rows, _ := ask(admin, siblingRun, "instances", "order-intake")
	contains(t, rows, "order-1054")
	lacks(t, rows, "order-1056")
	_, failure := ask(h.As(analyst), "", "executions", "order-1056")
	contains(t, failure, sdk.ReadExecutions)
}

func TestWhatAToolDeclaresDecidesWhoRunsIt(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{helperAgent, "tenants: {acme: {enable: [shop]}, globex: {enable: [shop], maxDanger: High}}"}})
	h.installShop("1",
		sdk.ToolSpec{Name: "shop.risky", DangerLevel: sdk.High},
		sdk.ToolSpec{Name: "shop.critical", DangerLevel: sdk.Critical},
		sdk.ToolSpec{Name: "shop.wipe", Mutability: sdk.Administrative, DangerLevel: sdk.Low},
		sdk.ToolSpec{Name: "shop.host", TenantBehavior: sdk.HostScoped},
		sdk.ToolSpec{Name: "shop.home", TenantBehavior: sdk.CrossTenantDenied},
		sdk.ToolSpec{Name: "shop.scoped", AgentScopes: []string{"helper"}},
		sdk.ToolSpec{Name: "shop.quiet", AuditBehavior: sdk.RecordNone},
		sdk.ToolSpec{Name: "shop.loud", AuditBehavior: sdk.RecordInvocationAndResult},
	)
	for _, c := range []struct{ who, token, tenant, agent, runs string }{
		{"an admin", adminToken, "", "", "home quiet loud"},
		{"a tenant with a higher ceiling", rivalToken, "", "", "risky home quiet loud"},
		{"an operator", operatorToken, "", "", "host home quiet loud"},
		{"a visiting operator", operatorToken, "globex", "", "risky host quiet loud"},
		{"the scoped agent", adminToken, "", "helper", "scoped"},
		{"an agent with all tools", adminToken, "", "other", "home quiet loud"},
	} {
		caller := h.As(c.token)
		listed := texts(caller.Get("/ai/tools?tenant="+c.tenant+"&agent="+c.agent).OK().List(), "name")
		for tool := range strings.FieldsSeq("risky critical wipe host home scoped quiet loud") {
			want := strings.Contains(c.runs, tool)
			same(t, c.who+" is offered "+tool, slices.Contains(listed, "shop."+tool), want)
			r := caller.Post("/ai/tools/shop."+tool+"/invoke?tenant="+c.tenant, fmt.Sprintf(`{"agent": %q, "arguments": {"do": "size", "to": "for %s"}}`, c.agent, tool))
			if want {
				r.OK()
			} else {
				r.Fails(http.StatusForbidden, sdk.Forbidden)
			}
		}
	}

	records := map[string]string{}
	for _, record := range h.As(adminToken).Get("/ai/audit?type=tool.invoked").Items() {
		records[record.Get("data", "toolName").Str()] = string(record.JSON())
	}
	contains(t, records["shop.quiet"], "Completed")
	lacks(t, records["shop.quiet"], "for quiet")
	contains(t, records["shop.home"], "for home")
	lacks(t, records["shop.home"], "PID")
	contains(t, records["shop.loud"], "for loud", "PID")
}

func TestReloadChangesRoles(t *testing.T) {
	t.Parallel()
	const signer = "auth: {elsa: {signingKey: " + elsatest.SigningKey + "}}"
	h := start(t, setup{Config: []string{signer}})
	person := h.As(elsatest.Start(t, elsatest.Options{Tenancy: elsatest.Tenancy{ByClaim: true}}).Token(author))
	person.Get("/ai/tools").Fails(http.StatusForbidden, sdk.Forbidden)
	h.Reload(elsaSignIn)
	person.Get("/ai/tools").OK()
	h.Reload(signer)
	person.Get("/ai/tools").Fails(http.StatusForbidden, sdk.Forbidden)
}

// BenchmarkServeAfterKill measures from kill -9 of a built-in plugin to the answer of a call, which
// includes reading the catalog again. It fails if any takes a second.
func BenchmarkServeAfterKill(b *testing.B) {
	h := start(b, setup{})
	admin := h.As(adminToken)
	var worst, total time.Duration
	for b.Loop() {
		pid, began := pluginPID(h, "activities"), time.Now()
		must(b, syscall.Kill(pid, syscall.SIGKILL))
		eventually(b, "it serves", func() bool { return admin.Invoke("activities.search", `{"query": "email"}`).Status == http.StatusOK })
		took := time.Since(began)
		if worst, total = max(worst, took), total+took; pluginPID(h, "activities") == pid {
			b.Fatal("the killed process answered")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "mean-ms")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
	if worst >= time.Second {
		b.Errorf("a killed plugin took %s to serve again", worst)
	}
}
