package mcpserver

import (
	"context"
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

//go:embed instructions.md
var baseInstructions string

// mayList admits those who may view tools, and those who may call them: their model must know its tools, as in chat.
func (v *visit) mayList() error {
	if v.caller.Can(auth.ViewTools) {
		return nil
	}
	return v.caller.Require(auth.Chat)
}

func (s *Server) instructions(v *visit) (string, error) {
	if err := v.mayList(); err != nil {
		return "", protocolError(jsonrpc.CodeInvalidRequest, err)
	}
	agent, err := s.gate.Agent(v.caller, v.agent)
	if err != nil {
		return "", protocolError(jsonrpc.CodeInvalidParams, err)
	}
	text := baseInstructions
	if v.flatNames {
		text += "- Where text names a tool with dots, such as activities.search, call it with underscores: activities_search.\n"
	}
	return strings.TrimSpace(text + "\n" + agent.Instructions), nil
}

func (s *Server) listTools(v *visit) (mcp.Result, error) {
	if err := v.mayList(); err != nil {
		return nil, protocolError(jsonrpc.CodeInvalidRequest, err)
	}
	tools, err := s.gate.Tools(v.caller, v.agent)
	if err != nil {
		return nil, protocolError(jsonrpc.CodeInvalidParams, err)
	}
	list := &mcp.ListToolsResult{Cacheable: uncached, Tools: make([]*mcp.Tool, len(tools))}
	plugins := s.gate.Registry.Snapshot()
	for i, tool := range tools {
		name, readOnly, plugin := tool.Name, tool.Mutability == sdk.ReadOnly, plugins.Plugin(tool.Provider)
		if v.flatNames {
			name = sdk.FlatName(name)
		}
		reachesOut := plugin == nil || plugin.External || plugin.Manifest.NeedsNetwork
		list.Tools[i] = &mcp.Tool{
			Name: name, Title: tool.DisplayName, Description: tool.Description, InputSchema: json.RawMessage(tool.Schema),
			// The most that any tool can do is add a proposal.
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly, IdempotentHint: readOnly, DestructiveHint: new(false), OpenWorldHint: &reachesOut},
		}
	}
	return list, nil
}

// toolResult stands in for mcp.CallToolResult, which encodes its content three times over.
type toolResult struct {
	mcp.ResultBase
	ResultType string          `json:"resultType"`
	Content    [1]textContent  `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// failure is what a model reads of a call that was refused or failed.
type failure struct {
	Status gate.Status `json:"status"`
	Code   sdk.Code    `json:"code"`
	Error  string      `json:"error"`
}

func (s *Server) callTool(ctx context.Context, v *visit, request *mcp.CallToolRequest) (mcp.Result, error) {
	call := gate.Request{
		Caller: v.caller, Agent: v.agent, Tool: s.gate.Registry.Snapshot().For(v.caller.Tenant).DottedName(request.Params.Name),
		Arguments: []byte(request.Params.Arguments), CallID: store.NewID(),
	}
	if token := request.Params.GetProgressToken(); token != nil {
		step := 0.0
		call.Observer.Progress = func(message string) {
			step++
			// A client that has gone, or takes no stream, only misses the report.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: step, Message: message})
		}
	}
	result := &toolResult{ResultType: "complete"}
	result.Meta = mcp.Meta{"toolCallId": call.CallID}
	answer, err := s.gate.Invoke(v.request, call)
	if err == nil {
		result.Content[0], result.Structured = textContent{"text", string(answer.Result)}, json.RawMessage(answer.Result)
		return result, nil
	}
	cause := sdk.AsError(err)
	text, err := jsontree.Encode(failure{gate.StatusOf(cause), cause.Code, cause.Message})
	result.Content[0], result.IsError = textContent{"text", string(text)}, true
	return result, err
}
