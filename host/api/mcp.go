package api

import (
	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/mcpserver"
	"github.com/weaver/weaver/sdk"
)

func (s *Server) mcpRoutes(root *gin.Engine) {
	server := mcpserver.New(s.Gate, s.Log.Named("mcp"))
	root.POST("/mcp", s.signedIn(func(c *gin.Context, caller *auth.Caller) (any, error) {
		body, err := s.readBytes(c)
		if err != nil {
			return nil, err
		}
		return nil, server.Serve(c.Writer, c.Request, caller, body)
	}))
	// A client may open with a GET, and must then learn that it has to sign in.
	root.GET("/mcp", s.signedIn(func(c *gin.Context, _ *auth.Caller) (any, error) {
		c.Header("Allow", "POST")
		return nil, sdk.Errorf(methodNotAllowed, "This route takes POST: it is MCP's streamable HTTP, with no stream of its own.")
	}))
}
