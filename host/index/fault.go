package index

import (
	"cmp"
	"maps"
	"slices"
	"time"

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
	facts       []*fact
	first, last *fact
	workflows   []affectedWorkflow
	workflowOf  []*runCount // for each fact
}

type affectedWorkflow struct {
	id        string
	incidents int
	*runCount
}

func (f *fault) add(incident *fact) {
	if len(f.facts) == 0 || incident.happened < f.first.happened {
		f.first = incident
	}
	if len(f.facts) == 0 || incident.happened > f.last.happened || incident.happened == f.last.happened && incident.id > f.last.id {
		f.last = incident
	}
	f.facts = append(f.facts, incident)
}

func (f *fault) instances() int {
	alone, shared := 0, map[string]bool{}
	for _, incident := range f.facts {
		if incident.ofRun == 1 {
			alone++
		} else {
			shared[incident.instanceID()] = true
		}
	}
	return alone + len(shared)
}

// countWorkflows finds the affected workflows, and asks runs to count each.
func (f *fault) countWorkflows(runs runCounts) {
	places := make(map[*runCount]int, min(len(runs), len(f.facts)))
	f.workflowOf = make([]*runCount, len(f.facts))
	for i, incident := range f.facts {
		count := runs.want(incident.definitionID)
		place, known := places[count]
		if !known {
			place = len(f.workflows)
			places[count] = place
			f.workflows = append(f.workflows, affectedWorkflow{id: incident.definitionID, runCount: count})
		}
		f.workflowOf[i] = count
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
		for j, incident := range f.facts {
			if f.workflowOf[j] == w.runCount {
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
	for _, incident := range f.facts {
		buckets[incident.happened/width-first].Count++
	}
	return buckets
}
