package workflow

import (
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Expression is the value of an input, or a condition inside one.
type Expression struct {
	Syntax string         // Literal, Object, Variable, Input, JavaScript, ...
	Value  *jsontree.Node // as stored; see Data
	// Input is the activity's property that holds the expression, such as "text" or "cases".
	Input string
	// Path is the JSON path of the input, or of a case's condition.
	Path string
}

// IsLiteral reports whether the value is known before the workflow runs.
func (e Expression) IsLiteral() bool { return isLiteralSyntax(e.Syntax) }

// Data returns the value, with an array or object that Elsa keeps as JSON in a string decoded.
func (e Expression) Data() *jsontree.Node { return DecodedValue(e.Value) }

func isLiteralSyntax(syntax string) bool {
	return hasFold([]string{"Literal", "Object", "Json"}, syntax)
}

// Expressions returns the activity's own expressions, those in its cases and
// transitions included, and none of its children's.
func (a *Activity) Expressions() []Expression {
	var found []Expression
	var visit func(node *jsontree.Node, input, key, path string)
	visit = func(node *jsontree.Node, input, key, path string) {
		if body := expressionBody(node, key); body != nil {
			found = append(found, Expression{Syntax: body.Get("type").Str(), Value: body.Get("value"), Input: input, Path: path})
			return
		}
		for i, item := range node.List() {
			if isComposite(item) {
				visit(item, input, "", itemPath(path, i))
			}
		}
		for _, m := range node.Fields() {
			if isComposite(m.Value) {
				visit(m.Value, input, m.Key, memberPath(path, m.Key))
			}
		}
	}
	for _, m := range a.Node.Fields() {
		if isComposite(m.Value) && !isHousekeeping(m) {
			visit(m.Value, m.Key, "", memberPath(a.Path, m.Key))
		}
	}
	return found
}

// isComposite reports whether n is an array, or an object other than an activity.
func isComposite(n *jsontree.Node) bool {
	return n.Is(jsontree.Array) || n.Is(jsontree.Object) && !isActivity(n)
}

// expressionBody returns the {type, value} of a wrapped input or of a bare condition, or nil.
func expressionBody(node *jsontree.Node, key string) *jsontree.Node {
	if body := node.Get("expression"); body.Get("type").Is(jsontree.String) {
		return body
	}
	if strings.EqualFold(key, "condition") && node.Get("type").Is(jsontree.String) {
		return node
	}
	return nil
}

// housekeepingKeys are an activity's properties that are neither inputs, outputs nor ports.
var housekeepingKeys = []string{
	"id", "nodeId", "name", "type", "version", "customProperties", "metadata", "applicationProperties",
	"canStartWorkflow", "runAsynchronously", "connections",
}

// isHousekeeping also tells a container's variables from an input of that name.
func isHousekeeping(m jsontree.Member) bool {
	return hasFold(housekeepingKeys, m.Key) || m.Value.Is(jsontree.Array) && strings.EqualFold(m.Key, "variables")
}

// Literal returns the value of an input that is known before the workflow runs,
// decoded as by Expression.Data. It returns nil if the input is unset or computed.
func (a *Activity) Literal(input string) *jsontree.Node {
	value, _ := ConstantValue(a.Node.Get(input))
	if value.Is(jsontree.Null) {
		return nil
	}
	return DecodedValue(value)
}

// Binding stores an activity's output.
type Binding struct {
	Output string // the activity's property
	Target string // a variable's id, or a workflow output's name
	Path   string
}

// Bindings returns the activity's bound outputs.
func (a *Activity) Bindings() []Binding {
	var found []Binding
	for _, m := range a.Node.Fields() {
		if target := bindingTarget(m.Value); target != "" {
			found = append(found, Binding{Output: m.Key, Target: target, Path: memberPath(a.Path, m.Key)})
		}
	}
	return found
}

// bindingTarget returns "" for an input, which may have a memory reference too.
func bindingTarget(value *jsontree.Node) string {
	if value.Get("expression") != nil {
		return ""
	}
	return value.Get("memoryReference", "id").Str()
}

// Route is a method and path on which an HTTP trigger starts a workflow.
type Route struct {
	Method string `json:"method"` // upper case
	// Path has a leading slash and no trailing one. Servers match it without regard to case.
	Path         string `json:"path"`
	DefinitionID string `json:"definitionId"`
	ActivityID   string `json:"activityId"`
}

// Routes returns the routes of the HTTP triggers that start the workflow, less those with a computed path.
func (d *Document) Routes() []Route {
	var routes []Route
	for _, a := range d.Activities() {
		if a.Type != httpEndpointType || !a.CanStartWorkflow() || a.Literal("path") == nil {
			continue
		}
		path := "/" + strings.Trim(strings.TrimSpace(a.Literal("path").Str()), "/")
		for _, method := range httpMethods(a) {
			routes = append(routes, Route{Method: method, Path: path, DefinitionID: d.DefinitionID(), ActivityID: a.ID})
		}
	}
	return routes
}

func httpMethods(endpoint *Activity) []string {
	if value, known := ConstantValue(endpoint.Node.Get("supportedMethods")); known && isEmpty(value) {
		return []string{"GET"}
	}
	literal := endpoint.Literal("supportedMethods")
	var methods []string
	for _, item := range append([]*jsontree.Node{literal}, literal.List()...) {
		if method := strings.ToUpper(strings.TrimSpace(item.Str())); method != "" && !hasFold(methods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}
