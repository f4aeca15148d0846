package workflow_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

func awkward(t testing.TB) *workflow.Document {
	return mustDocument(t, string(testenv.ReadFile(t, "testdata/awkward.json")))
}

func operations(t testing.TB, list string) workflow.Change {
	return workflow.Change{Operations: tree(t, "["+list+"]").Items}
}

func create(t testing.TB, draft string) *workflow.Document {
	t.Helper()
	return cleanEdit(t, nil, workflow.Change{Draft: tree(t, draft)}, sampleCatalog(t)).Document
}

// at follows a path such as "hook.path.expression" from an activity's id, or "$.variables.0" from the top.
func at(doc *workflow.Document, path string) *jsontree.Node {
	steps := strings.Split(path, ".")
	var node *jsontree.Node
	if steps[0] == "$" {
		node = doc.Tree
	}
	for _, a := range doc.Activities() {
		if a.ID == steps[0] {
			node = a.Node
		}
	}
	for _, step := range steps[1:] {
		if i := jsontree.NewString(step).Int(); i < len(node.List()) {
			node = node.Items[i]
		} else {
			node = node.Get(step)
		}
	}
	return node
}

func checkValues(t *testing.T, doc *workflow.Document, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := at(doc, path); !got.Equal(tree(t, value)) {
			t.Errorf("%s is %s, want %s", path, got.JSON(), value)
		}
	}
}

const everyConstruct = `{"name": "All", "description": "Every construct", "outcomes": ["Paid"], "options": {"usableAsActivity": true},
 "variables": [{"name": "Order", "type": "Object"}, {"name": "Tries", "type": "Int32", "value": "3"}],
 "inputs": [{"name": "Region", "type": "String", "description": "Where"}], "outputs": [{"name": "Reply", "type": "Object"}],
 "activities": [
  {"id": "hook", "type": "Elsa.HttpEndpoint", "displayText": "Order in", "canStartWorkflow": true,
   "outputs": {"parsedContent": "Order"}, "inputs": {"supportedMethods": ["POST"], "path": "/orders"}},
  {"id": "route", "type": "Elsa.FlowSwitch", "inputs": {"cases": [{"label": "Big", "condition": {"syntax": "JavaScript", "expression": "getOrder().n > 9"}}]}},
  {"id": "if", "type": "Elsa.If", "inputs": {"condition": true},
   "then": {"id": "set", "type": "Elsa.SetVariable", "inputs": {"variable": "Tries", "value": {"syntax": "Input", "expression": "Region"}}},
   "else": {"id": "each", "type": "Elsa.ForEach", "inputs": {"items": {"syntax": "Variable", "expression": "Order"}}, "outputs": {"currentValue": "Reply"},
    "body": {"id": "inner", "type": "Elsa.Flowchart", "variables": [{"name": "Line", "type": "String"}],
     "activities": [{"id": "i1", "type": "Elsa.WriteLine", "inputs": {"text": {"syntax": "Variable", "expression": "Line"}}}, {"id": "i2", "type": "Elsa.End"}],
     "connections": [{"from": "i1", "to": "i2"}]}}},
  {"id": "switch", "type": "Elsa.Switch", "inputs": {"cases": [{"label": "A", "condition": false, "activity": {"id": "a", "type": "Elsa.End"}}]},
   "default": {"id": "fork", "type": "Elsa.Fork", "inputs": {"joinMode": "WaitAny"},
    "branches": [{"id": "seq", "type": "Elsa.Sequence", "activities": [{"id": "s1", "type": "Elsa.End"}]}]}},
  {"id": "send", "type": "Elsa.SendHttpRequest",
   "inputs": {"url": "https://example.com", "expectedStatusCodes": [{"statusCode": 200, "activity": {"id": "ok", "type": "Elsa.End"}}]},
   "timeout": {"id": "machine", "type": "Elsa.StateMachine", "inputs": {"initialState": "Open",
    "states": [{"name": "Open", "entry": {"id": "enter", "type": "Elsa.End"}}],
    "transitions": [{"from": "Open", "to": "Open", "condition": {"syntax": "JavaScript", "expression": "true"}, "action": {"id": "act", "type": "Elsa.End"}}]}}}],
 "connections": [{"from": "hook", "to": "route"}, {"from": "route", "to": "if", "port": "Big"}, {"from": "route", "to": "switch", "port": "Default"},
  {"from": "if", "to": "send"}, {"from": "switch", "to": "send"}]}`

