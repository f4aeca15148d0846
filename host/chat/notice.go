package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/weaver/weaver/host/store"
)

// notice is a row: a proposal's change, kept until both the stream and the model have heard of it.
//
// It is not appended at once. After a turn's end it would take the sequence that a client
// expects the next turn to start with, and between deltas it would split an answer.
type notice struct {
	ConversationID string `gorm:"primaryKey"`
	ID             string `gorm:"primaryKey"`
	Data           JSON
	Streamed       bool
}

func (notice) TableName() string { return "chat_notices" }

// ProposalUpdated tells a conversation, if it still exists, that a proposal made in it has changed.
func (s *Service) ProposalUpdated(tenant, conversationID string, update ProposalData) error {
	var turns []string
	err := s.DB.Write(func(tx *store.Tx) error {
		err := tx.Model(&conversation{}).Where("id = ? AND tenant_id = ?", conversationID, tenant).Pluck("turn_id", &turns).Error
		if err != nil || len(turns) == 0 {
			return err
		}
		return tx.Create(&notice{ConversationID: conversationID, ID: store.NewID(), Data: encode(update)}).Error
	})
	for _, id := range turns {
		if t := s.localTurn(id); t != nil {
			t.journal.notice()
		}
	}
	return err
}

// withNotices returns events followed by the notices that have not been streamed, and marks those.
func withNotices(tx *store.Tx, conversationID string, events []Event) ([]Event, error) {
	var waiting []notice
	err := tx.Where("conversation_id = ? AND NOT streamed", conversationID).Order("id").Find(&waiting).Error
	events = slices.Clip(events)
	for i := 0; i < len(waiting) && err == nil; i++ {
		events = append(events, newEvent(ProposalUpdated, waiting[i].Data))
		_, err = execute(tx, `UPDATE chat_notices SET streamed = TRUE WHERE conversation_id = $1 AND id = $2`, conversationID, waiting[i].ID)
	}
	return events, err
}

func (s *Service) notices(ctx context.Context, conversationID string) (all []notice, err error) {
	err = s.DB.Read(ctx).Where("conversation_id = ?", conversationID).Order("id").Find(&all).Error
	return all, s.DB.Failed(err)
}

// streamNotices appends the waiting notices of an idle conversation, for a client that asks for its events.
func (s *Service) streamNotices(ctx context.Context, c *conversation) error {
	all, err := s.notices(ctx, c.ID)
	if err != nil || c.Running || !slices.ContainsFunc(all, func(n notice) bool { return !n.Streamed }) {
		return err
	}
	err = s.DB.Write(func(tx *store.Tx) error {
		events, err := withNotices(tx, c.ID, nil)
		if err != nil {
			return err
		}
		return c.end().advance(tx, events)
	})
	if errors.Is(err, errMoved) {
		return nil // Whoever came first has streamed them.
	}
	return err
}
