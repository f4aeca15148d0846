package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// lines writes a diff out, one difference a line.
func lines(diff *workflow.Diff) (out []string) {
	values := func(owner string, changes []workflow.ValueChange) {
		for _, c := range changes {
			out = append(out, fmt.Sprintf("%s %s: %s > %s", owner, c.Name, c.Before.JSON(), c.After.JSON()))
		}
	}
	for _, a := range diff.Activities {
		out = append(out, a.Change+" "+a.ID)
		values(a.ID, slices.Concat(a.Inputs, a.Outputs, a.Properties))
	}
	for _, c := range diff.AddedConnections {
		out = append(out, "+ "+c.From+" "+c.Port+" "+c.To)
	}
	for _, c := range diff.RemovedConnections {
		out = append(out, "- "+c.From+" "+c.Port+" "+c.To)
	}
	values("workflow", slices.Concat(diff.Variables, diff.Inputs, diff.Outputs, diff.Options, diff.Properties))
	return out
}

func TestCompare(t *testing.T) {
	baseline, c := awkward(t), sampleCatalog(t)
	edited := cleanEdit(t, baseline, operations(t, `
	 {"op": "renameActivity", "activityId": "hook", "newId": "in"},
	 {"op": "setInput", "activityId": "in", "input": "path", "value": "pay/now"},
	 {"op": "unbindOutput", "activityId": "in", "output": "parsedContent"},
	 {"op": "insertActivity", "from": "call", "to": "fax", "activity": {"id": "log", "type": "Elsa.WriteLine", "inputs": {"text": "x"}}},
	 {"op": "addActivity", "parentId": "steps", "index": 1, "activity": {"id": "end", "type": "Elsa.End"}},
	 {"op": "moveActivity", "activityId": "pick", "parentId": "steps", "index": 0},
	 {"op": "setVariable", "name": "Key", "type": "Object"}, {"op": "removeWorkflowOutput", "name": "Total"},
	 {"op": "setOption", "name": "usableAsActivity", "value": false}, {"op": "setProperty", "name": "name", "value": "Tidy"}`), c)
	diff := workflow.Compare(baseline, edited.Document, c, edited.Renames)
	want := []string{
		"changed in", `in path: "pay" > "pay/now"`, `in parsedContent: "Order" > null`, `in id: "hook" > "in"`,
		`in parsedContent.converter: {"id":"trim"} > null`,
		"changed steps", `steps order: ["set","steps/activities[3]","pick"] > ["pick","set","steps/activities[3]"]`,
		"added end", `end after: null > "set"`, `end parent: null > "steps.activities"`,
		"added log", `log text: null > "x"`,
		"+ call Done log", "+ log Done fax", "- call Done fax",
		`workflow Key: {"name":"Key","type":"String","value":"[REDACTED:key]"} > {"name":"Key","type":"Object","value":"[REDACTED:key]"}`,
		`workflow Total: {"name":"Total","type":"Int32"} > null`, "workflow usableAsActivity: true > null", `workflow name: "Awkward" > "Tidy"`,
	}
	if d := cmp.Diff(want, lines(diff)); d != "" {
		t.Error(d)
	}
	if !slices.Equal(diff.AddedActivityIDs, []string{"end", "log"}) || !slices.Equal(diff.ChangedActivityIDs, []string{"in", "steps"}) {
		t.Errorf("%+v", diff)
	}
}

func TestANewWorkflowAddsWhatItsAuthorWrote(t *testing.T) {
	diff := workflow.Compare(nil, create(t, `{"name": "N", "activities": [{"id": "a", "type": "Elsa.End"}]}`), sampleCatalog(t), nil)
	if d := cmp.Diff([]string{"added a", `workflow name: null > "N"`}, lines(diff)); d != "" {
		t.Error(d)
	}
}

