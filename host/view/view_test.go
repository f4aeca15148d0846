package view_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// must is for calls that are not what a test is about, and fails it through a panic.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func viewOf(src source.Source, tenant string, rules redact.Rules) *view.View {
	return view.New(tenant, src, must(redact.New(rules)), []byte("a key for tests"))
}

func folderView(dir string) *view.View {
	return viewOf(folder.Open(dir, hclog.NewNullLogger()), "acme", redact.Rules{})
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// check looks for texts in the JSON of values.
func check(t *testing.T, hidden, shown []string, values ...any) {
	t.Helper()
	text := string(must(jsontree.Encode(values)))
	for _, secret := range hidden {
		if at := strings.Index(text, secret); at >= 0 {
			t.Errorf("%s shows after %s", secret, text[max(at-100, 0):at])
		}
	}
	for _, harmless := range shown {
		if !strings.Contains(text, harmless) {
			t.Errorf("%s is missing from %s", harmless, text)
		}
	}
}

// whole is all that can be read of a run.
func whole(t *testing.T, v *view.View, id string) []any {
	t.Helper()
	run := must(v.Open(t.Context(), id))
	journal, _, err := run.Journal(t.Context(), sdk.JournalQuery{}, 0, 1000)
	if err := errors.Join(err, run.Missing()); err != nil {
		t.Fatal(err)
	}
	return []any{run.Instance(), journal, must(run.Executions(""))}
}

const (
	catalog = `[{"typeName":"Bank.Pay","version":1,"description":"Posts to https://bank:Un1que-Walrus@bank.example.com/pay","inputs":[
		{"name":"Signature","isSensitive":true,"isWrapped":true,"defaultValue":"default-heron-signet"},
		{"name":"Pin","isSensitive":true,"isWrapped":true},
		{"name":"ApiKey","isWrapped":true,"defaultValue":"default-stoat-ticket"},
		{"name":"Currency","isWrapped":true,"defaultValue":"EUR"}]}]`
	payWorkflow = `{"id":"pay-v1","definitionId":"pay","version":1,"isLatest":true,"name":"Pay","description":"Pay with plain-finch-marble",
		"variables":[{"id":"v1","name":"DbPassword","typeName":"String"}],"inputs":[{"name":"Amount","type":"Int32"}],
		"root":{"id":"pay","type":"Bank.Pay","version":1,"signature":{"typeName":"String","expression":{"type":"Literal","value":"plain-finch-marble"}}}}`
	// Each of these gives itself away in one place only.
	inDefinition, inVariable, inInput, inExecution = "plain-finch-marble", "calm-badger-violet", "slow-marten-copper", "warm-pika-saddle"
	inContext, inMessage                           = "tall-newt-harbour", "Blue-Kiwi-Ladder7"
	echo                                           = "Refused " + inDefinition + " " + inVariable + " " + inInput + " " + inExecution + " " + inContext + " " + inMessage + " for order 17"
	payRun                                         = `{"id":"run","definitionId":"pay","definitionVersionId":"pay-v1","version":1,"status":"Finished","subStatus":"Faulted",
		"name":"` + echo + `","correlationId":"` + inExecution + `","incidentCount":1,
		"workflowState":{"input":{"accessToken":"` + inInput + `"},"output":{"note":"` + echo + `"},
			"bookmarks":[{"id":"b","name":"Wait","activityId":"pay","payload":{"note":"` + echo + `"}}],
			"activityExecutionContexts":[{"id":"c","scheduledActivityNodeId":"Workflow1:pay","activityState":{"Signature":"` + inContext + `","Pin":"417","Currency":"CHF"},
				"properties":{"Variables":{"v1":"` + inVariable + `"}}}],
			"incidents":[{"activityId":"pay","message":"` + echo + `","timestamp":"2026-03-01T10:00:00Z","exception":{"type":"Outer","message":"` + echo + `",
				"stackTrace":"` + echo + `","innerException":{"type":"Inner","message":"Cannot open Server=db;Password=` + inMessage + `;"}}}]},
		"journal":[{"sequence":1,"eventName":"Faulted","activityId":"pay","message":"` + echo + `","payload":{"note":"` + echo + `"}}],
		"activityExecutions":[{"id":"c","workflowInstanceId":"run","activityId":"pay","activityNodeId":"Workflow1:pay","activityType":"Bank.Pay","status":"Faulted",
			"activityState":{"Signature":"` + inExecution + `","Pin":"417"},"outputs":{"Reply":"` + echo + `"},"exception":{"type":"Outer","message":"` + echo + `"}}]}`
)

func payFolder(t *testing.T) string {
	return writeFiles(t, t.TempDir(), map[string]string{"activities.json": catalog, "workflows/pay.json": payWorkflow, "instances/run.json": payRun})
}

func TestASecretInOnePlaceOfARunIsHiddenInAll(t *testing.T) {
	check(t, []string{inDefinition, inVariable, inInput, inExecution, inContext, inMessage, "417"},
		[]string{"Refused", "for order 17", "CHF", "Server=db"}, whole(t, folderView(payFolder(t)), "run")...)
}

func TestTheSampleShowsNoSecret(t *testing.T) {
	dir := sampletest.Dir(t)
	src := folder.Open(dir, hclog.NewNullLogger())
	v := viewOf(src, "acme", redact.Rules{})
	var all []any
	for _, path := range must(filepath.Glob(dir + "/instances/*.json")) {
		all = append(all, whole(t, v, strings.TrimSuffix(filepath.Base(path), ".json"))...)
	}
	for _, head := range must(src.DefinitionHeads(t.Context())) {
		all = append(all, must(v.Definition(t.Context(), sdk.DefinitionRef{VersionID: head.ID})))
	}
	check(t, sampletest.Secrets, []string{"payments.example.com closed the connection", "SO-1051"}, all...)
}

func TestCatalog(t *testing.T) {
	src := folder.Open(payFolder(t), hclog.NewNullLogger())
	v := viewOf(src, "acme", redact.Rules{})
	got := must(v.Catalog(t.Context()))
	secrets := []string{"default-heron-signet", "default-stoat-ticket", "Un1que-Walrus"}
	check(t, secrets, []string{"EUR", "bank.example.com"}, got.Catalog)
	check(t, nil, secrets, must(src.Catalog(t.Context())))
	if got != must(v.Catalog(t.Context())) {
		t.Error("an unchanged catalog was prepared again")
	}
	if got.Revision == must(viewOf(src, "globex", redact.Rules{}).Catalog(t.Context())).Revision {
		t.Error("two tenants share a catalog revision")
	}
	if got.Revision == must(folderView(sampletest.Dir(t)).Catalog(t.Context())).Revision {
		t.Error("two catalogs share a revision")
	}
}

func TestDefinition(t *testing.T) {
	dir := payFolder(t)
	v, ref := folderView(dir), sdk.DefinitionRef{DefinitionID: "pay"}
	first := must(v.Definition(t.Context(), ref))
	check(t, []string{inDefinition}, []string{`"activityTypes":["Bank.Pay"]`, `"variables":["DbPassword"]`, `"inputs":["Amount"]`, "Pay with"}, first)
	if must(v.Definition(t.Context(), ref)).Document != first.Document {
		t.Error("unchanged content was masked again")
	}

	writeFiles(t, dir, map[string]string{"workflows/pay.json": strings.ReplaceAll(payWorkflow, inDefinition, "a-rotated-signature")})
	rotated := must(v.Definition(t.Context(), ref))
	check(t, []string{"a-rotated-signature"}, nil, rotated)
	if rotated.Revision == first.Revision {
		t.Error("the revision stayed the same when only a secret changed")
	}
}

func TestDefinitionWithoutACatalog(t *testing.T) {
	dir := sampletest.Dir(t)
	if err := os.Remove(dir + "/activities.json"); err != nil {
		t.Fatal(err)
	}
	check(t, sampletest.Secrets, []string{"charge-card"}, must(folderView(dir).Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "order-intake"})))
}

