// Package audit keeps the record of who asked for what. Each host chains its records with a
// key, and notes the end of its chain outside the database, so that edits and removals show.
package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/weaver/weaver/host/keys"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Type is the kind of a record.
type Type string

// The kinds of record.
const (
	ChatPrompt       Type = "chat.prompt"
	ChatCompleted    Type = "chat.completed"
	ChatDeleted      Type = "chat.deleted"
	ContextResolved  Type = "context.resolved"
	ContextDenied    Type = "context.denied"
	ToolInvoked      Type = "tool.invoked"
	ToolDenied       Type = "tool.denied"
	ProposalCreated  Type = "proposal.created"
	ProposalApproved Type = "proposal.approved"
	ProposalRejected Type = "proposal.rejected"
	ProposalApplying Type = "proposal.applying"
	ProposalApplied  Type = "proposal.applied"
	ProposalBlocked  Type = "proposal.blocked"
	ProposalFailed   Type = "proposal.failed"
	ProposalDenied   Type = "proposal.denied"
	PluginChanged    Type = "plugin.changed"
)

// Entry is something to record. Its text must already be redacted.
type Entry struct {
	Type                                         Type
	Tenant, Actor                                string
	ConversationID, ProposalID, ToolInvocationID string
	// Summary and Data, a struct, are shown to all who may view the audit.
	Summary string
	Data    any
	// Detail, a struct, is merged into Data for viewers who hold all of Needs.
	Detail any
	Needs  []string
}

// record is a row.
type record struct {
	ID               string
	HostID           string
	Sequence         int64
	TenantID         string
	ActorID          string
	ConversationID   string
	ProposalID       string
	ToolInvocationID string
	Type             Type
	RecordedAt       store.Time
	TraceID          string
	Summary          string
	Data             string
	Detail           string
	Needs            string
	Hash             string
}

func (record) TableName() string { return "audit_records" }

// Log is one host's end of the audit.
type Log struct {
	signer
	db  *store.DB
	dir string

	// head is the last link written, or nil if it has to be read. Only the store's writer uses it.
	head *link
	// committed is a recent link that is known to be on disk.
	committed atomic.Pointer[link]

	saving sync.Mutex
	// saved is what the checkpoint holds.
	saved heads
}

// Open continues the chain of the host whose data folder is dir.
func Open(db *store.DB, dir string, key []byte) (*Log, error) {
	host, err := keys.Remember(filepath.Join(dir, HostFile), strings.ToLower(rand.Text()[:12]))
	if err != nil {
		return nil, err
	}
	l := &Log{signer: signer{key, host}, db: db, dir: dir}
	if l.saved, err = l.readCheckpoint(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l.committed.Store(new(l.saved[host]))
	return l, l.Checkpoint()
}

// HostID names this host among those that share the database.
func (l *Log) HostID() string { return l.host }

// Record returns once the entries are on disk. It finishes even if ctx has ended.
func (l *Log) Record(ctx context.Context, entries ...Entry) error {
	return l.Commit(ctx, nil, entries...)
}

// Commit makes a change and records it in one transaction: both or neither. See [store.DB.Write].
func (l *Log) Commit(ctx context.Context, change func(*store.Tx) error, entries ...Entry) error {
	records := make([]record, len(entries))
	for i, entry := range entries {
		var err error
		if records[i], err = l.prepare(ctx, entry); err != nil {
			return err
		}
	}
	var last *link
	written := observe(ctx, entries)
	err := l.db.Write(func(tx *store.Tx) (err error) {
		if change != nil {
			err = change(tx)
		}
		for i := 0; i < len(records) && err == nil; i++ {
			last, err = l.append(tx, &records[i])
		}
		return err
	})
	written(err)
	for err == nil && last != nil {
		if seen := l.committed.Load(); seen.Sequence >= last.Sequence || l.committed.CompareAndSwap(seen, last) {
			break
		}
	}
	return err
}

func (l *Log) prepare(ctx context.Context, e Entry) (record, error) {
	r := record{
		HostID: l.host, TenantID: e.Tenant, ActorID: storable(e.Actor), Type: e.Type,
		ConversationID: storable(e.ConversationID), ProposalID: storable(e.ProposalID), ToolInvocationID: storable(e.ToolInvocationID),
		Summary: storable(e.Summary), Needs: strings.Join(e.Needs, " "),
	}
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		r.TraceID = span.TraceID().String()
	}
	data, err := jsontree.Encode(e.Data)
	if err != nil {
		return r, err
	}
	detail, err := jsontree.Encode(e.Detail)
	r.Data, r.Detail = string(data), string(detail)
	return r, err
}

// storable replaces what PostgreSQL refuses in text, so that no input can keep a record out.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// insert is written out because it is on the path of every call.
const insert = `INSERT INTO audit_records (id, host_id, sequence, tenant_id, actor_id, conversation_id, proposal_id,
	tool_invocation_id, type, recorded_at, trace_id, summary, data, detail, needs, hash)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`

func (l *Log) append(tx *store.Tx, r *record) (*link, error) {
	tx.OnRollback(func() { l.head = nil })
	if l.head == nil {
		head, err := l.readHead(tx)
		if err != nil {
			return nil, err
		}
		l.head = &head
	}
	r.ID, r.RecordedAt, r.Sequence = store.NewID(), store.Now(), l.head.Sequence+1
	r.Hash = l.hash(l.head.Hash, r)
	l.head = &link{Sequence: r.Sequence, Hash: r.Hash}
	_, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, insert,
		r.ID, r.HostID, r.Sequence, r.TenantID, r.ActorID, r.ConversationID, r.ProposalID,
		r.ToolInvocationID, string(r.Type), int64(r.RecordedAt), r.TraceID, r.Summary, r.Data, r.Detail, r.Needs, r.Hash)
	return l.head, err
}
