package index_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// world is a folder of random runs, with the plainest possible answers to queries about them.
type world struct {
	*rand.Rand
	dir  string
	runs map[string]run
}

type run struct {
	sdk.InstanceSummary
	incidents []incident
}

type incident struct {
	run        sdk.InstanceSummary
	ActivityID string    `json:"activityId"`
	Message    string    `json:"message"`
	Timestamp  time.Time `json:"timestamp"`
	kind       string
}

var (
	workflows  = []string{"billing", "mail", "orders", "stock"}
	faultKinds = []string{"Timeout after", "100% of the disk is in use on", "Überweisung abgelehnt:"}
	epoch      = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
)

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

// time gives equal times, bursts within minutes, and a spread over months.
func (w *world) time() time.Time {
	return epoch.Add(time.Duration(w.IntN(200)) * pick(w, time.Second, 7*time.Minute, 5*time.Hour, 31*time.Hour))
}

func (w *world) put(t *testing.T, id string) {
	r := run{InstanceSummary: sdk.InstanceSummary{ID: id, DefinitionID: pick(w, workflows...), Version: 1 + w.IntN(3), UpdatedAt: w.time()}}
	r.DefinitionVersionID, r.CreatedAt = fmt.Sprint(r.DefinitionID, "-", r.Version), r.UpdatedAt.Add(-time.Minute)
	r.Status, r.SubStatus, _ = strings.Cut(pick(w, "Finished Finished", "Finished Finished", "Finished Faulted", "Running Suspended"), " ")
	if w.IntN(4) == 0 {
		r.CorrelationID, r.Name = fmt.Sprint("SO_", w.IntN(40)), pick(w, "", "Émile's order", "50% off")
	}
	for i := range pick(w, 0, 0, 0, 0, 1, 3) {
		kind := pick(w, faultKinds[:r.Version]...)
		r.incidents = append(r.incidents, incident{
			ActivityID: pick(w, "send", "save"), kind: kind, Message: fmt.Sprint(kind, " ", w.IntN(9999)),
			Timestamp: r.UpdatedAt.Add(-time.Duration(i) * pick(w, time.Second, 9*time.Hour)),
		})
	}
	r.IncidentCount = len(r.incidents)
	for i := range r.incidents {
		r.incidents[i].run = r.InstanceSummary
	}
	w.runs[id] = r
	file := must(jsontree.From(r.InstanceSummary)).Set("workflowState", jsontree.NewObject().Set("incidents", must(jsontree.From(r.incidents))))
	writeFile(t, w.dir, "instances/"+id+".json", string(file.JSON()))
}

func (w *world) runID() string { return fmt.Sprintf("run-%03d", w.IntN(len(w.runs))) }

func (w *world) some(item func() string) []string {
	items := []string{}
	for range w.IntN(4) {
		items = append(items, item())
	}
	return items
}

func (w *world) times() sdk.TimeRange {
	return sdk.TimeRange{From: pick(w, time.Time{}, time.Time{}, w.time()), To: pick(w, time.Time{}, time.Time{}, w.time())}
}

func (w *world) scope() index.Scope {
	workflow, times := func() string { return pick(w, workflows...) }, w.times()
	scope := index.Scope{Allowed: pick(w, nil, nil, w.some(workflow)), From: times.From, To: times.To}
	if scope.Allowed != nil {
		scope.Allowed = append(scope.Allowed, pick(w, nil, idleWorkflows)...)
	}
	if scope.Fenced = w.IntN(3) == 0; scope.Fenced {
		scope.Definitions, scope.Instances = append(w.some(workflow), pick(w, nil, idleWorkflows)...), slices.Concat(w.some(w.runID), w.some(w.runID))
	}
	return scope
}

// idleWorkflows never ran. They make a scope wide, which the index reads in another way.
var idleWorkflows = func() (ids []string) {
	for n := range 60 {
		ids = append(ids, fmt.Sprint("idle-", n))
	}
	return ids
}()

// rarely gives one of the choices, or mostly nothing.
func rarely[T any](w *world, choices ...T) (none T) {
	if w.IntN(4) > 0 {
		return none
	}
	return pick(w, choices...)
}

