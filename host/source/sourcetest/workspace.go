package sourcetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Secret is the value of a variable named ApiKey in the workspace, and is part of an error message there.
const Secret = "k9Qw3ErTy7UiOp2AsDf"

// JournalLength is that of the run "failed", and is more than Elsa gives unless asked.
const JournalLength = 250

// Noon is when the workspace's last run was updated.
var Noon = time.Date(2026, 8, 1, 12, 0, 0, 0, time.UTC)

const activities = `{"count":3,"items":[
{"typeName":"Elsa.Flowchart","version":1,"name":"Flowchart","isContainer":true},
{"typeName":"Elsa.Sequence","version":1,"name":"Sequence","isContainer":true},
{"typeName":"Elsa.WriteLine","version":1,"name":"WriteLine","inputs":[{"name":"Text","typeName":"String","isWrapped":true}]}]}`

// Workflow returns the JSON of a workflow that writes a text. fields are further members, each followed by a comma.
func Workflow(definitionID, text, fields string) string {
	return fmt.Sprintf(`{"definitionId":%q,"name":"Workflow %s",%s"createdAt":"2026-07-01T08:00:00.1234567+00:00",
"variables":[{"id":"v1","name":"ApiKey","typeName":"String"}],
"root":{"id":"flow","type":"Elsa.Flowchart","version":1,"variables":[{"id":"v2","name":"Attempt","typeName":"Int32"}],"connections":[],
"activities":[{"id":"say","type":"Elsa.WriteLine","version":1,"text":{"typeName":"String","expression":{"type":"Literal","value":%[2]q}}}]}}`,
		definitionID, text, fields)
}

// Finished returns the JSON of a run of the workflow "orders" that has no history.
func Finished(id string, updatedAt time.Time) string {
	return fmt.Sprintf(`{"id":%q,"definitionId":"orders","definitionVersionId":"orders-2","version":2,"status":"Finished","subStatus":"Finished",
"createdAt":%[2]q,"updatedAt":%[2]q,"finishedAt":%[2]q,"workflowState":{"incidents":[]}}`, id, updatedAt.Format(time.RFC3339Nano))
}

// failedRun is in the form of Elsa's reply.
func failedRun() string {
	var journal []string
	for n := range JournalLength {
		activity, event := []string{"flow", "say"}[n%2], "Started"
		if n == JournalLength-1 {
			event = "Faulted"
		}
		journal = append(journal, fmt.Sprintf(`{"sequence":%d,"eventName":%q,"activityId":%q,"activityType":"Elsa.WriteLine",
"nodeId":"Workflow1:flow:say","timestamp":"2026-08-01T11:59:00+00:00"}`, n, event, activity))
	}
	return `{"id":"failed","definitionId":"orders","definitionVersionId":"orders-2","version":2,"status":"Finished","subStatus":"Faulted",
"name":"Order 7","correlationId":"order-7","parentWorkflowInstanceId":"waiting","incidentCount":1,
"createdAt":"2026-08-01T13:59:00+02:00","updatedAt":"2026-08-01T14:00:00+02:00","finishedAt":"2026-08-01T14:00:00+02:00",
"workflowState":{"input":{"Lines":{"_type":"Object[]","_items":[1,2]}},"output":{},"bookmarks":[],
"incidents":[{"activityId":"say","activityNodeId":"Workflow1:flow:say","activityType":"Elsa.WriteLine","message":"Cannot write",
 "timestamp":"2026-08-01T12:00:00+00:00","exception":{"type":"Outer","message":"Cannot write","innerException":{"type":"Inner","message":"Refused ` + Secret + `"}}}],
"activityExecutionContexts":[
 {"id":"c1","scheduledActivityNodeId":"Workflow1","status":"Running","properties":{"Variables":{"v1":"` + Secret + `"}}},
 {"id":"c2","parentContextId":"c1","scheduledActivityNodeId":"Workflow1:flow","status":"Completed","properties":{"Variables":{"v2":3}}}]},
"journal":[` + strings.Join(journal, ",") + `],
"activityExecutions":[
 {"id":"e2","activityId":"say","activityNodeId":"Workflow1:flow:say","activityType":"Elsa.WriteLine","status":"Faulted",
  "startedAt":"2026-08-01T11:59:02+00:00","activityState":{"Text":"two"},"exception":{"type":"Outer","message":"Cannot write"}},
 {"id":"e1","activityId":"flow","activityNodeId":"Workflow1:flow","activityType":"Elsa.Flowchart","status":"Running","startedAt":"2026-08-01T11:59:01+00:00"}]}`
}

// waitingRun is in the form of Studio's export.
const waitingRun = `{"WorkflowState":{"$id":"1","id":"waiting","definitionId":"orders","definitionVersionId":"orders-1","definitionVersion":1,
"status":"Running","subStatus":"Suspended","createdAt":"2026-07-30T00:00:00+00:00","updatedAt":"2026-07-31T00:00:00+00:00","incidents":{"$id":"2","$values":[]},
"bookmarks":{"$id":"3","$values":[{"$id":"4","id":"b1","name":"Elsa.Event","activityNodeId":"Workflow1:flow:say","payload":{"$id":"5","event":"paid","_type":"EventStimulus"}}]},
"properties":{"Awaited":{"$ref":"5"}}},
"WorkflowExecutionLogRecords":[{"Sequence":0,"EventName":"Suspended","ActivityId":"say","ActivityNodeId":"Workflow1:flow:say","Timestamp":"2026-07-31T00:00:00+00:00"}],
"ActivityExecutionRecords":[],"Bookmarks":[]}`

// Workspace makes the folder that the suite expects a source to start from.
func Workspace(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"activities.json":              activities,
		"workflows/orders.v1.json":     Workflow("orders", "one", `"id":"orders-1","version":1,`),
		"workflows/orders.v2.json":     Workflow("orders", "two", `"id":"orders-2","version":2,"isPublished":true,"labels":["Sales"],`),
		"workflows/orders.v3.json":     Workflow("orders", "three", `"id":"orders-3","version":3,"isLatest":true,`),
		"workflows/team/live.json":     Workflow("live", "live", `"id":"live-1","isLatest":true,"isPublished":true,`),
		"workflows/team/locked.json":   Workflow("locked", "locked", `"id":"locked-1","isReadonly":true,`),
		"workflows/team/provided.json": Workflow("provided", "provided", `"id":"provided-1","providerName":"BlobStorage",`),
		"instances/failed.json":        failedRun(),
		"instances/2026/waiting.json":  waitingRun,
		"instances/2026/old.json":      Finished("old", Noon.AddDate(0, -1, 0)),
	} {
		WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

// WriteFile writes a file and the folders above it.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
