package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
)

// How much of a trend is listed. Its counts cover all of it.
const (
	workflowsShown  = 10
	activitiesShown = 10
	mostBuckets     = 16
)

// census counts incidents by fault, place and hour. It grows with the number of those, and not with that of the incidents.
type census struct {
	fingerprints, workflows, activities numbering
	faults                              []fault        // by the number of their fingerprint
	places                              [][]placeCount // by the number of their workflow, and sorted, which is quicker than one large map
	hours                               map[faultHour]int32
}

// A place is where a fault occurred. Its texts are numbers of the census.
type place struct{ fault, workflow, version, activity int32 }

type placeCount struct {
	place
	incidents int32
}

func (p placeCount) compare(other place) int {
	return int(cmp.Or(p.fault-other.fault, p.activity-other.activity, int32(cmp.Compare(p.version, other.version))))
}

type faultHour struct{ fault, hour int32 }

// numbering gives each distinct text the next number.
type numbering struct {
	texts   []string
	numbers map[string]int32
}

func (n *numbering) of(text string) int32 {
	number, known := n.numbers[text]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int32{}
		}
		text, number = strings.Clone(text), int32(len(n.texts))
		n.texts, n.numbers[text] = append(n.texts, text), number
	}
	return number
}

func newCensus() *census { return &census{hours: map[faultHour]int32{}} }

func (c *census) add(incident *fact) {
	number := c.fingerprints.of(incident.fingerprint)
	if int(number) == len(c.faults) {
		c.faults = append(c.faults, fault{fingerprint: c.fingerprints.texts[number]})
	}
	c.faults[number].add(incident)
	c.addPlace(place{number, c.workflows.of(incident.definitionID), int32(incident.version), c.activities.of(incident.activityID)})
	c.hours[faultHour{number, int32(incident.happened / int64(time.Hour))}]++
}

func (c *census) addPlace(at place) {
	if int(at.workflow) == len(c.places) {
		c.places = append(c.places, nil)
	}
	places := &c.places[at.workflow]
	i, known := slices.BinarySearchFunc(*places, at, placeCount.compare)
	if !known {
		*places = slices.Insert(*places, i, placeCount{place: at})
	}
	(*places)[i].incidents++
}

// ranking returns the faults, the most frequent first.
func (c *census) ranking() []*fault {
	faults := make([]*fault, len(c.faults))
	for i := range faults {
		faults[i] = &c.faults[i]
	}
	slices.SortFunc(faults, func(a, b *fault) int {
		return cmp.Or(b.incidents-a.incidents, cmp.Compare(b.last, a.last), cmp.Compare(a.fingerprint, b.fingerprint))
	})
	return faults
}

// spread is where and when one fault occurred.
type spread struct {
	places []placeCount
	hours  map[int32]int32
}

// trends describes some of the faults, less their messages. It calls countRuns once, for all the workflows that they affect.
func (c *census) trends(faults []*fault, countRuns func(runCounts) error) ([]sdk.Trend, error) {
	spreads := make([]*spread, len(c.faults))
	for _, f := range faults {
		spreads[c.fingerprints.of(f.fingerprint)] = &spread{places: make([]placeCount, 0, min(f.incidents, len(c.places))), hours: map[int32]int32{}}
	}
	runs, wanted := make([]runCount, len(c.workflows.texts)), make(runCounts, len(c.workflows.texts))
	for workflow, places := range c.places {
		isWanted := false
		for _, at := range places {
			if s := spreads[at.fault]; s != nil {
				s.places, isWanted = append(s.places, at), true
			}
		}
		if isWanted {
			wanted[c.workflows.texts[workflow]] = &runs[workflow]
		}
	}
	for at, incidents := range c.hours {
		if s := spreads[at.fault]; s != nil {
			s.hours[at.hour] = incidents
		}
	}
	if err := countRuns(wanted); err != nil {
		return nil, err
	}
	trends := make([]sdk.Trend, len(faults))
	for i, f := range faults {
		trends[i] = c.trend(f, spreads[c.fingerprints.of(f.fingerprint)], runs)
	}
	return trends, nil
}

// trend takes the runs of each workflow by its number.
func (c *census) trend(f *fault, s *spread, runs []runCount) sdk.Trend {
	trend := sdk.Trend{
		Fingerprint: f.fingerprint, Count: f.incidents, Instances: f.instances(),
		FirstSeen: timeOf(f.first), LastSeen: timeOf(f.last), Histogram: s.histogram(f.first, f.last),
		LatestIncidentID: string(f.lastID), LatestInstanceID: runOf(string(f.lastID)),
	}
	incidents := make([]int32, len(runs))
	for _, at := range s.places {
		incidents[at.workflow] += at.incidents
	}
	var top []int
	rank := func(a, b int) int {
		if incidents[a] != incidents[b] {
			return int(incidents[b] - incidents[a])
		}
		return cmp.Compare(c.workflows.texts[a], c.workflows.texts[b])
	}
	for workflow, count := range incidents {
		if count == 0 {
			continue
		}
		trend.WorkflowCount++
		trend.Runs += runs[workflow].runs
		if at, _ := slices.BinarySearchFunc(top, workflow, rank); at < workflowsShown {
			top = slices.Insert(top[:min(len(top), workflowsShown-1)], at, workflow)
		}
	}
	for _, workflow := range top {
		trend.Workflows = append(trend.Workflows, c.inWorkflow(s, int32(workflow), runs[workflow]))
	}
	// A run that faulted within a time range may have been updated after it.
	trend.Runs = max(trend.Runs, trend.Instances)
	trend.ShareOfRuns = float64(trend.Instances) / float64(trend.Runs)
	return trend
}

func (c *census) inWorkflow(s *spread, workflow int32, runs runCount) sdk.TrendWorkflow {
	part := sdk.TrendWorkflow{DefinitionID: c.workflows.texts[workflow]}
	versions, activities := map[int]bool{}, map[string]int{}
	for _, at := range s.places {
		if at.workflow == workflow {
			part.Count += int(at.incidents)
			versions[int(at.version)] = true
			activities[c.activities.texts[at.activity]] += int(at.incidents)
		}
	}
	activityIDs := slices.SortedFunc(maps.Keys(activities), func(a, b string) int { return cmp.Or(activities[b]-activities[a], cmp.Compare(a, b)) })
	part.Versions, part.ActivityIDs = slices.Sorted(maps.Keys(versions)), activityIDs[:min(len(activityIDs), activitiesShown)]
	if since := part.Versions[0]; runs.ranBefore(since) {
		part.BeganWithVersion = since
	}
	return part
}

const day = 24 * time.Hour

var bucketWidths = []time.Duration{time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 28 * day, 91 * day, 364 * day, 7300 * day}

// histogram covers the time from the first incident to the last in equal buckets, empty ones included.
func (s *spread) histogram(first, last int64) []sdk.Bucket {
	var width int64
	for _, w := range bucketWidths {
		if width = int64(w); last/width-first/width < mostBuckets {
			break
		}
	}
	buckets := make([]sdk.Bucket, last/width-first/width+1)
	for i := range buckets {
		buckets[i].Start = time.Unix(0, (first/width+int64(i))*width).UTC()
	}
	for hour, incidents := range s.hours {
		buckets[int64(hour)*int64(time.Hour)/width-first/width].Count += int(incidents)
	}
	return buckets
}
