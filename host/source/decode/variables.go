package decode

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weaver/weaver/sdk/jsontree"
)

// variableStores are the properties in which Elsa's two storage drivers keep values by variable id.
var variableStores = []string{"Variables", "PersistentVariablesDictionary"}

// takeVariables moves the variables out of the properties of the state and its activities. Left
// there, they would be a second copy that lacks the names by which a secret is recognised.
func takeVariables(state *jsontree.Node) *jsontree.Node {
	var found []jsontree.Member
	for _, owner := range append([]*jsontree.Node{state}, state.Get("activityExecutionContexts").List()...) {
		properties := owner.Get("properties")
		for _, key := range variableStores {
			if store := properties.Get(key); store.Is(jsontree.Object) {
				found = append(found, store.Members...)
				properties.Delete(key)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return &jsontree.Node{Kind: jsontree.Object, Members: found}
}

// NameVariables keys an instance's variables by name. Each declaration is an {id, name} object.
// Variables that share a name become "Name", "Name (2)" and so on, and one without a name keeps its id.
func NameVariables(variables *jsontree.Node, declarations []*jsontree.Node) {
	nameOf := namesIn(declarations)
	uses := map[string]int{}
	for i, m := range variables.Fields() {
		name := cmp.Or(nameOf(m.Key), m.Key)
		if uses[name]++; uses[name] > 1 {
			name += " (" + strconv.Itoa(uses[name]) + ")"
		}
		variables.Members[i].Key = name
	}
}

// LacksNames reports whether some of an instance's variables are not among the declarations.
func LacksNames(variables *jsontree.Node, declarations []*jsontree.Node) bool {
	nameOf := namesIn(declarations)
	return slices.ContainsFunc(variables.Fields(), func(m jsontree.Member) bool { return nameOf(m.Key) == "" })
}

func namesIn(declarations []*jsontree.Node) func(key string) string {
	names := make(map[string]string, len(declarations))
	for _, d := range declarations {
		names[variableID(d)] = d.Get("name").Str()
	}
	// The older driver puts the instance's id in front of the variable's.
	return func(key string) string { return cmp.Or(names[key], names[lastNode(key)]) }
}

func variableID(declaration *jsontree.Node) string {
	return cmp.Or(declaration.Get("id").Str(), declaration.Get("name").Str())
}

// AddVariables adds to variables those in items, the {id, name, value} objects that Elsa lists
// for an instance, that were stored outside its state.
func AddVariables(variables *jsontree.Node, items []*jsontree.Node) *jsontree.Node {
	members := variables.Fields()
	known := make(map[string]bool, len(members))
	for _, m := range members {
		known[m.Key], known[lastNode(m.Key)] = true, true
	}
	for _, item := range items {
		id := variableID(item)
		if value := item.Get("value"); !known[id] && value != nil {
			members = append(members, jsontree.Member{Key: id, Value: Unwrap(value)})
		}
	}
	if len(members) == 0 {
		return nil
	}
	return &jsontree.Node{Kind: jsontree.Object, Members: members}
}
