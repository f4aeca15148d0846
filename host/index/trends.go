package index

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
		incidents := t.incidentsMatching(scope, q)
		faults, err := readFaults(db, incidents)
		if err != nil {
			return err
		}
		page, _ := sdk.PageOf(faults, q.Paging, pageSize(q.Paging)) // The paging was checked above.
		runs := runCounts{}
		for _, f := range page.Items {
			f.countWorkflows(runs)
		}
		if err := t.countRuns(db, incidents.reach, runs); err != nil {
			return err
		}
		if trends = sdk.MapPage(page, (*fault).trend); len(trends.Items) == 0 {
			return nil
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

func readFaults(db *gorm.DB, incidents timeline) ([]*fault, error) {
	byFingerprint := map[string]*fault{}
	facts, err := readFacts(db, incidents)
	for i := range facts {
		incident := &facts[i]
		f := byFingerprint[incident.fingerprint]
		if f == nil {
			f = &fault{}
			byFingerprint[incident.fingerprint] = f
		}
		f.add(incident)
	}
	return slices.SortedFunc(maps.Values(byFingerprint), func(a, b *fault) int {
		return cmp.Or(len(b.facts)-len(a.facts), cmp.Compare(b.last.happened, a.last.happened), cmp.Compare(a.last.fingerprint, b.last.fingerprint))
	}), err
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
	facts, err := readFacts(db, t.incidentsMatching(scope, sdk.IncidentQuery{TimeRange: times}))
	for _, incident := range facts {
		if since := claims[[2]string{incident.fingerprint, incident.definitionID}]; since != nil && incident.version < *since {
			*since = 0
		}
	}
	return err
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
	incidents := t.incidentsMatching(scope, sdk.IncidentQuery{DefinitionID: incident.DefinitionID, Fingerprint: incident.Fingerprint})
	runs := runCounts{}
	workflow := runs.want(clean(incident.DefinitionID))
	var facts []fact
	err := t.index.read(ctx, func(db *gorm.DB) (err error) {
		facts, err = readFacts(db, incidents)
		return cmp.Or(err, t.countRuns(db, incidents.reach, runs))
	})
	if err != nil {
		return nil, err
	}
	own := fact{happened: nanos(incident.Timestamp), version: incident.Version, id: clean(incident.ID)}
	if incidents.reach.holds(clean(incident.DefinitionID), own.instanceID(), own.happened) && !slices.ContainsFunc(facts, func(f fact) bool { return f.id == own.id }) {
		facts = append(facts, own)
	}
	if len(facts) == 0 {
		return &sdk.Recurrence{Runs: workflow.runs}, nil
	}
	var f fault
	since, ownRun := facts[0].version, own.instanceID()
	for i := range facts {
		if facts[i].instanceID() == ownRun {
			facts[i].ofRun = 0 // The index may not know all its incidents yet.
		}
		f.add(&facts[i])
		since = min(since, facts[i].version)
	}
	instances := f.instances()
	return &sdk.Recurrence{
		Count: len(facts), Instances: instances, Runs: max(workflow.runs, instances),
		FirstSeen: timeOf(f.first.happened), LastSeen: timeOf(f.last.happened), SinceVersion: since, BeganWithVersion: workflow.ranBefore(since),
	}, nil
}
