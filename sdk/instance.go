package sdk

import (
	"time"

	"github.com/weaver/weaver/sdk/jsontree"
)

// InstanceSummary describes one run of a workflow, in Elsa's terms.
type InstanceSummary struct {
	ID                  string `json:"id"`
	DefinitionID        string `json:"definitionId"`
	DefinitionVersionID string `json:"definitionVersionId"`
	Version             int    `json:"version"`
	// Status is Running or Finished. Faulted is a SubStatus.
	Status        string    `json:"status"`
	SubStatus     string    `json:"subStatus"`
	CorrelationID string    `json:"correlationId,omitzero"`
	Name          string    `json:"name,omitzero"`
	IncidentCount int       `json:"incidentCount"`
	CreatedAt     time.Time `json:"createdAt,omitzero"`
	UpdatedAt     time.Time `json:"updatedAt,omitzero"`
	FinishedAt    time.Time `json:"finishedAt,omitzero"`
}

// Instance is a run with its state.
type Instance struct {
	InstanceSummary
	ParentWorkflowInstanceID string     `json:"parentWorkflowInstanceId,omitzero"`
	Incidents                []Incident `json:"incidents"`
	Bookmarks                []Bookmark `json:"bookmarks"`
	// Activities are those that had not completed when the state was last stored.
	Activities []ActivityContext `json:"activities"`
	// Variables is an object keyed by variable name, or by id where the name is not known.
	Variables  *jsontree.Node `json:"variables,omitzero"`
	Input      *jsontree.Node `json:"input,omitzero"`
	Output     *jsontree.Node `json:"output,omitzero"`
	Properties *jsontree.Node `json:"properties,omitzero"`
}

// Bookmark is a point at which a run waits.
type Bookmark struct {
	ID             string         `json:"id"`
	Name           string         `json:"name"`
	ActivityID     string         `json:"activityId"`
	ActivityNodeID string         `json:"activityNodeId"`
	Payload        *jsontree.Node `json:"payload,omitzero"`
	CreatedAt      time.Time      `json:"createdAt,omitzero"`
}

// ActivityContext is an activity under way.
type ActivityContext struct {
	ID             string    `json:"id"`
	ParentID       string    `json:"parentId,omitzero"`
	ActivityID     string    `json:"activityId"`
	ActivityNodeID string    `json:"activityNodeId"`
	Status         string    `json:"status,omitzero"`
	StartedAt      time.Time `json:"startedAt,omitzero"`
	// ActivityState holds the evaluated inputs.
	ActivityState *jsontree.Node `json:"activityState,omitzero"`
}

// JournalEntry is one event in a run's history.
type JournalEntry struct {
	Sequence                 int            `json:"sequence"`
	Timestamp                time.Time      `json:"timestamp,omitzero"`
	EventName                string         `json:"eventName"`
	ActivityID               string         `json:"activityId"`
	ActivityType             string         `json:"activityType"`
	ActivityName             string         `json:"activityName,omitzero"`
	NodeID                   string         `json:"nodeId,omitzero"`
	ActivityInstanceID       string         `json:"activityInstanceId,omitzero"`
	ParentActivityInstanceID string         `json:"parentActivityInstanceId,omitzero"`
	Message                  string         `json:"message,omitzero"`
	Payload                  *jsontree.Node `json:"payload,omitzero"`
}

// ActivityExecution is one execution of one activity.
type ActivityExecution struct {
	ID                  string    `json:"id"`
	ActivityID          string    `json:"activityId"`
	ActivityNodeID      string    `json:"activityNodeId"`
	ActivityType        string    `json:"activityType"`
	ActivityTypeVersion int       `json:"activityTypeVersion,omitzero"`
	ActivityName        string    `json:"activityName,omitzero"`
	Status              string    `json:"status"`
	StartedAt           time.Time `json:"startedAt,omitzero"`
	CompletedAt         time.Time `json:"completedAt,omitzero"`
	// ActivityState holds the evaluated inputs.
	ActivityState *jsontree.Node `json:"activityState,omitzero"`
	Outputs       *jsontree.Node `json:"outputs,omitzero"`
	Payload       *jsontree.Node `json:"payload,omitzero"`
	Exception     *Exception     `json:"exception,omitzero"`
}

// InstanceQuery selects runs; all that is set must match. It can be a tool's input as it is.
// The time range is compared with when a run was last updated.
type InstanceQuery struct {
	DefinitionID  string `json:"definitionId,omitzero" jsonschema:"The workflow whose runs to list."`
	Status        string `json:"status,omitzero" enum:"Running,Finished" jsonschema:"A failed run is Finished, with subStatus Faulted."`
	SubStatus     string `json:"subStatus,omitzero" enum:"Pending,Executing,Suspended,Finished,Cancelled,Faulted,Interrupted"`
	CorrelationID string `json:"correlationId,omitzero"`
	HasIncidents  *bool  `json:"hasIncidents,omitzero"`
	Query         string `json:"query,omitzero" jsonschema:"Part of the run's name, id, correlation id or definition id."`
	TimeRange
	Paging
}

// JournalQuery selects part of a run's history.
type JournalQuery struct {
	InstanceID string   `json:"instanceId"`
	ActivityID string   `json:"activityId,omitzero"`
	EventNames []string `json:"eventNames,omitempty"`
	Paging
}

// ExecutionQuery selects the executions of one activity in a run.
type ExecutionQuery struct {
	InstanceID string `json:"instanceId"`
	ActivityID string `json:"activityId"`
	// StartedBy, if set, leaves out executions that started later.
	StartedBy time.Time `json:"startedBy,omitzero"`
	Paging
}