func TestEveryConstructCompilesAndReadsBack(t *testing.T) {
	c := catalogAt(t, testenv.ElsaData(t, "activity-descriptors.json"))
	change := workflow.Change{Draft: tree(t, everyConstruct)}
	doc := cleanEdit(t, nil, change, c).Document
	if got := differences(change.Draft, doc.Compact(c), "$"); len(got) > 0 {
		t.Errorf("reads back differently at %v", got)
	}
	if !bytes.Equal(doc.Tree.JSON(), cleanEdit(t, nil, change, c).Document.Tree.JSON()) {
		t.Error("the same draft gave different bytes")
	}
	if found := validate.Check(doc, validate.Env{Catalog: c}); workflow.HasErrors(found) {
		t.Errorf("%+v", found)
	}
	id := func(path string) string { return string(at(doc, path+".id").JSON()) }
	checkValues(t, doc, map[string]string{
		"$.toolVersion":                          `"3.0.0.0"`,
		"$.variables.0.storageDriverTypeName":    `"Elsa.Workflows.WorkflowInstanceStorageDriver, Elsa.Workflows.Core"`,
		"$.root.connections.1":                   `{"source": {"activity": "route", "port": "Big"}, "target": {"activity": "if", "port": "In"}}`,
		"hook.customProperties.canStartWorkflow": `true`,
		"hook.metadata.displayText":              `"Order in"`,
		"hook.path":                              `{"typeName": "String", "expression": {"type": "Literal", "value": "/orders"}}`,
		"hook.supportedMethods.expression":       `{"type": "Object", "value": "[\"POST\"]"}`,
		"hook.parsedContent.memoryReference.id":  id("$.variables.0"),
		"route.cases.0.condition":                `{"type": "JavaScript", "value": "getOrder().n > 9"}`,
		"set.variable.id":                        id("$.variables.1"),
		"set.value.expression":                   `{"type": "Input", "value": {"name": "Region", "type": "String"}}`,
		"each.currentValue.memoryReference.id":   `"Reply"`,
		"i1.text.expression.value.id":            id("inner.variables.0"),
		"fork.joinMode":                          `"WaitAny"`,
		"send.expectedStatusCodes.0.activity.id": `"ok"`,
		"machine.initialState":                   `"Open"`,
		"machine.transitions.0.condition":        `{"typeName": "Boolean", "expression": {"type": "JavaScript", "value": "true"}}`,
	})
	checkNoOverlap(t, doc)
}

func TestNewActivitiesTakeWhatTheirDescriptorGives(t *testing.T) {
	c, err := workflow.ParseCatalog([]byte(`[
	 {"typeName": "Child", "version": 1, "constructionProperties": {"WorkflowDefinitionId": "child", "WorkflowDefinitionVersionId": "one"}},
	 {"typeName": "Child", "version": 2, "constructionProperties": {"WorkflowDefinitionId": "child", "WorkflowDefinitionVersionId": "two"}}]`))
	if err != nil {
		t.Fatal(err)
	}
	doc := cleanEdit(t, nil, workflow.Change{Draft: tree(t, `{"rootActivity": {"type": "Elsa.Sequence", "activities": [
	 {"type": "Child"}, {"id": "Child1", "type": "Child", "version": 1}]}}`)}, c).Document
	checkValues(t, doc, map[string]string{
		"$.root.id": `"Sequence1"`, "Child2.version": `2`, "Child2.workflowDefinitionId": `"child"`,
		"Child2.workflowDefinitionVersionId": `"two"`, "Child1.workflowDefinitionVersionId": `"one"`,
	})
}

