package elsatest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

type instanceKey struct{ tenant, id string }

// instance is a run. A generated one has no state until it is read.
type instance struct {
	sdk.InstanceSummary
	tenant              string
	state               *jsontree.Node
	journal, executions []*jsontree.Node
}

// PutInstance stores a run from an instance file, in place of any with its id.
func (t *Tenant) PutInstance(data []byte) {
	t.server.t.Helper()
	decoded, err := decode.RunFile(data, newID())
	t.must(err)
	run := readInstance(t.parse(data))
	run.InstanceSummary, run.tenant = decoded.Instance.InstanceSummary, t.id
	defer t.lock()()
	t.generated.hide(run.ID)
	t.server.store.instances[instanceKey{t.id, run.ID}] = run
}

// DeleteInstance deletes a run, which leaves no trace.
func (t *Tenant) DeleteInstance(id string) {
	defer t.lock()()
	t.generated.hide(id)
	delete(t.server.store.instances, instanceKey{t.id, id})
}

func readInstance(file *jsontree.Node) *instance {
	records := func(replyKey, exportKey string) []*jsontree.Node {
		return mapped(decode.Unwrap(cmp.Or(file.Get(replyKey), file.Get(exportKey))).List(), asReplyRow)
	}
	run := &instance{
		journal:    records("journal", "workflowExecutionLogRecords"),
		executions: records("activityExecutions", "activityExecutionRecords"),
		state:      decode.Unwrap(cmp.Or(file.Get("workflowState"), file)),
	}
	copyFields(run.state, file, "parentWorkflowInstanceId")
	slices.SortStableFunc(run.journal, func(a, b *jsontree.Node) int { return a.Get("sequence").Int() - b.Get("sequence").Int() })
	for _, entry := range run.journal {
		if nodeID := entry.Get("activityNodeId"); nodeID != nil {
			entry.Set("nodeId", nodeID).Delete("activityNodeId")
		}
	}
	return run
}

// asReplyRow gives a stored record the API's names, and leaves out its nulls.
func asReplyRow(record *jsontree.Node) *jsontree.Node {
	row := jsontree.NewObject()
	for _, m := range record.Fields() {
		key, serialized := strings.CutPrefix(m.Key, "Serialized")
		if serialized {
			m.Value, _ = jsontree.Parse([]byte(m.Value.Str())) // An empty column is null.
		}
		if key != "" && !m.Value.Is(jsontree.Null) {
			row.Set(string(unicode.ToLower(rune(key[0])))+key[1:], m.Value)
		}
	}
	return row
}

// find returns the run with an id that the tenant sees, or nil.
func (t *Tenant) find(id string) *instance {
	if run := t.server.store.instances[instanceKey{t.id, id}]; run != nil {
		return run
	}
	for owner := range t.server.tenants {
		if run := t.server.store.instances[instanceKey{owner, id}]; run != nil && t.sees(owner) {
			return run
		}
	}
	return t.generated.find(id, t.id)
}

func (run *instance) summary() *jsontree.Node {
	summary := &jsontree.Node{Kind: jsontree.Object, Members: []jsontree.Member{
		{Key: "id", Value: jsontree.NewString(run.ID)},
		{Key: "definitionId", Value: jsontree.NewString(run.DefinitionID)},
		{Key: "definitionVersionId", Value: jsontree.NewString(run.DefinitionVersionID)},
		{Key: "version", Value: jsontree.NewInt(run.Version)},
		{Key: "status", Value: jsontree.NewString(run.Status)},
		{Key: "subStatus", Value: jsontree.NewString(run.SubStatus)},
		{Key: "incidentCount", Value: jsontree.NewInt(run.IncidentCount)},
		{Key: "createdAt", Value: timeNode(run.CreatedAt)},
		{Key: "updatedAt", Value: timeNode(run.UpdatedAt)},
	}}
	if run.CorrelationID != "" {
		summary.Set("correlationId", jsontree.NewString(run.CorrelationID))
	}
	if run.Name != "" {
		summary.Set("name", jsontree.NewString(run.Name))
	}
	if !run.FinishedAt.IsZero() {
		summary.Set("finishedAt", timeNode(run.FinishedAt))
	}
	return summary
}

