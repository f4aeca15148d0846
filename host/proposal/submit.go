package proposal

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

const maxNoteBytes = 16 << 10

// Origin is the call that submits a proposal.
type Origin struct {
	ConversationID, ToolCallID string
	// Typed, if set, is told the secrets that a change holds, some of which only a descriptor gives away.
	// Of a change that cannot be checked, it is told all values.
	Typed func(secrets []string)
}

// Submit checks a change and stores it for review, as Validated or Blocked.
func (s *Service) Submit(ctx context.Context, caller *auth.Caller, change sdk.Change, origin Origin) (*sdk.Receipt, error) {
	switch update := change.DefinitionID != ""; {
	case !update && caller.Limited():
		return nil, sdk.Errorf(sdk.Forbidden, "Your credential is limited to listed workflows, so it cannot propose a new one.")
	case strings.TrimSpace(change.Rationale) == "":
		return nil, sdk.Errorf(sdk.InvalidArgument, "A proposal needs a rationale that tells the reviewer what changes and why.")
	case update && change.Draft == nil && change.Operations == nil:
		return nil, sdk.Errorf(sdk.InvalidArgument, "Say what to change, with operations or a whole draft.")
	case update && change.Draft != nil && change.BaselineRevision == "":
		return nil, sdk.Errorf(sdk.InvalidArgument,
			"A whole draft replaces the workflow, so it needs the baselineRevision of a complete read. Pass that, or use operations.")
	}
	c, err := s.check(ctx, caller, change, "", origin)
	if failed, ok := errors.AsType[*workflow.OperationError](err); ok {
		return nil, sdk.Errorf(sdk.ValidationFailed, "Nothing was proposed: %v", failed)
	} else if err != nil {
		return nil, err
	}
	r, err := s.create(ctx, caller, c, Notes{Rationale: change.Rationale}, origin)
	if err != nil {
		return nil, err
	}
	p := s.present(r, caller)
	receipt := &sdk.Receipt{
		ID: p.ID, Kind: string(p.Kind), Status: string(p.Status), Summary: p.Summary, ReviewURL: p.ReviewURL,
		ValidationDiagnostics: p.ValidationDiagnostics, Warnings: p.Warnings,
	}
	if p.Kind == Update {
		receipt.Diff = p.GraphDiff
	}
	return receipt, nil
}

// create stores the redacted half of a checked change.
func (s *Service) create(ctx context.Context, caller *auth.Caller, c *checked, notes Notes, origin Origin) (*row, error) {
	t, now := c.tenant, time.Now()
	notes.Rationale = sdk.Clip(t.Redactor().Knowing(c.Typed...).Text(notes.Rationale), maxNoteBytes)
	notes.WorkflowName, notes.ValidationDiagnostics, notes.Risks, notes.GraphDiff = c.Redacted.Name(), c.Diagnostics, c.Risks, c.Diff
	r := &row{
		ID: store.NewID(), TenantID: t.Name, Kind: Create, Status: Blocked, ConversationID: origin.ConversationID,
		DefinitionID: newDefinitionID(), CreatedBy: caller.Actor,
		CreatedAt: store.TimeOf(now), ExpiresAt: store.TimeOf(now.Add(s.Config.Load().Proposals.TTL)),
		Notes: notes, Documents: documents{Payload: c.Redacted, Renames: c.Renames},
	}
	if !workflow.HasErrors(c.Diagnostics) {
		r.Status, r.ExpectedRevision = Validated, t.View.Revision(c.Raw)
	}
	if c.baseline != nil {
		r.Kind, r.DefinitionID, r.BaselineVersionID = Update, c.baseline.DefinitionID, c.baseline.ID
		r.BaselineRevision = t.View.Revision(c.baseline.Document)
		r.Documents.Baseline = t.Redactor().Definition(c.baseline.Document, catalogOf(ctx, t)).Document
		if err := r.noteReach(ctx, t.Index); err != nil {
			return nil, err
		}
	}
	entry := r.entry(audit.ProposalCreated, caller.Actor, "proposed a change", "")
	entry.ToolInvocationID = origin.ToolCallID
	if err := s.Audit.Commit(ctx, func(tx *store.Tx) error { return tx.Create(r).Error }, entry); err != nil {
		return nil, err
	}
	s.OnChange(ctx, r.TenantID, s.present(r, nil), true)
	return r, nil
}

// noteReach adds the risks that lie outside the workflow itself.
func (r *row) noteReach(ctx context.Context, idx *index.Tenant) error {
	running, err := idx.Running(ctx, index.Scope{}, r.DefinitionID)
	if err != nil {
		return err
	}
	// The number stays out, since a reviewer need not have the right to read instances.
	if running > 0 {
		r.Notes.Risks = append(r.Notes.Risks, workflow.Risk{
			Code: "running-instances", Message: "The workflow has running instances. They stay on the version that they started with.",
		})
	}
	consumers, err := idx.Consumers(ctx, index.Scope{}, r.DefinitionID)
	if r.Notes.Consumers = consumers; len(consumers) > 0 {
		r.Notes.Risks = append(r.Notes.Risks, workflow.Risk{
			Code: "consuming-workflows", Message: fmt.Sprintf("Other workflows call this one (%d), and may be affected once it is published.", len(consumers)),
		})
	}
	return err
}

// newDefinitionID has the form of Elsa's own ids. It is fixed before any write, so that a read can tell whether one landed.
func newDefinitionID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
