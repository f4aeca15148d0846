package proposal

import (
	"fmt"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// dropped lists what a diff from the sent workflow to the kept one has lost. Defaults that Elsa filled in are no loss.
func dropped(diff *workflow.Diff) (losses []string) {
	note := func(what string, changes []workflow.ValueChange) {
		for _, change := range changes {
			if !survives(change.Before, change.After) {
				losses = append(losses, fmt.Sprintf("%s %q", what, change.Name))
			}
		}
	}
	removed := map[string]bool{}
	for _, id := range diff.RemovedActivityIDs {
		removed[id], losses = true, append(losses, fmt.Sprintf("the activity %q", id))
	}
	for _, activity := range diff.Activities {
		if !removed[activity.ID] {
			note(fmt.Sprintf("of %q, the input", activity.ID), activity.Inputs)
			note(fmt.Sprintf("of %q, the output", activity.ID), activity.Outputs)
			note(fmt.Sprintf("of %q, the property", activity.ID), activity.Properties)
		}
	}
	for _, c := range diff.RemovedConnections {
		losses = append(losses, fmt.Sprintf("the connection from %q (%s) to %q", c.From, c.Port, c.To))
	}
	note("the variable", diff.Variables)
	note("the workflow input", diff.Inputs)
	note("the workflow output", diff.Outputs)
	note("the option", diff.Options)
	note("the property", diff.Properties)
	return losses
}

// survives reports whether kept holds all that sent does.
func survives(sent, kept *jsontree.Node) bool {
	// What was kept is hidden, as a variable's default is once a sensitive input reads it.
	if sent.Str() != "" && redact.IsMarker(kept.Str()) {
		return true
	}
	if sent.Is(jsontree.Null) || sent.Text != kept.Str() || len(sent.Items) != len(kept.List()) {
		return sent.Is(jsontree.Null)
	}
	for i, item := range sent.Items {
		if !survives(item, kept.Items[i]) {
			return false
		}
	}
	for _, member := range sent.Members {
		if member.Key != markerKey && !survives(member.Value, kept.Get(member.Key)) {
			return false
		}
	}
	return true
}
