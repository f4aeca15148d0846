package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// minContextBytes is the least in which an attachment can be described.
const minContextBytes = 1024

// Context is a resolved attachment, redacted and bounded.
type Context struct {
	Attachment sdk.Attachment `json:"attachment"`
	// Result is the JSON of a [Result].
	Result jsontext.Value `json:"result"`
}

// Resolve turns attachments into context, all or none. It returns the fence that now holds:
// theirs, or that of the request if they draw none. Of the request it uses neither Tool nor Arguments.
func (g *Gate) Resolve(ctx context.Context, request Request, attachments []sdk.Attachment) ([]Context, scope.Fence, error) {
	if len(attachments) == 0 {
		return nil, request.Fence, nil
	}
	t, err := g.Tenants.Get(request.Caller.Tenant)
	if err != nil {
		return nil, request.Fence, err
	}
	limits := g.Config.Load().Limits
	if most := min(limits.MaxAttachments, limits.MaxContextBytes/minContextBytes); len(attachments) > most {
		return nil, request.Fence, sdk.Errorf(sdk.TooLarge, "A request may have at most %d attachments.", most)
	}
	base := call{Request: request, tenant: t, redactor: t.Redactor()}
	if attachments, err = scope.Normalize(attachments, time.Now()); err != nil {
		return nil, request.Fence, base.hide(err)
	}
	if fence := scope.FenceOf(attachments); !fence.IsZero() {
		base.Fence = fence
	}

	var resolved []Context
	var entries []audit.Entry
	room := limits.MaxContextBytes
	for i, attachment := range attachments {
		c := base
		c.CallID, c.started = store.NewID(), time.Now()
		attachment.Kind, attachment.ActivityID = c.name(attachment.Kind), c.name(attachment.ActivityID)
		attachment.ReferenceID = sdk.Clip(c.redactor.Text(attachment.ReferenceID), maxErrorBytes)
		var provider *registry.Context
		var answer *Answer
		if provider, err = g.admitAttachment(&c, attachment.Kind); err == nil {
			session := g.session(&c, slices.Concat(provider.Permissions, provider.OptionalPermissions))
			// What one attachment leaves of its share goes to those after it.
			session.Limits.MaxBytes = min(session.Limits.MaxBytes, room/(len(attachments)-i))
			answer, err = g.run(ctx, &c, provider.Plugin, session, sdk.Request{Attachment: &attachment}, nil)
		}
		err = c.hide(err)
		entries = append(entries, c.contextEntry(provider, attachment, answer, err))
		if errors.Is(err, sdk.NotFound) && slices.Contains(request.Attached, sdk.Attachment{Kind: attachment.Kind, ReferenceID: attachment.ReferenceID}) {
			answer, err = gone(err)
		}
		if err != nil {
			break
		}
		resolved, room = append(resolved, Context{attachment, answer.Result}), room-len(answer.Result)
	}
	if auditErr := g.Audit.Record(ctx, entries...); auditErr != nil {
		err = auditErr
	}
	if err != nil {
		return nil, request.Fence, err
	}
	return resolved, base.Fence, nil
}

// gone stands for an object that was deleted since it was first attached. Clients send their attachments with every message.
func gone(cause error) (*Answer, error) {
	result := Result{RawResult: sdk.RawResult{Summary: "Not found: this has been deleted since it was attached.", Warnings: []string{cause.Error()}}}
	encoded, err := result.encode()
	return &Answer{Summary: result.Summary, Result: encoded}, err
}

// builtInKinds maps an attachment kind to its family, for when that family has declared nothing.
var builtInKinds = map[string]string{
	sdk.AttachActivities: "activities", sdk.AttachDefinition: "workflows",
	sdk.AttachInstance: "runtime", sdk.AttachScope: "runtime", sdk.AttachTimeRange: "runtime",
}

func (g *Gate) admitAttachment(c *call, kind string) (*registry.Context, error) {
	if err := c.Caller.Require(auth.Chat); err != nil {
		return nil, err
	}
	snapshot := g.Registry.Snapshot()
	p, err := g.policy(snapshot, c.tenant, c.Caller, "")
	if err != nil {
		return nil, err
	}
	provider := snapshot.Context(kind)
	if family, builtIn := builtInKinds[kind]; provider == nil && builtIn {
		return nil, sdk.Errorf(sdk.PluginUnavailable, "%s attachments need the %s plugin. %s", kind, family, snapshot.Plugin(family).Unavailable())
	} else if provider == nil {
		capabilities, _ := g.Capabilities(c.Caller) // The tenant is known by now.
		return nil, sdk.Errorf(sdk.UnsupportedAttachment, "There is no attachment kind %q. Use one of: %s.",
			kind, strings.Join(capabilities.SupportedAttachmentKinds, ", "))
	}
	if reason := p.grants.Context(provider); reason != "" {
		return provider, &sdk.Error{Code: sdk.ToolDisabled, Message: reason}
	}
	if err := c.Caller.Require(provider.Permissions...); err != nil {
		return provider, err
	}
	if err := g.Throttle(c.Caller); err != nil {
		return provider, err
	}
	return provider, p.available(provider.Plugin, dataFor(provider.Permissions))
}

func (c *call) contextEntry(provider *registry.Context, attachment sdk.Attachment, answer *Answer, err error) audit.Entry {
	o, d := c.describe(answer, err)
	o.Kind, d.Attachment = attachment.Kind, &attachment
	var needs []string
	if provider != nil {
		o.Plugin, needs = provider.Plugin.Name, c.dataPermissions(provider.Permissions, provider.OptionalPermissions)
	}
	entry := c.entry(audit.ContextResolved, fmt.Sprintf("%s attached a %s.", c.Caller.Actor, o.Kind), o, needs)
	if entry.Detail = d; err != nil {
		entry.Type, entry.Summary = audit.ContextDenied, fmt.Sprintf("%s could not attach a %s: %s.", c.Caller.Actor, o.Kind, o.Code)
	}
	return entry
}
