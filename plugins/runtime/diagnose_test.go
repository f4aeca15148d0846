package runtime

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/sdktest"
)

// Both workflows have an activity called work, so only a node id tells them apart.
const (
	parentWorkflow = `{"definitionId": "parent", "id": "parent-1", "version": 1, "isPublished": true, "name": "Parent", "root": {"id": "flow", "type": "Elsa.Flowchart", "activities": [
		{"id": "hook", "type": "Elsa.HttpEndpoint", "customProperties": {"canStartWorkflow": true}},
		{"id": "loop", "type": "Elsa.For", "body": {"id": "work", "type": "Test.Step", "metadata": {"displayText": "Do the work"},
			"mode": {"expression": {"type": "Literal", "value": "fast"}},
			"round": {"expression": {"type": "JavaScript", "value": "getCounter() + 1"}}}},
		{"id": "sub", "type": "Child", "version": 3, "workflowDefinitionId": "child", "workflowDefinitionVersionId": "child-3"}]}}`
	childWorkflow = `{"definitionId": "child", "id": "child-3", "version": 3, "isPublished": true, "root": {"id": "steps", "type": "Elsa.Sequence", "activities": [
		{"id": "work", "type": "Test.Step", "round": {"expression": {"type": "Liquid", "value": "{{ Input.Round }}"}}}]}}`
)

// recording builds a run event by event.
type recording struct{ sdktest.Run }

func record(t *testing.T, status, subStatus string) *recording {
	r := &recording{}
	r.InstanceSummary = sdk.InstanceSummary{ID: "run", DefinitionID: "parent", DefinitionVersionID: "parent-1", Version: 1, Status: status, SubStatus: subStatus, UpdatedAt: epoch.Add(time.Hour)}
	r.Variables = mustParse(t, `{"Counter": 7, "Unused": true}`)
	r.log("W", workflowType, eventStarted)
	r.log("W:flow", "Elsa.Flowchart", eventStarted)
	r.log("W:flow:hook", "Elsa.HttpEndpoint", eventStarted, "Completed")
	return r
}

func (r *recording) log(nodeID, activityType string, events ...string) sdk.JournalEntry {
	entry := sdk.JournalEntry{NodeID: nodeID, ActivityID: incidentAt(nodeID, 0, "").ActivityID, ActivityType: activityType, ActivityInstanceID: fmt.Sprint("x", len(r.Journal))}
	for _, name := range events {
		entry.EventName, entry.Sequence, entry.Timestamp = name, len(r.Journal), epoch.Add(time.Duration(len(r.Journal))*time.Millisecond)
		r.Journal = append(r.Journal, entry)
	}
	return entry
}

// work executes a Test.Step, which ends as Completed or Faulted.
func (r *recording) work(nodeID string, round int, end string) {
	entry := r.log(nodeID, "Test.Step", eventStarted, end)
	r.Executions = append(r.Executions, sdk.ActivityExecution{
		ID: entry.ActivityInstanceID, ActivityID: entry.ActivityID, ActivityNodeID: nodeID, Status: end, StartedAt: entry.Timestamp,
		ActivityState: jsontree.NewObject().Set("Round", jsontree.NewInt(round)),
	})
	if end == eventFaulted {
		r.Journal[len(r.Journal)-1].Message = "it broke"
		incident := incidentAt(nodeID, entry.Timestamp.Sub(epoch), "it broke")
		incident.ID, incident.Fingerprint = fmt.Sprint("incident-", round), "same"
		r.Incidents = append(r.Incidents, incident)
	}
}

// looping is a run of 5,005 journal entries whose loop fails in one round.
func looping(t *testing.T, subStatus string, failing int) *recording {
	r := record(t, statusFinished, subStatus)
	r.log("W:flow:loop", "Elsa.For", eventStarted)
	for round := 1; round <= 2500; round++ {
		if round == failing {
			r.work("W:flow:loop:work", round, eventFaulted)
		} else {
			r.work("W:flow:loop:work", round, "Completed")
		}
	}
	return r
}

func harness(t *testing.T, r *recording) *sdktest.Harness {
	h := sdktest.New(t, Plugin())
	h.Data.AddWorkflow(parentWorkflow)
	h.Data.AddWorkflow(childWorkflow)
	h.Data.Runs = []sdktest.Run{r.Run}
	return h
}

func diagnose(t *testing.T, h *sdktest.Harness) (diagnosis, sdk.Result[diagnosis]) {
	t.Helper()
	result := sdktest.MustCall[diagnosis](h, "instances.diagnose", `{"instanceId": "run"}`)
	return result.Items[0], result
}

func wantJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := jsontree.From(value); err != nil || !got.Equal(mustParse(t, want)) {
		t.Errorf("got  %s\nwant %s", got.JSON(), want)
	}
}

