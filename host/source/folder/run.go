package folder

import (
	"context"
	"slices"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
)

// A question about a run is mostly followed by another, so the last runs stay decoded, unless their files are huge.
const recentRuns, recentRunBytes = 2, 8 << 20

// bundle is one run's file, decoded. Other callers may share it.
type bundle struct {
	src *Source
	run *decode.Run
}

// Bundle implements [source.Bundler].
func (s *Source) Bundle(id string) (source.Runs, error) {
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
	run, ok := s.recentRuns.Get(found)
	if !ok {
		if run, err = decode.RunFile(data, id); err == nil && len(data) <= recentRunBytes {
			s.recentRuns.Add(found, run)
		}
	}
	return bundle{s, run}, err
}

// Instance implements [source.Source].
func (s *Source) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	run, err := s.Bundle(id)
	if err != nil {
		return nil, err
	}
	return run.Instance(ctx, id)
}

// Journal implements [source.Source].
func (s *Source) Journal(ctx context.Context, query sdk.JournalQuery, skip, take int) ([]sdk.JournalEntry, int, error) {
	run, err := s.Bundle(query.InstanceID)
	if err != nil {
		return nil, 0, err
	}
	return run.Journal(ctx, query, skip, take)
}

// Executions implements [source.Source].
func (s *Source) Executions(ctx context.Context, instanceID, activityNodeID string) ([]sdk.ActivityExecution, error) {
	run, err := s.Bundle(instanceID)
	if err != nil {
		return nil, err
	}
	return run.Executions(ctx, instanceID, activityNodeID)
}

func (b bundle) Instance(ctx context.Context, _ string) (*sdk.Instance, error) {
	instance := *b.run.Instance
	instance.Variables = instance.Variables.Clone()
	// Without its workflow a run is still readable, with ids for the names that its file lacks.
	_ = source.NameVariables(ctx, b.src, &instance, b.run.Declarations)
	return &instance, nil
}

func (b bundle) Journal(_ context.Context, query sdk.JournalQuery, skip, take int) (entries []sdk.JournalEntry, total int, err error) {
	if all := b.run.Journal; query.ActivityID == "" && len(query.EventNames) == 0 {
		rest := all[min(max(skip, 0), len(all)):]
		return slices.Clip(rest[:min(max(take, 0), len(rest))]), len(all), nil
	}
	for _, e := range b.run.Journal {
		if query.ActivityID != "" && e.ActivityID != query.ActivityID || len(query.EventNames) > 0 && !slices.Contains(query.EventNames, e.EventName) {
			continue
		}
		if total++; total > skip && len(entries) < take {
			entries = append(entries, e)
		}
	}
	return entries, total, nil
}

func (b bundle) Executions(_ context.Context, _, activityNodeID string) ([]sdk.ActivityExecution, error) {
	return slices.DeleteFunc(slices.Clone(b.run.Executions), func(e sdk.ActivityExecution) bool {
		return activityNodeID != "" && e.ActivityNodeID != activityNodeID
	}), nil
}
