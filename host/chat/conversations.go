package chat

import (
	"context"
	"slices"
	"time"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// Summary is a conversation in a list.
type Summary struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Agent string `json:"agent,omitzero"`
	// Status is Running or Idle.
	Status       string     `json:"status"`
	CreatedAt    store.Time `json:"createdAt"`
	UpdatedAt    store.Time `json:"updatedAt"`
	LastSequence int64      `json:"lastSequence"`
}

// Conversation is a conversation with what was said in it. Its events have the tools' results.
type Conversation struct {
	Summary
	// Scope is the fence that the attachments have drawn.
	Scope    JSON      `json:"scope"`
	Messages []Message `json:"messages"`
	// Truncated says that the oldest messages, and their usage, are left out.
	Truncated bool  `json:"truncated"`
	Usage     Usage `json:"usage"`
}

// Message is what one side said. The answer of a running turn is only in the events.
type Message struct {
	TurnID    string     `json:"turnId"`
	Role      sdk.Role   `json:"role"`
	Content   string     `json:"content"`
	CreatedAt store.Time `json:"createdAt"`
	// ToolCallIDs are the calls that the assistant made after its text.
	ToolCallIDs []string `json:"toolCallIds,omitempty"`
	// Error, on a turn's last message, says why it ended early.
	Error JSON `json:"error,omitzero"`
}

func (c *conversation) summary() Summary {
	status := "Idle"
	if c.Running {
		status = running
	}
	return Summary{ID: c.ID, Title: c.Title, Agent: c.Agent, Status: status, CreatedAt: c.StartedAt, UpdatedAt: c.ActiveAt, LastSequence: c.LastSequence}
}

// List returns the caller's conversations, newest first.
func (s *Service) List(ctx context.Context, caller *auth.Caller, window store.Window) (store.List[Summary], error) {
	if err := caller.Require(auth.Chat); err != nil {
		return store.List[Summary]{}, err
	}
	return store.Newest(s.DB, s.owned(ctx, caller), window, func(c *conversation) (string, Summary, error) { return c.ID, c.summary(), nil })
}

// Get returns one of the caller's conversations.
func (s *Service) Get(ctx context.Context, caller *auth.Caller, id string) (*Conversation, error) {
	c, err := s.find(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	tenant, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return nil, err
	}
	out := &Conversation{Summary: c.summary(), Scope: JSON(tenant.Redactor().JSON([]byte(c.Fence)))}
	err = s.eachTurn(ctx, c.ID, tenant.Redactor(), func(turn *storedTurn, messages []sdk.Message) bool {
		out.Truncated = turn.Number > 1
		out.Usage.add(sdk.Usage{InputTokens: turn.InputTokens, OutputTokens: turn.OutputTokens})
		failure := turn.Failure
		for _, said := range slices.Backward(messages) {
			message := Message{TurnID: turn.ID, Role: said.Role, Content: said.Text, CreatedAt: turn.StartedAt, Error: failure}
			for _, exchange := range said.Calls {
				message.ToolCallIDs = append(message.ToolCallIDs, exchange.ID)
			}
			out.Messages, failure = append(out.Messages, message), ""
		}
		return true
	})
	slices.Reverse(out.Messages)
	return out, err
}

// Cancel ends the running turn, if there is one, and returns once the conversation can take a new message.
func (s *Service) Cancel(ctx context.Context, caller *auth.Caller, id string) (Summary, error) {
	c, err := s.cancel(ctx, caller, id)
	if err != nil {
		return Summary{}, err
	}
	return c.summary(), nil
}

func (s *Service) cancel(ctx context.Context, caller *auth.Caller, id string) (*conversation, error) {
	c, err := s.find(ctx, caller, id)
	if err != nil || !c.Running {
		return c, err
	}
	turnID := c.TurnID
	if t := s.localTurn(turnID); t != nil {
		t.abort(errCancelled)
	} else {
		_, err = s.change(`UPDATE conversations SET cancelling = TRUE WHERE id = $1 AND turn_id = $2`, c.ID, turnID)
	}
	// A turn whose host has died ends with its lease.
	for deadline := time.Now().Add(2 * leaseTime); err == nil && c.Running && c.TurnID == turnID; {
		if time.Now().After(deadline) {
			return nil, sdk.Errorf(sdk.DeadlineExceeded, "The turn has been told to stop, and has not yet. Try again shortly.")
		}
		time.Sleep(pollInterval / 5)
		c, err = s.find(ctx, caller, id)
	}
	return c, err
}

// Delete cancels a conversation and removes it. Its proposals and audit records stay.
func (s *Service) Delete(ctx context.Context, caller *auth.Caller, id string) error {
	c, err := s.cancel(ctx, caller, id)
	if err != nil {
		return err
	}
	return s.Audit.Commit(ctx, func(tx *store.Tx) error {
		removed, err := remove(tx, c)
		if err == nil && !removed {
			return errMoved
		}
		return err
	}, audit.Entry{Type: audit.ChatDeleted, Tenant: c.TenantID, Actor: c.ActorID, ConversationID: c.ID, Summary: c.ActorID + " deleted a conversation.", Data: struct{}{}})
}

// remove deletes a conversation, unless a turn has started since it was read.
func remove(tx *store.Tx, c *conversation) (removed bool, err error) {
	removed, err = execute(tx, `DELETE FROM conversations WHERE id = $1 AND turn_id = $2 AND NOT running`, c.ID, c.TurnID)
	for _, table := range []string{"chat_turns", "chat_events", "chat_notices"} {
		if removed && err == nil {
			_, err = execute(tx, `DELETE FROM `+table+` WHERE conversation_id = $1`, c.ID)
		}
	}
	return removed, err
}
