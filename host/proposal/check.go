package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/review"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// Diagnostic codes that only the host can find.
const (
	codeOperationFailed = "operation-failed"
	codeReadOnly        = "read-only-workflow"
	codeNotRestorable   = "not-restorable"
)

// checked is a change after review. Its baseline and its outcome's Raw hold secrets, and stay in memory.
type checked struct {
	tenant   *tenant.Tenant
	baseline *source.Definition // Nil for a new workflow.
	*review.Outcome
}

// Validate checks a change and stores nothing.
func (s *Service) Validate(ctx context.Context, caller *auth.Caller, change sdk.Change, origin Origin) (*sdk.Review, error) {
	c, err := s.check(ctx, caller, change, change.Draft.Get("definitionId").Str(), origin)
	if failed, ok := errors.AsType[*workflow.OperationError](err); ok {
		return &sdk.Review{Diagnostics: []workflow.Diagnostic{{
			Code: codeOperationFailed, Severity: workflow.Error, Message: failed.Error(), Path: fmt.Sprintf("$.operations[%d]", failed.Index),
		}}}, nil
	} else if err != nil {
		return nil, err
	}
	verdict := &sdk.Review{Valid: !workflow.HasErrors(c.Diagnostics), Diagnostics: c.Diagnostics, Risks: c.Risks}
	if c.baseline != nil {
		verdict.Diff = c.Diff // That of a new workflow would only repeat the draft.
	}
	return verdict, nil
}

// check reviews a change against the latest version. For a draft alone, copyOf names the
// workflow that it stands for, if any, whose routes it may then share.
func (s *Service) check(ctx context.Context, caller *auth.Caller, change sdk.Change, copyOf string, origin Origin) (*checked, error) {
	t, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return nil, err
	}
	c := &checked{tenant: t}
	if origin.Typed != nil {
		defer func() { origin.Typed(c.mayBeSecret(change)) }()
	}
	switch {
	case change.Draft != nil && len(change.Operations) > 0:
		return nil, sdk.Errorf(sdk.InvalidArgument, "Send either operations or a whole draft, not both.")
	case change.DefinitionID != "":
		if c.baseline, err = baselineOf(ctx, t, caller, change); err != nil {
			return nil, err
		}
		copyOf = change.DefinitionID
	case change.Draft == nil:
		return nil, sdk.Errorf(sdk.InvalidArgument, "Send a draft for a new workflow, or the definitionId of the workflow to change.")
	}
	reviewer, err := s.reviewer(ctx, t, caller, copyOf)
	if err != nil {
		return nil, err
	}
	c.Outcome, err = reviewer.Change(documentOf(c.baseline), workflow.Change{Draft: change.Draft, Operations: change.Operations})
	if _, failed := errors.AsType[*workflow.OperationError](err); failed {
		return nil, err
	} else if err != nil {
		return nil, sdk.Errorf(sdk.InvalidArgument, "The draft cannot be read: %v", err)
	}
	c.requireWritable()
	return c, nil
}

// mayBeSecret returns the secrets that the review found in a change, and the values that it never saw.
func (c *checked) mayBeSecret(change sdk.Change) []string {
	written := jsontree.NewArray(append([]*jsontree.Node{change.Draft}, change.Operations...)...)
	if c.Outcome == nil {
		return redact.Given(written)
	}
	return slices.Concat(c.Typed, redact.Dropped(written, c.Edited.Tree))
}

func baselineOf(ctx context.Context, t *tenant.Tenant, caller *auth.Caller, change sdk.Change) (*source.Definition, error) {
	ref := sdk.DefinitionRef{DefinitionID: change.DefinitionID}
	if !caller.MayKnow(ref.DefinitionID) {
		return nil, source.DefinitionNotFound(ref)
	}
	latest, err := t.Source.Definition(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case change.BaselineVersionID != "" && change.BaselineVersionID != latest.ID:
		return nil, sdk.Errorf(sdk.StaleBaseline, "The latest version of the workflow is %q (version %d), not the one you named. Read it again and redo the change.", latest.ID, latest.Version)
	case change.BaselineRevision != "" && change.BaselineRevision != t.View.Revision(latest.Document):
		return nil, sdk.Errorf(sdk.StaleBaseline, "The workflow has changed since you read that revision. Read it again and redo the change.")
	}
	return latest, nil
}

func documentOf(definition *source.Definition) *workflow.Document {
	if definition == nil {
		return nil
	}
	return definition.Document
}

// reviewer gathers what validating the workflow definitionID takes.
func (s *Service) reviewer(ctx context.Context, t *tenant.Tenant, caller *auth.Caller, definitionID string) (review.Reviewer, error) {
	catalog, err := t.View.Catalog(ctx)
	if err == nil {
		err = t.WaitIndexed(ctx)
	}
	if err != nil {
		return review.Reviewer{}, err
	}
	// A clash names the other workflow, so only those count that the caller may read.
	var routes []workflow.Route
	if caller.Can(sdk.ReadDefinitions) {
		routes, err = t.Index.Routes(ctx, index.Scope{Allowed: caller.DefinitionIDs})
	}
	routes = slices.DeleteFunc(slices.Clone(routes), func(r workflow.Route) bool { return r.DefinitionID == definitionID })
	env := validate.Env{Catalog: catalog.Catalog, Routes: routes}
	return review.Reviewer{Redactor: t.Redactor(), Env: env}, err
}

func (c *checked) requireWritable() {
	if c.baseline == nil {
		return
	}
	if err := source.CheckWritable(c.baseline.DefinitionSummary); err != nil {
		c.block(codeReadOnly, err.Error())
	}
}

// requireRevision blocks an outcome whose raw content is not exactly what is expected, unless it is blocked already.
func (c *checked) requireRevision(expected, message string) {
	if !workflow.HasErrors(c.Diagnostics) && c.tenant.View.Revision(c.Raw) != expected {
		c.block(codeNotRestorable, message)
	}
}

func (c *checked) block(code, message string) {
	c.Diagnostics = slices.Insert(c.Diagnostics, 0, workflow.Diagnostic{Code: code, Severity: workflow.Error, Message: message, Path: "$"})
}
