package workflow_test

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

func mustDocument(t testing.TB, text string) *workflow.Document {
	t.Helper()
	doc, err := workflow.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestRealWorkflowsHaveTheExpectedCounts(t *testing.T) {
	type counts struct {
		ActivityCount, ConnectionCount int
		ActivityTypes                  []string
	}
	var expected map[string]counts
	if err := jsontree.Decode(testenv.ReadFile(t, testenv.ElsaData(t, "workflows.expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		doc := mustDocument(t, string(testenv.ReadFile(t, testenv.ElsaData(t, "workflows", name))))
		graph := doc.Graph()
		got := counts{len(graph.Activities), len(graph.Connections), doc.ActivityTypes()}
		if diff := cmp.Diff(expected[name], got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestElsa2FilesAreNamed(t *testing.T) {
	files, _ := filepath.Glob(testenv.ElsaData(t, "workflows-v2") + "/*.json")
	if len(files) == 0 {
		t.Fatal("no Elsa 2 files")
	}
	for _, file := range files {
		if _, err := workflow.Parse(testenv.ReadFile(t, file)); !errors.Is(err, workflow.ErrElsa2) {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{"root":`:                          "invalid JSON: line ",
		`[]`:                                "not an object",
		`{"name":"package"}`:                `no "root"`,
		`{"root":"/srv"}`:                   "not an activity",
		`{"root":{"id":"a"}}`:               `no "type"`,
		`{"id":"a","type":"Elsa.Sequence"}`: "single activity",
	} {
		if _, err := workflow.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}

func TestUsagesAndRoutes(t *testing.T) {
	doc := mustDocument(t, `{"definitionId":"d","variables":[{"id":"v1","name":"Order"},{"id":"v2","name":"total"}],
	"inputs":[{"name":"Region"}],"outputs":[{"name":"Sum"}],"root":{"id":"f","type":"Elsa.Flowchart","activities":[
	{"id":"hook","type":"Elsa.HttpEndpoint","customProperties":{"CanStartWorkflow":"true"},
	 "path":{"expression":{"type":"Literal","value":"orders/"}},
	 "supportedMethods":{"expression":{"type":"Object","value":"[\"post\",\"PUT\"]"}},
	 "parsedContent":{"memoryReference":{"id":"v1"}}},
	{"id":"pick","type":"Elsa.FlowSwitch","cases":[{"condition":{"type":"JavaScript","value":"getTotal() > getInput('Limit')"}}]},
	{"id":"run","type":"Elsa.RunJavaScript","script":{"expression":{"type":"Literal","value":"setOutput(\"sum\", variables.Order.n)"}}},
	{"id":"say","type":"Elsa.WriteLine","text":{"expression":{"type":"Liquid","value":"{{ Input.Region }}"}}},
	{"id":"sub","type":"Child","workflowDefinitionId":"child"}]}}`)
	var got []string
	for _, u := range doc.Usages() {
		if u.ActivityID != "" && u.Kind != workflow.UsesText && u.Kind != workflow.UsesSyntax && u.Kind != workflow.UsesActivityType {
			got = append(got, u.ActivityID+" "+u.Kind+" "+u.Name)
		}
	}
	want := []string{
		"hook variable Order", "pick variable total", "pick input Limit", "run output Sum", "run variable Order",
		"say input Region", "sub workflow child",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	routes := []workflow.Route{
		{Method: "POST", Path: "/orders", DefinitionID: "d", ActivityID: "hook"},
		{Method: "PUT", Path: "/orders", DefinitionID: "d", ActivityID: "hook"},
	}
	if diff := cmp.Diff(routes, doc.Routes()); diff != "" {
		t.Error(diff)
	}
}