func within(at, from, to time.Time) bool { return !at.Before(from) && (to.IsZero() || !at.After(to)) }

func allows(s index.Scope, times sdk.TimeRange, r sdk.InstanceSummary, at time.Time) bool {
	return (s.Allowed == nil || slices.Contains(s.Allowed, r.DefinitionID)) && within(at, s.From, s.To) && within(at, times.From, times.To) &&
		(!s.Fenced || slices.Contains(s.Definitions, r.DefinitionID) || slices.Contains(s.Instances, r.ID))
}

func is(value, asked string) bool { return asked == "" || value == asked }

func holds(asked string, texts ...string) bool {
	return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(asked))
}

func (w *world) findRuns(s index.Scope, q sdk.InstanceQuery) (found []sdk.InstanceSummary) {
	for _, r := range w.runs {
		if allows(s, q.TimeRange, r.InstanceSummary, r.UpdatedAt) && is(r.DefinitionID, q.DefinitionID) && is(r.Status, q.Status) &&
			is(r.SubStatus, q.SubStatus) && is(r.CorrelationID, q.CorrelationID) && holds(q.Query, r.ID, r.Name, r.CorrelationID, r.DefinitionID) &&
			(q.HasIncidents == nil || *q.HasIncidents == (r.IncidentCount > 0)) {
			found = append(found, r.InstanceSummary)
		}
	}
	slices.SortFunc(found, func(a, b sdk.InstanceSummary) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(b.ID, a.ID))
	})
	return found
}

func (w *world) findIncidents(s index.Scope, q sdk.IncidentQuery) (found []incident) {
	for _, r := range w.runs {
		for _, i := range r.incidents {
			if allows(s, q.TimeRange, i.run, i.Timestamp) && is(r.DefinitionID, q.DefinitionID) && is(r.ID, q.InstanceID) &&
				is(i.ActivityID, q.ActivityID) && holds(q.Query, i.Message) {
				found = append(found, i)
			}
		}
	}
	slices.SortFunc(found, func(a, b incident) int {
		return cmp.Or(b.Timestamp.Compare(a.Timestamp), cmp.Compare(b.run.ID, a.run.ID))
	})
	return found
}

// trendOf describes the incidents of one kind, which are newest first.
func (w *world) trendOf(s index.Scope, times sdk.TimeRange, incidents []incident) sdk.Trend {
	trend := sdk.Trend{Count: len(incidents), FirstSeen: incidents[len(incidents)-1].Timestamp, LastSeen: incidents[0].Timestamp, LatestInstanceID: incidents[0].run.ID}
	faulted := map[string]bool{}
	for _, id := range workflows {
		part, versions, activities := sdk.TrendWorkflow{DefinitionID: id}, map[int]bool{}, map[string]int{}
		for _, i := range incidents {
			if i.run.DefinitionID == id {
				faulted[i.run.ID], versions[i.run.Version] = true, true
				activities[i.ActivityID]++
				part.Count++
			}
		}
		if part.Versions = slices.Sorted(maps.Keys(versions)); part.Count == 0 {
			continue
		}
		part.ActivityIDs = slices.SortedFunc(maps.Keys(activities), func(a, b string) int { return cmp.Or(activities[b]-activities[a], cmp.Compare(a, b)) })
		since, runs := part.Versions[0], w.findRuns(s, sdk.InstanceQuery{DefinitionID: id, TimeRange: times})
		earlierFault := slices.ContainsFunc(w.findIncidents(s, sdk.IncidentQuery{DefinitionID: id, TimeRange: times}), func(i incident) bool {
			return i.kind == incidents[0].kind && i.run.Version < since
		})
		if !earlierFault && slices.ContainsFunc(runs, func(r sdk.InstanceSummary) bool { return r.Version < since }) {
			part.BeganWithVersion = since
		}
		trend.Runs, trend.Workflows = trend.Runs+len(runs), append(trend.Workflows, part)
	}
	slices.SortStableFunc(trend.Workflows, func(a, b sdk.TrendWorkflow) int { return b.Count - a.Count })
	trend.Instances, trend.WorkflowCount, trend.Runs = len(faulted), len(trend.Workflows), max(trend.Runs, len(faulted))
	trend.ShareOfRuns = float64(trend.Instances) / float64(trend.Runs)
	return trend
}

