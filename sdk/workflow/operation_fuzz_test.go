package workflow_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// operationForms are filled in with what the workflow has at that moment, so most operations apply.
var operationForms = []string{
	`{"op": "addActivity", "activity": NEW}`,
	`{"op": "addActivity", "parentId": ID, "port": PORT, "activity": NEW}`,
	`{"op": "insertActivity", LINK, "activity": NEW}`,
	`{"op": "removeActivity", "activityId": ID}`,
	`{"op": "removeActivity", "activityId": ID, "reconnect": true}`,
	`{"op": "replaceActivity", "activityId": ID, "activity": NEW}`,
	`{"op": "moveActivity", "activityId": ID}`,
	`{"op": "moveActivity", "activityId": ID, "parentId": ID, "port": PORT}`,
	`{"op": "renameActivity", "activityId": ID, "newId": FRESH}`,
	`{"op": "connect", "from": STEP, "to": STEP}`,
	`{"op": "disconnect", LINK}`,
	`{"op": "setInput", "activityId": ID, "input": "text", "value": VALUE}`,
	`{"op": "clearInput", "activityId": ID, "input": "text"}`,
	`{"op": "bindOutput", "activityId": ID, "output": "parsedContent", "variable": VARIABLE}`,
	`{"op": "unbindOutput", "activityId": ID, "output": "parsedContent"}`,
	`{"op": "setProperty", "activityId": ID, "name": "displayText", "value": FRESH}`,
	`{"op": "setOption", "name": "activityCategory", "value": FRESH}`,
	`{"op": "setVariable", "name": FRESH}`,
	`{"op": "setVariable", "name": VARIABLE, "type": "Double"}`,
	`{"op": "renameVariable", "name": VARIABLE, "newName": FRESH}`,
	`{"op": "setWorkflowInput", "name": FRESH}`,
	`{"op": "setWorkflowOutput", "name": FRESH}`,
}

// chooser makes operations from bytes, so that a fuzzer's small changes give nearby edits.
type chooser struct {
	choices []byte
	made    int
}

func (c *chooser) pick(options ...string) string {
	if len(c.choices) == 0 || len(options) == 0 {
		return append(options, `"none"`)[0]
	}
	choice := int(c.choices[0])
	c.choices = c.choices[1:]
	return options[choice%len(options)]
}

func (c *chooser) operation(doc *workflow.Document) string {
	var ids, steps, links, variables []string
	for _, a := range doc.Activities()[1:] {
		if ids = append(ids, fmt.Sprintf("%q", a.ID)); a.Parent.Parent == nil {
			steps = append(steps, ids[len(ids)-1])
		}
	}
	for _, l := range doc.Graph().Connections {
		links = append(links, fmt.Sprintf(`"from": %q, "to": %q, "port": %q`, l.From, l.To, l.Port))
	}
	for _, v := range doc.Tree.Get("variables").List() {
		variables = append(variables, string(v.Get("name").JSON()))
	}
	if len(links) == 0 {
		links = []string{`"from": "none", "to": "none"`}
	}
	text := c.pick(operationForms...)
	for _, blank := range []struct {
		name    string
		options []string
	}{
		{"NEW", []string{
			`{"id": FRESH, "type": "Elsa.WriteLine", "inputs": {"text": VALUE}}`, `{"id": FRESH, "type": "Elsa.Sequence", "activities": []}`,
			`{"id": FRESH, "type": "Elsa.If", "then": {"id": FRESH, "type": "Elsa.SetVariable", "inputs": {"variable": VARIABLE}}}`,
		}},
		{"VALUE", []string{`"x"`, `9007199254740993`, `{"syntax": "Variable", "expression": VARIABLE}`, `{"syntax": "JavaScript", "expression": "getOrder()"}`}},
		{"PORT", []string{`"activities"`, `"then"`, `"else"`, `"body"`, `"default"`, `"cases[1].activity"`}},
		{"LINK", links}, {"STEP", steps}, {"VARIABLE", variables}, {"ID", ids},
	} {
		for strings.Contains(text, blank.name) {
			text = strings.Replace(text, blank.name, c.pick(blank.options...), 1)
		}
	}
	for strings.Contains(text, "FRESH") {
		c.made++
		text = strings.Replace(text, "FRESH", fmt.Sprintf(`"N%d"`, c.made), 1)
	}
	return text
}

