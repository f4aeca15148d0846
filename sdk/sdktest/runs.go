package sdktest

import (
	"context"
	"slices"
	"time"

	"github.com/weaver/weaver/sdk"
)

// Run is one workflow instance with its history. Its incidents need an ID and a Fingerprint.
type Run struct {
	sdk.Instance
	Journal    []sdk.JournalEntry
	Executions []sdk.ActivityExecution
}

func (d *Data) run(id string) (Run, error) {
	return first(d.Runs, "workflow instance", id, func(run Run) bool { return run.ID == id })
}

func within(span sdk.TimeRange, at time.Time) bool {
	return !at.Before(span.From) && (span.To.IsZero() || !at.After(span.To))
}

// Instance implements [sdk.Host].
func (d *Data) Instance(_ context.Context, id string) (*sdk.Instance, error) {
	run, err := d.run(id)
	if err != nil {
		return nil, err
	}
	run.Incidents, run.IncidentCount = run.incidents(), len(run.Incidents)
	return &run.Instance, nil
}

// Instances implements [sdk.Host].
func (d *Data) Instances(_ context.Context, q sdk.InstanceQuery) (sdk.Page[sdk.InstanceSummary], error) {
	var found []sdk.InstanceSummary
	for _, run := range d.Runs {
		run.IncidentCount = len(run.Incidents)
		if isAmong(q.DefinitionID, run.DefinitionID) && isAmong(q.Status, run.Status) && isAmong(q.SubStatus, run.SubStatus) &&
			isAmong(q.CorrelationID, run.CorrelationID) && (q.HasIncidents == nil || *q.HasIncidents == (run.IncidentCount > 0)) &&
			hasText(q.Query, run.Name, run.ID, run.CorrelationID, run.DefinitionID) && within(q.TimeRange, run.UpdatedAt) {
			found = append(found, run.InstanceSummary)
		}
	}
	slices.SortStableFunc(found, func(a, b sdk.InstanceSummary) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return sdk.PageOf(found, q.Paging, sdk.MaxTake)
}

// Journal implements [sdk.Host].
func (d *Data) Journal(_ context.Context, q sdk.JournalQuery) (sdk.Page[sdk.JournalEntry], error) {
	run, err := d.run(q.InstanceID)
	if err != nil {
		return sdk.Page[sdk.JournalEntry]{}, err
	}
	return sdk.PageOf(filter(run.Journal, func(entry sdk.JournalEntry) bool {
		return isAmong(q.ActivityID, entry.ActivityID) && (len(q.EventNames) == 0 || slices.Contains(q.EventNames, entry.EventName))
	}), q.Paging, sdk.MaxTake)
}

// Executions implements [sdk.Host].
func (d *Data) Executions(_ context.Context, q sdk.ExecutionQuery) (sdk.Page[sdk.ActivityExecution], error) {
	run, err := d.run(q.InstanceID)
	if err != nil {
		return sdk.Page[sdk.ActivityExecution]{}, err
	}
	found := filter(run.Executions, func(execution sdk.ActivityExecution) bool {
		return execution.ActivityID == q.ActivityID && within(sdk.TimeRange{To: q.StartedBy}, execution.StartedAt)
	})
	slices.SortStableFunc(found, func(a, b sdk.ActivityExecution) int { return b.StartedAt.Compare(a.StartedAt) })
	return sdk.PageOf(found, q.Paging, sdk.MaxTake)
}

// incidents returns the run's incidents with what they take from it.
func (r Run) incidents() []sdk.Incident {
	incidents := slices.Clone(r.Incidents)
	for i := range incidents {
		incidents[i].WorkflowInstanceID, incidents[i].DefinitionID, incidents[i].Version = r.ID, r.DefinitionID, r.Version
	}
	return incidents
}

// incidents returns all that match, newest first.
func (d *Data) incidents(q sdk.IncidentQuery) (found []sdk.Incident) {
	for _, run := range d.Runs {
		found = append(found, filter(run.incidents(), func(i sdk.Incident) bool {
			return isAmong(q.DefinitionID, i.DefinitionID) && isAmong(q.InstanceID, run.ID) && isAmong(q.ActivityID, i.ActivityID) &&
				isAmong(q.Fingerprint, i.Fingerprint) && within(q.TimeRange, i.Timestamp) &&
				hasText(q.Query, i.Message, i.ExceptionType, i.ExceptionMessage, i.ActivityType)
		})...)
	}
	slices.SortStableFunc(found, func(a, b sdk.Incident) int { return b.Timestamp.Compare(a.Timestamp) })
	return found
}

// Incidents implements [sdk.Host].
func (d *Data) Incidents(_ context.Context, q sdk.IncidentQuery) (sdk.Page[sdk.Incident], error) {
	found := d.incidents(q)
	for i := range found {
		found[i].Exception = nil
	}
	return sdk.PageOf(found, q.Paging, sdk.MaxTake)
}

// Incident implements [sdk.Host].
func (d *Data) Incident(_ context.Context, id string) (*sdk.Incident, error) {
	incident, err := first(d.incidents(sdk.IncidentQuery{}), "incident", id, func(i sdk.Incident) bool { return i.ID == id })
	if err != nil {
		return nil, err
	}
	return &incident, nil
}

// Trends implements [sdk.Host]. Each histogram has one bucket.
func (d *Data) Trends(_ context.Context, q sdk.IncidentQuery) (sdk.Page[sdk.Trend], error) {
	var trends []sdk.Trend
	incidents := d.incidents(q)
	for _, fingerprint := range distinct(incidents, func(i sdk.Incident) string { return i.Fingerprint }) {
		trends = append(trends, d.trend(filter(incidents, func(i sdk.Incident) bool { return i.Fingerprint == fingerprint }), q.TimeRange))
	}
	slices.SortStableFunc(trends, func(a, b sdk.Trend) int { return b.Count - a.Count })
	return sdk.PageOf(trends, q.Paging, sdk.MaxTake)
}

func (d *Data) trend(incidents []sdk.Incident, span sdk.TimeRange) sdk.Trend {
	latest, earliest := incidents[0], incidents[len(incidents)-1]
	trend := sdk.Trend{
		Fingerprint: latest.Fingerprint, ExceptionType: latest.ExceptionType, Message: latest.Message,
		Count: len(incidents), Instances: len(distinct(incidents, func(i sdk.Incident) string { return i.WorkflowInstanceID })),
		FirstSeen: earliest.Timestamp, LastSeen: latest.Timestamp, LatestIncidentID: latest.ID, LatestInstanceID: latest.WorkflowInstanceID,
		Histogram: []sdk.Bucket{{Start: earliest.Timestamp, Count: len(incidents)}},
	}
	for _, id := range distinct(incidents, func(i sdk.Incident) string { return i.DefinitionID }) {
		own := filter(incidents, func(i sdk.Incident) bool { return i.DefinitionID == id })
		part := sdk.TrendWorkflow{
			DefinitionID: id, Count: len(own), Versions: distinct(own, func(i sdk.Incident) int { return i.Version }),
			ActivityIDs: distinct(own, func(i sdk.Incident) string { return i.ActivityID }),
		}
		slices.Sort(part.Versions)
		runs := filter(d.Runs, func(run Run) bool { return run.DefinitionID == id && within(span, run.UpdatedAt) })
		if slices.ContainsFunc(runs, func(run Run) bool { return run.Version < part.Versions[0] }) {
			part.BeganWithVersion = part.Versions[0]
		}
		trend.Runs, trend.Workflows = trend.Runs+len(runs), append(trend.Workflows, part)
	}
	trend.Runs = max(trend.Runs, trend.Instances)
	trend.ShareOfRuns = float64(trend.Instances) / float64(trend.Runs)
	return trend
}

// Recurrence implements [sdk.Host].
func (d *Data) Recurrence(ctx context.Context, incidentID string) (*sdk.Recurrence, error) {
	incident, err := d.Incident(ctx, incidentID)
	if err != nil {
		return nil, err
	}
	trend := d.trend(d.incidents(sdk.IncidentQuery{DefinitionID: incident.DefinitionID, Fingerprint: incident.Fingerprint}), sdk.TimeRange{})
	return &sdk.Recurrence{
		Count: trend.Count, Instances: trend.Instances, Runs: trend.Runs, FirstSeen: trend.FirstSeen, LastSeen: trend.LastSeen,
		SinceVersion: trend.Workflows[0].Versions[0], BeganWithVersion: trend.Workflows[0].BeganWithVersion != 0,
	}, nil
}

// distinct returns the keys of a list in the order in which they first appear.
func distinct[T any, Key comparable](all []T, keyOf func(T) Key) (keys []Key) {
	seen := map[Key]bool{}
	for _, item := range all {
		if key := keyOf(item); !seen[key] {
			seen[key], keys = true, append(keys, key)
		}
	}
	return keys
}
