// Package proposal is the only way that Weaver writes: a change is checked, stored without
// its secrets, approved by a person, and then saved once, as a draft.
package proposal

import (
	"cmp"
	"fmt"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk/workflow"
)

// Kind says whether a proposal makes a workflow or changes one.
type Kind string

// The kinds of proposal.
const (
	Create Kind = "WorkflowCreate"
	Update Kind = "WorkflowUpdate"
)

// Status is a proposal's place in its lifecycle.
type Status string

// The only way on is Validated, Approved, Applied.
const (
	Validated Status = "Validated"
	Blocked   Status = "Blocked"
	Approved  Status = "Approved"
	Applied   Status = "Applied"
	Rejected  Status = "Rejected"
	// Expired is never stored: it follows from the time.
	Expired Status = "Expired"
)

// open are the statuses that can still change.
var open = []Status{Validated, Blocked, Approved}

// Proposal is a proposal as one caller sees it.
type Proposal struct {
	ID             string `json:"id"`
	Kind           Kind   `json:"kind"`
	Status         Status `json:"status"`
	Summary        string `json:"summary"`
	ReviewURL      string `json:"reviewUrl"`
	ConversationID string `json:"conversationId,omitzero"`

	BaselineWorkflowDefinitionID string `json:"baselineWorkflowDefinitionId,omitzero"`
	BaselineVersionID            string `json:"baselineVersionId,omitzero"`
	Notes
	// Warnings are the messages of Risks.
	Warnings []string `json:"warnings"`

	CreatedBy  string     `json:"createdBy"`
	CreatedAt  store.Time `json:"createdAt"`
	ExpiresAt  store.Time `json:"expiresAt"`
	ReviewedBy string     `json:"reviewedBy,omitzero"`
	ReviewedAt store.Time `json:"reviewedAt,omitzero"`
	AppliedBy  string     `json:"appliedBy,omitzero"`
	AppliedAt  store.Time `json:"appliedAt,omitzero"`

	// A list leaves out the fields below.
	WorkflowPayload *workflow.Document `json:"workflowPayload,omitzero"`
	GraphPreview    *workflow.Graph    `json:"graphPreview,omitzero"`
	BaselineGraph   *workflow.Graph    `json:"baselineGraph,omitzero"`
	Stale           *Staleness         `json:"stale,omitzero"`
}

// Notes is what a reviewer is told. It is stored as JSON.
type Notes struct {
	WorkflowName          string                `json:"workflowName"`
	Rationale             string                `json:"rationale"`
	ValidationDiagnostics []workflow.Diagnostic `json:"validationDiagnostics"`
	Risks                 []workflow.Risk       `json:"risks"`
	GraphDiff             *workflow.Diff        `json:"graphDiff"`
	// Consumers are the ids of the workflows that call this one.
	Consumers []string `json:"consumers,omitempty"`
	// Reverts names the proposal that this one undoes.
	Reverts         string `json:"reverts,omitzero"`
	RejectionReason string `json:"rejectionReason,omitzero"`
	// Workflow is the version that apply wrote.
	Workflow *Written `json:"workflow,omitzero"`
	// Dropped lists what Elsa did not keep of it.
	Dropped []string `json:"dropped,omitempty"`
}

// Written names a saved version.
type Written struct {
	DefinitionID string `json:"definitionId"`
	VersionID    string `json:"versionId"`
	Version      int    `json:"version"`
}

// Staleness says how a workflow has changed since a proposal was made for it.
type Staleness struct {
	Reason string         `json:"reason"`
	Diff   *workflow.Diff `json:"graphDiff,omitzero"`
}

// documents are a proposal's redacted workflows, stored as JSON.
type documents struct {
	Payload  *workflow.Document `json:"payload"`
	Baseline *workflow.Document `json:"baseline,omitzero"`
	Renames  map[string]string  `json:"renames,omitempty"`
}

func (p *Proposal) summary() string {
	what := fmt.Sprintf("Change to %q", cmp.Or(p.WorkflowName, p.BaselineWorkflowDefinitionID))
	if p.Kind == Create {
		what = fmt.Sprintf("New workflow %q", p.WorkflowName)
	}
	state := map[Status]string{
		Validated: "is ready for review", Blocked: "is blocked by errors", Approved: "is approved and can be applied",
		Applied: "was saved as a draft", Rejected: "was rejected", Expired: "has expired",
	}[p.Status]
	return fmt.Sprintf("%s %s: %s", what, state, p.ReviewURL)
}
