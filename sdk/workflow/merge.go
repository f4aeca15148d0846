package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// merger writes a compact draft onto a document, in place. It rewrites a stored value
// only if the draft differs from how that value reads, which is what makes edits lossless.
// Operations change the compact form of the document and are then merged like a draft.
type merger struct {
	*reader
	doc     *Document
	edited  *Edited
	origins map[*jsontree.Node]origin // by compact activity
	// takenIDs holds the ids of activities and variables, stored or authored.
	takenIDs map[string]bool
	lastID   map[string]int // by prefix
	// scopes holds the variables of the workflow and of the containers being merged, by name.
	scopes []map[string]*jsontree.Node
	// intact holds the ids of the variables that have kept their name and type so far.
	intact map[string]bool
	// linkedBy holds the operation that made each new connection.
	linkedBy map[link]int
}

func newMerger(doc *Document, c *Catalog) *merger {
	return &merger{
		reader: newReader(doc, c), doc: doc, edited: &Edited{Document: doc, Renames: map[string]string{}},
		origins: map[*jsontree.Node]origin{}, takenIDs: map[string]bool{}, lastID: map[string]int{}, intact: map[string]bool{},
	}
}

// place is where a finding points, in Elsa's JSON.
type place struct{ path, activityID string }

func (p place) member(key string) place { return place{memberPath(p.path, key), p.activityID} }
func (p place) item(i int) place        { return place{itemPath(p.path, i), p.activityID} }

// maxFindings keeps a draft full of faults from flooding the result. One Error is enough to block it.
const maxFindings = 200

func (m *merger) fault(at place, code, suggestion, format string, args ...any) {
	if len(m.edited.Diagnostics) < maxFindings {
		m.edited.Diagnostics = append(m.edited.Diagnostics, Diagnostic{
			Code: code, Severity: Error, Message: fmt.Sprintf(format, args...), Suggestion: suggestion,
			Path: at.path, ActivityID: at.activityID, Subject: Subject{Text: at.path},
		})
	}
}

var kindNames = map[jsontree.Kind]string{
	jsontree.Bool: "true or false", jsontree.String: "a string", jsontree.Array: "an array", jsontree.Object: "an object",
}

// expect reports a value that is neither null nor of the given kind.
func (m *merger) expect(value *jsontree.Node, kind jsontree.Kind, at place) bool {
	spellsBool := kind == jsontree.Bool && hasFold([]string{"true", "false"}, value.Str())
	if kind == jsontree.Null || value.Is(jsontree.Null) || value.Is(kind) || spellsBool {
		return true
	}
	m.fault(at, "invalid-draft", "", "%s must be %s.", at.path[strings.LastIndexByte(at.path, '.')+1:], kindNames[kind])
	return false
}

func (m *merger) unknownKey(at place, key, owner string, known []string) {
	m.fault(at.member(key), "unknown-key", suggestKey(key, known), "%s has no key %q, so its value would be lost.", owner, key)
}

func (m *merger) allowKeys(object *jsontree.Node, at place, owner string, known []string) {
	for _, member := range object.Fields() {
		if !hasFold(known, member.Key) && !member.Value.Is(jsontree.Null) {
			m.unknownKey(at, member.Key, owner, known)
		}
	}
}

