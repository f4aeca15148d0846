package runtime

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	// envelopeBytes is left free for what surrounds a result's items.
	envelopeBytes = 1500
	// phraseBytes bounds a name or a message that is quoted inside a sentence.
	phraseBytes = 200
	ellipsis    = "…"
)

// clip shortens text to about limit bytes of JSON, in which escapes count for their length.
func clip(text string, limit int) string {
	size := 0
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
			size += 2
		case r < ' ':
			size += len(`\u0000`)
		default:
			size += len(string(r))
		}
		if size > limit {
			return text[:i] + ellipsis
		}
	}
	return text
}

// phrase makes text fit for quoting in a sentence.
func phrase(text string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(clip(text, phraseBytes)), " "), ".")
}

// count writes "1 run" or "2 runs".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// trimmer bounds the parts of one result, and remembers whether any of them lost something.
type trimmer struct{ cut bool }

func (t *trimmer) text(text string, limit int) string {
	short := clip(text, limit)
	t.cut = t.cut || short != text
	return short
}

// value returns as much of n as fits in about limit bytes.
func (t *trimmer) value(n *jsontree.Node, limit int) *jsontree.Node {
	switch {
	case n.Is(jsontree.Null):
		return n
	case n.Is(jsontree.String):
		return jsontree.NewString(t.text(n.Text, limit))
	}
	if len(n.JSON()) <= limit {
		return n
	}
	t.cut = true
	return sdk.Shrink(n, limit)
}

// texts shortens every string in a tree, in place.
func (t *trimmer) texts(n *jsontree.Node, limit int) {
	if n.Is(jsontree.String) {
		n.Text = t.text(n.Text, limit)
	}
	for _, item := range n.List() {
		t.texts(item, limit)
	}
	for _, m := range n.Fields() {
		t.texts(m.Value, limit)
	}
}

// exception returns a chain of exceptions within about limit bytes. Of a long
// chain it keeps the outermost ones and the innermost, which is the cause.
func (t *trimmer) exception(e *sdk.Exception, limit int) *sdk.Exception {
	const most = 5
	var chain []sdk.Exception
	for ; e != nil; e = e.InnerException {
		chain = append(chain, *e)
	}
	if len(chain) > most {
		chain, t.cut = append(chain[:most-1], chain[len(chain)-1]), true
	}
	var inner *sdk.Exception
	for _, link := range slices.Backward(chain) {
		share := limit / len(chain) / 2
		inner = &sdk.Exception{
			Type: t.text(link.Type, phraseBytes), Message: t.text(link.Message, share),
			StackTrace: t.text(link.StackTrace, share), InnerException: inner,
		}
	}
	return inner
}

// noteCut marks a result from which the trimmer removed something, and says how to get it.
func noteCut[Item any](result sdk.Result[Item], t *trimmer, remedy string) sdk.Result[Item] {
	if t.cut {
		result.Truncated = true
		result.Warnings = append(result.Warnings, "Long values were shortened at "+ellipsis+". "+remedy)
	}
	return result
}

// itemBytes is the room for a result's items. It stays below the host's limit where
// that is generous, because a model reads a small answer better and can ask for a part.
func itemBytes(call *sdk.Call) int {
	const least, most = 1 << 10, 24 << 10
	return min(max(call.Limits.MaxBytes-envelopeBytes, least), most)
}

// zoom returns the part of a value that a path such as "variables.Order.lines[2]" names, as an item of its own.
func zoom(call *sdk.Call, whole any, path string) (sdk.Result[any], error) {
	node, err := jsontree.From(whole)
	if err != nil {
		return sdk.Result[any]{}, err
	}
	for rest := strings.NewReplacer("[", ".", "]", "").Replace(strings.TrimPrefix(path, "$.")); rest != ""; {
		var child *jsontree.Node
		if child, rest = descend(node, rest); child == nil {
			return sdk.Result[any]{}, sdk.Errorf(sdk.NotFound, "Nothing is at %q. The last part of it that exists is %s.", phrase(path), sdk.Shrink(node, messageBytes).JSON())
		}
		node = child
	}
	var trim trimmer
	item := jsontree.NewObject().Set("path", jsontree.NewString(path)).Set("value", trim.value(node, itemBytes(call)))
	return noteCut(sdk.Items[any]("The value at "+phrase(path)+".", item), &trim, "Pass a longer path to read one part."), nil
}

// descend follows the first step of a dotted path. A member's name may itself hold dots.
func descend(node *jsontree.Node, path string) (child *jsontree.Node, rest string) {
	step, rest, more := strings.Cut(path, ".")
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.List()) {
		return node.Items[i], rest
	}
	for node.Get(step) == nil && more {
		var next string
		next, rest, more = strings.Cut(rest, ".")
		step += "." + next
	}
	return node.Get(step), rest
}
