package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

type activityStateInput struct {
	instanceRef
	ActivityID string `json:"activityId" jsonschema:"The id of the activity in the workflow, as a diagnosis or the history gives it."`
	Path       string `json:"path,omitzero" jsonschema:"Read only this part of the page's first item, such as outputs.ParsedContent.items[3]. For values that came back shortened."`
	sdk.Paging
}

// activityState is one execution. The first of a page also has the run's variables.
type activityState struct {
	sdk.ActivityExecution
	Variables *jsontree.Node `json:"variables,omitzero"`
}

var activityStateTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "instances.getActivityState",
	DisplayName: "Read an activity's state",
	Description: "Shows what one activity was given (activityState holds its evaluated inputs), what it produced, and its exception. " +
		"An activity in a loop has one item per execution, newest first, five to a page. " +
		"The first item also has the run's variables as last stored, which may have changed since the activity ran.",
	Permissions: []string{sdk.ReadInstances, sdk.ReadExecutions},
}, getActivityState)

func getActivityState(ctx context.Context, call *sdk.Call, in activityStateInput) (sdk.Result[any], error) {
	const usualTake = 5
	run, err := call.Instance(ctx, in.InstanceID)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	if in.Take == 0 {
		in.Take = usualTake
	}
	in.Take = in.Size(call.Limits.MaxItems)
	page, err := call.Executions(ctx, sdk.ExecutionQuery{InstanceID: run.ID, ActivityID: in.ActivityID, Paging: in.Paging})
	if err == nil && page.Total == 0 {
		page, err = sdk.PageOf(unfinishedExecutions(run, in.ActivityID), in.Paging, in.Take)
	}
	if err != nil {
		return sdk.Result[any]{}, err
	}
	if page.Total == 0 {
		return sdk.Result[any]{}, sdk.Errorf(sdk.NotFound, "Run %s has no stored execution of the activity %q. Either it did not run, or Elsa kept no record of it. "+
			"instances.getExecutionHistory lists the activities that ran.", phrase(run.ID), phrase(in.ActivityID))
	}
	if in.Path != "" && len(page.Items) > 0 {
		return zoom(call, activityState{page.Items[0], run.Variables}, in.Path)
	}

	var trim trimmer
	room := itemBytes(call)
	variables := trim.value(run.Variables, room/4)
	share := room / 4 / max(len(page.Items), 1)
	result := sdk.MapPage(page, func(e sdk.ActivityExecution) any {
		e.ActivityState, e.Outputs = trim.value(e.ActivityState, share), trim.value(e.Outputs, share)
		e.Payload, e.Exception = trim.value(e.Payload, phraseBytes), trim.exception(e.Exception, share)
		item := activityState{e, variables}
		variables = nil
		return item
	}).Result(fmt.Sprintf("Run %s has %s of %s.", phrase(run.ID), count(page.Total, "stored execution"), phrase(in.ActivityID)))
	result.Evidence = []sdk.Evidence{instanceEvidence(run.ID, in.ActivityID)}
	return noteCut(result, &trim, "Pass path, such as outputs.Result, to read one part, with skip to choose the execution."), nil
}

// unfinishedExecutions reads an activity's executions from the run's own state, newest first.
// It serves where Elsa keeps no execution records.
func unfinishedExecutions(run *sdk.Instance, activityID string) []sdk.ActivityExecution {
	var executions []sdk.ActivityExecution
	for _, a := range run.Activities {
		if a.ActivityID == activityID {
			executions = append(executions, sdk.ActivityExecution{
				ID: a.ID, ActivityID: a.ActivityID, ActivityNodeID: a.ActivityNodeID,
				Status: a.Status, StartedAt: a.StartedAt, ActivityState: a.ActivityState,
			})
		}
	}
	slices.SortStableFunc(executions, func(a, b sdk.ActivityExecution) int { return b.StartedAt.Compare(a.StartedAt) })
	return executions
}
