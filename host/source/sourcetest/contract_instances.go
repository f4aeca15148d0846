package sourcetest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func node(t *testing.T, text string) *jsontree.Node { return Try(jsontree.Parse([]byte(text))).Must(t) }

var failedSummary = sdk.InstanceSummary{
	ID: "failed", DefinitionID: "orders", DefinitionVersionID: "orders-2", Version: 2, Status: "Finished", SubStatus: "Faulted",
	Name: "Order 7", CorrelationID: "order-7", IncidentCount: 1, CreatedAt: Noon.Add(-time.Minute), UpdatedAt: Noon, FinishedAt: Noon,
}

func testInstanceFromReply(t *testing.T, s subject) {
	got := Try(s.Instance(t.Context(), "failed")).Must(t)
	for i := range got.Incidents {
		got.Incidents[i].ActivityNodeID = "" // Elsa 3.3 has none.
	}
	inner := &sdk.Exception{Type: "Inner", Message: "Refused " + Secret}
	Equal(t, "instance", got, &sdk.Instance{
		InstanceSummary:          failedSummary,
		ParentWorkflowInstanceID: "waiting",
		Incidents: []sdk.Incident{{
			WorkflowInstanceID: "failed", DefinitionID: "orders", Version: 2, ActivityID: "say", ActivityType: "Elsa.WriteLine",
			Message: "Cannot write", Timestamp: Noon, ExceptionType: inner.Type, ExceptionMessage: inner.Message,
			Exception: &sdk.Exception{Type: "Outer", Message: "Cannot write", InnerException: inner},
		}},
		Activities: []sdk.ActivityContext{{ID: "c1", ActivityID: "Workflow1", ActivityNodeID: "Workflow1", Status: "Running"}},
		Variables:  node(t, `{"ApiKey":"`+Secret+`","Attempt":3}`),
		Input:      node(t, `{"Lines":[1,2]}`),
	})
}

func testInstanceFromExport(t *testing.T, s subject) {
	midnight := time.Date(2026, 7, 31, 0, 0, 0, 0, time.UTC)
	Equal(t, "instance", Try(s.Instance(t.Context(), "waiting")).Must(t), &sdk.Instance{
		InstanceSummary: sdk.InstanceSummary{
			ID: "waiting", DefinitionID: "orders", DefinitionVersionID: "orders-1", Version: 1, Status: "Running", SubStatus: "Suspended",
			CreatedAt: midnight.AddDate(0, 0, -1), UpdatedAt: midnight,
		},
		Bookmarks:  []sdk.Bookmark{{ID: "b1", Name: "Elsa.Event", ActivityID: "say", ActivityNodeID: "Workflow1:flow:say", Payload: node(t, `{"event":"paid"}`)}},
		Properties: node(t, `{"Awaited":{"event":"paid"}}`),
	})
	entries, _, err := s.Journal(t.Context(), sdk.JournalQuery{InstanceID: "waiting"}, 0, 10)
	Equal(t, "journal", Try(entries, err).Must(t), []sdk.JournalEntry{{Timestamp: midnight, EventName: "Suspended", ActivityID: "say", NodeID: "Workflow1:flow:say"}})
}

func testAbsentInstances(t *testing.T, s subject) {
	Try(s.Instance(t.Context(), "old")).Must(t)
	s.DeleteInstance("old")
	for _, id := range append([]string{"old"}, oddIDs...) {
		Try(s.Instance(t.Context(), id)).Fails(t, sdk.NotFound)
		Try(s.Executions(t.Context(), id, "")).Fails(t, sdk.NotFound)
		entries, _, err := s.Journal(t.Context(), sdk.JournalQuery{InstanceID: id}, 0, 10)
		Try(entries, err).Fails(t, sdk.NotFound)
	}
}

