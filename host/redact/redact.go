// Package redact hides secrets in text, JSON, streams and workflow definitions.
package redact

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// The markers that stand for a hidden value.
const (
	Marker      = "[REDACTED]"
	TypedMarker = "[REDACTED:typed]"
)

const names = `(?:password|pwd|secret|token|api_?key|authorization)`

var (
	secretName = regexp.MustCompile(`(?i)` + names + `$`)
	assignment = regexp.MustCompile(`(?i)(` + names + `=|Bearer )[^\s;&"'\[]{4,}`)
)

// Rules are what a Redactor hides beyond the built-in rules.
type Rules struct {
	Keys, Patterns []string // A tenant's own.
	Values         []string // Weaver's configured credentials.
}

// Redactor hides secrets. It is immutable and safe for concurrent use.
type Redactor struct {
	rules    Rules
	patterns []*regexp.Regexp
	marker   string
}

// New returns a Redactor for the built-in rules and the given ones.
func New(rules Rules) (*Redactor, error) {
	r := &Redactor{rules: rules, marker: Marker}
	for _, pattern := range rules.Patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		r.patterns = append(r.patterns, re)
	}
	return r, nil
}

// Fingerprint changes with the rules.
func (r *Redactor) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", r.rules.Keys, r.rules.Patterns)))
}

// Typed returns a Redactor that writes TypedMarker.
func (r *Redactor) Typed() *Redactor {
	typed := *r
	typed.marker = TypedMarker
	return &typed
}

// Knowing returns a Redactor that also hides these values.
func (r *Redactor) Knowing(values ...string) *Redactor {
	knowing := *r
	knowing.rules.Values = slices.Concat(r.rules.Values, values)
	return &knowing
}

// Learn returns a Redactor that also hides, by value, whatever is secret in these trees.
func (r *Redactor) Learn(values ...*jsontree.Node) *Redactor {
	var found []string
	for _, value := range values {
		r.walk(value, "", func(n *jsontree.Node, secret bool) {
			if secret {
				found = append(found, n.Text)
			}
		})
	}
	return r.Knowing(found...)
}

// Text returns s with its secrets hidden.
func (r *Redactor) Text(s string) string {
	for _, value := range r.rules.Values {
		if len(value) >= 6 {
			s = strings.ReplaceAll(s, value, r.marker)
		}
	}
	for _, re := range r.patterns {
		s = re.ReplaceAllLiteralString(s, r.marker)
	}
	return assignment.ReplaceAllString(s, "${1}"+r.marker)
}

// JSON returns data with its secrets hidden, and data itself when it holds none.
func (r *Redactor) JSON(data []byte) []byte {
	tree, err := jsontree.Parse(data)
	if err != nil {
		return []byte(r.Text(string(data)))
	}
	before := tree.JSON()
	r.Tree(tree)
	if after := tree.JSON(); !bytes.Equal(before, after) {
		return after
	}
	return data
}

// Tree hides the secrets of a tree in place.
func (r *Redactor) Tree(tree *jsontree.Node) {
	r.walk(tree, "", func(n *jsontree.Node, secret bool) {
		if n.Text = r.Text(n.Text); secret {
			n.Text = r.marker
		}
	})
}

func (r *Redactor) walk(n *jsontree.Node, key string, visit func(n *jsontree.Node, secret bool)) {
	if n.Is(jsontree.String) && n.Text != "" && !strings.HasPrefix(n.Text, "[REDACTED") {
		visit(n, secretName.MatchString(key) || slices.Contains(r.rules.Keys, key))
	}
	for _, item := range n.List() {
		r.walk(item, key, visit)
	}
	for _, m := range n.Fields() {
		r.walk(m.Value, m.Key, visit)
	}
}

// Stream redacts text that arrives in pieces. It is not safe for concurrent use.
type Stream struct {
	redactor *Redactor
	held     string
}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Write takes the next piece and returns the text that is now safe to show.
func (s *Stream) Write(delta string) string {
	s.held += delta
	cut := strings.LastIndexByte(s.held, '\n') + 1
	safe := s.held[:cut]
	s.held = s.held[cut:]
	return s.redactor.Text(safe)
}

// Flush ends the stream and returns the rest.
func (s *Stream) Flush() string {
	rest := s.held
	s.held = ""
	return s.redactor.Text(rest)
}

// Writer redacts each write with the current Redactor.
func Writer(w io.Writer, current func() *Redactor) io.Writer { return writer{w, current} }

type writer struct {
	out     io.Writer
	current func() *Redactor
}

func (w writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, w.current().Text(string(p)))
	return len(p), err
}
