package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/weaver/weaver/host/store"
)

// link is a place in a host's chain.
type link struct {
	Sequence int64  `json:"sequence"`
	Hash     string `json:"hash"`
}

// signer makes the hashes of one host.
type signer struct {
	key  []byte
	host string
}

func (s signer) mac(fields ...string) string {
	size := 0
	for _, field := range fields {
		size += len(field) + binary.MaxVarintLen32
	}
	message := make([]byte, 0, size)
	for _, field := range fields {
		message = append(binary.AppendUvarint(message, uint64(len(field))), field...)
	}
	mac := hmac.New(sha256.New, s.key)
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(nil))
}

func (s signer) hash(previous string, r *record) string {
	return s.mac(previous, r.ID, r.HostID, strconv.FormatInt(r.Sequence, 10), r.TenantID, r.ActorID, r.ConversationID, r.ProposalID,
		r.ToolInvocationID, string(r.Type), strconv.FormatInt(int64(r.RecordedAt), 10), r.TraceID, r.Summary, r.Data, r.Detail, r.Needs)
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
