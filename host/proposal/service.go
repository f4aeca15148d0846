package proposal

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"gorm.io/gorm"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// Service runs the lifecycle. Each method authorises its caller and audits what it changes.
type Service struct {
	Config  *config.Live
	DB      *store.DB
	Audit   *audit.Log
	Tenants *tenant.Set
	Log     hclog.Logger
	// OnChange hears of each new status, the first included, once it is on disk.
	OnChange func(ctx context.Context, tenant string, changed *Proposal, created bool)

	// writing holds the ids of the intents whose writes this process is still sending.
	writing sync.Map
}

// row is a stored proposal.
type row struct {
	ID                string
	TenantID          string
	Kind              Kind
	Status            Status
	ConversationID    string
	DefinitionID      string
	BaselineVersionID string
	// The revisions are keyed hashes of raw content: before, as proposed, and as the source kept it.
	BaselineRevision string
	ExpectedRevision string
	AppliedRevision  string
	CreatedBy        string
	CreatedAt        store.Time `gorm:"autoCreateTime:false"`
	ExpiresAt        store.Time
	ReviewedBy       string
	ReviewedAt       store.Time
	AppliedBy        string
	AppliedAt        store.Time
	Notes            Notes     `gorm:"serializer:jsontree"`
	Documents        documents `gorm:"serializer:jsontree"`
}

func (row) TableName() string { return "proposals" }

func (r *row) status() Status {
	if slices.Contains(open, r.Status) && r.ExpiresAt <= store.Now() {
		return Expired
	}
	return r.Status
}

// present shows a row to a caller who may know of it; a nil caller knows no other workflow.
func (s *Service) present(r *row, caller *auth.Caller) *Proposal {
	p := &Proposal{
		ID: r.ID, Kind: r.Kind, Status: r.status(), ConversationID: r.ConversationID, BaselineVersionID: r.BaselineVersionID,
		ReviewURL: s.Config.Load().PublicURL + "/proposals/" + url.PathEscape(r.ID), Notes: r.Notes,
		CreatedBy: r.CreatedBy, CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt,
		ReviewedBy: r.ReviewedBy, ReviewedAt: r.ReviewedAt, AppliedBy: r.AppliedBy, AppliedAt: r.AppliedAt,
	}
	if r.Kind == Update {
		p.BaselineWorkflowDefinitionID = r.DefinitionID
	}
	p.Consumers = slices.DeleteFunc(slices.Clone(p.Consumers), func(id string) bool { return caller == nil || !caller.MayKnow(id) })
	for _, risk := range p.Risks {
		p.Warnings = append(p.Warnings, risk.Message)
	}
	p.Summary = p.summary()
	return p
}

// presentWhole adds the workflow and its graphs.
func (s *Service) presentWhole(r *row, caller *auth.Caller) *Proposal {
	p := s.present(r, caller)
	p.WorkflowPayload, p.GraphPreview = r.Documents.Payload, r.Documents.Payload.Graph()
	if baseline := r.Documents.Baseline; baseline != nil {
		p.BaselineGraph = baseline.Graph()
	}
	return p
}

// visible selects the proposals that a caller may know of: its tenant's, for workflows that it may read.
func (s *Service) visible(ctx context.Context, caller *auth.Caller) *gorm.DB {
	query := s.DB.Read(ctx).Where("tenant_id = ?", caller.Tenant)
	if !caller.Can(sdk.ReadDefinitions) {
		return query.Where("1 = 0")
	}
	if caller.Limited() {
		return query.Where("definition_id IN ?", caller.DefinitionIDs)
	}
	return query
}

func (s *Service) load(query *gorm.DB, id string) (*row, error) {
	r, err := new(row), gorm.ErrRecordNotFound
	if store.IsID(id) {
		err = query.Take(r, "id = ?", id).Error
	}
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, sdk.Errorf(sdk.NotFound, "There is no such proposal among those for workflows that you may read.")
	}
	return r, s.DB.Failed(err)
}

// staleCheckTimeout keeps a slow source from holding up a review.
const staleCheckTimeout = 3 * time.Second

