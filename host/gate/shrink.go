package gate

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// cut is how much of a value to keep.
type cut struct{ textBytes, items, members, depth int }

// cuts are tried in turn, from the gentlest.
var cuts = []cut{
	{8000, 1000, 1000, 64}, {2000, 400, 400, 64}, {1000, 200, 200, 32}, {500, 100, 100, 16}, {300, 50, 60, 12}, {200, 25, 40, 8},
	{160, 12, 40, 6}, {120, 6, 40, 4}, {100, 3, 30, 3}, {80, 2, 20, 2}, {80, 1, 12, 1}, {60, 1, 6, 1}, {40, 1, 2, 1},
}

// shrink returns as much of a valid item as fits in limit bytes.
func shrink(item jsontext.Value, limit int) jsontext.Value {
	if tree, err := jsontree.Parse(item); err == nil {
		// With its revision, part of a draft could be sent back as the whole.
		tree.Delete("revision")
		for _, c := range cuts {
			if smaller := c.apply(tree, 0).JSON(); len(smaller) <= limit {
				return smaller
			}
		}
	}
	return jsontext.Value(`"…"`)
}

func (c cut) apply(node *jsontree.Node, depth int) *jsontree.Node {
	switch {
	case node.Kind == jsontree.String:
		return jsontree.NewString(sdk.Clip(node.Text, c.textBytes))
	case len(node.Items)+len(node.Members) == 0:
		return node
	case depth >= c.depth:
		return jsontree.NewString("…")
	}
	smaller := &jsontree.Node{Kind: node.Kind}
	for _, item := range first(node.Items, c.items) {
		smaller.Items = append(smaller.Items, c.apply(item, depth+1))
	}
	if more := len(node.Items) - c.items; more > 0 {
		smaller.Items = append(smaller.Items, jsontree.NewString(fmt.Sprintf("… %d more", more)))
	}
	for _, m := range first(node.Members, c.members) {
		smaller.Members = append(smaller.Members, jsontree.Member{Key: sdk.Clip(m.Key, c.textBytes), Value: c.apply(m.Value, depth+1)})
	}
	if more := len(node.Members) - c.members; more > 0 {
		smaller.Set("…", jsontree.NewString(fmt.Sprintf("%d more", more)))
	}
	return smaller
}
