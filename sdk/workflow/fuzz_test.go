package workflow_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

const manyOperations = `{"operations": [
 {"op": "moveActivity", "activityId": "call", "parentId": "pick", "port": "cases[1].activity"},
 {"op": "insertActivity", "from": "fax", "to": "steps", "activity": {"id": "n", "type": "Elsa.Sequence", "activities": []}},
 {"op": "renameActivity", "activityId": "big", "newId": "small"}, {"op": "bindOutput", "activityId": "hook", "output": "routeData", "variable": "Key"},
 {"op": "addActivity", "parentId": "n", "port": "activities", "index": 0, "activity": {"type": "Elsa.End"}},
 {"op": "setInput", "activityId": "pick", "input": "cases", "value": [{"label": "A", "activity": {"id": "small", "type": "Elsa.WriteLine"}}]},
 {"op": "setProperty", "activityId": "n", "name": "customProperties", "value": {"a": 1}}, {"op": "setVariable", "name": "Count", "type": "Int32"},
 {"op": "replaceActivity", "activityId": "steps", "activity": {"id": "s", "type": "Elsa.If", "then": {"id": "set", "type": "Elsa.End"}}},
 {"op": "removeActivity", "activityId": "fax", "reconnect": true}, {"op": "connect", "from": "hook", "to": "s"}]}`

// checkDocument holds for any JSON that parses as a workflow, however wrong its insides.
func checkDocument(t *testing.T, data []byte, c *workflow.Catalog) {
	doc, err := workflow.Parse(data)
	if err != nil {
		return
	}
	_, _, _ = doc.Usages(), doc.Routes(), doc.Graph()
	workflow.Assess(nil, doc, c, nil)
	validate.Check(doc, validate.Env{Catalog: c})
	if diff := workflow.Compare(doc, doc.Clone(), c, nil); len(diff.Activities)+len(diff.AddedConnections)+len(diff.Variables) > 0 {
		t.Fatalf("%s differs from itself: %+v", data, diff)
	}
	// A read that is sent back may be refused, but must never change the workflow in silence.
	for _, draft := range []*jsontree.Node{doc.Compact(c), doc.Tree} {
		back, err := workflow.Edit(doc, workflow.Change{Draft: draft}, c)
		if err == nil && !workflow.HasErrors(back.Diagnostics) && !doc.Tree.Equal(back.Document.Tree) {
			t.Fatalf("sending back %s changed %v in %s", draft.JSON(), differences(doc.Tree, back.Document.Tree, "$"), data)
		}
	}
	edited, err := workflow.Edit(doc, workflow.Change{}, c)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(doc.Tree.JSON(), edited.Document.Tree.JSON()) || len(edited.Diagnostics) > 0 {
		t.Fatalf("an empty edit changed %v and found %v in %s", differences(doc.Tree, edited.Document.Tree, "$"), edited.Diagnostics, data)
	}
}

// checkChange holds for any change: it is refused, or gives a workflow with the same identity.
func checkChange(t *testing.T, data []byte, baseline *workflow.Document, c *workflow.Catalog) {
	var change workflow.Change
	if jsontree.Decode(data, &change) != nil {
		return
	}
	edited, err := workflow.Edit(baseline, change, c)
	if err != nil {
		return
	}
	if doc := mustDocument(t, string(edited.Document.Tree.JSON())); doc.DefinitionID() != baseline.DefinitionID() {
		t.Errorf("the definition id became %q", doc.DefinitionID())
	}
	for _, d := range append(validate.Check(edited.Document, validate.Env{Catalog: c}), edited.Diagnostics...) {
		edited.Locate(d)
	}
	workflow.Assess(baseline, edited.Document, c, edited.Renames)
}

// scrambled swaps a few values or keys of a tree for others from it, or for values of other kinds.
func scrambled(original *jsontree.Node, seed uint64) []byte {
	random, root := rand.New(rand.NewPCG(seed, 0)), original.Clone()
	var nodes []*jsontree.Node
	var keys []*string
	eachNode(root, func(n *jsontree.Node) {
		nodes = append(nodes, n)
		for i := range n.Members {
			keys = append(keys, &n.Members[i].Key)
		}
	})
	odd := []*jsontree.Node{{}, jsontree.NewInt(7), jsontree.NewString(""), jsontree.NewBool(false), jsontree.NewArray(), jsontree.NewObject()}
	for range 1 + random.IntN(3) {
		switch target := nodes[1+random.IntN(len(nodes)-1)]; random.IntN(3) {
		case 0:
			*target = *odd[random.IntN(len(odd))].Clone()
		case 1:
			*target = *nodes[random.IntN(len(nodes))].Clone()
		default:
			*keys[random.IntN(len(keys))] = *keys[random.IntN(len(keys))]
		}
	}
	return root.JSON()
}

func TestScrambledDocumentsAndChanges(t *testing.T) {
	baseline, c := awkward(t), sampleCatalog(t)
	documents := []*jsontree.Node{baseline.Tree, create(t, everyConstruct).Tree}
	changes := []*jsontree.Node{
		tree(t, manyOperations), tree(t, `{"draft": `+everyConstruct+`}`),
		jsontree.NewObject().Set("draft", baseline.Compact(c)), jsontree.NewObject().Set("draft", baseline.Tree),
	}
	cleanEdit(t, baseline, workflow.Change{Operations: changes[0].Get("operations").Items}, c)
	for seed := range uint64(500) {
		checkDocument(t, scrambled(documents[seed%2], seed), c)
		checkChange(t, scrambled(changes[seed%4], seed), baseline, c)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(awkward(f).Tree.JSON())
	f.Add([]byte(`{"root": {"type": "Elsa.Flowchart", "activities": [1, null, {"type": "T"}], "connections": [{}, 2], "variables": [3]}}`))
	f.Add([]byte(`{"root": {"id": "a", "type": "T", "text": "x", "inputs": {"id": "b", "type": "T"}, "cases": [{"k": 1, "K": 2}]}}`))
	c := sampleCatalog(f)
	f.Fuzz(func(t *testing.T, data []byte) { checkDocument(t, data, c) })
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte(`{"draft": ` + everyConstruct + `}`))
	f.Add([]byte(manyOperations))
	baseline, c := awkward(f), sampleCatalog(f)
	f.Fuzz(func(t *testing.T, data []byte) { checkChange(t, data, baseline, c) })
}

// FuzzScrambled reaches odd documents and changes that are still JSON, which changing bytes seldom does.
func FuzzScrambled(f *testing.F) {
	f.Add(uint64(0))
	baseline, other, c := awkward(f), create(f, everyConstruct), sampleCatalog(f)
	changes := []*jsontree.Node{tree(f, manyOperations), jsontree.NewObject().Set("draft", baseline.Compact(c))}
	f.Fuzz(func(t *testing.T, seed uint64) {
		checkDocument(t, scrambled([]*jsontree.Node{baseline.Tree, other.Tree}[seed%2], seed), c)
		checkChange(t, scrambled(changes[seed%2], seed), baseline, c)
	})
}
