package workflow

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Locate returns the path of a finding in what the author sent: within a compact draft, as
// in $.activities[1].inputs.to, or the last operation on its activity, as in $.operations[2].
// Where there is no such place it returns the finding's own path, which is in Elsa's JSON.
func (e *Edited) Locate(d Diagnostic) string {
	if i, ok := e.touchedBy[d.ActivityID]; ok {
		return itemPath("$.operations", i)
	}
	if e.compactDraft == nil {
		return d.Path
	}
	node, path := e.compactDraft, "$"
	steps := strings.FieldsFunc(strings.TrimPrefix(d.Path, "$"), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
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
