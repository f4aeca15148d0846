package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Compare returns what differs between two workflows, layout aside. With a nil before,
// everything but a root flowchart is added. Renames maps old activity ids to new ones.
func Compare(before, after *Document, c *Catalog, renames map[string]string) *Diff {
	return newComparison(before, after, c, renames).diff()
}

func (x *comparison) diff() *Diff {
	diff := &Diff{
		AddedActivityIDs: []string{}, RemovedActivityIDs: []string{}, ChangedActivityIDs: []string{}, Activities: []ActivityChange{},
		Variables:  declarationChanges(x.before.Get("variables"), x.after.Get("variables")),
		Inputs:     declarationChanges(x.before.Get("inputs"), x.after.Get("inputs")),
		Outputs:    declarationChanges(x.before.Get("outputs"), x.after.Get("outputs")),
		Options:    valueChanges(x.before.Get("options"), x.after.Get("options")),
		Properties: valueChanges(only(x.before, fieldKeys(workflowFields)), only(x.after, fieldKeys(workflowFields))),
	}
	for _, p := range x.newParts {
		switch change := x.activityChange(x.former[p], p); {
		case change.Change == Added:
			diff.AddedActivityIDs, diff.Activities = append(diff.AddedActivityIDs, p.id), append(diff.Activities, change)
		case len(change.Inputs)+len(change.Outputs)+len(change.Properties) > 0:
			diff.ChangedActivityIDs, diff.Activities = append(diff.ChangedActivityIDs, p.id), append(diff.Activities, change)
		}
	}
	for _, p := range x.oldParts {
		if x.counterpart[p] == nil {
			diff.RemovedActivityIDs, diff.Activities = append(diff.RemovedActivityIDs, p.id), append(diff.Activities, x.activityChange(p, nil))
		}
	}
	diff.AddedConnections, diff.RemovedConnections = x.connectionChanges()
	return diff
}

// activityChange takes nil for an activity that is absent on one side.
func (x *comparison) activityChange(old, now *part) ActivityChange {
	subject := cmp.Or(now, old)
	change := ActivityChange{ID: subject.id, Type: subject.typeName(), Change: Changed}
	var before, after *jsontree.Node
	if old != nil {
		before = old.compact
	} else {
		change.Change = Added
	}
	if now != nil {
		after = now.compact
	} else {
		change.Change = Removed
	}
	change.Inputs = valueChanges(before.Get("inputs"), after.Get("inputs"))
	change.Outputs = valueChanges(before.Get("outputs"), after.Get("outputs"))
	change.Properties = valueChanges(x.propertiesOf(old, x.counterpart), x.propertiesOf(now, x.former))
	return change
}

var plainProperties = fieldKeys(activityFields, "missingType", "canStartWorkflow", "runAsynchronously", "variables")

// propertiesOf gathers all there is to an activity besides inputs, outputs and layout, so
// that nothing an author can change stays out of a diff. Twins pairs it with the other side.
func (x *comparison) propertiesOf(p *part, twins map[*part]*part) *jsontree.Node {
	if p == nil {
		return nil
	}
	properties := only(p.compact, plainProperties)
	text := func(key, value string) {
		if value != "" {
			properties.Set(key, jsontree.NewString(value))
		}
	}
	if twins[p] == nil {
		put(properties, "version", p.compact.Get("version"))
		text("after", previousInSequence(p))
	} else {
		if !p.isAnonymous() && (p.parent != nil || !p.isFlowchart()) {
			text("id", p.id)
		}
		text("type", p.typeName())
		properties.Set("version", jsontree.NewInt(max(p.stored.Get("version").Int(), 1)))
		put(properties, "order", x.orderOfChildren(p, twins))
	}
	if p.parent != nil && (p.parent.parent != nil || !p.parent.isFlowchart()) {
		port := p.slot
		if list, _, _ := strings.Cut(port, "["); isChildList(list) {
			port = list
		}
		text("parent", x.currentID(p.parent)+"."+port)
	}
	start := p.compact.Get("start").Str()
	if x.counterpart[p] != nil {
		start = cmp.Or(x.renames[start], start)
	}
	text("start", start)
	for _, m := range p.compact.Get("customProperties").Fields() {
		properties.Set("customProperties."+m.Key, m.Value)
	}
	addUnshown(properties, p)
	return properties
}

