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

const (
	scanBatch = 1000
	// One diagnosis reads its run several times, so the last few stay decoded, unless they are huge.
	recentRuns, recentRunBytes = 4, 8 << 20
)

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

// readRun returns a run that other callers may share.
func (s *Source) readRun(id string) (*decode.Run, error) {
	var found *instanceFile
	data, err := s.instances.read(func(now *view[sdk.InstanceSummary, instanceIndex]) ([]*instanceFile, error) {
		if found = now.index.byID[id].file; found != nil {
			return []*instanceFile{found}, nil
		}
		return nil, now.explain(id, source.InstanceNotFound(id))
	})
	if err != nil {
		return nil, err
	}
	if run, ok := s.recentRuns.Get(found); ok {
		return run, nil
	}
	run, err := decode.RunFile(data, id)
	if err == nil && len(data) <= recentRunBytes {
		s.recentRuns.Add(found, run)
	}
	return run, err
}

// Instance implements [source.Source].
func (s *Source) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	run, err := s.readRun(id)
	if err != nil {
		return nil, err
	}
	instance := *run.Instance
	instance.Variables = instance.Variables.Clone()
	// Without its workflow a run is still readable, with ids for the names that its file lacks.
	_ = source.NameVariables(ctx, s, &instance, run.Declarations)
	return &instance, nil
}

// Journal implements [source.Source].
func (s *Source) Journal(_ context.Context, query sdk.JournalQuery, skip, take int) (entries []sdk.JournalEntry, total int, err error) {
	run, err := s.readRun(query.InstanceID)
	if err != nil {
		return nil, 0, err
	}
	for _, e := range run.Journal {
		if query.ActivityID != "" && e.ActivityID != query.ActivityID || len(query.EventNames) > 0 && !slices.Contains(query.EventNames, e.EventName) {
			continue
		}
		if total++; total > skip && len(entries) < take {
			entries = append(entries, e)
		}
	}
	return entries, total, nil
}

// Executions implements [source.Source].
func (s *Source) Executions(_ context.Context, instanceID, activityNodeID string) ([]sdk.ActivityExecution, error) {
	run, err := s.readRun(instanceID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(run.Executions), func(e sdk.ActivityExecution) bool {
		return activityNodeID != "" && e.ActivityNodeID != activityNodeID
	}), nil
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
	for _, id := range slices.Sorted(maps.Keys(index.byID)) {
		switch change := index.byID[id]; {
		case change.generation <= since:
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
