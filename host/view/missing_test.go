package view_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

const journalRoute = "POST /workflow-instances/{id}/journal"

func serverView(t *testing.T, dir string) (*elsatest.Server, *view.View) {
	server := elsatest.Start(t, elsatest.Options{Workspace: dir})
	return server, viewOf(elsa.New("default", server.KeyConfig(), hclog.NewNullLogger()), "default", redact.Rules{})
}

// echoingRun repeats text wherever a run has text. Its journal has the given entries after a first one.
func echoingRun(text, entries, executions string) map[string]string {
	return map[string]string{"instances/run.json": strings.NewReplacer("$TEXT", text, "$ENTRIES", entries, "$EXECUTIONS", executions).Replace(
		`{"id":"run","definitionId":"pay","definitionVersionId":"pay-v1","version":1,"status":"Finished","subStatus":"Faulted","name":"$TEXT","incidentCount":1,
		"workflowState":{"output":{"note":"$TEXT"},"bookmarks":[{"id":"b","name":"Wait","activityId":"pay","payload":{"note":["$TEXT"]}}],
			"activityExecutionContexts":[{"id":"c","scheduledActivityNodeId":"Workflow1:pay","activityState":{"Currency":"$TEXT"}}],
			"incidents":[{"activityId":"pay","message":"$TEXT","timestamp":"2026-03-01T10:00:00Z","exception":{"type":"Outer","message":"$TEXT","stackTrace":"$TEXT"}}]},
		"journal":[{"sequence":0,"eventName":"Faulted","activityId":"pay","message":"$TEXT"}$ENTRIES],"activityExecutions":[$EXECUTIONS]}`)}
}

func TestWhatOnlyAMissingPartMarksIsWithheld(t *testing.T) {
	secrets := []string{"hunter22", "warm-pika-saddle", "xKqPzLmWvBnRtYhG", "0f3a9c1e5b7d2468", "Open!Order", "a;b=c9Zq", "Größe2wahn"}
	const rest = "Bank.Pay could not set DbPassword, since mx2.example.org:587 refused parcel ORD-417 (401) after 3 retries for"
	text, marking := rest+" "+strings.Join(secrets, " or "), `{"password":["`+strings.Join(secrets, `","`)+`"]}`
	for route, files := range map[string]map[string]string{
		"GET /activity-executions/list": echoingRun(text, "", `{"id":"e","activityId":"pay","activityNodeId":"Workflow1:pay","outputs":`+marking+`}`),
		journalRoute:                    echoingRun(text, `,{"sequence":1,"activityId":"pay","payload":`+marking+`}`, ""),
	} {
		server, v := serverView(t, writeFiles(t, payFolder(t), files))
		restore := server.Fail(route, http.StatusBadRequest)
		run := must(v.Open(t.Context(), "run"))
		if run.Missing() == nil {
			t.Errorf("the failure of %s goes unreported", route)
		}
		journal, _, _ := run.Journal(t.Context(), sdk.JournalQuery{}, 0, 1) // It may be the part that is missing.
		check(t, secrets, []string{rest}, run.Instance(), journal)
		restore()
		check(t, secrets, []string{rest}, whole(t, v, "run")...)
	}
}

// longJournal has n entries, of which the last marks a secret.
func longJournal(n int, secret string) string {
	var entries strings.Builder
	for i := 1; i < n-1; i++ {
		fmt.Fprintf(&entries, `,{"sequence":%d,"eventName":"Completed","activityId":"pay","payload":{"outcomes":["Done"]}}`, i)
	}
	return entries.String() + fmt.Sprintf(`,{"sequence":%d,"eventName":"Note","activityId":"other","payload":{"password":%q}}`, n-1, secret)
}

func TestASecretInOneJournalEntryIsHiddenOnEveryPage(t *testing.T) {
	const secret = "late-otter-lantern"
	dir := writeFiles(t, payFolder(t), echoingRun("Refused "+secret+" for marmalade", longJournal(10_050, secret), ""))
	_, onServer := serverView(t, dir)
	for _, v := range []*view.View{folderView(dir), onServer, onServer} {
		run := must(v.Open(t.Context(), "run"))
		first, _, err := run.Journal(t.Context(), sdk.JournalQuery{EventNames: []string{"Faulted"}}, 0, 1)
		check(t, []string{secret}, []string{"Refused [REDACTED] for marmalade"}, must(first, err))
		check(t, []string{secret}, []string{"Refused [REDACTED] for marmalade"}, run.Instance())
	}
}

func TestUntilAServerGivesItsCatalogEveryInputIsSensitive(t *testing.T) {
	server, v := serverView(t, payFolder(t))
	server.Fail("GET /descriptors/activities", http.StatusForbidden)
	run, definition := must(v.Open(t.Context(), "run")), must(v.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "pay"}))
	if run.Missing() == nil || !v.LacksCatalog(t.Context()) || v.Sensitivity(t.Context()) == "" {
		t.Error("the missing catalog goes unreported")
	}
	check(t, []string{inDefinition, inExecution, inContext, `"417"`}, []string{"for order 17", "Pay with", `"id":"pay","type":"Bank.Pay"`},
		definition, run.Instance(), must(run.Executions("")))
}
