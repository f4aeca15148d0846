package workflow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weaver/weaver/sdk/jsontree"
)

// renaming is one variable on its way to a new name. It keeps its id, by which running instances hold its value.
type renaming struct {
	*editor
	from, to string
	// isInputToo says that getName() in a script may mean a workflow input of the same name.
	isInputToo bool
	err        error
}

func (e *editor) renameVariable(op *jsontree.Node) error {
	r := &renaming{editor: e, from: op.Get("name").Str(), to: op.Get("newName").Str()}
	owner, err := e.owner(op)
	if err != nil {
		return err
	}
	if owner == e.draft && !slices.ContainsFunc(owner.Get("variables").List(), named(r.from)) {
		owner = cmp.Or(r.onlyContainerWith(r.from), owner)
	}
	variables := owner.Get("variables").List()
	i := slices.IndexFunc(variables, named(r.from))
	switch {
	case i < 0:
		return notDeclared("variables", r.from, variables)
	case r.from == r.to:
		return nil
	case r.isTaken(r.to):
		return fmt.Errorf("a variable, input or output is already named %q", r.to)
	}
	r.isInputToo = slices.ContainsFunc(e.draft.Get("inputs").List(), named(r.from))
	variables[i].Set("name", jsontree.NewString(r.to))
	if owner == e.draft {
		r.inStored(e.doc.Tree)
		r.inActivity(e.root.node)
	} else {
		r.inStored(e.origins[owner].stored)
		r.inActivity(owner)
	}
	return r.err
}

// containersWith returns the activities that declare a variable.
func (r *renaming) containersWith(name string) (found []*jsontree.Node) {
	for _, entries := range r.byID {
		for _, a := range entries {
			if slices.ContainsFunc(a.node.Get("variables").List(), named(name)) {
				found = append(found, a.node)
			}
		}
	}
	return found
}

func (r *renaming) onlyContainerWith(name string) *jsontree.Node {
	if found := r.containersWith(name); len(found) == 1 {
		return found[0]
	}
	return nil
}

func (r *renaming) isTaken(name string) bool {
	declared := slices.Concat(r.draft.Get("variables").List(), r.draft.Get("inputs").List(), r.draft.Get("outputs").List())
	return slices.ContainsFunc(declared, named(name)) || len(r.containersWith(name)) > 0
}

// inStored renames the stored declaration and the references to its id, so that the merge finds nothing to rewrite.
func (r *renaming) inStored(owner *jsontree.Node) {
	list := owner.Get("variables")
	if !slices.ContainsFunc(list.List(), named(r.from)) {
		return
	}
	list.Items = slices.DeleteFunc(list.Items, named(r.to)) // An earlier operation removed it.
	declaration := list.Items[slices.IndexFunc(list.Items, named(r.from))].Set("name", jsontree.NewString(r.to))
	id := declaration.Get("id").Str()
	if id == "" {
		return
	}
	r.variableNames[id] = r.to
	rename := func(reference *jsontree.Node) bool {
		refers := reference.Get("id").Str() == id && reference.Get("name").Str() == r.from && !isActivity(reference)
		if refers {
			reference.Set("name", jsontree.NewString(r.to))
		}
		return refers
	}
	eachObject(r.doc.Tree.Get("root"), func(object *jsontree.Node) {
		if value := object.Get("value"); !rename(object) && object.Get("type").Str() == "Variable" && value.Is(jsontree.String) {
			if reference := DecodedValue(value); rename(reference) {
				object.Set("value", asText(reference))
			}
		}
	})
}

