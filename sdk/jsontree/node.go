// Package jsontree is a JSON document that loses nothing: members keep their
// order and spelling, and numbers keep their digits.
//
// Readers accept a nil *Node, which stands for an absent value, so lookups
// chain without checks. Like Elsa, they match keys without regard to case and
// accept numbers and booleans written as strings.
package jsontree

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the JSON type of a node.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Node is one JSON value. Any number of goroutines may read a tree that none changes.
type Node struct {
	Kind Kind
	// Text is a string's content, or the literal of a number or boolean.
	Text    string
	Items   []*Node
	Members []Member
}

// Member is one property of an object.
type Member struct {
	Key   string
	Value *Node
}

// NewString returns a string node.
func NewString(s string) *Node { return &Node{Kind: String, Text: s} }

// NewInt returns a number node.
func NewInt(i int) *Node { return &Node{Kind: Number, Text: strconv.Itoa(i)} }

// NewBool returns a boolean node.
func NewBool(b bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewArray returns an array of items.
func NewArray(items ...*Node) *Node { return &Node{Kind: Array, Items: items} }

// NewObject returns an empty object; chain Set to fill it.
func NewObject() *Node { return &Node{Kind: Object} }

// Is reports whether n has the given kind. An absent value is Null.
func (n *Node) Is(kind Kind) bool {
	if n == nil {
		return kind == Null
	}
	return n.Kind == kind
}

// Index returns the position in Members of the property that key names, or -1.
// An exact match wins over one that differs in case, and the last duplicate wins.
func (n *Node) Index(key string) int {
	found := -1
	fields := n.Fields()
	for i := range slices.Backward(fields) {
		switch k := fields[i].Key; {
		case len(k) != len(key), k != "" && k[0]|0x20 != key[0]|0x20 && k[0] < utf8.RuneSelf && key[0] < utf8.RuneSelf:
		case k == key:
			return i
		case found < 0 && strings.EqualFold(k, key):
			found = i
		}
	}
	return found
}

// Get follows keys through nested objects and returns nil where one is absent.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := n.Index(key)
		if i < 0 {
			return nil
		}
		n = n.Members[i].Value
	}
	return n
}

// Set replaces a property in place, keeping its spelling, or appends it. It returns n.
func (n *Node) Set(key string, value *Node) *Node {
	if i := n.Index(key); i >= 0 {
		n.Members[i].Value = value
	} else {
		if n.Members == nil {
			n.Members = make([]Member, 0, 4)
		}
		n.Members = append(n.Members, Member{key, value})
	}
	return n
}

// Delete removes a property in every spelling.
func (n *Node) Delete(key string) {
	if n != nil {
		n.Members = slices.DeleteFunc(n.Members, func(m Member) bool { return strings.EqualFold(m.Key, key) })
	}
}

// Fields returns an object's members, and nil for anything else.
func (n *Node) Fields() []Member {
	if n == nil {
		return nil
	}
	return n.Members
}

// List returns an array's items, and nil for anything else.
func (n *Node) List() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Str returns the text of a string, number or boolean, and "" for anything else.
func (n *Node) Str() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Int returns a whole number of up to 53 bits, also one written like 2.0, and 0 for anything else.
func (n *Node) Int() int {
	f, err := strconv.ParseFloat(strings.TrimSpace(n.Str()), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return 0
	}
	return int(f)
}

// True reports whether n is true.
func (n *Node) True() bool { return strings.EqualFold(strings.TrimSpace(n.Str()), "true") }

// Clone returns a deep copy.
func (n *Node) Clone() *Node { return new(arena).clone(n) }

func (a *arena) clone(n *Node) *Node {
	if n == nil {
		return nil
	}
	c := a.node(n.Kind, n.Text)
	c.Items, c.Members = a.items.copyOf(n.Items), a.members.copyOf(n.Members)
	for i, item := range c.Items {
		c.Items[i] = a.clone(item)
	}
	for i, m := range c.Members {
		c.Members[i].Value = a.clone(m.Value)
	}
	return c
}

// Equal reports whether two values are the same, whatever the order of their members.
func (n *Node) Equal(other *Node) bool {
	if n.Is(Null) || other.Is(Null) {
		return n.Is(Null) && other.Is(Null)
	}
	if n.Kind != other.Kind || n.Text != other.Text || !slices.EqualFunc(n.Items, other.Items, (*Node).Equal) {
		return false
	}
	a, b := n.Members, other.Members
	if !slices.EqualFunc(a, b, func(x, y Member) bool { return x.Key == y.Key }) {
		a, b = sorted(a), sorted(b)
	}
	return slices.EqualFunc(a, b, func(x, y Member) bool { return x.Key == y.Key && x.Value.Equal(y.Value) })
}

func sorted(members []Member) []Member {
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return members
}
