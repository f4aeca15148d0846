package workflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/weaver/weaver/sdk/jsontree"
)

// entryPort names a place in a list of cases, states or transitions, as in cases[0].activity.
var entryPort = regexp.MustCompile(`^(\w+)\[(\d+)\]\.(\w+)$`)

func (e *editor) addActivity(op *jsontree.Node) error {
	parent, err := e.parent(op)
	if err != nil {
		return err
	}
	e.adopt(op.Get("activity"), nil)
	e.touch(op.Get("activity"), "")
	return e.attach(op.Get("activity"), parent, op.Get("port").Str(), op.Get("index"))
}

func (e *editor) parent(op *jsontree.Node) (*entry, error) {
	if id := op.Get("parentId").Str(); id != "" {
		return e.find(id)
	}
	return e.root, nil
}

// attach puts an activity into a port of parent, by default its list of children.
func (e *editor) attach(activity *jsontree.Node, parent *entry, port string, index *jsontree.Node) error {
	holder, key, err := e.portOf(parent, port)
	if err != nil {
		return err
	}
	switch {
	case isChildList(key):
		holder = ensure(holder, key, jsontree.Array)
		at := len(holder.Items)
		if !index.Is(jsontree.Null) {
			if at, err = strconv.Atoi(index.Str()); err != nil || at < 0 || at > len(holder.Items) {
				return fmt.Errorf(`"index" must be from 0 to %d`, len(holder.Items))
			}
		}
		holder.Items = slices.Insert(holder.Items, at, activity)
	case !isEmpty(holder.Get(key)):
		return fmt.Errorf("port %s of %q already holds activity %q; use replaceActivity, with an Elsa.Sequence to run several",
			port, parent.id(), holder.Get(key, "id").Str())
	default:
		holder.Set(key, activity)
	}
	e.register(activity, holder, parent)
	return nil
}

// portOf returns the object and key behind a port's name.
func (e *editor) portOf(parent *entry, port string) (holder *jsontree.Node, key string, err error) {
	if match := entryPort.FindStringSubmatch(port); match != nil {
		list := parent.node.Get("inputs", match[1]).List()
		i, err := strconv.Atoi(match[2])
		if err != nil || i >= len(list) || !list[i].Is(jsontree.Object) || !hasFold(structuredKeys, match[1]) || !hasFold(childKeys, match[3]) {
			return nil, "", fmt.Errorf("activity %q has no %s; add the entry with setInput", parent.id(), port)
		}
		return list[i], match[3], nil
	}
	typeName := parent.node.Get("type").Str()
	if port == "" {
		if port = "activities"; typeName == "Elsa.Fork" {
			port = "branches"
		}
	}
	key = lowerFirst(port)
	if described := e.descriptor(parent).EmbeddedPort(port); described != nil {
		key = described.Key()
	}
	owner := merging{old: parent.node, typeName: typeName, descriptor: e.descriptor(parent)}
	if hasFold(compactActivityKeys, key) || hasFold(opaqueKeys, key) || !owner.hasPort(key, stub(parent.node, "", "")) {
		return nil, "", fmt.Errorf("%s %q has no port %q; %s", typeName, parent.id(), port, portAdvice(owner.descriptor, typeName))
	}
	return parent.node, key, nil
}

func portAdvice(d *Descriptor, typeName string) string {
	ports := d.EmbeddedKeys()
	for _, list := range structuredKeys {
		for _, key := range entryKeys[[2]string{typeName, list}] {
			if hasFold(childKeys, key) {
				ports = append(ports, list+"[0]."+key)
			}
		}
	}
	if len(ports) == 0 {
		return "it holds no activities, so add to its container and connect"
	}
	return fmt.Sprintf(`"port" must be one of %q, and to add to a container that is in a port, give that container as "parentId"`, ports)
}

