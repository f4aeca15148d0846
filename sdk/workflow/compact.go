package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	// flowchartKeys are those of a root flowchart that the compact form writes at its top level.
	flowchartKeys = []string{"start", "activities", "connections"}
	// constructionKeys tie a workflow used as an activity to one of its versions.
	constructionKeys = []string{"workflowDefinitionVersionId", "latestAvailablePublishedVersion", "latestAvailablePublishedVersionId"}
	notFoundKeys     = []string{"missingTypeName", "missingTypeVersion", originalKey}
	// parkedKeys, in a flowchart's customProperties, hold the connections that leave activities which are not installed.
	parkedKeys = []string{"notFoundConnections", "NotFoundConnectionsKey"}
)

// Compact returns the workflow in the form that models read and write. It leaves out
// layout, defaults and bookkeeping, all of which Edit keeps. It shares no node with d.
func (d *Document) Compact(c *Catalog) *jsontree.Node {
	r := newReader(d, c)
	draft := r.workflow(d)
	root := r.tree(d.Tree.Get("root"), "root", nil)
	if root.Get("type").Str() != flowchartType || root.Get("variables") != nil {
		return draft.Set("rootActivity", root).Clone()
	}
	for _, key := range flowchartKeys {
		put(draft, key, root.Get(key))
	}
	ensure(draft, "activities", jsontree.Array)
	return draft.Clone()
}

// CompactParts returns each activity in the compact form, in document order. In
// place of a child stands {id, type, "omitted": true}, which Edit refuses.
func (d *Document) CompactParts(c *Catalog) []*jsontree.Node {
	var activities []*jsontree.Node
	for _, p := range newReader(d, c).parts(d) {
		activities = append(activities, p.compact.Clone())
	}
	return activities
}

// reader turns Elsa's JSON into the compact form. What it returns shares nodes with what it reads.
type reader struct {
	catalog       *Catalog
	variableNames map[string]string // by id
	details       bool
}

// childFunc gives the compact form of a child. The id is made up from the child's place if it has none.
type childFunc func(stored *jsontree.Node, id, slot string) *jsontree.Node

func newReader(d *Document, c *Catalog) *reader {
	r := &reader{catalog: c, variableNames: map[string]string{}}
	for _, v := range d.Variables() {
		r.variableNames[v.Get("id").Str()] = v.Get("name").Str()
	}
	return r
}

// workflow reads everything but the root.
func (r *reader) workflow(d *Document) *jsontree.Node {
	draft := r.fields(jsontree.NewObject(), d.Tree, workflowFields)
	put(draft, "options", entries(d.Tree.Get("options"), showsOption))
	for _, list := range declarationLists {
		put(draft, list.key, r.declarations(d.Tree.Get(list.key), list.fields))
	}
	return draft
}

func (r *reader) fields(into, stored *jsontree.Node, fields []field) *jsontree.Node {
	for _, f := range fields {
		if r.details || !f.detail {
			put(into, f.key, f.read(stored))
		}
	}
	return into
}

func (r *reader) declarations(stored *jsontree.Node, fields []field) *jsontree.Node {
	if len(stored.List()) == 0 {
		return nil
	}
	list := jsontree.NewArray()
	for _, declaration := range stored.Items {
		list.Items = append(list.Items, r.fields(jsontree.NewObject(), declaration, fields))
	}
	return list
}

// entries returns the members of a dictionary that the compact form shows, or nil if there are none.
func entries(stored *jsontree.Node, shows func(jsontree.Member) bool) *jsontree.Node {
	if !slices.ContainsFunc(stored.Fields(), shows) {
		return nil
	}
	hides := func(m jsontree.Member) bool { return !shows(m) }
	return &jsontree.Node{Kind: jsontree.Object, Members: slices.DeleteFunc(slices.Clone(stored.Members), hides)}
}

func showsOption(m jsontree.Member) bool { return !isBlank(m.Value) }

func showsCustomProperty(m jsontree.Member) bool {
	return !isEmpty(m.Value) && !hasFold(activityFlags, m.Key) && !hasFold(parkedKeys, m.Key) && !strings.EqualFold(m.Key, "source")
}

// origin is the stored activity behind a compact one.
type origin struct {
	stored *jsontree.Node
	id     string
}

// tree reads an activity with all its descendants, and notes their origins unless that map is nil.
func (r *reader) tree(stored *jsontree.Node, id string, origins map[*jsontree.Node]origin) *jsontree.Node {
	id = cmp.Or(stored.Get("id").Str(), id)
	compact := r.activity(stored, id, func(child *jsontree.Node, id, _ string) *jsontree.Node { return r.tree(child, id, origins) })
	if origins != nil {
		origins[compact] = origin{stored, id}
	}
	return compact
}

