// Package api is Weaver's HTTP interface.
package api

import (
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/gateway"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/telemetry"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

// Server holds what the routes call. It decides nothing about tools or proposals itself.
type Server struct {
	Config     *config.Live
	Log        hclog.Logger
	Auth       *auth.Authenticator
	Tenants    *tenant.Set
	Gate       *gate.Gate
	Proposals  *proposal.Service
	Chat       *chat.Service
	Audit      *audit.Log
	Registry   *registry.Registry
	Enablement *enablement.Store
	Tracer     telemetry.Tracer
	Metrics    http.Handler
	// Ready reports whether the host should get traffic.
	Ready func() bool
	// Recording reports whether the database takes writes, without which no call is answered.
	Recording func() bool

	admissions admissions
}

// Handler returns the routes.
func (s *Server) Handler() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.HandleMethodNotAllowed = true
	engine.Use(s.observe, s.survivePanics)
	engine.NoRoute(func(c *gin.Context) {
		s.fail(c, sdk.Errorf(sdk.NotFound, "There is no such route. The API is under /ai."))
	})
	engine.NoMethod(func(c *gin.Context) {
		s.fail(c, sdk.Errorf(methodNotAllowed, "This route takes %s.", c.Writer.Header().Get("Allow")))
	})
	s.routes(engine)
	return &gateway.Gateway{Config: s.Config, Weaver: engine, IsOwnToken: s.Auth.IsOwn, Fail: s.writeProblem, Log: s.Log.Named("gateway")}
}

func (s *Server) survivePanics(c *gin.Context) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler: // net/http compares the value itself.
			panic(cause)
		default:
			s.Log.Error("a request panicked", "route", c.FullPath(), "trace_id", c.Writer.Header().Get(traceHeader), "cause", cause, "stack", string(debug.Stack()))
			s.fail(c, sdk.Errorf(sdk.Internal, "The host failed on this request; its log has the cause."))
		}
	}()
	c.Next()
}

// route is a handler for a signed-in caller. It returns the reply, or nil if it has written one itself.
type route func(c *gin.Context, caller *auth.Caller) (any, error)

// signedIn authenticates a request, runs a route and writes its reply or problem.
func (s *Server) signedIn(handle route) gin.HandlerFunc {
	return func(c *gin.Context) {
		var reply any
		caller, err := s.caller(c)
		var admitted *ticket
		if err == nil {
			admitted, err = s.admit(c, caller.Tenant)
		}
		if err == nil {
			defer admitted.giveBack()
			reply, err = handle(c, caller)
		}
		if err != nil {
			s.fail(c, err)
		} else if reply != nil {
			s.send(c, http.StatusOK, reply)
		}
	}
}

func (s *Server) caller(c *gin.Context) (*auth.Caller, error) {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, sdk.Errorf(sdk.Unauthenticated, "Send the header Authorization: Bearer TOKEN.")
	}
	caller, err := s.Auth.Authenticate(c.Request.Context(), strings.TrimSpace(token))
	if err == nil {
		caller, err = caller.Visit(c.Query("tenant"))
	}
	if err == nil {
		_, err = s.Tenants.Get(caller.Tenant)
	}
	return caller, err
}
