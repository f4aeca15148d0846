package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk"
)

// The journal's event names.
const (
	eventStarted = "Started"
	eventFaulted = "Faulted"
)

type historyInput struct {
	instanceRef
	ActivityID string `json:"activityId,omitzero" jsonschema:"Only the entries of this activity."`
	EventName  string `json:"eventName,omitzero" jsonschema:"Only this event: Started, Completed, Suspended, Resumed, Faulted, Canceled, or one that an activity logs itself."`
	sdk.Paging
}

var historyTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "instances.getExecutionHistory",
	DisplayName: "Read a run's history",
	Description: "Lists a run's journal, oldest first: when each activity started, completed, waited or faulted. " +
		"Faults on other pages are named in the warnings. A journal can have thousands of entries, so do not page through it: " +
		"filter by activityId or eventName, or use total and skip to jump to the end. For the cause of a failure, use instances.diagnose first.",
	Permissions: readInstances,
}, getHistory)

func getHistory(ctx context.Context, call *sdk.Call, in historyInput) (sdk.Result[sdk.JournalEntry], error) {
	in.Take = in.Size(call.Limits.MaxItems)
	query := sdk.JournalQuery{InstanceID: in.InstanceID, ActivityID: in.ActivityID, Paging: in.Paging}
	if in.EventName != "" {
		query.EventNames = []string{in.EventName}
	}
	page, err := call.Journal(ctx, query)
	if err != nil {
		return sdk.Result[sdk.JournalEntry]{}, err
	}
	var trim trimmer
	share := max(itemBytes(call)/3/max(len(page.Items), 1), phraseBytes)
	result := sdk.MapPage(page, func(entry sdk.JournalEntry) sdk.JournalEntry {
		entry.Message, entry.Payload = trim.text(entry.Message, share), trim.value(entry.Payload, share)
		return entry
	}).Result(found(page, "journal event"))
	result.Evidence = []sdk.Evidence{instanceEvidence(in.InstanceID, in.ActivityID)}
	if i := slices.IndexFunc(page.Items, func(e sdk.JournalEntry) bool { return e.EventName == eventFaulted }); i >= 0 {
		// The summary outlasts items that the host drops for their size.
		result.Summary += fmt.Sprintf(" At sequence %d, %s Faulted.", page.Items[i].Sequence, phrase(page.Items[i].ActivityID))
	}
	if len(page.Items) < page.Total && in.EventName == "" {
		result.Warnings = faultsElsewhere(ctx, call, query, page.Items)
	}
	return noteCut(result, &trim, "A smaller take shows more of each entry."), nil
}

// faultsElsewhere names the first and last faults that a page does not show.
func faultsElsewhere(ctx context.Context, call *sdk.Call, query sdk.JournalQuery, shown []sdk.JournalEntry) []string {
	const atEachEnd = 2
	query.EventNames = []string{eventFaulted}
	faults, total, err := journalEnds(ctx, call, query, atEachEnd, toTheEnd)
	if err != nil {
		return []string{"Other pages could not be checked for faults: " + reason(err)}
	}
	var warnings []string
	for _, fault := range faults {
		if !slices.ContainsFunc(shown, func(e sdk.JournalEntry) bool { return sameEntry(e, fault) }) {
			warnings = append(warnings, fmt.Sprintf("On another page, at sequence %d: %s (%s) Faulted: %s.",
				fault.Sequence, phrase(fault.ActivityID), phrase(fault.ActivityType), phrase(fault.Message)))
		}
	}
	if total > len(faults) {
		warnings = append(warnings, fmt.Sprintf("The journal has %d faults. Pass eventName Faulted to list them.", total))
	}
	return warnings
}

func sameEntry(a, b sdk.JournalEntry) bool {
	return a.Sequence == b.Sequence && a.EventName == b.EventName && a.ActivityID == b.ActivityID && a.Timestamp.Equal(b.Timestamp)
}

const toTheEnd = 1 << 30

// journalEnds reads the first n matching entries and the n before position end, and counts all
// that match. It costs the same for a journal of any length.
func journalEnds(ctx context.Context, call *sdk.Call, query sdk.JournalQuery, n, end int) ([]sdk.JournalEntry, int, error) {
	query.Paging = sdk.Paging{Take: n}
	head, err := call.Journal(ctx, query)
	if end = min(end, head.Total); err != nil || end <= len(head.Items) {
		return head.Items, head.Total, err
	}
	query.Skip = max(len(head.Items), end-n)
	query.Take = end - query.Skip
	tail, err := call.Journal(ctx, query)
	return slices.Concat(head.Items, tail.Items), head.Total, err
}

func reason(err error) string { return phrase(sdk.AsError(err).Message) + "." }
