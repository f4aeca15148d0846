package index

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// How much of a trend is listed. Its counts cover all of it.
const (
	workflowsShown  = 10
	activitiesShown = 10
	mostBuckets     = 16
)

// fault gathers the incidents that share a fingerprint.
type fault struct {
	facts       []fact
	first, last fact
	workflows   []affectedWorkflow
}

type affectedWorkflow struct {
	id        string
	incidents int
	*runCount
}

func (f *fault) add(incident fact) {
	if len(f.facts) == 0 || incident.happened < f.first.happened {
		f.first = incident
	}
	if len(f.facts) == 0 || incident.happened > f.last.happened || incident.happened == f.last.happened && incident.id > f.last.id {
		f.last = incident
	}
	f.facts = append(f.facts, incident)
}

func (f *fault) instances() int {
	seen := make(map[string]struct{}, len(f.facts))
	for _, incident := range f.facts {
		seen[incident.instanceID()] = struct{}{}
	}
	return len(seen)
}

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
	err := eachFact(db, incidents, func(incident fact) {
		f := byFingerprint[incident.fingerprint]
		if f == nil {
			f = &fault{}
			byFingerprint[incident.fingerprint] = f
		}
		f.add(incident)
	})
	return slices.SortedFunc(maps.Values(byFingerprint), func(a, b *fault) int {
		return cmp.Or(len(b.facts)-len(a.facts), cmp.Compare(b.last.happened, a.last.happened), cmp.Compare(a.last.fingerprint, b.last.fingerprint))
	}), err
}

// countWorkflows finds the affected workflows, and asks runs to count each.
func (f *fault) countWorkflows(runs runCounts) {
	places := map[string]int{}
	for _, incident := range f.facts {
		place, known := places[incident.definitionID]
		if !known {
			place = len(f.workflows)
			places[incident.definitionID] = place
			f.workflows = append(f.workflows, affectedWorkflow{id: incident.definitionID, runCount: runs.want(incident.definitionID)})
		}
		f.workflows[place].incidents++
	}
}

// trend lacks only the message.
func (f *fault) trend() sdk.Trend {
	trend := sdk.Trend{
		Fingerprint: f.last.fingerprint, Count: len(f.facts), Instances: f.instances(),
		FirstSeen: timeOf(f.first.happened), LastSeen: timeOf(f.last.happened), Histogram: f.histogram(),
		Workflows: f.mostAffected(), WorkflowCount: len(f.workflows),
		LatestIncidentID: f.last.id, LatestInstanceID: f.last.instanceID(),
	}
	for _, w := range f.workflows {
		trend.Runs += w.runs
	}
	// A run that faulted within a time range may have been updated after it.
	trend.Runs = max(trend.Runs, trend.Instances)
	trend.ShareOfRuns = float64(trend.Instances) / float64(trend.Runs)
	return trend
}

func (f *fault) mostAffected() []sdk.TrendWorkflow {
	var top []affectedWorkflow
	for _, w := range f.workflows {
		place, _ := slices.BinarySearchFunc(top, w, func(a, b affectedWorkflow) int {
			if a.incidents != b.incidents {
				return b.incidents - a.incidents
			}
			return cmp.Compare(a.id, b.id)
		})
		if place < workflowsShown {
			top = slices.Insert(top[:min(len(top), workflowsShown-1)], place, w)
		}
	}
	shown := make([]sdk.TrendWorkflow, len(top))
	for i, w := range top {
		versions, activities := map[int]bool{}, map[string]int{}
		for j := range f.facts {
			if incident := &f.facts[j]; incident.definitionID == w.id {
				versions[incident.version] = true
				activities[incident.activityID]++
			}
		}
		activityIDs := slices.SortedFunc(maps.Keys(activities), func(a, b string) int { return cmp.Or(activities[b]-activities[a], cmp.Compare(a, b)) })
		shown[i] = sdk.TrendWorkflow{
			DefinitionID: w.id, Count: w.incidents, Versions: slices.Sorted(maps.Keys(versions)),
			ActivityIDs: activityIDs[:min(len(activityIDs), activitiesShown)],
		}
		if since := shown[i].Versions[0]; w.ranBefore(since) {
			shown[i].BeganWithVersion = since
		}
	}
	return shown
}

const day = 24 * time.Hour

var bucketWidths = []time.Duration{time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 28 * day, 91 * day, 364 * day, 7300 * day}

// histogram covers the time from the first incident to the last in equal buckets, empty ones included.
func (f *fault) histogram() []sdk.Bucket {
	var width int64
	for _, w := range bucketWidths {
		if width = int64(w); f.last.happened/width-f.first.happened/width < mostBuckets {
			break
		}
	}
	first := f.first.happened / width
	buckets := make([]sdk.Bucket, f.last.happened/width-first+1)
	for i := range buckets {
		buckets[i].Start = time.Unix(0, (first+int64(i))*width).UTC()
	}
	for i := range f.facts {
		buckets[f.facts[i].happened/width-first].Count++
	}
	return buckets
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
	return eachFact(db, t.incidentsMatching(scope, sdk.IncidentQuery{TimeRange: times}), func(incident fact) {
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
	incidents := t.incidentsMatching(scope, sdk.IncidentQuery{DefinitionID: incident.DefinitionID, Fingerprint: incident.Fingerprint})
	own := fact{happened: nanos(incident.Timestamp), version: incident.Version, id: clean(incident.ID)}
	counted := !incidents.reach.holds(clean(incident.DefinitionID), clean(incident.WorkflowInstanceID), own.happened)
	f, runs := &fault{}, runCounts{}
	workflow := runs.want(clean(incident.DefinitionID))
	err := t.index.read(ctx, func(db *gorm.DB) error {
		err := eachFact(db, incidents, func(found fact) {
			f.add(found)
			counted = counted || found.id == own.id
		})
		return cmp.Or(err, t.countRuns(db, incidents.reach, runs))
	})
	if err != nil {
		return nil, err
	}
	if !counted {
		f.add(own)
	}
	r := &sdk.Recurrence{Count: len(f.facts), Instances: f.instances(), FirstSeen: timeOf(f.first.happened), LastSeen: timeOf(f.last.happened)}
	r.Runs = max(workflow.runs, r.Instances)
	if r.Count > 0 {
		r.SinceVersion = slices.MinFunc(f.facts, func(a, b fact) int { return a.version - b.version }).version
		r.BeganWithVersion = workflow.ranBefore(r.SinceVersion)
	}
	return r, nil
}