// checkOperations applies operations one by one, checks each step, and then that all at once give the same workflow.
// It returns the kinds of operation that applied.
func checkOperations(t *testing.T, baseline *workflow.Document, c *workflow.Catalog, choices []byte) (kinds []string) {
	doc, choose := baseline, &chooser{choices: choices[:min(len(choices), 80)]}
	var applied []string
	for len(choose.choices) > 0 {
		op := choose.operation(doc)
		change, before := operations(t, op), doc.Tree.JSON()
		edited, err := workflow.Edit(doc, change, c)
		if _, named := errors.AsType[*workflow.OperationError](err); err != nil && !named || !bytes.Equal(before, doc.Tree.JSON()) {
			t.Fatalf("%s changed its baseline, or failed without an index: %v", op, err)
		}
		if err != nil || workflow.HasErrors(edited.Diagnostics) {
			continue
		}
		applied, kinds = append(applied, op), append(kinds, change.Operations[0].Get("op").Str())
		if fault := sideEffect(doc, edited, op, c); fault != "" {
			t.Fatalf("%s after %s", fault, strings.Join(applied, ",\n"))
		}
		doc = edited.Document
	}
	checkDocument(t, doc.Tree.JSON(), c)
	together := cleanEdit(t, baseline, operations(t, strings.Join(applied, ",")), c).Document
	if diff := workflow.Compare(doc, together, c, nil); len(diff.Activities)+len(diff.AddedConnections)+len(diff.RemovedConnections)+len(diff.Variables) > 0 {
		text, _ := jsontree.Encode(diff)
		t.Fatalf("one by one and all at once differ by %s for %s", text, strings.Join(applied, ",\n"))
	}
	return kinds
}

// sideEffect describes something that an operation did and did not say.
func sideEffect(before *workflow.Document, edited *workflow.Edited, op string, c *workflow.Catalog) string {
	for _, d := range validate.Check(edited.Document, validate.Env{Catalog: c}) {
		if slices.Contains([]string{validate.CodeDuplicateID, validate.CodeDanglingStart}, d.Code) ||
			d.Code == validate.CodeDanglingConnection && !strings.Contains(op, `"none"`) && !strings.Contains(string(before.Tree.JSON()), `"none"`) {
			return d.Message
		}
	}
	after := map[string]*workflow.Activity{}
	for _, a := range edited.Document.Activities() {
		after[a.ID] = a
	}
	for _, old := range before.Activities() {
		now := after[old.ID]
		if now == nil || strings.Contains(op, fmt.Sprintf("%q", old.ID)) {
			continue
		}
		if !old.Node.Get("metadata").Equal(now.Node.Get("metadata")) {
			return old.ID + " has moved"
		}
		// A container changes with its children, a reference with its variable, and a nodeId with an ancestor.
		mayChange := len(old.Children) > 0 || len(now.Children) > 0 || old.Parent == nil || old.Node.Get("activities") != nil || strings.Contains(op, `Variable", "name"`)
		for _, path := range differences(old.Node, now.Node, old.ID) {
			if !mayChange && path != old.ID+".nodeId" {
				return path + " has changed"
			}
		}
	}
	return ""
}

func TestRandomOperationsChangeOnlyWhatTheySay(t *testing.T) {
	baselines, c := []*workflow.Document{awkward(t), create(t, everyConstruct)}, sampleCatalog(t)
	applied := map[string]bool{}
	for seed := range uint64(60) {
		choices := make([]byte, 40)
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range choices {
			choices[i] = byte(random.Uint32())
		}
		for _, kind := range checkOperations(t, baselines[seed%2], c, choices) {
			applied[kind] = true
		}
	}
	for _, form := range operationForms {
		if kind := strings.Split(form, `"`)[3]; !applied[kind] {
			t.Errorf("%s never applied", kind)
		}
	}
}

func FuzzOperations(f *testing.F) {
	f.Add(true, []byte("rename, move and embed some activities"))
	f.Add(false, []byte("then connect, bind and remove a few more"))
	baselines, c := map[bool]*workflow.Document{true: awkward(f), false: create(f, everyConstruct)}, sampleCatalog(f)
	f.Fuzz(func(t *testing.T, isAwkward bool, choices []byte) {
		checkOperations(t, baselines[isAwkward], c, choices)
	})
}
