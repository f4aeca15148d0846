package redact

import (
	"strings"
	"sync"

	"github.com/weaver/weaver/sdk/jsontree"
)

// A cell is a JSON value or an object's key.
type cell struct {
	kind jsontree.Kind
	// next is the index of the cell after this one and all that it contains.
	next int32
	// start and end enclose a scalar in JSON text, less its quotes.
	start, end int32
	text       string
}

// A tape is a JSON value laid out flat: an object is followed by its keys and values in turn.
// It lets one set of rules serve both JSON text, without building a tree, and trees.
type tape struct {
	cells []cell
	// leaves has the origin of each cell of a tape that was made from a tree.
	leaves []leaf
	seen   repeats
}

// A leaf is a node of a tree, or one of its keys.
type leaf struct {
	node *jsontree.Node
	key  *string
}

func (l leaf) get() string {
	if l.key != nil {
		return *l.key
	}
	return l.node.Text
}

// set replaces the text of a key, a string or a number.
func (l leaf) set(text string) {
	if l.key != nil {
		*l.key = text
	} else {
		l.node.Kind, l.node.Text = jsontree.String, text
	}
}

var tapes = sync.Pool{New: func() any { return new(tape) }}

// release returns the tape to the pool, holding on to no text.
func (t *tape) release() {
	t.rewind()
	t.seen = repeats{}
	tapes.Put(t)
}

// rewind makes room for another value.
func (t *tape) rewind() {
	clear(t.cells)
	clear(t.leaves)
	t.cells, t.leaves = t.cells[:0], t.leaves[:0]
}

func (t *tape) add(c cell) {
	c.next = int32(len(t.cells) + 1)
	t.cells = append(t.cells, c)
}

func (t *tape) addTree(n *jsontree.Node) {
	at := len(t.cells)
	t.add(cell{text: n.Str()})
	t.leaves = append(t.leaves, leaf{node: n})
	if n == nil {
		return
	}
	for _, item := range n.Items {
		t.addTree(item)
	}
	for i := range n.Members {
		m := &n.Members[i]
		t.add(cell{kind: jsontree.String, text: m.Key})
		t.leaves = append(t.leaves, leaf{key: &m.Key})
		t.addTree(m.Value)
	}
	t.cells[at].kind, t.cells[at].next = n.Kind, int32(len(t.cells))
}

// addJSON adds the value at s[i:] and returns the position after it and any
// white space, or -1 if it is not JSON. It is lax about numbers and escapes.
func (t *tape) addJSON(s string, i, depth int) int {
	if i = space.end(s, i); i == len(s) || depth > maxDepth {
		return -1
	}
	switch s[i] {
	case '"':
		return t.addString(s, i)
	case '{':
		return t.addContainer(s, i, depth, jsontree.Object, '}')
	case '[':
		return t.addContainer(s, i, depth, jsontree.Array, ']')
	}
	end := i
	for end < len(s) && (is(s[end], alnum) || oneOf(s[end], "+-.")) {
		end++
	}
	switch text := s[i:end]; {
	case text == "true", text == "false":
		t.add(cell{kind: jsontree.Bool, text: text})
	case text == "null":
		t.add(cell{})
	case text != "" && strings.Trim(text, "0123456789+-.eE") == "":
		t.add(cell{kind: jsontree.Number, start: int32(i), end: int32(end), text: text})
	default:
		return -1
	}
	return space.end(s, end)
}

// maxDepth is the deepest nesting that Go's JSON decoders read.
const maxDepth = 10000

func (t *tape) addContainer(s string, i, depth int, kind jsontree.Kind, closer byte) int {
	at := len(t.cells)
	t.add(cell{kind: kind})
	for i = space.end(s, i+1); i < len(s) && s[i] != closer; {
		if kind == jsontree.Object {
			if s[i] != '"' {
				return -1
			}
			if i = t.addString(s, i); i < 0 || i == len(s) || s[i] != ':' {
				return -1
			}
			i++
		}
		if i = t.addJSON(s, i, depth+1); i < 0 || i == len(s) || s[i] != ',' && s[i] != closer {
			return -1
		}
		if s[i] == ',' {
			i = space.end(s, i+1)
		}
	}
	if i == len(s) {
		return -1
	}
	t.cells[at].next = int32(len(t.cells))
	return space.end(s, i+1)
}

func (t *tape) addString(s string, i int) int {
	start, escaped := i+1, false
	for i = start; i < len(s); i++ {
		switch s[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			text := s[start:i]
			if escaped {
				text = backslashes.undo(view{text: text}).text
			}
			t.add(cell{kind: jsontree.String, start: int32(start), end: int32(i), text: text})
			return space.end(s, i+1)
		}
	}
	return -1
}

// member returns the index of an object's value for a key in any case, or 0.
func (t *tape) member(object int, key string) int {
	if t.cells[object].kind == jsontree.Object {
		for i := object + 1; i < int(t.cells[object].next); i = int(t.cells[i+1].next) {
			if k := t.cells[i].text; len(k) == len(key) && strings.EqualFold(k, key) {
				return i + 1
			}
		}
	}
	return 0
}

// looksLikeJSON reports whether a string seems to hold an object or an array.
func looksLikeJSON(s string) bool {
	i := space.end(s, 0)
	return i < len(s) && (s[i] == '{' || s[i] == '[' && markerLen(s[i:]) == 0)
}
