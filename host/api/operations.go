package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/console"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/openapi"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/store"
)

// operations describes the routes for /openapi.json. A test fails if the two differ.
func operations() []openapi.Operation {
	return slices.Concat(
		tagged("host", hostOperations()), tagged("tools", toolOperations()), tagged("chat", chatOperations()),
		tagged("proposals", proposalOperations()), tagged("admin", adminOperations()), tagged("console", consoleOperations()),
	)
}

func tagged(tag string, operations []openapi.Operation) []openapi.Operation {
	for i := range operations {
		operations[i].Tag = tag
	}
	return operations
}

func ok(shape openapi.Shape, others ...openapi.Reply) []openapi.Reply {
	return okAs("application/json", shape, others...)
}

func okAs(mediaType string, shape openapi.Shape, others ...openapi.Reply) []openapi.Reply {
	return append(others, openapi.Reply{Status: http.StatusOK, MediaType: mediaType, Shape: shape})
}

// paged adds the parameters of a list to its filters.
func paged(filters ...openapi.Parameter) []openapi.Parameter {
	return append(filters,
		openapi.Parameter{Name: "cursor", Description: "The cursor of the previous page."},
		openapi.Parameter{Name: "limit", Description: "100 by default, and at most 1000.", Schema: &jsonschema.Schema{Type: "integer", Minimum: new(1.0)}},
	)
}

func hostOperations() []openapi.Operation {
	return []openapi.Operation{
		{Route: "GET /healthz", ID: "getHealth", Summary: "Say that the host runs", Public: true, Replies: ok(health{})},
		{Route: "GET /readyz", ID: "getReadiness", Summary: "Say whether the host should get traffic", Public: true,
			Replies: ok(health{}, openapi.Reply{Status: http.StatusServiceUnavailable, MediaType: "application/json", Shape: health{}})},
		{Route: "GET /openapi.json", ID: "getOpenAPI", Summary: "Get this document", Public: true, Replies: ok(anyObject)},
		{Route: "GET /metrics", ID: "getMetrics", Summary: "Get Prometheus metrics, as an operator", Replies: okAs("text/plain", "")},
		{Route: "GET /ai/signin", ID: "getSignInOptions", Summary: "Say whether Elsa's login is offered", Public: true, Replies: ok(signInOptions{})},
		{Route: "POST /ai/signin", ID: "signIn", Summary: "Sign in through Elsa", Public: true, Body: credentials{}, Replies: ok(signedIn{})},
		{Route: "GET /ai/me", ID: "getIdentity", Summary: "Describe the caller", Replies: ok(identity{})},
		{Route: "GET /ai/capabilities", ID: "getCapabilities", Summary: "Say what works, and why the rest does not", Replies: ok(capabilities{})},
	}
}

func toolOperations() []openapi.Operation {
	agent := openapi.Parameter{Name: "agent", Description: "The agent to act as."}
	jsonRPC := &jsonschema.Schema{Description: "A JSON-RPC message of the Model Context Protocol, or a batch of them."}
	return []openapi.Operation{
		{Route: "GET /ai/tools", ID: "listTools", Summary: "List the tools that the caller can run now, with their schemas",
			Parameters: []openapi.Parameter{agent}, Replies: ok([]gate.Tool{})},
		{Route: "POST /ai/tools/:name/invoke", ID: "invokeTool", Summary: "Run a tool",
			Body: openapi.Refined{Struct: invocation{}, Fields: fields{"arguments": anyObject}}, Replies: ok(toolReply{})},
		{Route: "POST /mcp", ID: "sendMCP", Summary: "Send a message over MCP's streamable HTTP", Body: jsonRPC,
			Parameters: []openapi.Parameter{agent, {Name: "names", Description: "How tools are named.", Schema: openapi.Enum("dotted", "flat")}},
			Replies: ok(jsonRPC,
				openapi.Reply{Status: http.StatusOK, MediaType: "text/event-stream", Shape: jsonRPC},
				openapi.Reply{Status: http.StatusAccepted},
				// The protocol's own refusals are not problems.
				openapi.Reply{Status: http.StatusBadRequest, MediaType: "*/*"},
				openapi.Reply{Status: http.StatusNotFound, MediaType: "*/*"},
				openapi.Reply{Status: http.StatusUnsupportedMediaType, MediaType: "text/plain", Shape: ""},
			)},
		{Route: "GET /mcp", ID: "probeMCP", Summary: "Answer 405: MCP has no stream of its own here",
			Replies: []openapi.Reply{{Status: http.StatusMethodNotAllowed, MediaType: "application/problem+json", Shape: problem{}}}},
	}
}

