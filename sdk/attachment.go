package sdk

import (
	"context"
	"time"
)

// The attachment kinds of the built-in plugins.
const (
	AttachDefinition = "WorkflowDefinition"
	AttachInstance   = "WorkflowInstance"
	AttachActivities = "ActivitySelection"
	AttachScope      = "DiagnosticsScope"
	AttachTimeRange  = "TimeRange"
)

// Attachment is a reference that a person adds to a message. The host turns a relative
// time such as "24h" into TimeRange before a plugin sees it.
type Attachment struct {
	Kind        string    `json:"kind"`
	ReferenceID string    `json:"referenceId,omitzero"`
	ActivityID  string    `json:"activityId,omitzero"`
	TimeRange   TimeRange `json:"timeRange,omitzero"`
}

// TimeRange includes both ends. A zero end is open.
type TimeRange struct {
	From time.Time `json:"from,omitzero" jsonschema:"Earliest time, RFC 3339, such as 2026-03-01T00:00:00Z."`
	To   time.Time `json:"to,omitzero" jsonschema:"Latest time, RFC 3339. Default: now."`
}

// ContextSpec declares an attachment kind. Its permissions work like a tool's.
type ContextSpec struct {
	Kind                string   `json:"kind"`
	Description         string   `json:"description"`
	Permissions         []string `json:"permissions"`
	OptionalPermissions []string `json:"optionalPermissions,omitempty"`
}

// ContextProvider turns attachments of one kind into context for the model.
type ContextProvider struct {
	spec    ContextSpec
	resolve func(context.Context, *Call) (*RawResult, error)
}

// NewContextProvider makes a context provider of a typed function.
func NewContextProvider[Item any](spec ContextSpec, handle Handler[Attachment, Item]) ContextProvider {
	return ContextProvider{spec: spec, resolve: func(ctx context.Context, call *Call) (*RawResult, error) {
		return encodeResult(handle(ctx, call, *call.Attachment))
	}}
}
