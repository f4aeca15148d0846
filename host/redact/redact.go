// Package redact hides secrets in text, JSON, streams and workflow definitions.
//
// A secret is recognised by the descriptor of its input, by the name it is
// filed under, by its shape, or by being a value known to be secret elsewhere.
// Only the secret is replaced, and redacting twice changes nothing more.
package redact

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// rounds is how often changed text is scanned, since hiding one secret can bring another into view of a rule.
const rounds = 4

// Rules are what a Redactor hides beyond the built-in rules.
type Rules struct {
	// Keys are names whose values are secret. Case and separators do not matter.
	Keys []string
	// Patterns are regular expressions. One with a group named "secret" hides only that group.
	Patterns []string
	// Values are Weaver's configured credentials.
	Values []string
}

// Redactor hides secrets. Its rules never change, and it is safe for concurrent use.
type Redactor struct {
	keys        []string
	patterns    []pattern
	known       []*needles
	judged      *judgedKeys
	marker      string
	fingerprint func() string
}

// New returns a Redactor for the built-in rules and the given ones.
func New(rules Rules) (*Redactor, error) {
	r := &Redactor{judged: new(judgedKeys), marker: Marker, fingerprint: sync.OnceValue(rules.fingerprint)}
	for _, key := range rules.Keys {
		folded := foldKey(key)
		if folded == "" {
			return nil, fmt.Errorf("redaction key %q has no letter or digit", key)
		}
		r.keys = append(r.keys, folded)
	}
	for i, source := range rules.Patterns {
		p, err := compilePattern(source)
		if err != nil {
			return nil, fmt.Errorf("redaction pattern %d: %w", i+1, err)
		}
		r.patterns = append(r.patterns, p)
	}
	// A configured credential is sought in all text, so one that may be an ordinary word is left out.
	values := slices.DeleteFunc(slices.Clone(rules.Values), func(v string) bool { return len(v) < 8 && letter.covers(v) })
	return r.Knowing(values...), nil
}

// builtIn is the source of the built-in rules, so that no change to them can miss the fingerprint.
//
//go:embed assignment.go calls.go commands.go encoded.go escapes.go extent.go headers.go known.go looks.go names.go nearby.go prose.go repeats.go script.go shapes.go statements.go structure.go text.go variables.go vendors.go vocabulary.go
var builtIn embed.FS

func (rules Rules) fingerprint() string {
	// Too few bits of the values are kept to confirm a guess at one.
	values := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(slices.Values(rules.Values))))
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %x %s", rules.Keys, rules.Patterns, values[:2], gitleaks.DefaultConfig)
	files, _ := fs.Glob(builtIn, "*") // Reading embedded files cannot fail.
	for _, name := range files {
		source, _ := builtIn.ReadFile(name)
		h.Write(source)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Fingerprint changes with the rules given to New and with the built-in ones. It reveals no value.
func (r *Redactor) Fingerprint() string { return r.fingerprint() }

// Typed returns a Redactor that writes TypedMarker, for what a model or a person wrote.
func (r *Redactor) Typed() *Redactor {
	typed := *r
	typed.marker = TypedMarker
	return &typed
}

// Knowing returns a Redactor that also hides these values wherever they appear.
func (r *Redactor) Knowing(values ...string) *Redactor {
	forms := r.forms(values)
	if len(forms) == 0 {
		return r
	}
	knowing := *r
	knowing.known = append(slices.Clip(r.known), newNeedles(forms))
	knowing.judged = new(judgedKeys) // A key may be one of the values.
	return &knowing
}

// Learn returns a Redactor that also hides, by value, whatever is secret in these trees.
func (r *Redactor) Learn(values ...*jsontree.Node) *Redactor {
	return r.Knowing(r.Secrets(values...)...)
}

// Secrets returns copies of what is secret in these trees, for Knowing.
func (r *Redactor) Secrets(trees ...*jsontree.Node) (secrets []string) {
	// One walker serves all, since the records of a run repeat each other.
	w := walker{Redactor: r, tape: tapes.Get().(*tape)}
	defer w.release()
	for _, tree := range trees {
		w.addTree(tree)
		w.value(0, setting{}, false)
		w.rewind()
	}
	for _, secret := range secretsOf(w.findings) {
		secrets = append(secrets, strings.Clone(secret))
	}
	return secrets
}

// State returns the values of an activity's sensitive inputs in its evaluated state, for Knowing.
func (r *Redactor) State(state *jsontree.Node, d *workflow.Descriptor) (secrets []string) {
	inputs := marks{}
	if inputs.addSensitive(state, d); len(inputs) == 0 {
		return nil
	}
	return secretsOf(r.findInTree(state, inputs))
}

// Text returns s with its secrets hidden.
func (r *Redactor) Text(s string) string {
	for range rounds {
		sc := scanner{Redactor: r}
		spans := tidy(s, sc.scan(s, 0))
		if len(spans) == 0 {
			break
		}
		s = replace(s, spans, r.mark)
	}
	return s
}

// JSON returns data with its secrets hidden and every other byte kept; that is data itself
// if it holds none. A hidden number becomes a string. What is not JSON is redacted as text.
func (r *Redactor) JSON(data []byte) []byte {
	original := string(data)
	text := original
	for range rounds {
		spans, ok := r.findInJSON(text, setting{}, 0)
		if !ok {
			text = r.Text(text)
		}
		if len(spans) == 0 {
			break
		}
		text = replace(text, spans, func(s span) string {
			if s.number {
				return `"` + r.marker + `"`
			}
			return r.marker
		})
	}
	if text == original {
		return data
	}
	return []byte(text)
}

// Tree hides the secrets of a tree in place.
func (r *Redactor) Tree(tree *jsontree.Node) {
	for range rounds {
		findings := r.findInTree(tree, nil)
		if len(findings) == 0 {
			break
		}
		for _, f := range findings {
			f.set(replace(f.text, f.spans, r.mark))
		}
	}
}

func (r *Redactor) mark(span) string { return r.marker }
