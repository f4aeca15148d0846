package sdk

import (
	"fmt"

	"github.com/weaver/weaver/sdk/jsontree"
)

// cut is how much of each part of a value to keep.
type cut struct{ textBytes, items, members, depth int }

// cuts are tried in turn, from the gentlest. Lists shrink before objects do, since
// one item shows what the others are like, while each member says something new.
var cuts = []cut{
	{8000, 1000, 1000, 64}, {2000, 400, 400, 64}, {1000, 200, 200, 32}, {500, 100, 100, 16}, {300, 50, 60, 12}, {200, 25, 40, 8},
	{160, 12, 40, 6}, {120, 6, 40, 5}, {100, 3, 30, 4}, {80, 1, 20, 3}, {80, 1, 20, 2}, {80, 1, 12, 1}, {60, 1, 6, 1}, {40, 1, 2, 1},
}

// Shrink returns a copy of a value that is too large, with as much of it as fits in limit
// bytes of JSON and "…" wherever text, items or members are left out.
func Shrink(value *jsontree.Node, limit int) *jsontree.Node {
	for _, c := range cuts {
		if smaller := c.apply(value, 0); len(smaller.JSON()) <= limit {
			return smaller
		}
	}
	return jsontree.NewString("…")
}

func (c cut) apply(node *jsontree.Node, depth int) *jsontree.Node {
	switch {
	case node.Is(jsontree.String):
		return jsontree.NewString(Clip(node.Text, c.textBytes))
	case len(node.List())+len(node.Fields()) == 0:
		return node
	case depth >= c.depth:
		return jsontree.NewString("…")
	}
	smaller := &jsontree.Node{Kind: node.Kind}
	for _, item := range node.Items[:min(len(node.Items), c.items)] {
		smaller.Items = append(smaller.Items, c.apply(item, depth+1))
	}
	if more := len(node.Items) - c.items; more > 0 {
		smaller.Items = append(smaller.Items, jsontree.NewString(fmt.Sprintf("… %d more", more)))
	}
	for _, m := range node.Members[:min(len(node.Members), c.members)] {
		smaller.Members = append(smaller.Members, jsontree.Member{Key: Clip(m.Key, c.textBytes), Value: c.apply(m.Value, depth+1)})
	}
	if more := len(node.Members) - c.members; more > 0 {
		smaller.Set("…", jsontree.NewString(fmt.Sprintf("%d more", more)))
	}
	return smaller
}
