package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

const (
	maxErrorBytes = 4 << 10
	maxNameBytes  = 100
	// maxRecordedArguments keeps a refused caller from filling the disk; a proposal keeps its own payload.
	maxRecordedArguments = 64 << 10
)

// call is a request on its way through the gate. Its Arguments are redacted.
type call struct {
	Request
	tenant   *tenant.Tenant
	redactor *redact.Redactor
	started  time.Time
	// tool is nil if there is none of that name.
	tool *registry.Tool
	ran  bool
	// withheld says that Arguments lack something that the rules alone would not hide.
	reviewed, withheld bool
}

// hide makes any error fit for the caller and the audit. Its code may come from a plugin.
func (c *call) hide(err error) error {
	if err == nil {
		return nil
	}
	cause := sdk.AsError(err)
	return &sdk.Error{Code: sdk.Code(c.name(string(cause.Code))), Message: sdk.Clip(c.redactor.Text(cause.Message), maxErrorBytes)}
}

// name makes a name that came from outside fit for the audit.
func (c *call) name(text string) string { return sdk.Clip(c.redactor.Text(text), maxNameBytes) }

// outcome is what every viewer of the audit learns of a call.
type outcome struct {
	ToolName   string   `json:"toolName,omitzero"`
	Kind       string   `json:"kind,omitzero"`
	Plugin     string   `json:"plugin,omitzero"`
	Agent      string   `json:"agent,omitzero"`
	Status     Status   `json:"status"`
	Code       sdk.Code `json:"code,omitzero"`
	DurationMs float64  `json:"durationMs"`
}

// detail is for viewers who may read the call's data.
type detail struct {
	Arguments     jsontext.Value  `json:"arguments,omitzero"`
	ArgumentBytes int             `json:"argumentBytes,omitzero"`
	Attachment    *sdk.Attachment `json:"attachment,omitzero"`
	Error         string          `json:"error,omitzero"`
	ResultSummary string          `json:"resultSummary,omitzero"`
	Result        jsontext.Value  `json:"result,omitzero"`
}

func (c *call) describe(answer *Answer, err error) (outcome, detail) {
	o := outcome{Agent: c.name(c.Agent), Status: StatusOf(err), DurationMs: float64(time.Since(c.started).Microseconds()) / 1000}
	if err != nil {
		o.Code = sdk.AsError(err).Code
		return o, detail{Error: err.Error()}
	}
	return o, detail{ResultSummary: answer.Summary}
}

func (c *call) entry(kind audit.Type, summary string, o outcome, needs []string) audit.Entry {
	return audit.Entry{
		Type: kind, Tenant: c.tenant.Name, Actor: c.Caller.Actor, ConversationID: c.ConversationID, ToolInvocationID: c.CallID,
		Summary: summary, Data: o, Needs: needs,
	}
}

func (c *call) toolEntry(tool *registry.Tool, answer *Answer, err error) audit.Entry {
	o, d := c.describe(answer, err)
	behavior, needs := sdk.RecordInvocation, []string(nil)
	if tool == nil {
		o.ToolName = c.name(c.Tool)
	} else {
		o.ToolName, o.Plugin, behavior = tool.Name, tool.Plugin.Name, tool.AuditBehavior
		needs = c.dataPermissions(tool.Permissions, tool.OptionalPermissions)
	}
	entry := c.entry(audit.ToolInvoked, fmt.Sprintf("%s called %s: %s.", c.Caller.Actor, o.ToolName, o.Status), o, needs)
	if !c.ran || o.Status == Denied {
		entry.Type, entry.Summary = audit.ToolDenied, fmt.Sprintf("%s was refused %s: %s.", c.Caller.Actor, o.ToolName, o.Code)
	}
	if behavior == sdk.RecordNone || !c.ran && o.Code == sdk.RateLimited {
		return entry
	}
	if d.Arguments = c.Arguments; len(c.Arguments) > maxRecordedArguments {
		d.Arguments, d.ArgumentBytes = nil, len(c.Arguments)
	}
	if behavior == sdk.RecordInvocationAndResult && answer != nil {
		d.Result = answer.Result
	}
	entry.Detail = d
	return entry
}

// dataPermissions are those that a viewer needs to see what the call could read.
func (c *call) dataPermissions(required, optional []string) []string {
	needs := slices.Clone(required)
	for _, permission := range optional {
		if c.Caller.Can(permission) {
			needs = append(needs, permission)
		}
	}
	// Seeing a proposed change takes reading workflows, not writing them.
	if i := slices.Index(needs, sdk.WriteDefinitions); i >= 0 {
		needs[i] = sdk.ReadDefinitions
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}
