package runtime

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
)

// workflowType is the activity type in which Elsa reports a fault of the engine.
const workflowType = "Elsa.Workflow"

// findFault fills in the run's fault, and returns its journal entry if it has one.
func (q *inquiry) findFault(ctx context.Context) *sdk.JournalEntry {
	const atEachEnd = 20
	faulted := q.run.SubStatus == subStatusFaulted
	if !faulted && len(q.run.Incidents) == 0 {
		return nil
	}
	entries, _, err := journalEnds(ctx, q.call, sdk.JournalQuery{InstanceID: q.run.ID, EventNames: []string{eventFaulted}}, atEachEnd, toTheEnd)
	if err != nil {
		q.lacks(journalPart, reason(err))
	}
	incidents := q.run.Incidents
	if len(incidents) == 0 {
		incidents = incidentsOf(entries)
	}
	if len(incidents) == 0 {
		return nil
	}
	incident := realFault(incidents, faulted, q.own)
	entry := entryOf(incident, entries)
	q.Fault, q.OtherFaults = describeFault(incident, entry), otherFaults(incidents, incident, q.own)

	if !q.Fault.Engine {
		var executionID string
		if entry != nil {
			executionID = entry.ActivityInstanceID
		}
		activity := q.identify(ctx, &q.Fault.subject, incident.ActivityNodeID)
		values := q.evaluatedInputs(ctx, incident.ActivityID, incident.ActivityNodeID, executionID, incident.Timestamp)
		q.explainInputs(&q.Fault.subject, activity, values, incident.Message)
	}
	if incident.ID != "" {
		q.Fault.Recurrence = q.recurrence(ctx, incident.ID)
	}
	return entry
}

func (q *inquiry) recurrence(ctx context.Context, incidentID string) *sdk.Recurrence {
	const part = "how often this fault occurred"
	recurrence, err := q.call.Recurrence(ctx, incidentID)
	switch {
	case err != nil:
		q.lacks(part, reason(err))
	case recurrence.Count == 0:
		q.lacks(part, "it lies outside the attached time range.")
	default:
		return recurrence
	}
	return nil
}

// incidentsOf stands in for incidents that the run's state does not hold.
func incidentsOf(entries []sdk.JournalEntry) []sdk.Incident {
	incidents := make([]sdk.Incident, len(entries))
	for i, e := range entries {
		incidents[i] = sdk.Incident{
			ActivityID: e.ActivityID, ActivityNodeID: e.NodeID, ActivityType: e.ActivityType, Message: e.Message, Timestamp: e.Timestamp,
			ExceptionType: e.Payload.Get("exception").Str(), ExceptionMessage: cmp.Or(e.Payload.Get("message").Str(), e.Message),
		}
	}
	return incidents
}

// realFault chooses the incident to explain. In a run that a fault ended, that is the last one;
// in a run that went on, the first, since later ones may follow from it. Echoes are passed over.
func realFault(incidents []sdk.Incident, ended bool, p *plan) sdk.Incident {
	ordered := slices.Clone(incidents)
	slices.SortStableFunc(ordered, func(a, b sdk.Incident) int { return a.Timestamp.Compare(b.Timestamp) })
	if ended {
		slices.Reverse(ordered)
	}
	chosen := ordered[0]
	for _, other := range ordered[1:] {
		if echoes(chosen, other, p) {
			chosen = other
		}
	}
	return chosen
}

// echoes reports whether incident a only passes on b: a's activity contains b's or started
// the workflow, and it failed with the same message or at about the same time.
func echoes(a, b sdk.Incident, p *plan) bool {
	const together = time.Minute
	if a.ActivityID == b.ActivityID && a.ActivityNodeID == b.ActivityNodeID || b.ActivityType == workflowType && !nests(a, b) {
		return false
	}
	above := a.ActivityType == workflowType || nests(a, b) || p.contains(a.ActivityID, b.ActivityID) ||
		p.starts(a.ActivityID) && !nests(b, a) && !p.contains(b.ActivityID, a.ActivityID)
	return above && (cause(a) == cause(b) || a.Timestamp.Sub(b.Timestamp).Abs() <= together)
}

func nests(outer, inner sdk.Incident) bool {
	return strings.HasPrefix(inner.ActivityNodeID, outer.ActivityNodeID+":")
}

// entryOf finds the journal's record of an incident.
func entryOf(incident sdk.Incident, entries []sdk.JournalEntry) *sdk.JournalEntry {
	var nearest *sdk.JournalEntry
	distance := func(e *sdk.JournalEntry) time.Duration { return e.Timestamp.Sub(incident.Timestamp).Abs() }
	for i := range entries {
		e := &entries[i]
		if e.ActivityID == incident.ActivityID && sameNode(e.NodeID, incident.ActivityNodeID) && (nearest == nil || distance(e) <= distance(nearest)) {
			nearest = e
		}
	}
	return nearest
}

// sameNode allows for records that older servers wrote without a node id.
func sameNode(a, b string) bool { return a == b || a == "" || b == "" }

func describeFault(incident sdk.Incident, entry *sdk.JournalEntry) *fault {
	f := &fault{
		subject: subject{ActivityID: incident.ActivityID, ActivityType: incident.ActivityType},
		Engine:  incident.ActivityType == workflowType, Timestamp: incident.Timestamp, IncidentID: incident.ID,
		ExceptionType: incident.ExceptionType, ExceptionMessage: incident.ExceptionMessage,
	}
	if incident.Message != incident.ExceptionMessage {
		f.Message = incident.Message
	}
	innermost := incident.Exception
	if innermost == nil {
		return f
	}
	for innermost.InnerException != nil {
		innermost = innermost.InnerException
	}
	frame, _, _ := strings.Cut(strings.TrimSpace(innermost.StackTrace), "\n")
	frame, _, _ = strings.Cut(strings.TrimPrefix(frame, "at "), "(")
	f.ThrownAt = strings.TrimSpace(frame)

	// Elsa can store a type as plain Exception. The journal keeps the real name, of the outermost one only.
	typeName, _, _ := strings.Cut(f.ExceptionType, ",")
	if entry != nil && innermost == incident.Exception && strings.TrimPrefix(typeName, "System.") == "Exception" {
		f.ExceptionType = cmp.Or(entry.Payload.Get("exception").Str(), f.ExceptionType)
	}
	return f
}

// otherFaults groups the incidents that neither repeat nor echo the chosen one.
func otherFaults(incidents []sdk.Incident, chosen sdk.Incident, p *plan) []briefFault {
	key := func(i sdk.Incident) [2]string { return [2]string{i.ActivityID, cmp.Or(i.Fingerprint, cause(i))} }
	var others []briefFault
	position := map[[2]string]int{}
	for _, incident := range incidents {
		if key(incident) == key(chosen) || echoes(incident, chosen, p) {
			continue
		}
		if _, seen := position[key(incident)]; !seen {
			position[key(incident)] = len(others)
			others = append(others, briefFault{ActivityID: incident.ActivityID, Message: phrase(cause(incident))})
		}
		others[position[key(incident)]].Count++
	}
	return others
}
