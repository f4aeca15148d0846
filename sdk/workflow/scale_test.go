package workflow_test

import (
	"fmt"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// chain returns a compact draft of n activities in a row.
func chain(n int) *jsontree.Node {
	text := jsontree.NewString
	activities, connections := jsontree.NewArray(), jsontree.NewArray()
	for i := range n {
		id := fmt.Sprint("a", i)
		script := jsontree.NewObject().Set("syntax", text("JavaScript")).Set("expression", text("'step ' + "+id))
		activities.Items = append(activities.Items,
			jsontree.NewObject().Set("id", text(id)).Set("type", text("Elsa.WriteLine")).Set("inputs", jsontree.NewObject().Set("text", script)))
		if i > 0 {
			connections.Items = append(connections.Items, jsontree.NewObject().Set("from", text(fmt.Sprint("a", i-1))).Set("to", text(id)))
		}
	}
	return jsontree.NewObject().Set("name", text("Chain")).Set("activities", activities).Set("connections", connections)
}

func BenchmarkDocument(b *testing.B) {
	c := sampleCatalog(b)
	for _, n := range []int{100, 1000} {
		draft, fan := chain(n), chain(n)
		for _, connection := range fan.Get("connections").Items {
			connection.Set("from", jsontree.NewString("a0"))
		}
		doc := cleanEdit(b, nil, workflow.Change{Draft: draft}, c).Document
		data := doc.Tree.JSON()
		setInput := operations(b, `{"op": "setInput", "activityId": "a50", "input": "text", "value": "x"}`)
		changed := cleanEdit(b, doc, setInput, c).Document
		edit := func(baseline *workflow.Document, change workflow.Change) func() {
			return func() {
				if _, err := workflow.Edit(baseline, change, c); err != nil {
					b.Fatal(err)
				}
			}
		}
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"Parse", func() { _, _ = workflow.Parse(data) }},
			{"Compact", func() { doc.Compact(c) }},
			{"Create", edit(nil, workflow.Change{Draft: draft})},
			{"CreateFanOut", edit(nil, workflow.Change{Draft: fan})},
			{"WholeDraft", edit(doc, workflow.Change{Draft: draft})},
			{"SetInput", edit(doc, setInput)},
			{"Compare", func() { workflow.Compare(doc, changed, c, nil) }},
			{"Assess", func() { workflow.Assess(doc, changed, c, nil) }},
			{"Usages", func() { doc.Usages() }},
		} {
			b.Run(fmt.Sprintf("%s/%d", step.name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
