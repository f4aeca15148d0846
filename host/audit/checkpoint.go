package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/weaver/weaver/sdk/jsontree"
)

// The audit's files in the data folder.
const (
	HostFile       = "host.id"
	CheckpointFile = "audit.checkpoint"
)

// heads has the end of each host's chain.
type heads map[string]link

// checkpoint has a seal of its own, since anyone who reads the database knows every link.
type checkpoint struct {
	Heads heads  `json:"heads"`
	Seal  string `json:"seal"`
}

func (s signer) seal(ends heads) string {
	fields := []string{"checkpoint", s.host}
	for _, host := range slices.Sorted(maps.Keys(ends)) {
		fields = append(fields, host, strconv.FormatInt(ends[host].Sequence, 10), ends[host].Hash)
	}
	return s.mac(fields...)
}

func (s signer) readCheckpoint(dir string) (heads, error) {
	path := filepath.Join(dir, CheckpointFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var saved checkpoint
	if jsontree.Decode(data, &saved) != nil || saved.Seal != s.seal(saved.Heads) {
		return nil, fmt.Errorf("%s was edited, or belongs to another %s or secret key: restore them together from a backup", path, HostFile)
	}
	return saved.Heads, nil
}

// Checkpoint notes the end of every host's chain in the data folder. Records up to there cannot
// be removed unnoticed, even those of a host that has since gone with its folder.
func (l *Log) Checkpoint() error {
	l.saving.Lock()
	defer l.saving.Unlock()
	ends := heads{}
	maps.Copy(ends, l.saved)
	var othersErr error
	if l.db.Shared() && l.db.Healthy() {
		othersErr = l.advanceOthers(ends)
	}
	ends[l.host] = *l.committed.Load()
	if maps.Equal(ends, l.saved) {
		return othersErr
	}
	data, err := jsontree.Encode(checkpoint{Heads: ends, Seal: l.seal(ends)})
	if err == nil {
		err = renameio.WriteFile(filepath.Join(l.dir, CheckpointFile), data, 0o600)
	}
	if err == nil {
		l.saved = ends
	}
	return errors.Join(err, othersErr)
}

// advanceOthers steps down the primary key from host to host, which costs one look-up for each.
func (l *Log) advanceOthers(ends heads) error {
	db := l.db.Read(context.Background())
	for query := db; ; {
		var last record
		found := query.Select("host_id", "sequence", "hash").Order("host_id DESC, sequence DESC").Limit(1).Find(&last)
		if found.Error != nil || found.RowsAffected == 0 {
			return l.db.Failed(found.Error)
		}
		if last.Sequence > ends[last.HostID].Sequence {
			ends[last.HostID] = link{Sequence: last.Sequence, Hash: last.Hash}
		}
		query = db.Where("host_id < ?", last.HostID)
	}
}
