package runtime

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// evaluatedInputs returns the inputs of one execution of an activity: the one with
// executionID if that is known, and otherwise the last unfinished one that had started by the given time.
func (q *inquiry) evaluatedInputs(ctx context.Context, activityID, nodeID, executionID string, at time.Time) *jsontree.Node {
	const part = "the evaluated inputs"
	query := sdk.ExecutionQuery{InstanceID: q.run.ID, ActivityID: activityID, Paging: sdk.Paging{Take: 10}}
	page, err := q.call.Executions(ctx, query)
	execution := pickExecution(page.Items, nodeID, executionID, at)
	if execution == nil && page.Cursor != "" {
		query.StartedBy, query.Take = at, 100 // A loop went on after the fault.
		page, err = q.call.Executions(ctx, query)
		execution = pickExecution(page.Items, nodeID, executionID, at)
	}
	if execution != nil && len(execution.ActivityState.Fields()) > 0 {
		return execution.ActivityState
	}
	stored := pickExecution(unfinishedExecutions(q.run, activityID), nodeID, executionID, at)
	switch {
	case stored != nil && len(stored.ActivityState.Fields()) > 0:
		return stored.ActivityState
	case err != nil:
		q.lacks(part, reason(err))
	case execution == nil && stored == nil:
		q.lacks(part, "no record of this execution was found.")
	}
	return nil
}

// pickExecution searches executions that are listed newest first.
func pickExecution(executions []sdk.ActivityExecution, nodeID, executionID string, at time.Time) *sdk.ActivityExecution {
	i := slices.IndexFunc(executions, func(e sdk.ActivityExecution) bool { return executionID != "" && e.ID == executionID })
	if i < 0 {
		i = slices.IndexFunc(executions, func(e sdk.ActivityExecution) bool {
			inTime := at.IsZero() || len(executions) == 1 || !e.StartedAt.After(at)
			return sameNode(e.ActivityNodeID, nodeID) && e.Status != "Completed" && inTime
		})
	}
	if i < 0 {
		return nil
	}
	return &executions[i]
}

// explainInputs sets the activity's expressions beside their values, the most telling first:
// an input that the error names, then computed ones. It adds the variables that they use.
func (q *inquiry) explainInputs(s *subject, activity *workflow.Activity, values *jsontree.Node, errorMessage string) {
	explained := map[string]bool{}
	if activity != nil {
		for _, e := range activity.Expressions() {
			in := input{Name: e.Input, Syntax: e.Syntax, Expression: e.Data()}
			if nested := strings.TrimPrefix(e.Path, activity.Path+"."); nested != e.Input {
				in.Name = nested // The condition of a case, which has no value of its own.
			} else {
				in.Value, explained[strings.ToLower(e.Input)] = values.Get(e.Input), true
			}
			if e.IsLiteral() {
				in = input{Name: in.Name, Value: cmp.Or(in.Value, in.Expression)}
			}
			s.Inputs = append(s.Inputs, in)
		}
	}
	for _, m := range values.Fields() {
		if !explained[strings.ToLower(m.Key)] {
			s.Inputs = append(s.Inputs, input{Name: m.Key, Value: m.Value})
		}
	}
	s.Inputs = slices.DeleteFunc(s.Inputs, func(in input) bool { return isBlank(in.Expression) && isBlank(in.Value) })
	errorMessage = strings.ToLower(errorMessage)
	unnamed := func(in input) bool { return !strings.Contains(errorMessage, "'"+strings.ToLower(in.Name)+"'") }
	slices.SortStableFunc(s.Inputs, func(a, b input) int {
		return cmp.Or(compareBools(unnamed(a), unnamed(b)), compareBools(a.Syntax == "", b.Syntax == ""))
	})
	q.Variables = variablesIn(s.Inputs, q.run.Variables)
}

func isBlank(n *jsontree.Node) bool { return n.Str() == "" && len(n.List())+len(n.Fields()) == 0 }

var identifier = regexp.MustCompile(`[\pL\pN_]+`)

// variablesIn selects the variables that the inputs' expressions name, directly or as in getOrder().
func variablesIn(inputs []input, variables *jsontree.Node) *jsontree.Node {
	words, getters := map[string]bool{}, map[string]bool{}
	for _, in := range inputs {
		if in.Expression == nil {
			continue
		}
		text := cmp.Or(in.Expression.Str(), in.Expression.Get("name").Str())
		for _, word := range identifier.FindAllString(text, -1) {
			words[word] = true
			if name, isGetter := strings.CutPrefix(word, "get"); isGetter {
				getters[strings.ToLower(name)] = true
			}
		}
	}
	var used []jsontree.Member
	for _, m := range variables.Fields() {
		if words[m.Key] || getters[strings.ToLower(m.Key)] {
			used = append(used, m)
		}
	}
	if used == nil {
		return nil
	}
	return &jsontree.Node{Kind: jsontree.Object, Members: used}
}
