package proposal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// markerKey is the custom property that names the last proposal saved to an Elsa server.
// Elsa rewrites what it saves, so a hash cannot show that a write landed there.
const markerKey = "weaverProposalId"

var (
	errChanged = sdk.Errorf(sdk.StaleBaseline, "The workflow has changed since this proposal was made. Ask for a new proposal on the current version.")
	errDeleted = sdk.Errorf(sdk.StaleBaseline, "The workflow has been deleted, and Weaver does not recreate it.")
)

// Apply saves an approved proposal as a draft, once. Applying an applied one writes nothing.
func (s *Service) Apply(ctx context.Context, caller *auth.Caller, id string) (*Proposal, error) {
	return s.act(ctx, caller, "apply", id, []string{auth.ApplyProposals, sdk.WriteDefinitions}, func(t *tenant.Tenant, r *row) (*row, error) {
		// A client that hangs up must not turn a write into an unknown outcome.
		ctx := context.WithoutCancel(ctx)
		// Weaver writes with a service credential, so it demands what Elsa would demand of the person.
		if err := caller.Require(scriptPermissions(r.Documents.Payload.Tree)...); err != nil {
			return nil, err
		}
		r, held, err := s.claim(ctx, t, caller, r)
		if held == nil {
			return r, err
		}
		r, err = s.write(ctx, t, caller, r, held)
		if cause, unknown := errors.AsType[*source.UnknownOutcome](err); unknown {
			return s.await(ctx, t, held, cause)
		}
		return r, err
	})
}

// write makes the one attempt of an intent. It leaves the intent only if the outcome is unknown.
func (s *Service) write(ctx context.Context, t *tenant.Tenant, caller *auth.Caller, r *row, held *intent) (*row, error) {
	defer s.writing.Delete(held.ID)
	sendCtx, cancel := context.WithDeadline(ctx, held.StartedAt.Time().Add(sendTimeout))
	defer cancel()
	c, err := s.recheck(sendCtx, t, caller, r)
	if err != nil {
		return nil, s.release(ctx, r, held, err)
	}
	if workflow.HasErrors(c.Diagnostics) {
		r.Status, r.Notes.ValidationDiagnostics = Blocked, c.Diagnostics
		if err := s.advance(ctx, r, Approved, held.remove, r.entry(audit.ProposalBlocked, caller.Actor, "found a proposal no longer valid", "")); err != nil {
			return nil, err
		}
		first := c.Diagnostics[slices.IndexFunc(c.Diagnostics, func(d workflow.Diagnostic) bool { return d.Severity == workflow.Error })]
		return nil, sdk.Errorf(sdk.ValidationFailed, "The proposal no longer passes validation, so it is now blocked and nothing was written. %s", first.Message)
	}

	doc := c.Raw.Clone()
	doc.Tree.Set("definitionId", jsontree.NewString(r.DefinitionID))
	if !t.Source.Status().Local {
		if !doc.Tree.Get("customProperties").Is(jsontree.Object) {
			doc.Tree.Set("customProperties", jsontree.NewObject())
		}
		doc.Tree.Get("customProperties").Set(markerKey, jsontree.NewString(r.ID))
	}
	saved, err := t.Source.Save(sendCtx, doc)
	if _, unknown := errors.AsType[*source.UnknownOutcome](err); unknown {
		s.Log.Warn("a save was not answered", "tenant", t.Name, "proposal", r.ID, "error", err)
		return nil, err
	} else if err != nil {
		return nil, s.release(ctx, r, held, err)
	}
	// The reply to a save may echo what was sent; a read shows what was kept.
	if kept, err := t.Source.Definition(sendCtx, sdk.DefinitionRef{VersionID: saved.ID}); err == nil && r.landedIn(t, kept) {
		saved = kept
	}
	return s.finish(ctx, t, r, held, saved)
}

