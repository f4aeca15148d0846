package proposals

import (
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// reserve is kept free in a result for a warning and for what the host adds.
const reserve = 900

var bySeverity = []workflow.Severity{workflow.Error, workflow.Warning, workflow.Information}

// fit puts the errors of a result's one item first, and keeps it within the limit by
// giving up the diff and then the last diagnostics. Diff and diagnostics point into the item.
func fit[Item any](result *sdk.Result[Item], diff **workflow.Diff, diagnostics *[]workflow.Diagnostic, creates bool, limits sdk.Limits) {
	slices.SortStableFunc(*diagnostics, func(a, b workflow.Diagnostic) int {
		return slices.Index(bySeverity, a.Severity) - slices.Index(bySeverity, b.Severity)
	})
	if creates && *diff != nil {
		// The details would only repeat the draft to its author.
		*diff = &workflow.Diff{AddedActivityIDs: (*diff).AddedActivityIDs, AddedConnections: (*diff).AddedConnections}
	}
	tooBig := func() bool {
		data, err := jsontree.Encode(result)
		return err == nil && len(data) > limits.MaxBytes-reserve
	}
	if !tooBig() {
		return
	}
	total := len(*diagnostics)
	*diff, result.Truncated = nil, true
	for len(*diagnostics) > 1 && tooBig() {
		*diagnostics = (*diagnostics)[:len(*diagnostics)*3/4]
	}
	result.Warnings = append(result.Warnings, "The diff is left out for its size; the review page of a proposal shows it.")
	if len(*diagnostics) < total {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Only the first %d of %d diagnostics fit. Fix these and check again.", len(*diagnostics), total))
	}
}
