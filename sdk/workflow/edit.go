package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Edited is the outcome of a Change.
type Edited struct {
	Document *Document
	// Renames maps an activity's id in the baseline to its new one.
	Renames map[string]string
	// Diagnostics are faults in what the author wrote that Document cannot show. An Error's path is as Locate gives it.
	Diagnostics []Diagnostic

	// These serve Locate.
	compactDraft *jsontree.Node
	touches      map[string][]touch // by activity id
	connectedBy  map[string]int     // the path of a new connection -> its operation
}

// Edit applies a change to a copy of baseline, or with a nil baseline makes a new workflow.
//
// Whatever the change does not mention keeps its bytes, and so do the fields that
// identify the version. Faults that a validator can find are left in the document.
// Edit fails only if it can give no document; a failed operation is an *OperationError.
func Edit(baseline *Document, change Change, c *Catalog) (*Edited, error) {
	if err := change.check(baseline == nil); err != nil {
		return nil, err
	}
	doc := newDocument()
	if baseline != nil {
		doc = baseline.Clone()
	}
	before := takeSnapshot(doc)
	m := newMerger(doc, c)
	var err error
	switch {
	case change.Draft.Is(jsontree.Null):
		err = m.applyOperations(change.Operations)
	case change.Draft.Get("root").Is(jsontree.Null):
		m.edited.compactDraft = change.Draft
		err = m.applyCompactDraft(change.Draft.Clone())
	default:
		before.keepsPositions = true
		err = m.applyElsaDraft(change.Draft.Clone())
	}
	if err != nil {
		return nil, err
	}
	if depth := depthOf(doc.Tree); depth > maxDepth && (baseline == nil || depth > depthOf(baseline.Tree)) {
		return nil, fmt.Errorf("the workflow would be nested %d levels deep and Elsa reads at most %d; use a flowchart in place of nesting", depth, maxDepth)
	}
	activities := doc.Activities()
	if len(activities) > max(MaxActivities, before.count) {
		return nil, fmt.Errorf("the workflow would have %d activities and the limit is %d; split it into workflows that call each other",
			len(activities), MaxActivities)
	}
	before.follow(m.edited.Renames)
	before.refreshNodeIDs(activities)
	for _, a := range activities {
		if a.Type == flowchartType {
			layOut(a, before.needsPlace)
		}
	}
	m.warnOfRenamedIDs(activities)
	for i, d := range m.edited.Diagnostics {
		if d.Severity == Error {
			m.edited.Diagnostics[i].Path = m.edited.Locate(d)
		}
	}
	return m.edited, nil
}

func (c Change) check(creates bool) error {
	hasDraft := !c.Draft.Is(jsontree.Null)
	switch {
	case hasDraft && len(c.Operations) > 0:
		return errors.New("send either a draft or operations, not both")
	case hasDraft && !c.Draft.Is(jsontree.Object):
		return errors.New("the draft must be a JSON object")
	case creates && !hasDraft && len(c.Operations) == 0:
		return errors.New("a new workflow needs a draft")
	case len(c.Operations) > MaxOperations:
		return fmt.Errorf("there are %d operations and the limit is %d; send a whole draft instead", len(c.Operations), MaxOperations)
	}
	widest := 0
	eachObject(jsontree.NewArray(c.Draft, jsontree.NewArray(c.Operations...)), func(object *jsontree.Node) {
		widest = max(widest, len(object.Members))
	})
	if widest > maxMembers {
		return fmt.Errorf("an object has %d properties and the limit is %d; write large data as JSON in a string", widest, maxMembers)
	}
	return nil
}

func eachObject(n *jsontree.Node, visit func(*jsontree.Node)) {
	if n.Is(jsontree.Object) {
		visit(n)
	}
	for _, item := range n.List() {
		eachObject(item, visit)
	}
	for _, m := range n.Fields() {
		eachObject(m.Value, visit)
	}
}

