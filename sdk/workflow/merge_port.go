package workflow

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// mergePorts handles every key that is not one of compactActivityKeys.
func (m *merger) mergePorts(a *merging) {
	for _, port := range a.old.Members {
		if !hasFold(compactActivityKeys, port.Key) && isEmpty(a.draft.Get(port.Key)) {
			unset(a.stored, port.Key)
		}
	}
	for _, port := range a.draft.Members {
		key, at := lowerFirst(port.Key), a.at.member(port.Key)
		switch {
		case hasFold(compactActivityKeys, key) || port.Value.Is(jsontree.Null):
		case key == "omitted":
			m.fault(at, "incomplete-draft", "Use operations, which need no complete copy.",
				"This is only the outline of an activity; sending it back would erase the rest.")
		case key == "start" && a.typeName == flowchartType && !holdsChild(port.Value, key):
			if !port.Value.Equal(a.old.Get(key)) && m.expect(port.Value, jsontree.String, at) {
				a.stored.Set(key, port.Value)
			}
		case !a.hasPort(key, port.Value):
			m.strayKey(a, port.Key)
		case !isEmpty(port.Value):
			m.checkChildren(a, key, port.Value)
			a.stored.Set(key, m.mergeStructure(port.Value, a.stored.Get(key), key, false, at))
		}
	}
}

// hasPort trusts the author about types other than Elsa's, since descriptors leave out lists of children.
func (a *merging) hasPort(key string, value *jsontree.Node) bool {
	switch {
	case a.old.Get(key) != nil || a.descriptor.EmbeddedPort(key) != nil:
		return true
	case a.typeName == notFoundType: // Elsa would restore it without the child.
		return false
	case a.descriptor == nil || !strings.HasPrefix(a.typeName, "Elsa."):
		return holdsChild(value, key) || isChildList(key) && isEmpty(value)
	case key == "activities":
		return a.descriptor.IsContainer || slices.Contains([]string{flowchartType, "Elsa.Sequence", "Elsa.Parallel"}, a.typeName)
	default:
		return key == "branches" && a.typeName == "Elsa.Fork"
	}
}

func (m *merger) strayKey(a *merging, key string) {
	switch at := a.at.member(key); {
	case a.descriptor.Input(key) != nil:
		m.fault(at, "misplaced-input", `Move it into "inputs".`, "%q is an input of %s.", key, a.typeName)
	case a.descriptor.Output(key) != nil:
		m.fault(at, "misplaced-input", `Move it into "outputs".`, "%q is an output of %s.", key, a.typeName)
	default:
		m.unknownKey(a.at, key, "An activity of type "+a.typeName, slices.Concat(compactActivityKeys, a.descriptor.EmbeddedKeys()))
	}
}

// checkChildren reports what is no activity in a port, unless the port was like that before.
func (m *merger) checkChildren(a *merging, key string, value *jsontree.Node) {
	const example = `Write the whole activity in place: {"id": "log", "type": "Elsa.WriteLine", "inputs": {...}}.`
	notChild := func(n *jsontree.Node) bool { return !isChild(n, key) }
	old, at := a.old.Get(key), a.at.member(key)
	switch {
	case !isChildList(key):
		if notChild(value) && a.descriptor.EmbeddedPort(key) != nil && (old == nil || !notChild(old)) {
			m.fault(at, "invalid-draft", example+" Put several in an Elsa.Sequence.", "%s must be one activity with a type.", key)
		}
	case value.Is(jsontree.Array):
		if i := slices.IndexFunc(value.Items, notChild); i >= 0 && !slices.ContainsFunc(old.List(), notChild) {
			m.fault(at.item(i), "invalid-draft", example, "An entry of %s is not an activity with a type.", key)
		}
	case old == nil || old.Is(jsontree.Array):
		m.expect(value, jsontree.Array, at)
	}
}

// entryKeys are the keys of an entry in each of the lists that Elsa's own types have.
var entryKeys = map[[2]string][]string{
	{"Elsa.Switch", "cases"}:                        {"label", "condition", "activity"},
	{"Elsa.FlowSwitch", "cases"}:                    {"label", "condition"},
	{"Elsa.SendHttpRequest", "expectedStatusCodes"}: {"statusCode", "activity"},
	{"Elsa.StateMachine", "states"}:                 {"name", "entry", "exit"},
	{"Elsa.StateMachine", "transitions"}:            {"name", "displayName", "from", "to", "trigger", "condition", "action"},
}

// mergeCases converts an input that is one of structuredKeys, and reports what is new in it and Elsa would ignore.
func (m *merger) mergeCases(a *merging, key string, draft *jsontree.Node, at place) *jsontree.Node {
	stored := a.stored.Get(key)
	if known := slices.Clone(entryKeys[[2]string{a.typeName, key}]); known != nil {
		for _, entry := range stored.List() {
			for _, member := range entry.Fields() {
				if !hasFold(known, member.Key) {
					known = append(known, member.Key)
				}
			}
		}
		for i, entry := range draft.List() {
			if !isChild(entry, key) || !slices.Contains(stored.List(), m.origins[entry].stored) {
				m.allowKeys(entry, at.item(i), "An entry of "+key+" of "+a.typeName, known)
			}
		}
	} else if isEmpty(stored) && a.descriptor != nil && a.descriptor.Input(key) == nil && strings.HasPrefix(a.typeName, "Elsa.") {
		m.fault(at, "unknown-input", "", "%s has no input %q.", a.typeName, key)
	}
	return m.mergeStructure(draft, stored, key, key == "transitions", at)
}

// mergeStructure converts a port or a list of cases. Stored is what stood in the same place, if anything.
func (m *merger) mergeStructure(draft, stored *jsontree.Node, key string, wrapsConditions bool, at place) *jsontree.Node {
	switch {
	case hasFold(opaqueKeys, key):
		if stored != nil && draft.Equal(stored) {
			return stored
		}
		return draft
	case isChild(draft, key):
		return m.mergeActivity(draft, at.path)
	case strings.EqualFold(key, "condition"):
		return m.mergeCondition(draft, stored, wrapsConditions, at)
	}
	merged := &jsontree.Node{Kind: draft.Kind, Text: draft.Text}
	for i, item := range draft.Items {
		var old *jsontree.Node
		if i < len(stored.List()) {
			old = stored.Items[i]
		}
		merged.Items = append(merged.Items, m.mergeStructure(item, old, key, wrapsConditions, at.item(i)))
	}
	// Members keep the stored order and spelling, which a client may have lost. New ones go last.
	unmerged := slices.Clone(draft.Members)
	merge := func(member jsontree.Member, old *jsontree.Node) {
		member.Value = m.mergeStructure(member.Value, old, member.Key, wrapsConditions, at.member(member.Key))
		merged.Members = append(merged.Members, member)
	}
	for _, old := range stored.Fields() {
		if i := slices.IndexFunc(unmerged, func(m jsontree.Member) bool { return strings.EqualFold(m.Key, old.Key) }); i >= 0 {
			merge(jsontree.Member{Key: old.Key, Value: unmerged[i].Value}, old.Value)
			unmerged = slices.Delete(unmerged, i, i+1)
		}
	}
	for _, member := range unmerged {
		merge(member, nil)
	}
	return merged
}
