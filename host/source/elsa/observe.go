package elsa

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/weaver/weaver/host/telemetry"
	"github.com/weaver/weaver/sdk"
)

// observed gives each attempt at a request a span, and lets Elsa continue the trace.
type observed struct {
	*http.Transport
	// base is the API's path.
	base string
}

func (o observed) RoundTrip(req *http.Request) (*http.Response, error) {
	// Only the first segment of a path is never an id that a caller chose.
	resource, _, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, o.base+"/"), "/")
	ctx, span := telemetry.StartCall(req.Context(), "elsa "+req.Method, resource)
	req = req.Clone(ctx)
	telemetry.Propagate(ctx, req.Header)
	span.Set("http.request.method", req.Method)
	span.Set("server.address", req.URL.Hostname())

	resp, err := o.Transport.RoundTrip(req)
	if err == nil {
		span.SetInt("http.response.status_code", int64(resp.StatusCode))
	}
	if err != nil || resp.StatusCode >= http.StatusInternalServerError {
		span.End(cmp.Or(ctx.Err(), errUnanswered))
	} else {
		span.End(nil)
	}
	return resp, err
}

var errUnanswered = sdk.Errorf(sdk.SourceUnavailable, "Elsa gave no answer.")
