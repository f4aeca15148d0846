package proposal

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

const (
	// sendTimeout is how long after its start an intent may still send its write.
	sendTimeout = 30 * time.Second
	// landingTime is how long after that a write may still land. Only then does its absence prove anything.
	landingTime = 30 * time.Second
	// patience is how long a request waits for an outcome.
	patience = 5 * time.Second
)

// intent is committed before the read that a write depends on, and removed when the outcome
// is known. So writes to one workflow take turns, across hosts, and none is sent twice.
type intent struct {
	TenantID     string
	DefinitionID string
	ID           string `gorm:"primaryKey"`
	ProposalID   string
	ActorID      string
	HostID       string
	StartedAt    store.Time
}

func (intent) TableName() string { return "apply_intents" }

// remove ends the proposal's intent, which by now may be a later one than i: none may outlive its proposal's approval.
func (i *intent) remove(tx *store.Tx) error {
	return tx.Where("proposal_id = ?", i.ProposalID).Delete(&intent{}).Error
}

var errBusy = sdk.Errorf(sdk.Conflict,
	"A write to this workflow is under way, or was sent and never answered. Weaver finds out by reading and never writes twice. Apply again in a minute.")

// claim returns an intent for an approved proposal, after waiting out any other for its workflow.
// If the proposal turns out to be applied, it returns that and no intent.
func (s *Service) claim(ctx context.Context, t *tenant.Tenant, caller *auth.Caller, r *row) (_ *row, held *intent, err error) {
	err = poll(func() error {
		var other intent
		if err := s.DB.Read(ctx).Take(&other, "tenant_id = ? AND definition_id = ?", r.TenantID, r.DefinitionID).Error; err == nil {
			if err := s.settle(ctx, t, &other); err != nil && r.Status == Approved {
				return err
			}
		} else if !errors.Is(err, gorm.ErrRecordNotFound) {
			return s.DB.Failed(err)
		}
		current, err := s.load(s.DB.Read(ctx), r.ID)
		if err != nil {
			return err
		}
		switch r = current; r.status() {
		case Applied:
			return nil
		case Approved:
			held, err = s.begin(ctx, caller, r)
			return err
		case Validated:
			return sdk.Errorf(sdk.Conflict, "The proposal has not been approved. Approve it first.")
		default:
			return sdk.Errorf(sdk.Conflict, "The proposal is %s; only an Approved one can be applied.", r.status())
		}
	})
	return r, held, err
}

// begin commits an intent, or fails with errBusy.
func (s *Service) begin(ctx context.Context, caller *auth.Caller, r *row) (*intent, error) {
	held := &intent{
		TenantID: r.TenantID, DefinitionID: r.DefinitionID, ID: store.NewID(), ProposalID: r.ID,
		ActorID: caller.Actor, HostID: s.Audit.HostID(), StartedAt: store.Now(),
	}
	s.writing.Store(held.ID, true)
	err := s.Audit.Commit(ctx, func(tx *store.Tx) error {
		if err := lock(tx, r.ID, Approved); errors.Is(err, errOvertaken) {
			return errBusy
		} else if err != nil {
			return err
		}
		added := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(held)
		if added.Error == nil && added.RowsAffected == 0 {
			return errBusy
		}
		return added.Error
	}, r.entry(audit.ProposalApplying, caller.Actor, "began to apply a proposal", ""))
	if err != nil {
		s.writing.Delete(held.ID)
		return nil, err
	}
	return held, nil
}

// release ends an intent that wrote nothing, and returns cause.
func (s *Service) release(ctx context.Context, r *row, held *intent, cause error) error {
	entry := r.entry(audit.ProposalFailed, held.ActorID, "tried to apply a proposal, and nothing was written", "")
	entry.Data = event{Kind: r.Kind, Status: r.Status, Code: sdk.AsError(cause).Code}
	err := s.Audit.Commit(ctx, func(tx *store.Tx) error {
		if gone := tx.Delete(held); gone.Error != nil || gone.RowsAffected > 0 {
			return gone.Error
		}
		return errOvertaken
	}, entry)
	if err != nil && !errors.Is(err, errOvertaken) {
		return err
	}
	return cause
}

var errNotLanded = sdk.Errorf(sdk.SourceUnavailable, "The write was not answered and did not land. It is safe to apply again.")

// settle finds out by reading what became of an intent. It fails with errBusy while that cannot be known.
func (s *Service) settle(ctx context.Context, t *tenant.Tenant, held *intent) error {
	if _, sending := s.writing.Load(held.ID); sending {
		return errBusy
	}
	// A file is written or not by the time its writer has ended. Both are judged before the read.
	over := t.Source.Status().Local && held.HostID == s.Audit.HostID() || time.Since(held.StartedAt.Time()) > sendTimeout+landingTime
	r, err := s.load(s.DB.Read(ctx), held.ProposalID)
	if err != nil || r.Status != Approved {
		return err // An intent ends together with its proposal's approval.
	}
	latest, err := t.Source.Definition(ctx, sdk.DefinitionRef{DefinitionID: held.DefinitionID})
	switch {
	case err != nil && !errors.Is(err, sdk.NotFound):
		return errBusy
	case err == nil && r.landedIn(t, latest):
		_, err = s.finish(ctx, t, r, held, latest)
		return err
	case !over:
		return errBusy
	}
	if err := s.release(ctx, r, held, errNotLanded); !errors.Is(err, errNotLanded) {
		return err
	}
	return nil
}

// await waits a little for the outcome of a write that was not confirmed, for the given cause.
func (s *Service) await(ctx context.Context, t *tenant.Tenant, held *intent, cause error) (*row, error) {
	if err := poll(func() error { return s.settle(ctx, t, held) }); errors.Is(err, errBusy) {
		return nil, sdk.Errorf(sdk.DeadlineExceeded,
			"The write was not confirmed, and a read does not show it yet. Weaver keeps checking and never writes twice. "+
				"Apply again in a minute to learn the outcome. The cause: %v", cause)
	} else if err != nil {
		return nil, err
	}
	r, err := s.load(s.DB.Read(ctx), held.ProposalID)
	if err == nil && r.Status != Applied {
		err = errNotLanded
	}
	return r, err
}

// poll repeats try while it fails with errBusy and patience lasts.
func poll(try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		if err := try(); !errors.Is(err, errBusy) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Run settles the writes that a crash or a timeout left open, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for {
		var intents []intent
		if err := s.DB.Read(ctx).Find(&intents).Error; err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot look for unsettled writes", "error", err)
		}
		for _, held := range intents {
			t, err := s.Tenants.Get(held.TenantID)
			if err == nil {
				err = s.settle(ctx, t, &held)
			}
			if err != nil {
				s.Log.Debug("a write is still unsettled", "proposal", held.ProposalID, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
	}
}
