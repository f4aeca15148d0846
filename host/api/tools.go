package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func (s *Server) listTools(c *gin.Context, caller *auth.Caller) (any, error) {
	if err := caller.Require(auth.ViewTools); err != nil {
		return nil, err
	}
	return s.Gate.Tools(caller, c.Query("agent"))
}

type invocation struct {
	Arguments   jsontext.Value   `json:"arguments,omitzero"`
	Agent       string           `json:"agent,omitzero"`
	Attachments []sdk.Attachment `json:"attachments,omitzero"`
}

// invoked is what a reply has before the members of the result.
type invoked struct {
	ToolName   string      `json:"toolName"`
	ToolCallID string      `json:"toolCallId"`
	Status     gate.Status `json:"status"`
}

func (s *Server) invokeTool(c *gin.Context, caller *auth.Caller) (any, error) {
	var body invocation
	err := s.readBody(c, &body)
	if err != nil {
		return nil, err
	}
	ctx, request := c.Request.Context(), gate.Request{Caller: caller, Agent: body.Agent, Tool: c.Param("name"), Arguments: body.Arguments}
	if _, request.Fence, err = s.Gate.Resolve(ctx, request, body.Attachments); err != nil {
		return nil, err
	}
	answer, err := s.Gate.Invoke(ctx, request)
	if err != nil {
		return nil, err
	}
	head, err := jsontree.Encode(invoked{ToolName: request.Tool, ToolCallID: answer.ToolCallID, Status: gate.Completed})
	if err != nil {
		return nil, err
	}
	// The two objects are joined as text, since the encoder would read the result twice more.
	head[len(head)-1] = ','
	writeBody(c.Writer, http.StatusOK, "application/json", head, answer.Result[1:])
	return nil, nil
}
