package api

import (
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/sdk"
)

// traceHeader tells a client the id under which the audit, the log and the collector know its request.
const traceHeader = "Weaver-Trace-Id"

// observe traces, counts and logs the requests to the API. Probes, scrapes and the console's files are not worth it.
func (s *Server) observe(c *gin.Context) {
	route := c.FullPath()
	if !strings.HasPrefix(route, "/ai/") && route != "/mcp" {
		return
	}
	ctx, request := s.Tracer.Begin(c.Request, route)
	c.Request = c.Request.WithContext(ctx)
	c.Header(traceHeader, request.TraceID)
	defer func() {
		if took := request.End(c.Writer.Status()); s.Log.IsDebug() {
			s.Log.Debug("answered", "method", c.Request.Method, "route", route, "status", c.Writer.Status(),
				"duration_ms", float64(took.Microseconds())/1000, "trace_id", request.TraceID)
		}
	}()
	c.Next()
}

func (s *Server) metrics(c *gin.Context, caller *auth.Caller) (any, error) {
	if !caller.Operator {
		return nil, sdk.Errorf(sdk.Forbidden, "Metrics tell of every tenant, so they need an operator's token. It needs no permissions.")
	}
	s.Metrics.ServeHTTP(c.Writer, c.Request)
	return nil, nil
}
