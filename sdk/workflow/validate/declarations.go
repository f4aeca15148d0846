package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// declarations are the names that a workflow's activities may refer to.
type declarations struct {
	// variableIDs and variableNames are keyed by the declaring container, nil for the workflow.
	variableIDs   map[scoped]bool
	variableNames map[scoped]*jsontree.Node
	// These hold names as declared, by their looseName.
	variables, inputs, outputs map[string]string
}

type scoped struct {
	owner *workflow.Activity
	name  string
}

// looseName equates a name with its script accessor: order_id, "Order id" and OrderId.
func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func names(declared ...map[string]string) func() []string {
	return func() []string {
		var all []string
		for _, set := range declared {
			all = slices.AppendSeq(all, maps.Values(set))
		}
		slices.Sort(all)
		return all
	}
}

var commonTypes = foldSet{"String", "Object", "Boolean", "Int16", "Int32", "Int64", "Double", "Decimal", "DateTime", "DateOnly", "TimeSpan"}

func (c *checker) declare(activities []*workflow.Activity) {
	c.declared = declarations{
		variableIDs: map[scoped]bool{}, variableNames: map[scoped]*jsontree.Node{}, variables: map[string]string{},
		inputs: c.declareArguments("inputs"), outputs: c.declareArguments("outputs"),
	}
	c.declareVariables(site{path: "$.variables", key: "variables"}, c.doc.Tree.Get("variables").List())
	for _, a := range activities {
		if variables := a.Node.Get("variables").List(); len(variables) > 0 {
			c.declareVariables(at(a, "variables"), variables)
		}
	}
}

func (c *checker) declareArguments(key string) map[string]string {
	declared, seen := map[string]string{}, map[string]bool{}
	for i, argument := range c.doc.Tree.Get(key).List() {
		s, name := site{path: "$." + key, key: key}.item(i), argument.Get("name").Str()
		switch {
		case name == "":
			c.badDeclaration(s, name, workflow.Error, `An entry of "`+key+`" has no "name".`, "Name it, or remove it.")
		case seen[name]:
			c.badDeclaration(s, name, workflow.Error, "Two "+key+" are named "+quote(name)+", so Elsa refuses to publish the workflow.", "Rename or remove one.")
		case isBlank(argument.Get("type")):
			c.badDeclaration(s, name, workflow.Error, quote(name)+` has no "type", which Elsa demands.`, `Add a type such as "String" or "Object".`)
		default:
			c.declaredType(s, name, argument.Get("type").Str())
		}
		declared[looseName(name)], seen[name] = name, true
	}
	return declared
}

func (c *checker) declareVariables(list site, variables []*jsontree.Node) {
	for i, variable := range variables {
		name := variable.Get("name").Str()
		byID, byName := scoped{list.activity, cmp.Or(variable.Get("id").Str(), name)}, scoped{list.activity, name}
		switch s := list.item(i); {
		case c.declared.variableIDs[byID]:
			c.badDeclaration(s, name, workflow.Error, "The variable "+quote(name)+" has the id of another, so they share one value.", "Give each variable an id of its own.")
		case c.declared.variableNames[byName] != nil:
			c.badDeclaration(s, name, workflow.Warning, "Two variables are named "+quote(name)+", and scripts see only one.", "Rename or remove one.")
		default:
			c.declaredType(s, name, variable.Get("typeName").Str())
		}
		c.declared.variableIDs[byID], c.declared.variableNames[byName] = true, variable
		c.declared.variables[looseName(name)] = name
	}
}

// declaredType only warns, since a server can register any name for a type.
func (c *checker) declaredType(s site, name, typeName string) {
	proper := workflow.ProperType(typeName)
	if element := strings.TrimRight(typeName, "[]?"); proper == typeName && !commonTypes.has(element) && !strings.ContainsAny(element, ".<,") {
		// Only a slip of one letter or so: a longer name that resembles one of these is a type of its own.
		if likely := workflow.Closest(element, commonTypes); likely != "" && len(element) <= len(likely)+1 && element[0]|0x20 == likely[0]|0x20 {
			proper = likely + typeName[len(element):]
		}
	}
	if !strings.EqualFold(proper, typeName) {
		c.badDeclaration(s, name, workflow.Warning, fmt.Sprintf("Elsa has no type %s, and would drop %s.", quote(typeName), quote(name)), didYouMean(proper, ""))
	}
}

func (c *checker) badDeclaration(s site, name string, severity workflow.Severity, message, fix string) {
	c.report(s, finding{code: CodeInvalidDeclaration, severity: severity, about: name, message: message, fix: fix})
}

