package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// maxStateBytes bounds a provider's state. Without one, the next turn gets the history.
const maxStateBytes = 4 << 20

// turn is one message being answered on this host.
type turn struct {
	service  *Service
	id       string
	number   int64
	caller   *auth.Caller
	redactor *redact.Redactor
	model    *model
	provider *lease
	input    sdk.Turn
	// calls is what all of the turn's tool calls have in common.
	calls gate.Request

	// ctx ends when the turn is aborted, with the reason as its cause.
	ctx     context.Context
	abort   context.CancelCauseFunc
	journal journal
	watch   watch

	mu       sync.Mutex
	messages []sdk.Message
	// answering says that the last message is that of the latest model call, so its tool calls belong there.
	answering bool
	// typedSecret says that the model wrote a secret into a change, so the provider's state is not kept.
	typedSecret bool
	step        step
	steps       int
	usage       Usage
	// read is how many bytes the next model call is sent.
	read int
}

func (s *Service) newTurn(ctx context.Context, caller *auth.Caller, conversationID, agent string, redactor *redact.Redactor) *turn {
	t := &turn{
		service: s, id: store.NewID(), number: 1, caller: caller, redactor: redactor,
		calls: gate.Request{Caller: caller, Agent: agent, Chat: true, ConversationID: conversationID},
	}
	t.ctx, t.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	t.journal.db, t.journal.failed, t.journal.changed = s.DB, t.abort, make(chan struct{})
	t.journal.end = position{conversationID: conversationID, turnID: t.id, running: true}
	return t
}

// release gives back what the turn holds.
func (t *turn) release() {
	t.abort(nil)
	t.watch.stop()
	if t.provider != nil {
		t.provider.Release()
	}
	t.service.removeTurn(t)
}

func (t *turn) run() {
	limit := t.service.Config.Load().Chat.TurnTimeout
	deadline := time.AfterFunc(limit, func() {
		t.abort(sdk.Errorf(sdk.DeadlineExceeded, "The turn reached its time limit of %s. Ask for less at a time, or have chat.turnTimeout raised.", limit))
	})
	defer deadline.Stop()

	t.read = t.inputBytes()
	ctx, ended := t.observe()
	state, err := t.provider.Run(ctx, &t.input, t)
	switch {
	case err != nil && t.ctx.Err() != nil:
		err = context.Cause(t.ctx)
	case err != nil:
		err = publicError(err, t.redactor)
	}
	if t.step.written > 0 {
		// Text that was cut off has been paid for too.
		_ = t.Step(sdk.Usage{})
	}
	if err == nil && len(t.messages) == 1 {
		err = sdk.Errorf(sdk.ProviderUnavailable, "The model gave an empty answer. Ask again.")
	}
	ended(err)
	events := t.finish(state, err)
	// A client that hears of the end may start the next turn at once.
	t.release()
	t.journal.publish(events)
}

// finish stores the turn's outcome, and returns its last events.
func (t *turn) finish(state jsontext.Value, failure error) []Event {
	pending, at := t.journal.close()
	row := storedTurn{Messages: encode(t.messages)}
	if failure == nil && !t.typedSecret && len(state) <= maxStateBytes && state.IsValid() {
		row.State, row.StateKey = JSON(t.redactor.Typed().JSON(state)), t.stateKey()
	}
	end := endOf(t.id, t.usage, failure)
	last := end.event()

	var events []Event
	err := t.service.Audit.Commit(t.ctx, func(tx *store.Tx) (err error) {
		if events, err = withNotices(tx, at.conversationID, pending); err != nil {
			return err
		}
		events = append(events, last)
		if _, err := execute(tx, `UPDATE chat_turns SET messages = $1, state = $2, state_key = $3 WHERE conversation_id = $4 AND number = $5`,
			string(row.Messages), string(row.State), row.StateKey, at.conversationID, t.number); err != nil {
			return err
		}
		return endTurn(tx, at, events, end)
	}, end.entry(t.caller.Tenant, t.caller.Actor, at.conversationID))
	if err == nil {
		return events
	}
	// The supervisor stores an error under this same sequence once it can, if another host has not already.
	if errors.Is(err, errMoved) {
		err = errInterrupted
	}
	last = endOf(t.id, t.usage, err).event()
	last.ConversationID, last.Sequence = at.conversationID, at.sequence+1
	return []Event{last}
}

// endTurn stores a turn's last events and frees its conversation.
func endTurn(tx *store.Tx, at position, events []Event, end EndData) error {
	if err := at.advance(tx, events); err != nil {
		return err
	}
	_, err := execute(tx, `UPDATE conversations SET running = FALSE, active_at = $1 WHERE id = $2`, int64(store.Now()), at.conversationID)
	if err == nil && end.Code != "" {
		_, err = execute(tx, `UPDATE chat_turns SET failure = $1 WHERE conversation_id = $2 AND id = $3`, string(encode(end.Message)), at.conversationID, at.turnID)
	}
	return err
}

func (d EndData) entry(tenant, actor, conversationID string) audit.Entry {
	outcome := "was answered"
	if d.Code != "" {
		outcome = "ended in " + string(d.Code)
	}
	return audit.Entry{
		Type: audit.ChatCompleted, Tenant: tenant, Actor: actor, ConversationID: conversationID, Data: d,
		Summary: fmt.Sprintf("A message of %s %s, using %d tokens.", actor, outcome, d.Usage.TotalTokens),
	}
}

// stateKey changes with whatever would make a provider's state wrong or unsafe to use.
func (t *turn) stateKey() string {
	return hash([]string{t.model.provider, t.model.Name, t.redactor.Fingerprint()})
}

func (t *turn) offerTools() error {
	tools, err := t.service.Gate.Tools(t.caller, t.calls.Agent)
	for _, tool := range tools {
		t.input.Tools = append(t.input.Tools, sdk.ModelTool{Name: sdk.FlatName(tool.Name), Description: tool.Description, Schema: tool.Schema})
	}
	return err
}

func (t *turn) inputBytes() int {
	size := len(t.input.Instructions) + sizeOf(slices.Concat(t.input.History, t.messages))
	for _, tool := range t.input.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	return size
}

// step gathers the text of one model call.
type step struct {
	messageID string
	redacted  *redact.Stream
	// text is what has been shown, and written counts the bytes that the model sent.
	text    strings.Builder
	written int
	// calls counts the tool calls since the last model call ended.
	calls int
}
