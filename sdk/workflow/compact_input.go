package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// knownSyntaxes gives the spelling of Elsa's own expression types.
var knownSyntaxes = []string{"Literal", "Object", "Json", "Variable", "Input", "JavaScript", "Liquid", "CSharp", "Python", "Secret", "Sql"}

// spelled returns the entry of names that equals name but for case, or else name.
func spelled(names []string, name string) string {
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return names[i]
	}
	return name
}

// input returns the compact value of an input, or nil if it is unset.
func (r *reader) input(stored *jsontree.Node) *jsontree.Node {
	switch {
	case isVariable(stored):
		return jsontree.NewString(r.referencedName(stored))
	case isWrapper(stored):
		return r.expression(stored.Get("expression"), stored.Get("typeName").Str())
	default:
		return compactLiteral(stored)
	}
}

func (r *reader) condition(stored *jsontree.Node) *jsontree.Node {
	body := expressionBody(stored, "condition")
	if body == nil {
		return stored
	}
	value := cmp.Or(r.expression(body, "Boolean"), &jsontree.Node{})
	if holdsChild(value, "condition") {
		return compactExpression("Object", value) // Data, although it has an id and a type.
	}
	return value
}

func isWrapper(stored *jsontree.Node) bool {
	return stored.Get("expression").Is(jsontree.Object) || stored.Get("typeName") != nil && !isVariable(stored)
}

func (r *reader) expression(body *jsontree.Node, typeName string) *jsontree.Node {
	syntax, value := cmp.Or(body.Get("type").Str(), "Literal"), body.Get("value")
	if value.Is(jsontree.Null) {
		return nil
	}
	switch syntax {
	case "Literal":
		if typeName != "String" && typeName != "Object" {
			value = DecodedValue(value)
		}
		return compactLiteral(value)
	case "Object", "Json":
		if data := DecodedValue(value); data.Is(jsontree.Array) || data.Is(jsontree.Object) {
			return compactLiteral(data)
		}
	case "Variable":
		if name := r.referencedName(DecodedValue(value)); name != "" {
			value = jsontree.NewString(name)
		}
	case "Input":
		value = cmp.Or(DecodedValue(value).Get("name"), value)
	}
	return compactExpression(syntax, value)
}

// referencedName gives the id of a variable that is not declared, since its name would hide the fault.
func (r *reader) referencedName(reference *jsontree.Node) string {
	if id := reference.Get("id").Str(); id != "" {
		return r.variableName(id)
	}
	return reference.Get("name").Str()
}

func (r *reader) variableName(id string) string { return cmp.Or(r.variableNames[id], id) }

func compactExpression(syntax string, value *jsontree.Node) *jsontree.Node {
	return objectFor(2).Set("syntax", jsontree.NewString(syntax)).Set("expression", value)
}

// compactLiteral marks data that would otherwise be taken for an expression.
func compactLiteral(value *jsontree.Node) *jsontree.Node {
	if looksLikeExpression(value) {
		return compactExpression("Object", value)
	}
	return value
}

// looksLikeExpression recognises the compact form of an expression, Elsa's two forms, and near misses.
func looksLikeExpression(value *jsontree.Node) bool {
	return value.Get("syntax") != nil || value.Get("expression") != nil ||
		len(value.Fields()) == 2 && value.Get("value") != nil && hasFold(knownSyntaxes, value.Get("type").Str())
}

// authoredExpression splits what an author wrote for an input. It is not ok for an expression that lacks a part or has more.
func authoredExpression(authored *jsontree.Node) (syntax string, value *jsontree.Node, ok bool) {
	var name *jsontree.Node
	switch body := expressionBody(authored, "condition"); {
	case !looksLikeExpression(authored):
		return "Literal", authored, true
	case authored.Get("syntax") != nil && len(authored.Members) == 2:
		name, value = authored.Get("syntax"), authored.Get("expression")
	case authored.Get("syntax") == nil:
		name, value = body.Get("type"), body.Get("value")
	}
	return spelled(knownSyntaxes, name.Str()), value, name.Str() != "" && value != nil
}