// lookUp finds a variable in the activity's scope, by id, and else by name.
func (d *declarations) lookUp(a *workflow.Activity, id, name string) (hasID bool, namesake *jsontree.Node) {
	for owner := a; ; owner = owner.Parent {
		if d.variableIDs[scoped{owner, id}] {
			return true, nil
		}
		namesake = cmp.Or(namesake, d.variableNames[scoped{owner, name}])
		if owner == nil {
			return false, namesake
		}
	}
}

// variableReference checks an {id, name} that stands for a variable. Elsa goes by the id.
func (c *checker) variableReference(s site, reference *jsontree.Node) {
	if isBlank(reference) || isHidden(reference.Str()) {
		return
	}
	if !reference.Is(jsontree.Object) {
		c.report(s, finding{
			code: CodeMalformedInput, about: reference.Str(),
			message: fmt.Sprintf("%s does not refer to a declared variable as Elsa does.", quote(s.key)),
			fix:     `Declare the variable, and write its {"id", "name", "typeName"} here.`,
		})
		return
	}
	id, name := reference.Get("id").Str(), reference.Get("name").Str()
	hasID, namesake := c.declared.lookUp(s.activity, id, name)
	if hasID || isHidden(id+name) || namesake != nil && (id == "" || isBlank(namesake.Get("id"))) {
		return
	}
	c.undeclaredVariable(s, cmp.Or(name, id), namesake)
}

func (c *checker) undeclaredVariable(s site, name string, namesake *jsontree.Node) {
	f := finding{code: CodeUndeclaredVariable, about: name}
	switch {
	case namesake != nil:
		f.message = fmt.Sprintf("%s does not give the id of the variable %s, by which Elsa finds it.", quote(s.key), quote(name))
		f.fix = "Use the id " + quote(namesake.Get("id").Str()) + "."
	case c.declared.variables[looseName(name)] == name:
		f.message = fmt.Sprintf("The variable %s belongs to a container that this activity is not in.", quote(name))
		f.fix = "Declare it on the workflow."
	default:
		f.message = fmt.Sprintf("%s refers to the variable %s, which is not declared.", quote(s.key), quote(name))
		f.fix = didYouMean(c.closest(name, names(c.declared.variables)), `Add it to the workflow's "variables".`)
	}
	c.report(s, f)
}

// isGenerated recognises an id that a program made. Early releases gave one to every input and
// output, bound or not, and Studio leaves one behind when its variable is deleted.
func isGenerated(id string) bool {
	return len(id) >= 12 && strings.Trim(id, "0123456789abcdef-") == "" || strings.Contains(id, "output-") || strings.Contains(id, "input-")
}

// isBound reports whether a property binds an output to something that the author chose.
func (c *checker) isBound(a *workflow.Activity, value *jsontree.Node) bool {
	id := value.Get("memoryReference", "id").Str()
	if id == "" || value.Get("expression") != nil {
		return false
	}
	hasID, _ := c.declared.lookUp(a, id, id)
	return hasID || !isGenerated(id)
}

// bindings checks that each bound output goes to a variable, or to an output or input of the workflow.
func (c *checker) bindings(a *workflow.Activity) {
	for _, b := range a.Bindings() {
		hasID, namesake := c.declared.lookUp(a, b.Target, b.Target)
		loose := looseName(b.Target)
		s := site{activity: a, path: b.Path, key: b.Output}
		switch {
		case hasID, isHidden(b.Target), c.declared.outputs[loose] != "", c.declared.inputs[loose] != "":
		case !isGenerated(b.Target):
			c.undeclaredVariable(s, b.Target, namesake)
		case c.descriptor(a).Output(b.Output) != nil && !strings.Contains(b.Target, "output-"):
			c.report(s, finding{
				code: CodeUndeclaredVariable, severity: workflow.Warning, about: b.Target,
				message: fmt.Sprintf("The output %s is bound to a variable that does not exist, so its value is not stored.", quote(b.Output)),
				fix:     "Bind it to a declared variable, or clear the binding.",
			})
		}
	}
}

func (c *checker) inputReference(s site, reference *jsontree.Node) {
	name := cmp.Or(reference.Get("name").Str(), reference.Str())
	if c.declared.inputs[looseName(name)] == "" && !isHidden(name) {
		c.report(s, finding{
			code: CodeUndeclaredInput, about: name,
			message: fmt.Sprintf("The workflow has no input %s.", quote(name)),
			fix:     didYouMean(c.closest(name, names(c.declared.inputs)), `Add it to the workflow's "inputs".`),
		})
	}
}

func (c *checker) outputReference(s site, name string) {
	if c.declared.outputs[looseName(name)] == "" && !isHidden(name) {
		c.report(s, finding{
			code: CodeUndeclaredOutput, about: name,
			message: fmt.Sprintf("The workflow has no output %s.", quote(name)),
			fix:     didYouMean(c.closest(name, names(c.declared.outputs)), `Add it to the workflow's "outputs".`),
		})
	}
}
