package decode_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/host/source/decode"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

func unwrap(t testing.TB, text string) string {
	t.Helper()
	return string(decode.Unwrap(Try(jsontree.Parse([]byte(text))).Must(t)).JSON())
}

func TestUnwrap(t *testing.T) {
	for stored, want := range map[string]string{
		`{"$id":"1","a":{"$id":"2","$values":[{"$id":"3","b":1},{"$ref":"3"}]},"c":{"$ref":"2"}}`: `{"a":[{"b":1},{"b":1}],"c":[{"b":1},{"b":1}]}`,
		`{"$id":"1","_items":{"$id":"2","$values":[1]},"_type":"Object[]"}`:                       `[1]`,
		`{"_island":"{\"a\":[1]}","_type":"JsonObject"}`:                                          `{"a":[1]}`,
		`{"_island":"not JSON","_type":"JsonObject"}`:                                             `"not JSON"`,
		`{"a":1,"_type":"shop.Order, Shop"}`:                                                      `{"a":1}`,
		`{"$id":"1","self":{"$ref":"1"}}`:                                                         `{"self":"` + decode.LeftOut + `"}`,
	} {
		Equal(t, stored, unwrap(t, stored), want)
	}
}

func TestUnwrapLeavesUsersDataAlone(t *testing.T) {
	for _, text := range []string{
		`{"$id":"https://example.com/order","items":{"$ref":"#/defs/line"}}`, `{"_type":"_doc","_id":"7"}`, `{"_items":[1],"next":2}`, `{"$ref":"9"}`,
	} {
		Equal(t, text, unwrap(t, text), text)
	}
}

func TestUnwrapBoundsWhatReferencesMultiply(t *testing.T) {
	for name, references := range map[string]string{"wide": `{"$ref":"%[1]d"},{"$ref":"%[1]d"}`, "deep": `{"$ref":"%d"}`} {
		levels := []string{`{"$id":"0","text":"` + strings.Repeat("x", 100) + `"}`}
		for n := range 2000 {
			levels = append(levels, fmt.Sprintf(`{"$id":"%d","$values":[%s]}`, n+1, fmt.Sprintf(references, n)))
		}
		plain := unwrap(t, "["+strings.Join(levels, ",")+"]")
		if _, err := jsontree.Parse([]byte(plain)); err != nil || len(plain) > 5<<20 || !strings.Contains(plain, decode.LeftOut) {
			t.Errorf("%s: %d bytes, %v", name, len(plain), err)
		}
	}
}

func recorded(t *testing.T, name string) string {
	return string(testenv.ReadFile(t, testenv.ElsaData(t, "recorded", name)))
}

func read(t *testing.T, text string) *decode.Run {
	t.Helper()
	return Try(decode.RunFile([]byte(text), "file-name")).Must(t)
}

func TestRecordedStates(t *testing.T) {
	suspended := read(t, `{"WorkflowState":`+recorded(t, "3.6-state-suspended.json")+
		`,"WorkflowExecutionLogRecords":`+recorded(t, "3.6-journal-rows-suspended.json")+`}`)
	in := suspended.Instance
	Equal(t, "identity", fmt.Sprint(in.ID, " ", in.Version, " ", in.SubStatus), "f4a0044cddca41c6 9 Suspended")
	Equal(t, "updatedAt", in.UpdatedAt, time.Date(2026, 4, 18, 15, 27, 15, 904674900, time.UTC))
	Equal(t, "the activity under way", in.Activities[0].ActivityID, "66e9c79b6ae01fa2")
	Equal(t, "its input", strings.Contains(in.Activities[0].ActivityState.Get("interactionScript").Str(), "Get started"), true)
	last := suspended.Journal[len(suspended.Journal)-1]
	Equal(t, "the last entry", fmt.Sprint(last.Sequence, " ", last.NodeID), "8 "+in.Activities[0].ActivityNodeID)
	Equal(t, "its time", last.Timestamp, time.Date(2026, 4, 18, 15, 26, 49, 465968900, time.UTC))

	finished := read(t, recorded(t, "3.6-state-finished.json")).Instance
	Equal(t, "a finished run", fmt.Sprint(finished.Status, len(finished.Activities), finished.FinishedAt.IsZero()), "Finished0 false")

	bookmark := read(t, recorded(t, "3.0-preview-state-suspended.json")).Instance.Bookmarks[0]
	Equal(t, "a bookmark", bookmark.ActivityID+" "+string(bookmark.Payload.JSON()), `DisplayUiActivity1 {"activityId":"DisplayUiActivity1"}`)
}

