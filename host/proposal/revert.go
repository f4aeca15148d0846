package proposal

import (
	"context"
	"errors"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

// Revert proposes to put back what an applied update replaced.
func (s *Service) Revert(ctx context.Context, caller *auth.Caller, id string) (*Proposal, error) {
	return s.act(ctx, caller, "revert", id, []string{auth.ViewProposals, sdk.WriteDefinitions}, func(t *tenant.Tenant, r *row) (*row, error) {
		if r.Kind != Update || r.Status != Applied {
			return nil, sdk.Errorf(sdk.Conflict, "Only an applied update can be reverted. Weaver does not delete workflows.")
		}
		latest, err := t.Source.Definition(ctx, sdk.DefinitionRef{DefinitionID: r.DefinitionID})
		switch {
		case errors.Is(err, sdk.NotFound):
			return nil, errDeleted
		case err != nil:
			return nil, err
		case t.View.Revision(latest.Document) != r.AppliedRevision:
			return nil, sdk.Errorf(sdk.StaleBaseline, "The workflow has changed since the proposal was applied, and a revert would undo that too. Ask for a new change.")
		}
		reviewer, err := s.reviewer(ctx, t, caller, r.DefinitionID)
		if err != nil {
			return nil, err
		}
		renames := map[string]string{}
		for from, to := range r.Documents.Renames {
			renames[to] = from
		}
		masked := reviewer.Redactor.Definition(latest.Document, reviewer.Env.Catalog).Document
		former := redact.Relabel(r.Documents.Baseline, r.Documents.Payload, masked)
		c := &checked{tenant: t, baseline: latest, Outcome: reviewer.Stored(latest.Document, former, renames)}
		c.requireRevision(r.BaselineRevision, "The update removed or changed a hidden value, and Weaver stores none, so it cannot put the workflow back exactly.")
		c.requireWritable()
		return s.create(ctx, caller, c, Notes{Reverts: r.ID, Rationale: "Reverts the proposal " + r.ID + "."}, Origin{})
	})
}
