package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
)

// flowchartFor returns the flowchart of a connection. Its ends need not exist yet.
func (e *editor) flowchartFor(l link) (*entry, error) {
	flowchart := e.root
	for _, id := range []string{l.to, l.from} {
		if found := e.byID[id]; len(found) > 0 && found[0].parent != nil {
			flowchart = found[0].parent
		}
	}
	if typeName := flowchart.node.Get("type").Str(); typeName != flowchartType {
		return nil, fmt.Errorf("only activities in a flowchart have connections, and %q is of type %s", flowchart.id(), typeName)
	}
	return flowchart, nil
}

func (e *editor) connect(op *jsontree.Node) error {
	flowchart, err := e.flowchartFor(compactLink(op))
	if err == nil {
		e.addLink(flowchart.node, compactLink(op))
	}
	return err
}

func (e *editor) disconnect(op *jsontree.Node) error {
	_, _, err := e.cut(op)
	return err
}

// cut removes the connection that an operation names. Without a port that is
// the one from Done or else the only one between the two activities.
func (e *editor) cut(op *jsontree.Node) (*entry, link, error) {
	wanted := compactLink(op)
	flowchart, err := e.flowchartFor(wanted)
	if err != nil {
		return nil, wanted, err
	}
	var ports []string
	for _, connection := range flowchart.node.Get("connections").List() {
		if connection.Get("from").Str() == wanted.from && connection.Get("to").Str() == wanted.to {
			ports = append(ports, compactLink(connection).port)
		}
	}
	switch {
	case len(ports) == 0:
		return nil, wanted, fmt.Errorf("there is no connection from %q to %q", wanted.from, wanted.to)
	case len(ports) == 1 && op.Get("port").Str() == "":
		wanted.port = ports[0]
	case !slices.Contains(ports, wanted.port):
		return nil, wanted, fmt.Errorf("%q leads to %q from the ports %q, not from %q", wanted.from, wanted.to, ports, wanted.port)
	}
	removeLinks(flowchart.node, func(l link) bool { return l == wanted })
	return flowchart, wanted, nil
}

func (e *editor) insertActivity(op *jsontree.Node) error {
	flowchart, cut, err := e.cut(op)
	if err != nil {
		return err
	}
	activity := op.Get("activity")
	e.adopt(activity, nil)
	e.touch(activity, "")
	id := activity.Get("id").Str()
	e.addLink(flowchart.node, link{cut.from, id, cut.port})
	e.addLink(flowchart.node, link{id, cut.to, cmp.Or(op.Get("outcome").Str(), OutcomeDone)})
	return e.attach(activity, flowchart, "", nil)
}

func linksOf(flowchart *jsontree.Node) []link {
	var links []link
	for _, connection := range flowchart.Get("connections").List() {
		links = append(links, compactLink(connection))
	}
	return links
}

func (e *editor) addLink(flowchart *jsontree.Node, l link) {
	list := ensure(flowchart, "connections", jsontree.Array)
	if !slices.ContainsFunc(list.Items, func(n *jsontree.Node) bool { return n.Get("to").Str() == l.to && compactLink(n) == l }) {
		list.Items, e.linkedBy[l] = append(list.Items, l.compact()), e.index
	}
}

func removeLinks(flowchart *jsontree.Node, matches func(link) bool) {
	if list := flowchart.Get("connections"); list != nil {
		list.Items = slices.DeleteFunc(list.Items, func(n *jsontree.Node) bool { return matches(compactLink(n)) })
	}
}
