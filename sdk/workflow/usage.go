package workflow

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// The kinds of Usage.
const (
	UsesActivityType = "activityType"
	UsesVariable     = "variable"
	UsesInput        = "input"  // a workflow input
	UsesOutput       = "output" // a workflow output
	UsesSyntax       = "syntax"
	UsesWorkflow     = "workflow" // Name is the other workflow's definition id
	UsesText         = "text"     // Name is a label, a literal or a script, for full-text search
)

// Usage is one place where a workflow uses or declares something.
type Usage struct {
	Kind         string `json:"kind"`
	Name         string `json:"name"`
	ActivityID   string `json:"activityId,omitzero"`
	ActivityType string `json:"activityType,omitzero"`
	// Where is the activity's property, or "declaration".
	Where string `json:"where,omitzero"`
}

// scriptReference finds names in JavaScript, C#, Python and Liquid: getVariable("X"),
// Variables.Get<T>("X"), input["X"], Variables.X and the generated getX() and setX().
var scriptReference = regexp.MustCompile(
	`\b(?:[gs]et_?)?((?i:variable|input|output))s?(?:(?:\.(?i:[gs]et)(?:<[^()]*>)?)?[(\[]\s*["'` + "`" + `]([^"'` + "`" + `]+)|\.(\w+))` +
		`|\b[gs]et([A-Z_]\w*)\s*\(`)

// Usages returns what the workflow declares and what each activity uses, without repeats.
func (d *Document) Usages() []Usage {
	activities := d.Activities()
	u := usageFinder{seen: map[Usage]bool{}, declared: map[[2]string]string{}, variableNames: map[string]string{}}
	u.declare(UsesInput, d.Tree.Get("inputs").List())
	u.declare(UsesOutput, d.Tree.Get("outputs").List())
	u.declare(UsesVariable, d.variables(activities))
	for _, a := range activities {
		u.activity(a)
	}
	return u.found
}

type usageFinder struct {
	found         []Usage
	seen          map[Usage]bool
	declared      map[[2]string]string // kind and lower-case name -> name
	variableNames map[string]string    // by id
	current       Activity
}

func (u *usageFinder) add(kind, name, where string) {
	usage := Usage{Kind: kind, Name: name, ActivityID: u.current.ID, ActivityType: u.current.Type, Where: where}
	if name != "" && !u.seen[usage] {
		u.seen[usage] = true
		u.found = append(u.found, usage)
	}
}

func (u *usageFinder) declare(kind string, declarations []*jsontree.Node) {
	for _, declaration := range declarations {
		name := declaration.Get("name").Str()
		u.declared[[2]string{kind, strings.ToLower(name)}] = name
		if kind == UsesVariable {
			u.variableNames[declaration.Get("id").Str()] = name
		}
		u.add(kind, name, "declaration")
	}
}

func (u *usageFinder) declaredAs(kind, name string) string {
	return u.declared[[2]string{kind, strings.ToLower(name)}]
}

func (u *usageFinder) activity(a *Activity) {
	u.current = *a
	u.add(UsesActivityType, a.Type, "type")
	u.add(UsesActivityType, a.MissingType(), "missingTypeName")
	u.add(UsesWorkflow, a.Literal("workflowDefinitionId").Str(), "workflowDefinitionId")
	u.add(UsesOutput, a.Literal("outputName").Str(), "outputName")
	u.add(UsesText, a.Name(), "name")
	u.add(UsesText, a.DisplayText(), "displayText")
	u.add(UsesText, a.Node.Get("metadata", "description").Str(), "description")
	for _, m := range a.Node.Fields() {
		if isVariable(m.Value) {
			u.variable(m.Value, m.Key)
		}
	}
	for _, b := range a.Bindings() {
		u.add(UsesVariable, u.variableNames[b.Target], b.Output)
		u.add(UsesOutput, u.declaredAs(UsesOutput, b.Target), b.Output)
	}
	for _, e := range a.Expressions() {
		u.expression(e)
	}
}

func (u *usageFinder) variable(reference *jsontree.Node, where string) {
	u.add(UsesVariable, cmp.Or(u.variableNames[reference.Get("id").Str()], reference.Get("name").Str()), where)
}

func (u *usageFinder) expression(e Expression) {
	if isEmpty(e.Value) {
		return
	}
	u.add(UsesSyntax, e.Syntax, e.Input)
	switch {
	case strings.EqualFold(e.Syntax, "Variable"):
		u.variable(e.Data(), e.Input)
	case strings.EqualFold(e.Syntax, "Input"):
		u.add(UsesInput, e.Data().Get("name").Str(), e.Input)
	case e.Value.Is(jsontree.String):
		u.add(UsesText, e.Value.Text, e.Input)
		if e.isCode() {
			u.script(e.Value.Text, e.Input)
		}
	case !e.Value.Is(jsontree.Bool):
		u.add(UsesText, string(e.Value.JSON()), e.Input)
	}
}

func (u *usageFinder) script(source, where string) {
	for _, match := range scriptReference.FindAllStringSubmatch(source, -1) {
		kind, quoted, member, accessor := strings.ToLower(match[1]), match[2], match[3], match[4]
		switch {
		case quoted != "":
			u.add(kind, cmp.Or(u.declaredAs(kind, quoted), quoted), where)
		case member != "":
			u.add(kind, u.declaredAs(kind, member), where)
		default:
			u.add(UsesVariable, u.declaredAs(UsesVariable, accessor), where)
			u.add(UsesInput, u.declaredAs(UsesInput, accessor), where)
		}
	}
}

// isCode reports whether the value is a script or template. The script activities keep theirs as a literal.
func (e Expression) isCode() bool {
	if e.IsLiteral() {
		return strings.HasSuffix(strings.ToLower(e.Path), ".script")
	}
	return !hasFold([]string{"Variable", "Input", "Secret"}, e.Syntax)
}

// isVariable recognises a bare variable, as Elsa.SetVariable holds one.
func isVariable(n *jsontree.Node) bool {
	return n.Get("typeName") != nil && n.Get("name") != nil && n.Get("type") == nil && n.Get("expression") == nil
}
