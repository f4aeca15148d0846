package proposal

import (
	"context"
	"slices"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

// act runs one of a person's actions on a proposal, and records it if it is refused.
func (s *Service) act(ctx context.Context, caller *auth.Caller, action, id string, needs []string, do func(*tenant.Tenant, *row) (*row, error)) (*Proposal, error) {
	t, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return nil, err
	}
	var before, after *row
	if err = caller.Require(needs...); err == nil {
		before, err = s.load(s.visible(ctx, caller), id)
	}
	if err == nil {
		after, err = do(t, before)
	}
	if err == nil {
		return s.presentWhole(after, caller), nil
	}

	cause := sdk.AsError(err)
	cause = &sdk.Error{Code: cause.Code, Message: t.Redactor().Text(cause.Message)}
	entry := audit.Entry{
		Type: audit.ProposalDenied, Tenant: t.Name, Actor: caller.Actor, Summary: caller.Actor + " could not " + action + " a proposal: " + string(cause.Code) + ".",
		Data: event{Action: action, Code: cause.Code}, Detail: eventDetail{Reason: cause.Message}, Needs: []string{sdk.ReadDefinitions},
	}
	if store.IsID(id) {
		entry.ProposalID = id
	}
	if before != nil {
		entry.ConversationID = before.ConversationID
	}
	if err := s.Audit.Record(ctx, entry); err != nil {
		return nil, err
	}
	return nil, cause
}

// Approve lets a validated proposal be applied.
func (s *Service) Approve(ctx context.Context, caller *auth.Caller, id string) (*Proposal, error) {
	return s.act(ctx, caller, "approve", id, []string{auth.ApproveProposals}, func(t *tenant.Tenant, r *row) (*row, error) {
		switch status := r.status(); {
		case status == Blocked:
			return nil, sdk.Errorf(sdk.ValidationFailed, "The proposal is blocked by the errors in its validationDiagnostics. Ask for a corrected one.")
		case status != Validated:
			return nil, sdk.Errorf(sdk.Conflict, "The proposal is %s; only a Validated one can be approved.", status)
		case t.Config.RequireSecondReviewer && r.CreatedBy == caller.Actor:
			return nil, sdk.Errorf(sdk.Forbidden, "This tenant requires a second person. Ask someone else to approve your proposal.")
		}
		r.Status, r.ReviewedBy, r.ReviewedAt = Approved, caller.Actor, store.Now()
		return r, s.advance(ctx, r, Validated, nil, r.entry(audit.ProposalApproved, caller.Actor, "approved a proposal", ""))
	})
}

// Reject closes a proposal that has not been applied.
func (s *Service) Reject(ctx context.Context, caller *auth.Caller, id, reason string) (*Proposal, error) {
	return s.act(ctx, caller, "reject", id, []string{auth.ApproveProposals}, func(t *tenant.Tenant, r *row) (*row, error) {
		from := r.status()
		if !slices.Contains(open, from) {
			return nil, sdk.Errorf(sdk.Conflict, "The proposal is %s, so it cannot be rejected.", from)
		}
		r.Status, r.ReviewedBy, r.ReviewedAt = Rejected, caller.Actor, store.Now()
		r.Notes.RejectionReason = sdk.Clip(t.Redactor().Text(reason), maxNoteBytes)
		noWrite := func(tx *store.Tx) error {
			var writes int64
			if err := tx.Model(&intent{}).Where("proposal_id = ?", r.ID).Count(&writes).Error; err != nil || writes == 0 {
				return err
			}
			return sdk.Errorf(sdk.Conflict, "The proposal is being applied, and may already be written. Wait for the outcome.")
		}
		return r, s.advance(ctx, r, from, noWrite, r.entry(audit.ProposalRejected, caller.Actor, "rejected a proposal", r.Notes.RejectionReason))
	})
}

// errOvertaken says that someone else changed a proposal's status first.
var errOvertaken = sdk.Errorf(sdk.Conflict, "Someone else has just acted on the proposal. Read it again.")

// advance stores r's new status if it still has the status from, together with also and the record.
func (s *Service) advance(ctx context.Context, r *row, from Status, also func(*store.Tx) error, entry audit.Entry) error {
	err := s.Audit.Commit(ctx, func(tx *store.Tx) error {
		if err := lock(tx, r.ID, from); err != nil {
			return err
		}
		err := tx.Model(r).Select("status", "reviewed_by", "reviewed_at", "applied_by", "applied_at", "applied_revision", "notes").Updates(r).Error
		if err == nil && also != nil {
			err = also(tx)
		}
		return err
	}, entry)
	if err == nil {
		s.OnChange(ctx, r.TenantID, s.present(r, nil), false)
	}
	return err
}

// lock holds a proposal's row until the transaction ends, provided that it has the given status.
func lock(tx *store.Tx, id string, status Status) error {
	touched := tx.Model(&row{}).Where("id = ? AND status = ?", id, status).Update("status", status)
	if touched.Error == nil && touched.RowsAffected == 0 {
		return errOvertaken
	}
	return touched.Error
}
