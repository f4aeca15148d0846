package workflow

import (
	"cmp"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
)

// link is what makes one connection the same as another.
type link struct{ from, to, port string }

func storedLink(node *jsontree.Node) link {
	c := readConnection(node)
	return link{c.From, c.To, c.Port}
}

func compactLink(node *jsontree.Node) link {
	return link{node.Get("from").Str(), node.Get("to").Str(), cmp.Or(node.Get("port").Str(), OutcomeDone)}
}

func (l link) compact() *jsontree.Node {
	node := objectFor(2).Set("from", jsontree.NewString(l.from)).Set("to", jsontree.NewString(l.to))
	if l.port != OutcomeDone {
		node.Set("port", jsontree.NewString(l.port))
	}
	return node
}

func (l link) renamed(renames map[string]string) link {
	return link{cmp.Or(renames[l.from], l.from), cmp.Or(renames[l.to], l.to), l.port}
}

// compactConnections returns nil for an activity that has none.
func compactConnections(flowchart *jsontree.Node) *jsontree.Node {
	stored, parked := flowchart.Get("connections").List(), parkedConnections(flowchart)
	if len(stored)+len(parked) == 0 {
		return nil
	}
	unlisted := map[link]bool{}
	for _, node := range parked {
		unlisted[storedLink(node)] = true
	}
	list := make([]*jsontree.Node, 0, len(stored)+len(parked))
	for i, node := range slices.Concat(stored, parked) {
		if l := storedLink(node); i < len(stored) || unlisted[l] {
			delete(unlisted, l)
			list = append(list, l.compact())
		}
	}
	return jsontree.NewArray(list...)
}

// parkedConnections returns the connections that Elsa has set aside until their source is installed again.
func parkedConnections(flowchart *jsontree.Node) []*jsontree.Node {
	var parked []*jsontree.Node
	for _, key := range parkedKeys {
		parked = append(parked, flowchart.Get("customProperties", key).List()...)
	}
	if parked == nil {
		return nil
	}
	missing := notFoundChildren(flowchart)
	return slices.DeleteFunc(parked, func(node *jsontree.Node) bool { return !missing[storedLink(node).from] })
}

func notFoundChildren(flowchart *jsontree.Node) map[string]bool {
	ids := map[string]bool{}
	for _, child := range flowchart.Get("activities").List() {
		if child.Get("type").Str() == notFoundType {
			ids[child.Get("id").Str()] = true
		}
	}
	return ids
}
