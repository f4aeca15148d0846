// Package telemetry is the host's traces and metrics.
//
// Both leave the host without redaction, so they carry only numbers and names that the host itself
// knows: a configured tenant, an installed tool, a route's pattern. They never carry what a caller,
// a plugin or Elsa wrote, be it an argument, an id or an error's message.
package telemetry

import (
	"context"
	"net/http"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/weaver/weaver/sdk"
)

const scopeName = "github.com/weaver/weaver/host"

// Span is a step of a request. The zero Span records nothing.
type Span struct{ span trace.Span }

// Start begins a step, named by a verb and its object, of the request that ctx belongs to.
// If that is not being recorded, or there is none, it allocates nothing.
func Start(ctx context.Context, verb, object string) (context.Context, Span) {
	return start(ctx, trace.SpanKindInternal, verb, object)
}

// StartCall is like [Start], for a step that another process does.
func StartCall(ctx context.Context, verb, object string) (context.Context, Span) {
	return start(ctx, trace.SpanKindClient, verb, object)
}

func start(ctx context.Context, kind trace.SpanKind, verb, object string) (context.Context, Span) {
	// A turn outlives its request, whose span then no longer records but is still sampled.
	parent := trace.SpanFromContext(ctx)
	if id := parent.SpanContext(); !id.IsSampled() || id.IsRemote() {
		return ctx, Span{}
	}
	ctx, span := parent.TracerProvider().Tracer(scopeName).Start(ctx, verb+" "+object, trace.WithSpanKind(kind))
	return ctx, Span{span}
}

// Set adds a name that the host knows, unless it is empty.
func (s Span) Set(key, name string) {
	if s.span != nil && name != "" {
		s.span.SetAttributes(attribute.String(key, name))
	}
}

// SetInt adds a number.
func (s Span) SetInt(key string, n int64) {
	if s.span != nil {
		s.span.SetAttributes(attribute.Int64(key, n))
	}
}

// End ends the step. Of an error it keeps only the code.
func (s Span) End(err error) {
	if s.span == nil {
		return
	}
	if err != nil {
		s.Set("error.type", outcome(err))
		s.span.SetStatus(codes.Error, outcome(err))
	}
	s.span.End()
}

// Propagate lets the server that gets the header continue the trace of ctx.
func Propagate(ctx context.Context, header http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
}

// knownCodes are the SDK's, that of an MCP server's tool, and those that end a turn.
var knownCodes = []sdk.Code{
	sdk.InvalidArgument, sdk.UnsupportedAttachment, sdk.Unauthenticated, sdk.Forbidden, sdk.OutOfScope, sdk.ToolDisabled, sdk.NotFound,
	sdk.Conflict, sdk.StaleBaseline, sdk.TooLarge, sdk.ValidationFailed, sdk.RateLimited, sdk.Internal, sdk.ProviderUnavailable,
	sdk.PluginUnavailable, sdk.SourceUnavailable, sdk.StoreUnavailable, sdk.Cancelled, sdk.DeadlineExceeded,
	"tool-failed", "step-limit", "token-limit", "abandoned", "interrupted",
}

// outcome is "ok", an error's code, or "other" for a code that a plugin made up.
func outcome(err error) string {
	if err == nil {
		return "ok"
	}
	if code := sdk.AsError(err).Code; slices.Contains(knownCodes, code) {
		return string(code)
	}
	return "other"
}