func TestRecordedFault(t *testing.T) {
	run := read(t, `{"WorkflowState":{"definitionId":"d","status":"Finished","incidents":`+recorded(t, "3.6-incidents-faulted.json")+
		`},"WorkflowExecutionLogRecords":`+recorded(t, "3.6-journal-rows-faulted.json")+`}`)
	incident := run.Instance.Incidents[0]
	Equal(t, "the run", fmt.Sprint(run.Instance.ID, run.Instance.IncidentCount), "file-name1")
	Equal(t, "the activity", incident.ActivityType, "Elsa.SendEmail")
	if !strings.Contains(incident.ExceptionType, "CompilationErrorException") || !strings.Contains(incident.ExceptionMessage, "CS0246") {
		t.Errorf("the innermost exception is %s: %s", incident.ExceptionType, incident.ExceptionMessage)
	}
	last := run.Journal[len(run.Journal)-1]
	Equal(t, "the journal's exception", last.Payload.Get("exception").Str(), "Elsa.Workflows.Exceptions.InputEvaluationException")
}

func TestSpellingsOfOneRun(t *testing.T) {
	want := read(t, `{"id":"r","definitionId":"d","version":2,"status":"Finished","subStatus":"Faulted","updatedAt":"2026-08-01T09:30:00Z",
		"journal":[{"sequence":0,"eventName":"Started"},{"sequence":1}]}`)
	for _, text := range []string{
		"\uFEFF// saved by hand\r\n" + `{"Id":"r","DefinitionId":"d","Version":"2","Status":"finished","SubStatus":"FAULTED","UpdatedAt":"2026-08-01 11:30:00+0200",
		"Journal":{"items":[{"Sequence":1},{"Sequence":0,"EventName":" started"}],"totalCount":2},}`,
		`{"id":null,"workflowState":{"id":"r","definitionId":"d","definitionVersion":2.0,"status":1,"subStatus":5,"updatedAt":"2026-08-01T09:30:00"},
		"journal":{"$id":"1","$values":[{"sequence":0,"eventName":"Started"},{"sequence":1}]},"activityExecutions":null}`,
	} {
		Equal(t, text, read(t, text), want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	const run = `"definitionId":"d","status":"Running"`
	for text, want := range map[string]string{
		`{"id":`:                                         "invalid JSON",
		`[{` + run + `}]`:                                "not one workflow instance",
		Workflow("w", "text", ""):                        "not one workflow instance",
		`{` + run + `,"version":"n/a"}`:                  "not a whole number",
		`{` + run + `,"journal":7}`:                      `"journal" is not an array`,
		`{` + run + `,"updatedAt":"01/02/2026"}`:         `"updatedAt" is not an ISO 8601 time`,
		`{` + run + `,"journal":[{"timestamp":"noon"}]}`: `"timestamp" is not an ISO 8601 time`,
		`{` + run + `,"workflowState":{"incidents":{"message":"lost"}}}`: `"incidents" is not an array`,
	} {
		if _, err := decode.RunFile([]byte(text), "r"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func TestVariablesGetNamesAndLeaveTheProperties(t *testing.T) {
	run := read(t, `{"definitionId":"d","status":"Running",
		"variables":[{"id":"a","name":"Token"},{"id":"b","name":"Token"},{"id":"c","name":"Elsewhere","value":4},{"id":"e","name":"Unset"}],
		"workflowState":{"properties":{"Kept":true,"PersistentVariablesDictionary":{"r:a":1}},
		"activityExecutionContexts":[{"properties":{"Variables":{"b":2,"unknown":3}}}]}}`)
	Equal(t, "lacks names", decode.LacksNames(run.Instance.Variables, run.Declarations), true)
	decode.NameVariables(run.Instance.Variables, run.Declarations)
	Equal(t, "variables", string(run.Instance.Variables.JSON()), `{"Token":1,"Token (2)":2,"unknown":3,"Elsewhere":4}`)
	Equal(t, "properties", string(run.Instance.Properties.JSON()), `{"Kept":true}`)
}

func FuzzRunFile(f *testing.F) {
	f.Add(Finished("r", Noon))
	f.Add(`{"WorkflowState":{"$id":"1","definitionId":"d","status":0,"input":{"a":{"$id":"2","_island":"[1]"},"b":{"$ref":"2"}},
		"incidents":{"$values":[{"exception":{"innerException":{"$ref":"1"}}}]}},"journal":[{"SerializedPayload":"{}"}],"variables":[{"name":"v","value":1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		run, err := decode.RunFile([]byte(text), "r")
		if err != nil {
			return
		}
		decode.NameVariables(run.Instance.Variables, run.Declarations)
		if _, err := jsontree.From([]any{run.Instance, run.Journal, run.Executions}); err != nil || run.Instance.ID == "" {
			t.Fatalf("the run %q cannot be passed on: %v", run.Instance.ID, err)
		}
	})
}
