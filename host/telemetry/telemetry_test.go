package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

// steps does what a call of a tool does between its request's beginning and end.
func steps(ctx context.Context) {
	ctx, gate := Start(ctx, "execute_tool", "activities.search")
	gate.Set("weaver.tenant", "acme")
	_, plugin := StartCall(ctx, "plugin", "activities")
	plugin.End(nil)
	_, audit := Start(ctx, "write", "audit")
	audit.End(nil)
	AuditWritten(time.Millisecond, nil)
	gate.End(nil)
	ToolCalled("acme", "activities.search", time.Millisecond, nil)
}

func TestStepsAllocateNothingWithoutACollector(t *testing.T) {
	for _, traceparent := range []string{"", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"} {
		r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
		r.Header.Set("Traceparent", traceparent)
		ctx, _ := Tracer{}.Begin(r, "/mcp")
		if allocations := testing.AllocsPerRun(100, func() { steps(ctx) }); allocations != 0 {
			t.Errorf("%v allocations with the traceparent %q", allocations, traceparent)
		}
	}
}

func TestOutcomesAreAClosedSet(t *testing.T) {
	for err, want := range map[error]string{
		nil: "ok",
		fmt.Errorf("reading: %w", sdk.Errorf(sdk.NotFound, "Gone.")): "not-found",
		sdk.Errorf("order-1042-is-late", "A plugin's own code."):     "other",
		errors.New("password=hunter2"):                               "internal",
		context.DeadlineExceeded:                                     "deadline-exceeded",
	} {
		if got := outcome(err); got != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}

func TestACollectorThatRefusesIsLogged(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/otlp/v1/traces" {
			t.Errorf("the collector was asked for %s", r.URL.Path)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer collector.Close()
	for _, test := range []struct {
		path    string
		ratio   float64
		exports bool
	}{{"/otlp/", 1, true}, {"/otlp/v1/traces", 1, true}, {"/otlp", 0, false}} {
		var log strings.Builder
		tracer, err := NewTracer(t.Context(), config.Tracing{Endpoint: collector.URL + test.path, SampleRatio: test.ratio}, "host", hclog.New(&hclog.LoggerOptions{Output: &log}))
		if err != nil {
			t.Fatal(err)
		}
		ctx, request := tracer.Begin(httptest.NewRequest(http.MethodPost, "/mcp", nil), "/mcp")
		steps(ctx)
		request.End(http.StatusOK)
		tracer.Close()
		if strings.Contains(log.String(), "401") != test.exports || strings.Trim(request.TraceID, "0") == "" {
			t.Errorf("%+v: the trace is %s, and the log: %s", test, request.TraceID, &log)
		}
	}
}

// BenchmarkRequest is all that telemetry adds to a call of a tool when there is no collector.
func BenchmarkRequest(b *testing.B) {
	r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
	b.ReportAllocs()
	for b.Loop() {
		ctx, request := Tracer{}.Begin(r, "/mcp")
		steps(ctx)
		request.End(http.StatusOK)
	}
}
