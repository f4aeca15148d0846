package decode

import (
	"slices"
	"strings"
	"unicode"

	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	// maxDepth is above Elsa's own limit of 64, and leaves room to nest a value in a result.
	maxDepth = 128
	// maxRepeated bounds the bytes that references add, since references to references multiply.
	maxRepeated = 4 << 20
	// nodeCost is what a value counts toward maxRepeated, beside its text.
	nodeCost = 16
)

// LeftOut stands for a value that contains itself, lies too deep or is repeated too often.
const LeftOut = "[left out: circular, too deep or repeated too often]"

// Unwrap turns Elsa's stored form into plain JSON: it follows $ref, lifts $values, _items and
// _island, and drops $id and _type. It reuses the nodes of tree, which the caller gives up.
func Unwrap(tree *jsontree.Node) *jsontree.Node {
	u := unwrapper{targets: map[string]*jsontree.Node{}, budget: maxRepeated}
	return u.value(tree, 0)
}

type unwrapper struct {
	// targets holds the unwrapped value of each $id, and nil while that value is still being read.
	targets map[string]*jsontree.Node
	budget  int
}

func (u *unwrapper) value(n *jsontree.Node, depth int) *jsontree.Node {
	if !n.Is(jsontree.Object) && !n.Is(jsontree.Array) {
		return n
	}
	if depth >= maxDepth {
		return jsontree.NewString(LeftOut)
	}
	if n.Is(jsontree.Array) {
		for i, item := range n.Items {
			n.Items[i] = u.value(item, depth+1)
		}
		return n
	}
	if target, known := u.targets[n.Get("$ref").Str()]; known && len(n.Members) == 1 {
		return u.repeat(target, depth)
	}
	// Elsa's ids are numbers. Any other $id is a user's data, such as that of a JSON schema.
	id := n.Get("$id").Str()
	if id == "" || strings.TrimLeft(id, "0123456789") != "" {
		return u.object(n, depth)
	}
	n.Delete("$id")
	u.targets[id] = nil
	n = u.object(n, depth)
	u.targets[id] = n
	return n
}

func (u *unwrapper) object(n *jsontree.Node, depth int) *jsontree.Node {
	n.Members = slices.DeleteFunc(n.Members, isTypeTag)
	if len(n.Members) == 1 {
		switch only := n.Members[0]; only.Key {
		case "$values", "_items":
			return u.value(only.Value, depth+1)
		case "_island":
			return u.value(embedded(only.Value), depth+1)
		}
	}
	for i, m := range n.Members {
		n.Members[i].Value = u.value(m.Value, depth+1)
	}
	return n
}

func (u *unwrapper) repeat(target *jsontree.Node, depth int) *jsontree.Node {
	if target == nil || !u.afford(target, depth) {
		return jsontree.NewString(LeftOut)
	}
	return target.Clone()
}

// afford charges a copy of n to the budget, and stops as soon as that is spent.
func (u *unwrapper) afford(n *jsontree.Node, depth int) bool {
	if u.budget -= nodeCost + len(n.Text); u.budget < 0 || depth > maxDepth {
		return false
	}
	for _, item := range n.Items {
		if !u.afford(item, depth+1) {
			return false
		}
	}
	for _, m := range n.Members {
		if u.budget -= len(m.Key); !u.afford(m.Value, depth+1) {
			return false
		}
	}
	return true
}

// isTypeTag tells Elsa's _type, which names a .NET type, from a user's own, such as "_type": "_doc".
func isTypeTag(m jsontree.Member) bool {
	name := m.Value.Str()
	return m.Key == "_type" && name != "" && (unicode.IsUpper(rune(name[0])) || strings.Contains(name, ", "))
}

// embedded returns the JSON that a string holds, and any other value as it is.
func embedded(n *jsontree.Node) *jsontree.Node {
	if n.Is(jsontree.String) {
		if inner, err := jsontree.Parse([]byte(n.Text)); err == nil {
			return inner
		}
	}
	return n
}
