package elsatest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const standInType = "Elsa.NotFoundActivity"

// structuralKeys are properties of an activity that no descriptor lists.
var structuralKeys = []string{
	"id", "nodeId", "name", "type", "version", "customProperties", "metadata", "activities", "connections", "variables", "branches",
	"workflowDefinitionId", "workflowDefinitionVersionId",
}

// typeAliases are the variable types that the server knows by a short name.
var typeAliases = []string{
	"String", "Int16", "Int32", "Int64", "Single", "Double", "Decimal", "Boolean", "Object", "Guid", "DateTime", "DateTimeOffset",
	"DateOnly", "TimeOnly", "TimeSpan", "ObjectDictionary", "StringDictionary", "JSON", "JsonElement", "JsonObject", "JsonArray",
	"JsonNode", "Stream", "Byte", "ByteArray", "HttpRequest", "HttpResponse", "HttpResponseMessage", "HttpHeaders", "RouteData", "FormFile",
}

// normalize changes a model as Elsa's round trip through its classes does, without a word of what
// is lost. It returns false where Elsa throws. Without a catalog it takes every activity as it is.
func normalize(doc *workflow.Document, catalog *workflow.Catalog) bool {
	for _, a := range doc.Activities() {
		restoreOriginal(a.Node)
	}
	nodeIDs := map[*workflow.Activity]string{nil: "Workflow1"}
	for _, a := range doc.Activities() {
		nodeIDs[a] = nodeIDs[a.Parent] + ":" + a.ID
		a.Node.Set("nodeId", jsontree.NewString(nodeIDs[a]))
		if a.Type == "Elsa.Flowchart" && !normalizeFlowchart(a) {
			return false
		}
		if d := catalog.Resolve(a.Type, a.Version); d != nil {
			normalizeActivity(a, d)
		}
	}
	standInForUnknown(doc, catalog)
	if variables := doc.Tree.Get("variables"); variables != nil {
		variables.Items = slices.DeleteFunc(variables.Items, func(v *jsontree.Node) bool { return !isKnownType(v.Get("typeName").Str()) })
	}
	return true
}

func isKnownType(name string) bool {
	name = strings.TrimRight(strings.TrimPrefix(name, "List<"), "[]>?")
	return slices.Contains(typeAliases, name) || strings.Contains(name, ", ")
}

func normalizeFlowchart(flowchart *workflow.Activity) bool {
	ids := map[string]bool{}
	for _, child := range flowchart.Node.Get("activities").List() {
		id := child.Get("id").Str()
		if id == "" || ids[id] {
			return false
		}
		ids[id] = true
	}
	kept := jsontree.NewArray()
	for _, c := range flowchart.Connections() {
		if ids[c.From] && ids[c.To] {
			kept.Items = append(kept.Items, c.Node)
		}
	}
	flowchart.Node.Set("connections", kept)
	return true
}

func normalizeActivity(a *workflow.Activity, d *workflow.Descriptor) {
	node := a.Node
	custom := child(node, "customProperties")
	custom.Set("canStartWorkflow", jsontree.NewBool(a.CanStartWorkflow()))
	custom.Set("runAsynchronously", jsontree.NewBool(custom.Get("runAsynchronously").True()))
	child(node, "metadata")
	node.Set("version", jsontree.NewInt(d.Version))
	node.Members = slices.DeleteFunc(node.Members, func(m jsontree.Member) bool {
		holdsChild := slices.ContainsFunc(a.Children, func(c *workflow.Activity) bool { return c.Port == m.Key })
		return !holdsChild && !slices.Contains(structuralKeys, m.Key) && d.Input(m.Key) == nil && d.Output(m.Key) == nil
	})
	for i := range d.Inputs {
		switch in := &d.Inputs[i]; {
		case slices.Contains(structuralKeys, in.Key()):
		case node.Get(in.Key()) == nil || in.IsWrapped && !normalizeInput(node.Get(in.Key())):
			node.Set(in.Key(), &jsontree.Node{})
		}
	}
}

// normalizeInput returns false for an input that Elsa cannot read.
func normalizeInput(input *jsontree.Node) bool {
	if !input.Is(jsontree.Object) {
		return true
	}
	expression := input.Get("expression")
	syntax := cmp.Or(expression.Get("type").Str(), "Literal")
	if value := expression.Get("value"); (syntax == "Object" || syntax == "Literal") && (value.Is(jsontree.Array) || value.Is(jsontree.Object)) {
		expression.Set("value", jsontree.NewString(string(value.JSON())))
	}
	return input.Get("typeName").Str() != "" && slices.Contains(Syntaxes, syntax)
}

// standInForUnknown replaces each activity that is not installed, and sets aside its outgoing connections.
func standInForUnknown(doc *workflow.Document, catalog *workflow.Catalog) {
	if catalog == nil {
		return
	}
	for _, a := range doc.Activities() {
		if a.Parent == nil || a.Type == standInType || catalog.Find(a.Type, 0) != nil {
			continue
		}
		original := a.Node.Clone()
		a.Node.Members = nil
		copyFields(a.Node, original, "id", "nodeId", "name", "metadata").
			Set("type", jsontree.NewString(standInType)).Set("version", jsontree.NewInt(1)).
			Set("missingTypeName", jsontree.NewString(a.Type)).Set("missingTypeVersion", jsontree.NewInt(0)).
			Set("originalActivityJson", jsontree.NewString(string(original.JSON())))
		for _, c := range a.Parent.Connections() {
			if c.From == a.ID {
				connections, custom := a.Parent.Node.Get("connections"), child(a.Parent.Node, "customProperties")
				connections.Items = slices.DeleteFunc(connections.Items, func(n *jsontree.Node) bool { return n == c.Node })
				custom.Set("notFoundConnections", jsontree.NewArray(append(custom.Get("notFoundConnections").List(), c.Node)...))
			}
		}
	}
}

// restoreOriginal undoes standInForUnknown. Of a stand-in only the original and the metadata count.
func restoreOriginal(activity *jsontree.Node) {
	if aside := activity.Get("customProperties", "notFoundConnections"); len(aside.List()) > 0 {
		activity.Set("connections", jsontree.NewArray(append(activity.Get("connections").List(), aside.Items...)...))
		aside.Items = nil
	}
	original, err := jsontree.Parse([]byte(activity.Get("originalActivityJson").Str()))
	if err == nil && activity.Get("type").Str() == standInType {
		*activity = *copyFields(original, activity, "metadata")
	}
}

// child returns the object under a key, adding it if need be.
func child(node *jsontree.Node, key string) *jsontree.Node {
	if !node.Get(key).Is(jsontree.Object) {
		node.Set(key, jsontree.NewObject())
	}
	return node.Get(key)
}
