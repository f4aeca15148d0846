package workflows_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/sdktest"
	"github.com/weaver/weaver/sdk/workflow"
)

const steps = 200

var longScript = strings.Repeat(`say("é\n"); `, 1500)

// big returns a harness with small results and a workflow "big" whose version 2 has many steps and one long script.
func big(t *testing.T) *sdktest.Harness {
	h := withSteps(t, steps)
	h.Limits.MaxBytes = 6000
	return h
}

func withSteps(t testing.TB, steps int) *sdktest.Harness {
	h := sample(t)
	var activities, connections []string
	for i := range steps {
		activities = append(activities, fmt.Sprintf(`{"id": "a%d", "type": "Elsa.WriteLine", "text": {"expression": {"type": "Literal", "value": "step %[1]d"}}}`, i))
		connections = append(connections, fmt.Sprintf(`{"source": "a%d", "target": "a%d"}`, i, (i+1)%steps))
	}
	activities = append(activities, fmt.Sprintf(`{"id": "long", "type": "Elsa.RunJavaScript", "script": {"expression": {"type": "Literal", "value": %q}}}`, longScript))
	h.Data.AddWorkflow(`{"definitionId": "big", "version": 1, "root": {"id": "f", "type": "Elsa.Flowchart"}}`)
	h.Data.AddWorkflow(fmt.Sprintf(`{"definitionId": "big", "version": 2, "name": "Big", "variables": [{"id": "v", "name": "V"}],
	 "root": {"id": "f", "type": "Elsa.Flowchart", "activities": [%s], "connections": [%s]}}`, strings.Join(activities, ","), strings.Join(connections, ",")))
	return h
}

// pages follows the cursor to the end, and checks that each result fits and cannot be sent back as a draft.
func pages(t *testing.T, h *sdktest.Harness, tool string, arguments map[string]any) (items []*jsontree.Node) {
	t.Helper()
	request := map[string]any{"definitionId": "big"}
	maps.Copy(request, arguments)
	for {
		got := call(h, tool, request)
		encoded, _ := jsontree.Encode(got)
		if len(encoded) > h.Limits.MaxBytes || !got.Truncated || len(got.Warnings) == 0 || got.Items[0].Get("revision") != nil {
			t.Fatalf("%d bytes: %.300s", len(encoded), encoded)
		}
		if draft := got.Items[0].Get("draft"); draft != nil {
			if _, err := workflow.Edit(nil, workflow.Change{Draft: draft}, nil); err == nil {
				t.Fatal("a part of a workflow passes for a whole draft")
			}
		}
		if items = append(items, got.Items[0]); got.Cursor == "" {
			return items
		}
		request["cursor"] = got.Cursor
	}
}

func gather(items []*jsontree.Node, path ...string) (all []*jsontree.Node) {
	for _, item := range items {
		all = append(all, item.Get(path...).List()...)
	}
	return all
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

func TestAnOutlineAndAGraphHoldEverythingOnce(t *testing.T) {
	h := big(t)
	outline := pages(t, h, "getDefinition", nil)
	if got := column(outline[0].Get("draft", "variables").List(), "name"); !slices.Equal(got, []string{"V"}) {
		t.Errorf("variables: %v", got)
	}
	var drafts []*jsontree.Node
	for _, item := range outline {
		drafts = append(drafts, item.Get("draft"))
	}
	for _, graphs := range [][]*jsontree.Node{drafts, pages(t, h, "getDefinitionGraph", nil)} {
		ids, sources := column(gather(graphs, "activities"), "id"), column(gather(graphs, "connections"), "from")
		if len(ids) != steps+2 || distinct(ids) != steps+2 || len(sources) != steps || distinct(sources) != steps {
			t.Errorf("%d activities and %d connections", len(ids), len(sources))
		}
	}
}

func TestEveryPartCanBeFetched(t *testing.T) {
	h := big(t)
	ids := []string{"f", "long"}
	for i := range steps {
		ids = append(ids, fmt.Sprint("a", i))
	}
	activities := gather(pages(t, h, "getDefinition", map[string]any{"activityIds": ids}), "draft", "activities")
	if !slices.Equal(column(activities, "id"), ids) || activities[9].Get("inputs", "text").Str() != "step 7" {
		t.Fatalf("got %v", column(activities, "id"))
	}
	if got := activities[1].Get("inputs", "script"); got.Get("syntax").Str() != "omitted" {
		t.Errorf("the long script reads %.100s", got.JSON())
	}
	pieces := pages(t, h, "getDefinition", map[string]any{"activityIds": []string{"long"}, "part": "script"})
	if script, err := jsontree.Parse([]byte(strings.Join(column(pieces, "text"), ""))); err != nil || script.Str() != longScript {
		t.Errorf("the pieces do not make the script: %v", err)
	}
}

func TestABigComparisonIsPaged(t *testing.T) {
	items := pages(t, big(t), "compare", nil)
	for list, want := range map[string]int{"addedActivityIds": steps + 1, "activities": steps + 1, "addedConnections": steps, "variables": 1, "risks": 1} {
		if got := len(gather(items, list)); got != want {
			t.Errorf("%s has %d entries, want %d", list, got, want)
		}
	}
}

func TestABigAttachmentGivesTheSelectedActivity(t *testing.T) {
	got, err := sdktest.Resolve[*jsontree.Node](t.Context(), big(t), sdk.Attachment{Kind: sdk.AttachDefinition, ReferenceID: "big", ActivityID: "a7"})
	if err != nil {
		t.Fatal(err)
	}
	draft := got.Items[0].Get("draft")
	if !slices.Equal(column(draft.Get("activities").List(), "id"), []string{"a7"}) || len(draft.Get("connections").List()) != 2 {
		t.Errorf("%s", draft.JSON())
	}
}

func BenchmarkTools(b *testing.B) {
	for _, n := range []int{100, 1000} {
		h := withSteps(b, n)
		for name, arguments := range map[string]map[string]any{
			"getDefinition": {}, "getDefinition/activityIds": {"activityIds": []string{"a9"}}, "getDefinitionGraph": {}, "compare": {},
		} {
			tool, _, _ := strings.Cut(name, "/")
			arguments["definitionId"] = "big"
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					call(h, tool, arguments)
				}
			})
		}
	}
}
