package chat

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

const (
	maxTitleBytes = 80
	// maxAttached bounds the attachments that a conversation remembers.
	maxAttached = 100
)

// Request is a person's message.
type Request struct {
	ConversationID string           `json:"conversationId,omitzero"`
	Message        string           `json:"message"`
	Agent          string           `json:"agent,omitzero"`
	Attachments    []sdk.Attachment `json:"attachments,omitempty"`
}

// Send starts a turn, or resumes the latest one if the request repeats its message after a broken stream.
// lastEventID is nil if the client named none. All that can be known to be wrong is an error here, not an event.
func (s *Service) Send(ctx context.Context, caller *auth.Caller, request Request, lastEventID *int64) (*Stream, error) {
	return s.openStream(caller, func(stream *Stream) error {
		tenant, err := s.Tenants.Get(caller.Tenant)
		if err != nil {
			return err
		}
		if strings.TrimSpace(request.Message) == "" {
			return sdk.Errorf(sdk.InvalidArgument, "The message is empty. Say what you want to know or have done.")
		}
		redactor := tenant.Redactor()
		request.Message = redactor.Typed().Text(request.Message)
		stream.oneTurn = true

		c := newConversation(caller, request.Message)
		if request.ConversationID != "" {
			if c, err = s.find(ctx, caller, request.ConversationID); err != nil {
				return err
			}
			if c.repeatedBy(request) {
				if resumed, err := stream.reconnect(ctx, c, lastEventID); resumed || err != nil {
					return err
				}
			}
			if c.Running {
				return errBusy
			}
		}
		return s.startTurn(ctx, stream, c, request, redactor)
	})
}

