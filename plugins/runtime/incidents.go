package runtime

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk"
)

const messageBytes = 600

var searchIncidentsTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "incidents.search",
	DisplayName: "Search incidents",
	Description: "Lists single faults, newest first, each with its run, activity and innermost exception. " +
		"Give a definitionId, an instanceId, or from and to at most seven days apart, unless the person attached a scope. " +
		"Use query to find an error text, or fingerprint to list the runs behind a trend. To count or rank faults, use incidents.trends instead.",
	Permissions: readInstances,
}, searchIncidents)

func searchIncidents(ctx context.Context, call *sdk.Call, query sdk.IncidentQuery) (sdk.Result[sdk.Incident], error) {
	query.Take = query.Size(call.Limits.MaxItems)
	page, err := call.Incidents(ctx, query)
	if err != nil {
		return sdk.Result[sdk.Incident]{}, err
	}
	var trim trimmer
	result := sdk.MapPage(page, trim.incident).Result(found(page, "incident"))
	for _, incident := range page.Items {
		result.Evidence = append(result.Evidence, incidentEvidence(incident.ID))
	}
	return noteCut(result, &trim, "incidents.get has the whole message."), nil
}

// incident returns an incident as lists show it.
func (t *trimmer) incident(incident sdk.Incident) sdk.Incident {
	incident.Message, incident.ExceptionMessage = t.text(incident.Message, messageBytes), t.text(incident.ExceptionMessage, messageBytes)
	incident.Exception = nil
	return incident
}

func incidentEvidence(id string) sdk.Evidence { return sdk.Evidence{Kind: "Incident", ReferenceID: id} }

type getIncidentInput struct {
	IncidentID string `json:"incidentId" jsonschema:"The id of an incident, from a search, a trend or a diagnosis."`
	Path       string `json:"path,omitzero" jsonschema:"Read only this part, such as exception.innerException.stackTrace. For values that came back shortened."`
}

var getIncidentTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "incidents.get",
	DisplayName: "Read an incident",
	Description: "Reads one fault with its chain of exceptions and their stack traces. " +
		"Use it when the message alone does not explain the fault; instances.diagnose has the inputs and the path that led to it.",
	Permissions: readInstances,
}, getIncident)

func getIncident(ctx context.Context, call *sdk.Call, in getIncidentInput) (sdk.Result[any], error) {
	incident, err := call.Incident(ctx, in.IncidentID)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	if in.Path != "" {
		return zoom(call, incident, in.Path)
	}
	var trim trimmer
	item, room := *incident, itemBytes(call)
	item.Message, item.ExceptionMessage = trim.text(item.Message, room/8), trim.text(item.ExceptionMessage, room/8)
	item.Exception = trim.exception(item.Exception, room/2)
	result := sdk.Items[any](fmt.Sprintf("In run %s, %s failed: %s.", phrase(item.WorkflowInstanceID), phrase(item.ActivityID), phrase(cause(item))), item)
	result.Evidence = []sdk.Evidence{incidentEvidence(item.ID), instanceEvidence(item.WorkflowInstanceID, item.ActivityID)}
	return noteCut(result, &trim, "Pass path, such as exception.stackTrace, to read one part."), nil
}

// cause is the message that says most about a fault.
func cause(incident sdk.Incident) string { return cmp.Or(incident.ExceptionMessage, incident.Message) }

var trendsTool = sdk.NewTool(sdk.ToolSpec{
	Name:        "incidents.trends",
	DisplayName: "Find recurring faults",
	Description: "Answers \"what keeps failing?\". Groups faults that differ only in ids, numbers and times, most frequent first. " +
		"Each group has exact counts, its share of runs (0 to 1), first and last seen, workflows, versions, activities and a histogram. " +
		"beganWithVersion means that an earlier version ran without the fault: compare the two. " +
		"Give a definitionId, or from and to at most seven days apart. In chat the person must have attached a workflow, a run or a time range.",
	Permissions: readInstances,
}, getTrends)

func getTrends(ctx context.Context, call *sdk.Call, query sdk.IncidentQuery) (sdk.Result[sdk.Trend], error) {
	query.Take = query.Size(call.Limits.MaxItems)
	page, err := call.Trends(ctx, query)
	if err != nil {
		return sdk.Result[sdk.Trend]{}, err
	}
	var trim trimmer
	result := sdk.MapPage(page, trim.trend).Result(trendSummary(page, query.Skip == 0 && query.Cursor == ""))
	for _, trend := range page.Items {
		if trend.LatestIncidentID != "" {
			result.Evidence = append(result.Evidence, incidentEvidence(trend.LatestIncidentID))
		}
	}
	return noteCut(result, &trim, "incidents.get has the whole message."), nil
}

func (t *trimmer) trend(trend sdk.Trend) sdk.Trend {
	trend.Message = t.text(trend.Message, messageBytes)
	return trend
}

func trendSummary(page sdk.Page[sdk.Trend], firstPage bool) string {
	const pointedOut = 2
	sentences := []string{found(page, "distinct fault")}
	if firstPage && len(page.Items) > 0 {
		top := page.Items[0]
		sentences = append(sentences, fmt.Sprintf("The most frequent hit %d of %s: %s.", top.Instances, count(top.Runs, "run"), phrase(cmp.Or(top.Message, top.ExceptionType))))
	}
	var regressions []string
	for _, trend := range page.Items {
		for _, w := range trend.Workflows {
			if w.BeganWithVersion > 0 {
				regressions = append(regressions, fmt.Sprintf("The fault at %s began with version %d of %s.",
					phrase(strings.Join(w.ActivityIDs, ", ")), w.BeganWithVersion, phrase(w.DefinitionID)))
			}
		}
	}
	return strings.Join(append(sentences, first(regressions, pointedOut)...), " ")
}
