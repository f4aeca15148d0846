package workflow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	flowchartType    = "Elsa.Flowchart"
	notFoundType     = "Elsa.NotFoundActivity"
	httpEndpointType = "Elsa.HttpEndpoint"
)

// opaqueKeys hold data in which an object with an id and a type is no activity.
var opaqueKeys = []string{"customProperties", "metadata", "variables", "connections", "expression", "memoryReference"}

// Activity is a view of one activity in a Document. It is stale once the tree changes.
type Activity struct {
	Node     *jsontree.Node
	Parent   *Activity // nil for the root
	Children []*Activity
	ID       string // empty only for a root without one
	Type     string
	Version  int // 0 if not given
	// Port is the parent's property that holds the activity, such as "activities", "then" or "cases".
	Port string
	// Path is a JSON path such as $.root.activities[2].
	Path string

	holder *jsontree.Node // the object or array that directly contains Node
}

// Activities returns every activity in document order, the root first.
func (d *Document) Activities() []*Activity {
	var w walker
	w.activity(d.Tree.Get("root"), d.Tree, nil, "root", "$.root")
	return w.found
}

type walker struct{ found []*Activity }

func (w *walker) activity(node, holder *jsontree.Node, parent *Activity, port, path string) {
	a := &Activity{
		Node: node, Parent: parent, Port: port, Path: path, holder: holder,
		ID: node.Get("id").Str(), Type: node.Get("type").Str(), Version: node.Get("version").Int(),
	}
	w.found = append(w.found, a)
	if parent != nil {
		parent.Children = append(parent.Children, a)
	}
	for _, m := range node.Fields() {
		if !hasFold(opaqueKeys, m.Key) && holdsActivity(m.Value) {
			w.value(m.Value, node, a, lowerFirst(m.Key), memberPath(path, m.Key))
		}
	}
}

func (w *walker) value(node, holder *jsontree.Node, parent *Activity, port, path string) {
	if isActivity(node) {
		w.activity(node, holder, parent, port, path)
		return
	}
	for i, item := range node.List() {
		if holdsActivity(item) {
			w.value(item, node, parent, port, itemPath(path, i))
		}
	}
	for _, m := range node.Fields() {
		if !hasFold(opaqueKeys, m.Key) && holdsActivity(m.Value) {
			w.value(m.Value, node, parent, port, memberPath(path, m.Key))
		}
	}
}

func isActivity(n *jsontree.Node) bool {
	return n.Get("type").Is(jsontree.String) && n.Get("id").Is(jsontree.String)
}

// holdsActivity reports whether n is an activity or contains one.
func holdsActivity(n *jsontree.Node) bool {
	return isActivity(n) || slices.ContainsFunc(n.List(), holdsActivity) ||
		slices.ContainsFunc(n.Fields(), func(m jsontree.Member) bool {
			return !hasFold(opaqueKeys, m.Key) && holdsActivity(m.Value)
		})
}

// Name returns the name by which scripts refer to the activity.
func (a *Activity) Name() string { return a.Node.Get("name").Str() }

// DisplayText returns the activity's label in Studio.
func (a *Activity) DisplayText() string { return a.Node.Get("metadata", "displayText").Str() }

// MissingType returns the type that an Elsa.NotFoundActivity stands in for, and "" for any other activity.
func (a *Activity) MissingType() string {
	if a.Type != notFoundType {
		return ""
	}
	return a.Node.Get("missingTypeName").Str()
}

// CanStartWorkflow reports whether the activity is marked to start the workflow.
// Only a trigger does so.
func (a *Activity) CanStartWorkflow() bool { return flag(a.Node, "canStartWorkflow") }

// flag reads a switch that releases have kept in customProperties or on the activity itself.
func flag(activity *jsontree.Node, key string) bool {
	isSet := func(m jsontree.Member) bool { return strings.EqualFold(m.Key, key) && m.Value.True() }
	return slices.ContainsFunc(activity.Get("customProperties").Fields(), isSet) || activity.Get(key).True()
}

// Connection leads from an outcome of one activity in a flowchart to another activity.
type Connection struct {
	From string `json:"from"`
	To   string `json:"to"`
	Port string `json:"port"` // "Done" if the JSON names none

	Node *jsontree.Node `json:"-"`
	Path string         `json:"-"`
}

// Connections returns the connections between the activity's children, in either of Elsa's forms.
func (a *Activity) Connections() []Connection {
	list := a.Node.Get("connections").List()
	if len(list) == 0 {
		return nil
	}
	path := memberPath(a.Path, a.Node.Members[a.Node.Index("connections")].Key)
	connections := make([]Connection, len(list))
	for i, node := range list {
		connections[i] = readConnection(node)
		connections[i].Path = itemPath(path, i)
	}
	return connections
}

func readConnection(node *jsontree.Node) Connection {
	c := Connection{Node: node, From: endpoint(node, "source").Str(), To: endpoint(node, "target").Str()}
	if c.Port = node.Get("source", "port").Str(); c.Port == "" {
		c.Port = node.Get("sourcePort").Str()
	}
	if c.Port == "" {
		c.Port = OutcomeDone
	}
	return c
}

// endpoint returns the node that holds the activity id at one end of a connection.
func endpoint(connection *jsontree.Node, end string) *jsontree.Node {
	node := connection.Get(end)
	if node.Is(jsontree.Object) {
		return node.Get("activity")
	}
	return node
}

// memberPath clips an absurd key, which every path below it would repeat.
func memberPath(path, key string) string {
	const longest = 100
	if len(key) > longest {
		key = strings.ToValidUTF8(key[:longest], "")
	}
	return path + "." + key
}

func itemPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func hasFold(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return len(k) == len(key) && strings.EqualFold(k, key) })
}

func lowerFirst(s string) string {
	if s == "" || s[0] < 'A' || s[0] > 'Z' {
		return s
	}
	return strings.ToLower(s[:1]) + s[1:]
}
