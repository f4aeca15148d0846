package decode

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// InstanceSummary reads one row of a list of instances.
func InstanceSummary(n *jsontree.Node) (sdk.InstanceSummary, error) {
	var r reader
	summary := r.summary(n)
	return summary, r.err
}

// Instance reads Elsa's reply for one instance, Studio's export of one, or a bare workflow state.
// A run that has no id gets defaultID. Its variables are keyed by id until [NameVariables] is called.
// The result shares nodes with tree, which it changes.
func Instance(tree *jsontree.Node, defaultID string) (*sdk.Instance, error) {
	state := Unwrap(embedded(cmp.Or(tree.Get("workflowState"), tree)))
	if !state.Is(jsontree.Object) {
		state = tree
	}
	// The fields of a reply repeat those of its state, and either may have been left out.
	fields := &jsontree.Node{Kind: jsontree.Object, Members: slices.DeleteFunc(
		slices.Concat(state.Fields(), tree.Fields()),
		func(m jsontree.Member) bool { return m.Value.Is(jsontree.Null) })}

	var r reader
	instance := &sdk.Instance{
		InstanceSummary:          r.summary(fields),
		ParentWorkflowInstanceID: fields.Get("parentWorkflowInstanceId").Str(),
		Variables:                takeVariables(state),
		Input:                    freeForm(state, "input"),
		Output:                   freeForm(state, "output"),
		Properties:               freeForm(state, "properties"),
	}
	if instance.DefinitionID == "" || instance.Status == "" && instance.SubStatus == "" {
		return nil, errors.New(`this JSON is not one workflow instance: it needs a "definitionId" and a "status"`)
	}
	instance.ID = cmp.Or(instance.ID, defaultID)
	for _, n := range r.list(state, "incidents") {
		instance.Incidents = append(instance.Incidents, r.incident(n, instance.InstanceSummary))
	}
	if state.Get("incidents") != nil {
		instance.IncidentCount = len(instance.Incidents)
	}
	// An export repeats the state's bookmarks as rows of their own.
	bookmarks := r.list(state, "bookmarks")
	if len(bookmarks) == 0 {
		bookmarks = Unwrap(tree.Get("bookmarks")).List()
	}
	for _, n := range bookmarks {
		instance.Bookmarks = append(instance.Bookmarks, r.bookmark(n))
	}
	for _, n := range r.list(state, "activityExecutionContexts") {
		if activity := r.activityContext(n); activity.Status != "Completed" {
			instance.Activities = append(instance.Activities, activity)
		}
	}
	return instance, r.err
}

func (r *reader) summary(n *jsontree.Node) sdk.InstanceSummary {
	version := cmp.Or(n.Get("version"), n.Get("definitionVersion"))
	r.err = cmp.Or(r.err, CheckVersion(version))
	s := sdk.InstanceSummary{
		ID:                  n.Get("id").Str(),
		DefinitionID:        n.Get("definitionId").Str(),
		DefinitionVersionID: n.Get("definitionVersionId").Str(),
		Version:             version.Int(),
		Status:              enum(n.Get("status"), statuses),
		SubStatus:           enum(n.Get("subStatus"), subStatuses),
		CorrelationID:       n.Get("correlationId").Str(),
		Name:                n.Get("name").Str(),
		IncidentCount:       n.Get("incidentCount").Int(),
		CreatedAt:           r.time(n, "createdAt"),
		FinishedAt:          r.time(n, "finishedAt"),
	}
	s.UpdatedAt = cmp.Or(r.time(n, "updatedAt"), s.FinishedAt, s.CreatedAt)
	return s
}

func (r *reader) incident(n *jsontree.Node, of sdk.InstanceSummary) sdk.Incident {
	incident := sdk.Incident{
		WorkflowInstanceID: of.ID,
		DefinitionID:       of.DefinitionID,
		Version:            of.Version,
		ActivityID:         n.Get("activityId").Str(),
		ActivityNodeID:     n.Get("activityNodeId").Str(),
		ActivityType:       n.Get("activityType").Str(),
		Message:            n.Get("message").Str(),
		Timestamp:          r.time(n, "timestamp"),
		Exception:          exception(n.Get("exception")),
	}
	for e := incident.Exception; e != nil; e = e.InnerException {
		incident.ExceptionType, incident.ExceptionMessage = e.Type, e.Message
	}
	return incident
}

func (r *reader) bookmark(n *jsontree.Node) sdk.Bookmark {
	nodeID := n.Get("activityNodeId").Str()
	return sdk.Bookmark{
		ID:             cmp.Or(n.Get("id").Str(), n.Get("bookmarkId").Str()),
		Name:           cmp.Or(n.Get("name").Str(), n.Get("activityTypeName").Str()),
		ActivityID:     cmp.Or(n.Get("activityId").Str(), lastNode(nodeID)),
		ActivityNodeID: nodeID,
		Payload:        freeForm(n, "payload"),
		CreatedAt:      r.time(n, "createdAt"),
	}
}

func (r *reader) activityContext(n *jsontree.Node) sdk.ActivityContext {
	nodeID := n.Get("scheduledActivityNodeId").Str()
	return sdk.ActivityContext{
		ID:             n.Get("id").Str(),
		ParentID:       n.Get("parentContextId").Str(),
		ActivityID:     lastNode(nodeID),
		ActivityNodeID: nodeID,
		Status:         enum(n.Get("status"), activityStatuses),
		StartedAt:      r.time(n, "startedAt"),
		ActivityState:  freeForm(n, "activityState"),
	}
}
