package validate_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

func realEnv(t testing.TB) validate.Env {
	t.Helper()
	catalog, err := workflow.ParseCatalog(testenv.ReadFile(t, testenv.ElsaData(t, "activity-descriptors.json")))
	if err != nil {
		t.Fatal(err)
	}
	return validate.Env{Catalog: catalog}
}

func parse(t testing.TB, text string) *workflow.Document {
	t.Helper()
	doc, err := workflow.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return doc
}

// wrapped writes an input whose value is a string.
func wrapped(syntax, value string) string {
	return fmt.Sprintf(`{"typeName": "Object", "expression": {"type": %q, "value": %s}}`, syntax, jsontree.NewString(value).JSON())
}

func literal(value string) string { return wrapped("Literal", value) }

// activity writes an activity from pairs of key and JSON value.
func activity(id, typeName string, properties ...string) string {
	members := []string{fmt.Sprintf(`"id": %q, "type": %q`, id, typeName)}
	for pair := range slices.Chunk(properties, 2) {
		members = append(members, fmt.Sprintf(`%q: %s`, pair[0], pair[1]))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func writeLine(id string) string { return activity(id, "Elsa.WriteLine", "text", literal("x")) }

func connection(from, port, to string) string {
	return fmt.Sprintf(`{"source": {"activity": %q, "port": %q}, "target": {"activity": %q, "port": "In"}}`, from, port, to)
}

// flowchart writes a workflow with the variable Order, the input Customer and the output Total.
func flowchart(activities, connections []string) string {
	return `{"definitionId": "own", "variables": [{"id": "v1", "name": "Order", "typeName": "Object"}],
		"inputs": [{"name": "Customer", "type": "String"}], "outputs": [{"name": "Total", "type": "Int32"}],
		"root": {"id": "root", "type": "Elsa.Flowchart", "activities": [` + strings.Join(activities, ",") +
		`], "connections": [` + strings.Join(connections, ",") + `]}}`
}

func alone(typeName string, properties ...string) string {
	return flowchart([]string{activity("a", typeName, properties...)}, nil)
}

// leading connects an outcome of an activity to another.
func leading(port, typeName string, properties ...string) string {
	return flowchart([]string{activity("a", typeName, properties...), writeLine("b")}, []string{connection("a", port, "b")})
}

// summarise writes findings as "Error code", sorted.
func summarise(found []workflow.Diagnostic) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, string(d.Severity)+" "+d.Code)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

const starts = `{"canStartWorkflow": true}`

func TestFindings(t *testing.T) {
	env := realEnv(t)
	env.Catalog = env.Catalog.Requiring(map[string][]string{"Elsa.Fault": {"Message", "absent"}})
	env.Routes = []workflow.Route{{Method: "GET", Path: "/orders/{id}", DefinitionID: "other"}, {Method: "GET", Path: "/mine", DefinitionID: "own"}}
	script := func(source string) string { return alone("Elsa.WriteLine", "text", wrapped("JavaScript", source)) }
	request := func(properties ...string) string {
		return alone("Elsa.FlowSendHttpRequest", append(properties, "url", literal("https://example.com"))...)
	}
	endpoint := func(id, path string) string {
		return activity(id, "Elsa.HttpEndpoint", "path", literal(path), "customProperties", starts)
	}
	bound := func(id string) string { return `{"typeName": "Object", "memoryReference": {"id": "` + id + `"}}` }
	for _, c := range []struct{ name, doc, want, fix string }{
		{"expression inside data", request("requestHeaders", wrapped("Object", `{"X-Id": {"syntax": "JavaScript", "expression": "1"}}`)), "Error unevaluated-expression", "whole value"},
		{"expression inside a list", alone("Elsa.SendEmail", "to", wrapped("Object", `[{"syntax": "Variable", "expression": "Order"}]`)), "Error unevaluated-expression", ""},
		{"data with those keys", request("content", wrapped("Object", `{"rule": {"syntax": "regex", "expression": "a+"}}`)), "", ""},
		{"Liquid as a literal", request("content", literal("Hi {{ Variables.Order }}")), "Warning unevaluated-expression", "Liquid"},
		{"JavaScript as a literal", request("content", literal("No. ${getOrder().id}")), "Warning unevaluated-expression", "JavaScript"},
		{"text about other code", request("content", literal("Call getTime() for {{name}}")), "", ""},
		{"object as a block", script("{ id: 1 }"), "Warning suspect-script", "parentheses"},
		{"bare variable in JavaScript", script("Order.total > 1"), "Warning suspect-script", "getVariable"},
		{"local of a variable's name", script("const Order = 1; Order"), "", ""},
		{"bare variable in Liquid", alone("Elsa.WriteLine", "text", wrapped("Liquid", "{{ Order.id }}")), "Warning suspect-script", "Variables.Order"},
		{"variable in another case", script("getVariable('order')"), "Warning undeclared-variable", `"Order"`},
		{"code as a case's literal", alone("Elsa.FlowSwitch", "cases", `[{"label": "A", "condition": {"type": "Literal", "value": "x > 1"}}]`), "Error invalid-literal", "JavaScript"},
		{"loop without a body", alone("Elsa.For", "end", "3"), "Warning empty-loop", ""},
		{"initial state typo", alone("Elsa.StateMachine", "initialState", `"open"`, "states", `[{"name": "Open"}]`), "Error unknown-state", `"Open"`},
		{"transition to no state", alone("Elsa.StateMachine", "initialState", `"A"`, "states", `[{"name": "A"}]`, "transitions", `[{"from": "A", "to": "Gone"}]`), "Error unknown-state", ""},
		{"variable type typo", `{"variables": [{"id": "v", "name": "V", "typeName": "Strng[]"}, {"id": "w", "name": "W", "typeName": "DateTimeOffset"},
			{"id": "x", "name": "X", "typeName": "UInt32"}], "root": {"id": "a", "type": "Elsa.End"}}`, "Warning invalid-declaration", `"String[]"`},
		{"strategy by a short name", `{"options": {"activationStrategyType": "Singleton", "incidentStrategyType": "Acme.Retry, Acme"},
			"root": {"id": "a", "type": "Elsa.End"}}`, "Warning invalid-option", "SingletonStrategy, Elsa.Workflows.Runtime"},
		{"output of no activity", script("getResultFromGone() + getResultFromGone()"), "Warning unknown-output-source", "getOutputFrom"},
		{"own function with From", script("function getIdFromPath() { return 1 } getIdFromPath()"), "", ""},
		{"type of another vendor", alone("Demo.Api.GetUsers"), "Error unknown-activity-type", "install the module"},
		{"script in a case", alone("Elsa.FlowSwitch", "cases", `[{"label": "A", "condition": {"type": "JavaScript", "value": "getOrder()"}}]`), "", ""},
		{"type typo", alone("Elsa.WritLine"), "Error unknown-activity-type", `"Elsa.WriteLine"`},
		{"not found", alone("Elsa.NotFoundActivity", "missingTypeName", `"Acme.Gone"`), "Error unknown-activity-type", ""},
		{"found again", alone("Elsa.NotFoundActivity", "missingTypeName", `"Elsa.End"`), "", ""},
		{"no id in a flowchart", flowchart([]string{`{"type": "Elsa.End"}`}, nil), "Error missing-id", ""},
		{"no id elsewhere", alone("Elsa.FlowNode", "body", `{"type": "Elsa.Delay"}`), "Error missing-required-input", "timeSpan"},
		{"input typo", alone("Elsa.SetName", "valeu", literal("x")), "Error missing-required-input, Error unknown-input", `Did you mean "value"`},
		{"input by its label", alone("Elsa.Slack.Channels.GetChannel", "Channel Id", literal("x")), "Error unknown-input, Warning missing-required-input", `"channelId"`},
		{"input named like an own key", alone("Elsa.GitHub.Gists.GetGist"), "Warning missing-required-input", `"token"`},
		{"plain stray", alone("Elsa.End", "colour", `"red"`), "Warning unknown-input", ""},
		{"empty stray", alone("Elsa.End", "old", literal(""), "older", bound("End1:output-1"), "_note", `"x"`), "", ""},
		{"retired input", alone("Elsa.Delay", "timeSpan", literal("00:01:00"), "strategy", literal("Auto")), "Information ignored-property", ""},
		{"input under inputs", alone("Elsa.Correlate", "inputs", `{"correlationId": "x"}`), "Error misplaced-input, Error missing-required-input", "Move it up"},
		{"value on an output", alone("Elsa.ReadLine", "result", literal("x")), "Error misplaced-input", ""},
		{"binding on an input", request("content", bound("v1")), "Error misplaced-input", "Variable"},
		{"generated reference on an input", request("content", bound("31406d9b-528a-4149-aed6-4dacfd6d566a")), "", ""},
		{"no typeName", request("content", `{"expression": {"type": "Literal", "value": "x"}}`), "Error malformed-input", "typeName"},
		{"bare object", request("content", `{"a": 1}`), "Error malformed-input", ""},
		{"bare scalar", alone("Elsa.Delay", "timeSpan", `"00:00:05"`), "", ""},
		{"expression on a bare input", alone("Elsa.Fork", "joinMode", literal("WaitAll")), "Error malformed-input", ""},
		{"children of a decision", alone("Elsa.FlowDecision", "condition", "true", "then", writeLine("b")), "Error wrong-branching-activity", "Elsa.If"},
		{"connections of a sequence", alone("Elsa.Sequence", "connections", "["+connection("a", "Done", "b")+"]"), "Error misplaced-input", ""},
		{"required by configuration", alone("Elsa.Fault"), "Error missing-required-input", `"message"`},
		{"empty recipients", alone("Elsa.SendEmail", "to", wrapped("Object", "[]")), "Error missing-required-input", ""},
		{"blind copy only", alone("Elsa.SendEmail", "bcc", wrapped("Object", `["a@example.com"]`)), "", ""},
		{"text as a list of one", alone("Elsa.SendEmail", "to", literal("a@example.com")), "", ""},
		{"list with commas", alone("Elsa.SendEmail", "to", literal("a@example.com, b@example.com")), "Warning invalid-literal", "array"},
		{"number for a list", request("expectedStatusCodes", literal("200")), "Error invalid-literal", "array"},
		{"bad item", request("expectedStatusCodes", wrapped("Object", `[200, "ok"]`)), "Error invalid-literal", ""},
		{"broken JSON", request("requestHeaders", wrapped("Object", `{'a': 1}`)), "Error invalid-literal", ""},
		{"braces in text", request("content", literal(`{'a': 1}`)), "", ""},
		{"code as a literal", alone("Elsa.While", "condition", literal("getOrder() > 1"), "body", writeLine("b")), "Error invalid-literal", "JavaScript"},
		{"fraction", alone("Elsa.For", "end", literal("1.5"), "body", writeLine("b")), "Error invalid-literal", ""},
		{"bad date", alone("Elsa.StartAt", "dateTime", literal("2030-02-30"), "customProperties", starts), "Error invalid-literal", ""},
		{"local date", alone("Elsa.StartAt", "dateTime", literal("1/31/2030 9:00 AM +01:00"), "customProperties", starts), "", ""},
		{"no scheme", alone("Elsa.SendHttpRequest", "url", literal("example.com/a")), "Error invalid-literal", ""},
		{"enum typo", alone("Elsa.FlowJoin", "mode", literal("WaitAl")), "Error invalid-option", `"WaitAll"`},
		{"enum in any case", alone("Elsa.FlowJoin", "mode", literal("waitall")), "", ""},
		{"enum by number", alone("Elsa.WriteHttpResponse", "statusCode", "404"), "", ""},
		{"enum alias", alone("Elsa.WriteHttpResponse", "statusCode", literal("Redirect")), "", ""},
		{"media type not offered", request("contentType", literal("text/csv")), "", ""},
		{"method not offered", alone("Elsa.DownloadHttpFile", "url", literal("http://a"), "method", literal("patch")), "", ""},
		{"no such method", request("method", literal("FETCH")), "Error invalid-option", ""},
		{"value not offered", alone("Telnyx.SpeakText", "language", literal("de-DE")), "Warning invalid-option", ""},
		{"syntax nickname", alone("Elsa.WriteLine", "text", wrapped("js", "1")), "Error unknown-syntax", `"JavaScript"`},
		{"modern script", script("const {a, ...b} = getOrder() ?? {}; a.c ??= 1_000n; class D { #e = /(?<=x)y/ }\nreturn `${b?.f}` // end"), "", ""},
		{"object as a block", script(`{"a": 1, "b": 2}`), "Error invalid-javascript", "return"},
		{"script activity", alone("Elsa.RunJavaScript", "script", literal("if (")), "Error invalid-javascript", ""},
		{"script that is dear to parse", script(strings.Repeat(`(a=")"+`, 40) + "1" + strings.Repeat(")=>1", 40)), "Information unchecked-script", ""},
		{"many plain arrows", script("[1]" + strings.Repeat(".map((a, {b}) => a).map(c => c)", 40)), "", ""},
		{"accessor typo", script("getOrdr()"), "Warning undeclared-variable", `"Order"`},
		{"known accessors", script("function getOwn() {} setVariable('N', getOwn()); getVariable('N') + getCustomer() + new Date().getTime() + getResultFromA()"), "", ""},
		{"template input", alone("Elsa.WriteLine", "text", wrapped("Liquid", "{{ Input.Client }} {{ Variables.Order.id }}")), "Warning undeclared-input", ""},
		{"variable by wrong id", alone("Elsa.SetVariable", "variable", `{"id": "v2", "name": "Order", "typeName": "Object"}`), "Error undeclared-variable", `"v1"`},
		{"binding by name", alone("Elsa.ReadLine", "result", bound("Order")), "Error undeclared-variable", `"v1"`},
		{"binding to an output", alone("Elsa.ReadLine", "result", bound("Total")), "", ""},
		{"binding left by Studio", alone("Elsa.ReadLine", "result", bound("35d43f6e96407b08")), "Warning undeclared-variable", ""},
		{"variable out of scope", flowchart([]string{activity("a", "Elsa.Sequence", "variables", `[{"id": "in", "name": "in"}]`),
			activity("b", "Elsa.ReadLine", "result", bound("in"))}, []string{connection("a", "Done", "b")}), "Error undeclared-variable", "on the workflow"},
		{"repeated input", `{"inputs": [{"name": "A", "type": "int"}, {"name": "A", "type": "String"}], "root": {"type": "Elsa.End"}}`,
			"Error invalid-declaration, Warning invalid-declaration", "Int32"},
		{"decision without a port", leading("Done", "Elsa.FlowDecision", "condition", "true"), "Error unknown-outcome", `"True", "False"`},
		{"outcome in the wrong case", leading("true", "Elsa.FlowDecision", "condition", "true"), "Error unknown-outcome", `Did you mean "True"`},
		{"status not expected", leading("404", "Elsa.FlowSendHttpRequest", "url", literal("http://a")), "Error unknown-outcome", "expectedStatusCodes"},
		{"outcome set by a script", leading("Big", "Elsa.RunJavaScript", "script", literal("setOutcome('Big')")), "", ""},
		{"computed outcomes", leading("Any", "Elsa.FlowFork", "branches", wrapped("JavaScript", "['Any']")), "", ""},
		{"embedded port as an outcome", leading("Body", "Elsa.While", "condition", "true"), "Error unknown-outcome, Warning empty-loop", "embedded"},
		{"empty If", leading("Done", "Elsa.If", "condition", "true"), "Warning wrong-branching-activity", "Elsa.FlowDecision"},
		{"after the end", leading("Done", "Elsa.End"), "Warning unknown-outcome", ""},
		{"connected twice", flowchart([]string{writeLine("a"), writeLine("b")}, slices.Repeat([]string{connection("a", "Done", "b")}, 2)), "Warning duplicate-connection", ""},
		{"stale start", `{"root": {"type": "Elsa.Flowchart", "start": "gone"}}`, "Warning dangling-start", ""},
		{"two triggers", flowchart([]string{endpoint("a", "a"), endpoint("b", "b")}, nil), "", ""},
		{"trigger first in a sequence", `{"root": {"type": "Elsa.Sequence", "activities": [` + activity("a", "Elsa.Event", "eventName", `"e"`) + `]}}`, "Warning trigger-cannot-start", ""},
		{"route of another workflow", flowchart([]string{endpoint("a", "Orders/{number}/")}, nil), "Error route-clash", ""},
		{"route of an earlier version", flowchart([]string{endpoint("a", "/mine")}, nil), "", ""},
		{"route twice", flowchart([]string{endpoint("a", "x"), endpoint("b", "/X")}, nil), "Error route-clash", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := validate.Check(parse(t, c.doc), env)
			hasFix := c.fix == "" || slices.ContainsFunc(found, func(d workflow.Diagnostic) bool { return strings.Contains(d.Suggestion, c.fix) })
			if summarise(found) != c.want || !hasFix {
				t.Errorf("got %+v\nwant %s, with %s", found, c.want, c.fix)
			}
		})
	}
}

