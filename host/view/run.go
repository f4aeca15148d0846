package view

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Run is one instance, read once together with its executions, journal and definition. What is secret
// in one of the four is hidden in all that the Run returns. It is meant to last for one call,
// and is safe for concurrent use.
type Run struct {
	src     source.Runs
	catalog *Catalog
	hide    hider

	raw        *sdk.Instance
	executions []sdk.ActivityExecution
	facts      *facts

	executionsErr, journalErr, definitionErr error
	instance                                 func() *sdk.Instance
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
	var inJournal []string
	reads.Go(func() { inJournal, r.journalErr = v.journalSecrets(ctx, src, raw.ID) })
	r.facts, r.definitionErr = v.factsOf(ctx, raw.InstanceSummary, true)
	reads.Wait()
	r.hide.redactor = r.learn(v.redactor, inJournal)
	if r.Missing() != nil {
		r.hide.vocabulary = v.vocabularyOf(ctx, raw, r.definitionErr == nil)
	}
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
	return hider{redactor: knowing(v.redactor, known.secrets)}.summary(raw), err
}

// Missing names the parts of the run that could not be read, and is nil if all were. Without one, some
// secrets may be unknown, so the run withholds words that could be one.
func (r *Run) Missing() error {
	var parts []string
	for part, missing := range map[string]bool{
		"activity executions": r.executionsErr != nil, "journal": r.journalErr != nil,
		"workflow": r.definitionErr != nil, "activity descriptors": r.catalog == unknownCatalog,
	} {
		if missing {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return nil
	}
	slices.Sort(parts)
	return fmt.Errorf("the run's %s could not be read", strings.Join(parts, " and "))
}

// Instance returns the run's state, with ids and fingerprints on its incidents.
func (r *Run) Instance() *sdk.Instance { return r.instance() }

// Journal reads take entries, oldest first, and counts all that match. It ignores the query's instance and paging.
func (r *Run) Journal(ctx context.Context, query sdk.JournalQuery, skip, take int) ([]sdk.JournalEntry, int, error) {
	if r.journalErr != nil {
		return nil, 0, r.journalErr
	}
	query.InstanceID = r.raw.ID
	raw, total, err := r.src.Journal(ctx, query, skip, take)
	if err != nil {
		return nil, 0, err
	}
	hide := r.hide
	hide.redactor = evidenceOf(raw).teach(hide.redactor) // The page may have entries that are newer than the Run.
	entries := slices.Clone(raw)
	for i := range entries {
		entry := &entries[i]
		entry.ActivityName, entry.Message = hide.redactor.Text(entry.ActivityName), hide.text(entry.Message)
		entry.Payload = hide.tree(entry.Payload)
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
		e.ActivityName = r.hide.redactor.Text(e.ActivityName)
		e.ActivityState = r.hideState(e.ActivityState, r.executionType(e))
		e.Outputs, e.Payload = r.hide.tree(e.Outputs), r.hide.tree(e.Payload)
		e.Exception = r.hide.exception(e.Exception)
		found = append(found, e)
	}
	return found, nil
}

func (r *Run) hideInstance() *sdk.Instance {
	hidden := *r.raw
	hidden.InstanceSummary = r.hide.summary(hidden.InstanceSummary)
	hidden.Variables, hidden.Properties = r.hide.tree(hidden.Variables), r.hide.tree(hidden.Properties)
	hidden.Input, hidden.Output = r.hide.tree(hidden.Input), r.hide.tree(hidden.Output)
	hidden.Bookmarks = slices.Clone(hidden.Bookmarks)
	for i, bookmark := range hidden.Bookmarks {
		hidden.Bookmarks[i].Name = r.hide.redactor.Text(bookmark.Name)
		hidden.Bookmarks[i].Payload = r.hide.tree(bookmark.Payload)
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
		incident.Message, incident.ExceptionMessage = r.hide.redactor.Text(incident.Message), r.hide.redactor.Text(incident.ExceptionMessage)
		incident.Exception = r.hide.exception(incident.Exception)
		incident.Fingerprint = fingerprint(incident) // An outage must not make a new fault of an old one.
		incident.Message, incident.ExceptionMessage = r.hide.vocabulary.Text(incident.Message), r.hide.vocabulary.Text(incident.ExceptionMessage)
	}
	return &hidden
}

// hideState also hides the sensitive inputs that are too short to be looked for by value.
func (r *Run) hideState(state *jsontree.Node, d *workflow.Descriptor) *jsontree.Node {
	hidden := r.hide.tree(state)
	for i, m := range hidden.Fields() {
		if input := d.Input(m.Key); (r.catalog == unknownCatalog || input != nil && input.IsSensitive) && !isBlank(m.Value) {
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
