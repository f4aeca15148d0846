package sdktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// Proposal is a change that a tool submitted.
type Proposal struct {
	Change  sdk.Change
	Receipt sdk.Receipt
	// Document is the workflow as it would be saved.
	Document *workflow.Document
}

// Proposals returns what has been submitted so far.
func (d *Data) Proposals() []Proposal {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.proposals)
}

// Validate implements [sdk.Host] with the host's own validator.
func (d *Data) Validate(ctx context.Context, change sdk.Change) (*sdk.Review, error) {
	review, _, err := d.review(ctx, change)
	if failed, ok := errors.AsType[*workflow.OperationError](err); ok {
		return &sdk.Review{Diagnostics: []workflow.Diagnostic{{
			Code: "operation-failed", Severity: workflow.Error, Message: failed.Error(), Path: fmt.Sprintf("$.operations[%d]", failed.Index),
		}}}, nil
	}
	return review, err
}

// Propose implements [sdk.Host].
func (d *Data) Propose(ctx context.Context, change sdk.Change) (*sdk.Receipt, error) {
	if strings.TrimSpace(change.Rationale) == "" {
		return nil, sdk.Errorf(sdk.InvalidArgument, "A proposal needs a rationale.")
	}
	if change.DefinitionID != "" && change.Draft != nil && change.BaselineRevision == "" {
		return nil, sdk.Errorf(sdk.InvalidArgument, "A whole draft for an existing workflow needs baselineRevision.")
	}
	review, document, err := d.review(ctx, change)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	receipt := sdk.Receipt{
		ID: fmt.Sprintf("proposal-%d", len(d.proposals)+1), Kind: "WorkflowCreate", Status: "Validated",
		ValidationDiagnostics: review.Diagnostics, Diff: review.Diff,
	}
	if change.DefinitionID != "" {
		receipt.Kind = "WorkflowUpdate"
	}
	if !review.Valid {
		receipt.Status = "Blocked"
	}
	for _, risk := range review.Risks {
		receipt.Warnings = append(receipt.Warnings, risk.Message)
	}
	receipt.ReviewURL = "https://weaver.example/proposals/" + receipt.ID
	receipt.Summary = fmt.Sprintf("The proposal is %s. Review it at %s", receipt.Status, receipt.ReviewURL)
	d.proposals = append(d.proposals, Proposal{Change: change, Receipt: receipt, Document: document})
	return &receipt, nil
}

func (d *Data) review(ctx context.Context, change sdk.Change) (*sdk.Review, *workflow.Document, error) {
	catalog, err := d.Catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	baseline, err := d.baseline(ctx, change)
	if err != nil {
		return nil, nil, err
	}
	edited, err := workflow.Edit(baseline, workflow.Change{Draft: change.Draft, Operations: change.Operations}, catalog)
	if err != nil {
		return nil, nil, errors.Join(sdk.Errorf(sdk.InvalidArgument, "%v", err), err)
	}
	env := validate.Env{Catalog: catalog}
	found := validate.Check(edited.Document, env)
	if baseline != nil {
		found = validate.Excuse(found, validate.Check(baseline, env), edited.Renames)
	}
	found = slices.Concat(edited.Diagnostics, found)
	diff, risks := workflow.Assess(baseline, edited.Document, catalog, edited.Renames)
	return &sdk.Review{Valid: !workflow.HasErrors(found), Diagnostics: found, Diff: diff, Risks: risks}, edited.Document, nil
}

// baseline returns the workflow that a change starts from, or nil for a new one.
func (d *Data) baseline(ctx context.Context, change sdk.Change) (*workflow.Document, error) {
	if change.DefinitionID == "" {
		return nil, nil
	}
	latest, err := d.Definition(ctx, sdk.DefinitionRef{DefinitionID: change.DefinitionID})
	if err != nil {
		return nil, err
	}
	if !isAmong(change.BaselineVersionID, latest.ID) || !isAmong(change.BaselineRevision, latest.Revision) {
		return nil, sdk.Errorf(sdk.StaleBaseline, "The workflow %q has changed. Read it again.", change.DefinitionID)
	}
	return latest.Document, nil
}
