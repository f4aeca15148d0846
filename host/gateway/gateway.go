// Package gateway lets an unchanged Elsa Studio use Weaver's address as its backend: it serves
// the AI routes under the paths that Studio asks for, and passes the rest of Elsa's prefix on.
package gateway

import (
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/rs/cors"

	"github.com/weaver/weaver/host/config"
)

// defaultBase is Elsa's usual API path. Its AI routes are always served, for proxies that pass paths unchanged.
const defaultBase = "/elsa/api"

// Gateway stands in front of Weaver's own routes.
type Gateway struct {
	Config *config.Live
	Weaver http.Handler
	// IsOwnToken recognises the credentials that must not reach Elsa.
	IsOwnToken func(string) bool
	// Fail answers with a problem.
	Fail func(http.ResponseWriter, error)
	Log  hclog.Logger

	routes atomic.Pointer[routes]
}

// routes is the gateway under one configuration.
type routes struct {
	config  *config.Config
	handler http.Handler
	weaver  http.Handler
	// aiPrefixes are the paths that may come before /ai/.
	aiPrefixes []string
	byHost     map[string]*upstream
	// only is the server for every host name, if there is just one.
	only *upstream
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cfg, current := g.Config.Load(), g.routes.Load()
	if current == nil || current.config != cfg {
		current = g.build(cfg)
		g.routes.Store(current)
	}
	current.handler.ServeHTTP(w, r)
}

func (g *Gateway) build(cfg *config.Config) *routes {
	r := &routes{config: cfg, weaver: g.Weaver, aiPrefixes: []string{defaultBase, path.Dir(defaultBase)}, byHost: map[string]*upstream{}}
	servers := cfg.ElsaServers()
	for address, tenants := range servers {
		server := g.upstream(address)
		// Studio resolves "ai/chat" against its backend's URL, which drops the last segment.
		r.aiPrefixes = append(r.aiPrefixes, server.base, path.Dir(server.base))
		if cfg.Gateway.Disabled {
			continue
		}
		if len(servers) == 1 && len(cfg.Gateway.Hosts) == 0 {
			r.only = server
		}
		for host, tenant := range cfg.Gateway.Hosts {
			if slices.Contains(tenants, tenant) {
				r.byHost[strings.ToLower(host)] = server
			}
		}
	}
	r.handler = http.HandlerFunc(r.serve)
	if len(cfg.Gateway.Origins) > 0 {
		r.handler = cors.New(cors.Options{
			AllowedOrigins: cfg.Gateway.Origins, AllowedHeaders: []string{"*"}, AllowCredentials: true, MaxAge: 600,
			AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
			ExposedHeaders: []string{"Content-Disposition", "Retry-After", "Mcp-Session-Id", "Weaver-Trace-Id"},
		}).Handler(r.handler)
	}
	return r
}

func (r *routes) serve(w http.ResponseWriter, request *http.Request) {
	for _, prefix := range r.aiPrefixes {
		if rest, ok := strings.CutPrefix(request.URL.Path, prefix); ok && strings.HasPrefix(rest, "/ai/") {
			http.StripPrefix(prefix, r.weaver).ServeHTTP(w, request)
			return
		}
	}
	if server := r.serverFor(request.Host); server != nil && server.owns(request.URL.Path) {
		server.proxy.ServeHTTP(w, request)
		return
	}
	r.weaver.ServeHTTP(w, request)
}

func (r *routes) serverFor(host string) *upstream {
	if len(r.byHost) == 0 {
		return r.only
	}
	host = strings.ToLower(host)
	if server, ok := r.byHost[host]; ok {
		return server
	}
	name, _, _ := net.SplitHostPort(host) // Without a port it was tried above.
	return r.byHost[name]
}
