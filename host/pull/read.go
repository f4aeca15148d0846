package pull

import (
	"context"
	"math"
	"slices"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// wholeJournal takes a journal in one piece, so that a secret in one entry is hidden in all.
const wholeJournal = math.MaxInt32

// reader gives what is to be written, with secrets or without.
type reader interface {
	catalog(ctx context.Context) (*workflow.Catalog, error)
	definition(ctx context.Context, raw *source.Definition) *source.Definition
	run(ctx context.Context, id string) (run, error)
}

type run struct {
	instance   *sdk.Instance
	journal    []sdk.JournalEntry
	executions []sdk.ActivityExecution
	// incomplete says what could not be read.
	incomplete error
}

type rawReader struct{ src source.Source }

func (r rawReader) catalog(ctx context.Context) (*workflow.Catalog, error) { return r.src.Catalog(ctx) }

func (rawReader) definition(_ context.Context, raw *source.Definition) *source.Definition { return raw }

func (r rawReader) run(ctx context.Context, id string) (found run, err error) {
	if found.instance, err = r.src.Instance(ctx, id); err != nil {
		return found, err
	}
	found.executions, found.incomplete = r.src.Executions(ctx, id, "")
	found.journal, _, err = r.src.Journal(ctx, sdk.JournalQuery{InstanceID: id}, 0, wholeJournal)
	return found, err
}

type redactedReader struct{ view *view.View }

func (r redactedReader) catalog(ctx context.Context) (*workflow.Catalog, error) {
	catalog, err := r.view.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return catalog.Catalog, nil
}

func (r redactedReader) definition(ctx context.Context, raw *source.Definition) *source.Definition {
	masked := r.view.Mask(ctx, raw)
	return &source.Definition{DefinitionSummary: masked.DefinitionSummary, Document: masked.Document}
}

func (r redactedReader) run(ctx context.Context, id string) (found run, err error) {
	opened, err := r.view.Open(ctx, id)
	if err != nil {
		return found, err
	}
	found.instance = opened.Instance()
	found.executions, found.incomplete = opened.Executions("")
	if found.incomplete == nil {
		found.incomplete = opened.Missing()
	}
	slices.Reverse(found.executions)
	found.journal, _, err = opened.Journal(ctx, sdk.JournalQuery{}, 0, wholeJournal)
	return found, err
}
