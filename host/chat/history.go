package chat

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk"
)

// maxTurns bounds the turns that are read for a model or a person.
const maxTurns = 200

// eachTurn visits a conversation's turns, newest first, until visit returns false.
// Their messages have passed the redactor's rules, even if those are newer.
func (s *Service) eachTurn(ctx context.Context, conversationID string, redactor *redact.Redactor, visit func(*storedTurn, []sdk.Message) bool) error {
	db := s.DB.Read(ctx)
	rows, err := db.Model(&storedTurn{}).Where("conversation_id = ?", conversationID).Order("number DESC").Limit(maxTurns).Rows()
	if err != nil {
		return s.DB.Failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		var turn storedTurn
		var messages []sdk.Message
		if err := db.ScanRows(rows, &turn); err != nil {
			return s.DB.Failed(err)
		}
		if turn.Redaction != redactor.Fingerprint() {
			turn.Messages = JSON(redactor.JSON([]byte(turn.Messages)))
		}
		if err := turn.Messages.decode(&messages); err != nil {
			return s.DB.Failed(err)
		}
		if !visit(&turn, messages) {
			break
		}
	}
	return s.DB.Failed(rows.Err())
}

// recall gives the turn its history, in half of the model's window: the rest is for this turn's
// tools and results. The provider's state stands for the whole history, so it goes along only if that fits.
func (t *turn) recall(ctx context.Context) error {
	h := history{room: t.model.window/2 - sizeOf(t.messages)}
	var state JSON
	err := t.service.eachTurn(ctx, t.calls.ConversationID, t.redactor, func(past *storedTurn, messages []sdk.Message) bool {
		if past.Number >= t.number {
			t.number = past.Number + 1
			if past.StateKey == t.stateKey() {
				state = past.State
			}
		}
		if past.Failure != "" {
			messages = append(messages, sdk.Message{Role: sdk.Assistant, Text: "[This turn ended early: " + string(past.Failure) + "]"})
		}
		return h.prepend(messages)
	})
	t.input.History = h.messages()
	if !h.cut && t.number <= maxTurns {
		t.input.State = jsontext.Value(state)
	}
	return err
}

// history gathers turns, newest first. The newest stay whole; older ones lose their data, and then go.
type history struct {
	room  int
	cut   bool
	turns [][]sdk.Message
}

// prepend reports whether there may be room for another turn.
func (h *history) prepend(messages []sdk.Message) bool {
	// A quarter stays free for what was said in older turns.
	if h.cut = h.cut || sizeOf(messages) > h.room*3/4; h.cut {
		messages = wordsOf(messages)
	}
	if sizeOf(messages) > h.room {
		return false
	}
	h.turns, h.room = append(h.turns, messages), h.room-sizeOf(messages)
	return true
}

func (h *history) messages() (all []sdk.Message) {
	for _, turn := range slices.Backward(h.turns) {
		all = append(all, turn...)
	}
	return all
}

// wordsOf keeps what was said, without attachments and tool calls.
func wordsOf(messages []sdk.Message) (words []sdk.Message) {
	for _, message := range messages {
		if message.Text != "" {
			words = append(words, sdk.Message{Role: message.Role, Text: message.Text})
		}
	}
	return words
}

func sizeOf(messages []sdk.Message) (bytes int) {
	for _, message := range messages {
		bytes += len(message.Text) + len(message.Context)
		for _, exchange := range message.Calls {
			bytes += len(exchange.Call.Arguments) + len(exchange.Result.Content)
		}
	}
	return bytes
}
