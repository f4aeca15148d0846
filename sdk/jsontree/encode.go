package jsontree

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	encodeOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	decodeOptions = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true))
)

// Encode writes a Go value as Weaver writes all JSON: the same bytes for the
// same value, a nil slice as [], and no HTML escapes.
func Encode(v any) ([]byte, error) { return json.Marshal(v, encodeOptions) }

// EncodeTo is Encode for a large value, whose text it does not hold all at once.
func EncodeTo(w io.Writer, v any) error { return json.MarshalWrite(w, v, encodeOptions) }

// Decode reads strict JSON into a Go value, ignoring unknown members and the case of names.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, decodeOptions) }

// From converts a Go value to a tree.
func From(v any) (*Node, error) {
	data, err := Encode(v)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Decode converts the tree to a Go value.
func (n *Node) Decode(v any) error { return Decode(n.JSON(), v) }

// JSON returns the value without white space.
func (n *Node) JSON() []byte { return n.append(nil, false) }

// Canonical returns the value with its members sorted, for hashing.
func (n *Node) Canonical() []byte { return n.append(nil, true) }

// Indented returns the value as a text file.
func (n *Node) Indented() []byte {
	value := jsontext.Value(n.JSON())
	_ = value.Indent(jsontext.WithIndent("  ")) // Fails only on invalid JSON.
	return append(value, '\n')
}

// MarshalJSON lets a *Node be a field of an encoded struct.
func (n *Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

func (n *Node) append(out []byte, sort bool) []byte {
	switch {
	case n.Is(Null):
		return append(out, "null"...)
	case n.Kind == String:
		return appendString(out, n.Text)
	case n.Kind == Array:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.append(out, sort)
		}
		return append(out, ']')
	case n.Kind == Object:
		members := n.Members
		if sort {
			members = sorted(members)
		}
		out = append(out, '{')
		for i, m := range members {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.Value.append(append(appendString(out, m.Key), ':'), sort)
		}
		return append(out, '}')
	default:
		return append(out, n.Text...)
	}
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // Invalid UTF-8 is written as U+FFFD.
	return out
}