// allPages follows the cursors, checking each page's total on the way.
func allPages[Item any](t *testing.T, what string, total int, paging sdk.Paging, get func(sdk.Paging) (sdk.Page[Item], error)) (items []Item) {
	t.Helper()
	for {
		page := must(get(paging))
		equal(t, what+": total", page.Total, total)
		if items, paging.Cursor = append(items, page.Items...), page.Cursor; page.Cursor == "" {
			return items
		}
	}
}

func (w *world) checkRuns(t *testing.T, h *host) {
	s, q := w.scope(), sdk.InstanceQuery{
		DefinitionID: rarely(w, workflows...), Status: rarely(w, "Running", "Finished"), SubStatus: rarely(w, "Faulted", "Finished"),
		CorrelationID: rarely(w, "", "SO_7"), HasIncidents: rarely(w, new(true), new(false)), TimeRange: rarely(w, w.times()),
		Query: pick(w, "", "", "", w.runID(), w.runID()[:6], "ÉMILE", "0% o", "o_1", "%", "no such run"),
	}
	want, what := w.findRuns(s, q), fmt.Sprintf("runs for %+v in %+v", q, s)
	paging := sdk.Paging{Skip: rarely(w, 1, 5, 300), Take: 1 + len(want)/3}
	got := allPages(t, what, len(want), paging, func(p sdk.Paging) (sdk.Page[sdk.InstanceSummary], error) {
		q.Paging = p
		return h.Instances(t.Context(), s, q)
	})
	if want = want[min(paging.Skip, len(want)):]; !slices.Equal(got, want) {
		equal(t, what, got, want)
	}
}

func (w *world) checkIncidents(t *testing.T, h *host) {
	s, q := w.scope(), sdk.IncidentQuery{
		DefinitionID: rarely(w, workflows...), InstanceID: rarely(w, "", w.runID()), ActivityID: rarely(w, "send"),
		Query: rarely(w, "ÜBERWEISUNG", "0% of", "_", "after 1"), TimeRange: rarely(w, w.times()),
	}
	want, what := w.findIncidents(s, q), fmt.Sprintf("incidents for %+v in %+v", q, s)
	got := allPages(t, what, len(want), sdk.Paging{Take: 1 + len(want)/2}, func(p sdk.Paging) (sdk.Page[sdk.Incident], error) {
		q.Paging = p
		return h.Incidents(t.Context(), s, q)
	})
	equal(t, what+": count", len(got), len(want))
	byKind := map[string][]incident{}
	for n, i := range want {
		equal(t, what, fmt.Sprint(got[n].WorkflowInstanceID, got[n].Message, got[n].Timestamp.UTC()), fmt.Sprint(i.run.ID, i.Message, i.Timestamp))
		byKind[i.kind] = append(byKind[i.kind], i)
	}
	trends := allPages(t, what+": trends", len(byKind), sdk.Paging{Take: 2}, func(p sdk.Paging) (sdk.Page[sdk.Trend], error) {
		q.Paging = p
		return h.Trends(t.Context(), s, q)
	})
	equal(t, what+": trends", len(trends), len(byKind))
	for n, trend := range trends {
		if n > 0 && trend.Count > trends[n-1].Count {
			t.Fatalf("%s: trend %d is more frequent than the one before it", what, n)
		}
		incidents := byKind[trend.Message[:strings.LastIndexByte(trend.Message, ' ')]]
		checkHistogram(t, trend.Histogram, incidents)
		alone := q
		alone.Fingerprint, alone.Paging = trend.Fingerprint, sdk.Paging{}
		equal(t, what+": the trend by its fingerprint", must(h.Trends(t.Context(), s, alone)).Items, []sdk.Trend{trend})
		trend.Fingerprint, trend.Message, trend.Histogram, trend.LatestIncidentID = "", "", nil, ""
		equal(t, what+": trend", trend, w.trendOf(s, q.TimeRange, incidents))
	}
}

