package redact

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// marks say what a definition, beyond their names, tells about some of its values.
type marks map[*jsontree.Node]kind

// addSensitive marks the members of an activity, or of its state, that its descriptor calls sensitive.
func (m marks) addSensitive(activity *jsontree.Node, d *workflow.Descriptor) {
	if d == nil {
		return
	}
	for i := range d.Inputs {
		if in := &d.Inputs[i]; in.IsSensitive {
			for _, member := range activity.Fields() {
				if d.Input(member.Key) == in && !in.Clashes() {
					m[member.Value] = sensitive
				}
			}
		}
	}
}

// A source is a variable or a workflow's input, by its kind of usage and its name.
type source struct{ usage, name string }

// sourcesOf returns what the marked inputs read. The only thing that an input reads is as good as a password.
// Of several, some may be a host or a user, so their values must look secret.
func (m marks) sourcesOf(d *workflow.Document) map[source]kind {
	type input struct{ activityID, key string }
	reads := map[input][]source{}
	for _, a := range d.Activities() {
		for _, member := range a.Node.Fields() {
			if m[member.Value] == sensitive && member.Value.Get("expression") != nil && !strings.EqualFold(member.Value.Get("expression", "type").Str(), "Literal") {
				reads[input{a.ID, strings.ToLower(member.Key)}] = nil
			}
		}
	}
	if len(reads) == 0 {
		return nil
	}
	for _, u := range d.Usages() {
		in := input{u.ActivityID, strings.ToLower(u.Where)}
		if others, ok := reads[in]; ok && (u.Kind == workflow.UsesVariable || u.Kind == workflow.UsesInput) {
			reads[in] = append(others, source{u.Kind, u.Name})
		}
	}
	sources := map[source]kind{}
	for _, all := range reads {
		k := password
		if slices.ContainsFunc(all, func(s source) bool { return s.name != all[0].name }) {
			k = group
		}
		for _, s := range all {
			sources[s] = max(sources[s], k)
		}
	}
	return sources
}

// givenValues yields the values that a definition gives its sources: as a default, or in an activity that sets one.
func givenValues(d *workflow.Document) iter.Seq2[source, *jsontree.Node] {
	return func(yield func(source, *jsontree.Node) bool) {
		give := func(usage string, declaration, value *jsontree.Node) bool {
			return declaration == nil || value == nil || yield(source{usage, declaration.Get("name").Str()}, value)
		}
		byID := map[string]*jsontree.Node{}
		for _, variable := range d.Variables() {
			if byID[variable.Get("id").Str()] = variable; !give(workflow.UsesVariable, variable, variable.Get("value")) {
				return
			}
		}
		for _, input := range d.Tree.Get("inputs").List() {
			if !give(workflow.UsesInput, input, input.Get("defaultValue")) {
				return
			}
		}
		for _, a := range d.Activities() {
			variable := a.Node.Get("variable")
			if id := variable.Get("id").Str(); id != "" {
				variable = cmp.Or(byID[id], variable)
			}
			if !give(workflow.UsesVariable, variable, a.Node.Get("value")) {
				return
			}
		}
	}
}

// addSources marks the values that reach a sensitive input through a source, unless they were shown before an edit.
func (m marks) addSources(d, shown *workflow.Document) {
	sources := m.sourcesOf(d)
	if len(sources) == 0 {
		return
	}
	before := map[source][]*jsontree.Node{}
	if shown != nil {
		for s, value := range givenValues(shown) {
			before[s] = append(before[s], value)
		}
	}
	for s, value := range givenValues(d) {
		if k := sources[s]; k != harmless && !slices.ContainsFunc(before[s], value.Equal) {
			m[value] = max(m[value], k)
		}
	}
}

// SecretSources returns the names of the variables and workflow inputs that alone give a sensitive input its value.
func (m *Masked) SecretSources() (names []string) {
	for s, k := range marksOf(m.Document, m.catalog).sourcesOf(m.Document) {
		if k == password {
			names = append(names, strings.Clone(s.name))
		}
	}
	return names
}

// marksOf marks a definition's sensitive inputs.
func marksOf(d *workflow.Document, c *workflow.Catalog) marks {
	m := marks{}
	for _, a := range d.Activities() {
		m.addSensitive(a.Node, c.Resolve(a.Type, a.Version))
	}
	return m
}

// Held returns the secrets in the members of a run's variables or input that have one of these names, for Knowing.
func (r *Redactor) Held(values *jsontree.Node, names []string) (secrets []string) {
	m := marks{}
	for _, member := range values.Fields() {
		if slices.Contains(names, member.Key) {
			m[member.Value] = password
		}
	}
	if len(m) == 0 {
		return nil
	}
	return secretsOf(r.findInTree(values, m))
}
