// Package proposals is the family of tools that check drafts and submit them for a person's review.
// The host does the checking and the storing; these tools explain it to a model.
package proposals

import (
	_ "embed"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	//go:embed draft.md
	draftGuide string
	//go:embed operations.md
	operationsGuide string
)

// Plugin returns the proposals family.
func Plugin() *sdk.Plugin {
	writes, reads := []string{sdk.WriteDefinitions}, []string{sdk.ReadDefinitions}
	return &sdk.Plugin{
		Name:        "proposals",
		DisplayName: "Proposals",
		Description: "Checks drafts, and proposes new workflows and changes for a person to approve and apply.",
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.ToolSpec{
				Name: "workflows.validateDraft", DisplayName: "Validate a draft",
				Description: "Checks a new workflow (draft) or a change to a stored one (definitionId with operations or a draft) against " +
					"the installed activities, and stores nothing. With only a definitionId it checks the stored workflow. Each diagnostic " +
					"has a path and often a suggestion. An Error would block a proposal; a Warning would not.",
				Mutability: sdk.Proposal, DangerLevel: sdk.Low, Permissions: writes, OptionalPermissions: reads,
			}, validateDraft),
			sdk.NewTool(sdk.ToolSpec{
				Name: "workflows.proposeCreate", DisplayName: "Propose a new workflow",
				Description: "Submits a new workflow for a person to review. It creates nothing: a person must approve and apply the " +
					"proposal. Get each activity's descriptor first. If the status is Blocked, fix every Error in validationDiagnostics " +
					"and call again; if it is Validated, give the person the reviewUrl and the warnings.",
				Schema:     schemaWithGuide[createInput]("draft", draftGuide),
				Mutability: sdk.Proposal, Permissions: writes, OptionalPermissions: reads, AuditBehavior: sdk.RecordInvocationAndResult,
			}, proposeCreate),
			sdk.NewTool(sdk.ToolSpec{
				Name: "workflows.proposeUpdate", DisplayName: "Propose a change",
				Description: "Submits a change to the latest version of a workflow for a person to review. It changes nothing: a person " +
					"must approve and apply the proposal, which saves an unpublished draft. Read the workflow first, then send operations " +
					"(preferred) or a whole draft, not both. Leave [REDACTED...] text where it is. If the status is Blocked, fix every " +
					"Error in validationDiagnostics and send the whole change again; if it is Validated, give the person the reviewUrl and the warnings.",
				Schema:     schemaWithGuide[updateInput]("operations", operationsGuide),
				Mutability: sdk.Proposal, Permissions: []string{sdk.WriteDefinitions, sdk.ReadDefinitions}, AuditBehavior: sdk.RecordInvocationAndResult,
			}, proposeUpdate),
		},
	}
}

// schemaWithGuide describes one argument with more text than a struct tag can hold.
func schemaWithGuide[In any](argument, guide string) jsontext.Value {
	schema, err := jsontree.Parse(sdk.MustSchema[In]())
	if err != nil {
		panic(err)
	}
	schema.Get("properties", argument).Set("description", jsontree.NewString(strings.TrimSpace(guide)))
	return schema.JSON()
}