func TestNothingAnAuthorWroteIsDroppedInSilence(t *testing.T) {
	c := sampleCatalog(t)
	for draft, want := range map[string]string{
		`"varables": [{"name": "A"}], "activities": []`:                                                                                   "$.varables",
		`"variables": [{"name": "A", "typeName": "String"}], "activities": []`:                                                            "$.variables[0].typeName",
		`"variables": ["A"], "activities": []`:                                                                                            "$.variables[0]",
		`"variables": {"A": 1}, "activities": []`:                                                                                         "$.variables",
		`"options": {"usable": true}, "activities": []`:                                                                                   "$.options.usable",
		`"activities": ["a"]`:                                                                                                             "$.activities[0]",
		`"activities": [{"id": "a"}]`:                                                                                                     "$.activities[0]",
		`"activities": [{"type": "Elsa.Nope"}]`:                                                                                           "$.activities[0].type",
		`"activities": [{"type": "Elsa.End", "version": "new"}]`:                                                                          "$.activities[0].version",
		`"activities": [{"type": "Elsa.End", "canStartWorkflow": "yes"}]`:                                                                 "$.activities[0].canStartWorkflow",
		`"activities": [{"type": "Elsa.End", "next": "b"}]`:                                                                               "$.activities[0].next",
		`"activities": [{"type": "Elsa.End", "omitted": true}]`:                                                                           "$.activities[0].omitted",
		`"activities": [{"type": "Elsa.End", "activities": [{"type": "Elsa.End"}]}]`:                                                      "$.activities[0].activities",
		`"activities": [{"type": "Elsa.End", "inputs": [1]}]`:                                                                             "$.activities[0].inputs",
		`"activities": [{"type": "Elsa.End", "inputs": {"txt": "x"}}]`:                                                                    "$.activities[0].inputs.txt",
		`"activities": [{"type": "Elsa.End", "inputs": {"metadata": {"a": 1}}}]`:                                                          "$.activities[0].inputs.metadata",
		`"activities": [{"type": "Elsa.End", "inputs": {"source": "x"}}]`:                                                                 "$.activities[0].inputs.source",
		`"activities": [{"type": "Elsa.End", "inputs": {"variables": "x"}}]`:                                                              "$.activities[0].inputs.variables",
		`"activities": [{"type": "Elsa.End", "inputs": {"cases": [{"activity": {"type": "Elsa.End"}}]}}]`:                                 "$.activities[0].inputs.cases",
		`"activities": [{"type": "Elsa.End", "outputs": {"value": "A"}}]`:                                                                 "$.activities[0].outputs.value",
		`"activities": [{"type": "Elsa.WriteLine", "text": "x"}]`:                                                                         "$.activities[0].text",
		`"activities": [{"type": "Elsa.WriteLine", "inputs": {"text": {"syntax": "Liquid", "value": "x"}}}]`:                              "$.activities[0].inputs.text",
		`"activities": [{"type": "Elsa.WriteLine", "inputs": {"text": {"syntax": "Variable", "expression": "A"}}}]`:                       "$.activities[0].inputs.text",
		`"activities": [{"type": "Elsa.WriteLine", "inputs": {"text": {"syntax": "Input", "expression": "A"}}}]`:                          "$.activities[0].inputs.text",
		`"activities": [{"type": "Elsa.SetVariable", "inputs": {"variable": "A", "value": 1}}]`:                                           "$.activities[0].inputs.variable",
		`"activities": [{"type": "Elsa.HttpEndpoint", "outputs": {"parsedContent": "A"}}]`:                                                "$.activities[0].outputs.parsedContent",
		`"activities": [{"type": "Elsa.HttpEndpoint", "inputs": {"parsedContent": "A"}}]`:                                                 "$.activities[0].inputs.parsedContent",
		`"activities": [{"type": "Elsa.If", "then": "b"}]`:                                                                                "$.activities[0].then",
		`"activities": [{"type": "Elsa.If", "inputs": {"then": {"type": "Elsa.End"}}}]`:                                                   "$.activities[0].inputs.then",
		`"activities": [{"type": "Elsa.Switch", "inputs": {"cases": [{"label": "A", "condition": true, "activity": "b"}]}}]`:              "$.activities[0].inputs.cases[0].activity",
		`"activities": [{"type": "Elsa.Switch", "inputs": {"cases": [{"label": "A", "condition": true, "then": {"type": "Elsa.End"}}]}}]`: "$.activities[0].inputs.cases[0].then",
		`"activities": [{"id": "a", "type": "Elsa.End"}, {"id": "a", "type": "Elsa.End"}]`:                                                "$.activities[1].id",
		`"activities": [{"id": "a", "type": "Elsa.Start"}], "connections": [{"from": "a", "to": "b"}]`:                                    "$.connections[0]",
		`"activities": [{"id": "a", "type": "Elsa.Start"}], "connections": [{"from": "a", "to": "a", "port": "Yes"}]`:                     "$.connections[0]",
		`"activities": [{"id": "a", "type": "Elsa.Start"}], "connections": [{"from": "a", "to": "a", "outcome": "Yes"}]`:                  "$.connections[0].outcome",
		`"rootActivity": {"type": "Elsa.Sequence", "connections": [{"from": "a", "to": "b"}]}`:                                            "$.rootActivity.connections[0]",
	} {
		edited, err := workflow.Edit(nil, workflow.Change{Draft: tree(t, `{"name": "N", `+draft+`}`)}, c)
		if err != nil {
			t.Errorf("%s: %v", draft, err)
			continue
		}
		var paths []string
		for _, d := range slices.Concat(edited.Diagnostics, validate.Check(edited.Document, validate.Env{Catalog: c})) {
			if d.Severity == workflow.Error {
				paths = append(paths, edited.Locate(d))
			}
		}
		if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, want) }) {
			t.Errorf("%s: errors at %v, want one at %s", draft, paths, want)
		}
	}
}