// inActivity renames the uses in a compact activity, and in those of its descendants that see the same variable.
func (r *renaming) inActivity(activity *jsontree.Node) {
	if slices.ContainsFunc(activity.Get("variables").List(), named(r.from)) {
		return
	}
	typeName, stored := activity.Get("type").Str(), r.origins[activity].stored
	d := r.catalog.Resolve(typeName, activity.Get("version").Int())
	for _, out := range activity.Get("outputs").Fields() {
		isWorkflowOutput := bindingTarget(stored.Get(out.Key)) == r.from && r.variableNames[r.from] == "" &&
			slices.ContainsFunc(r.draft.Get("outputs").List(), named(r.from))
		if !isWorkflowOutput {
			r.inName(out.Value)
		}
	}
	for _, in := range activity.Get("inputs").Fields() {
		switch {
		case !in.Value.Is(jsontree.String):
			r.inValue(in.Value, in.Key)
		case picksVariable(typeName, in.Key, d.Input(in.Key), stored.Get(in.Key)):
			r.inName(in.Value)
		case strings.EqualFold(in.Key, "script"):
			r.inScript(in.Value, strings.TrimPrefix(typeName, "Elsa.Run"))
		}
	}
	r.refuseInOriginal(stored)
	eachChild(activity, func(child, _ *jsontree.Node) { r.inActivity(child) })
}

// refuseInOriginal fails the renaming if a script in an activity that is not installed would need it.
func (r *renaming) refuseInOriginal(stored *jsontree.Node) {
	// Decoding gives a copy, so trying the renaming on it changes nothing.
	eachObject(DecodedValue(stored.Get(originalKey)), func(object *jsontree.Node) {
		if syntax, script := object.Get("type").Str(), object.Get("value"); script.Is(jsontree.String) && (Expression{Syntax: syntax}).isCode() {
			before := script.Text
			if r.inScript(script, syntax); script.Text != before {
				r.err = fmt.Errorf("a script in activity %q uses the variable, and cannot change while the activity's type is not installed", stored.Get("id").Str())
			}
		}
	})
}

func (r *renaming) inName(name *jsontree.Node) {
	if name.Is(jsontree.String) && name.Text == r.from {
		name.Text = r.to
	}
}

// inValue renames in an input's expression, or in the conditions of its cases.
func (r *renaming) inValue(value *jsontree.Node, key string) {
	if hasFold(structuredKeys, key) {
		for _, entry := range value.List() {
			r.inValue(entry.Get("condition"), "condition")
		}
	}
	switch syntax, expression, ok := authoredExpression(value); {
	case !ok:
	case syntax == "Variable":
		r.inName(expression)
	case (Expression{Syntax: syntax}).isCode() && expression.Is(jsontree.String):
		r.inScript(expression, syntax)
	}
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// inScript renames where scriptReference finds the variable.
func (r *renaming) inScript(script *jsontree.Node, syntax string) {
	source, done := script.Text, 0
	var out strings.Builder
	for _, match := range scriptReference.FindAllStringSubmatchIndex(source, -1) {
		const kind, quoted, member, accessor = 1, 2, 3, 4
		group := func(n int) string { return source[max(match[2*n], 0):max(match[2*n+1], 0)] }
		isVariable, isGlobal := strings.EqualFold(group(kind), "variable"), !strings.HasSuffix(source[:match[0]], ".")
		at, name := member, r.to
		switch {
		case isVariable && group(quoted) == r.from:
			at = quoted
		case isVariable && isGlobal && group(member) == r.from:
		case isVariable && isGlobal && group(member) == accessorName(r.from):
			name = accessorName(r.to)
		case syntax == "JavaScript" && isGlobal && group(accessor) == accessorName(r.from):
			if at, name = accessor, accessorName(r.to); r.isInputToo {
				r.err = fmt.Errorf("a script calls get%s(), which may mean the workflow input of that name; change it to getVariable or getInput first", group(accessor))
			}
		default:
			continue
		}
		if !identifier.MatchString(r.to) {
			r.err = fmt.Errorf("a script uses the variable, so %q must be a name of letters, digits and underscores", r.to)
		}
		out.WriteString(source[done:match[2*at]] + name)
		done = match[2*at+1]
	}
	script.Text = out.String() + source[done:]
}

// accessorName is what Elsa puts after get and set for a variable: order_id gives OrderId.
func accessorName(variable string) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(variable, func(r rune) bool { return r == '_' || r == '-' || r == ' ' }) {
		first, size := utf8.DecodeRuneInString(word)
		name.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return cmp.Or(name.String(), variable)
}
