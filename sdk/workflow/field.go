package workflow

import (
	"cmp"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// field ties one plain key of the compact form to its place in Elsa's JSON.
type field struct {
	key  string
	path []string
	kind jsontree.Kind // Null allows any
	// kept says that leaving the key out of a draft keeps the value.
	kept bool
	// detail is a kept field that only a diff shows.
	detail      bool
	show, store func(*jsontree.Node) *jsontree.Node
}

var (
	workflowFields = []field{
		{key: "name", path: []string{"name"}, kind: jsontree.String, kept: true},
		{key: "description", path: []string{"description"}, kind: jsontree.String},
		{key: "outcomes", path: []string{"outcomes"}, kind: jsontree.Array},
		{key: "toolVersion", path: []string{"toolVersion"}, kind: jsontree.String, detail: true},
		{key: "customProperties", path: []string{"customProperties"}, kind: jsontree.Object, detail: true},
	}
	activityFields = []field{
		{key: "name", path: []string{"name"}, kind: jsontree.String},
		{key: "displayText", path: []string{"metadata", "displayText"}, kind: jsontree.String},
		{key: "description", path: []string{"metadata", "description"}, kind: jsontree.String},
	}
	variableFields = []field{
		{key: "name", path: []string{"name"}, kind: jsontree.String},
		{key: "type", path: []string{"typeName"}, kind: jsontree.String, kept: true, store: typeAlias},
		{key: "isArray", path: []string{"isArray"}, kind: jsontree.Bool},
		{key: "value", path: []string{"value"}, store: asText},
		{key: "storage", path: []string{"storageDriverTypeName"}, kind: jsontree.String, detail: true, show: driverName, store: driverType},
	}
	argumentFields = []field{
		{key: "name", path: []string{"name"}, kind: jsontree.String},
		{key: "type", path: []string{"type"}, kind: jsontree.String, kept: true, store: typeAlias},
		{key: "isArray", path: []string{"isArray"}, kind: jsontree.Bool},
		{key: "description", path: []string{"description"}, kind: jsontree.String},
		{key: "displayName", path: []string{"displayName"}, kind: jsontree.String, detail: true},
		{key: "category", path: []string{"category"}, kind: jsontree.String, detail: true},
		{key: "uiHint", path: []string{"uiHint"}, kind: jsontree.String, detail: true},
		{key: "storage", path: []string{"storageDriverType"}, kind: jsontree.String, detail: true, show: driverName, store: driverType},
	}
	// declarationLists are the workflow's lists of named things.
	declarationLists = []struct {
		key    string
		fields []field
	}{{"variables", variableFields}, {"inputs", argumentFields}, {"outputs", argumentFields}}

	activityFlags = []string{"canStartWorkflow", "runAsynchronously"}
	optionKeys    = []string{
		"usableAsActivity", "autoUpdateConsumingWorkflows", "activityCategory",
		"activationStrategyType", "incidentStrategyType", "commitStrategyName",
	}
)

// read returns the field's compact value, or nil if it is blank.
func (f field) read(stored *jsontree.Node) *jsontree.Node {
	value := stored.Get(f.path...)
	switch {
	case isBlank(value):
		return nil
	case f.show != nil:
		return f.show(value)
	default:
		return value
	}
}

func fieldKeys(fields []field, more ...string) []string {
	keys := make([]string, len(fields), len(fields)+len(more))
	for i, f := range fields {
		keys[i] = f.key
	}
	return append(keys, more...)
}

// isBlank reports whether n says no more than its absence would.
func isBlank(n *jsontree.Node) bool { return isEmpty(n) || n.Is(jsontree.Bool) && !n.True() }

// objectFor returns an empty object with room for n members.
func objectFor(n int) *jsontree.Node {
	return &jsontree.Node{Kind: jsontree.Object, Members: make([]jsontree.Member, 0, n)}
}

// put sets a member unless the value is blank.
func put(object *jsontree.Node, key string, value *jsontree.Node) {
	if !isBlank(value) {
		object.Set(key, value)
	}
}

// ensure returns the object or array under key, making it if something else is there.
func ensure(object *jsontree.Node, key string, kind jsontree.Kind) *jsontree.Node {
	if !object.Get(key).Is(kind) {
		object.Set(key, &jsontree.Node{Kind: kind})
	}
	return object.Get(key)
}

// unset leaves a switch or a list in place, as Studio does, and removes anything else.
func unset(object *jsontree.Node, key string) {
	switch value := object.Get(key); {
	case isBlank(value):
	case value.Is(jsontree.Bool):
		object.Set(key, jsontree.NewBool(false))
	case value.Is(jsontree.Array):
		object.Set(key, jsontree.NewArray())
	default:
		object.Delete(key)
	}
}

// asText writes a value the way Elsa keeps a variable's default: as a string.
func asText(value *jsontree.Node) *jsontree.Node {
	if value.Is(jsontree.String) {
		return value
	}
	return jsontree.NewString(string(value.JSON()))
}

// typeAliases lets authors name types as other languages do. Elsa drops a variable whose type it does not know.
var typeAliases = map[string]string{
	"string": "String", "object": "Object", "bool": "Boolean", "boolean": "Boolean",
	"int": "Int32", "integer": "Int32", "int32": "Int32", "long": "Int64", "int64": "Int64",
	"number": "Double", "double": "Double", "float": "Double", "decimal": "Decimal",
	"text": "String", "date": "DateTime", "datetime": "DateTime", "array": "Object[]", "list": "Object[]",
}

// ProperType returns Elsa's name for a type that is named as in another language, such as int[], and otherwise the name itself.
func ProperType(name string) string {
	if element, isArray := strings.CutSuffix(name, "[]"); isArray {
		return cmp.Or(typeAliases[strings.ToLower(element)], element) + "[]"
	}
	if list, element, _ := strings.Cut(name, "<"); strings.EqualFold(list, "List") && strings.HasSuffix(element, ">") {
		element = strings.TrimSuffix(element, ">")
		return "List<" + cmp.Or(typeAliases[strings.ToLower(element)], element) + ">"
	}
	return cmp.Or(typeAliases[strings.ToLower(name)], name)
}

func typeAlias(name *jsontree.Node) *jsontree.Node { return jsontree.NewString(ProperType(name.Str())) }

const defaultDriver = "WorkflowInstance"

// driverName shortens the type of one of Elsa's storage drivers to, for instance, Memory.
func driverName(typeName *jsontree.Node) *jsontree.Node {
	if name, ok := strings.CutSuffix(typeName.Str(), "StorageDriver, Elsa.Workflows.Core"); ok {
		return jsontree.NewString(name[strings.LastIndexByte(name, '.')+1:])
	}
	return typeName
}

func driverType(name *jsontree.Node) *jsontree.Node {
	for _, known := range []string{defaultDriver, "Memory", "Workflow"} {
		if strings.EqualFold(name.Str(), known) {
			return jsontree.NewString("Elsa.Workflows." + known + "StorageDriver, Elsa.Workflows.Core")
		}
	}
	return name
}