func newConversation(caller *auth.Caller, message string) *conversation {
	words := strings.FieldsFunc(sdk.Clip(strings.TrimSpace(message), maxTitleBytes), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return &conversation{
		ID: store.NewID(), TenantID: caller.Tenant, ActorID: caller.Actor, Title: strings.Join(words, " "),
		Fence: "{}", Attached: "[]", StartedAt: store.Now(),
	}
}

// repeatedBy allows for a client that leaves out the attachments when it sends a message again.
func (c *conversation) repeatedBy(request Request) bool {
	return c.PromptHash == hash(request.Message) && (len(request.Attachments) == 0 || c.AttachmentsHash == hash(request.Attachments))
}

func hash(v any) string {
	sum := sha256.Sum256([]byte(encode(v)))
	return hex.EncodeToString(sum[:16])
}

func (s *Service) startTurn(ctx context.Context, stream *Stream, c *conversation, request Request, redactor *redact.Redactor) error {
	t := s.newTurn(ctx, stream.caller, c.ID, request.Agent, redactor)
	if err := s.addTurn(t); err != nil {
		t.abort(err)
		return err
	}
	start, err := t.prepare(ctx, c, request)
	if err == nil {
		t.provider, err = s.Models.acquire(ctx, t.model)
	}
	if err == nil {
		err = t.claim(ctx, c, start, stream.id)
	}
	if err != nil {
		t.release()
		return err
	}
	stream.conversationID, stream.after, stream.delivers = c.ID, c.LastSequence, true
	stream.watch(t)
	go t.run()
	return nil
}

// start is what beginning a turn changes in its conversation.
type start struct {
	request  Request
	attached []sdk.Attachment
	resolved []sdk.Attachment
	notices  []notice
}

// prepare gathers all that the provider will be sent.
func (t *turn) prepare(ctx context.Context, c *conversation, request Request) (*start, error) {
	s, st := t.service, &start{request: request}
	agent, err := s.Gate.Agent(t.caller, request.Agent)
	if err != nil {
		return nil, err
	}
	if t.model, err = s.Models.ready(ctx, t.caller.Tenant, request.Agent); err != nil {
		return nil, err
	}
	if len(request.Message) > t.model.window {
		return nil, sdk.Errorf(sdk.TooLarge, "The message is longer than the model can read (about %d bytes). Shorten it, or attach the workflow instead of pasting it.", t.model.window)
	}
	if err := s.checkBudget(ctx, t.caller.Tenant); err != nil {
		return nil, err
	}
	if err := errors.Join(c.Fence.decode(&t.calls.Fence), c.Attached.decode(&t.calls.Attached)); err != nil {
		return nil, err
	}
	var attachments []gate.Context
	if attachments, t.calls.Fence, err = s.Gate.Resolve(ctx, t.calls, request.Attachments); err != nil {
		return nil, err
	}
	st.attached = t.calls.Attached
	for _, a := range attachments {
		st.resolved = append(st.resolved, a.Attachment)
		if key := (sdk.Attachment{Kind: a.Attachment.Kind, ReferenceID: a.Attachment.ReferenceID}); !slices.Contains(st.attached, key) {
			st.attached = append(st.attached, key)
		}
	}
	st.attached = st.attached[max(0, len(st.attached)-maxAttached):]

	if err := t.offerTools(); err != nil {
		return nil, err
	}
	if c.TurnID != "" {
		if st.notices, err = s.notices(ctx, c.ID); err != nil {
			return nil, err
		}
	}
	t.input.Model, t.input.Instructions = t.model.Model, instructions(agent, t.calls.Fence, time.Now())
	t.input.Prompt = sdk.Message{Role: sdk.User, Text: request.Message, Context: attachedData(attachments, st.notices)}
	t.messages = []sdk.Message{t.input.Prompt}
	if c.TurnID != "" {
		err = t.recall(ctx)
	}
	return st, err
}

// promptRecord and promptDetail are the audit's record of a message.
type (
	promptRecord struct {
		TurnID   string `json:"turnId"`
		Agent    string `json:"agent,omitzero"`
		Provider string `json:"provider"`
		Model    string `json:"model"`
	}
	promptDetail struct {
		Prompt      string           `json:"prompt"`
		Attachments []sdk.Attachment `json:"attachments,omitempty"`
	}
)

// claim makes this the conversation's running turn and audits its prompt, both or neither.
func (t *turn) claim(ctx context.Context, c *conversation, st *start, streamID string) error {
	s, next := t.service, *c
	next.Agent, next.Fence, next.Attached, next.ActiveAt = t.calls.Agent, encode(t.calls.Fence), encode(st.attached), store.Now()
	next.TurnID, next.Running, next.HostID, next.LeaseUntil = t.id, true, s.Audit.HostID(), leaseEnd()
	next.PromptHash, next.AttachmentsHash = hash(st.request.Message), hash(st.request.Attachments)
	next.StreamID, next.BrokenAt, next.Cancelling, next.WatchedUntil = streamID, 0, false, 0
	row := storedTurn{
		ConversationID: c.ID, Number: t.number, ID: t.id, StartedAt: next.ActiveAt,
		Messages: encode(t.messages), Redaction: t.redactor.Fingerprint(),
	}
	started := []Event{newEvent(ConversationStarted, StartData{TurnID: t.id, Agent: next.Agent, Prompt: st.request.Message, Attachments: st.resolved})}

	var events []Event
	err := s.Audit.Commit(ctx, func(tx *store.Tx) (err error) {
		if events = started; c.TurnID == "" {
			err = tx.Create(&next).Error
		} else {
			events, err = takeOver(tx, c, &next, started, st.notices)
		}
		if err != nil {
			return err
		}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		return next.end().advance(tx, events)
	}, audit.Entry{
		Type: audit.ChatPrompt, Tenant: c.TenantID, Actor: c.ActorID, ConversationID: c.ID,
		Summary: fmt.Sprintf("%s sent a message.", c.ActorID),
		Data:    promptRecord{TurnID: t.id, Agent: next.Agent, Provider: t.model.provider, Model: t.model.Name},
		Detail:  promptDetail{Prompt: st.request.Message, Attachments: st.resolved},
	})
	if err != nil {
		return err
	}
	c.LastSequence = next.LastSequence
	t.journal.publish(events)
	return nil
}

// takeOver replaces a conversation's row, unless another turn has started since it was read.
// It returns events with the waiting notices, and forgets those that the model is now told.
func takeOver(tx *store.Tx, read, next *conversation, events []Event, told []notice) ([]Event, error) {
	update := tx.Model(next).Where("turn_id = ? AND NOT running", read.TurnID).Select("*").Omit("id", "last_sequence").Updates(next)
	if update.Error != nil {
		return nil, update.Error
	} else if update.RowsAffected == 0 {
		return nil, errBusy
	}
	if err := tx.Raw("SELECT last_sequence FROM conversations WHERE id = ?", read.ID).Scan(&next.LastSequence).Error; err != nil {
		return nil, err
	}
	if _, err := execute(tx, `UPDATE chat_turns SET state = '' WHERE conversation_id = $1 AND id = $2`, read.ID, read.TurnID); err != nil {
		return nil, err
	}
	events, err := withNotices(tx, read.ID, events)
	if err == nil && len(told) > 0 {
		err = tx.Delete(&told).Error
	}
	return events, err
}