func testJournal(t *testing.T, s subject) {
	type page struct{ First, Length, Total int }
	all := sdk.JournalQuery{InstanceID: "failed"}
	for _, test := range []struct {
		query      sdk.JournalQuery
		skip, take int
		want       page
	}{
		{all, 0, 1000, page{0, JournalLength, JournalLength}},
		{all, 130, 7, page{130, 7, JournalLength}},
		{all, 248, 7, page{248, 2, JournalLength}},
		{all, 999, 7, page{0, 0, JournalLength}},
		{all, 0, 0, page{0, 0, JournalLength}},
		{sdk.JournalQuery{InstanceID: "failed", EventNames: []string{}}, 0, 1, page{0, 1, JournalLength}},
		{sdk.JournalQuery{InstanceID: "failed", ActivityID: "say"}, 2, 3, page{5, 3, JournalLength / 2}},
		{sdk.JournalQuery{InstanceID: "failed", EventNames: []string{"Faulted", "Canceled"}}, 0, 5, page{JournalLength - 1, 1, 1}},
		{sdk.JournalQuery{InstanceID: "failed", ActivityID: "flow", EventNames: []string{"Faulted"}}, 0, 5, page{}},
		{sdk.JournalQuery{InstanceID: "old"}, 0, 5, page{}},
	} {
		entries, total, err := s.Journal(t.Context(), test.query, test.skip, test.take)
		got := page{Length: len(Try(entries, err).Must(t)), Total: total}
		if len(entries) > 0 {
			got.First = entries[0].Sequence
		}
		Equal(t, fmt.Sprint(test.query, test.skip, test.take), got, test.want)
	}
}

func testExecutions(t *testing.T, s subject) {
	flow := sdk.ActivityExecution{
		ID: "e1", ActivityID: "flow", ActivityNodeID: "Workflow1:flow", ActivityType: "Elsa.Flowchart", Status: "Running", StartedAt: Noon.Add(-59 * time.Second),
	}
	say := sdk.ActivityExecution{
		ID: "e2", ActivityID: "say", ActivityNodeID: "Workflow1:flow:say", ActivityType: "Elsa.WriteLine", Status: "Faulted", StartedAt: Noon.Add(-58 * time.Second),
		ActivityState: node(t, `{"Text":"two"}`), Exception: &sdk.Exception{Type: "Outer", Message: "Cannot write"},
	}
	Equal(t, "all", Try(s.Executions(t.Context(), "failed", "")).Must(t), []sdk.ActivityExecution{flow, say})
	Equal(t, "one node's", Try(s.Executions(t.Context(), "failed", say.ActivityNodeID)).Must(t), []sdk.ActivityExecution{say})
	Equal(t, "a run without any", Try(s.Executions(t.Context(), "old", "")).Must(t), nil)
	for _, id := range oddIDs[1:] {
		Equal(t, "an unknown node's", Try(s.Executions(t.Context(), "failed", id)).Must(t), nil)
	}
}

func testScan(t *testing.T, s subject) {
	ids := func(scanned Scanned) []string { return slices.Sorted(maps.Keys(scanned.Heads)) }
	first := Scan(t, s, "", time.Time{})
	Equal(t, "all runs", ids(first), []string{"failed", "old", "waiting"})
	Equal(t, "summary", first.Heads["failed"].InstanceSummary, failedSummary)
	Equal(t, "from an outdated cursor", ids(Scan(t, s, "outdated", time.Time{})), ids(first))
	Equal(t, "since midnight", ids(Scan(t, s, "", first.Heads["waiting"].UpdatedAt)), []string{"failed", "waiting"})
	Equal(t, "since noon", ids(Scan(t, s, "", Noon)), []string{"failed"})

	// The second run was stamped before the newest that the scan saw, but stored after it.
	s.PutInstance([]byte(Finished("new", Noon.Add(time.Hour))))
	s.PutInstance([]byte(Finished("late", Noon.Add(-5*time.Second))))
	second := Scan(t, s, first.Cursor, time.Time{})
	delete(second.Heads, "failed") // A scan may repeat recent runs.
	Equal(t, "changed runs", ids(second), []string{"late", "new"})

	s.PutInstance([]byte(Finished("new", Noon.Add(2*time.Hour))))
	third := Scan(t, s, second.Cursor, time.Time{})
	Equal(t, "runs that changed again", ids(third), []string{"new"})
	if third.Heads["new"].Stamp == second.Heads["new"].Stamp {
		t.Error("the stamp survived a change")
	}
}

func testScanResumes(t *testing.T, s subject) {
	const added = 1200
	for n := range added {
		s.PutInstance([]byte(Finished(fmt.Sprint("run-", n), Noon.Add(time.Duration(n)*time.Second))))
	}
	seen, cursor, errStop := map[string]bool{}, "", errors.New("stop")
	err := s.ScanInstances(t.Context(), "", time.Time{}, func(batch source.InstanceBatch) error {
		if len(seen) > 0 {
			return errStop
		}
		for _, head := range batch.Changed {
			seen[head.ID] = true
		}
		cursor = batch.Cursor
		return nil
	})
	if !errors.Is(err, errStop) {
		t.Fatalf("the scan ended with %v", err)
	}
	for id := range Scan(t, s, cursor, time.Time{}).Heads {
		seen[id] = true
	}
	Equal(t, "runs seen", len(seen), added+3)
}
