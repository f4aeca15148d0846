package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Masked is a definition with a placeholder for each secret. It holds the secrets too, so it stays in memory.
type Masked struct {
	// Document is safe to store and to show. Redacting it again, as it is or in compact form, changes nothing.
	Document *workflow.Document
	// Places lists where secrets were hidden, in document order.
	Places []Place

	redactor *Redactor
	catalog  *workflow.Catalog
	secrets  map[string]*secret // by placeholder
	typed    []string           // what TypedMarker stands for
}

type secret struct {
	value string
	place Place
	// number says that the value was a whole JSON number, and inJSON that its string held JSON.
	number, inJSON bool
	// late says that it was found only once another secret was hidden.
	late bool
}

// Hidden yields each placeholder and its value.
func (m *Masked) Hidden(yield func(placeholder, value string) bool) {
	for placeholder, s := range m.secrets {
		if !yield(placeholder, s.value) {
			return
		}
	}
}

// Definition masks a copy of a definition, or gives raw itself if it holds no secret. Each placeholder
// names its place and depends on no secret's value, so the same definition is always masked the same way.
func (r *Redactor) Definition(raw *workflow.Document, c *workflow.Catalog) *Masked {
	return r.definition(raw, nil, c)
}

// Edited takes m.Document after an edit, and masks it likewise with TypedMarker for each secret that its author
// wrote. It also returns those secrets. The secrets of m are not sought there: hiding one would confirm a guess.
func (m *Masked) Edited(edited *workflow.Document) (hidden *workflow.Document, typed []string) {
	masked := m.redactor.Typed().definition(edited, m.Document, m.catalog)
	return masked.Document, masked.typed
}

func (r *Redactor) definition(raw, shown *workflow.Document, c *workflow.Catalog) *Masked {
	m := &Masked{Document: raw, redactor: r, catalog: c, secrets: map[string]*secret{}}
	ordinals := map[string]int{}
	for round := range rounds {
		findings := r.findInDefinition(m.Document, shown, c)
		if len(findings) == 0 {
			break
		}
		searched := placesOf(m.Document)
		m.Document = m.Document.Clone()
		for i, p := range placesOf(m.Document) {
			hidden := false
			for j, l := range searched[i].leaves {
				if f, ok := findings[l]; ok {
					f.leaf, hidden = p.leaves[j], true
					m.mask(f, p.Place, ordinals, round > 0)
				}
			}
			if hidden && round == 0 {
				m.Places = append(m.Places, p.Place)
			}
		}
	}
	return m
}

func (m *Masked) mask(f finding, place Place, ordinals map[string]int, late bool) {
	skeleton := replace(f.text, f.spans, m.redactor.mark)
	if m.redactor.marker == TypedMarker {
		f.set(skeleton)
		m.typed = append(m.typed, secretsOf([]finding{f})...)
		return
	}
	// The tag ties a placeholder to the text around it. Should that text or the
	// rules change, an old placeholder is refused and not filled with the wrong secret.
	tag := ""
	if skeleton != Marker {
		sum := sha256.Sum256([]byte(skeleton))
		tag = fmt.Sprintf(".%x", sum[:2])
	}
	label := place.label()
	f.set(replace(f.text, f.spans, func(sp span) string {
		ordinals[label]++
		placeholder := markerPrefix + ":" + label + "." + strconv.Itoa(ordinals[label]) + tag + "]"
		m.secrets[placeholder] = &secret{
			value: f.text[sp.start:sp.end], place: place, number: f.kind == jsontree.Number, inJSON: looksLikeJSON(skeleton), late: late,
		}
		return placeholder
	}))
}

// findInDefinition finds the secrets of a definition, and then wherever else they appear in it.
func (r *Redactor) findInDefinition(d, shown *workflow.Document, c *workflow.Catalog) map[leaf]finding {
	inputs := marksOf(d, c)
	inputs.addSources(d, shown)
	findings := r.findInTree(d.Tree, inputs)
	if knowing := r.Knowing(secretsOf(findings)...); knowing != r {
		findings = knowing.findInTree(d.Tree, inputs)
	}
	byLeaf := make(map[leaf]finding, len(findings))
	for _, f := range findings {
		byLeaf[f.leaf] = f
	}
	return byLeaf
}

// Place is what a placeholder belongs to: a variable, or a property of an activity or of the workflow.
type Place struct {
	// ActivityID is empty for what belongs to the workflow itself.
	ActivityID string
	// Field is the property, such as an input's key.
	Field string
	// Variable is the name of the variable, if Field is a list of them.
	Variable string
	// Path locates the place in Elsa's JSON.
	Path string

	variableID string
}

// String describes the place in a sentence.
func (p Place) String() string {
	switch {
	case p.Variable != "":
		return fmt.Sprintf("variable %q", p.Variable)
	case p.ActivityID != "":
		return fmt.Sprintf("%q of activity %q", p.Field, p.ActivityID)
	}
	return fmt.Sprintf("the workflow's %q", p.Field)
}

func (p Place) label() string {
	if p.Variable != "" {
		return "variable." + labelPart(p.Variable)
	}
	return labelPart(cmp.Or(p.ActivityID, "workflow")) + "." + labelPart(p.Field)
}

func labelPart(name string) string {
	part := []byte(name[:min(len(name), maxMarker/4)])
	for i, b := range part {
		if !is(b, wordChar) {
			part[i] = '_'
		}
	}
	return string(part)
}

// A filledPlace is a place and the keys, strings and numbers in it.
type filledPlace struct {
	Place
	leaves []leaf
}

// placesOf divides all of a definition's leaves among its places.
func placesOf(d *workflow.Document) []filledPlace {
	activities := d.Activities()
	isActivity := make(map[*jsontree.Node]bool, len(activities))
	for _, a := range activities {
		isActivity[a.Node] = true
	}
	var leaves []leaf
	var collect func(n *jsontree.Node)
	collect = func(n *jsontree.Node) {
		if n == nil || isActivity[n] {
			return
		}
		if n.Text != "" {
			leaves = append(leaves, leaf{node: n})
		}
		for _, item := range n.Items {
			collect(item)
		}
		for i := range n.Members {
			leaves = append(leaves, leaf{key: &n.Members[i].Key})
			collect(n.Members[i].Value)
		}
	}
	var places []filledPlace
	add := func(p Place, n *jsontree.Node) {
		collect(n)
		places, leaves = append(places, filledPlace{p, leaves}), leaves[len(leaves):]
	}
	addOwner := func(owner *jsontree.Node, id, path string) {
		for i := range owner.Fields() {
			m := &owner.Members[i]
			p := Place{ActivityID: id, Field: m.Key, Path: path + "." + m.Key}
			leaves = append(leaves, leaf{key: &m.Key})
			if !strings.EqualFold(m.Key, "variables") || len(m.Value.List()) == 0 {
				add(p, m.Value)
				continue
			}
			for n, v := range m.Value.Items {
				add(Place{
					ActivityID: id, Field: m.Key, Variable: v.Get("name").Str(), variableID: v.Get("id").Str(),
					Path: p.Path + "[" + strconv.Itoa(n) + "]",
				}, v)
			}
		}
	}
	addOwner(d.Tree, "", "$")
	for _, a := range activities {
		addOwner(a.Node, a.ID, a.Path)
	}
	return places
}