func TestDiagnoseFindsTheRoundThatFailed(t *testing.T) {
	for failing, subStatus := range map[int]string{2500: subStatusFaulted, 2000: "Finished", 1000: "Finished", 3: "Finished"} {
		d, _ := diagnose(t, harness(t, looping(t, subStatus, failing)))
		wantJSON(t, d.Fault.subject, fmt.Sprintf(`{"activityId": "work", "activityType": "Test.Step", "label": "Do the work", "inputs": [
			{"name": "round", "syntax": "JavaScript", "expression": "getCounter() + 1", "value": %d}, {"name": "mode", "value": "fast"}]}`, failing))
		wantJSON(t, d.Variables, `{"Counter": 7}`)
		want := []step{{"hook", "Elsa.HttpEndpoint", "", 0}, {"loop", "Elsa.For", "", 0}, {"work", "Test.Step", eventFaulted, 2500}}
		if diff := cmp.Diff(want, d.Path); diff != "" {
			t.Errorf("round %d: %s", failing, diff)
		}
	}
}

func TestPathEndsAtTheFaultWhateverTheSequences(t *testing.T) {
	for _, factor := range []int{0, 10} {
		r := looping(t, subStatusFaulted, 2500)
		for i := range r.Journal {
			r.Journal[i].Sequence *= factor
		}
		if d, _ := diagnose(t, harness(t, r)); d.Path[len(d.Path)-1] != (step{"work", "Test.Step", eventFaulted, 2500}) {
			t.Errorf("with sequences times %d: %+v", factor, d.Path)
		}
	}
}

func TestDiagnoseWarnsThatADraftMayHaveChanged(t *testing.T) {
	r := record(t, statusFinished, subStatusFaulted)
	r.work("W:flow:loop:work", 1, eventFaulted)
	h := harness(t, r)
	h.Data.Versions[0].IsPublished = false
	if _, result := diagnose(t, h); len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "draft") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestDiagnoseEntersAWorkflowUsedAsAnActivity(t *testing.T) {
	r := record(t, statusFinished, subStatusFaulted)
	r.work("W:flow:loop:work", 1, "Completed")
	r.work("W:flow:sub:W2:steps:work", 2, eventFaulted)
	r.Incidents = append(r.Incidents, incidentAt("W:flow:sub", time.Second, "the child failed"))
	d, _ := diagnose(t, harness(t, r))
	wantJSON(t, d.Fault.subject, `{"activityId": "work", "activityType": "Test.Step", "subWorkflow": "child",
		"inputs": [{"name": "round", "syntax": "Liquid", "expression": "{{ Input.Round }}", "value": 2}]}`)
	if len(d.OtherFaults) > 0 {
		t.Errorf("the container's echo is listed: %+v", d.OtherFaults)
	}
}

func TestDiagnoseSummaries(t *testing.T) {
	const started = "2026-05-20T12:00:00Z"
	standsAtWork := func(r *recording) {
		r.work("W:flow:loop:work", 1, "Suspended")
		r.Activities = []sdk.ActivityContext{
			{ID: "1", ActivityID: "flow", ActivityNodeID: "W:flow", Status: "Running"},
			{ID: "2", ParentID: "1", ActivityID: "work", ActivityNodeID: "W:flow:loop:work", Status: "Running", StartedAt: epoch},
		}
	}
	for want, c := range map[string]struct {
		status, subStatus string
		prepare           func(*recording)
	}{
		"The workflow engine failed: cannot save.":   {statusFinished, subStatusFaulted, func(r *recording) { r.Incidents = []sdk.Incident{incidentAt("W", 0, "cannot save")} }},
		"work (Test.Step) failed: it broke.":         {statusFinished, subStatusFaulted, func(r *recording) { r.work("W:flow:loop:work", 1, eventFaulted); r.Incidents = nil }},
		"The run is Faulted, but no record":          {statusFinished, subStatusFaulted, func(*recording) {}},
		"The run has no fault. It is Cancelled":      {statusFinished, "Cancelled", standsAtWork},
		"The run is Executing at work (Test.Step)":   {"Running", "Executing", standsAtWork},
		"stuck at work (Test.Step) since " + started: {"Running", subStatusSuspended, standsAtWork},
		"waits at work (Test.Step) since " + started: {"Running", subStatusSuspended, func(r *recording) {
			standsAtWork(r)
			r.Bookmarks = []sdk.Bookmark{{ActivityID: "work", ActivityNodeID: "W:flow:loop:work"}}
		}},
	} {
		r := record(t, c.status, c.subStatus)
		c.prepare(r)
		if _, result := diagnose(t, harness(t, r)); !strings.Contains(result.Summary, want) {
			t.Errorf("got %q, want %q", result.Summary, want)
		}
	}
}

// outage is a host on which one service fails.
type outage struct {
	sdk.Host
	service string
}

func unless[T any](o outage, service string, value T, err error) (none T, _ error) {
	if o.service == service {
		return none, sdk.Errorf(sdk.SourceUnavailable, "Elsa answered 500.")
	}
	return value, err
}

