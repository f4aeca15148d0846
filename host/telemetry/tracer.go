package telemetry

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

const (
	tracesPath = "/v1/traces"
	// flushTimeout keeps a collector that is down from holding up a shutdown.
	flushTimeout = 5 * time.Second
)

// Tracer gives each request its trace. The zero Tracer exports nothing.
type Tracer struct {
	provider *sdktrace.TracerProvider
	log      hclog.Logger
}

// NewTracer exports to the configured collector, if there is one. Spans are sent
// in the background, and dropped if the collector cannot keep up.
func NewTracer(ctx context.Context, cfg config.Tracing, instance string, log hclog.Logger) (Tracer, error) {
	if cfg.Endpoint == "" {
		return Tracer{}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("cannot export traces", "error", err) }))
	address := strings.TrimSuffix(strings.TrimRight(cfg.Endpoint, "/"), tracesPath) + tracesPath
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address), otlptracehttp.WithHeaders(cfg.Headers))
	if err != nil {
		return Tracer{}, fmt.Errorf("tracing: %w", err)
	}
	self, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "weaver"), attribute.String("service.version", sdk.BuildVersion()), attribute.String("service.instance.id", instance),
	), resource.WithFromEnv())
	if err != nil {
		return Tracer{}, fmt.Errorf("tracing: %w", err)
	}
	sampler := sdktrace.ParentBased(sdktrace.TraceIDRatioBased(cfg.SampleRatio))
	return Tracer{sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(self), sdktrace.WithSampler(sampler)), log}, nil
}

// Close sends the spans that are waiting. Losing them is no reason to fail.
func (t Tracer) Close() {
	if t.provider == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.log.Warn("cannot export the last traces", "error", err)
	}
}

// Request is a request being served.
type Request struct {
	// TraceID is set whether or not the trace is exported.
	TraceID string

	span          Span
	method, route string
	started       time.Time
}

// Begin continues the trace that a request names, or starts one. The route is a pattern, not the path.
func (t Tracer) Begin(r *http.Request, route string) (context.Context, Request) {
	ctx, request := r.Context(), Request{method: r.Method, route: route, started: time.Now()}
	// tracestate is left behind: it is the caller's own text, and would be exported.
	if parent := r.Header.Get("Traceparent"); parent != "" {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
	}
	if t.provider != nil {
		ctx, request.span.span = t.provider.Tracer(scopeName).Start(ctx, r.Method+" "+route, trace.WithSpanKind(trace.SpanKindServer))
	} else if !trace.SpanContextFromContext(ctx).HasTraceID() {
		// An id without a span ties the audit to the log. It is not propagated, so Elsa samples for itself.
		var id trace.TraceID
		binary.BigEndian.PutUint64(id[:8], rand.Uint64())
		binary.BigEndian.PutUint64(id[8:], rand.Uint64())
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: id}))
	}
	request.TraceID = trace.SpanContextFromContext(ctx).TraceID().String()
	return ctx, request
}

// End records the reply's status, and returns how long the request took.
func (r Request) End(status int) time.Duration {
	took := time.Since(r.started)
	requestSeconds.WithLabelValues(r.method, r.route, strconv.Itoa(status)).Observe(took.Seconds())
	r.span.Set("http.request.method", r.method)
	r.span.Set("http.route", r.route)
	r.span.SetInt("http.response.status_code", int64(status))
	if r.span.span != nil && status >= http.StatusInternalServerError {
		r.span.span.SetStatus(codes.Error, "")
	}
	r.span.End(nil)
	return took
}
