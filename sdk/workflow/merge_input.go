package workflow

import (
	"cmp"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// bareKeys are written without a wrapper where no descriptor says otherwise.
var bareKeys = append([]string{"cases", "states", "transitions", "initialState", "currentState", "workflowDefinitionId"}, constructionKeys...)

// inputKey returns the key under which an input is stored: the one in use, or else the descriptor's.
func inputKey(d *Descriptor, inputs *jsontree.Node, name string) string {
	if in := d.Input(name); in != nil && inputs.Get(name) == nil {
		return in.Key()
	}
	return lowerFirst(name)
}

func (m *merger) mergeInputs(a *merging) {
	wanted, old := a.draft.Get("inputs"), a.old.Get("inputs")
	if !m.expect(wanted, jsontree.Object, a.at.member("inputs")) {
		return
	}
	var kept []string
	for _, in := range wanted.Fields() {
		if in.Value.Is(jsontree.Null) {
			continue
		}
		key := inputKey(a.descriptor, old, in.Key)
		stored, at := a.stored.Get(key), a.at.member(key)
		if hasFold(kept, key) {
			m.fault(at, "invalid-draft", "Keep one.", "Input %q is given twice.", key)
		}
		kept = append(kept, key)
		switch {
		case isStructured(in) && (holdsChild(in.Value, key) || stored.Is(jsontree.Array) && in.Value.Equal(old.Get(key))):
			a.stored.Set(key, m.mergeCases(a, key, in.Value, at))
		case in.Value.Equal(old.Get(key)) && !m.isStale(referencedID(stored)):
		case m.isMisplacedInput(a, key, at):
		default:
			if value := m.storedInput(a, key, in.Value, at); value != nil {
				a.stored.Set(key, value)
			}
		}
	}
	for _, in := range old.Fields() {
		// What the type's descriptor sets is part of the activity and not the author's to leave out.
		constructed := a.descriptor != nil && a.descriptor.ConstructionProperties.Get(in.Key) != nil
		if !hasFold(kept, in.Key) && !constructed && !a.callsWorkflowBy(in.Key) {
			a.stored.Delete(in.Key)
		}
	}
}

// callsWorkflowBy reports whether key names the workflow behind a workflow used as an activity.
func (a *merging) callsWorkflowBy(key string) bool {
	return key == "workflowDefinitionId" && a.stored.Get("workflowDefinitionVersionId") != nil
}

// referencedID returns the id of the variable that an input names, if any.
func referencedID(stored *jsontree.Node) string {
	if body := expressionBody(stored, "condition"); body.Get("type").Str() == "Variable" {
		stored = DecodedValue(body.Get("value"))
	}
	return stored.Get("id").Str()
}

// isMisplacedInput reports an input that, once stored, would pass for something else or be ignored.
func (m *merger) isMisplacedInput(a *merging, key string, at place) bool {
	known := a.descriptor.Input(key) != nil
	switch {
	case a.typeName == notFoundType:
		m.fault(at, "activity-not-installed", "Replace the activity, or install its type.",
			"The type of this activity is not installed, so Elsa would ignore a change to its inputs.")
	case hasFold(housekeepingKeys, key) && known:
		m.fault(at, "misplaced-input", "", "Input %q of %s cannot be set: Elsa keeps the activity's own %s under that key.", key, a.typeName, key)
	case hasFold(housekeepingKeys, key), !known && (a.descriptor.EmbeddedPort(key) != nil || isChildList(key) && a.descriptor != nil):
		m.fault(at, "misplaced-input", `Put it beside "inputs", on the activity itself.`, "%q is not an input of %s.", key, a.typeName)
	case !known && a.descriptor.Output(key) != nil:
		m.fault(at, "misplaced-input", `Move it into "outputs", with the name of a variable as its value.`, "%q is an output of %s.", key, a.typeName)
	default:
		return false
	}
	return true
}

// storedInput returns nil after reporting a fault.
func (m *merger) storedInput(a *merging, key string, authored *jsontree.Node, at place) *jsontree.Node {
	syntax, value, ok := m.splitExpression(authored, at)
	if !ok {
		return nil
	}
	stored, in := a.stored.Get(key), a.descriptor.Input(key)
	wrapped, typeName := isWrapper(stored) || isEmpty(stored) && !hasFold(bareKeys, key), "Object"
	if in != nil {
		wrapped, typeName = in.IsWrapped, cmp.Or(in.TypeName, typeName)
	}
	namesVariable := picksVariable(a.typeName, key, in, stored)
	switch {
	case namesVariable && value.Is(jsontree.String) && (syntax == "Literal" || syntax == "Variable"):
		return m.variableReference(value.Text)
	case namesVariable:
		m.fault(at, "invalid-draft", "", "%s must be the name of a variable, as a string.", key)
		return nil
	case wrapped:
		return m.wrap(stored, typeName, syntax, value)
	case !isLiteralSyntax(syntax):
		m.fault(at, "invalid-draft", "Give a plain value.", "Input %q of %s takes no expression.", key, a.typeName)
		return nil
	case hasFold(structuredKeys, key):
		return m.mergeCases(a, key, value, at)
	default:
		return value
	}
}

// picksVariable reports whether an input is a variable itself, which the compact form writes as a bare name.
func picksVariable(typeName, key string, in *InputDescriptor, stored *jsontree.Node) bool {
	return isVariable(stored) || typeName == "Elsa.SetVariable" && strings.EqualFold(key, "variable") ||
		in != nil && !in.IsWrapped && in.UIHint == "variable-picker"
}

func (m *merger) splitExpression(authored *jsontree.Node, at place) (syntax string, value *jsontree.Node, ok bool) {
	if syntax, value, ok = authoredExpression(authored); !ok {
		m.fault(at, "invalid-expression",
			`Write {"syntax": "JavaScript", "expression": "..."}. For data that has such keys, write {"syntax": "Object", "expression": {...}}.`,
			`An expression has exactly the keys "syntax" and "expression".`)
	}
	return syntax, value, ok
}

// wrap keeps all but the expression of an input that is already wrapped.
func (m *merger) wrap(stored *jsontree.Node, typeName, syntax string, value *jsontree.Node) *jsontree.Node {
	if !isWrapper(stored) {
		stored = jsontree.NewObject()
	}
	if stored.Get("typeName").Str() == "" {
		stored.Set("typeName", jsontree.NewString(typeName))
	}
	m.setExpression(ensure(stored, "expression", jsontree.Object), syntax, value, stored.Get("typeName").Str())
	return stored
}

func (m *merger) setExpression(body *jsontree.Node, syntax string, value *jsontree.Node, typeName string) {
	switch {
	case isLiteralSyntax(syntax) && (value.Is(jsontree.Array) || value.Is(jsontree.Object)):
		// Data is JSON in a string, as Studio writes it, unless the old data was kept another way.
		old, oldSyntax := m.expression(body, typeName), body.Get("type").Str()
		wasData := isLiteralSyntax(oldSyntax) && old != nil && old.Text == "" && !old.Is(jsontree.String)
		if syntax = "Object"; wasData {
			syntax = oldSyntax
		}
		if !wasData || body.Get("value").Is(jsontree.String) {
			value = asText(value)
		}
	case syntax == "Variable" && value.Is(jsontree.String):
		value = m.variableReference(value.Text)
	case syntax == "Input" && value.Is(jsontree.String):
		inputType := cmp.Or(m.argument("inputs", value.Text).Get("type").Str(), "Object")
		value = jsontree.NewObject().Set("name", value).Set("type", jsontree.NewString(inputType))
	}
	body.Set("type", jsontree.NewString(syntax)).Set("value", value)
}

// mergeCondition writes a case's condition bare and a transition's wrapped.
func (m *merger) mergeCondition(draft, stored *jsontree.Node, wrapped bool, at place) *jsontree.Node {
	if stored != nil && draft.Equal(m.condition(stored)) && !m.isStale(referencedID(stored)) {
		return stored
	}
	syntax, value, ok := m.splitExpression(draft, at)
	switch {
	case !ok || draft.Is(jsontree.Null):
		return draft
	case wrapped || isWrapper(stored):
		return m.wrap(stored, "Boolean", syntax, value)
	case expressionBody(stored, "condition") == nil:
		stored = jsontree.NewObject()
	}
	m.setExpression(stored, syntax, value, "Boolean")
	return stored
}

func (m *merger) mergeOutputs(a *merging) {
	wanted, old := a.draft.Get("outputs"), a.old.Get("outputs")
	if !m.expect(wanted, jsontree.Object, a.at.member("outputs")) {
		return
	}
	for _, out := range old.Fields() {
		if isEmpty(wanted.Get(out.Key)) && bindingTarget(a.stored.Get(out.Key)) != "" {
			a.stored.Delete(out.Key)
		}
	}
	for _, out := range wanted.Fields() {
		key, typeName := lowerFirst(out.Key), "Object"
		described := a.descriptor.Output(key)
		if described != nil {
			key, typeName = described.Key(), cmp.Or(described.TypeName, typeName)
		}
		stored, at := a.stored.Get(key), a.at.member(key)
		bound := bindingTarget(stored) != ""
		switch {
		case isEmpty(out.Value), out.Value.Equal(old.Get(key)) && !m.isStale(bindingTarget(stored)):
		case !out.Value.Is(jsontree.String):
			m.fault(at, "invalid-draft", "", "Output %q must be the name of a variable or of a workflow output, as a string.", key)
		case a.typeName == notFoundType:
			m.isMisplacedInput(a, key, at)
		case !bound && (hasFold(housekeepingKeys, key) || described == nil && (a.descriptor.Input(key) != nil || !isEmpty(stored))):
			m.fault(at, "misplaced-input", "", "%q is not an output of %s.", key, a.typeName)
		default:
			if !bound {
				stored = jsontree.NewObject().Set("typeName", jsontree.NewString(typeName))
				a.stored.Set(key, stored)
			}
			target := cmp.Or(m.variable(out.Value.Text).Get("id").Str(), out.Value.Text)
			ensure(stored, "memoryReference", jsontree.Object).Set("id", jsontree.NewString(target))
		}
	}
}
