package folder

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
)

const scanBatch = 1000

type instanceFile = file[sdk.InstanceSummary]

// instanceIndex numbers its generations, so that a scan can resume from one.
type instanceIndex struct {
	// epoch tells this process's generations from those of an earlier one.
	epoch      string
	generation int
	byID       map[string]instanceChange
}

// instanceChange is the last change to a run. The file is nil if that was its removal.
type instanceChange struct {
	file       *instanceFile
	generation int
}

func parseInstanceHead(path string, data []byte) (sdk.InstanceSummary, error) {
	run, err := decode.RunFile(data, stem(path))
	if err != nil {
		return sdk.InstanceSummary{}, err
	}
	return run.Instance.InstanceSummary, nil
}

// indexInstances keeps, of several exports of one run, the one that was updated last.
func indexInstances(files []*instanceFile, previous *instanceIndex) (*instanceIndex, []string) {
	previous = cmp.Or(previous, &instanceIndex{epoch: rand.Text()})
	index := &instanceIndex{previous.epoch, previous.generation + 1, make(map[string]instanceChange, len(files))}
	var clashes []string
	slices.SortStableFunc(files, func(a, b *instanceFile) int { return b.head.UpdatedAt.Compare(a.head.UpdatedAt) })
	for _, f := range files {
		if owner, taken := index.byID[f.head.ID]; taken {
			clashes = append(clashes, fmt.Sprintf("%s: the instance %q is read from %s, which is no older", f.path, f.head.ID, owner.file.path))
			continue
		}
		index.record(f.head.ID, f, previous)
	}
	for id := range previous.byID {
		if _, present := index.byID[id]; !present {
			index.record(id, nil, previous)
		}
	}
	return index, clashes
}

func (index *instanceIndex) record(id string, f *instanceFile, previous *instanceIndex) {
	change := previous.byID[id]
	if change.file != f {
		change = instanceChange{f, index.generation}
	}
	index.byID[id] = change
}

// changedSince returns the ids of the runs that changed after a generation: the removed ones, and then the others by their last update.
func (index *instanceIndex) changedSince(generation int) []string {
	updated := map[string]time.Time{}
	for id, change := range index.byID {
		if change.generation > generation {
			updated[id] = cmp.Or(change.file, &instanceFile{}).head.UpdatedAt
		}
	}
	return slices.SortedFunc(maps.Keys(updated), func(a, b string) int { return cmp.Or(updated[a].Compare(updated[b]), cmp.Compare(a, b)) })
}

// ScanInstances implements [source.Source]. A cursor is outdated once the process has restarted.
func (s *Source) ScanInstances(ctx context.Context, cursor string, notBefore time.Time, each func(source.InstanceBatch) error) error {
	now, err := s.instances.viewNow(walk{thorough: true})
	if err != nil {
		return err
	}
	index, since := now.index, 0
	if generation, ours := strings.CutPrefix(cursor, index.epoch); ours {
		since, _ = strconv.Atoi(generation)
	}
	batch := source.InstanceBatch{Cursor: cursor}
	for _, id := range index.changedSince(since) {
		switch change := index.byID[id]; {
		case change.file == nil:
			batch.Removed = append(batch.Removed, id)
		case since > 0 || change.file.head.UpdatedAt.IsZero() || !change.file.head.UpdatedAt.Before(notBefore):
			batch.Changed = append(batch.Changed, source.InstanceHead{InstanceSummary: change.file.head, Stamp: change.file.hash})
		}
		if len(batch.Changed) == scanBatch {
			if err := cmp.Or(each(batch), ctx.Err()); err != nil {
				return err
			}
			batch = source.InstanceBatch{Cursor: cursor}
		}
	}
	batch.Cursor = index.epoch + strconv.Itoa(index.generation)
	return each(batch)
}