// recheck reads the workflow afresh, and restores the hidden values from that same read.
func (s *Service) recheck(ctx context.Context, t *tenant.Tenant, caller *auth.Caller, r *row) (*checked, error) {
	reviewer, err := s.reviewer(ctx, t, caller, r.DefinitionID)
	if err != nil {
		return nil, err
	}
	latest, err := t.Source.Definition(ctx, sdk.DefinitionRef{DefinitionID: r.DefinitionID})
	switch absent := errors.Is(err, sdk.NotFound); {
	case absent && r.Kind == Update:
		return nil, errDeleted
	case absent:
	case err != nil:
		return nil, err
	case r.Kind == Create:
		return nil, sdk.Errorf(sdk.Conflict, "A workflow with the id %q already exists, and Weaver does not overwrite it.", r.DefinitionID)
	case t.View.Revision(latest.Document) != r.BaselineRevision:
		return nil, errChanged
	}
	c := &checked{tenant: t, baseline: latest, Outcome: reviewer.Stored(documentOf(latest), r.Documents.Payload, r.Documents.Renames)}
	c.requireRevision(r.ExpectedRevision, "The redaction rules have changed, so the hidden values cannot be put back as they were reviewed. Ask for a new proposal.")
	c.requireWritable()
	return c, nil
}

// landedIn reports whether a version is the one that the proposal wrote.
func (r *row) landedIn(t *tenant.Tenant, version *source.Definition) bool {
	return version.Document.Tree.Get("customProperties", markerKey).Str() == r.ID || t.View.Revision(version.Document) == r.ExpectedRevision
}

// refreshTimeout bounds the wait for searches to see an applied workflow; a later sync catches up anyway.
const refreshTimeout = 2 * time.Second

// finish records that the write of an intent landed.
func (s *Service) finish(ctx context.Context, t *tenant.Tenant, r *row, held *intent, saved *source.Definition) (*row, error) {
	catalog := catalogOf(ctx, t)
	kept := t.Redactor().Definition(saved.Document, catalog).Document
	r.Status, r.AppliedBy, r.AppliedAt, r.AppliedRevision = Applied, held.ActorID, store.Now(), t.View.Revision(saved.Document)
	r.Notes.Workflow = &Written{DefinitionID: r.DefinitionID, VersionID: saved.ID, Version: saved.Version}
	if r.Notes.Dropped = dropped(workflow.Compare(r.Documents.Payload, kept, catalog, nil)); len(r.Notes.Dropped) > 0 {
		r.Notes.Risks = slices.Insert(r.Notes.Risks, 0, workflow.Risk{
			Code: "dropped-on-save", Message: "Elsa did not keep all that was sent: " + strings.Join(r.Notes.Dropped, "; ") + ".",
		})
	}
	refreshCtx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if err := t.Index.Refresh(refreshCtx, r.DefinitionID); err != nil {
		s.Log.Debug("the index will see an applied workflow at its next sync", "error", err)
	}
	err := s.advance(ctx, r, Approved, held.remove, r.entry(audit.ProposalApplied, held.ActorID, "applied a proposal", ""))
	if errors.Is(err, errOvertaken) {
		return s.load(s.DB.Read(ctx), r.ID) // Another reader saw it land first.
	}
	return r, err
}

// scriptPermissions returns those that Elsa demands for saving a workflow with this content.
func scriptPermissions(node *jsontree.Node) (needs []string) {
	switch strings.TrimPrefix(strings.ToLower(node.Get("type").Str()), "elsa.run") {
	case "csharp":
		needs = append(needs, "exec:csharp-expressions")
	case "python":
		needs = append(needs, "exec:python-expressions")
	}
	// Elsa reads JSON inside strings too, such as the original of an activity that is not installed.
	if text := strings.TrimSpace(node.Str()); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		if inner, err := jsontree.ParseFile([]byte(text)); err == nil {
			needs = append(needs, scriptPermissions(inner)...)
		}
	}
	for _, item := range node.List() {
		needs = append(needs, scriptPermissions(item)...)
	}
	for _, member := range node.Fields() {
		needs = append(needs, scriptPermissions(member.Value)...)
	}
	return needs
}
