package sdk

import (
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Change is a new workflow (a Draft without a DefinitionID), or Operations or a whole Draft for an existing one.
type Change struct {
	DefinitionID string           `json:"definitionId,omitzero"`
	Draft        *jsontree.Node   `json:"draft,omitzero"`
	Operations   []*jsontree.Node `json:"operations,omitzero"`
	// Rationale tells the reviewer why. Propose needs it.
	Rationale string `json:"rationale,omitzero"`
	// BaselineVersionID and BaselineRevision, if set, must be those of the latest version, or the
	// call fails with [StaleBaseline]. Proposing a whole Draft for an existing workflow needs the revision.
	BaselineVersionID string `json:"baselineVersionId,omitzero"`
	BaselineRevision  string `json:"baselineRevision,omitzero"`
}

// Review is the host's verdict on a change. An operation that fails is one of its diagnostics.
type Review struct {
	Valid       bool                  `json:"valid"`
	Diagnostics []workflow.Diagnostic `json:"diagnostics"`
	Diff        *workflow.Diff        `json:"graphDiff,omitzero"`
	Risks       []workflow.Risk       `json:"risks,omitempty"`
}

// Receipt describes a stored proposal.
type Receipt struct {
	ID string `json:"id"`
	// Kind is "WorkflowCreate" or "WorkflowUpdate".
	Kind string `json:"kind"`
	// Status is "Validated" or "Blocked".
	Status string `json:"status"`
	// Summary is a sentence for the person, with the link to the review page.
	Summary               string                `json:"summary"`
	ReviewURL             string                `json:"reviewUrl"`
	ValidationDiagnostics []workflow.Diagnostic `json:"validationDiagnostics"`
	Warnings              []string              `json:"warnings"`
	Diff                  *workflow.Diff        `json:"graphDiff,omitzero"`
}
