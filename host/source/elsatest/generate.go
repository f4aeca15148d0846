package elsatest

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	// FaultEvery says that of generated runs, those whose number it divides have faulted.
	FaultEvery = 20
	// generatedSpan is how far back generated runs reach.
	generatedSpan = 6 * 24 * time.Hour
)

// DefinitionID returns the id of a generated workflow. They are numbered from 0.
func DefinitionID(n int) string { return fmt.Sprintf("workflow-%05d", n) }

// InstanceID returns the id of a generated run. They are numbered from 0, the oldest.
func InstanceID(n int) string { return fmt.Sprintf("run-%07d", n) }

// generated makes runs from their numbers when they are asked for, so a million take no memory.
type generated struct {
	definitions, instances int
	start                  time.Time
	// hidden holds the numbers of those that were deleted or replaced.
	hidden map[int]bool
}

// Generate adds published workflows, every tenth with a draft, and runs that are spread over them and
// over the six days up to ten minutes ago. Every fourth workflow sends an email. Call it once for a tenant.
func (t *Tenant) Generate(definitions, instances int) {
	defer t.lock()()
	start := time.Now().Add(-generatedSpan - 10*time.Minute).Truncate(time.Second)
	t.generated = generated{definitions, instances, start, map[int]bool{}}
	for n := range definitions {
		published := &definition{tenant: t.id, DefinitionSummary: sdk.DefinitionSummary{
			ID: DefinitionID(n) + "-v1", DefinitionID: DefinitionID(n), Version: 1, IsLatest: true, IsPublished: true,
			Name: fmt.Sprintf("%s %d", topics[n%len(topics)], n), MaterializerName: "Json", CreatedAt: start,
		}}
		published.content = generatedContent(n, published.Name)
		t.server.store.definitions = append(t.server.store.definitions, published)
		if n%10 == 9 {
			draft := new(*published)
			draft.ID, draft.Version, draft.IsPublished, published.IsLatest = DefinitionID(n)+"-v2", 2, false, false
			t.server.store.definitions = append(t.server.store.definitions, draft)
		}
	}
}

var topics = []string{"Order intake", "Invoice approval", "Stock check", "Customer onboarding", "Refund", "Shipment tracking", "Payroll export"}

func generatedContent(n int, name string) []byte {
	last := `"type":"Elsa.WriteLine","text":{"typeName":"String","expression":{"type":"Liquid","value":"Done with {{ Variables.Order }}"}}`
	if n%4 == 0 {
		last = `"type":"Elsa.SendEmail","subject":{"typeName":"String","expression":{"type":"JavaScript","value":"'Order ' + getOrder().id"}}`
	}
	return fmt.Appendf(nil, `{"name":%q,"toolVersion":"3.0.0.0","variables":[{"id":"order","name":"Order","typeName":"Object"}],
"inputs":[],"outputs":[],"outcomes":[],"customProperties":{},"options":{},
"root":{"id":"flow","nodeId":"Workflow1:flow","type":"Elsa.Flowchart","version":1,"activities":[
{"id":"hook","nodeId":"Workflow1:flow:hook","type":"Elsa.HttpEndpoint","version":1,"customProperties":{"canStartWorkflow":true},
 "path":{"typeName":"String","expression":{"type":"Literal","value":"/generated/%d"}},"parsedContent":{"typeName":"Object","memoryReference":{"id":"order"}}},
{"id":"call","nodeId":"Workflow1:flow:call","type":"Elsa.FlowSendHttpRequest","version":1,
 "url":{"typeName":"Uri","expression":{"type":"Literal","value":"https://service-%d.example.com/orders"}}},
{"id":"finish","nodeId":"Workflow1:flow:finish","version":1,%s}],
"connections":[{"source":{"activity":"hook","port":"Done"},"target":{"activity":"call","port":"In"}},
{"source":{"activity":"call","port":"Done"},"target":{"activity":"finish","port":"In"}}]}}`, name, n, n%50, last)
}

// workflowOf gives each workflow whole stretches of runs, so that all have the same share of faults.
func (g *generated) workflowOf(n int) string {
	return DefinitionID(n / FaultEvery % max(g.definitions, 1))
}