func (s *Server) getInstance(c *call) reply {
	run := c.tenant.find(c.PathValue("id"))
	if run == nil {
		return notFound
	}
	state := run.state.Clone()
	for _, incident := range state.Get("incidents").List() {
		if s.version < V36 {
			incident.Delete("activityNodeId")
		}
		if s.version < V38 {
			incident.Delete("activityInstanceId")
		}
	}
	return ok(copyFields(run.summary(), state, "parentWorkflowInstanceId", "isExecuting", "isSystem").Set("workflowState", state))
}

func (s *Server) executionState(c *call) reply {
	run := c.tenant.find(c.PathValue("id"))
	if run == nil {
		return notFound
	}
	return ok(copyFields(jsontree.NewObject(), run.summary(), "status", "subStatus", "updatedAt"))
}

// variables lists those of the workflow itself, not those of its containers.
func (s *Server) variables(c *call) reply {
	var items []*jsontree.Node
	run := cmp.Or(c.tenant.find(c.PathValue("id")), &instance{})
	for _, d := range c.tenant.versions(run.DefinitionID) {
		if d.Version != run.Version {
			continue
		}
		for _, variable := range d.model().Get("variables").List() {
			item := copyFields(jsontree.NewObject(), variable, "id", "name")
			for _, context := range run.state.Get("activityExecutionContexts").List() {
				if value := context.Get("properties", "Variables", variable.Get("id").Str()); value != nil {
					item.Set("value", value)
				}
			}
			items = append(items, item)
		}
	}
	return unpaged(items)
}

func (s *Server) journal(c *call) reply {
	run := cmp.Or(c.tenant.find(c.PathValue("id")), &instance{})
	args := c.arguments()
	filter := arguments{args.Get("filter")}
	excluded := filter.all("excludedActivityTypes")
	entries := slices.DeleteFunc(slices.Clone(run.journal), func(entry *jsontree.Node) bool {
		for list, field := range map[string]string{"activityIds": "activityId", "activityNodeIds": "nodeId", "eventNames": "eventName"} {
			// An empty array matches nothing.
			if filter.Get(list).Is(jsontree.Array) && !slices.Contains(filter.all(list), entry.Get(field).Str()) {
				return true
			}
		}
		return slices.Contains(excluded, entry.Get("activityType").Str())
	})
	from, to := clip(0, 100, len(entries))
	skip, hasSkip := args.number("skip")
	if take, hasTake := args.number("take"); hasSkip && hasTake {
		from, to = clip(skip, take, len(entries))
	} else if args.one("page") != "" && args.one("pageSize") != "" {
		from, to = args.window(len(entries))
	}
	return paged(entries[from:to], len(entries))
}

// executions gives the records of every stored run if it is not told of one.
func (s *Server) executions(c *call) reply {
	args := c.arguments()
	runs := c.tenant.storedInstances()
	if id := args.one("workflowInstanceId"); id != "" {
		runs = []*instance{cmp.Or(c.tenant.find(id), &instance{})}
	}
	var records []*jsontree.Node
	for _, run := range runs {
		for _, record := range run.executions {
			if allows(args.all("activityNodeId"), record.Get("activityNodeId").Str()) {
				records = append(records, s.stampTenant(record.Clone(), run.tenant).Set("workflowInstanceId", jsontree.NewString(run.ID)))
			}
		}
	}
	return unpaged(records)
}

func (t *Tenant) storedInstances() []*instance {
	var runs []*instance
	for _, run := range t.server.store.instances {
		if t.sees(run.tenant) {
			runs = append(runs, run)
		}
	}
	return runs
}
