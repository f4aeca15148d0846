package sdk

import (
	"context"

	"github.com/weaver/weaver/sdk/workflow"
)

// Host is the set of services that Weaver offers during one call. Everything it returns
// belongs to the caller's tenant, lies within the caller's scope and is redacted.
//
// Each service needs the permission named below: declared by the tool, approved by an
// admin and held by the caller. Otherwise it fails with [Forbidden]. What the caller may
// not know of is [NotFound]; runtime data outside the attachments is [OutOfScope].
// A page holds up to Limits.MaxItems items unless Take asks for more, up to [MaxTake].
// The host itself adds to a result how fresh the data is and which files it could not read.
type Host interface {
	// Catalog returns the installed activities. It needs ReadActivities.
	Catalog(ctx context.Context) (*workflow.Catalog, error)

	// Definitions searches workflows, one item each. It and the next two need ReadDefinitions.
	Definitions(ctx context.Context, query DefinitionQuery) (Page[DefinitionSummary], error)
	// Definition reads one version of a workflow.
	Definition(ctx context.Context, ref DefinitionRef) (*Definition, error)
	// Usages finds the latest and published versions that use something.
	Usages(ctx context.Context, query UsageQuery) (Page[DefinitionUsages], error)

	// Instances searches runs, newest first. It and the services up to Recurrence need ReadInstances.
	Instances(ctx context.Context, query InstanceQuery) (Page[InstanceSummary], error)
	// Instance reads a run with its state. Activity state in it needs ReadExecutions.
	Instance(ctx context.Context, id string) (*Instance, error)
	// Journal reads a run's history, oldest first.
	Journal(ctx context.Context, query JournalQuery) (Page[JournalEntry], error)
	// Executions reads what an activity was given and produced, newest first. It also needs ReadExecutions.
	Executions(ctx context.Context, query ExecutionQuery) (Page[ActivityExecution], error)
	// Incidents searches faults, newest first, without their stack traces.
	Incidents(ctx context.Context, query IncidentQuery) (Page[Incident], error)
	// Incident reads one fault with its chain of exceptions.
	Incident(ctx context.Context, id string) (*Incident, error)
	// Trends groups faults by fingerprint, most frequent first.
	Trends(ctx context.Context, query IncidentQuery) (Page[Trend], error)
	// Recurrence counts how often an incident's fault occurred in its workflow.
	Recurrence(ctx context.Context, incidentID string) (*Recurrence, error)

	// Validate checks a change and stores nothing. It and Propose need a Proposal tool, so
	// WriteDefinitions; a change to an existing workflow also needs ReadDefinitions.
	Validate(ctx context.Context, change Change) (*Review, error)
	// Propose stores a change for a person to review. A change with errors is stored as Blocked.
	Propose(ctx context.Context, change Change) (*Receipt, error)

	// Progress tells the person watching how the call is going.
	Progress(ctx context.Context, message string) error
}

// MaxTake is the largest page that a host service returns.
const MaxTake = 1000
