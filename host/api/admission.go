package api

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

const (
	// maxValues bounds the JSON values in a body. Parsed, a value of two bytes takes about a hundred.
	maxValues = 500_000
	// valueWeight is the least that a value counts, in bytes, towards its tenant's bodies under way.
	valueWeight = 16
	// lightBody is the weight up to which a body is not counted, so that large ones never keep out ordinary calls.
	lightBody = 16 << 10
	// nobody is the tenant of requests that come without a credential.
	nobody = ""
)

// traffic is what one tenant has under way on this host.
type traffic struct{ requests, weight atomic.Int64 }

// admissions holds each tenant's *traffic. Limits are per tenant, so one's flood uses up nothing of another's.
type admissions struct{ tenants sync.Map }

// ticket is one request's share of its tenant's limits. It stands in for the body, to weigh that as it arrives.
type ticket struct {
	io.ReadCloser
	traffic *traffic
	limits  *config.Limits

	bytes, values, weight int64
	returned              bool
}

// admit lets a request in, or refuses it before anything is read or done. The ticket must be given back.
func (s *Server) admit(c *gin.Context, tenant string) (*ticket, error) {
	if err := checkQuery(c); err != nil {
		return nil, err
	}
	known, ok := s.admissions.tenants.Load(tenant)
	if !ok {
		known, _ = s.admissions.tenants.LoadOrStore(tenant, new(traffic))
	}
	t := &ticket{ReadCloser: c.Request.Body, traffic: known.(*traffic), limits: &s.Config.Load().Limits}
	if t.traffic.requests.Add(1) > int64(t.limits.MaxRequests) {
		t.giveBack()
		return nil, sdk.Errorf(sdk.RateLimited,
			"This tenant already has %d requests under way. Try again shortly, or have limits.maxRequests raised.", t.limits.MaxRequests)
	}
	// net/http looks at the body of its own request to decide whether the connection can be used again.
	c.Request = new(*c.Request)
	c.Request.Body = t
	return t, nil
}

func (t *ticket) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	// Marks within strings count too, since the redactor parses the JSON that it finds there.
	for _, mark := range []byte(",[{") {
		t.values += int64(bytes.Count(p[:n], []byte{mark}))
	}
	if t.bytes += int64(n); t.values > maxValues {
		return 0, sdk.Errorf(sdk.TooLarge, "The request body has more than %d JSON values. Send less, such as operations in place of a whole draft.", maxValues)
	}
	// A body that is within its own limits always fits when it is alone.
	most := int64(t.limits.MaxPendingBytes)
	if weight := min(max(t.bytes, t.values*valueWeight), most); weight > lightBody {
		total := t.traffic.weight.Add(weight - t.weight)
		if t.weight = weight; total > most {
			return 0, sdk.Errorf(sdk.RateLimited,
				"This tenant already has %d bytes of large requests under way. Try again shortly, or have limits.maxPendingBytes raised.", most)
		}
	}
	return n, err
}

// giveBack ends the request's share. Further calls do nothing.
func (t *ticket) giveBack() {
	if !t.returned {
		t.returned = true
		t.traffic.requests.Add(-1)
		t.traffic.weight.Add(-t.weight)
	}
}

// becomeStream stops counting a request, since streams have a limit of their own.
func becomeStream(c *gin.Context) {
	if t, ok := c.Request.Body.(*ticket); ok {
		t.giveBack()
	}
}

// checkQuery refuses what PostgreSQL would take for a fault of ours.
func checkQuery(c *gin.Context) error {
	if c.Request.URL.RawQuery == "" {
		return nil
	}
	for _, values := range c.Request.URL.Query() {
		for _, value := range values {
			if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
				return sdk.Errorf(sdk.InvalidArgument, "A parameter of the URL is not text. Send UTF-8, without NUL characters.")
			}
		}
	}
	return nil
}

// throttled counts a route against the caller's rate, as tool calls are. It is for those that write to the audit.
func (s *Server) throttled(handle route) route {
	return func(c *gin.Context, caller *auth.Caller) (any, error) {
		if err := s.Gate.Throttle(caller); err != nil {
			return nil, err
		}
		return handle(c, caller)
	}
}
