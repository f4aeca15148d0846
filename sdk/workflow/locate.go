package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// touch records that an operation set one key of an activity or, with no key, wrote all of it.
type touch struct {
	operation int
	key       string
}

// Locate returns the path of a finding in what the author sent: within a compact draft, as
// in $.activities[1].inputs.to, or the operation that caused it, as in $.operations[2].
// Where there is no such place it returns the finding's own path, which is in Elsa's JSON.
func (e *Edited) Locate(d Diagnostic) string {
	steps := strings.FieldsFunc(strings.TrimPrefix(d.Path, "$"), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if i, ok := e.operationAt(d, steps); ok {
		return itemPath("$.operations", i)
	}
	if e.compactDraft == nil {
		return d.Path
	}
	node, path := e.compactDraft, "$"
	for i, step := range steps {
		if i == 0 && step == "root" {
			if step = "rootActivity"; node.Get(step) == nil {
				continue
			}
		}
		next, nextPath := authoredStep(node, path, step)
		if next == nil {
			break
		}
		node, path = next, nextPath
	}
	return path
}

func (e *Edited) operationAt(d Diagnostic, steps []string) (operation int, ok bool) {
	if operation, ok = e.connectedBy[d.Path[:strings.LastIndexByte(d.Path, ']')+1]]; ok {
		return operation, true
	}
	for _, t := range slices.Backward(e.touches[d.ActivityID]) {
		if t.key == "" || hasFold(steps, t.key) {
			return t.operation, true
		}
	}
	return 0, false
}

// authoredStep follows one step of a path in Elsa's JSON through a compact draft.
func authoredStep(node *jsontree.Node, path, step string) (*jsontree.Node, string) {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.List()) {
		return node.Items[i], itemPath(path, i)
	}
	if node.Get(step) == nil {
		for _, group := range []string{"inputs", "outputs"} {
			if next := node.Get(group, step); next != nil {
				return next, memberPath(memberPath(path, group), step)
			}
		}
		step = cmp.Or(map[string]string{"source": "from", "target": "to", "sourcePort": "port", "typeName": "type"}[step], step)
		if step == "from" && node.Get("port") != nil {
			return nil, "" // Either the activity or its port is meant.
		}
	}
	return node.Get(step), memberPath(path, step)
}
