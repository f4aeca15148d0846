package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const journalPart = "the journal and the path"

// step is an activity on the way to a fault or a wait.
type step struct {
	ActivityID string `json:"activityId"`
	Type       string `json:"type"`
	// Outcome is the branch that it last took.
	Outcome string `json:"outcome,omitzero"`
	// Times counts its executions in the whole run, if there were several.
	Times int `json:"times,omitzero"`
}

// event is a journal entry in brief.
type event struct {
	Timestamp  time.Time `json:"timestamp,omitzero"`
	EventName  string    `json:"eventName"`
	ActivityID string    `json:"activityId"`
	Message    string    `json:"message,omitzero"`
}

// scaffolding only holds other activities, so it tells nothing about the path.
var scaffolding = []string{workflowType, "Elsa.Flowchart", "Elsa.Sequence"}

// tracePath finds the activities that ran up to a journal entry or, with nil, to the end.
func (q *inquiry) tracePath(ctx context.Context, last *sdk.JournalEntry) {
	const atEachEnd, recounted = 200, 6
	end := toTheEnd
	if last != nil {
		end = last.Sequence + 1 // Sequences count from 0 or 1, so this is at or just past the entry.
	}
	entries, total, err := journalEnds(ctx, q.call, sdk.JournalQuery{InstanceID: q.run.ID}, atEachEnd, end)
	switch {
	case err != nil:
		q.lacks(journalPart, reason(err))
		return
	case total == 0:
		q.lacks(journalPart, "no journal is stored for this run.")
	case len(entries) < min(total, end):
		q.missing = append(q.missing, fmt.Sprintf("The journal has %d entries. The path is from its start and its last part, and may lack activities that ran only in between.", total))
	}
	q.journal = entries
	if last != nil {
		if i := slices.IndexFunc(entries, func(e sdk.JournalEntry) bool { return sameEntry(e, *last) }); i >= 0 {
			q.journal = entries[:i+1]
		}
	}
	q.Path = stepsOf(q.journal)
	if len(q.journal) == total {
		return
	}
	// A count from part of the journal would be too low: the last few are counted afresh, and the rest dropped.
	budget := recounted
	for i := range slices.Backward(q.Path) {
		s := &q.Path[i]
		repeated := s.Times > 0
		if s.Times = 0; repeated && budget > 0 {
			budget--
			query := sdk.JournalQuery{InstanceID: q.run.ID, ActivityID: s.ActivityID, EventNames: []string{eventStarted}, Paging: sdk.Paging{Take: 1}}
			if page, err := q.call.Journal(ctx, query); err == nil {
				s.Times = page.Total
			}
		}
	}
}

// stepsOf lists each activity once, where it last started, so that a loop shows as its last round.
func stepsOf(entries []sdk.JournalEntry) []step {
	type visit struct {
		step
		position, starts int
	}
	visits := map[string]*visit{}
	for i, e := range entries {
		if slices.Contains(scaffolding, e.ActivityType) {
			continue
		}
		node := cmp.Or(e.NodeID, e.ActivityID)
		v := visits[node]
		if v == nil {
			v = &visit{step: step{ActivityID: e.ActivityID, Type: e.ActivityType}, position: i}
			visits[node] = v
		}
		if e.EventName == eventStarted {
			v.position, v.Outcome = i, ""
			if v.starts++; v.starts > 1 {
				v.Times = v.starts
			}
		}
		v.Outcome = cmp.Or(outcomeOf(e), v.Outcome)
	}
	var steps []step
	for _, v := range slices.SortedFunc(maps.Values(visits), func(a, b *visit) int { return a.position - b.position }) {
		steps = append(steps, v.step)
	}
	return steps
}

// outcomeOf leaves out Done, which says nothing.
func outcomeOf(e sdk.JournalEntry) string {
	if e.EventName == eventFaulted {
		return eventFaulted
	}
	outcomes := e.Payload.Get("outcomes")
	var names []string
	for _, outcome := range append([]*jsontree.Node{outcomes}, outcomes.List()...) {
		if name := outcome.Str(); name != "" && name != workflow.OutcomeDone {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func timelineOf(entries []sdk.JournalEntry) []event {
	events := make([]event, len(entries))
	for i, e := range entries {
		events[i] = event{Timestamp: e.Timestamp, EventName: e.EventName, ActivityID: e.ActivityID, Message: clip(e.Message, phraseBytes)}
	}
	return events
}
