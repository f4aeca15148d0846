package runtime

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk"
)

var instanceContext = sdk.NewContextProvider(sdk.ContextSpec{
	Kind:                sdk.AttachInstance,
	Description:         "A run, by its id: its diagnosis and the last events of its journal.",
	Permissions:         readInstances,
	OptionalPermissions: enrichDiagnosis,
}, func(ctx context.Context, call *sdk.Call, attachment sdk.Attachment) (sdk.Result[any], error) {
	const contextBytes = 12 << 10
	q, err := investigate(ctx, call, attachment.ReferenceID)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	q.Timeline = timelineOf(q.journal)
	q.SelectedActivityID = attachment.ActivityID
	return q.result(min(contextBytes, itemBytes(call)))
})

// overview is how the runs of one workflow, or of all in scope, have fared.
type overview struct {
	DefinitionID string `json:"definitionId,omitzero"`
	sdk.TimeRange
	Runs      int `json:"runs"`
	Faulted   int `json:"faulted"`
	Suspended int `json:"suspended"`
	// CountsAreLowerBounds says that there were too many runs to count.
	CountsAreLowerBounds bool        `json:"countsAreLowerBounds,omitzero"`
	DistinctFaults       int         `json:"distinctFaults"`
	TopFaults            []sdk.Trend `json:"topFaults"`
}

func survey(ctx context.Context, call *sdk.Call, definitionID string, period sdk.TimeRange) (overview, error) {
	const topFaults = 3
	o := overview{DefinitionID: definitionID, TimeRange: period}
	for subStatus, total := range map[string]*int{"": &o.Runs, subStatusFaulted: &o.Faulted, subStatusSuspended: &o.Suspended} {
		page, err := call.Instances(ctx, sdk.InstanceQuery{DefinitionID: definitionID, SubStatus: subStatus, TimeRange: period, Paging: sdk.Paging{Take: 1}})
		if err != nil {
			return o, err
		}
		*total, o.CountsAreLowerBounds = page.Total, o.CountsAreLowerBounds || page.TotalIsLowerBound
	}
	trends, err := call.Trends(ctx, sdk.IncidentQuery{DefinitionID: definitionID, TimeRange: period, Paging: sdk.Paging{Take: topFaults}})
	o.DistinctFaults = trends.Total
	for _, trend := range trends.Items {
		trend.Histogram = nil
		o.TopFaults = append(o.TopFaults, new(trimmer).trend(trend))
	}
	return o, err
}

var scopeContext = sdk.NewContextProvider(sdk.ContextSpec{
	Kind:                sdk.AttachScope,
	Description:         "Workflows, by definition ids with commas between: it limits runtime data to them, and gives their counts and most frequent faults.",
	Permissions:         readInstances,
	OptionalPermissions: []string{sdk.ReadDefinitions},
}, resolveScope)

func resolveScope(ctx context.Context, call *sdk.Call, attachment sdk.Attachment) (sdk.Result[overview], error) {
	const surveyed = 10
	if attachment.ReferenceID == "" {
		return resolveTimeRange(ctx, call, attachment)
	}
	ids := strings.Split(attachment.ReferenceID, ",")
	result := sdk.Result[overview]{Summary: fmt.Sprintf("The runs of %s are in scope: %s.", count(len(ids), "workflow"), phrase(strings.Join(ids, ", "))), Total: len(ids)}
	for _, id := range first(ids, surveyed) {
		o, err := survey(ctx, call, id, attachment.TimeRange)
		if err != nil {
			return result, err
		}
		if o.Runs == 0 {
			// A mistyped id would otherwise look like a workflow that never fails.
			if _, err := call.Definition(ctx, sdk.DefinitionRef{DefinitionID: id}); errors.Is(err, sdk.NotFound) {
				return result, err
			}
		}
		result.Items = append(result.Items, o)
		result.Evidence = append(result.Evidence, sdk.Evidence{Kind: sdk.AttachDefinition, ReferenceID: id})
	}
	if len(ids) > surveyed {
		result.Truncated, result.Warnings = true, []string{"Only the first workflows are shown. incidents.trends covers them all."}
	}
	return result, nil
}

var timeRangeContext = sdk.NewContextProvider(sdk.ContextSpec{
	Kind:        sdk.AttachTimeRange,
	Description: "A period, as a timeRange or a referenceId such as 24h or 7d: it limits runtime data to that time, and gives its counts and most frequent faults.",
	Permissions: readInstances,
}, resolveTimeRange)

func resolveTimeRange(ctx context.Context, call *sdk.Call, attachment sdk.Attachment) (sdk.Result[overview], error) {
	o, err := survey(ctx, call, "", attachment.TimeRange)
	if errors.Is(err, sdk.OutOfScope) {
		// A period that is too long to survey still narrows calls that name a workflow.
		return sdk.Result[overview]{Summary: "Runtime data is limited to the attached period.", Warnings: []string{sdk.AsError(err).Message}}, nil
	}
	summary := fmt.Sprintf("In the attached period, %d of %s faulted.", o.Faulted, count(o.Runs, "run"))
	if o.CountsAreLowerBounds {
		summary = fmt.Sprintf("In the attached period, at least %s faulted.", count(o.Faulted, "run"))
	}
	return sdk.Items(summary, o), err
}
