package decode

import (
	"cmp"
	"fmt"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Run is an instance with its history, as one file holds it.
type Run struct {
	Instance   *sdk.Instance
	Journal    []sdk.JournalEntry
	Executions []sdk.ActivityExecution
	// Declarations are the file's own names for the variables, for [NameVariables].
	Declarations []*jsontree.Node
}

// RunFile reads an instance file: Elsa's reply with the optional arrays journal,
// activityExecutions and variables, Studio's export, or a bare workflow state.
func RunFile(data []byte, defaultID string) (*Run, error) {
	tree, err := jsontree.ParseFile(data)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	var r reader
	journal, journalErr := Journal(r.section(tree, "journal", "workflowExecutionLogRecords"))
	executions, executionsErr := Executions(r.section(tree, "activityExecutions", "activityExecutionRecords"))
	variables := r.section(tree, "variables").List()
	instance, err := Instance(tree, defaultID)
	if err := cmp.Or(err, r.err, journalErr, executionsErr); err != nil {
		return nil, err
	}
	instance.Variables = AddVariables(instance.Variables, variables)
	return &Run{instance, journal, executions, variables}, nil
}

// section takes from tree the array under one of the keys. It may be wrapped, or be a page as Elsa answers it.
func (r *reader) section(tree *jsontree.Node, keys ...string) *jsontree.Node {
	for _, key := range keys {
		value := tree.Get(key)
		if value.Is(jsontree.Null) {
			continue
		}
		tree.Delete(key)
		if value = cmp.Or(value.Get("items"), value); !value.Is(jsontree.Array) && value.Get("$values") == nil {
			r.fail("%q is not an array", key)
		}
		return value
	}
	return nil
}
