package validate_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

type realFile struct {
	name              string
	doc               *workflow.Document
	TypesNotInCatalog []string
	Defects           []struct{ Kind, ActivityID, Port string }
}

func realFiles(t testing.TB) []realFile {
	t.Helper()
	var expected map[string]realFile
	if err := jsontree.Decode(testenv.ReadFile(t, testenv.ElsaData(t, "workflows.expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	var files []realFile
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		file := expected[name]
		file.name, file.doc = name, parse(t, string(testenv.ReadFile(t, testenv.ElsaData(t, "workflows", name))))
		files = append(files, file)
	}
	if len(files) < 100 {
		t.Fatalf("only %d files", len(files))
	}
	return files
}

func errorsOf(found []workflow.Diagnostic) []workflow.Diagnostic {
	return slices.DeleteFunc(slices.Clone(found), func(d workflow.Diagnostic) bool { return d.Severity != workflow.Error })
}

// defectCodes are the codes that a listed defect must get (the first) and may get.
var defectCodes = map[string][]string{
	"invalid-cron":      {validate.CodeInvalidCron},
	"unknown-port":      {validate.CodeWrongBranching},
	"misnamed-input":    {validate.CodeUnknownInput, validate.CodeMissingInput},
	"missing-type":      {validate.CodeMissingType},
	"missing-condition": {validate.CodeMissingCondition, validate.CodeUnknownInput},
}

func TestRealWorkflowsHaveTheirListedErrorsAndNoOthers(t *testing.T) {
	env := realEnv(t)
	for _, file := range realFiles(t) {
		found := errorsOf(validate.Check(file.doc, env))
		unexplained := slices.Clone(found)
		expect := func(activityID, text string, codes []string) {
			if !slices.ContainsFunc(found, func(d workflow.Diagnostic) bool {
				return d.ActivityID == activityID && d.Code == codes[0] && strings.Contains(d.Message, text)
			}) {
				t.Errorf("%s: no %s on %s", file.name, codes[0], activityID)
			}
			unexplained = slices.DeleteFunc(unexplained, func(d workflow.Diagnostic) bool {
				return d.ActivityID == activityID && slices.Contains(codes, d.Code)
			})
		}
		for _, defect := range file.Defects {
			if defect.Kind != "not-strict-json" {
				expect(defect.ActivityID, defect.Port, defectCodes[defect.Kind])
			}
		}
		for _, a := range file.doc.Activities() {
			if slices.Contains(file.TypesNotInCatalog, a.Type) {
				expect(a.ID, a.Type, []string{validate.CodeUnknownType})
			}
		}
		if len(unexplained) > 0 {
			t.Errorf("%s: %+v", file.name, unexplained)
		}
	}
}

func TestPlaceholdersCauseNoFinding(t *testing.T) {
	env := realEnv(t)
	for _, file := range realFiles(t) {
		before := validate.Check(file.doc, env)
		for _, a := range file.doc.Activities() {
			for _, e := range a.Expressions() {
				if !e.Value.Is(jsontree.Null) {
					*e.Value = *jsontree.NewString(e.Value.Text[:len(e.Value.Text)/2] + "[REDACTED:1]")
				}
			}
		}
		for _, d := range validate.Check(file.doc, env) {
			if !slices.ContainsFunc(before, func(old workflow.Diagnostic) bool { return old.Code == d.Code && old.Path == d.Path }) {
				t.Errorf("%s: %+v", file.name, d)
			}
		}
	}
}

func node(text string) *jsontree.Node {
	n, err := jsontree.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return n
}

// mutation plants a fault on an activity and returns its path, or "" if the activity does not suit.
type mutation func(a *workflow.Activity, env *validate.Env) string

func setting(typeName, key, value string) mutation {
	return func(a *workflow.Activity, _ *validate.Env) string {
		if a.Type != typeName {
			return ""
		}
		a.Node.Set(key, node(value))
		return a.Path + "." + key
	}
}

// inFlowchart appends to a list of the flowchart around a, if a is of the given type.
func inFlowchart(typeName, list string, item func(a *workflow.Activity) string) mutation {
	return func(a *workflow.Activity, _ *validate.Env) string {
		if a.Type != typeName || a.Parent == nil || a.Parent.Type != "Elsa.Flowchart" {
			return ""
		}
		items := a.Parent.Node.Get(list).List()
		a.Parent.Node.Set(list, jsontree.NewArray(append(items, node(item(a)))...))
		return a.Parent.Path + "." + list + "[" + strconv.Itoa(len(items)) + "]"
	}
}

func suffixed(m mutation, suffix string) mutation {
	return func(a *workflow.Activity, env *validate.Env) string {
		if path := m(a, env); path != "" {
			return path + suffix
		}
		return ""
	}
}

func decisionAsIf(a *workflow.Activity, _ *validate.Env) string {
	if a.Type != "Elsa.FlowDecision" {
		return ""
	}
	a.Node.Set("type", jsontree.NewString("Elsa.If"))
	for _, c := range a.Parent.Connections() {
		if c.From == a.ID {
			return c.Path
		}
	}
	return ""
}

func disarm(a *workflow.Activity, _ *validate.Env) string {
	if a.Type != "Elsa.HttpEndpoint" || !a.CanStartWorkflow() {
		return ""
	}
	a.Node.Delete("customProperties")
	a.Node.Delete("canStartWorkflow")
	return a.Path
}

func takeRoute(a *workflow.Activity, env *validate.Env) string {
	if a.Type != "Elsa.HttpEndpoint" || !a.CanStartWorkflow() || a.Literal("path") == nil {
		return ""
	}
	for _, method := range []string{"GET", "POST"} {
		env.Routes = append(env.Routes, workflow.Route{Method: method, Path: "/" + strings.Trim(a.Literal("path").Str(), "/"), DefinitionID: "rival"})
	}
	return a.Path + ".path"
}

func TestSeededMutationsAreFoundAtTheirPath(t *testing.T) {
	const line = "Elsa.WriteLine"
	files, random := realFiles(t), rand.New(rand.NewPCG(4, 2))
	base := realEnv(t)
	for _, c := range []struct {
		want   string
		mutate mutation
	}{
		{"Error unknown-activity-type", setting(line, "type", `"Elsa.Nothing"`)},
		{"Error unknown-activity-version", setting(line, "version", "9")},
		{"Error unknown-input", setting(line, "message", literal("x"))},
		{"Error misplaced-input", suffixed(setting(line, "inputs", `{"text": "x"}`), ".text")},
		{"Error malformed-input", setting(line, "text", `{"expression": {"type": "Literal", "value": "x"}}`)},
		{"Error invalid-literal", setting("Elsa.HttpEndpoint", "authorize", literal("perhaps"))},
		{"Error invalid-option", setting("Elsa.FlowJoin", "mode", literal("WaitSome"))},
		{"Error missing-required-input", setting("Elsa.HttpEndpoint", "path", "null")},
		{"Error duplicate-id", suffixed(inFlowchart(line, "activities", func(a *workflow.Activity) string { return writeLine(a.ID) }), ".id")},
		{"Error dangling-connection", inFlowchart(line, "connections", func(a *workflow.Activity) string { return connection(a.ID, "Done", "gone") })},
		{"Error dangling-connection", inFlowchart(line, "connections", func(a *workflow.Activity) string { return `{"source": "gone", "target": "` + a.ID + `"}` })},
		{"Error unknown-outcome", inFlowchart(line, "connections", func(a *workflow.Activity) string { return connection(a.ID, "Maybe", a.ID) })},
		{"Error wrong-branching-activity", decisionAsIf},
		{"Warning unreachable-activity", inFlowchart(line, "activities", func(*workflow.Activity) string { return writeLine("island") })},
		{"Warning trigger-cannot-start", disarm},
		{"Error undeclared-variable", setting(line, "text", wrapped("Variable", `{"id": "none", "name": "None"}`))},
		{"Error undeclared-variable", setting("Elsa.SetVariable", "variable", `{"id": "none", "name": "None", "typeName": "Object"}`)},
		{"Error undeclared-variable", setting("Elsa.HttpEndpoint", "parsedContent", `{"typeName": "Object", "memoryReference": {"id": "None"}}`)},
		{"Error undeclared-input", setting(line, "text", wrapped("Input", `{"name": "None"}`))},
		{"Error undeclared-output", setting("Elsa.SetOutput", "outputName", literal("None"))},
		{"Error unknown-syntax", setting(line, "text", wrapped("Ruby", "puts 1"))},
		{"Error invalid-javascript", setting(line, "text", wrapped("JavaScript", "return (1 +"))},
		{"Error invalid-cron", setting("Elsa.Cron", "cronExpression", literal("0 61 * * * *"))},
		{"Error invalid-timespan", setting("Elsa.Delay", "timeSpan", literal("ten minutes"))},
		{"Error route-clash", takeRoute},
	} {
		planted := 0
		for _, file := range files {
			doc, env := file.doc.Clone(), base
			activities, path := doc.Activities(), ""
			for _, i := range random.Perm(len(activities)) {
				if path = c.mutate(activities[i], &env); path != "" {
					break
				}
			}
			if path == "" {
				continue
			}
			planted++
			// The fault is new, so nothing in the file as it was may excuse it.
			found := validate.Excuse(validate.Check(doc, env), validate.Check(file.doc, base), nil)
			if !slices.ContainsFunc(found, func(d workflow.Diagnostic) bool {
				return strings.EqualFold(d.Path, path) && string(d.Severity)+" "+d.Code == c.want
			}) {
				t.Errorf("%s: no %s at %s in %+v", file.name, c.want, path, found)
			}
		}
		if planted == 0 {
			t.Errorf("%s: no file suits the mutation", c.want)
		}
	}
}

// TestScrambledWorkflowsGetTheSameFindingsTwice also shows that no shape of JSON makes Check panic.
func TestScrambledWorkflowsGetTheSameFindingsTwice(t *testing.T) {
	env, random := realEnv(t), rand.New(rand.NewPCG(9, 9))
	junk := []string{"null", "-1", `""`, `"Elsa.Flowchart"`, "[]", "[null]", "{}", `{"type": "Elsa.Switch", "cases": [1]}`, writeLine("a"), wrapped("Input", "[")}
	var scramble func(n *jsontree.Node)
	scramble = func(n *jsontree.Node) {
		if random.IntN(15) == 0 {
			*n = *node(junk[random.IntN(len(junk))])
		}
		for _, m := range n.Members {
			scramble(m.Value)
		}
		for _, item := range n.Items {
			scramble(item)
		}
	}
	for _, file := range slices.Repeat(realFiles(t), 10) {
		tree := file.doc.Tree.Clone()
		scramble(tree)
		if doc, err := workflow.FromTree(tree); err == nil && !slices.Equal(validate.Check(doc, env), validate.Check(doc, env)) {
			t.Errorf("%s: findings differ for %s", file.name, tree.JSON())
		}
	}
}
