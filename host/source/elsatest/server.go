// Package elsatest is a strict stand-in for an Elsa 3 server, for tests and benchmarks.
//
// It has the quirks of the real API, so a client that forgets one fails: lists are zero-based,
// unbounded and order equal keys anew each time, midnight means a whole day, the journal stops
// at 100 rows, an unknown instance has an empty history, long URLs are refused, a save overwrites
// a draft and silently drops what Elsa cannot read, and an unknown tenant becomes the default one.
package elsatest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Version is a release of Elsa.
type Version string

// The releases that the server can behave as.
const (
	V33 Version = "3.3"
	V36 Version = "3.6"
	V38 Version = "3.8"
)

// Versions lists every release.
var Versions = []Version{V33, V36, V38}

const (
	// BasePath is where the API lies.
	BasePath = "/elsa/api"
	// HubPath is a WebSocket that echoes each message. Like SignalR, it also takes ?access_token=.
	HubPath = "/elsa/hubs/workflow-instance"
	// maxQueryBytes is the limit of IIS.
	maxQueryBytes = 2048
)

// Options configure a server.
type Options struct {
	// Version defaults to V38.
	Version Version
	// Workspace is a folder source to load into the default tenant.
	Workspace string
	// Tenancy is off by default, as in Elsa.
	Tenancy Tenancy
}

// Server is a running server. It is safe for concurrent use.
type Server struct {
	// Origin is http://host:port, and URL adds [BasePath].
	Origin, URL string
	// Tenant is the default tenant, whose methods the server thereby has.
	*Tenant

	t       testing.TB
	version Version
	mux     *http.ServeMux
	faults  faults

	mu       sync.RWMutex
	tenancy  Tenancy
	tenants  map[string]*Tenant
	accounts accounts
	readOnly bool
	store    store
}

// Start runs a server on loopback until the test ends.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	s := &Server{
		t: t, version: cmp.Or(opts.Version, V38), mux: http.NewServeMux(), tenancy: opts.Tenancy,
		tenants: map[string]*Tenant{}, accounts: newAccounts(), store: newStore(),
	}
	s.faults.counts = map[string]int{}
	s.Tenant = s.AddTenant("")
	if opts.Workspace != "" {
		s.Load(opts.Workspace)
	}
	s.routes()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.Origin, s.URL = server.URL, server.URL+BasePath
	return s
}

func (s *Server) routes() {
	const (
		definitions = "read:workflow-definitions"
		instances   = "read:workflow-instances"
	)
	s.mux.HandleFunc("GET "+HubPath, s.echo)
	s.handle("GET /package/version", s.packageVersion)
	s.handle("POST /identity/login", s.login)
	s.handle("POST /identity/refresh-token", s.refresh)
	s.handle("GET /features/installed", listFeatures, "read:*", "read:installed-features")
	s.handle("GET /features/installed/{fullName}", getFeature, "read:*", "read:installed-features")
	s.handle("GET /descriptors/activities", listActivities, "read:*", "read:activity-descriptors")
	s.handle("GET /descriptors/expression-descriptors", listSyntaxes, "read:*", "read:expression-descriptors")
	s.handle("GET /labels", s.listLabels, "read:labels")
	s.handle("GET /workflow-definitions", s.listDefinitions, definitions)
	s.handle("GET /workflow-definitions/many-by-id", s.manyByID, definitions)
	s.handle("GET /workflow-definitions/by-id/{id}", s.byID, definitions)
	s.handle("GET /workflow-definitions/by-definition-id/{definitionId}", s.byDefinitionID, definitions)
	s.handle("GET /workflow-definitions/{definitionId}", s.byDefinitionID, definitions)
	// ServeMux takes a pattern for each of export and labels to clash with those of by-id.
	s.handle("GET /workflow-definitions/{definitionId}/{view}", s.definitionView)
	s.handle(SaveRoute, s.save, "write:workflow-definitions")
	s.handle("POST /workflow-definitions/{definitionId}/publish", s.publish, "publish:workflow-definitions")
	s.handle("GET /workflow-instances", s.listInstances, instances)
	s.handle("POST /workflow-instances", s.listInstances, instances)
	s.handle("GET /workflow-instances/{id}", s.getInstance, instances)
	s.handle("GET /workflow-instances/{id}/execution-state", s.executionState, instances)
	s.handle("GET /workflow-instances/{id}/variables", s.variables, instances)
	s.handle("GET /workflow-instances/{id}/journal", s.journal, instances)
	s.handle("POST /workflow-instances/{id}/journal", s.journal, instances)
	s.handle("GET /activity-executions/list", s.executions, "read:activity-execution")
}

