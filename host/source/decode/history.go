package decode

import (
	"cmp"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Journal reads an array of journal entries or log rows, and puts the oldest first.
func Journal(array *jsontree.Node) ([]sdk.JournalEntry, error) {
	var r reader
	rows := Unwrap(array).List()
	entries := make([]sdk.JournalEntry, len(rows))
	for i, n := range rows {
		entries[i] = sdk.JournalEntry{
			Sequence:                 n.Get("sequence").Int(),
			Timestamp:                r.time(n, "timestamp"),
			EventName:                enum(n.Get("eventName"), eventNames),
			ActivityID:               n.Get("activityId").Str(),
			ActivityType:             n.Get("activityType").Str(),
			ActivityName:             n.Get("activityName").Str(),
			NodeID:                   cmp.Or(n.Get("nodeId").Str(), n.Get("activityNodeId").Str()),
			ActivityInstanceID:       n.Get("activityInstanceId").Str(),
			ParentActivityInstanceID: n.Get("parentActivityInstanceId").Str(),
			Message:                  n.Get("message").Str(),
			Payload:                  freeForm(n, "payload"),
		}
	}
	slices.SortStableFunc(entries, func(a, b sdk.JournalEntry) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.Timestamp.Compare(b.Timestamp))
	})
	return entries, r.err
}

// Executions reads an array of activity execution records, and puts the oldest first.
func Executions(array *jsontree.Node) ([]sdk.ActivityExecution, error) {
	var r reader
	rows := Unwrap(array).List()
	executions := make([]sdk.ActivityExecution, len(rows))
	for i, n := range rows {
		executions[i] = sdk.ActivityExecution{
			ID:                  n.Get("id").Str(),
			ActivityID:          cmp.Or(n.Get("activityId").Str(), lastNode(n.Get("activityNodeId").Str())),
			ActivityNodeID:      n.Get("activityNodeId").Str(),
			ActivityType:        n.Get("activityType").Str(),
			ActivityTypeVersion: n.Get("activityTypeVersion").Int(),
			ActivityName:        n.Get("activityName").Str(),
			Status:              enum(n.Get("status"), activityStatuses),
			StartedAt:           r.time(n, "startedAt"),
			CompletedAt:         r.time(n, "completedAt"),
			ActivityState:       freeForm(n, "activityState"),
			Outputs:             freeForm(n, "outputs"),
			Payload:             freeForm(n, "payload"),
			Exception:           exception(freeForm(n, "exception")),
		}
	}
	slices.SortStableFunc(executions, func(a, b sdk.ActivityExecution) int { return a.StartedAt.Compare(b.StartedAt) })
	return executions, r.err
}

func exception(n *jsontree.Node) *sdk.Exception {
	if !n.Is(jsontree.Object) {
		return nil
	}
	return &sdk.Exception{
		Type:           n.Get("type").Str(),
		Message:        n.Get("message").Str(),
		StackTrace:     n.Get("stackTrace").Str(),
		InnerException: exception(n.Get("innerException")),
	}
}
