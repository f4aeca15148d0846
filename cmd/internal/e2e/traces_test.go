package e2e

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
)

const (
	collectorKey = "mauve-otter-crosses-the-weir"
	callerSpan   = "00f067aa0ba902b7"
	traceHeader  = "Weaver-Trace-Id"
)

// collector receives OTLP over HTTP.
type collector struct {
	URL string

	mu    sync.Mutex
	spans []*tracev1.Span
	// sent is every byte that it received.
	sent strings.Builder
}

func startCollector(t testing.TB) *collector {
	c := new(collector)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collectorv1.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &export); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Team") != collectorKey {
			t.Errorf("the collector got %s with %v: %v", r.URL, r.Header, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sent.Write(body)
		for _, resource := range export.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				c.spans = append(c.spans, scope.GetSpans()...)
			}
		}
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// lineages returns, by span id, the names from a trace's root down to each of its spans, with the errors.
func (c *collector) lineages(traceID string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	spans := map[string]*tracev1.Span{}
	for _, span := range c.spans {
		if hex.EncodeToString(span.GetTraceId()) == traceID {
			spans[hex.EncodeToString(span.GetSpanId())] = span
		}
	}
	var lineage func(id string) string
	lineage = func(id string) string {
		span := spans[id]
		if span == nil {
			return id
		}
		name := lineage(hex.EncodeToString(span.GetParentSpanId())) + " > " + span.GetName()
		if failure := span.GetStatus().GetMessage(); failure != "" {
			name += " (" + failure + ")"
		}
		return name
	}
	all := map[string]string{}
	for id := range spans {
		all[id] = lineage(id)
	}
	return all
}

func (c *collector) holds(t testing.TB, traceID string, want ...string) {
	t.Helper()
	var got []string
	for _, lineage := range c.lineages(traceID) {
		got = append(got, lineage)
	}
	for _, lineage := range want {
		if !slices.Contains(got, lineage) {
			t.Errorf("no span is %q among:\n%s", lineage, strings.Join(got, "\n"))
		}
	}
}

// traceparents returns a function that lists the headers of that name that Elsa has been sent.
func traceparents(elsa *elsatest.Server) func() []string {
	var mu sync.Mutex
	var seen []string
	elsa.Intercept(elsatest.AnyRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		seen = append(seen, r.Header.Values("Traceparent")...)
		mu.Unlock()
		next.ServeHTTP(w, r)
	})
	return func() []string { mu.Lock(); defer mu.Unlock(); return slices.Clone(seen) }
}

// postInTrace makes a request as part of a trace.
func postInTrace(c client, traceparent, path string, body any) reply {
	c.t.Helper()
	request := c.Request(http.MethodPost, path, body)
	request.Header.Set("Traceparent", traceparent)
	request.Header.Set("Tracestate", "vendor=callers-own-words")
	answer, err := c.Try(request)
	must(c.t, err)
	return answer
}

// auditedIn returns the types of the audit's records of a trace.
func auditedIn(c client, traceID string) string {
	c.t.Helper()
	var types []string
	for _, record := range c.Get("/ai/audit?limit=1000").Items() {
		if record.Get("traceId").Str() == traceID {
			types = append(types, record.Get("type").Str())
		}
	}
	slices.Reverse(types)
	return strings.Join(types, " ")
}

func TestTraces(t *testing.T) {
	t.Parallel()
	const (
		called, unsampled = "4bf92f3577b34da6a3ce929d0e0e4736", "0af7651916cd43dd8448eb211c80319c"
		invoke, run       = "/ai/tools/instances.get/invoke", `{"arguments":{"instanceId":"sync-306"}}`
		words             = "callers-own-words"
	)
	collector := startCollector(t)
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	sentToElsa := traceparents(elsa)
	h, admin, model := chatHost(t, source, fmt.Sprintf("tracing: {endpoint: %q, headers: {x-team: %s}}", collector.URL, collectorKey))
	synced(admin)

	answer := postInTrace(admin, "00-"+called+"-"+callerSpan+"-01", invoke, run)
	answer.OK()
	same(t, "the reply's trace", answer.Header.Get(traceHeader), called)
	same(t, "audited", auditedIn(admin, called), "tool.invoked")
	postInTrace(admin, "00-"+unsampled+"-"+callerSpan+"-00", invoke, run).OK()
	same(t, "audited though not sampled", auditedIn(admin, unsampled), "tool.invoked")

	model.Script(modeltest.Call("instances.diagnose", `{"instanceId":"sync-306"}`), modeltest.Say(words))
	turn := postInTrace(admin, "malformed", "/ai/chat",
		message{Message: words + " " + collectorKey, Attachments: []sdk.Attachment{{Kind: sdk.AttachInstance, ReferenceID: "sync-306"}}}).Header.Get(traceHeader)
	same(t, "audited for the turn", auditedIn(admin, turn), "context.resolved chat.prompt tool.invoked chat.completed")
	lacks(t, model.Last().Body, collectorKey)

	overMCP := admin.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"workflows.search"}}`).Header.Get(traceHeader)
	unknown := admin.Invoke(words, `{}`).Header.Get(traceHeader)
	missing := admin.Invoke("instances.get", `{"instanceId":%q}`, words).Header.Get(traceHeader)
	admin.Get("/ai/proposals/" + words + "?status=" + words)
	h.Stop() // This sends what is waiting.

	const request = " > POST /ai/tools/:name/invoke > execute_tool "
	toElsa := callerSpan + request + "instances.get > plugin runtime > service instance > elsa GET workflow-instances"
	collector.holds(t, called, toElsa, callerSpan+request+"instances.get > write audit")
	collector.holds(t, turn, " > POST /ai/chat > plugin runtime",
		" > POST /ai/chat > chat scripted > execute_tool instances.diagnose > plugin runtime > service instance > elsa GET workflow-instances")
	collector.holds(t, overMCP, " > POST /mcp > execute_tool workflows.search > plugin workflows > service definitions")
	collector.holds(t, unknown, request+"unknown (not-found)")
	collector.holds(t, missing, request+"instances.get (not-found) > plugin runtime (not-found)")
	same(t, "spans that the caller did not sample", len(collector.lineages(unsampled)), 0)
	if !slices.ContainsFunc(sentToElsa(), func(header string) bool { return collector.lineages(called)[strings.Split(header, "-")[2]] == toElsa }) {
		t.Errorf("Elsa was not told its parent span: %q", sentToElsa())
	}
	contains(t, collector.sent.String(), "service.name", "gen_ai.usage.output_tokens")
	lacks(t, collector.sent.String(), append([]string{words, "sync-306", adminToken, collectorKey}, sampletest.Secrets...)...)

	t.Run("without a collector", func(t *testing.T) {
		h.Configure(source)
		h.Start()
		admin := admin.In(t)
		synced(admin)
		before := len(sentToElsa())
		own := admin.Post(invoke, run).Header.Get(traceHeader)
		same(t, "audited", auditedIn(admin, own), "tool.invoked")
		contains(t, h.Log(), "trace_id="+own)
		same(t, "trace headers that Elsa got", len(sentToElsa()), before)

		traceparent := "00-" + strings.Repeat("5a", 16) + "-" + callerSpan + "-01"
		postInTrace(admin, traceparent, invoke, run).OK()
		same(t, "audited", auditedIn(admin, strings.Repeat("5a", 16)), "tool.invoked")
		same(t, "the header that Elsa got", strings.Join(slices.Compact(sentToElsa()[before:]), " "), traceparent)
	})
}
