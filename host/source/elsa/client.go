package elsa

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	defaultTimeout      = 20 * time.Second
	defaultConcurrency  = 8
	defaultTenantHeader = "X-Tenant-Id"
	// maxReplyBytes holds a list of about 100,000 workflows.
	maxReplyBytes = 128 << 20
)

// client speaks HTTP to one server as one tenant.
type client struct {
	base string
	// tenant is Elsa's id for it, which is empty for the default tenant.
	tenant, tenantHeader string
	retrying             *retryablehttp.Client
	slots                lock
}

func newClient(tenant string, cfg config.ElsaSource) *client {
	if tenant == config.DefaultTenant {
		tenant = ""
	}
	concurrency := cmp.Or(cfg.Concurrency, defaultConcurrency)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = concurrency
	address, _ := url.Parse(cfg.URL) // The configuration has checked it.
	return &client{
		base:         strings.TrimRight(cfg.URL, "/"),
		tenant:       tenant,
		tenantHeader: cmp.Or(cfg.TenantHeader, defaultTenantHeader),
		slots:        make(lock, concurrency),
		retrying: &retryablehttp.Client{
			HTTPClient: &http.Client{
				Transport: observed{transport, strings.TrimRight(address.Path, "/")},
				Timeout:   cmp.Or(cfg.Timeout, defaultTimeout),
				// A redirect would carry the credential, or a login's password, to wherever it points.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
			RetryMax:     2,
			RetryWaitMin: 100 * time.Millisecond,
			RetryWaitMax: 2 * time.Second,
			CheckRetry:   shouldRetry,
			Backoff: func(shortest, longest time.Duration, attempt int, resp *http.Response) time.Duration {
				return min(retryablehttp.DefaultBackoff(shortest, longest, attempt, resp), longest)
			},
			ErrorHandler: retryablehttp.PassthroughErrorHandler,
		},
	}
}

// shouldRetry spares a server that is too slow the same work again.
func shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if isTimeout(err) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

// request is one call to Elsa's API.
type request struct {
	path  string
	query url.Values
	// body, if not nil, makes the request a POST.
	body any
	// once forbids a retry.
	once bool
	// permission is what a 403 says that the credential lacks.
	permission string
}

// noBody is the body of a POST that has none.
type noBody struct{}

// send returns the body of a 200. Every other outcome is a *failure, or the error of ctx.
func (c *client) send(ctx context.Context, r request, authorization string) ([]byte, error) {
	if err := c.slots.acquire(ctx); err != nil {
		return nil, err
	}
	defer c.slots.release()
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := c.build(traced, r, authorization)
	if err != nil {
		return nil, err
	}
	resp, err := c.do(req, r.once)
	if err != nil {
		return nil, &failure{cause: err, unsent: !connected.Load()}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReplyBytes))
	switch {
	case resp.StatusCode != http.StatusOK:
		return nil, &failure{status: resp.StatusCode, path: r.path, permission: r.permission, body: body}
	case err != nil:
		return nil, &failure{cause: err}
	}
	return body, nil
}

func (c *client) do(req *http.Request, once bool) (*http.Response, error) {
	if once {
		return c.retrying.HTTPClient.Do(req)
	}
	retryable, err := retryablehttp.FromRequest(req)
	if err != nil {
		return nil, err
	}
	return c.retrying.Do(retryable)
}

func (c *client) build(ctx context.Context, r request, authorization string) (*http.Request, error) {
	method, address := http.MethodGet, c.base+r.path
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	var body []byte
	var encodeErr error
	if r.body != nil {
		method = http.MethodPost
		if _, empty := r.body.(noBody); !empty {
			body, encodeErr = jsontree.Encode(r.body)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err := errors.Join(encodeErr, err); err != nil {
		return nil, &failure{cause: err, unsent: true}
	}
	req.Header.Set("Accept", "application/json")
	// Elsa answers 400 to this header without a body.
	if len(body) > 0 {
		req.Header.Set("Content-Type", "application/json")
	}
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	if c.tenant != "" {
		req.Header.Set(c.tenantHeader, c.tenant)
	}
	return req, nil
}

// addressable reports whether id can stay one segment of a path, whatever a proxy decodes or normalises.
func addressable(id string) bool {
	return fitsInURL(id) && id != "." && id != ".." && !strings.ContainsAny(id, "/\\\x00")
}

// fitsInURL reports whether id could name something. An empty filter would select every row.
func fitsInURL(id string) bool {
	return strings.TrimSpace(id) != "" && len(url.QueryEscape(id)) < maxQueryBytes/2
}