func TestFindingsPointAtTheOperation(t *testing.T) {
	edited, err := workflow.Edit(awkward(t), operations(t, `{"op": "renameActivity", "activityId": "call", "newId": "pay"},
	 {"op": "setInput", "activityId": "fax", "input": "pin", "value": 1}, {"op": "connect", "from": "hook", "to": "steps", "port": "Yes"},
	 {"op": "setInput", "activityId": "hook", "input": "pth", "value": "x"}, {"op": "setInput", "activityId": "hook", "input": "path", "value": "x"}`), sampleCatalog(t))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range edited.Diagnostics {
		got = append(got, d.Code+" "+edited.Locate(d))
	}
	for _, d := range validate.Check(edited.Document, validate.Env{Catalog: sampleCatalog(t)}) {
		if path := edited.Locate(d); path != d.Path {
			got = append(got, d.Code+" "+path)
		}
	}
	slices.Sort(got)
	want := []string{
		"activity-not-installed $.operations[1]", "renamed-in-script $.root.activities[3].activities[1].text",
		"unknown-input $.operations[3]", "unknown-outcome $.operations[2]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADraftCannotChangeIdentity(t *testing.T) {
	baseline, c := awkward(t), sampleCatalog(t)
	identity := tree(t, `{"id": "x", "DefinitionId": "other", "version": 9, "isPublished": false, "isReadonly": true, "tenantId": "t"}`)
	for _, draft := range []*jsontree.Node{baseline.Tree.Clone(), baseline.Compact(c)} {
		for _, m := range identity.Members {
			draft.Set(m.Key, m.Value)
		}
		edited := cleanEdit(t, baseline, workflow.Change{Draft: draft}, c)
		if got := differences(baseline.Tree, edited.Document.Tree, "$"); len(got) > 0 || len(edited.Diagnostics) != 1 {
			t.Errorf("changed %v and found %v", got, edited.Diagnostics)
		}
	}
	created := cleanEdit(t, nil, workflow.Change{Draft: baseline.Tree}, c).Document
	checkValues(t, created, map[string]string{"$.definitionId": `null`, "$.id": `null`, "$.isPublished": `null`, "$.name": `"Awkward"`})
}

func TestAnElsaDraftKeepsWhatItDoesNotState(t *testing.T) {
	baseline := awkward(t)
	draft := baseline.Clone()
	draft.Tree.Delete("toolVersion")
	draft.Tree.Delete("customProperties")
	at(draft, "call").Delete("metadata")
	at(draft, "$.variables.0").Delete("storageDriverTypeName")
	edited := cleanEdit(t, baseline, workflow.Change{Draft: draft.Tree}, sampleCatalog(t))
	if got := differences(baseline.Tree, edited.Document.Tree, "$"); len(got) > 0 {
		t.Errorf("changed %v", got)
	}
}

func TestUnusableChangesAreRefused(t *testing.T) {
	var wide []string
	for i := range 1001 {
		wide = append(wide, fmt.Sprintf(`"k%d": 1`, i))
	}
	for cause, change := range map[string]workflow.Change{
		"needs a draft":         {},
		"not both":              {Draft: chain(1), Operations: operations(t, `{}`).Operations},
		"must be a JSON object": {Draft: tree(t, `[]`)},
		`no "activities"`:       {Draft: tree(t, `{"name": "Only a name"}`)},
		`has no "type"`:         {Draft: tree(t, `{"root": {}}`)},
		"levels deep":           {Draft: tree(t, `{"activities": [`+strings.Repeat(`{"type": "T", "activities": [`, 40)+strings.Repeat("]}", 41))},
		"only part":             {Draft: tree(t, `{"partial": true, "activities": []}`)},
		"Elsa 2":                {Draft: tree(t, `{"activities": [{"activityId": "a", "type": "WriteLine", "properties": []}]}`)},
		"5002 activities":       {Draft: chain(workflow.MaxActivities + 1)},
		"2001 operations":       {Operations: make([]*jsontree.Node, workflow.MaxOperations+1)},
		"1001 properties":       {Draft: tree(t, "{"+strings.Join(wide, ",")+"}")},
	} {
		if _, err := workflow.Edit(nil, change, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