func (o outage) Definition(ctx context.Context, ref sdk.DefinitionRef) (*sdk.Definition, error) {
	value, err := o.Host.Definition(ctx, ref)
	return unless(o, "expressions", value, err)
}

func (o outage) Journal(ctx context.Context, query sdk.JournalQuery) (sdk.Page[sdk.JournalEntry], error) {
	value, err := o.Host.Journal(ctx, query)
	return unless(o, "path", value, err)
}

func (o outage) Executions(ctx context.Context, query sdk.ExecutionQuery) (sdk.Page[sdk.ActivityExecution], error) {
	value, err := o.Host.Executions(ctx, query)
	return unless(o, "evaluated inputs", value, err)
}

func (o outage) Recurrence(ctx context.Context, id string) (*sdk.Recurrence, error) {
	value, err := o.Host.Recurrence(ctx, id)
	return unless(o, "how often", value, err)
}

func TestDiagnoseGivesTheRestAndSaysWhatIsMissing(t *testing.T) {
	for _, missing := range []string{"expressions", "path", "evaluated inputs", "how often"} {
		r := record(t, statusFinished, subStatusFaulted)
		r.work("W:flow:loop:work", 1, eventFaulted)
		h := harness(t, r)
		h.Host = outage{h.Host, missing}
		d, result := diagnose(t, h)
		for part, present := range map[string]bool{
			"expressions": d.Fault.Inputs[0].Expression != nil, "evaluated inputs": d.Fault.Inputs[0].Value != nil,
			"path": len(d.Path) > 0, "how often": d.Fault.Recurrence != nil,
		} {
			if present == (part == missing) {
				t.Errorf("without %s: the presence of %s is %v", missing, part, present)
			}
		}
		if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], missing) || !strings.Contains(result.Warnings[0], "Elsa answered 500") {
			t.Errorf("without %s: the warnings are %q", missing, result.Warnings)
		}
	}
}

func TestHistoryKeepsFaultsVisibleAndPagesWithoutRepeats(t *testing.T) {
	h := harness(t, looping(t, subStatusFaulted, 2500))
	h.Limits.MaxItems = sdk.MaxTake
	in := historyInput{instanceRef: instanceRef{"run"}}
	for seen := 0; seen < 5005; {
		page := sdktest.MustCall[sdk.JournalEntry](h, "instances.getExecutionHistory", in)
		if len(page.Items) == 0 || page.Items[0].Sequence != seen || page.Total != 5005 {
			t.Fatalf("after %d entries: %s", seen, page.Summary)
		}
		seen, in.Cursor = seen+len(page.Items), page.Cursor
		warned := slices.Contains(page.Warnings, "On another page, at sequence 5004: work (Test.Step) Faulted: it broke.")
		if last := seen == 5005; warned == last || (page.Cursor == "") != last {
			t.Errorf("after %d entries: cursor %q, warnings %q", seen, page.Cursor, page.Warnings)
		}
	}
}

func TestHugeStateIsBoundedAndStillReachable(t *testing.T) {
	r := record(t, statusFinished, subStatusFaulted)
	r.work("W:flow:loop:work", 1, eventFaulted)
	rows := jsontree.NewArray()
	for i := range 5000 {
		rows.Items = append(rows.Items, jsontree.NewObject().Set("n", jsontree.NewInt(i)).Set("text", jsontree.NewString(strings.Repeat("x", 100))))
	}
	r.Variables.Set("Rows", rows)
	r.Executions[0].Outputs = jsontree.NewObject().Set("Rows", rows)
	h := harness(t, r)
	for tool, c := range map[string]struct{ arguments, path string }{
		"instances.get":              {`"instanceId": "run"`, "variables.Rows[4999].n"},
		"instances.getActivityState": {`"instanceId": "run", "activityId": "work"`, "outputs.Rows[4999].n"},
	} {
		result := sdktest.MustCall[*jsontree.Node](h, tool, "{"+c.arguments+"}")
		if item := result.Items[0]; len(item.JSON()) > 24<<10 || !result.Truncated || item.Get("variables", "Counter").Int() != 7 {
			t.Errorf("%s: %d bytes, truncated %v: %.300s", tool, len(item.JSON()), result.Truncated, item.JSON())
		}
		result = sdktest.MustCall[*jsontree.Node](h, tool, fmt.Sprintf(`{%s, "path": %q}`, c.arguments, c.path))
		if got := result.Items[0].Get("value").Int(); got != 4999 || result.Truncated {
			t.Errorf("%s: got %d at %s", tool, got, c.path)
		}
	}
}

func TestAgentHasNoToolThatProposes(t *testing.T) {
	agent := Plugin().Agents[0]
	for name, want := range map[string]bool{
		"instances.diagnose": true, "incidents.trends": true, "workflows.compare": true, "activities.search": true,
		"workflows.validateDraft": false, "workflows.proposeCreate": false, "workflows.proposeUpdate": false,
	} {
		if agent.Has(sdk.ToolSpec{Name: name}) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
