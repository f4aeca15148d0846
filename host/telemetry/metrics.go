package telemetry

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weaver/weaver/sdk"
)

// Unknown stands for any name that a caller sent and the host does not know.
const Unknown = "unknown"

var (
	callBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30}
	turnBuckets = []float64{.25, .5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320}

	requestSeconds = histogram("http_request_duration_seconds", "Time to answer a request; for a stream, until its end.", callBuckets, "method", "route", "status")
	toolCalls      = counter("tool_calls_total", "Calls of tools, refused ones included.", "tenant", "tool", "outcome")
	toolSeconds    = histogram("tool_duration_seconds", "Time from a call's arrival at the gate until it is audited.", callBuckets, "tool")
	turns          = counter("turns_total", "Chat turns that have ended.", "tenant", "model", "outcome")
	turnSeconds    = histogram("turn_duration_seconds", "Time that a turn ran.", turnBuckets, "model")
	turnsRunning   = prometheus.NewGauge(prometheus.GaugeOpts{Name: "weaver_turns_running", Help: "Chat turns that are running on this host."})
	tokens         = counter("model_tokens_total", "Tokens that ended turns have used.", "tenant", "model", "direction")
	proposalEvents = counter("proposal_events_total", "Steps in the lives of proposals, as they are audited.", "tenant", "event")
	auditSeconds   = histogram("audit_write_duration_seconds", "Time that a caller waits for its audit records to reach the disk.", callBuckets, "outcome")
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "weaver", Name: name, Help: help}, labels)
}

func histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: "weaver", Name: name, Help: help, Buckets: buckets}, labels)
}

// Metrics serves this process's metrics, and those that state collects. They name every tenant.
func Metrics(state prometheus.Collector) http.Handler {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "weaver_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": sdk.BuildVersion()},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		requestSeconds, toolCalls, toolSeconds, turns, turnSeconds, turnsRunning, tokens, proposalEvents, auditSeconds,
		build, state, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// ToolCalled counts a call of an installed tool, or of [Unknown].
func ToolCalled(tenant, tool string, took time.Duration, err error) {
	toolCalls.WithLabelValues(tenant, tool, outcome(err)).Inc()
	toolSeconds.WithLabelValues(tool).Observe(took.Seconds())
}

// TurnStarted counts a running turn, until the function that it returns is called.
func TurnStarted(tenant, model string) (ended func(sdk.Usage, error)) {
	started := time.Now()
	turnsRunning.Inc()
	return func(usage sdk.Usage, err error) {
		turnsRunning.Dec()
		turns.WithLabelValues(tenant, model, outcome(err)).Inc()
		turnSeconds.WithLabelValues(model).Observe(time.Since(started).Seconds())
		// The numbers are a plugin's, and a counter panics at a negative one.
		tokens.WithLabelValues(tenant, model, "input").Add(float64(max(0, usage.InputTokens)))
		tokens.WithLabelValues(tenant, model, "output").Add(float64(max(0, usage.OutputTokens)))
	}
}

// AuditWritten times a write to the audit.
func AuditWritten(took time.Duration, err error) {
	auditSeconds.WithLabelValues(outcome(err)).Observe(took.Seconds())
}

// Audited counts a record that is on disk, if it is a proposal's.
func Audited(tenant, recordType string) {
	if event, ok := strings.CutPrefix(recordType, "proposal."); ok {
		proposalEvents.WithLabelValues(tenant, event).Inc()
	}
}
