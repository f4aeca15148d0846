package chat

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// conversation is a row.
type conversation struct {
	ID, TenantID, ActorID string
	Title, Agent          string
	// Fence is the one in force, and Attached lists what has been attached so far.
	Fence, Attached     JSON
	StartedAt, ActiveAt store.Time
	LastSequence        int64

	// TurnID is the latest turn. While it is Running, HostID renews the lease, and other hosts
	// use Cancelling and WatchedUntil to speak for their clients.
	TurnID       string
	Running      bool
	HostID       string
	LeaseUntil   store.Time
	Cancelling   bool
	WatchedUntil store.Time

	// The hashes recognise the latest message when it is sent again. StreamID names the stream
	// that delivers its answer; if that broke at BrokenAt, it had written all up to Delivered.
	PromptHash, AttachmentsHash string
	StreamID                    string
	Delivered                   int64
	BrokenAt                    store.Time
}

// storedTurn is a row.
type storedTurn struct {
	ConversationID string
	Number         int64
	ID             string
	StartedAt      store.Time
	// Messages holds only the prompt until the turn has ended. Redaction is the fingerprint of the rules that they passed.
	Messages  JSON
	Redaction string
	// Failure is the message of the turn's conversation.error, as JSON.
	Failure                   JSON
	InputTokens, OutputTokens int64
	// State is the provider's. It is valid only under the same StateKey, and kept only for the latest turn.
	StateKey string
	State    JSON
}

func (storedTurn) TableName() string { return "chat_turns" }

// find returns a conversation of the caller. Another's does not exist.
func (s *Service) find(ctx context.Context, caller *auth.Caller, id string) (*conversation, error) {
	if err := caller.Require(auth.Chat); err != nil {
		return nil, err
	}
	if uuid.Validate(id) != nil {
		return nil, errNoConversation
	}
	c := new(conversation)
	err := s.owned(ctx, caller).Where("id = ?", id).Take(c).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, errNoConversation
	}
	return c, s.DB.Failed(err)
}

func (s *Service) owned(ctx context.Context, caller *auth.Caller) *gorm.DB {
	return s.DB.Read(ctx).Where("tenant_id = ? AND actor_id = ?", caller.Tenant, caller.Actor)
}

// execute runs one statement of the hot path, where GORM's builder would cost more than the statement.
func execute(tx *store.Tx, statement string, args ...any) (changed bool, err error) {
	result, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// change runs a conditional statement in a write of its own, and reports whether the condition held.
func (s *Service) change(statement string, args ...any) (changed bool, err error) {
	err = s.DB.Write(func(tx *store.Tx) (err error) {
		changed, err = execute(tx, statement, args...)
		return err
	})
	return changed, err
}

// position is the end of a conversation's events, as a writer believes it to be.
type position struct {
	conversationID, turnID string
	running                bool
	sequence               int64
}

// errMoved says that another writer came first.
var errMoved = sdk.Errorf(sdk.Conflict, "The conversation changed meanwhile. Try again.")

// advance stores events that follow the position, unless the conversation has moved on.
func (p position) advance(tx *store.Tx, events []Event) error {
	held, err := execute(tx, `UPDATE conversations SET last_sequence = $1 WHERE id = $2 AND turn_id = $3 AND running = $4 AND last_sequence = $5`,
		p.sequence+int64(len(events)), p.conversationID, p.turnID, p.running, p.sequence)
	if err == nil && !held {
		return errMoved
	}
	for i := 0; i < len(events) && err == nil; i++ {
		e := &events[i]
		e.ConversationID, e.Sequence = p.conversationID, p.sequence+int64(i)+1
		_, err = execute(tx, `INSERT INTO chat_events (conversation_id, sequence, type, recorded_at, data) VALUES ($1, $2, $3, $4, $5)`,
			e.ConversationID, e.Sequence, string(e.Type), int64(e.RecordedAt), string(e.Data))
	}
	return err
}

func (c *conversation) end() position { return position{c.ID, c.TurnID, c.Running, c.LastSequence} }
