package redact

import (
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	// outline are the keys that give a draft or an operation its shape. No input takes its value from them.
	outline = wordSet(`op id type typename version name newname newid activityid parentid nodeid definitionid input output variable
		from to port outcome activity index syntax x y width height`)
	// valueKeys hold what an input or a variable is given, in which any key may be the author's own.
	valueKeys = wordSet("inputs value defaultvalue expression")
)

// Given returns the values that a draft or a list of operations gives, however malformed it is. Until the
// change has been checked against the catalog and the baseline, any of them may be a secret.
func Given(change *jsontree.Node) (values []string) {
	eachGiven(change, false, func(n *jsontree.Node) { values = append(values, n.Text) })
	return values
}

func eachGiven(n *jsontree.Node, inValue bool, visit func(*jsontree.Node)) {
	if (n.Is(jsontree.String) || n.Is(jsontree.Number)) && n.Text != "" {
		visit(n)
	}
	for _, item := range n.List() {
		eachGiven(item, inValue, visit)
	}
	for _, m := range n.Fields() {
		isScalar, isList := m.Value.Str() != "", m.Value.Is(jsontree.Array)
		switch key := strings.ToLower(m.Key); {
		case isScalar && !inValue && outline.get(key), isScalar && describesExpression(n, key, m.Value.Text), key == "outputs" && !inValue && !isList:
		default:
			// A list of inputs declares those of the workflow.
			eachGiven(m.Value, inValue || valueKeys.get(key) && (key != "inputs" || !isList), visit)
		}
	}
}

// describesExpression reports whether a member gives an expression's type or syntax, or the name that it reads.
func describesExpression(object *jsontree.Node, key, text string) bool {
	if roles.get(key) == language {
		return dialects.get(text) != verbatim || text == "Literal" || text == "Object"
	}
	return key == "typename" && object.Get("expression") != nil || key == "expression" && dialects.get(object.Get("syntax").Str()) == pointer
}

// Dropped returns the values that a change gives and its outcome lacks. Nothing has judged those.
func Dropped(change, outcome *jsontree.Node) (values []string) {
	kept := map[string]bool{}
	var keep func(leaf)
	keep = func(l leaf) {
		text := l.get()
		if kept[strings.ToLower(text)] = true; looksLikeJSON(text) {
			inner, _ := jsontree.Parse([]byte(text)) // Elsa stores lists and objects as text; other text has no leaves.
			eachLeaf(inner, keep)
		}
	}
	eachLeaf(outcome, keep)
	for _, value := range Given(change) {
		if !kept[strings.ToLower(value)] {
			values = append(values, value)
		}
	}
	return values
}

// HideGiven hides in place the values of a change that are among secrets, also those too short or too common for Knowing.
func HideGiven(change *jsontree.Node, secrets []string) {
	isSecret := make(map[string]bool, len(secrets))
	for _, secret := range secrets {
		isSecret[secret] = !IsMarker(secret)
	}
	eachGiven(change, false, func(n *jsontree.Node) {
		if isSecret[n.Text] {
			leaf{node: n}.set(TypedMarker)
		}
	})
}