// Get returns a proposal, with how its workflow has changed since if it is still open.
func (s *Service) Get(ctx context.Context, caller *auth.Caller, id string) (*Proposal, error) {
	if err := caller.Require(auth.ViewProposals); err != nil {
		return nil, err
	}
	r, err := s.load(s.visible(ctx, caller), id)
	if err != nil {
		return nil, err
	}
	p := s.presentWhole(r, caller)
	if t, err := s.Tenants.Get(r.TenantID); err == nil && r.Kind == Update && slices.Contains(open, p.Status) {
		ctx, cancel := context.WithTimeout(ctx, staleCheckTimeout)
		defer cancel()
		p.Stale = staleness(ctx, t, r)
	}
	return p, nil
}

// staleness is nil where the baseline is unchanged, or the source cannot say. Apply checks for itself.
func staleness(ctx context.Context, t *tenant.Tenant, r *row) *Staleness {
	latest, err := t.View.Definition(ctx, sdk.DefinitionRef{DefinitionID: r.DefinitionID})
	switch {
	case errors.Is(err, sdk.NotFound):
		return &Staleness{Reason: errDeleted.Error()}
	case err != nil || latest.Revision == r.BaselineRevision:
		return nil
	}
	stale := &Staleness{Reason: errChanged.Error(), Diff: workflow.Compare(r.Documents.Baseline, latest.Document, catalogOf(ctx, t), nil)}
	switch {
	case bytes.Equal(r.Documents.Baseline.Content(), latest.Document.Content()):
		stale.Reason += " Only a hidden value changed."
	case stale.Diff.IsEmpty():
		stale.Reason += " Its layout changed, and perhaps a hidden value."
	}
	return stale
}

// catalogOf is for diffs, which can do without a catalog.
func catalogOf(ctx context.Context, t *tenant.Tenant) *workflow.Catalog {
	if catalog, err := t.View.Catalog(ctx); err == nil {
		return catalog.Catalog
	}
	return nil
}

// Filter selects proposals; all that is set must match.
type Filter struct {
	Status                       Status
	ConversationID, DefinitionID string
}

// List returns proposals without their workflows, newest first.
func (s *Service) List(ctx context.Context, caller *auth.Caller, filter Filter, window store.Window) (list store.List[*Proposal], err error) {
	if err := caller.Require(auth.ViewProposals); err != nil {
		return list, err
	}
	query := s.visible(ctx, caller).Omit("documents").Where(&row{ConversationID: filter.ConversationID, DefinitionID: filter.DefinitionID})
	switch status := filter.Status; {
	case status == Expired:
		query = query.Where("status IN ? AND expires_at <= ?", open, store.Now())
	case status == "Open":
		query = query.Where("status IN ? AND expires_at > ?", open, store.Now())
	case slices.Contains(open, status):
		query = query.Where("status = ? AND expires_at > ?", status, store.Now())
	case status == Applied || status == Rejected:
		query = query.Where("status = ?", status)
	case status != "":
		return list, sdk.Errorf(sdk.InvalidArgument, "status must be Validated, Blocked, Approved, Applied, Rejected or Expired, or Open for the first three.")
	}
	return store.Newest(s.DB, query, window, func(r *row) (string, *Proposal, error) { return r.ID, s.present(r, caller), nil })
}

// event is the data of an audit record.
type event struct {
	Kind   Kind     `json:"kind,omitzero"`
	Status Status   `json:"status,omitzero"`
	Action string   `json:"action,omitzero"`
	Code   sdk.Code `json:"code,omitzero"`
}

// eventDetail is for viewers who may read workflows.
type eventDetail struct {
	DefinitionID     string   `json:"definitionId,omitzero"`
	BaselineRevision string   `json:"baselineRevision,omitzero"`
	ExpectedRevision string   `json:"expectedRevision,omitzero"`
	Reason           string   `json:"reason,omitzero"`
	Workflow         *Written `json:"workflow,omitzero"`
	Dropped          []string `json:"dropped,omitempty"`
}

func (r *row) entry(kind audit.Type, actor, did, reason string) audit.Entry {
	return audit.Entry{
		Type: kind, Tenant: r.TenantID, Actor: actor, ConversationID: r.ConversationID, ProposalID: r.ID,
		Summary: actor + " " + did + ".", Data: event{Kind: r.Kind, Status: r.Status}, Needs: []string{sdk.ReadDefinitions},
		Detail: eventDetail{
			DefinitionID: r.DefinitionID, BaselineRevision: r.BaselineRevision, ExpectedRevision: r.ExpectedRevision,
			Reason: reason, Workflow: r.Notes.Workflow, Dropped: r.Notes.Dropped,
		},
	}
}
