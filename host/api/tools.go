package api

import (
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/sdk"
)

func (s *Server) listTools(c *gin.Context, caller *auth.Caller) (any, error) {
	if err := caller.Require(auth.ViewTools); err != nil {
		return nil, err
	}
	return s.Gate.Tools(caller, c.Query("agent"))
}

type invocation struct {
	Arguments   jsontext.Value   `json:"arguments"`
	Agent       string           `json:"agent"`
	Attachments []sdk.Attachment `json:"attachments"`
}

type invoked struct {
	ToolName   string         `json:"toolName"`
	ToolCallID string         `json:"toolCallId"`
	Status     gate.Status    `json:"status"`
	Result     jsontext.Value `json:",embed"`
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
	return invoked{ToolName: request.Tool, ToolCallID: answer.ToolCallID, Status: gate.Completed, Result: answer.Result}, nil
}
