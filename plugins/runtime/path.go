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
	total, err := q.readJournal(ctx, last)
	switch {
	case err != nil:
		q.lacks(journalPart, reason(err))
		return
	case total == 0:
		q.lacks(journalPart, "no journal is stored for this run.")
	}
	if q.Path = stepsOf(q.journal); len(q.journal) < total {
		q.recount(ctx)
	}
}

// readJournal reads the journal's start and the part up to last, and returns its whole length.
func (q *inquiry) readJournal(ctx context.Context, last *sdk.JournalEntry) (total int, err error) {
	const atEachEnd = 200
	query, end := sdk.JournalQuery{InstanceID: q.run.ID}, toTheEnd
	isLast := func(e sdk.JournalEntry) bool { return last != nil && sameEntry(e, *last) }
	if last != nil {
		end = last.Sequence + 1 // Sequences count from 0 or 1, so this is at or just past the entry.
	}
	entries, total, err := journalEnds(ctx, q.call, query, atEachEnd, end)
	if err == nil && end < total && !slices.ContainsFunc(entries, isLast) {
		end = toTheEnd // In this journal, sequences are not positions.
		entries, total, err = journalEnds(ctx, q.call, query, atEachEnd, end)
	}
	if err != nil {
		return 0, err
	}
	if len(entries) < min(total, end) {
		q.warnings = append(q.warnings, fmt.Sprintf("The journal has %d entries. The path is from its start and its last part, and may lack activities that ran only in between.", total))
	}
	if i := slices.IndexFunc(entries, isLast); i >= 0 {
		entries = entries[:i+1]
	} else if last != nil {
		entries = slices.DeleteFunc(entries, func(e sdk.JournalEntry) bool { return e.Timestamp.After(last.Timestamp) })
	}
	q.journal = entries
	return total, nil
}

// recount replaces counts from part of the journal, which would be too low. It counts the last
// few repeated steps afresh, and leaves the others without a count.
func (q *inquiry) recount(ctx context.Context) {
	budget := 6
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
