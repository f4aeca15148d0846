package workflow_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

func TestOperations(t *testing.T) {
	const log = `"activity": {"id": "log", "type": "Elsa.WriteLine", "inputs": {"text": "x"}}`
	for name, test := range map[string]struct {
		operations string
		want       map[string]string
	}{
		"insert": {`{"op": "insertActivity", "from": "hook", "to": "call", ` + log + `}`, map[string]string{
			"flow.connections.1.target.activity": `"log"`, "flow.connections.2.source.activity": `"log"`, "flow.connections.3": `null`,
		}},
		"connect before adding": {`{"op": "connect", "from": "steps", "to": "log"}, {"op": "connect", "from": "steps", "to": "log"}, {"op": "addActivity", ` + log + `}`,
			map[string]string{"flow.connections.2.target.activity": `"log"`, "flow.connections.3": `null`, "flow.connections.0.vertices.0.x": `210`}},
		"add to a sequence": {`{"op": "addActivity", "parentId": "steps", "index": 0, ` + log + `}`,
			map[string]string{"steps.activities.0.id": `"log"`, "steps.activities.2.id": `null`, "log.metadata": `{}`}},
		"embed": {`{"op": "addActivity", "parentId": "pick", "port": "Default", ` + log + `},
			{"op": "addActivity", "parentId": "pick", "port": "cases[1].activity", "activity": {"type": "Elsa.End"}}`,
			map[string]string{"pick.default.id": `"log"`, "pick.cases.1.activity.id": `"End1"`}},
		"remove": {`{"op": "removeActivity", "activityId": "hook"}, {"op": "removeActivity", "activityId": "steps"}`, map[string]string{
			"flow.start": `null`, "flow.connections.1": `null`, "flow.customProperties.notFoundConnections": `[]`, "set": `null`,
		}},
		"remove and reconnect": {`{"op": "removeActivity", "activityId": "call", "reconnect": true}`, map[string]string{
			"flow.connections": `[{"source": {"activity": "hook", "port": "Done"}, "target": {"activity": "fax", "port": "In"}}]`,
		}},
		"remove an embedded child": {`{"op": "removeActivity", "activityId": "big"}`, map[string]string{"pick.cases.0.activity": `null`, "pick.cases.0.note": `1.0`}},
		"replace a missing type": {`{"op": "replaceActivity", "activityId": "fax", ` + log + `}`, map[string]string{
			"log.originalActivityJson": `null`, "log.metadata.designer.position.x": `600`, "flow.customProperties.notFoundConnections": `[]`,
			"flow.connections.1.target.activity": `"log"`, "flow.connections.2.source": `{"activity": "log", "port": "Sent"}`,
		}},
		"move": {`{"op": "moveActivity", "activityId": "call", "parentId": "steps", "index": 1}`, map[string]string{
			"steps.activities.1._note": `"retry by hand"`, "call.nodeId": `"Workflow1:flow:steps:call"`, "flow.connections": `[]`,
		}},
		"rename": {`{"op": "renameActivity", "activityId": "hook", "newId": "in"}, {"op": "renameActivity", "activityId": "steps", "newId": "hook"}`, map[string]string{
			"flow.start": `"in"`, "in.path.memoryReference.id": `"in:input-0"`, "set.nodeId": `"Workflow1:flow:hook:set"`,
			"flow.connections.0.source.activity": `"in"`, "flow.connections.0.vertices.0.y": `30`, "flow.connections.2": `null`,
			"flow.customProperties.notFoundConnections.0.target.activity": `"hook"`, "in.metadata.designer.position.x": `0.5`,
		}},
		"rename a missing type": {`{"op": "renameActivity", "activityId": "fax", "newId": "send"}`, map[string]string{
			"send.originalActivityJson":                                   `"{\"id\":\"send\",\"type\":\"Legacy.Fax\",\"pin\":\"[REDACTED:pin]\"}"`,
			"flow.customProperties.notFoundConnections.0.source.activity": `"send"`, "flow.connections.1.target.activity": `"send"`,
		}},
		"rename variables": {`{"op": "renameVariable", "name": "Order", "newName": "Sale"}, {"op": "renameVariable", "name": "Count", "newName": "Order"}`, map[string]string{
			"$.variables.0":              `{"id": "v1", "name": "Sale", "typeName": "Object", "isArray": false, "storageDriverTypeName": "Acme.VaultDriver, Acme"}`,
			"set.value.expression.value": `{"id": "v1", "name": "Sale", "typeName": "Object"}`, "set.variable": `{"id": "v3", "name": "Order", "typeName": "Int32"}`,
			"hook.parsedContent.memoryReference.id": `"v1"`, "pick.cases.0.condition.value": `"getOrder() > 9"`,
		}},
		"rename onto a removed variable": {`{"op": "removeVariable", "name": "Order"}, {"op": "renameVariable", "name": "Key", "newName": "Order"}`, map[string]string{
			"$.variables": `[{"id": "v2", "name": "Order", "typeName": "String", "value": "[REDACTED:key]"}]`, "hook.parsedContent.memoryReference.id": `"v2"`,
		}},
		"disconnect": {`{"op": "disconnect", "from": "fax", "to": "steps"}, {"op": "disconnect", "from": "call", "to": "fax", "port": "Done"}`,
			map[string]string{"flow.customProperties.notFoundConnections": `[]`, "flow.connections.1": `null`}},
		"inputs": {`{"op": "setInput", "activityId": "hook", "input": "SupportedMethods", "value": ["PUT"]},
			{"op": "setInput", "activityId": "call", "input": "requestHeaders", "value": {"X-Key": "[REDACTED:header]", "N": 9007199254740995}},
			{"op": "setInput", "activityId": "big", "input": "text", "value": {"type": "javascript", "value": "1"}},
			{"op": "clearInput", "activityId": "hook", "input": "policy"}`, map[string]string{
			"hook.supportedMethods.expression":     `{"type": "Literal", "value": "[\"PUT\"]"}`,
			"call.requestHeaders.expression.value": `"{\"X-Key\":\"[REDACTED:header]\",\"N\":9007199254740995}"`,
			"big.text.expression":                  `{"type": "JavaScript", "value": "1"}`, "hook.policy": `null`,
		}},
		"cases keep their activities": {`{"op": "setInput", "activityId": "pick", "input": "cases",
			"value": [{"label": "New", "condition": true}, {"label": "Big", "condition": false, "activity": {"id": "big", "type": "Elsa.WriteLine"}}]},
			{"op": "setProperty", "activityId": "big", "name": "name", "value": "Big"}`, map[string]string{
			"pick.cases.1.activity": `{"id": "big", "type": "Elsa.WriteLine", "name": "Big"}`, "pick.cases.0.condition": `{"type": "Literal", "value": true}`,
		}},
		"outputs": {`{"op": "bindOutput", "activityId": "hook", "output": "parsedContent", "variable": "Key"},
			{"op": "bindOutput", "activityId": "call", "output": "StatusCode", "variable": "Total"}`, map[string]string{
			"hook.parsedContent": `{"typeName": "Object", "memoryReference": {"id": "v2"}, "converter": {"id": "trim"}}`, "call.statusCode.memoryReference.id": `"Total"`,
		}},
		"unbind": {`{"op": "unbindOutput", "activityId": "hook", "output": "parsedContent"}`, map[string]string{"hook.parsedContent": `null`}},
		"variables": {`{"op": "setVariable", "name": "Order", "type": "string", "isArray": true}, {"op": "removeVariable", "name": "Key"},
			{"op": "setVariable", "name": "N", "value": 5, "storage": "Memory"}, {"op": "setVariable", "activityId": "steps", "name": "Count", "type": "Double"}`, map[string]string{
			"$.variables.0":       `{"id": "v1", "name": "Order", "typeName": "String", "isArray": true, "storageDriverTypeName": "Acme.VaultDriver, Acme"}`,
			"$.variables.1.value": `"5"`, "$.variables.1.storageDriverTypeName": `"Elsa.Workflows.MemoryStorageDriver, Elsa.Workflows.Core"`,
			"set.value.expression.value.typeName": `"String[]"`, "set.variable": `{"id": "v3", "name": "Count", "typeName": "Double"}`,
		}},
		"a variable moves up": {`{"op": "removeVariable", "activityId": "steps", "name": "Count"}, {"op": "setVariable", "name": "Count", "type": "Int64"}`,
			map[string]string{"set.variable.typeName": `"Int64"`, "steps.variables": `[]`}},
		"arguments": {`{"op": "setWorkflowInput", "name": "Region", "description": "Where"}, {"op": "removeWorkflowOutput", "name": "Total"},
			{"op": "setWorkflowOutput", "name": "Sum", "type": "Double"}`, map[string]string{
			"$.inputs.0": `{"name": "Region", "type": "String", "displayName": "Sales region", "uiHint": "dropdown", "description": "Where"}`, "$.outputs.0.type": `"Double"`,
		}},
		"properties": {`{"op": "setProperty", "name": "name", "value": "Tidy"}, {"op": "setProperty", "name": "outcomes", "value": null},
			{"op": "setOption", "name": "usableAsActivity", "value": false}, {"op": "setProperty", "name": "activityCategory", "value": "Pay"},
			{"op": "setProperty", "activityId": "hook", "name": "canStartWorkflow", "value": false}`, map[string]string{
			"$.name": `"Tidy"`, "$.outcomes": `[]`, "hook.customProperties": `{"CanStartWorkflow": false}`,
			"$.options": `{"usableAsActivity": false, "autoUpdateConsumingWorkflows": false, "activityCategory": "Pay"}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			doc := cleanEdit(t, awkward(t), operations(t, test.operations), sampleCatalog(t)).Document
			checkValues(t, doc, test.want)
			checkValues(t, doc, map[string]string{"$.vendorNote": `{"big": 12345678901234567890123, "exact": 1.10}`})
			checkNoOverlap(t, doc)
		})
	}
}

func TestNewConnectionsFollowTheFlatForm(t *testing.T) {
	doc := mustDocument(t, `{"root": {"id": "f", "type": "Elsa.Flowchart", "activities": [{"id": "a", "type": "T"}, {"id": "b", "type": "T"}],
	 "connections": [{"source": "a", "target": "b", "sourcePort": "Done", "targetPort": "In"}]}}`)
	doc = cleanEdit(t, doc, operations(t, `{"op": "connect", "from": "b", "to": "a", "port": 404}`), nil).Document
	checkValues(t, doc, map[string]string{"f.connections.1": `{"source": "b", "target": "a", "sourcePort": "404", "targetPort": "In"}`})
}

func TestAFailingOperationNamesItsIndex(t *testing.T) {
	for op, cause := range map[string]string{
		`{"op": "setInputs"}`: `did you mean "setInput"`,
		`7`:                   `"op" must be one of`,
		`{"op": "setInput", "activityId": "cal", "input": "url", "value": 1}`:                               `did you mean "call"`,
		`{"op": "setInput", "activityId": "Hook", "input": "url", "value": 1}`:                              `has the id "hook"`,
		`{"op": "setInput", "activityId": "call", "input": "url"}`:                                          `"value" must be given`,
		`{"op": "setInput", "activityId": "call", "name": "url", "value": 1}`:                               `no argument "name"`,
		`{"op": "clearInput", "activityId": "call", "input": "uri"}`:                                        `no input "uri"`,
		`{"op": "unbindOutput", "activityId": "call", "output": "x"}`:                                       `no output "x"`,
		`{"op": "addActivity", "activity": {"id": "x"}}`:                                                    `with a "type"`,
		`{"op": "addActivity", "parentId": "call", "activity": {"type": "T"}}`:                              `no port "activities"`,
		`{"op": "addActivity", "parentId": "pick", "port": "cases[0].activity", "activity": {"type": "T"}}`: `already holds activity "big"`,
		`{"op": "addActivity", "parentId": "steps", "index": 9, "activity": {"type": "T"}}`:                 "from 0 to 3",
		`{"op": "removeActivity", "activityId": "flow"}`:                                                    "the root",
		`{"op": "moveActivity", "activityId": "steps", "parentId": "pick", "port": "default"}`:              "into itself",
		`{"op": "renameActivity", "activityId": "call", "newId": "set"}`:                                    "another activity",
		`{"op": "addActivity", "parentId": "fax", "port": "body", "activity": {"type": "Elsa.End"}}`:        "has no port",
		`{"op": "addActivity", "parentId": "pick", "activity": {"type": "Elsa.End"}}`:                       `"cases[0].activity"`,
		`{"op": "setInput", "activityId": "pick", "input": "cases[0].label", "value": "x"}`:                 `name the input "cases"`,
		`{"op": "renameVariable", "name": "Order", "newName": "Count"}`:                                     "already",
		`{"op": "renameVariable", "name": "Order", "newName": "Region"}`:                                    "already",
		`{"op": "renameVariable", "name": "Count", "newName": "A b"}`:                                       "a script",
		`{"op": "renameVariable", "name": "order", "newName": "Sale"}`:                                      `did you mean "Order"`,
		`{"op": "connect", "from": "set", "to": "pick"}`:                                                    "only activities in a flowchart",
		`{"op": "disconnect", "from": "hook", "to": "call", "port": "True"}`:                                `not from "True"`,
		`{"op": "setProperty", "name": "isPublished", "value": true}`:                                       "cannot be set",
		`{"op": "removeVariable", "name": "order"}`:                                                         `did you mean "Order"`,
	} {
		_, err := workflow.Edit(awkward(t), operations(t, `{"op": "setProperty", "name": "name", "value": "x"},`+op), sampleCatalog(t))
		if failed, ok := errors.AsType[*workflow.OperationError](err); !ok || failed.Index != 1 || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", op, err, cause)
		}
	}
}

func TestRenamingAVariableRewritesTheScriptsThatNameIt(t *testing.T) {
	for _, c := range []struct{ syntax, before, after string }{
		{"JavaScript", `setTime(getTime() + d.getTime() + getTimeout() + getVariable('time'))`, `setDueAt(getDueAt() + d.getTime() + getTimeout() + getVariable('due_at'))`},
		{"JavaScript", `variables.time + variables.times + job.variables.time + getInput("time") + "time"`, `variables.due_at + variables.times + job.variables.time + getInput("time") + "time"`},
		{"Liquid", `{{ Variables.time }} {{ Variables["time"] }} getTime()`, `{{ Variables.due_at }} {{ Variables["due_at"] }} getTime()`},
		{"CSharp", `Variables.Time + Variables.Get<int>("time")`, `Variables.DueAt + Variables.Get<int>("due_at")`},
	} {
		write := func(id string) string {
			return fmt.Sprintf(`{"id": %q, "type": "Elsa.WriteLine", "inputs": {"text": {"syntax": %q, "expression": %q}}}`, id, c.syntax, c.before)
		}
		doc := create(t, `{"name": "N", "variables": [{"name": "time"}], "activities": [`+write("outer")+`,
			{"type": "Elsa.Sequence", "variables": [{"name": "time"}], "activities": [`+write("shadowed")+`]}]}`)
		renamed := cleanEdit(t, doc, operations(t, `{"op": "renameVariable", "name": "time", "newName": "due_at"}`), sampleCatalog(t)).Document
		checkValues(t, renamed, map[string]string{
			"outer.text.expression.value": strconv.Quote(c.after), "shadowed.text.expression.value": strconv.Quote(c.before),
		})
	}
}

func TestAVariableThatAMissingActivityUsesKeepsItsName(t *testing.T) {
	doc := awkward(t)
	at(doc, "fax").Set("originalActivityJson", jsontree.NewString(`{"id": "fax", "to": {"expression": {"type": "JavaScript", "value": "getOrder().fax"}}}`))
	_, err := workflow.Edit(doc, operations(t, `{"op": "renameVariable", "name": "Order", "newName": "Sale"}`), sampleCatalog(t))
	if err == nil || !strings.Contains(err.Error(), `activity "fax" uses the variable`) {
		t.Errorf("got %v", err)
	}
	cleanEdit(t, doc, operations(t, `{"op": "renameVariable", "name": "Key", "newName": "Pin"}`), sampleCatalog(t))
}

func TestATypeNamedAsInAnotherLanguageGetsElsasName(t *testing.T) {
	for given, want := range map[string]string{
		"Array": "Object[]", "int[]": "Int32[]", "list<string>": "List<String>", "date": "DateTime", "Acme.Order, Acme": "Acme.Order, Acme", "Guid[]": "Guid[]",
	} {
		edited := cleanEdit(t, nil, workflow.Change{Draft: tree(t, `{"name": "Types", "variables": [{"name": "V", "type": "`+given+`"}], "activities": []}`)}, sampleCatalog(t))
		if got := edited.Document.Variables()[0].Get("typeName").Str(); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}
