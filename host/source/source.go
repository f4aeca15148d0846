// Package source is the interface to one tenant's Elsa data: a live server or a folder of files.
//
// What a source returns is raw, secrets included, and may be shared, so callers do not modify it.
// Its errors are *sdk.Error values that hold no credential, internal address or content.
package source

import (
	"context"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// Data is a kind of data that a source may hold.
type Data string

// The kinds of data.
const (
	Activities  Data = "activities"
	Definitions Data = "definitions"
	Instances   Data = "instances"
)

// Source is safe for concurrent use. A read of something absent fails with sdk.NotFound, and
// any read of data that Status lists as unavailable with sdk.SourceUnavailable.
type Source interface {
	// Run keeps Status and Catalog current until ctx ends.
	Run(ctx context.Context)
	// Status answers at once, from memory.
	Status() Status
	// Changed receives when the source knows that its data changed. It has one reader.
	Changed() <-chan struct{}

	// Catalog answers from memory while the source is healthy, with the same pointer until the activities change.
	Catalog(ctx context.Context) (*workflow.Catalog, error)

	// Definition reads one version afresh.
	Definition(ctx context.Context, ref sdk.DefinitionRef) (*Definition, error)
	// DefinitionHeads lists the latest and the published version of every workflow.
	DefinitionHeads(ctx context.Context) ([]DefinitionHead, error)
	// Definitions reads the listed versions in as few requests as it can, leaving out those that are gone.
	Definitions(ctx context.Context, heads []DefinitionHead) ([]*Definition, error)
	// Save writes doc as the draft of the workflow that it names, by Elsa's version rules, and never
	// publishes. It tries once. The error is an [*UnknownOutcome] if the write may have landed.
	Save(ctx context.Context, doc *workflow.Document) (*Definition, error)

	Runs
	// ScanInstances reports, in batches and without loading state from a server, the runs that changed
	// since cursor, by their last update; it may repeat some. An empty or outdated cursor gives all runs that were updated since
	// notBefore (zero: ever). A scan can miss deletions, and a row that is missing from one may still exist.
	ScanInstances(ctx context.Context, cursor string, notBefore time.Time, each func(InstanceBatch) error) error
}

// Runs reads the parts of runs.
type Runs interface {
	// Instance reads a run with its state. Its incidents have neither ID nor Fingerprint.
	Instance(ctx context.Context, id string) (*sdk.Instance, error)
	// Journal reads take entries, oldest first, and counts all that match. It ignores query.Paging.
	Journal(ctx context.Context, query sdk.JournalQuery, skip, take int) (entries []sdk.JournalEntry, total int, err error)
	// Executions reads a run's activity executions, oldest first: those of one node, or with "" all.
	Executions(ctx context.Context, instanceID, activityNodeID string) ([]sdk.ActivityExecution, error)
}

// Bundler is a source that has to load a run whole to give any part of it.
type Bundler interface {
	// Bundle loads a run once. What it returns reads that run as it was then, whichever id it is given.
	Bundle(id string) (Runs, error)
}

// Doubter is a source that may hold versions which it cannot read.
type Doubter interface {
	// CheckVersions fails if one of those may belong to this workflow, whose latest version is then in doubt. So does Save.
	CheckVersions(definitionID string) error
}

// Archive is a source that also lists superseded versions.
type Archive interface {
	Source
	// Versions lists every version, ordered by workflow and then from the latest down.
	Versions(ctx context.Context) ([]DefinitionHead, error)
}

// Status is a source's health.
type Status struct {
	// Local says that Changed reports every change, so the source needs no polling.
	Local bool
	// Unavailable gives, for each kind of data that cannot be read now, the reason and the remedy.
	Unavailable map[Data]string
	// Absent marks what is unavailable because the source holds none, rather than because it cannot be read.
	Absent map[Data]bool
	// Problems names, for each kind of data, the files or workflows that were passed over or that clash, with the cause.
	Problems map[Data][]string
}

// Definition is one version of a workflow. Of the summary, the source leaves empty what follows from the document:
// activity types, variables, inputs and outputs.
type Definition struct {
	sdk.DefinitionSummary
	Document *workflow.Document
}

// DefinitionHead is a version without its content.
type DefinitionHead struct {
	sdk.DefinitionSummary
	// Stamp changes whenever the content does. It is empty where the source cannot tell,
	// as for a draft on an Elsa server, which has to be read again.
	Stamp string
}

// InstanceHead is a run without its state.
type InstanceHead struct {
	sdk.InstanceSummary
	// Stamp changes whenever the run does.
	Stamp string
}

// InstanceBatch is one step of a scan.
type InstanceBatch struct {
	Changed []InstanceHead
	// Removed lists runs that are known to be gone.
	Removed []string
	// Cursor resumes the scan after this batch, also after a restart.
	Cursor string
}

// UnknownOutcome is the error of a write that was sent but not answered. Only a read can settle it.
type UnknownOutcome struct{ Cause error }

func (e *UnknownOutcome) Error() string { return e.Cause.Error() }

func (e *UnknownOutcome) Unwrap() error { return e.Cause }