func checkHistogram(t *testing.T, got []sdk.Bucket, incidents []incident) {
	t.Helper()
	want := make([]sdk.Bucket, len(got))
	for i, bucket := range got {
		want[i].Start = bucket.Start
	}
	for _, i := range incidents {
		after, _ := slices.BinarySearchFunc(got, i.Timestamp.Add(1), func(b sdk.Bucket, at time.Time) int { return b.Start.Compare(at) })
		want[after-1].Count++
	}
	equal(t, "histogram", got, want)
}

// Rows, counts and trends equal those of a plain filter, for any scope and query, also after runs changed, went or aged out.
func TestQueriesAgreeWithAPlainFilter(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		t.Parallel()
		w := &world{Rand: rand.New(rand.NewPCG(3, 5)), dir: t.TempDir(), runs: map[string]run{}}
		for i := range 700 {
			w.put(t, fmt.Sprintf("run-%03d", i))
		}
		check := func(options index.Options) {
			h := startFolder(t, dsn, w.dir, setup{options: options})
			defer h.stop()
			eventually(t, "runs", len(w.runs), func() (int, error) { return total(h.Instances(t.Context(), everything, sdk.InstanceQuery{})) })
			for range 80 {
				w.checkRuns(t, h)
				w.checkIncidents(t, h)
			}
		}
		check(index.Options{})
		for range 80 {
			w.put(t, w.runID())
			if id := w.runID(); w.runs[id].ID != "" {
				delete(w.runs, id)
				removeFile(t, w.dir, "instances/"+id+".json")
			}
		}
		check(index.Options{})
		// No run lies within the hour after this time, so the window may move on while the test runs.
		oldest := epoch.Add(26 * time.Hour)
		maps.DeleteFunc(w.runs, func(_ string, r run) bool { return r.UpdatedAt.Before(oldest) })
		check(index.Options{History: time.Since(oldest)})
	})
}

// There are more incidents than the index reads from their rows, and runs lie across the ends of packs.
func TestTrendsCountEveryIncidentOfALargeScope(t *testing.T) {
	t.Parallel()
	const runs, each, workflows = 70, 70, 60
	dir := t.TempDir()
	var all []string
	for n := range runs {
		incident := fmt.Sprintf(`{"activityId":"save","message":"Boom.","timestamp":%q}`, epoch.Add(time.Duration(n)*time.Hour).Format(time.RFC3339))
		writeFile(t, dir, fmt.Sprintf("instances/%d.json", n), fmt.Sprintf(`{"id":"run-%d","definitionId":"w%d","version":1,"status":"Finished",
			"updatedAt":"2026-03-09T00:00:00Z","workflowState":{"incidents":[%s]}}`, n, n%workflows, strings.Repeat(incident+",", each-1)+incident))
		all = append(all, fmt.Sprint("w", n%workflows))
	}
	storetest.Each(t, func(t *testing.T, dsn string) {
		h := startFolder(t, dsn, dir, setup{})
		for _, c := range []struct {
			scope           index.Scope
			runs, workflows int
		}{
			{everything, runs, workflows},
			{index.Scope{Allowed: all[:55]}, 65, 55},
			{index.Scope{Allowed: all[:50]}, 60, 50},
			{index.Scope{Fenced: true, Definitions: all[:40], Instances: []string{"run-1", "run-59"}}, 51, 41},
		} {
			trend := must(h.Trends(t.Context(), c.scope, sdk.IncidentQuery{})).Items[0]
			inBuckets := 0
			for _, bucket := range trend.Histogram {
				inBuckets += bucket.Count
			}
			equal(t, "incidents, those in the histogram, faulted runs, runs and workflows",
				[]int{trend.Count, inBuckets, trend.Instances, trend.Runs, trend.WorkflowCount}, []int{c.runs * each, c.runs * each, c.runs, c.runs, c.workflows})
			equal(t, "the most affected", trend.Workflows[0], sdk.TrendWorkflow{DefinitionID: "w0", Count: 2 * each, Versions: []int{1}, ActivityIDs: []string{"save"}})
		}
	})
}
