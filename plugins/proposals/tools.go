package proposals

import (
	"context"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

type validateInput struct {
	Draft        *jsontree.Node   `json:"draft,omitzero" jsonschema:"A whole workflow, written as for workflows.proposeCreate."`
	DefinitionID string           `json:"definitionId,omitzero" jsonschema:"The stored workflow that the operations or the draft would change. Leave it out for a new workflow."`
	Operations   []*jsontree.Node `json:"operations,omitzero" jsonschema:"Edits to the stored workflow, written as for workflows.proposeUpdate."`
}

type createInput struct {
	Draft     *jsontree.Node `json:"draft"`
	Rationale string         `json:"rationale" jsonschema:"For a reviewer who has not seen the conversation: what the workflow does, why, and what you assumed."`
}

type updateInput struct {
	DefinitionID      string           `json:"definitionId" jsonschema:"The definitionId of the workflow to change."`
	Rationale         string           `json:"rationale" jsonschema:"For a reviewer who has not seen the conversation: what changes, why, and what you assumed."`
	Operations        []*jsontree.Node `json:"operations,omitzero"`
	Draft             *jsontree.Node   `json:"draft,omitzero" jsonschema:"In place of operations: the complete draft from workflows.getDefinition with your changes. What you leave out is removed. Keep the ids of activities that stay. Needs baselineRevision."`
	BaselineRevision  string           `json:"baselineRevision,omitzero" jsonschema:"The revision that workflows.getDefinition gave. The call fails if the workflow has changed since."`
	BaselineVersionID string           `json:"baselineVersionId,omitzero" jsonschema:"The id of the version that you read. The call fails if it is no longer the latest."`
}

func validateDraft(ctx context.Context, call *sdk.Call, in validateInput) (sdk.Result[*sdk.Review], error) {
	if in.DefinitionID == "" && (in.Draft == nil || len(in.Operations) > 0) {
		return sdk.Result[*sdk.Review]{}, sdk.Errorf(sdk.InvalidArgument, "Give a draft, or a definitionId with operations.")
	}
	review, err := call.Validate(ctx, sdk.Change{DefinitionID: in.DefinitionID, Draft: in.Draft, Operations: in.Operations})
	if err != nil {
		return sdk.Result[*sdk.Review]{}, err
	}
	verdict := "valid"
	if !review.Valid {
		verdict = "not valid"
	}
	result := sdk.Items(fmt.Sprintf("The draft is %s. Errors: %d. Warnings: %d.",
		verdict, countOf(review.Diagnostics, workflow.Error), countOf(review.Diagnostics, workflow.Warning)), review)
	result.Evidence = baselineEvidence(in.DefinitionID)
	fit(&result, &review.Diff, &review.Diagnostics, in.DefinitionID == "", call.Limits)
	return result, nil
}

func proposeCreate(ctx context.Context, call *sdk.Call, in createInput) (sdk.Result[*sdk.Receipt], error) {
	return propose(ctx, call, sdk.Change{Draft: in.Draft, Rationale: in.Rationale})
}

func proposeUpdate(ctx context.Context, call *sdk.Call, in updateInput) (sdk.Result[*sdk.Receipt], error) {
	if strings.TrimSpace(in.DefinitionID) == "" {
		// The host would take the change for a new workflow.
		return sdk.Result[*sdk.Receipt]{}, sdk.Errorf(sdk.InvalidArgument, "Give the definitionId of the workflow to change.")
	}
	return propose(ctx, call, sdk.Change{
		DefinitionID: in.DefinitionID, Draft: in.Draft, Operations: in.Operations, Rationale: in.Rationale,
		BaselineVersionID: in.BaselineVersionID, BaselineRevision: in.BaselineRevision,
	})
}

func propose(ctx context.Context, call *sdk.Call, change sdk.Change) (sdk.Result[*sdk.Receipt], error) {
	receipt, err := call.Propose(ctx, change)
	if err != nil {
		return sdk.Result[*sdk.Receipt]{}, err
	}
	result := sdk.Items(receipt.Summary, receipt)
	result.Evidence = append(baselineEvidence(change.DefinitionID), sdk.Evidence{Kind: "Proposal", ReferenceID: receipt.ID})
	fit(&result, &receipt.Diff, &receipt.ValidationDiagnostics, change.DefinitionID == "", call.Limits)
	return result, nil
}

func baselineEvidence(definitionID string) []sdk.Evidence {
	if definitionID == "" {
		return nil
	}
	return []sdk.Evidence{{Kind: sdk.AttachDefinition, ReferenceID: definitionID, Note: "baseline"}}
}

func countOf(diagnostics []workflow.Diagnostic, severity workflow.Severity) (n int) {
	for _, d := range diagnostics {
		if d.Severity == severity {
			n++
		}
	}
	return n
}