// checkValues runs without a catalog, which these checks do not need.
func checkValues(t *testing.T, typeName, key string, values map[string][]string) {
	t.Helper()
	for want, texts := range values {
		for _, text := range texts {
			text, fix, _ := strings.Cut(text, " -> ")
			found := validate.Check(parse(t, alone(typeName, key, literal(text))), validate.Env{})
			if summarise(found) != want || fix != "" && found[0].Suggestion != "Did you mean "+strconv.Quote(fix)+"?" {
				t.Errorf("%q: got %+v, want %q %s", text, found, want, fix)
			}
		}
	}
}

func TestAChangeMayNotTakeAwayTheActivityThatAScriptReads(t *testing.T) {
	for _, c := range []struct {
		syntax, script, id, name string
		breaks                   bool
	}{
		{"JavaScript", "getResultFromMailFromShop()", "read", "mail from shop", false},
		{"JavaScript", "getResultFromMailFromShop()", "other", "MailFromShop", false},
		{"JavaScript", "getResultFromMailFromShop()", "read", "Mail", true},
		{"JavaScript", "getResultFromRead()", "other", "MailFromShop", true},
		{"JavaScript", "getOutputFrom('read', 'Result')", "read", "Mail", false},
		{"JavaScript", "getOutputFrom('read', 'Result')", "Read", "MailFromShop", true},
		{"CSharp", `return Output.From<string>("MailFromShop", "Result");`, "other", "MailFromShop", false},
		{"CSharp", `return Output.From<string>("MailFromShop", "Result");`, "read", "Mail", true},
	} {
		version := func(id, name string) *workflow.Document {
			return parse(t, flowchart([]string{
				activity(id, "Elsa.ReadLine", "name", `"`+name+`"`), activity("b", "Elsa.WriteLine", "text", wrapped(c.syntax, c.script)),
			}, []string{connection(id, "Done", "b")}))
		}
		got := summarise(validate.Check(version(c.id, c.name), validate.Env{Baseline: version("read", "MailFromShop")}))
		if want := map[bool]string{true: "Error unknown-output-source"}[c.breaks]; got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
}

func TestCron(t *testing.T) {
	checkValues(t, "Elsa.Cron", "cronExpression", map[string][]string{
		"": {"0 0 * * * *", "*/30 * * * * *", "0 0/5 14,18 ? jan-mar MON-fri", "0 0 22-1 L-3W * *", "0 0 0 15W * ?", "0 0 0 ? * 6#3",
			"0 0 0 * * FRIL", "0 0 0 * * 7", " 0  0\t0 1 1 * ", "@daily"},
		"Warning invalid-cron": {"0 0 12 * * ? 2030"},
		"Error invalid-cron": {"*/5 * * * * -> 0 */5 * * * *", "60 * * * * *", "0 0 24 * * *", "0 0 0 0 * *", "0 0 0 * 13 *", "0 0 0 * * MONDAY",
			"0 */0 * * * *", "0 0 0 * * 1#6", "0 1, * * * *", "every day", "@never", "* * * * * * * *"},
	})
}

func TestTimeSpan(t *testing.T) {
	checkValues(t, "Elsa.Delay", "timeSpan", map[string][]string{
		"":                         {"00:00:05", "7.00:00:00", "1:30", " 0:0:1.5 ", "-00:01:00", "1:02:03:04", "1.23:59", "0"},
		"Warning invalid-timespan": {"5", "36:00:00 -> 1.12:00:00"},
		"Error invalid-timespan": {"5 minutes -> 00:05:00", "PT1H30M -> 01:30:00", "P2D -> 2.00:00:00", "00:90:00 -> 01:30:00", "24:00 -> 1.00:00:00",
			"1.24:00:00", "00:00:00.12345678", "1.5", "soon"},
	})
}

func TestServerSyntaxes(t *testing.T) {
	env := realEnv(t)
	env.Catalog.Syntaxes = []string{"Liquid", "PowerShell"}
	for syntax, want := range map[string]string{"PowerShell": "", "Liquid": "", "JavaScript": "Error unknown-syntax", "Python": "Error unknown-syntax"} {
		if got := summarise(validate.Check(parse(t, alone("Elsa.WriteLine", "text", wrapped(syntax, "1"))), env)); got != want {
			t.Errorf("%s: got %q, want %q", syntax, got, want)
		}
	}
}

func TestWorkflowUsedAsActivity(t *testing.T) {
	catalog, err := workflow.ParseCatalog([]byte(`[{"typeName": "Renamed", "version": 2, "constructionProperties": {"WorkflowDefinitionId": "child"}}]`))
	if err != nil {
		t.Fatal(err)
	}
	for doc, want := range map[string]string{
		alone("OldName", "workflowDefinitionId", `"child"`):                 "",
		alone("OldName", "workflowDefinitionId", `"gone"`):                  "Error unknown-activity-type",
		alone("Renamed", "workflowDefinitionId", `"child"`, "version", "5"): "Warning unknown-activity-version",
	} {
		if got := summarise(validate.Check(parse(t, doc), validate.Env{Catalog: catalog})); got != want {
			t.Errorf("%s: got %q, want %q", doc, got, want)
		}
	}
}

func TestFindingsQuoteNoValue(t *testing.T) {
	const secret = "hunter2"
	doc := flowchart([]string{
		activity("a", "Elsa.FlowSendHttpRequest", "url", literal(secret), "method", literal(secret), "stray", literal(secret),
			"content", wrapped("JavaScript", secret+": "+secret+": 1"), "requestHeaders", wrapped("Object", "{"+secret)),
		activity("b", "Elsa.Cron", "cronExpression", literal(secret)), activity("c", "Elsa.Delay", "timeSpan", literal(secret)),
	}, nil)
	found := validate.Check(parse(t, doc), realEnv(t))
	if encoded, err := jsontree.Encode(found); err != nil || len(found) < 7 || strings.Contains(string(encoded), secret) {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func BenchmarkCheck(b *testing.B) {
	env := realEnv(b)
	for _, size := range []int{100, 1000} {
		activities := []string{activity("0", "Elsa.HttpEndpoint", "path", literal("a"), "customProperties", starts)}
		var connections []string
		for i := 1; i < size; i++ {
			id := strconv.Itoa(i)
			activities = append(activities, []string{
				activity(id, "Elsa.WriteLine", "text", wrapped("JavaScript", "`Order ${getOrder().id} of ${getCustomer()}`")),
				activity(id, "Elsa.FlowSendHttpRequest", "url", literal("https://example.com"), "method", literal("GET")),
				activity(id, "Elsa.Delay", "timeSpan", literal("00:00:05")),
				activity(id, "Elsa.SendEmail", "to", wrapped("Object", `["a@example.com"]`), "subject", literal("Hello")),
			}[i%4])
			connections = append(connections, connection(strconv.Itoa(i-1), "Done", id))
		}
		doc := parse(b, flowchart(activities, connections))
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if found := validate.Check(doc, env); len(found) > 0 {
					b.Fatal(found)
				}
			}
		})
	}
}
