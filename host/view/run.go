package view

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Run is one instance, read once together with its executions and its definition. What is secret
// in one of the three is hidden in all that the Run returns. It is meant to last for one call,
// and is safe for concurrent use.
type Run struct {
	src      source.Runs
	catalog  *Catalog
	redactor *redact.Redactor

	raw        *sdk.Instance
	executions []sdk.ActivityExecution
	facts      *facts

	executionsErr, definitionErr error
	instance                     func() *sdk.Instance
}

// Open reads a run. It fails only if the instance itself cannot be read; see [Run.Missing].
func (v *View) Open(ctx context.Context, instanceID string) (*Run, error) {
	if instanceID == "" {
		return nil, sdk.Errorf(sdk.InvalidArgument, "Give the id of an instance.")
	}
	src, err := v.runsFor(instanceID)
	if err != nil {
		return nil, err
	}
	raw, err := src.Instance(ctx, instanceID)
	if err != nil {
		return nil, err
	}
	r := &Run{src: src, catalog: v.lastCatalog(ctx), raw: raw}
	var reads sync.WaitGroup
	reads.Go(func() { r.executions, r.executionsErr = src.Executions(ctx, raw.ID, "") })
	r.facts, r.definitionErr = v.factsOf(ctx, raw.InstanceSummary, true)
	reads.Wait()
	r.redactor = r.learn(v.redactor)
	r.instance = sync.OnceValue(r.hideInstance)
	return r, nil
}

func (v *View) runsFor(instanceID string) (source.Runs, error) {
	if bundler, ok := v.src.(source.Bundler); ok {
		return bundler.Bundle(instanceID)
	}
	return v.src, nil
}

// Instance is [View.Open] and [Run.Instance].
func (v *View) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	run, err := v.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	return run.Instance(), nil
}

// Summary hides the secrets in a run's name and correlation id as far as its definition and their shape
// tell, without reading its state. It reads each version of a workflow once.
func (v *View) Summary(ctx context.Context, raw sdk.InstanceSummary) (sdk.InstanceSummary, error) {
	if raw.Name == "" && raw.CorrelationID == "" {
		return raw, nil
	}
	known, err := v.factsOf(ctx, raw, false)
	return hideSummary(knowing(v.redactor, known.secrets), raw), err
}

// Missing says why the run's executions or definition could not be read, and is nil if both were.
// Without them some secrets may be unknown, so words in messages that look like one are hidden too.
func (r *Run) Missing() error { return cmp.Or(r.executionsErr, r.definitionErr) }

// Instance returns the run's state, with ids and fingerprints on its incidents.
func (r *Run) Instance() *sdk.Instance { return r.instance() }

// Journal reads take entries, oldest first, and counts all that match. It ignores the query's instance and paging.
func (r *Run) Journal(ctx context.Context, query sdk.JournalQuery, skip, take int) ([]sdk.JournalEntry, int, error) {
	query.InstanceID = r.raw.ID
	raw, total, err := r.src.Journal(ctx, query, skip, take)
	if err != nil {
		return nil, 0, err
	}
	var found evidence
	for _, entry := range raw {
		found.add(entry.Payload)
		found.addText(entry.Message)
	}
	redactor := found.teach(r.redactor, r.Missing() != nil)
	entries := slices.Clone(raw)
	for i := range entries {
		entry := &entries[i]
		entry.ActivityName, entry.Message = redactor.Text(entry.ActivityName), redactor.Text(entry.Message)
		entry.Payload = hideTree(redactor, entry.Payload)
	}
	return entries, total, nil
}

// Executions returns those of one activity, named by its id or node id, newest first. With "" it returns all.
func (r *Run) Executions(activityID string) ([]sdk.ActivityExecution, error) {
	if r.executionsErr != nil {
		return nil, r.executionsErr
	}
	var found []sdk.ActivityExecution
	for _, e := range slices.Backward(r.executions) {
		if activityID != "" && e.ActivityID != activityID && e.ActivityNodeID != activityID {
			continue
		}
		e.ActivityName = r.redactor.Text(e.ActivityName)
		e.ActivityState = r.hideState(e.ActivityState, r.executionType(e))
		e.Outputs, e.Payload = hideTree(r.redactor, e.Outputs), hideTree(r.redactor, e.Payload)
		e.Exception = hideException(r.redactor, e.Exception)
		found = append(found, e)
	}
	return found, nil
}

func (r *Run) hideInstance() *sdk.Instance {
	hidden := *r.raw
	hidden.InstanceSummary = hideSummary(r.redactor, hidden.InstanceSummary)
	hidden.Variables, hidden.Properties = hideTree(r.redactor, hidden.Variables), hideTree(r.redactor, hidden.Properties)
	hidden.Input, hidden.Output = hideTree(r.redactor, hidden.Input), hideTree(r.redactor, hidden.Output)
	hidden.Bookmarks = slices.Clone(hidden.Bookmarks)
	for i, bookmark := range hidden.Bookmarks {
		hidden.Bookmarks[i].Name = r.redactor.Text(bookmark.Name)
		hidden.Bookmarks[i].Payload = hideTree(r.redactor, bookmark.Payload)
	}
	hidden.Activities = slices.Clone(hidden.Activities)
	for i, activity := range hidden.Activities {
		hidden.Activities[i].ActivityState = r.hideState(activity.ActivityState, r.contextType(activity))
	}
	hidden.Incidents = slices.Clone(hidden.Incidents)
	for i, id := range incidentIDs(hidden.ID, r.raw.Incidents) {
		incident := &hidden.Incidents[i]
		incident.ID, incident.WorkflowInstanceID = id, hidden.ID
		incident.DefinitionID, incident.Version = hidden.DefinitionID, hidden.Version
		incident.Message, incident.ExceptionMessage = r.redactor.Text(incident.Message), r.redactor.Text(incident.ExceptionMessage)
		incident.Exception = hideException(r.redactor, incident.Exception)
		incident.Fingerprint = fingerprint(incident)
	}
	return &hidden
}

// hideState also hides the sensitive inputs that are too short to be looked for by value.
func (r *Run) hideState(state *jsontree.Node, d *workflow.Descriptor) *jsontree.Node {
	hidden := hideTree(r.redactor, state)
	if d == nil {
		return hidden
	}
	for i, m := range hidden.Fields() {
		if input := d.Input(m.Key); input != nil && input.IsSensitive && !isBlank(m.Value) {
			hidden.Members[i].Value = jsontree.NewString(redact.Marker)
		}
	}
	return hidden
}

func (r *Run) executionType(e sdk.ActivityExecution) *workflow.Descriptor {
	return r.catalog.raw.Resolve(e.ActivityType, e.ActivityTypeVersion)
}

// contextType returns a descriptor with the activity's sensitive inputs, if it has or may have any.
func (r *Run) contextType(activity sdk.ActivityContext) *workflow.Descriptor {
	if r.facts.exact {
		return r.facts.sensitive[activity.ActivityID]
	}
	return &r.catalog.sensitive
}

func hideSummary(r *redact.Redactor, summary sdk.InstanceSummary) sdk.InstanceSummary {
	summary.Name, summary.CorrelationID = r.Text(summary.Name), r.Text(summary.CorrelationID)
	return summary
}

func hideException(r *redact.Redactor, e *sdk.Exception) *sdk.Exception {
	if e == nil {
		return nil
	}
	return &sdk.Exception{
		Type: e.Type, Message: r.Text(e.Message), StackTrace: r.Text(e.StackTrace),
		InnerException: hideException(r, e.InnerException),
	}
}
