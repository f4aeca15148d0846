package api

import (
	"cmp"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/sdk"
)

func (s *Server) listAudit(c *gin.Context, caller *auth.Caller) (any, error) {
	w, windowErr := window(c)
	from, fromErr := queryTime(c, "from")
	to, toErr := queryTime(c, "to")
	if err := cmp.Or(windowErr, fromErr, toErr); err != nil {
		return nil, err
	}
	return s.Audit.List(c.Request.Context(), caller, audit.Filter{
		Type: c.Query("type"), ActorID: c.Query("actorId"), ConversationID: c.Query("conversationId"), ProposalID: c.Query("proposalId"),
		TimeRange: sdk.TimeRange{From: from, To: to},
	}, w)
}
