package workflow

import (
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
		if a.typeName == notFoundType {
			m.renameOriginal(a, id)
		}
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
	stored := objectFor(8).Set("id", a.draft.Get("id")).Set("type", a.draft.Get("type")).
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
