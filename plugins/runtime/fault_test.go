package runtime

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

var epoch = time.Date(2026, time.May, 20, 12, 0, 0, 0, time.UTC)

func incidentAt(nodeID string, after time.Duration, message string) sdk.Incident {
	incident := sdk.Incident{
		ActivityID: nodeID[strings.LastIndex(nodeID, ":")+1:], ActivityNodeID: nodeID, ActivityType: "Test.Step",
		Timestamp: epoch.Add(after), Message: message,
	}
	if nodeID == "W" {
		incident.ActivityType = workflowType
	}
	return incident
}

func TestRealFault(t *testing.T) {
	doc, err := workflow.Parse([]byte(`{"root": {"id": "flow", "type": "Elsa.Flowchart", "activities": [
		{"id": "hook", "type": "Elsa.HttpEndpoint", "customProperties": {"canStartWorkflow": true}},
		{"id": "loop", "type": "Elsa.While", "body": {"id": "work", "type": "Test.Step"}},
		{"id": "mail", "type": "Elsa.SendEmail"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	known := newPlan(&sdk.Definition{Document: doc})
	work := incidentAt("W:flow:loop:work", 0, "boom")

	for name, c := range map[string]struct {
		incidents []sdk.Incident
		ended     bool
		want      string
	}{
		"containers pass it on": {[]sdk.Incident{work, incidentAt("W:flow:loop", time.Second, "child failed"), incidentAt("W:flow", time.Second, "child failed"), incidentAt("W", time.Hour, "boom")}, true, "work"},
		"container comes first": {[]sdk.Incident{incidentAt("W:flow", -time.Second, "child failed"), work}, false, "work"},
		"trigger passes it on":  {[]sdk.Incident{work, incidentAt("W:flow:hook", time.Second, "request aborted"), incidentAt("W:flow", time.Second, "boom")}, true, "work"},
		"trigger fails itself":  {[]sdk.Incident{incidentAt("W:flow:hook", 0, "bad body"), incidentAt("W:flow", 0, "bad body"), incidentAt("W", 0, "bad body")}, true, "hook"},
		"container fails later": {[]sdk.Incident{work, incidentAt("W:flow:loop", time.Hour, "bad condition")}, true, "loop"},
		"engine fails later":    {[]sdk.Incident{work, incidentAt("W", time.Hour, "cannot save")}, true, "W"},
		"last one ended it":     {[]sdk.Incident{work, incidentAt("W:flow:mail", time.Second, "no server")}, true, "mail"},
		"first one, going on":   {[]sdk.Incident{work, incidentAt("W:flow:mail", time.Second, "no server")}, false, "work"},
	} {
		t.Run(name, func(t *testing.T) {
			reversed := slices.Clone(c.incidents)
			slices.Reverse(reversed)
			withoutNodes := slices.Clone(c.incidents)
			for i := range withoutNodes {
				withoutNodes[i].ActivityNodeID = ""
			}
			for form, incidents := range map[string][]sdk.Incident{"as stored": c.incidents, "reversed": reversed, "without node ids": withoutNodes} {
				if got := realFault(incidents, c.ended, known); got.ActivityID != c.want {
					t.Errorf("%s: got %s, want %s", form, got.ActivityID, c.want)
				}
			}
		})
	}
}

func TestDegradedExceptionTypeComesFromTheJournal(t *testing.T) {
	entry := &sdk.JournalEntry{Payload: mustParse(t, `{"exception": "System.TimeoutException"}`)}
	incident := sdk.Incident{ExceptionType: "Exception", Exception: &sdk.Exception{Type: "Exception"}}
	if got := describeFault(incident, entry).ExceptionType; got != "System.TimeoutException" {
		t.Errorf("got %s", got)
	}
	incident.Exception.InnerException = &sdk.Exception{Type: "Exception"}
	if got := describeFault(incident, entry).ExceptionType; got != "Exception" {
		t.Errorf("the outer exception's type was given to the inner one: %s", got)
	}
}
