package api

import (
	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/console"
)

func (s *Server) routes(root *gin.Engine) {
	root.GET("/healthz", s.health)
	root.GET("/readyz", s.readiness)
	root.GET("/openapi.json", s.openAPI)
	root.GET("/metrics", s.signedIn(s.metrics))
	console.Mount(root)

	s.mcpRoutes(root)

	ai := root.Group("/ai")
	s.signInRoutes(ai)
	ai.GET("/me", s.signedIn(s.me))
	ai.GET("/capabilities", s.signedIn(s.capabilities))

	ai.GET("/tools", s.signedIn(s.listTools))
	ai.POST("/tools/:name/invoke", s.signedIn(s.invokeTool))

	s.chatRoutes(ai)

	ai.GET("/proposals", s.signedIn(s.listProposals))
	ai.GET("/proposals/:id", s.signedIn(byID(s.Proposals.Get)))
	ai.POST("/proposals/:id/approve", s.signedIn(s.throttled(byID(s.Proposals.Approve))))
	ai.POST("/proposals/:id/reject", s.signedIn(s.throttled(s.rejectProposal)))
	ai.POST("/proposals/:id/apply", s.signedIn(s.throttled(byID(s.Proposals.Apply))))
	ai.POST("/proposals/:id/revert", s.signedIn(s.throttled(byID(s.Proposals.Revert))))

	ai.GET("/admin/plugins", s.signedIn(s.listPlugins))
	ai.PUT("/admin/plugins/:name", s.signedIn(s.throttled(s.setPlugin)))
	ai.PUT("/admin/tools/:name", s.signedIn(s.throttled(s.setTool)))

	ai.GET("/audit", s.signedIn(s.listAudit))
}
