package api

import (
	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/proposal"
)

func (s *Server) listProposals(c *gin.Context, caller *auth.Caller) (any, error) {
	w, err := window(c)
	if err != nil {
		return nil, err
	}
	filter := proposal.Filter{Status: proposal.Status(c.Query("status")), ConversationID: c.Query("conversationId"), DefinitionID: c.Query("definitionId")}
	return s.Proposals.List(c.Request.Context(), caller, filter, w)
}

type rejection struct {
	Reason string `json:"reason,omitzero"`
}

func (s *Server) rejectProposal(c *gin.Context, caller *auth.Caller) (any, error) {
	var body rejection
	if err := s.readBody(c, &body); err != nil {
		return nil, err
	}
	return s.Proposals.Reject(c.Request.Context(), caller, c.Param("id"), body.Reason)
}
