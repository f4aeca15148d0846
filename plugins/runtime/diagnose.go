package runtime

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/weaver/weaver/sdk"
)

const (
	statusRunning      = "Running"
	statusFinished     = "Finished"
	subStatusFaulted   = "Faulted"
	subStatusSuspended = "Suspended"

	// diagnosisBytes keeps a diagnosis under 4 KB once the host has added its own fields and notes.
	diagnosisBytes = 3300
)

var diagnoseTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "instances.diagnose",
	DisplayName: "Diagnose a run",
	Description: "Explains in one call why a run failed or is stuck; start here. " +
		"For a fault: the activity that really failed, the innermost exception, each input's expression beside its evaluated value, " +
		"the variables they use, and how often and since which version the same fault has occurred. " +
		"For an unfinished run: what it waits for, since when, and the state of a child run. " +
		"path lists the activities that ran before, in order, each once, with the outcome it took and how many times it ran.",
	Permissions:         readInstances,
	OptionalPermissions: enrichDiagnosis,
}, func(ctx context.Context, call *sdk.Call, in instanceRef) (sdk.Result[any], error) {
	q, err := investigate(ctx, call, in.InstanceID)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	return q.result(min(diagnosisBytes, itemBytes(call)))
})

// inquiry gathers a diagnosis. Only the run itself must be readable: when anything else
// is not, the inquiry notes what is missing and goes on.
type inquiry struct {
	call *sdk.Call
	run  *sdk.Instance
	diagnosis

	// own is the version that ran, and plans all versions read so far; nil where that failed.
	own   *plan
	plans map[sdk.DefinitionRef]*plan
	// journal is the start of the run's history and the part that leads to the fault or the end.
	journal  []sdk.JournalEntry
	warnings []string
}

func investigate(ctx context.Context, call *sdk.Call, instanceID string) (*inquiry, error) {
	run, err := call.Instance(ctx, instanceID)
	if err != nil {
		return nil, err
	}
	q := &inquiry{call: call, run: run, plans: map[sdk.DefinitionRef]*plan{}, diagnosis: diagnosis{
		InstanceID: run.ID, DefinitionID: run.DefinitionID, Version: run.Version, Status: run.Status, SubStatus: run.SubStatus,
		CorrelationID: run.CorrelationID, ParentInstanceID: run.ParentWorkflowInstanceID, UpdatedAt: run.UpdatedAt, IncidentCount: len(run.Incidents),
	}}
	q.readOwnPlan(ctx)
	faultEntry := q.findFault(ctx)
	q.tracePath(ctx, faultEntry)
	if run.Status != statusFinished && run.SubStatus != subStatusFaulted {
		q.findWaits(ctx)
	}
	return q, ctx.Err()
}

// lacks notes that a part of the diagnosis is missing, once.
func (q *inquiry) lacks(part, why string) {
	if note := "Missing " + part + ": " + why; !slices.Contains(q.warnings, note) {
		q.warnings = append(q.warnings, note)
	}
}

func (q *inquiry) result(limit int) (sdk.Result[any], error) {
	frame := sdk.Result[any]{Summary: q.summary(), Total: 1, Warnings: q.warnings, Evidence: []sdk.Evidence{instanceEvidence(q.run.ID, "")}}
	if q.Fault != nil {
		frame.Evidence[0].ActivityID = clip(q.Fault.ActivityID, phraseBytes)
		if q.Fault.IncidentID != "" {
			frame.Evidence = append(frame.Evidence, incidentEvidence(q.Fault.IncidentID))
		}
	}
	if q.own != nil {
		frame.Evidence = append(frame.Evidence, sdk.Evidence{Kind: sdk.AttachDefinition, ReferenceID: q.run.DefinitionID})
	}
	return q.fit(frame, limit)
}

// findWaits says where an unfinished run stands, the longest wait first.
func (q *inquiry) findWaits(ctx context.Context) {
	type place struct {
		wait
		nodeID string
	}
	var places []place
	parents, started := map[string]bool{}, map[string]time.Time{}
	for _, a := range q.run.Activities {
		parents[a.ParentID], started[a.ActivityNodeID] = true, a.StartedAt
	}
	bookmarked := map[string]bool{}
	for _, b := range q.run.Bookmarks {
		bookmarked[b.ActivityID] = true
		at := cmp.Or(b.CreatedAt, started[b.ActivityNodeID], q.run.UpdatedAt)
		places = append(places, place{wait{subject: subject{ActivityID: b.ActivityID, ActivityType: b.Name}, Since: at, For: b.Payload}, b.ActivityNodeID})
	}
	for _, a := range q.run.Activities {
		underWay := a.Status == "" || a.Status == statusRunning || a.Status == "Pending"
		if underWay && !parents[a.ID] && !bookmarked[a.ActivityID] && (len(bookmarked) == 0 || a.ParentID != "") {
			places = append(places, place{wait{subject: subject{ActivityID: a.ActivityID}, Since: cmp.Or(a.StartedAt, q.run.UpdatedAt), NoBookmark: true}, a.ActivityNodeID})
		}
	}
	// A join has no bookmark while it waits for a branch that has one, so bookmarks explain more.
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Or(compareBools(a.NoBookmark, b.NoBookmark), a.Since.Compare(b.Since))
	})
	q.WaitingCount = len(places)
	for i, p := range first(places, details[0].others) {
		activity := q.identify(ctx, &p.subject, p.nodeID)
		if i == 0 && q.Fault == nil {
			q.explainInputs(&p.subject, activity, q.evaluatedInputs(ctx, p.ActivityID, p.nodeID, "", time.Time{}), "")
		}
		if id := cmp.Or(p.For.Get("childInstanceId").Str(), p.For.Get("workflowInstanceId").Str()); id != "" && id != q.run.ID {
			p.Child = q.readChild(ctx, id)
		}
		q.Waiting = append(q.Waiting, p.wait)
	}
}

func (q *inquiry) readChild(ctx context.Context, id string) *childRun {
	run, err := q.call.Instance(ctx, id)
	if err != nil {
		q.lacks("the state of the child run", reason(err))
		return &childRun{InstanceID: id}
	}
	child := &childRun{InstanceID: id, SubStatus: run.SubStatus}
	if len(run.Incidents) > 0 {
		incident := realFault(run.Incidents, run.SubStatus == subStatusFaulted, nil)
		child.Fault = &briefFault{ActivityID: incident.ActivityID, Message: phrase(cause(incident))}
	}
	return child
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