// currentID returns the id that an activity of either side has on the new one, if it is there.
func (x *comparison) currentID(p *part) string { return cmp.Or(x.counterpart[p], p).id }

// addUnshown adds what the compact form leaves out although it has a meaning.
func addUnshown(properties *jsontree.Node, p *part) {
	for _, m := range p.stored.Get("metadata").Fields() {
		if !hasFold([]string{"designer", "displayText", "description"}, m.Key) {
			put(properties, "metadata."+m.Key, m.Value)
		}
	}
	for _, m := range p.stored.Members {
		if isHidden(p.typeName(), m) && !hasFold(constructionKeys[1:], m.Key) {
			put(properties, m.Key, m.Value)
		}
		if converter := m.Value.Get("converter"); converter != nil {
			put(properties, m.Key+".converter", converter)
		}
	}
	// A port can hold more than activities, such as a custom type's conditions.
	for _, m := range p.compact.Members {
		isPlain := isChild(m.Value, m.Key) || m.Value.Is(jsontree.Array) &&
			!slices.ContainsFunc(m.Value.Items, func(item *jsontree.Node) bool { return !isChild(item, m.Key) })
		if !isPlain && m.Key != "start" && !hasFold(compactActivityKeys, m.Key) {
			properties.Set(m.Key, m.Value)
		}
	}
}

func (p *part) inSequence() bool { return p.parent != nil && p.parent.typeName() == "Elsa.Sequence" }

func previousInSequence(p *part) string {
	if p.inSequence() && p.index > 0 {
		return p.parent.children[p.index-1].id
	}
	return ""
}

// orderOfChildren lists the steps that a sequence has on both sides.
func (x *comparison) orderOfChildren(p *part, twins map[*part]*part) *jsontree.Node {
	order := jsontree.NewArray()
	for _, child := range p.children {
		if twin := twins[child]; child.inSequence() && twin != nil && twin.parent == twins[p] {
			order.Items = append(order.Items, jsontree.NewString(x.currentID(child)))
		}
	}
	return order
}

func (x *comparison) connectionChanges() (added, removed []Connection) {
	old, now := map[link]int{}, map[link]int{}
	each := func(parts []*part, visit func(link)) {
		for _, p := range parts {
			for _, l := range linksOf(p.compact) {
				visit(l)
			}
		}
	}
	each(x.oldParts, func(l link) { old[l.renamed(x.renames)]++ })
	added, removed = []Connection{}, []Connection{}
	each(x.newParts, func(l link) {
		if now[l]++; now[l] > old[l] {
			added = append(added, Connection{From: l.from, To: l.to, Port: l.port})
		}
	})
	each(x.oldParts, func(l link) {
		key := l.renamed(x.renames)
		if now[key]--; now[key] < 0 {
			removed = append(removed, Connection{From: l.from, To: l.to, Port: l.port})
		}
	})
	return added, removed
}

func only(object *jsontree.Node, keys []string) *jsontree.Node {
	return cmp.Or(entries(object, func(m jsontree.Member) bool { return slices.Contains(keys, m.Key) }), objectFor(4))
}

// valueChanges compares two objects member by member. The changes share no node with them.
func valueChanges(before, after *jsontree.Node) []ValueChange {
	var changes []ValueChange
	for _, m := range after.Fields() {
		if old := before.Get(m.Key); !old.Equal(m.Value) {
			changes = append(changes, ValueChange{Name: m.Key, Before: old.Clone(), After: m.Value.Clone()})
		}
	}
	for _, m := range before.Fields() {
		if after.Get(m.Key) == nil {
			changes = append(changes, ValueChange{Name: m.Key, Before: m.Value.Clone()})
		}
	}
	return changes
}

func declarationChanges(before, after *jsontree.Node) []ValueChange {
	unmatched := pool[string, *jsontree.Node]{}
	for _, declaration := range before.List() {
		unmatched.put(declaration.Get("name").Str(), declaration)
	}
	var changes []ValueChange
	for _, declaration := range after.List() {
		name := declaration.Get("name").Str()
		if old, _ := unmatched.take(name); !old.Equal(declaration) {
			changes = append(changes, ValueChange{Name: name, Before: old.Clone(), After: declaration.Clone()})
		}
	}
	for _, declaration := range before.List() {
		name := declaration.Get("name").Str()
		if old, ok := unmatched.take(name); ok {
			changes = append(changes, ValueChange{Name: name, Before: old.Clone()})
		}
	}
	return changes
}