func suggestKey(key string, known []string) string {
	if closest := Closest(key, known); closest != "" {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	return "The keys are " + strings.Join(known, ", ") + "."
}

var compactWorkflowKeys = fieldKeys(workflowFields,
	"options", "variables", "inputs", "outputs", "activities", "connections", "start", "rootActivity")

// read returns the document in the compact form, with its root under rootActivity whatever its type.
func (m *merger) read(authored *jsontree.Node) *jsontree.Node {
	for _, tree := range []*jsontree.Node{m.doc.Tree.Get("root"), m.doc.Tree.Get("variables"), authored} {
		eachObject(tree, func(object *jsontree.Node) {
			if id := object.Get("id").Str(); id != "" {
				m.takenIDs[id] = true
			}
		})
	}
	return m.workflow(m.doc).Set("rootActivity", m.tree(m.doc.Tree.Get("root"), "root", m.origins))
}

func (m *merger) applyCompactDraft(draft *jsontree.Node) error {
	if isElsa2(draft) {
		return fmt.Errorf("%w; write the draft for Elsa 3", ErrElsa2)
	}
	if draft.Get("partial").True() {
		return errors.New("this is only part of a workflow, and sending it back would erase the rest; use operations")
	}
	stored := m.read(draft).Get("rootActivity")
	reusable := originPool{}
	m.release(stored, reusable)

	root := draft.Get("rootActivity")
	switch {
	case root.Is(jsontree.Null) && draft.Get("activities").Is(jsontree.Null):
		return errors.New(`the draft has no "activities"; a whole draft lists every activity, or holds one "rootActivity"`)
	case root.Is(jsontree.Null):
		root = m.flowchartOf(draft, stored)
	case !root.Get("type").Is(jsontree.String):
		return errors.New(`"rootActivity" must be an activity with a "type"`)
	case slices.ContainsFunc(flowchartKeys, func(key string) bool { return !isEmpty(draft.Get(key)) }):
		return errors.New(`the draft has both "rootActivity" and the "activities" or "connections" of a flowchart; keep one`)
	}
	m.adopt(root, reusable)
	for _, member := range m.lessIdentity(draft, compactWorkflowKeys) {
		m.unknownKey(place{path: "$"}, member.Key, "A draft", compactWorkflowKeys)
	}
	m.mergeWorkflow(draft.Set("rootActivity", root))
	return nil
}

// flowchartOf gathers the top level of a draft into a root activity, which is the stored one if that is a flowchart.
func (m *merger) flowchartOf(draft, stored *jsontree.Node) *jsontree.Node {
	root := stored
	if root.Get("type").Str() != flowchartType {
		root = jsontree.NewObject().Set("type", jsontree.NewString(flowchartType))
	}
	for _, key := range flowchartKeys {
		root.Delete(key)
		put(root, key, draft.Get(key))
	}
	return root
}

func (m *merger) mergeWorkflow(draft *jsontree.Node) {
	tree, at := m.doc.Tree, place{path: "$"}
	m.mergeFields(tree, draft, workflowFields, at)
	m.mergeOptions(draft.Get("options"), at.member("options"))
	for _, list := range declarationLists {
		m.mergeDeclarations(tree, draft, list.key, list.fields, at)
	}
	m.enterScope(tree)
	tree.Set("root", m.mergeActivity(draft.Get("rootActivity"), "$.root"))
}

// mergeFields reports whether it changed anything.
func (m *merger) mergeFields(stored, draft *jsontree.Node, fields []field, at place) (changed bool) {
	for _, f := range fields {
		wanted := draft.Get(f.key)
		omitted := wanted.Is(jsontree.Null)
		if omitted && (f.kept || f.detail) || wanted.Equal(f.read(stored)) || !m.expect(wanted, f.kind, at.member(f.key)) {
			continue
		}
		switch {
		case omitted:
		case f.kind == jsontree.Bool:
			wanted = jsontree.NewBool(wanted.True())
		case f.store != nil:
			wanted = f.store(wanted)
		}
		changed = true
		parents, key := f.path[:len(f.path)-1], f.path[len(f.path)-1]
		if isBlank(wanted) {
			unset(stored.Get(parents...), key)
			continue
		}
		owner := stored
		for _, parent := range parents {
			owner = ensure(owner, parent, jsontree.Object)
		}
		owner.Set(key, wanted)
	}
	return changed
}

func (m *merger) mergeOptions(wanted *jsontree.Node, at place) {
	for _, option := range wanted.Fields() {
		stored := m.doc.Tree.Get("options", option.Key)
		switch {
		case option.Value.Equal(stored):
		case hasFold(optionKeys[:2], option.Key):
			if m.expect(option.Value, jsontree.Bool, at.member(option.Key)) {
				wanted.Set(option.Key, jsontree.NewBool(option.Value.True()))
			}
		case hasFold(optionKeys, option.Key):
			m.expect(option.Value, jsontree.String, at.member(option.Key))
		case stored == nil:
			m.unknownKey(at, option.Key, "The options object", optionKeys)
		}
	}
	m.mergeEntries(m.doc.Tree, "options", wanted, showsOption, at)
}

// mergeEntries makes the shown members of a dictionary those wanted.
func (m *merger) mergeEntries(owner *jsontree.Node, key string, wanted *jsontree.Node, shows func(jsontree.Member) bool, at place) {
	if !m.expect(wanted, jsontree.Object, at) {
		return
	}
	for _, entry := range entries(owner.Get(key), shows).Fields() {
		if wanted.Get(entry.Key).Is(jsontree.Null) {
			unset(owner.Get(key), entry.Key)
		}
	}
	for _, entry := range wanted.Fields() {
		if !entry.Value.Is(jsontree.Null) && !entry.Value.Equal(owner.Get(key, entry.Key)) {
			ensure(owner, key, jsontree.Object).Set(entry.Key, entry.Value)
		}
	}
}

// pool hands out values by key, each once and in the order they came.
type pool[K comparable, V any] map[K][]V

func (p pool[K, V]) put(key K, value V) { p[key] = append(p[key], value) }

func (p pool[K, V]) take(key K) (value V, ok bool) {
	if queue := p[key]; len(queue) > 0 {
		p[key] = queue[1:]
		return queue[0], true
	}
	return value, false
}