// part is one activity, with stubs for its children.
type part struct {
	origin
	compact  *jsontree.Node
	parent   *part
	slot     string // within the parent, such as then or activities[2]
	index    int    // among the parent's children
	children []*part
}

func (r *reader) parts(d *Document) []*part {
	var all []*part
	var read func(p *part)
	read = func(p *part) {
		all = append(all, p)
		p.compact = r.activity(p.stored, p.id, func(stored *jsontree.Node, id, slot string) *jsontree.Node {
			child := &part{origin: origin{stored, id}, parent: p, slot: slot, index: len(p.children)}
			p.children = append(p.children, child)
			read(child)
			return stub(stored, id, slot)
		})
	}
	root := d.Tree.Get("root")
	read(&part{origin: origin{root, cmp.Or(root.Get("id").Str(), "root")}})
	return all
}

func stub(stored *jsontree.Node, id, _ string) *jsontree.Node {
	return objectFor(3).Set("id", jsontree.NewString(id)).Set("type", stored.Get("type")).Set("omitted", jsontree.NewBool(true))
}

func (r *reader) activity(stored *jsontree.Node, id string, child childFunc) *jsontree.Node {
	typeName := stored.Get("type").Str()
	compact := objectFor(4).Set("id", jsontree.NewString(id)).Set("type", stored.Get("type"))
	if version := stored.Get("version").Int(); version > 0 && version != highestVersion(r.catalog, typeName) {
		compact.Set("version", jsontree.NewInt(version))
	}
	if typeName == notFoundType {
		put(compact, "missingType", stored.Get("missingTypeName"))
	}
	r.fields(compact, stored, activityFields)
	for _, key := range activityFlags {
		if flag(stored, key) {
			compact.Set(key, jsontree.NewBool(true))
		}
	}
	put(compact, "customProperties", entries(stored.Get("customProperties"), showsCustomProperty))
	put(compact, "variables", r.declarations(stored.Get("variables"), variableFields))

	inputs, outputs, ports := jsontree.NewObject(), jsontree.NewObject(), jsontree.NewObject()
	for _, m := range stored.Fields() {
		key := lowerFirst(m.Key)
		switch {
		case isEmpty(m.Value) || isHousekeeping(m) || isHidden(typeName, m):
		case isStructured(m):
			inputs.Set(key, r.structure(m.Value, key, id, key, child))
		case isChildList(key) && m.Value.Is(jsontree.Array), holdsChild(m.Value, key):
			ports.Set(key, r.structure(m.Value, key, id, key, child))
		case key == "start" && typeName == flowchartType:
			ports.Set(key, m.Value)
		case bindingTarget(m.Value) != "":
			outputs.Set(key, jsontree.NewString(r.variableName(bindingTarget(m.Value))))
		default:
			if value := r.input(m.Value); !value.Is(jsontree.Null) {
				inputs.Set(key, value)
			}
		}
	}
	put(compact, "inputs", inputs)
	put(compact, "outputs", outputs)
	compact.Members = append(compact.Members, ports.Members...)
	put(compact, "connections", compactConnections(stored))
	return compact
}

func highestVersion(c *Catalog, typeName string) int {
	if d := c.Find(typeName, 0); d != nil {
		return d.Version
	}
	return 1
}

// isHidden recognises notes, bookkeeping, the outcome switches that are off,
// and a port whose name the compact form needs for itself.
func isHidden(typeName string, m jsontree.Member) bool {
	switch {
	case strings.HasPrefix(m.Key, "_"):
		return !holdsChild(m.Value, m.Key)
	case strings.HasSuffix(m.Key, "Outcome"):
		return isBlank(m.Value)
	case hasFold(compactActivityKeys, m.Key) || strings.EqualFold(m.Key, "omitted"):
		return holdsChild(m.Value, m.Key)
	default:
		return hasFold(constructionKeys, m.Key) || typeName == notFoundType && hasFold(notFoundKeys, m.Key)
	}
}

// structure copies a port or a list of cases, converting the activities and conditions in it.
func (r *reader) structure(stored *jsontree.Node, key, parentID, slot string, child childFunc) *jsontree.Node {
	switch {
	case hasFold(opaqueKeys, key):
		return stored
	case isChild(stored, key):
		id := stored.Get("id").Str()
		if id == "" {
			id = parentID + "/" + slot
		}
		return child(stored, id, slot)
	case strings.EqualFold(key, "condition"):
		return r.condition(stored)
	}
	copied := &jsontree.Node{Kind: stored.Kind, Text: stored.Text}
	for i, item := range stored.Items {
		copied.Items = append(copied.Items, r.structure(item, key, parentID, itemPath(slot, i), child))
	}
	for _, m := range stored.Members {
		value := r.structure(m.Value, m.Key, parentID, memberPath(slot, m.Key), child)
		copied.Members = append(copied.Members, jsontree.Member{Key: lowerFirst(m.Key), Value: value})
	}
	return copied
}