func chatOperations() []openapi.Operation {
	sequence := &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}
	resume := []openapi.Parameter{
		{Name: "Last-Event-ID", In: "header", Description: "The sequence of the last event received.", Schema: sequence},
		{Name: "lastEventId", Description: "The same, for clients that cannot set a header.", Schema: sequence},
	}
	events := okAs("text/event-stream", chat.Event{})
	return []openapi.Operation{
		{Route: "POST /ai/chat", ID: "sendMessage", Summary: "Send a message, and stream the turn", Parameters: resume, Body: chat.Request{}, Replies: events},
		{Route: "GET /ai/conversations", ID: "listConversations", Summary: "List the caller's conversations, newest first",
			Parameters: paged(), Replies: ok(store.List[chat.Summary]{})},
		{Route: "GET /ai/conversations/:id", ID: "getConversation", Summary: "Get a conversation with its messages", Replies: ok(chat.Conversation{})},
		{Route: "GET /ai/conversations/:id/events", ID: "streamEvents", Summary: "Replay a conversation's events, and follow a running turn",
			Parameters: resume, Replies: events},
		{Route: "POST /ai/conversations/:id/cancel", ID: "cancelTurn", Summary: "End the running turn", Replies: ok(chat.Summary{})},
		{Route: "DELETE /ai/conversations/:id", ID: "deleteConversation", Summary: "Delete a conversation", Replies: []openapi.Reply{{Status: http.StatusNoContent}}},
	}
}

func proposalOperations() []openapi.Operation {
	one := ok(proposal.Proposal{})
	return []openapi.Operation{
		{Route: "GET /ai/proposals", ID: "listProposals", Summary: "List proposals without their workflows, newest first",
			Parameters: paged([]openapi.Parameter{{Name: "status", Schema: openapi.Enum(append(proposalStatuses, "Open")...)}, {Name: "conversationId"}, {Name: "definitionId"}}...),
			Replies:    ok(store.List[proposal.Proposal]{})},
		{Route: "GET /ai/proposals/:id", ID: "getProposal", Summary: "Get a proposal with its workflow", Replies: one},
		{Route: "POST /ai/proposals/:id/approve", ID: "approveProposal", Summary: "Approve a validated proposal", Replies: one},
		{Route: "POST /ai/proposals/:id/reject", ID: "rejectProposal", Summary: "Reject a proposal", Body: rejection{}, Replies: one},
		{Route: "POST /ai/proposals/:id/apply", ID: "applyProposal", Summary: "Save an approved proposal as a draft", Replies: one},
		{Route: "POST /ai/proposals/:id/revert", ID: "revertProposal", Summary: "Propose to undo an applied proposal", Replies: one},
	}
}

func adminOperations() []openapi.Operation {
	return []openapi.Operation{
		{Route: "GET /ai/admin/plugins", ID: "listPlugins", Summary: "List the plugins", Parameters: paged(), Replies: ok(store.List[enablement.PluginStatus]{})},
		{Route: "PUT /ai/admin/plugins/:name", ID: "setPlugin", Summary: "Enable, disable or configure a plugin for the tenant",
			Body: enablement.Change{}, Replies: ok(enablement.PluginStatus{})},
		{Route: "PUT /ai/admin/tools/:name", ID: "setTool", Summary: "Enable or disable one tool for the tenant",
			Body: enablement.Change{}, Replies: ok(enablement.ToolStatus{})},
		{Route: "GET /ai/audit", ID: "listAudit", Summary: "List audit records, newest first", Replies: ok(store.List[audit.Item]{}),
			Parameters: paged([]openapi.Parameter{
				{Name: "type"}, {Name: "actorId"}, {Name: "conversationId"}, {Name: "proposalId"}, {Name: "from", Schema: dateTime}, {Name: "to", Schema: dateTime},
			}...)},
	}
}

// consoleOperations are whatever the console mounts.
func consoleOperations() (operations []openapi.Operation) {
	mounted := gin.New()
	console.Mount(mounted)
	for _, route := range mounted.Routes() {
		op := openapi.Operation{Route: "GET " + route.Path, Summary: "A page of the console", Public: true, Replies: okAs("text/html", "")}
		if strings.HasPrefix(route.Path, "/assets/") {
			op.Summary, op.Replies = "A file of the console", okAs("*/*", nil, openapi.Reply{Status: http.StatusNotModified})
		}
		if route.Method == http.MethodGet {
			operations = append(operations, op)
		}
	}
	return operations
}
