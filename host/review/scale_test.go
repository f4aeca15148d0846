package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// repeated returns a JSON array of n items. In the form, # is an item's number and @ that of the next.
func repeated(n int, form string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(strings.ReplaceAll(form, "#", fmt.Sprint(i)), "@", fmt.Sprint((i+1)%n))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// BenchmarkChange shows how the work of validating or proposing grows with the workflow, and with a change that grows too.
func BenchmarkChange(b *testing.B) {
	const (
		plain  = `{"id": "a#", "type": "Elsa.WriteLine", "inputs": {"text": {"syntax": "JavaScript", "expression": "getV#()"}}}`
		secret = `{"id": "a#", "type": "Shop.Call", "inputs": {"url": "https://h#.example", "login": "opensesame-#"}}`
		faulty = `{"id": "a#", "type": "Shop.Cal#"}`
		one    = `[{"op": "setProperty", "activityId": "a9", "name": "displayText", "value": "Hello"}]`
	)
	for _, n := range []int{100, 1000} {
		draft := func(activity string) workflow.Change {
			return workflow.Change{Draft: must(jsontree.Parse(fmt.Appendf(nil, `{"name": "Large", "variables": %s, "activities": %s, "connections": %s}`,
				repeated(n, `{"name": "V#"}`), repeated(n, activity), repeated(n, `{"from": "a#", "to": "a@"}`))))}
		}
		stored := func(activity string) *workflow.Document {
			return must(workflow.Edit(nil, draft(activity), reviewer.Env.Catalog)).Document
		}
		operations := func(list string) workflow.Change {
			return workflow.Change{Operations: must(jsontree.Parse([]byte(list))).Items}
		}
		for _, c := range []struct {
			name     string
			baseline *workflow.Document
			change   workflow.Change
		}{
			{"Create", nil, draft(plain)},
			{"WholeDraft", stored(plain), draft(plain)},
			{"OneEdit", stored(plain), operations(one)},
			{"OneEditAmongSecrets", stored(secret), operations(one)},
			{"OneEditAmongFaults", stored(faulty), operations(one)},
			{"RenameVariable", stored(plain), operations(`[{"op": "renameVariable", "name": "V9", "newName": "W"}]`)},
			{"SetEveryInput", stored(secret), operations(repeated(n, `{"op": "setInput", "activityId": "a#", "input": "url", "value": "https://new#.example"}`))},
			{"InsertEverywhere", stored(plain), operations(repeated(n, `{"op": "insertActivity", "from": "a#", "to": "a@", "activity": {"type": "Elsa.WriteLine"}}`))},
			{"RenameEveryActivity", stored(plain), operations(repeated(n, `{"op": "renameActivity", "activityId": "a#", "newId": "b#"}`))},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(reviewer.Change(c.baseline, c.change))
				}
			})
		}
	}
}
