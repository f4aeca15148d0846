package audit

import (
	"context"
	"strings"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Filter selects records; all that is set must match.
type Filter struct {
	Type, ActorID, ConversationID, ProposalID string
	sdk.TimeRange
}

// Item is a record as one viewer may see it.
type Item struct {
	ID               string         `json:"id"`
	TenantID         string         `json:"tenantId"`
	ActorID          string         `json:"actorId"`
	ConversationID   string         `json:"conversationId"`
	ProposalID       string         `json:"proposalId"`
	ToolInvocationID string         `json:"toolInvocationId"`
	Type             Type           `json:"type"`
	Timestamp        store.Time     `json:"timestamp"`
	TraceID          string         `json:"traceId"`
	Summary          string         `json:"summary"`
	Data             *jsontree.Node `json:"data"`
}

// List returns the caller's tenant's records, newest first. A caller who is limited to
// listed workflows sees only its own, since those of others may tell of any workflow.
func (l *Log) List(ctx context.Context, caller *auth.Caller, filter Filter, window store.Window) (store.List[Item], error) {
	if err := caller.Require(auth.ViewAudit); err != nil {
		return store.List[Item]{}, err
	}
	query := l.db.Read(ctx).Where("tenant_id = ?", caller.Tenant).Where(&record{
		Type: Type(filter.Type), ActorID: filter.ActorID, ConversationID: filter.ConversationID, ProposalID: filter.ProposalID,
	})
	// A partial index serves only a query that repeats its condition.
	if filter.ConversationID != "" {
		query = query.Where("conversation_id <> ''")
	}
	if filter.ProposalID != "" {
		query = query.Where("proposal_id <> ''")
	}
	if !filter.From.IsZero() {
		query = query.Where("recorded_at >= ?", store.TimeOf(filter.From))
	}
	if !filter.To.IsZero() {
		query = query.Where("recorded_at <= ?", store.TimeOf(filter.To))
	}
	if caller.Limited() {
		query = query.Where("actor_id = ?", caller.Actor)
	}
	return store.Newest(l.db, query, window, func(r *record) (string, Item, error) {
		data, err := r.dataFor(caller)
		return r.ID, Item{
			ID: r.ID, TenantID: r.TenantID, ActorID: r.ActorID, ConversationID: r.ConversationID, ProposalID: r.ProposalID,
			ToolInvocationID: r.ToolInvocationID, Type: r.Type, Timestamp: r.RecordedAt, TraceID: r.TraceID, Summary: r.Summary, Data: data,
		}, err
	})
}

func (r *record) dataFor(caller *auth.Caller) (*jsontree.Node, error) {
	data, parts := jsontree.NewObject(), []string{r.Data}
	if caller.Require(strings.Fields(r.Needs)...) == nil {
		parts = append(parts, r.Detail)
	} else {
		data.Set("withheld", jsontree.NewString("The details need the permissions "+r.Needs+"."))
	}
	for _, part := range parts {
		tree, err := jsontree.Parse([]byte(part))
		if err != nil {
			return nil, err
		}
		data.Members = append(data.Members, tree.Fields()...)
	}
	return data, nil
}
