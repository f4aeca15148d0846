package app

import (
	"context"

	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/store"
)

func (a *App) openChat(db *store.DB) {
	s := &a.api
	s.Chat = chat.New(chat.Options{
		Config: &a.config, DB: db, Audit: s.Audit, Gate: s.Gate, Tenants: s.Tenants, Log: a.Log.Named("chat"),
		Models: &chat.Models{Config: &a.config, Registry: s.Registry},
	})
	a.onClose(func() error { s.Chat.Close(context.Background()); return nil })
	s.Proposals.OnChange = a.tellConversation
}

// tellConversation passes on a proposal's new status. The turn that creates one reports that itself.
func (a *App) tellConversation(_ context.Context, tenant string, p *proposal.Proposal, created bool) {
	if created || p.ConversationID == "" {
		return
	}
	update := chat.ProposalData{ProposalID: p.ID, Status: string(p.Status), Kind: string(p.Kind), Summary: p.Summary, ReviewURL: p.ReviewURL}
	if err := a.api.Chat.ProposalUpdated(tenant, p.ConversationID, update); err != nil {
		a.Log.Warn("cannot tell a conversation of its proposal", "proposal", p.ID, "error", err)
	}
}
