package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// originPool holds stored activities that authored ones with the same id may continue.
type originPool = pool[string, origin]

// release offers the origins of a compact activity and its descendants for reuse.
func (m *merger) release(activity *jsontree.Node, reusable originPool) {
	if from, ok := m.origins[activity]; ok {
		reusable.put(activity.Get("id").Str(), from)
		delete(m.origins, activity)
	}
	eachChild(activity, func(child, _ *jsontree.Node) { m.release(child, reusable) })
}

// adopt readies an authored activity and its descendants for merging: each gets an id and, if it can, an origin.
func (m *merger) adopt(activity *jsontree.Node, reusable originPool) {
	m.giveID(activity)
	if from, ok := reusable.take(activity.Get("id").Str()); ok {
		m.origins[activity] = from
	}
	d := m.catalog.Resolve(activity.Get("type").Str(), activity.Get("version").Int())
	for _, member := range slices.Clone(activity.Members) {
		switch {
		case isStructured(member) && activity.Get("inputs", member.Key) == nil && (isEmpty(activity.Get("inputs")) || activity.Get("inputs").Is(jsontree.Object)):
			ensure(activity, "inputs", jsontree.Object).Set(member.Key, member.Value)
			activity.Delete(member.Key)
		case d.EmbeddedPort(member.Key) != nil && member.Value.Get("type").Is(jsontree.String):
			m.giveID(member.Value)
		}
	}
	eachChild(activity, func(child, _ *jsontree.Node) { m.adopt(child, reusable) })
}

// giveID names an activity without an id as Studio would: WriteLine1, WriteLine2.
func (m *merger) giveID(activity *jsontree.Node) {
	id := activity.Get("id").Str()
	if id == "" {
		typeName := activity.Get("type").Str()
		prefix := typeName[strings.LastIndexByte(typeName, '.')+1:]
		for id == "" || m.takenIDs[id] {
			m.lastID[prefix]++
			id = prefix + strconv.Itoa(m.lastID[prefix])
		}
		m.takenIDs[id] = true
	}
	activity.Set("id", jsontree.NewString(id))
}

// merging is one activity on its way from the compact form into Elsa's JSON.
type merging struct {
	draft, stored *jsontree.Node
	old           *jsontree.Node // how stored read before the merge, with stubs for children
	typeName      string
	descriptor    *Descriptor // nil for a type that is not installed
	at            place
}

func (m *merger) mergeActivity(draft *jsontree.Node, path string) *jsontree.Node {
	id, from := draft.Get("id").Str(), m.origins[draft]
	a := &merging{draft: draft, stored: from.stored, typeName: draft.Get("type").Str(), at: place{path, id}}
	renamed := from.stored != nil && from.id != id
	if renamed {
		m.edited.Renames[from.id] = id
	}
	switch {
	case from.stored == nil || from.stored.Get("type").Str() != a.typeName:
		a.stored = m.newActivity(a, from.stored)
	case renamed:
		setID(a.stored, from.id, id)
	}
	a.old = m.activity(a.stored, id, stub)
	m.mergeVersion(a)
	a.descriptor = m.catalog.Resolve(a.typeName, a.stored.Get("version").Int())
	parked := parkedConnections(a.stored)

	m.mergeFields(a.stored, draft, activityFields, a.at)
	m.mergeEntries(a.stored, "customProperties", draft.Get("customProperties"), showsCustomProperty, a.at.member("customProperties"))
	for _, key := range activityFlags {
		if wanted := flag(draft, key); m.expect(draft.Get(key), jsontree.Bool, a.at.member(key)) && wanted != flag(a.stored, key) {
			setFlag(a.stored, key, wanted)
		}
	}
	m.mergeDeclarations(a.stored, draft, "variables", variableFields, a.at)
	defer m.enterScope(a.stored)()
	m.mergeInputs(a)
	m.mergeOutputs(a)
	m.mergePorts(a)
	m.mergeConnections(a, parked)
	return a.stored
}

// newActivity keeps only the place on the canvas of the activity that it replaces, if any.
func (m *merger) newActivity(a *merging, replaced *jsontree.Node) *jsontree.Node {
	stored := jsontree.NewObject().Set("id", a.draft.Get("id")).Set("type", a.draft.Get("type")).
		Set("version", jsontree.NewInt(highestVersion(m.catalog, a.typeName))).
		Set("customProperties", jsontree.NewObject().Set("canStartWorkflow", jsontree.NewBool(false))).
		Set("metadata", jsontree.NewObject())
	put(stored.Get("metadata"), "designer", replaced.Get("metadata", "designer"))
	construct(stored, m.catalog.Find(a.typeName, 0))
	switch a.typeName {
	case flowchartType:
		stored.Set("activities", jsontree.NewArray()).Set("connections", jsontree.NewArray())
	case notFoundType:
		m.fault(a.at.member("type"), "invalid-draft", "Keep its id, or use an installed type.",
			"%s only stands in for an existing activity whose type is not installed.", notFoundType)
	}
	return stored
}

func construct(stored *jsontree.Node, d *Descriptor) {
	if d != nil {
		for _, property := range d.ConstructionProperties.Fields() {
			stored.Set(lowerFirst(property.Key), property.Value.Clone())
		}
	}
}

// setID also renames the memory that Elsa names after the activity, as in "id:input-0".
func setID(stored *jsontree.Node, oldID, id string) {
	stored.Set("id", jsontree.NewString(id))
	for _, member := range stored.Members {
		reference := member.Value.Get("memoryReference")
		if slot, ok := strings.CutPrefix(reference.Get("id").Str(), oldID+":"); ok {
			reference.Set("id", jsontree.NewString(id+":"+slot))
		}
	}
}

func (m *merger) mergeVersion(a *merging) {
	wanted := a.draft.Get("version")
	switch version := wanted.Int(); {
	case wanted.Is(jsontree.Null):
	case version < 1:
		m.fault(a.at.member("version"), "invalid-draft", "Leave it out to get the highest.", "version must be a whole number from 1.")
	case version != a.stored.Get("version").Int():
		construct(a.stored.Set("version", jsontree.NewInt(version)), m.catalog.Find(a.typeName, version))
	}
}

func setFlag(stored *jsontree.Node, key string, on bool) {
	properties := ensure(stored, "customProperties", jsontree.Object).Set(key, jsontree.NewBool(on))
	for _, owner := range []*jsontree.Node{stored, properties} {
		for i, member := range owner.Members {
			if strings.EqualFold(member.Key, key) {
				owner.Members[i].Value = jsontree.NewBool(on)
			}
		}
	}
}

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
		known := slices.Clone(compactActivityKeys)
		if a.descriptor != nil {
			for _, port := range a.descriptor.Ports {
				if port.Type == PortEmbedded {
					known = append(known, port.Key())
				}
			}
		}
		m.unknownKey(a.at, key, "An activity of type "+a.typeName, known)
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
	for _, member := range draft.Members {
		if i := stored.Index(member.Key); i >= 0 {
			member.Key = stored.Members[i].Key
		}
		member.Value = m.mergeStructure(member.Value, stored.Get(member.Key), member.Key, wrapsConditions, at.member(member.Key))
		merged.Members = append(merged.Members, member)
	}
	// A client may have reordered the keys. New ones, at index -1, go last.
	slices.SortStableFunc(merged.Members, func(a, b jsontree.Member) int {
		return cmp.Compare(uint(stored.Index(a.Key)), uint(stored.Index(b.Key)))
	})
	return merged
}
