package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	const scraperToken = "scraper-5c2e9a7b41"
	h, admin, model := chatHost(t, enableProposals, "auth: {tokens: [{token: "+scraperToken+", actor: prometheus, tenant: acme, operator: true}]}")
	scraper := h.As(scraperToken)
	h.As("").Get("/metrics").Fails(http.StatusUnauthorized, sdk.Unauthenticated)
	admin.Get("/metrics").Fails(http.StatusForbidden, sdk.Forbidden, "operator")
	for _, path := range []string{"/ai/audit?tenant=globex", "/ai/admin/plugins", "/ai/proposals", "/ai/tools"} {
		scraper.Get(path).Fails(http.StatusForbidden, sdk.Forbidden)
	}

	for i := range 5 {
		made := fmt.Sprint("invented", i)
		admin.Invoke(made+".tool", `{}`)
		admin.Get("/ai/proposals/" + made)
		admin.Get("/ai/" + made)
		admin.Do(made, "/ai/me", nil)
		h.As(operatorToken).Post("/ai/tools/workflows.search/invoke?tenant="+made, nil)
	}
	h.As(rivalToken).Invoke("activities.search", `{"query":"email"}`).OK()
	h.As(readerToken).Invoke("instances.search", `{}`).Fails(http.StatusForbidden, sdk.Forbidden)
	apply(admin, approve(admin, rename(admin, "order-intake", "Renamed"))).OK()
	model.Script(modeltest.Call("workflows.search", `{}`), modeltest.Say("Done."))
	used := admin.Chat(message{Message: "What is there?"}).Answered("Done.").Last().Data.Get("usage")
	must(t, syscall.Kill(pluginPID(h, "activities"), syscall.SIGKILL))
	eventually(t, "the restart is counted", func() bool {
		return strings.Contains(scraper.Get("/metrics").Body, `weaver_plugin_restarts_total{plugin="activities"} 1`+"\n")
	})

	metrics := scraper.Get("/metrics").Body
	lacks(t, metrics, "invented")
	for _, line := range []string{
		`weaver_tool_calls_total{outcome="not-found",tenant="acme",tool="unknown"} 5`,
		`weaver_tool_calls_total{outcome="ok",tenant="globex",tool="activities.search"} 1`,
		`weaver_tool_calls_total{outcome="forbidden",tenant="acme",tool="instances.search"} 1`,
		`weaver_tool_duration_seconds_count{tool="workflows.search"} 1`,
		`weaver_http_request_duration_seconds_count{method="GET",route="/ai/proposals/:id",status="404"} 5`,
		`weaver_turns_total{model="scripted",outcome="ok",tenant="acme"} 1`,
		`weaver_turns_running 0`,
		fmt.Sprint(`weaver_model_tokens_total{direction="output",model="scripted",tenant="acme"} `, used.Get("outputTokens").Int()),
		`weaver_proposal_events_total{event="created",tenant="acme"} 1`,
		`weaver_proposal_events_total{event="applied",tenant="acme"} 1`,
		`weaver_plugin_up{plugin="workflows"} 1`,
		`weaver_plugin_processes{plugin="workflows",state="running"} 1`,
		`weaver_source_up{data="definitions",tenant="acme"} 1`,
	} {
		contains(t, metrics, "\n"+line+"\n")
	}

	manual := testenv.ReadFile(t, testenv.Repo(t, "docs", "operations.md"))
	for _, match := range regexp.MustCompile(`# TYPE (weaver_\w+)`).FindAllStringSubmatch(metrics, -1) {
		contains(t, string(manual), "`"+match[1]+"`")
	}
}

func TestTheJSONLogStaysJSON(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{"log: {json: true}"}})
	traceID := h.As(adminToken).Invoke("workflows.search", `{}`).Header.Get(traceHeader)
	// The log quotes the unknown key, which here looks like a secret in quotes.
	h.Reload(`{log: {json: true}, 'Server=db;Password="Tr0ub4dor-and-3";': 1}`)
	h.Stop()

	var lines []*jsontree.Node
	for text := range strings.Lines(h.Log()) {
		line, err := jsontree.Parse([]byte(text))
		if err != nil || line.Get("@timestamp").Str() == "" || line.Get("@level").Str() == "" {
			t.Fatalf("not a structured line: %s", text)
		}
		lines = append(lines, line)
	}
	request := find(t, lines, "trace_id", traceID)
	same(t, "the request's line", fmt.Sprint(request.Get("route").Str(), " ", request.Get("status").Int()), "/ai/tools/:name/invoke 200")
	contains(t, find(t, lines, "@level", "error").Get("error").Str(), "Server=db", "[REDACTED")
	lacks(t, h.Log(), "Tr0ub4dor")
}
