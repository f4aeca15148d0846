package index

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// Trends groups faults by fingerprint, the most frequent first. Every figure is exact, and lies within the scope.
func (t *Tenant) Trends(ctx context.Context, scope Scope, q sdk.IncidentQuery) (sdk.Page[sdk.Trend], error) {
	_, err := q.Start()
	if err = cmp.Or(err, checkLengths(q.Query)); err != nil {
		return sdk.Page[sdk.Trend]{}, err
	}
	var trends sdk.Page[sdk.Trend]
	err = t.index.read(ctx, func(db *gorm.DB) error {
		counted := newCensus()
		if err := t.eachFact(db, scope, q, counted.add); err != nil {
			return err
		}
		faults, _ := sdk.PageOf(counted.ranking(), q.Paging, pageSize(q.Paging)) // The paging was checked above.
		trends = sdk.Page[sdk.Trend]{Total: faults.Total, Cursor: faults.Cursor}
		trends.Items, err = counted.trends(faults.Items, func(runs runCounts) error { return t.countRuns(db, scope.narrow(q.DefinitionID, q.TimeRange), runs) })
		if len(trends.Items) == 0 {
			return err
		}
		if q.InstanceID != "" || q.ActivityID != "" || q.Query != "" {
			if err := t.checkBeginnings(db, scope, q.TimeRange, trends.Items); err != nil {
				return err
			}
		}
		return t.addMessages(db, trends.Items)
	})
	return trends, err
}

// checkBeginnings withdraws "began with" where an earlier version had the fault in incidents that the query filtered out.
func (t *Tenant) checkBeginnings(db *gorm.DB, scope Scope, times sdk.TimeRange, trends []sdk.Trend) error {
	claims := map[[2]string]*int{}
	var ids []string
	for _, trend := range trends {
		for i, w := range trend.Workflows {
			if w.BeganWithVersion != 0 {
				claims[[2]string{trend.Fingerprint, w.DefinitionID}] = &trend.Workflows[i].BeganWithVersion
				ids = append(ids, w.DefinitionID)
			}
		}
	}
	if len(claims) == 0 {
		return nil
	}
	scope.Allowed = ids // They came from within the scope.
	return t.eachFact(db, scope, sdk.IncidentQuery{TimeRange: times}, func(incident *fact) {
		if since := claims[[2]string{incident.fingerprint, incident.definitionID}]; since != nil && incident.version < *since {
			*since = 0
		}
	})
}

// addMessages describes each trend by its latest incident.
func (t *Tenant) addMessages(db *gorm.DB, trends []sdk.Trend) error {
	ids := make([]string, len(trends))
	for i, trend := range trends {
		ids[i] = trend.LatestIncidentID
	}
	stored, err := t.storedIncidents(db, ids)
	for i, id := range ids {
		trends[i].ExceptionType, trends[i].Message = stored[id].ExceptionType, cmp.Or(stored[id].ExceptionMessage, stored[id].Message)
	}
	return err
}

// Recurrence counts how often an incident's fault occurred in its workflow, within the scope.
// The incident comes from the view, and is counted even if the index has not caught up with it.
func (t *Tenant) Recurrence(ctx context.Context, scope Scope, incident sdk.Incident) (*sdk.Recurrence, error) {
	alike := sdk.IncidentQuery{DefinitionID: incident.DefinitionID, Fingerprint: incident.Fingerprint}
	within := scope.narrow(alike.DefinitionID, alike.TimeRange)
	own := fact{happened: nanos(incident.Timestamp), version: incident.Version, definitionID: clean(incident.DefinitionID), id: clean(incident.ID)}
	var f fault
	var runs runCount
	since, ownRun, indexed := 0, runOf(own.id), false
	add := func(found *fact) {
		if runOf(found.id) == ownRun {
			found.ofRun, indexed = 0, indexed || found.id == own.id // The index may not know all the run's incidents yet.
		}
		if f.add(found); f.incidents == 1 || found.version < since {
			since = found.version
		}
	}
	err := t.index.read(ctx, func(db *gorm.DB) error {
		return cmp.Or(t.eachFact(db, scope, alike, add), t.countRuns(db, within, runCounts{own.definitionID: &runs}))
	})
	if err != nil {
		return nil, err
	}
	if !indexed && within.holder()(&own) {
		add(&own)
	}
	return &sdk.Recurrence{
		Count: f.incidents, Instances: f.instances(), Runs: max(runs.runs, f.instances()),
		FirstSeen: timeOf(f.first), LastSeen: timeOf(f.last), SinceVersion: since, BeganWithVersion: runs.ranBefore(since),
	}, nil
}
