package sdk

import "time"

// Incident is one fault in one run.
type Incident struct {
	// ID is derived by the host, since Elsa gives incidents none, and is stable.
	ID                 string    `json:"id"`
	WorkflowInstanceID string    `json:"workflowInstanceId"`
	DefinitionID       string    `json:"definitionId"`
	Version            int       `json:"version"`
	ActivityID         string    `json:"activityId"`
	ActivityNodeID     string    `json:"activityNodeId"`
	ActivityType       string    `json:"activityType"`
	Message            string    `json:"message"`
	Timestamp          time.Time `json:"timestamp,omitzero"`
	// ExceptionType and ExceptionMessage are those of the innermost exception.
	ExceptionType    string `json:"exceptionType"`
	ExceptionMessage string `json:"exceptionMessage"`
	// Fingerprint is shared by faults that differ only in ids, numbers and times.
	Fingerprint string     `json:"fingerprint"`
	Exception   *Exception `json:"exception,omitzero"`
}

// Exception is a .NET exception.
type Exception struct {
	Type           string     `json:"type"`
	Message        string     `json:"message"`
	StackTrace     string     `json:"stackTrace,omitzero"`
	InnerException *Exception `json:"innerException,omitzero"`
}

// IncidentQuery selects faults; all that is set must match. It can be a tool's input as it is.
type IncidentQuery struct {
	DefinitionID string `json:"definitionId,omitzero" jsonschema:"The workflow in which the faults occurred."`
	InstanceID   string `json:"instanceId,omitzero"`
	ActivityID   string `json:"activityId,omitzero"`
	Fingerprint  string `json:"fingerprint,omitzero" jsonschema:"The fingerprint of a trend or an incident, to select that same fault."`
	Query        string `json:"query,omitzero" jsonschema:"Text to find in the message, exception or activity type."`
	TimeRange
	Paging
}

// Trend is one fault with its occurrences in a scope. Its counts are exact.
type Trend struct {
	Fingerprint   string `json:"fingerprint"`
	ExceptionType string `json:"exceptionType"`
	// Message is that of the latest occurrence.
	Message string `json:"message"`
	// Count counts incidents, and Instances the runs that had one.
	Count     int `json:"count"`
	Instances int `json:"instances"`
	// Runs counts all runs of the affected workflows in the scope; ShareOfRuns is Instances over Runs.
	Runs        int       `json:"runs"`
	ShareOfRuns float64   `json:"shareOfRuns"`
	FirstSeen   time.Time `json:"firstSeen"`
	LastSeen    time.Time `json:"lastSeen"`
	// Workflows are the most affected of the WorkflowCount that had the fault.
	Workflows        []TrendWorkflow `json:"workflows"`
	WorkflowCount    int             `json:"workflowCount"`
	Histogram        []Bucket        `json:"histogram"`
	LatestIncidentID string          `json:"latestIncidentId"`
	LatestInstanceID string          `json:"latestInstanceId"`
}

// TrendWorkflow is a workflow's part in a trend.
type TrendWorkflow struct {
	DefinitionID string   `json:"definitionId"`
	Count        int      `json:"count"`
	Versions     []int    `json:"versions"`
	ActivityIDs  []string `json:"activityIds"`
	// BeganWithVersion is set if an earlier version ran without this fault.
	BeganWithVersion int `json:"beganWithVersion,omitzero"`
}

// Bucket counts the incidents from Start to the start of the next bucket.
type Bucket struct {
	Start time.Time `json:"start"`
	Count int       `json:"count"`
}

// Recurrence says how often a fault occurred in one workflow. It holds counts, and no rows.
type Recurrence struct {
	Count        int       `json:"count"`
	Instances    int       `json:"instances"`
	Runs         int       `json:"runs"`
	FirstSeen    time.Time `json:"firstSeen,omitzero"`
	LastSeen     time.Time `json:"lastSeen,omitzero"`
	SinceVersion int       `json:"sinceVersion"`
	// BeganWithVersion says that a version before SinceVersion ran without this fault.
	BeganWithVersion bool `json:"beganWithVersion"`
}
