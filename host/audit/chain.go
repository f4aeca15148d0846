package audit

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk/jsontree"
)

// The audit's files in the data folder.
const (
	HostFile       = "host.id"
	CheckpointFile = "audit.checkpoint"
)

// link is a place in a host's chain.
type link struct {
	Sequence int64  `json:"sequence"`
	Hash     string `json:"hash"`
}

// checkpoint is a link with a seal of its own, since anyone who reads the database knows every link.
type checkpoint struct {
	Link link   `json:"link"`
	Seal string `json:"seal"`
}

func (l *Log) mac(fields ...string) string {
	size := 0
	for _, field := range fields {
		size += len(field) + binary.MaxVarintLen32
	}
	message := make([]byte, 0, size)
	for _, field := range fields {
		message = append(binary.AppendUvarint(message, uint64(len(field))), field...)
	}
	mac := hmac.New(sha256.New, l.key)
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(nil))
}

func (l *Log) hash(previous string, r *record) string {
	return l.mac(previous, r.ID, r.HostID, strconv.FormatInt(r.Sequence, 10), r.TenantID, r.ActorID, r.ConversationID, r.ProposalID,
		r.ToolInvocationID, string(r.Type), strconv.FormatInt(int64(r.RecordedAt), 10), r.TraceID, r.Summary, r.Data, r.Detail, r.Needs)
}

func (l *Log) seal(at link) string {
	return l.mac("checkpoint", l.host, strconv.FormatInt(at.Sequence, 10), at.Hash)
}

// readHead returns where the chain goes on. If records were cut from its end, it goes
// on from the checkpoint, which leaves a gap for Verify to find.
func (l *Log) readHead(tx *store.Tx) (link, error) {
	var head link
	err := tx.Model(&record{}).Select("sequence", "hash").Where("host_id = ?", l.host).Order("sequence DESC").Limit(1).Scan(&head).Error
	if known := *l.committed.Load(); known.Sequence > head.Sequence {
		head = known
	}
	return head, err
}

func (l *Log) readCheckpoint() (link, error) {
	path := filepath.Join(l.dir, CheckpointFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return link{}, nil
	} else if err != nil {
		return link{}, err
	}
	var saved checkpoint
	if jsontree.Decode(data, &saved) != nil || saved.Seal != l.seal(saved.Link) {
		return link{}, fmt.Errorf("%s was edited, or written with another secret key: restore the key or the file", path)
	}
	return saved.Link, nil
}

// Checkpoint notes the end of the chain in the data folder. Records up to there cannot be removed unnoticed.
func (l *Log) Checkpoint() error {
	head := l.committed.Load()
	if head == l.saved.Load() {
		return nil
	}
	data, err := jsontree.Encode(checkpoint{Link: *head, Seal: l.seal(*head)})
	if err == nil {
		err = renameio.WriteFile(filepath.Join(l.dir, CheckpointFile), data, 0o600)
	}
	if err == nil {
		l.saved.Store(head)
	}
	return err
}

// Verify checks every host's chain, and this host's checkpoint. It returns how many records it read, and what is wrong.
func (l *Log) Verify(ctx context.Context) (count int, faults []string, err error) {
	db := l.db.Read(ctx)
	rows, err := db.Model(&record{}).Order("host_id, sequence").Rows()
	if err != nil {
		return 0, nil, err
	}
	defer rows.Close()
	heads, saved := map[string]link{}, *l.saved.Load()
	for ; rows.Next(); count++ {
		var r record
		if err := db.ScanRows(rows, &r); err != nil {
			return count, faults, err
		}
		switch head := heads[r.HostID]; {
		case r.Sequence != head.Sequence+1:
			faults = append(faults, fmt.Sprintf("host %s: records %d to %d were removed", r.HostID, head.Sequence+1, r.Sequence-1))
		case r.Hash != l.hash(head.Hash, &r), r.HostID == l.host && r.Sequence == saved.Sequence && r.Hash != saved.Hash:
			faults = append(faults, fmt.Sprintf("host %s: record %d (%s) was edited", r.HostID, r.Sequence, r.ID))
		}
		heads[r.HostID] = link{Sequence: r.Sequence, Hash: r.Hash}
	}
	if last := heads[l.host].Sequence; last < saved.Sequence {
		faults = append(faults, fmt.Sprintf("host %s: records %d to %d were removed", l.host, last+1, saved.Sequence))
	}
	return count, faults, rows.Err()
}
