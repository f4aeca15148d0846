package runtime

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weaver/weaver/sdk"
)

var searchInstancesTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "instances.search",
	DisplayName: "Search runs",
	Description: "Lists runs (workflow instances), most recently updated first, with status and incident count. " +
		"Give a definitionId, or from and to at most seven days apart, unless the person attached a scope. " +
		"Failed runs have subStatus Faulted, and waiting ones Suspended. Find the run for an order number or the like by correlationId or query. " +
		"To learn what keeps failing, use incidents.trends instead.",
	Permissions: readInstances,
}, searchInstances)

// searchInput also takes as a status what Elsa calls a subStatus, since that is how people ask.
type searchInput struct {
	sdk.InstanceQuery
	Status string `json:"status,omitzero" enum:"Running,Finished,Faulted,Suspended,Cancelled" jsonschema:"Running and Finished cover all runs: a failed one is Finished too. The others are short for that subStatus."`
}

func searchInstances(ctx context.Context, call *sdk.Call, in searchInput) (sdk.Result[sdk.InstanceSummary], error) {
	query := in.InstanceQuery
	switch {
	case in.Status == "" || in.Status == statusRunning || in.Status == statusFinished:
		query.Status = in.Status
	case query.SubStatus == "" || query.SubStatus == in.Status:
		query.SubStatus = in.Status
	default:
		return sdk.Result[sdk.InstanceSummary]{}, sdk.Errorf(sdk.InvalidArgument, "No run is both %s and %s. Give one of them.", in.Status, query.SubStatus)
	}
	query.Take = query.Size(call.Limits.MaxItems)
	page, err := call.Instances(ctx, query)
	if err != nil {
		return sdk.Result[sdk.InstanceSummary]{}, err
	}
	result := page.Result(found(page, "run"))
	for _, run := range page.Items {
		result.Evidence = append(result.Evidence, instanceEvidence(run.ID, ""))
	}
	return result, nil
}

// found sums up a page of search results.
func found[Item any](page sdk.Page[Item], noun string) string {
	total := count(page.Total, noun)
	if page.TotalIsLowerBound {
		total = "at least " + total
	}
	if len(page.Items) < page.Total {
		return fmt.Sprintf("Found %s; this page has %d.", total, len(page.Items))
	}
	return "Found " + total + "."
}

func instanceEvidence(instanceID, activityID string) sdk.Evidence {
	return sdk.Evidence{Kind: sdk.AttachInstance, ReferenceID: instanceID, ActivityID: activityID}
}

// instanceRef is the input that names a run.
type instanceRef struct {
	InstanceID string `json:"instanceId" jsonschema:"The id of the run."`
}

type getInstanceInput struct {
	instanceRef
	Path string `json:"path,omitzero" jsonschema:"Read only this part of the run, such as variables.Order.lines[0] or input. For values that came back shortened."`
}

var getInstanceTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "instances.get",
	DisplayName: "Read a run",
	Description: "Reads the stored state of one run: status, variables, input, output, latest incidents, the bookmarks at which it waits " +
		"and the activities under way. To learn why it failed or is stuck, use instances.diagnose instead.",
	Permissions: readInstances,
}, getInstance)

func getInstance(ctx context.Context, call *sdk.Call, in getInstanceInput) (sdk.Result[any], error) {
	const listed = 10
	run, err := call.Instance(ctx, in.InstanceID)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	if in.Path != "" {
		return zoom(call, run, in.Path)
	}
	room := itemBytes(call)
	trim := trimmer{cut: max(len(run.Incidents), len(run.Bookmarks), len(run.Activities)) > listed}
	item := sdk.Instance{
		InstanceSummary: run.InstanceSummary, ParentWorkflowInstanceID: run.ParentWorkflowInstanceID,
		Variables: trim.value(run.Variables, room/3), Input: trim.value(run.Input, room/12),
		Output: trim.value(run.Output, room/12), Properties: trim.value(run.Properties, room/24),
	}
	for _, incident := range run.Incidents[max(0, len(run.Incidents)-listed):] {
		item.Incidents = append(item.Incidents, trim.incident(incident))
	}
	for _, bookmark := range first(run.Bookmarks, listed) {
		bookmark.Payload = trim.value(bookmark.Payload, phraseBytes)
		item.Bookmarks = append(item.Bookmarks, bookmark)
	}
	for _, activity := range first(run.Activities, listed) {
		activity.ActivityState = nil
		item.Activities = append(item.Activities, activity)
	}
	result := sdk.Items[any](fmt.Sprintf("%s is %s, with %s.", runName(run), cmp.Or(run.SubStatus, run.Status), count(len(run.Incidents), "incident")), item)
	result.Evidence = []sdk.Evidence{instanceEvidence(run.ID, "")}
	return noteCut(result, &trim, fmt.Sprintf("Lists stop at %d. Pass path, such as variables.Name or bookmarks, to read one part.", listed)), nil
}

func runName(run *sdk.Instance) string {
	return fmt.Sprintf("Run %s of %s version %d", phrase(run.ID), phrase(run.DefinitionID), run.Version)
}
