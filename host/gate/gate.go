// Package gate is the one way to a tool. Chat, attachments, REST, MCP and the CLI all pass
// its policy, and nobody hears an answer before its audit record is on disk.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/service"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/telemetry"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

// Gate enforces policy around the plugins.
type Gate struct {
	Config    *config.Live
	Registry  *registry.Registry
	Tenants   *tenant.Set
	Audit     *audit.Log
	Proposals *proposal.Service

	rates rates
}

// Observer hears of a call while it runs.
type Observer = service.Observer

// Request is one call of a tool.
type Request struct {
	Caller *auth.Caller
	Agent  string
	Tool   string
	// Arguments are raw: the gate redacts and checks them.
	Arguments jsontext.Value
	Fence     scope.Fence
	// Chat says that a model makes the call, in the conversation ConversationID.
	Chat           bool
	ConversationID string
	// Attached holds the kind and reference of what was attached earlier in that conversation.
	Attached []sdk.Attachment
	// CallID defaults to a new id.
	CallID   string
	Observer Observer
}

// Status is how a call ended.
type Status string

// A call is Denied if policy or scope refused it, and Failed for any other error.
const (
	Completed Status = "Completed"
	Failed    Status = "Failed"
	Denied    Status = "Denied"
)

// StatusOf returns the status of a call that ended with err.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Completed
	case slices.Contains(refusals, sdk.AsError(err).Code):
		return Denied
	default:
		return Failed
	}
}

var refusals = []sdk.Code{sdk.Unauthenticated, sdk.Forbidden, sdk.OutOfScope, sdk.ToolDisabled, sdk.RateLimited}

// Answer is a redacted, bounded result.
type Answer struct {
	ToolCallID string
	Summary    string
	// Result is the JSON of a [Result].
	Result jsontext.Value
}

// Invoke runs a tool. An error is always a redacted *sdk.Error.
func (g *Gate) Invoke(ctx context.Context, request Request) (_ *Answer, err error) {
	request.CallID = cmp.Or(request.CallID, store.NewID())
	t, err := g.Tenants.Get(request.Caller.Tenant)
	if err != nil {
		return nil, err
	}
	ctx, ended := g.observe(ctx, t.Name, request.Tool)
	defer func() { ended(err) }()
	call := &call{Request: request, tenant: t, redactor: t.Redactor(), started: time.Now()}
	tool, err := g.admit(call)
	if errors.Is(err, sdk.RateLimited) {
		call.withheld = true
		request.Arguments = nil // A flood must cost neither the work of redacting them nor their room in the audit.
	}
	arguments, argumentsErr := cleanArguments(request.Arguments, call.redactor)
	if call.tool, call.Arguments = tool, arguments; request.Observer.Started != nil {
		request.Observer.Started(summarize(call.argumentsWithout(call.given())))
	}

	if err == nil {
		err = cmp.Or(argumentsErr, call.checkArguments())
	}
	var answer *Answer
	if call.ran = err == nil; call.ran {
		session := g.session(call, slices.Concat(tool.Permissions, tool.OptionalPermissions))
		if tool.Mutability == sdk.Proposal {
			session.Proposals, session.Typed = g.Proposals, call.learn
		}
		answer, err = g.run(ctx, call, tool.Plugin, session, sdk.Request{Tool: tool.Name, Arguments: arguments}, pagingOf(tool, arguments))
	}
	if !call.reviewed && (!call.ran || tool.Mutability == sdk.Proposal) {
		call.learn(call.given())
	}
	if request.Observer.Recorded != nil {
		request.Observer.Recorded(call.Arguments, call.withheld || argumentsErr != nil)
	}
	err = call.hide(err)
	if auditErr := g.Audit.Record(ctx, call.toolEntry(tool, answer, err)); auditErr != nil {
		return nil, auditErr
	}
	return answer, err
}

// admit applies the policy. It returns the tool whenever there is one, even with a refusal.
func (g *Gate) admit(call *call) (*registry.Tool, error) {
	snapshot := g.Registry.Snapshot().For(call.tenant.Name)
	tool := snapshot.Tool(call.Tool)
	caller, err := call.Caller.Current()
	if err != nil {
		return tool, err
	}
	call.Caller = caller
	if err := cmp.Or(g.Throttle(caller), caller.Require(auth.Chat)); err != nil {
		return tool, err
	}
	p, err := g.policy(snapshot, call.tenant, caller, call.Agent)
	if err != nil {
		return tool, err
	}
	if tool == nil {
		return nil, unknownTool(snapshot, call.Tool)
	}
	return tool, p.check(tool)
}

func (g *Gate) session(call *call, declared []string) *service.Session {
	limits := g.Config.Load().Limits
	return &service.Session{
		Caller: call.Caller, Tenant: call.tenant, Declared: declared, Fence: call.Fence,
		Chat: call.Chat, ConversationID: call.ConversationID, CallID: call.CallID, Observer: call.Observer,
		Limits: sdk.Limits{MaxItems: limits.MaxItems, MaxBytes: limits.MaxResultBytes},
	}
}

// run hands a request to a plugin under the deadline, and redacts and bounds what comes back.
func (g *Gate) run(ctx context.Context, call *call, plugin *registry.Plugin, session *service.Session, request sdk.Request, paging func() sdk.Paging) (*Answer, error) {
	timeout := g.Config.Load().Plugins.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request.ID, request.Actor, request.Limits = call.CallID, call.Caller.Actor, session.Limits
	request.Settings, request.CatalogRevision = call.tenant.Grants().Settings(plugin.Name), session.CatalogRevision(ctx)

	var raw *sdk.RawResult
	lease, err := g.Registry.Acquire(ctx, plugin.Name, call.tenant.Name)
	if err == nil {
		ctx, span := telemetry.StartCall(ctx, "plugin", plugin.Name)
		raw, err = lease.Endpoint.Handle(ctx, request, session)
		span.End(err)
		lease.Release()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, sdk.Errorf(sdk.DeadlineExceeded, "The %s plugin did not answer within %s. Ask for less, or raise plugins.timeout.", plugin.Name, timeout)
	} else if err != nil {
		return nil, err
	}
	result, err := redactResult(raw, session, call.redactor)
	if err != nil {
		return nil, fmt.Errorf("the %s plugin sent a result that is not valid: %w", plugin.Name, err)
	}
	encoded, err := result.fit(session.Limits.MaxBytes, paging)
	if err != nil {
		return nil, err
	}
	return &Answer{ToolCallID: call.CallID, Summary: result.Summary, Result: encoded}, nil
}
