package workflow_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

type rectangle struct{ x, y, width, height float64 }

func rectangleOf(activity *jsontree.Node) rectangle {
	number := func(keys ...string) float64 {
		f, _ := strconv.ParseFloat(activity.Get("metadata", "designer").Get(keys...).Str(), 64)
		return f
	}
	return rectangle{number("position", "x"), number("position", "y"), max(number("size", "width"), 1), max(number("size", "height"), 1)}
}

func (r rectangle) covers(o rectangle) bool {
	return r.x < o.x+o.width && o.x < r.x+r.width && r.y < o.y+o.height && o.y < r.y+r.height
}

func checkNoOverlap(t *testing.T, doc *workflow.Document) {
	t.Helper()
	for _, parent := range doc.Activities() {
		for i, a := range parent.Children {
			for _, b := range parent.Children[:i] {
				if parent.Type == "Elsa.Flowchart" && rectangleOf(a.Node).covers(rectangleOf(b.Node)) {
					t.Errorf("%s covers %s", a.ID, b.ID)
				}
			}
		}
	}
}

func TestANewFlowchartRunsLeftToRight(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var activities, connections []string
		for _, i := range random.Perm(30) {
			activities = append(activities, fmt.Sprintf(`{"id": "a%d", "type": "Elsa.End"}`, i))
			for range min(i, random.IntN(3)) {
				connections = append(connections, fmt.Sprintf(`{"from": "a%d", "to": "a%d"}`, random.IntN(i), i))
			}
		}
		doc := create(t, `{"activities": [`+strings.Join(activities, ",")+`], "connections": [`+strings.Join(connections, ",")+`]}`)
		checkNoOverlap(t, doc)
		for _, c := range doc.Graph().Connections {
			if from, to := rectangleOf(at(doc, c.From)), rectangleOf(at(doc, c.To)); from.x+from.width >= to.x {
				t.Errorf("seed %d: %s is not left of %s", seed, c.From, c.To)
			}
		}
	}
}

func TestALoopIsLaidOutInLine(t *testing.T) {
	doc := create(t, `{"activities": [{"id": "a", "type": "Elsa.End"}, {"id": "b", "type": "Elsa.End"}, {"id": "c", "type": "Elsa.End"}],
	 "connections": [{"from": "a", "to": "b"}, {"from": "b", "to": "c"}, {"from": "c", "to": "b"}, {"from": "c", "to": "a"}]}`)
	checkValues(t, doc, map[string]string{
		"a.metadata.designer.position": `{"x": 0, "y": 0}`, "b.metadata.designer.position": `{"x": 320, "y": 0}`,
		"c.metadata.designer.position": `{"x": 640, "y": 0}`,
	})
}

func TestAnInsertedActivityMovesAndCoversNoOther(t *testing.T) {
	eachWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		for _, link := range doc.Graph().Connections {
			op := fmt.Sprintf(`{"op": "insertActivity", "from": %q, "to": %q, "port": %q, "activity": {"id": "new", "type": "Elsa.End"}}`,
				link.From, link.To, link.Port)
			edited := cleanEdit(t, doc, operations(t, op), c).Document
			added := rectangleOf(at(edited, "new"))
			for _, a := range doc.Activities()[1:] {
				if !a.Node.Get("metadata").Equal(at(edited, a.ID+".metadata")) {
					t.Errorf("%s was moved", a.ID)
				}
				if isSibling := strings.HasPrefix(link.Path, a.Parent.Path+".connections"); isSibling && added.covers(rectangleOf(a.Node)) {
					t.Errorf("%s is covered", a.ID)
				}
			}
		}
	})
}
