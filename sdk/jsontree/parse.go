package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxDepth is the deepest nesting that parses. Elsa itself stops at 64.
const MaxDepth = 256

var errTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)

// Parse reads strict JSON. An error names the line and column, and quotes no value.
func Parse(data []byte) (*Node, error) { return parse(data, nil) }

func parse(data []byte, replace func(*Node) *Node) (*Node, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	node, err := (&parser{replace: replace}).value(dec, 0)
	if err == nil {
		if _, err = dec.ReadToken(); errors.Is(err, io.EOF) {
			return node, nil
		} else if err == nil {
			err = errors.New("more text follows the JSON value")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("there is no JSON value: the text is empty")
	}
	offset := dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	before := data[:min(int(offset), len(data))]
	line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
	return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
}

// ParseFile reads JSON as editors save it: with a byte order mark, comments or trailing commas.
func ParseFile(data []byte) (*Node, error) { return ParseFileFunc(data, nil) }

// ParseFileFunc is ParseFile for a long list, whose whole tree would take several times the room of its text.
// Each object in an array that is the root, or directly under it, goes to replace as soon as it is read, and
// the tree keeps only what that returns. Objects may be read twice.
func ParseFileFunc(data []byte, replace func(object *Node) *Node) (*Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	node, err := parse(data, replace)
	if err == nil || errors.Is(err, errTooDeep) || len(bytes.TrimSpace(data)) == 0 {
		return node, err
	}
	// The newline ends a line comment at the end of the file.
	standard, looseErr := hujson.Standardize(append(data, '\n'))
	if looseErr == nil {
		return parse(standard, replace)
	}
	// The strict error may only point at the first comment, so report where the loose parser
	// stopped, less the literal that it quotes, which can be a secret.
	cause, _, _ := strings.Cut(strings.TrimPrefix(looseErr.Error(), "hujson: "), "literal: ")
	if strings.HasSuffix(cause, "invalid ") {
		cause += "value"
	}
	return nil, errors.New(cause)
}

// UnmarshalJSONFrom lets a Node be a field of a decoded struct.
func (n *Node) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	node, err := new(parser).value(dec, 0)
	if err == nil {
		*n = *node
	}
	return err
}

// UnmarshalJSON does the same for encoding/json.
func (n *Node) UnmarshalJSON(data []byte) error { return Decode(data, n) }

// parser gathers children on shared stacks, and allocates each key about once.
type parser struct {
	arena
	openItems   []*Node
	openMembers []Member
	keys        [64]string
	replace     func(*Node) *Node
}

// key returns the text of a quoted key.
func (p *parser) key(quoted jsontext.Value) string {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		text, _ = jsontext.AppendUnquote(nil, quoted) // The decoder has checked it.
	}
	known := &p.keys[(len(text)*7+int(quoted[1])*3+int(quoted[len(quoted)-2]))%len(p.keys)]
	if *known != string(text) {
		*known = string(text)
	}
	return *known
}

func (p *parser) value(dec *jsontext.Decoder, depth int) (*Node, error) {
	token, err := dec.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case depth > MaxDepth:
		return nil, errTooDeep
	}
	switch token.Kind() {
	case '{':
		return p.object(dec, depth)
	case '[':
		return p.array(dec, depth)
	case '"':
		return p.node(String, token.String()), nil
	case '0':
		return p.node(Number, token.String()), nil
	case 't', 'f':
		return p.node(Bool, token.String()), nil
	default:
		return p.node(Null, ""), nil
	}
}

func (p *parser) object(dec *jsontext.Decoder, depth int) (*Node, error) {
	start := len(p.openMembers)
	for dec.PeekKind() != '}' {
		quoted, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		key := p.key(quoted)
		value, err := p.value(dec, depth+1)
		if err != nil {
			return nil, err
		}
		p.openMembers = append(p.openMembers, Member{key, value})
	}
	n := p.node(Object, "")
	n.Members, p.openMembers = p.members.copyOf(p.openMembers[start:]), p.openMembers[:start]
	_, err := dec.ReadToken()
	return n, err
}

func (p *parser) array(dec *jsontext.Decoder, depth int) (*Node, error) {
	start := len(p.openItems)
	for dec.PeekKind() != ']' {
		item, err := p.value(dec, depth+1)
		if err != nil {
			return nil, err
		}
		if p.replace != nil && depth <= 1 && item.Kind == Object {
			// Blocks that were shared with the next item would keep this one alive.
			item, p.arena = p.replace(item), arena{}
		}
		p.openItems = append(p.openItems, item)
	}
	n := p.node(Array, "")
	n.Items, p.openItems = p.items.copyOf(p.openItems[start:]), p.openItems[:start]
	_, err := dec.ReadToken()
	return n, err
}
