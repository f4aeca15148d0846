package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/sdk"
)

// upstream is one Elsa server. It never sees Weaver's service credential, which this package does not read.
type upstream struct {
	// base is the API's path, without a trailing slash.
	base string
	// prefixes are the paths that are Elsa's.
	prefixes []string
	proxy    *httputil.ReverseProxy
}

func (g *Gateway) upstream(address string) *upstream {
	target, _ := url.Parse(address) // The configuration has checked it.
	u := &upstream{base: target.Path}
	if parent := path.Dir(u.base); len(parent) > 1 {
		u.prefixes = []string{parent + "/"}
	} else if u.base != "" {
		// The root is Weaver's own, so pass on only the API and the hubs beside it.
		u.prefixes = []string{u.base + "/", "/hubs/"}
	}
	u.proxy = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
			r.SetXForwarded()
			g.dropOwnTokens(r.Out)
			if u.isFeatures(r.Out) {
				r.Out.Header.Del("Accept-Encoding") // The transport then decodes the reply.
			}
		},
		ModifyResponse: u.modify,
		ErrorLog:       g.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if !errors.Is(err, context.Canceled) {
				g.Log.Warn("cannot pass a request on to Elsa", "error", err)
			}
			g.Fail(w, sdk.Errorf(sdk.SourceUnavailable, "Weaver could not pass the request on to Elsa. Check that Elsa is running."))
		},
	}
	return u
}

// owns reports whether a path lies within Elsa's prefix, however a server may resolve it.
func (u *upstream) owns(requested string) bool {
	segments := strings.FieldsFunc(requested, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return !slices.Contains(segments, "..") &&
		slices.ContainsFunc(u.prefixes, func(prefix string) bool { return strings.HasPrefix(requested, prefix) })
}

// dropOwnTokens removes Weaver's tokens from the header, and from the parameter that WebSocket clients use.
func (g *Gateway) dropOwnTokens(r *http.Request) {
	if slices.ContainsFunc(strings.Fields(strings.Join(r.Header.Values("Authorization"), " ")), g.IsOwnToken) {
		r.Header.Del("Authorization")
	}
	if query := r.URL.Query(); slices.ContainsFunc(query["access_token"], g.IsOwnToken) {
		query.Del("access_token")
		r.URL.RawQuery = query.Encode()
	}
}

func (u *upstream) modify(response *http.Response) error {
	// The gateway's list of origins decides, not Elsa's.
	for name := range response.Header {
		if strings.HasPrefix(name, "Access-Control-") {
			delete(response.Header, name)
		}
	}
	// Elsa's replies share the console's origin, so none may run as a page.
	response.Header.Set("Content-Security-Policy", "sandbox")
	if u.isFeatures(response.Request) {
		return addFeature(response)
	}
	return nil
}
