// Package pull writes a snapshot of a source as a folder that the folder source reads.
package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

const (
	definitionBatch = 200
	parallelRuns    = 8
)

// Options say what to pull, and where to.
type Options struct {
	Dir string
	// Tenant is recorded in Dir, so that a later pull does not mix in another tenant's data.
	Tenant string
	// Redactor hides secrets. It is required unless Raw is set.
	Redactor *redact.Redactor
	// Raw keeps secrets, in files that only their owner can read.
	Raw bool
	// Since leaves out the instances that were last updated before it.
	Since         time.Time
	SkipInstances bool
	// Force replaces files that an earlier pull did not write, or that have been edited since.
	Force bool
	// Progress, if set, is called with the counts so far, by one goroutine at a time.
	Progress func(Counts)
}

// Counts say how much has been read.
type Counts struct {
	Activities, Versions, Instances int
}

// Result describes a snapshot that was written.
type Result struct {
	Counts
	// Removed counts the files of an earlier pull that are not part of this one.
	Removed int
	// Gaps name what the source lists but could not give.
	Gaps []string
}

// Snapshot reads everything first, and changes the folder only if that succeeded and nobody's work is in the way.
func Snapshot(ctx context.Context, src source.Archive, opts Options) (Result, error) {
	p := &puller{src: src, opts: opts, reader: rawReader{src}}
	if !opts.Raw {
		// The key only serves revisions, which are not written.
		p.reader = redactedReader{view.New(opts.Tenant, src, opts.Redactor, nil)}
	}
	var err error
	if p.stage, err = newStage(opts); err != nil {
		return Result{}, err
	}
	defer p.stage.discard()
	for _, step := range []func(context.Context) error{p.activities, p.definitions, p.instances} {
		if err := step(ctx); err != nil {
			return Result{}, err
		}
	}
	slices.Sort(p.result.Gaps)
	p.result.Gaps = slices.Compact(p.result.Gaps)
	p.result.Removed, err = p.stage.commit(len(p.result.Gaps) == 0)
	return p.result, err
}

type puller struct {
	src    source.Archive
	reader reader
	opts   Options
	stage  *stage

	mu     sync.Mutex
	result Result
}

// note changes the result and reports the progress.
func (p *puller) note(change func(*Result)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.result)
	if p.opts.Progress != nil {
		p.opts.Progress(p.result.Counts)
	}
}

func (p *puller) gap(format string, args ...any) {
	p.note(func(r *Result) { r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...)) })
}

func (p *puller) activities(ctx context.Context) error {
	catalog, err := p.reader.catalog(ctx)
	if err != nil {
		return err
	}
	p.note(func(r *Result) { r.Activities = len(catalog.Descriptors) })
	return p.stage.write(folder.ActivitiesFile, catalog)
}

func (p *puller) definitions(ctx context.Context) error {
	heads, err := p.src.Versions(ctx)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for batch := range slices.Chunk(heads, definitionBatch) {
		versions, err := p.src.Definitions(ctx, batch)
		if err != nil {
			return err
		}
		for _, raw := range versions {
			name := fmt.Sprintf("%s/%s.v%d", folder.WorkflowsDir, fileName(raw.DefinitionID), raw.Version)
			if names[name] {
				name += "." + fileName(raw.ID) // Nothing makes Elsa's version numbers unique.
			}
			names[name] = true
			if err := p.stage.write(name+".json", definitionFile(p.reader.definition(ctx, raw))); err != nil {
				return err
			}
		}
		p.note(func(r *Result) { r.Versions += len(versions) })
	}
	if status := p.src.Status(); !status.Local {
		for _, problem := range status.Problems[source.Definitions] {
			p.gap("%s", problem)
		}
	}
	return nil
}

func (p *puller) instances(ctx context.Context) error {
	if p.opts.SkipInstances {
		return nil
	}
	// A run that changes during the scan comes again.
	pulled := map[string]bool{}
	return p.src.ScanInstances(ctx, "", p.opts.Since, func(batch source.InstanceBatch) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelRuns)
		for _, head := range batch.Changed {
			if !pulled[head.ID] {
				pulled[head.ID] = true
				group.Go(func() error { return p.instance(ctx, head.ID) })
			}
		}
		return group.Wait()
	})
}

func (p *puller) instance(ctx context.Context, id string) error {
	r, err := p.reader.run(ctx, id)
	if errors.Is(err, sdk.NotFound) {
		return nil // It was deleted after it was listed.
	}
	if err != nil {
		// One run that Elsa cannot load is a gap, but an outage ends the pull.
		if _, err := p.src.Catalog(ctx); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		p.gap("The instance %q is left out. %v", id, err)
		return nil
	}
	if r.incomplete != nil {
		p.gap("Some instances are incomplete. %v", r.incomplete)
	}
	p.note(func(r *Result) { r.Instances++ })
	name := fmt.Sprintf("%s/%s/%s.json", folder.InstancesDir, fileName(r.instance.DefinitionID), fileName(id))
	return p.stage.write(name, newInstanceFile(r))
}
