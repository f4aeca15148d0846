package workflow

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

var connectionKeys = []string{"from", "to", "port"}

// mergeConnections runs after the children are merged, when their new ids are known.
// A connection that stays keeps its bends, and a parked one stays parked while its source is missing.
func (m *merger) mergeConnections(a *merging, parked []*jsontree.Node) {
	wanted, at := a.draft.Get("connections"), a.at.member("connections")
	if wanted == nil && a.old.Get("connections") == nil || !m.expect(wanted, jsontree.Array, at) {
		return
	}
	listed := a.stored.Get("connections").List()
	stored := pool[link, *jsontree.Node]{}
	for _, node := range listed {
		stored.put(m.followRenames(node), node)
	}
	stillParked := m.mergeParked(a.stored, parked, wanted)
	flat := len(listed) > 0 && listed[0].Get("source").Is(jsontree.String)

	var merged []*jsontree.Node
	for i, connection := range wanted.List() {
		m.allowKeys(connection, at.item(i), "A connection", connectionKeys)
		m.expect(connection.Get("port"), portKind(connection), at.item(i).member("port"))
		l := compactLink(connection)
		node, existed := stored.take(l)
		switch {
		case existed:
		case stillParked[l]:
			continue
		case l.from == "" || l.to == "":
			m.fault(at.item(i), "invalid-draft", `Write it as {"from": "id", "to": "id", "port": "Done"}.`, "A connection needs from and to.")
			continue
		case a.typeName != flowchartType && strings.HasPrefix(a.typeName, "Elsa."):
			m.fault(at.item(i), "invalid-draft", "Leave it out, or make the container an "+flowchartType+".",
				"%s has no connections; only a flowchart has.", a.typeName)
			continue
		default:
			node = l.stored(flat)
			if operation, ok := m.linkedBy[l]; ok {
				m.edited.connectedBy[at.item(len(merged)).path] = operation
			}
		}
		merged = append(merged, node)
	}
	setList(a.stored, "connections", merged)
}

// portKind lets a status code be written as a number.
func portKind(connection *jsontree.Node) jsontree.Kind {
	if connection.Get("port").Is(jsontree.Number) {
		return jsontree.Number
	}
	return jsontree.String
}

// mergeParked drops the parked connections that are not wanted or whose source is no longer missing, and returns the rest.
func (m *merger) mergeParked(flowchart *jsontree.Node, parked []*jsontree.Node, wanted *jsontree.Node) map[link]bool {
	if len(parked) == 0 {
		return nil
	}
	missing := notFoundChildren(flowchart)
	parkable := map[link]bool{}
	for _, connection := range wanted.List() {
		l := compactLink(connection)
		parkable[l] = missing[l.from]
	}
	kept, dropped := map[link]bool{}, map[*jsontree.Node]bool{}
	for _, node := range parked {
		l := m.followRenames(node)
		kept[l], dropped[node] = parkable[l], !parkable[l]
	}
	for _, key := range parkedKeys {
		if list := flowchart.Get("customProperties", key); list != nil {
			list.Items = slices.DeleteFunc(list.Items, func(node *jsontree.Node) bool { return dropped[node] })
		}
	}
	return kept
}

// followRenames updates the ends of a stored connection and returns what it then links.
func (m *merger) followRenames(connection *jsontree.Node) link {
	for _, end := range []string{"source", "target"} {
		if id := endpoint(connection, end); m.edited.Renames[id.Str()] != "" {
			*id = *jsontree.NewString(m.edited.Renames[id.Text])
		}
	}
	return storedLink(connection)
}

// stored writes the connection in the flowchart's form, since Elsa cannot read a mix of the two.
func (l link) stored(flat bool) *jsontree.Node {
	from, to, port, in := jsontree.NewString(l.from), jsontree.NewString(l.to), jsontree.NewString(l.port), jsontree.NewString("In")
	if flat {
		return jsontree.NewObject().Set("source", from).Set("target", to).Set("sourcePort", port).Set("targetPort", in)
	}
	return objectFor(2).
		Set("source", objectFor(2).Set("activity", from).Set("port", port)).
		Set("target", objectFor(2).Set("activity", to).Set("port", in))
}
