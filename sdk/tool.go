package sdk

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Mutability says what a tool may change.
type Mutability string

// Only a Proposal tool may validate and submit proposals. An Administrative tool never runs.
const (
	ReadOnly       Mutability = "ReadOnly"
	Proposal       Mutability = "Proposal"
	Administrative Mutability = "Administrative"
)

// DangerLevel is compared with a tenant's ceiling.
type DangerLevel string

// The danger levels, in rising order.
const (
	Low      DangerLevel = "Low"
	Medium   DangerLevel = "Medium"
	High     DangerLevel = "High"
	Critical DangerLevel = "Critical"
)

var dangerLevels = []DangerLevel{Low, Medium, High, Critical}

// Rank orders the levels from 0; an unknown one has rank -1.
func (d DangerLevel) Rank() int { return slices.Index(dangerLevels, d) }

// TenantBehavior says who may run a tool across tenants.
type TenantBehavior string

// HostScoped needs an operator; CrossTenantDenied refuses an operator who acts on another tenant.
const (
	TenantScoped      TenantBehavior = "TenantScoped"
	HostScoped        TenantBehavior = "HostScoped"
	CrossTenantDenied TenantBehavior = "CrossTenantDenied"
)

// AuditBehavior says how much of a call its audit record holds.
type AuditBehavior string

// RecordNone drops the arguments and the result, never the record.
const (
	RecordNone                AuditBehavior = "None"
	RecordInvocation          AuditBehavior = "RecordInvocation"
	RecordInvocationAndResult AuditBehavior = "RecordInvocationAndResult"
)

// Elsa's permissions, which open the services of [Host].
const (
	ReadActivities   = "read:activity-descriptors"
	ReadDefinitions  = "read:workflow-definitions"
	ReadInstances    = "read:workflow-instances"
	ReadExecutions   = "read:activity-execution"
	WriteDefinitions = "write:workflow-definitions"
)

// ToolSpec is a tool's name, description and governance metadata.
type ToolSpec struct {
	// Name is dotted, like "orders.search".
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	// Description tells a model when and how to use the tool.
	Description string `json:"description"`
	// Schema defaults to that of the handler's input; see [MustSchema].
	Schema jsontext.Value `json:"schema"`
	// Mutability defaults to ReadOnly.
	Mutability Mutability `json:"mutability"`
	// DangerLevel defaults to Low for a ReadOnly tool, and to Medium for others.
	DangerLevel DangerLevel `json:"dangerLevel"`
	// Permissions must all be held by the caller. Host services offer no more than they allow.
	Permissions []string `json:"permissions"`
	// OptionalPermissions open further host services to callers who hold them.
	OptionalPermissions []string `json:"optionalPermissions,omitempty"`
	// TenantBehavior defaults to TenantScoped.
	TenantBehavior TenantBehavior `json:"tenantBehavior"`
	// AuditBehavior defaults to RecordInvocation.
	AuditBehavior AuditBehavior `json:"auditBehavior"`
	// AgentScopes, if set, gives the tool to these agents and to nobody else.
	AgentScopes []string `json:"agentScopes"`
}

// Tool is a spec with its handler.
type Tool struct {
	spec ToolSpec
	run  func(context.Context, *Call) (*RawResult, error)
	err  error
}

// Handler does the work of a tool or a context provider. An error made with [Errorf], or
// passed on from the [Host], keeps its code; any error reaches the caller, redacted.
type Handler[In, Item any] func(ctx context.Context, call *Call, in In) (Result[Item], error)

// NewTool makes a tool of a typed function. The host checks arguments against the schema first.
func NewTool[In, Item any](spec ToolSpec, handle Handler[In, Item]) Tool {
	spec.DisplayName = cmp.Or(spec.DisplayName, spec.Name)
	spec.Mutability = cmp.Or(spec.Mutability, ReadOnly)
	spec.TenantBehavior = cmp.Or(spec.TenantBehavior, TenantScoped)
	spec.AuditBehavior = cmp.Or(spec.AuditBehavior, RecordInvocation)
	if spec.Mutability == ReadOnly {
		spec.DangerLevel = cmp.Or(spec.DangerLevel, Low)
	}
	spec.DangerLevel = cmp.Or(spec.DangerLevel, Medium)

	var err error
	if spec.Schema == nil {
		if spec.Schema, err = schemaOf[In](); err != nil {
			err = fmt.Errorf("tool %q: %w", spec.Name, err)
		}
	}
	return Tool{spec: spec, err: err, run: func(ctx context.Context, call *Call) (*RawResult, error) {
		var in In
		if len(call.Arguments) > 0 {
			if err := jsontree.Decode(call.Arguments, &in); err != nil {
				return nil, Errorf(InvalidArgument, "The arguments of %s cannot be read: %v.", spec.Name, err)
			}
		}
		return encodeResult(handle(ctx, call, in))
	}}
}