// SaveRoute is the route of a save, for [Server.Requests] and [Server.Intercept].
const SaveRoute = "POST /workflow-definitions"

// call is a request with its caller and tenant resolved.
type call struct {
	*http.Request
	body *jsontree.Node
	// caller is nil without a valid credential.
	caller *Identity
	tenant *Tenant
}

// reply is a status with a body, which may be nil.
type reply struct {
	status int
	body   any
}

// object is a JSON object that the server writes.
type object = map[string]any

func ok(body any) reply { return reply{http.StatusOK, body} }

var (
	notFound    = reply{status: http.StatusNotFound}
	serverError = reply{status: http.StatusInternalServerError}
)

func badRequest(status int, message string) reply {
	return reply{status, object{"statusCode": status, "message": "One or more errors occurred!", "errors": object{"generalErrors": []string{message}}}}
}

// handle serves a route to callers with any of the permissions, or with none listed to all.
func (s *Server) handle(route string, handler func(*call) reply, anyOf ...string) {
	method, path, _ := strings.Cut(route, " ")
	writes := route == SaveRoute || strings.HasSuffix(route, "/publish")
	s.mux.HandleFunc(method+" "+BasePath+path, func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		status, body := s.answer(r, data, writes, func(c *call) reply { return c.guard(handler, anyOf...) })
		if body != nil {
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
		}
		w.WriteHeader(status)
		_, _ = w.Write(body) // The client may have gone.
	})
}

// answer runs a handler and encodes its reply, both under the server's lock.
func (s *Server) answer(r *http.Request, data []byte, writes bool, handler func(*call) reply) (int, []byte) {
	lock := s.mu.RLocker()
	if writes {
		lock = &s.mu
	}
	lock.Lock()
	defer lock.Unlock()
	c := &call{Request: r, caller: s.authenticate(r.Header.Get("Authorization"), accessToken)}
	c.tenant = s.resolveTenant(c)
	var result reply
	var err error
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		c.body, err = jsontree.Parse(data)
	} else if len(bytes.TrimSpace(data)) > 0 {
		return http.StatusUnsupportedMediaType, nil
	}
	if err != nil {
		result = badRequest(http.StatusBadRequest, "The body is not JSON.")
	} else {
		result = handler(c)
	}
	if result.body == nil {
		return result.status, nil
	}
	body, err := jsontree.Encode(result.body)
	if err != nil {
		s.t.Errorf("elsatest: %v", err)
	}
	return result.status, body
}

func (c *call) guard(handler func(*call) reply, anyOf ...string) reply {
	switch {
	case len(anyOf) == 0 || c.caller.can(anyOf):
		return handler(c)
	case c.caller == nil:
		return reply{status: http.StatusUnauthorized}
	default:
		return reply{status: http.StatusForbidden}
	}
}

func (s *Server) packageVersion(*call) reply {
	return ok(object{"packageVersion": string(s.version) + ".0.0"})
}

// features lack the name that turns on Studio's Weaver menu, as those of every stock server do.
var features = []string{"Workflows", "WorkflowManagement", "WorkflowRuntime", "WorkflowsApi", "Identity", "JavaScript", "Liquid", "Labels"}

func feature(name string) object {
	return object{"name": name, "namespace": "Elsa", "fullName": "Elsa." + name, "displayName": name, "description": ""}
}

func listFeatures(*call) reply { return unpaged(mapped(features, feature)) }

func getFeature(c *call) reply {
	for _, name := range features {
		if c.PathValue("fullName") == "Elsa."+name {
			return ok(feature(name))
		}
	}
	return notFound
}

func (s *Server) echo(w http.ResponseWriter, r *http.Request) {
	s.mu.RLock()
	caller := s.authenticate(cmp.Or(r.Header.Get("Authorization"), "Bearer "+r.URL.Query().Get("access_token")), accessToken)
	s.mu.RUnlock()
	if caller == nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"*"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for {
		kind, message, err := conn.Read(s.t.Context())
		if err != nil || conn.Write(s.t.Context(), kind, message) != nil {
			return
		}
	}
}