func TestWithAnUnreadableCatalogEveryInputIsSensitive(t *testing.T) {
	v := folderView(writeFiles(t, payFolder(t), map[string]string{"activities.json": catalog[:len(catalog)-5]}))
	run, definition := must(v.Open(t.Context(), "run")), must(v.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "pay"}))
	if !v.LacksCatalog(t.Context()) {
		t.Error("the unreadable catalog goes unreported")
	}
	check(t, []string{inDefinition, inExecution, inContext}, []string{"for order 17"}, definition, run.Instance(), must(run.Executions("")))
}

func TestWithoutItsWorkflowARunHidesEverySensitiveInput(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"activities.json": catalog, "instances/run.json": payRun})
	check(t, []string{inContext, inExecution, "417"}, []string{"CHF"}, whole(t, folderView(dir), "run")...)
}

func TestARunIsReadOnceAndSurvivesFailedHelpers(t *testing.T) {
	const opaque = "Zk93hQpw71xLm"
	server := elsatest.Start(t, elsatest.Options{Workspace: writeFiles(t, payFolder(t), map[string]string{
		"instances/run.json": strings.ReplaceAll(payRun, inExecution, opaque),
	})})
	v := viewOf(elsa.New("default", server.KeyConfig(), hclog.NewNullLogger()), "default", redact.Rules{})
	check(t, []string{opaque, inDefinition}, []string{"for order 17"}, whole(t, v, "run")...)
	for _, route := range []string{"GET /workflow-instances/{id}", "GET /activity-executions/list"} {
		before := server.Requests(route)
		if whole(t, v, "run"); server.Requests(route) != before+1 {
			t.Errorf("%s was asked %d times for one run", route, server.Requests(route)-before)
		}
	}
	complete := must(v.Instance(t.Context(), "run")).Incidents[0]

	server.Fail("GET /activity-executions/list", http.StatusForbidden)
	server.Fail("GET /workflow-definitions/many-by-id", http.StatusBadRequest)
	run := must(v.Open(t.Context(), "run"))
	if _, err := run.Executions("pay"); err == nil || run.Missing() == nil {
		t.Errorf("the failed reads go unreported: %v, %v", err, run.Missing())
	}
	check(t, []string{opaque, inDefinition, inVariable, inContext}, []string{"for order 17"}, run.Instance())
	if got := run.Instance().Incidents[0]; got.ID != complete.ID || got.Fingerprint != complete.Fingerprint {
		t.Errorf("the incident became %+v, from %+v", got, complete)
	}
}

func TestAnOpenRunIsReadFromItsFileOnce(t *testing.T) {
	file := func(event string) map[string]string {
		return map[string]string{"instances/r.json": `{"id":"r","definitionId":"d","status":"Running","workflowState":{},"journal":[{"activityId":"a","eventName":"` + event + `"}]}`}
	}
	dir := writeFiles(t, t.TempDir(), file("Started"))
	v := folderView(dir)
	opened := must(v.Open(t.Context(), "r"))
	writeFiles(t, dir, file("Resumed"))
	for run, want := range map[*view.Run]string{opened: "Started", must(v.Open(t.Context(), "r")): "Resumed"} {
		if entries, _, err := run.Journal(t.Context(), sdk.JournalQuery{}, 0, 1); err != nil || entries[0].EventName != want {
			t.Errorf("got %v, %v; want %s", entries, err, want)
		}
	}
}