func (g *generated) run(n int, tenant string) *instance {
	created := g.start.Add(generatedSpan / time.Duration(g.instances) * time.Duration(n)).Truncate(time.Microsecond)
	workflow := g.workflowOf(n)
	run := &instance{tenant: tenant, InstanceSummary: sdk.InstanceSummary{
		ID: InstanceID(n), DefinitionID: workflow, DefinitionVersionID: workflow + "-v1", Version: 1,
		Status: "Finished", SubStatus: "Finished", CorrelationID: "order-" + strconv.Itoa(n),
		CreatedAt: created, UpdatedAt: created.Add(time.Second), FinishedAt: created.Add(time.Second),
	}}
	if n%FaultEvery == 0 {
		run.SubStatus, run.IncidentCount = "Faulted", 1
	}
	return run
}

func (g *generated) number(id string) (n int, exists bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(id, "run-"))
	return n, err == nil && n >= 0 && n < g.instances && id == InstanceID(n) && !g.hidden[n]
}

func (g *generated) hide(id string) {
	if n, exists := g.number(id); exists {
		g.hidden[n] = true
	}
}

func (g *generated) hideRunsOf(definitionID string) {
	for n := range g.instances {
		if g.workflowOf(n) == definitionID {
			g.hidden[n] = true
		}
	}
}

func (g *generated) all(admits func(*instance) bool, tenant string) []*instance {
	var runs []*instance
	for n := range g.instances {
		if run := g.run(n, tenant); !g.hidden[n] && admits(run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// edge counts the runs that pass a lower bound in time, and returns the oldest or the newest of them.
func (g *generated) edge(admits func(*instance) bool, needed int, newest bool, tenant string) (runs []*instance, count int) {
	first := sort.Search(g.instances, func(n int) bool { return admits(g.run(n, tenant)) })
	count = g.instances - first
	for n := range g.hidden {
		if n >= first {
			count--
		}
	}
	n, step := first, 1
	if newest {
		n, step = g.instances-1, -1
	}
	for ; len(runs) < min(needed, count); n += step {
		if !g.hidden[n] {
			runs = append(runs, g.run(n, tenant))
		}
	}
	return runs, count
}

var generatedFaults = []struct{ exception, message string }{
	{"System.Net.Http.HttpRequestException", "Connection refused (service-%d.example.com:443)"},
	{"System.TimeoutException", "The operation timed out after %d ms."},
	{"System.InvalidOperationException", "Order %d has no shipping address."},
}

// find returns a run with its state and history, or nil.
func (g *generated) find(id, tenant string) *instance {
	n, exists := g.number(id)
	if !exists {
		return nil
	}
	run := g.run(n, tenant)
	const activity = `"activityId":"call","activityNodeId":"Workflow1:flow:call","activityType":"Elsa.FlowSendHttpRequest"`
	started, ended := timeNode(run.CreatedAt).JSON(), timeNode(run.UpdatedAt).JSON()
	event, incidents := "Completed", ""
	if run.IncidentCount > 0 {
		fault := generatedFaults[n/FaultEvery%len(generatedFaults)]
		event, incidents = "Faulted", fmt.Sprintf(`{%s,"timestamp":%s,"message":%[3]q,"exception":{"type":%[4]q,"message":%[3]q}}`,
			activity, ended, fmt.Sprintf(fault.message, n), fault.exception)
	}
	file, _ := jsontree.Parse(fmt.Appendf(nil, `{"workflowState":{"incidents":[%[1]s],"bookmarks":[],"input":{},"output":{},"properties":{},
"activityExecutionContexts":[{"id":"root","scheduledActivityNodeId":"Workflow1","status":"Completed","properties":{"Variables":{"order":{"id":%[6]d}}}}]},
"journal":[{%[2]s,"activityInstanceId":"call-%[6]d","sequence":0,"eventName":"Started","timestamp":%[3]s},
{%[2]s,"activityInstanceId":"call-%[6]d","sequence":1,"eventName":%[5]q,"timestamp":%[4]s}],
"activityExecutions":[{%[2]s,"id":"call-%[6]d","status":%[5]q,"startedAt":%[3]s,"completedAt":%[4]s,"activityState":{"Method":"POST"}}]}`,
		incidents, activity, started, ended, event, n)) // The template is valid JSON.
	full := readInstance(file)
	full.InstanceSummary, full.tenant = run.InstanceSummary, tenant
	return full
}