// detach takes an activity out of its parent, along with its connections.
func (e *editor) detach(a *entry) error {
	if a.parent == nil {
		return errors.New("the root cannot be removed or moved; use replaceActivity")
	}
	e.unregister(a.node)
	a.holder.Items = slices.DeleteFunc(a.holder.Items, func(n *jsontree.Node) bool { return n == a.node })
	a.holder.Members = slices.DeleteFunc(a.holder.Members, func(m jsontree.Member) bool { return m.Value == a.node })
	id := a.id()
	removeLinks(a.parent.node, func(l link) bool { return l.from == id || l.to == id })
	if a.parent.node.Get("start").Str() == id {
		a.parent.node.Delete("start")
	}
	return nil
}

func (e *editor) removeActivity(op *jsontree.Node) error {
	a, err := e.target(op)
	if err != nil {
		return err
	}
	var inbound, outbound []link
	if id := a.id(); a.parent != nil && op.Get("reconnect").True() {
		for _, l := range linksOf(a.parent.node) {
			if l.to == id && l.from != id {
				inbound = append(inbound, l)
			} else if l.from == id && l.to != id {
				outbound = append(outbound, l)
			}
		}
	}
	if slices.ContainsFunc(outbound, func(l link) bool { return l.port != outbound[0].port }) {
		return fmt.Errorf("activity %q branches, so it is unclear what to reconnect; remove it and connect the rest yourself", a.id())
	}
	if len(inbound)*len(outbound) > maxMembers {
		return fmt.Errorf("reconnecting would make more than %d connections", maxMembers)
	}
	if err := e.detach(a); err != nil {
		return err
	}
	for _, in := range inbound {
		for _, out := range outbound {
			e.addLink(a.parent.node, link{in.from, out.to, in.port})
		}
	}
	return nil
}

func (e *editor) moveActivity(op *jsontree.Node) error {
	a, err := e.target(op)
	if err != nil {
		return err
	}
	parent, err := e.parent(op)
	if err != nil {
		return err
	}
	for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor == a {
			return fmt.Errorf("activity %q cannot be moved into itself", a.id())
		}
	}
	if parent == a.parent && parent.node.Get("type").Str() == flowchartType {
		return fmt.Errorf("activity %q is already in that flowchart, where connections set the order; use connect and disconnect", a.id())
	}
	if err := e.detach(a); err != nil {
		return err
	}
	return e.attach(a.node, parent, op.Get("port").Str(), op.Get("index"))
}

// replaceActivity keeps the place, the connections and, unless another is given, the id.
func (e *editor) replaceActivity(op *jsontree.Node) error {
	a, err := e.target(op)
	if err != nil {
		return err
	}
	replacement := op.Get("activity")
	if id := replacement.Get("id").Str(); id != "" && id != a.id() {
		if err := e.rename(a, id); err != nil {
			return err
		}
	}
	replacement.Set("id", a.node.Get("id"))
	reusable := originPool{}
	eachChild(a.node, func(child, _ *jsontree.Node) { e.unregister(child) })
	e.release(a.node, reusable)
	*a.node = *replacement
	e.adopt(a.node, reusable)
	e.touch(a.node, "")
	e.registerChildren(a)
	return nil
}

func (e *editor) renameActivity(op *jsontree.Node) error {
	a, err := e.target(op)
	if id := op.Get("newId").Str(); err == nil && id != a.id() {
		return e.rename(a, id)
	}
	return err
}

func (e *editor) rename(a *entry, id string) error {
	old := a.id()
	if len(e.byID[id]) > 0 {
		return fmt.Errorf("another activity has the id %q", id)
	}
	delete(e.byID, old)
	e.byID[id], e.takenIDs[id], e.edited.touches[id] = []*entry{a}, true, e.edited.touches[old]
	a.node.Set("id", jsontree.NewString(id))
	if a.parent == nil {
		return nil
	}
	for _, connection := range a.parent.node.Get("connections").List() {
		for _, end := range connectionKeys[:2] {
			if connection.Get(end).Str() == old {
				connection.Set(end, jsontree.NewString(id))
			}
		}
	}
	if a.parent.node.Get("start").Str() == old {
		a.parent.node.Set("start", jsontree.NewString(id))
	}
	return nil
}
