// Package folder is the source that reads a folder of Elsa's JSON files.
//
// It keeps a summary of each file in memory, and reads content from disk on every call.
package folder

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// The names that a source folder holds.
const (
	ActivitiesFile = "activities.json"
	WorkflowsDir   = "workflows"
	InstancesDir   = "instances"
)

// Source is a folder of activities, workflows and instances.
type Source struct {
	dir     string
	log     hclog.Logger
	changed source.Signal

	activities  *part[*workflow.Catalog, workflow.Catalog]
	definitions *part[sdk.DefinitionSummary, definitionIndex]
	instances   *part[sdk.InstanceSummary, instanceIndex]
	parts       map[source.Data]refresher

	recentRuns *lru.Cache[*instanceFile, *decode.Run]

	// saving makes a save's read of the latest version and its write one step.
	saving sync.Mutex
}

var (
	_ source.Archive = (*Source)(nil)
	_ source.Bundler = (*Source)(nil)
	_ source.Doubter = (*Source)(nil)
)

// Open reads dir. What is missing or unreadable shows in the source's status.
func Open(dir string, log hclog.Logger) *Source {
	s := &Source{dir: dir, log: log, changed: make(source.Signal, 1)}
	s.recentRuns, _ = lru.New[*instanceFile, *decode.Run](recentRuns) // Fails only for a size below 1.
	s.activities = &part[*workflow.Catalog, workflow.Catalog]{
		tree:     tree[*workflow.Catalog]{dir: dir, name: ActivitiesFile, parse: parseCatalog},
		remedy:   "Save Elsa's reply to GET /descriptors/activities under that name, or run `weaver pull`.",
		build:    onlyCatalog,
		onChange: s.noteChange,
	}
	s.definitions = &part[sdk.DefinitionSummary, definitionIndex]{
		tree:     tree[sdk.DefinitionSummary]{dir: dir, name: WorkflowsDir, parse: parseDefinitionHead},
		remedy:   "Make a folder of that name for the workflows that Elsa Studio exports, or run `weaver pull`.",
		build:    indexDefinitions,
		onChange: s.noteChange,
	}
	s.instances = &part[sdk.InstanceSummary, instanceIndex]{
		tree:     tree[sdk.InstanceSummary]{dir: dir, name: InstancesDir, parse: parseInstanceHead},
		remedy:   "Make a folder of that name for the instances that Elsa Studio exports, or run `weaver pull`.",
		build:    indexInstances,
		onChange: s.noteChange,
	}
	s.parts = map[source.Data]refresher{source.Activities: s.activities, source.Definitions: s.definitions, source.Instances: s.instances}
	s.refresh(walk{thorough: true})
	return s
}

func (s *Source) refresh(w walk) {
	var parts sync.WaitGroup
	for _, p := range s.parts {
		parts.Go(func() { p.refresh(w) })
	}
	parts.Wait()
}

func (s *Source) noteChange(before, after health) {
	for _, problem := range after.problems {
		if _, known := slices.BinarySearch(before.problems, problem); !known {
			s.log.Warn("a file in the source folder needs attention", "problem", problem)
		}
	}
	s.changed.Raise()
}

// Status implements [source.Source].
func (s *Source) Status() source.Status {
	status := source.Status{Local: true, Unavailable: map[source.Data]string{}, Absent: map[source.Data]bool{}, Problems: map[source.Data][]string{}}
	for data, p := range s.parts {
		h := p.health()
		if h.unavailable != "" {
			status.Unavailable[data], status.Absent[data] = h.unavailable, h.absent
		}
		if len(h.problems) > 0 {
			status.Problems[data] = h.problems
		}
	}
	return status
}

// Changed implements [source.Source].
func (s *Source) Changed() <-chan struct{} { return s.changed }

// Catalog implements [source.Source].
func (s *Source) Catalog(context.Context) (*workflow.Catalog, error) {
	v, err := s.activities.view()
	if err != nil {
		return nil, err
	}
	return v.index, nil
}

func parseCatalog(_ string, data []byte) (*workflow.Catalog, error) {
	return workflow.ParseCatalog(data)
}

func onlyCatalog(files []*file[*workflow.Catalog], _ *workflow.Catalog) (*workflow.Catalog, []string) {
	if len(files) == 0 {
		return workflow.NewCatalog(), nil
	}
	return files[0].head, nil
}