// Every value in a file is changed in turn. Only layout and bookkeeping may go unseen.
func TestNoChangeHidesFromTheDiff(t *testing.T) {
	baseline, c := awkward(t), sampleCatalog(t)
	unseen := []string{
		"$.id", "$.definitionId", "$.version", "$.isPublished", "$.isReadonly", "$.vendorNote", "$.root.id",
		".designer.", ".vertices", ".nodeId", ".target.port", "Path.memoryReference", "Path.TypeName", "].variable.name", "value.name", ".typeName",
		"$.variables[1].id", "cases[1].condition.type", // of an unused variable, and of a condition without a value
	}
	changed := baseline.Clone()
	eachNode(changed.Tree, func(n *jsontree.Node) {
		if n.Text == "" {
			return
		}
		original := *n
		defer func() { *n = original }()
		if *n = *jsontree.NewString("7"); original.Kind == jsontree.Bool {
			*n = *jsontree.NewBool(!original.True())
		}
		path := differences(baseline.Tree, changed.Tree, "$")[0]
		excused := slices.ContainsFunc(unseen, func(part string) bool { return strings.Contains(path, part) })
		if !excused && len(lines(workflow.Compare(baseline, changed, c, nil))) == 0 {
			t.Errorf("a change to %s is not in the diff", path)
		}
	})
}

func TestRisks(t *testing.T) {
	set := func(id, input, value string) string {
		return fmt.Sprintf(`{"op": "setInput", "activityId": %q, "input": %q, "value": %s}`, id, input, value)
	}
	for _, test := range []struct{ operations, want, mention string }{
		{set("call", "url", `"https://PAY.example.com/v2"`), "", ""},
		{set("big", "text", `"See https://docs.example.com"`), "", ""},
		{set("big", "text", `{"syntax": "Liquid", "expression": "{{ Variables.Order }}"}`), "", ""},
		{`{"op": "renameActivity", "activityId": "hook", "newId": "in"}`, "", ""},
		{set("call", "url", `"https://pay.example.com@other.example.net/v1"`), "new-outbound-host call", "other.example.net"},
		{set("call", "url", `{"syntax": "Variable", "expression": "Key"}`), "new-outbound-host call", "computes"},
		{`{"op": "setVariable", "name": "Key", "value": "https://other.example.net"}`, "new-outbound-host ", "other.example.net"},
		{`{"op": "addActivity", "activity": {"id": "m", "type": "Elsa.SendEmail", "inputs": {"to": ["a@example.org"]}}}`, "new-outbound-host m", "example.org"},
		{set("hook", "path", `"other"`), "trigger-changed hook", "path"},
		{`{"op": "removeActivity", "activityId": "hook"}`, "trigger-changed hook", "no longer starts"},
		{set("hook", "authorize", "false"), "authorization-removed hook,trigger-changed hook", "anyone"},
		{set("hook", "policy", "null"), "authorization-removed hook,trigger-changed hook", "Staff"},
		{`{"op": "addActivity", "activity": {"id": "h", "type": "Elsa.HttpEndpoint", "inputs": {"path": "/Pay"}}}`, "authorization-removed h", "anyone"},
		{set("call", "authorization", "null"), "authorization-removed call", "no longer sends"},
		{set("big", "text", `{"syntax": "CSharp", "expression": "1"}`), "new-script big", "CSharp in text"},
		{`{"op": "addActivity", "activity": {"id": "js", "type": "Elsa.RunJavaScript", "inputs": {"script": "1"}}}`, "new-script js", "JavaScript in script"},
		{`{"op": "removeWorkflowInput", "name": "Region"}`, "interface-changed ", "Region"},
		{`{"op": "setProperty", "name": "name", "value": "Other"}`, "interface-changed ", "same name"},
	} {
		baseline, c := awkward(t), sampleCatalog(t)
		edited := cleanEdit(t, baseline, operations(t, test.operations), c)
		_, risks := workflow.Assess(baseline, edited.Document, c, edited.Renames)
		var got []string
		for _, risk := range risks {
			got = append(got, risk.Code+" "+risk.ActivityID)
		}
		if strings.Join(got, ",") != test.want || len(risks) > 0 && !strings.Contains(risks[0].Message, test.mention) {
			t.Errorf("%s: got %v, want %s mentioning %q", test.operations, risks, test.want, test.mention)
		}
	}
}