func depthOf(n *jsontree.Node) (depth int) {
	if !n.Is(jsontree.Object) && !n.Is(jsontree.Array) {
		return 0
	}
	for _, item := range n.Items {
		depth = max(depth, depthOf(item))
	}
	for _, m := range n.Members {
		depth = max(depth, depthOf(m.Value))
	}
	return depth + 1
}

var emptyWorkflow, _ = jsontree.Parse([]byte(`{"name": "", "toolVersion": "3.0.0.0",
	"variables": [], "inputs": [], "outputs": [], "outcomes": [], "customProperties": {},
	"options": {"autoUpdateConsumingWorkflows": false},
	"root": {"id": "Flowchart1", "type": "Elsa.Flowchart", "version": 1, "customProperties": {}, "metadata": {},
		"activities": [], "connections": []}}`))

func newDocument() *Document { return &Document{Tree: emptyWorkflow.Clone()} }

// snapshot remembers where the activities stood before an edit.
type snapshot struct {
	count     int
	positions map[[2]string]bool // parent's id and id -> whether it had a position
	chains    map[*jsontree.Node]string
	// keepsPositions says that positions come from the author and not from the baseline.
	keepsPositions bool
}

func takeSnapshot(doc *Document) *snapshot {
	activities := doc.Activities()
	s := &snapshot{count: len(activities), positions: map[[2]string]bool{}, chains: map[*jsontree.Node]string{}}
	for _, a := range activities {
		if a.Parent != nil {
			key := [2]string{a.Parent.ID, a.ID}
			had, twin := s.positions[key]
			s.positions[key] = a.position() != nil && (had || !twin)
		}
		if a.Node.Get("nodeId").Str() != "" {
			s.chains[a.Node] = a.chain()
		}
	}
	return s
}

// chain is the part of a nodeId that follows the workflow's own name.
func (a *Activity) chain() string {
	if a == nil {
		return ""
	}
	return a.Parent.chain() + ":" + a.ID
}

// refreshNodeIDs corrects the nodeId of what was renamed or moved. Elsa gives new activities theirs.
func (s *snapshot) refreshNodeIDs(activities []*Activity) {
	for _, a := range activities {
		if old, ok := s.chains[a.Node]; ok && old != a.chain() {
			workflow, _, _ := strings.Cut(a.Node.Get("nodeId").Str(), ":")
			a.Node.Set("nodeId", jsontree.NewString(workflow+a.chain()))
		}
	}
}

// follow re-keys the snapshot by the ids that activities have after the edit.
func (s *snapshot) follow(renames map[string]string) {
	if len(renames) == 0 {
		return
	}
	positions := make(map[[2]string]bool, len(s.positions))
	for key, had := range s.positions {
		positions[[2]string{cmp.Or(renames[key[0]], key[0]), cmp.Or(renames[key[1]], key[1])}] = had
	}
	s.positions = positions
}

// needsPlace reports whether an activity is new to its flowchart. One that never had a position is left without.
func (s *snapshot) needsPlace(a *Activity) bool {
	hadPosition, wasHere := s.positions[[2]string{a.Parent.ID, a.ID}]
	if a.position() == nil {
		return hadPosition || !wasHere
	}
	return !wasHere && !s.keepsPositions
}

// warnOfRenamedIDs finds scripts that quote an id which is gone, as in getOutputFrom("id").
func (m *merger) warnOfRenamedIDs(activities []*Activity) {
	if len(m.edited.Renames) == 0 {
		return
	}
	for _, a := range activities {
		for _, e := range a.Expressions() {
			if !e.isCode() {
				continue
			}
			for quoted := range strings.FieldsFuncSeq(e.Value.Str(), func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
				if renamed := m.edited.Renames[quoted]; renamed != "" {
					m.edited.Diagnostics = append(m.edited.Diagnostics, Diagnostic{
						Code: "renamed-in-script", Severity: Warning, Path: e.Path, ActivityID: a.ID, Subject: Subject{Text: quoted},
						Message:    fmt.Sprintf("The script quotes %q, the former id of activity %q.", quoted, renamed),
						Suggestion: "If it means that activity, change the script as well.",
					})
					break
				}
			}
		}
	}
}
