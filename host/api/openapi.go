package api

import (
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/openapi"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

func (s *Server) openAPI(c *gin.Context) {
	s.send(c, http.StatusOK, document())
}

// document is encoded once, at the first request for it.
var document = sync.OnceValue(func() *jsontree.Node {
	tree, err := jsontree.From(openapi.API{
		Info: openapi.Info{
			Title: "Weaver", Version: sdk.BuildVersion(),
			Description: "An AI copilot for Elsa Workflows 3. The schema of an event stream is that of each event's data. " +
				"The routes under /ai are also served below Elsa's API path, for Elsa Studio.",
		},
		Operations: operations(), Components: components(),
		Encoded: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[time.Time](): dateTime, reflect.TypeFor[store.Time](): dateTime,
			reflect.TypeFor[jsontext.Value](): {}, reflect.TypeFor[jsontree.Node](): {}, reflect.TypeFor[chat.JSON](): {},
			reflect.TypeFor[workflow.Document](): {Type: "object", Description: "A workflow definition in Elsa's JSON, redacted."},
		},
		SignedIn: []openapi.Parameter{{Name: "tenant", Description: "For an operator, the tenant to act on."}},
		Failure:  openapi.Reply{MediaType: "application/problem+json", Shape: problem{}},
	}.Document())
	if err != nil {
		panic(err)
	}
	return tree
})

var (
	dateTime  = &jsonschema.Schema{Type: "string", Format: "date-time"}
	anyObject = &jsonschema.Schema{Type: "object"}

	proposalStatuses = []proposal.Status{proposal.Validated, proposal.Blocked, proposal.Approved, proposal.Applied, proposal.Rejected, proposal.Expired}
)

// toolReply is [invoked] with its result spelled out.
type toolReply struct {
	invoked
	gate.Result
}

type fields = map[string]openapi.Shape

func components() []openapi.Component {
	refined := func(name string, of any, exactly fields) openapi.Component {
		return openapi.Component{Name: name, Type: of, Shape: openapi.Refined{Struct: of, Fields: exactly}}
	}
	event := func(data openapi.Shape, types ...chat.EventType) openapi.Shape {
		return openapi.Refined{Struct: chat.Event{}, Fields: fields{"type": openapi.Enum(types...), "data": data}}
	}
	return []openapi.Component{
		{Name: "Problem", Type: problem{}},
		{Name: "Health", Type: health{}},
		{Name: "Identity", Type: identity{}},
		{Name: "Capabilities", Type: capabilities{}},

		refined("Tool", gate.Tool{}, fields{"schema": anyObject}),
		{Name: "Mutability", Type: sdk.ReadOnly, Shape: openapi.Enum(sdk.ReadOnly, sdk.Proposal, sdk.Administrative)},
		{Name: "DangerLevel", Type: sdk.Low, Shape: openapi.Enum(sdk.Low, sdk.Medium, sdk.High, sdk.Critical)},
		{Name: "ToolReply", Type: toolReply{}},
		{Name: "ToolResult", Type: gate.Result{}},
		{Name: "Evidence", Type: sdk.Evidence{}},

		{Name: "ConversationSummary", Type: chat.Summary{}},
		refined("Conversation", chat.Conversation{}, fields{"scope": scope.Fence{}}),
		refined("Message", chat.Message{}, fields{"error": ""}),
		{Name: "Usage", Type: chat.Usage{}},
		{Name: "Event", Type: chat.Event{}, Shape: openapi.OneOf{
			event(chat.StartData{}, chat.ConversationStarted),
			event(chat.TextData{}, chat.AssistantDelta, chat.AssistantCompleted),
			event(openapi.Refined{Struct: chat.ToolData{}, Fields: fields{"output": gate.Result{}}}, chat.ToolStarted, chat.ToolProgress, chat.ToolResult),
			event(chat.ProposalData{}, chat.ProposalCreated, chat.ProposalUpdated),
			event(chat.EndData{}, chat.ConversationCompleted, chat.ConversationError),
		}},

		{Name: "Proposal", Type: proposal.Proposal{}},
		{Name: "ProposalKind", Type: proposal.Create, Shape: openapi.Enum(proposal.Create, proposal.Update)},
		{Name: "ProposalStatus", Type: proposal.Validated, Shape: openapi.Enum(proposalStatuses...)},
		{Name: "Diagnostic", Type: workflow.Diagnostic{}},
		{Name: "Severity", Type: workflow.Error, Shape: openapi.Enum(workflow.Error, workflow.Warning, workflow.Information)},
		{Name: "Graph", Type: workflow.Graph{}},
		{Name: "Connection", Type: workflow.Connection{}},
		{Name: "Diff", Type: workflow.Diff{}},
		{Name: "ValueChange", Type: workflow.ValueChange{}},

		{Name: "Plugin", Type: enablement.PluginStatus{}},
		{Name: "PluginState", Type: registry.Running, Shape: openapi.Enum(
			registry.Starting, registry.Running, registry.Idle, registry.Restarting, registry.CrashLoop, registry.Failed, registry.Missing)},
		{Name: "ToolStatus", Type: enablement.ToolStatus{}},
		refined("AuditRecord", audit.Item{}, fields{"data": anyObject}),
	}
}
