package workflows

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

type definitionInput struct {
	versionInput
	ActivityIDs []string `json:"activityIds,omitzero" jsonschema:"Return only these activities, with their inputs and their connections. For a workflow that came as an outline."`
	Part        string   `json:"part,omitzero" jsonschema:"Read one value that was too long to show, in pieces: an input's key together with one activity in activityIds, or alone a key of the draft such as variables."`
	Cursor      string   `json:"cursor,omitzero" jsonschema:"The cursor of the previous result, to get the rest. Repeat the other arguments."`
}

type definitionItem struct {
	sdk.DefinitionSummary
	// Revision comes only with a whole draft, since it is what lets one be sent back.
	Revision           string         `json:"revision,omitzero"`
	SelectedActivityID string         `json:"selectedActivityId,omitzero"`
	Draft              *jsontree.Node `json:"draft,omitzero"`
	// Text is a piece of the JSON of the part that was asked for.
	Text string `json:"text,omitzero"`
}

type definitionResult = sdk.Result[definitionItem]

func getDefinition(ctx context.Context, call *sdk.Call, in definitionInput) (definitionResult, error) {
	r, err := read(ctx, call, in.versionInput)
	if err != nil {
		return definitionResult{}, err
	}
	p := newPresenter(r, call.Limits, "")
	switch {
	case in.Part != "":
		return p.piece(in.ActivityIDs, in.Part, in.Cursor)
	case len(in.ActivityIDs) > 0:
		return p.selection(in.ActivityIDs, in.Cursor)
	case in.Cursor == "" && p.fitsWhole():
		return p.finish(), nil
	default:
		return p.outline(in.Cursor)
	}
}

// attachDefinition takes a version id too, since that is what an instance or an editor may have at hand.
func attachDefinition(ctx context.Context, call *sdk.Call, in sdk.Attachment) (definitionResult, error) {
	if in.ReferenceID == "" {
		return definitionResult{}, sdk.Errorf(sdk.InvalidArgument, "A %s attachment needs the workflow's definition id as its referenceId.", in.Kind)
	}
	r, err := read(ctx, call, versionInput{DefinitionID: in.ReferenceID})
	if errors.Is(err, sdk.NotFound) {
		if version, versionErr := read(ctx, call, versionInput{VersionID: in.ReferenceID}); versionErr == nil {
			r, err = version, nil
		}
	}
	if err != nil {
		return definitionResult{}, err
	}
	exists := slices.ContainsFunc(r.activities, func(a *workflow.Activity) bool { return a.ID == in.ActivityID })
	p := newPresenter(r, call.Limits, in.ActivityID)
	if in.ActivityID != "" && !exists {
		p.warn("The selected activity %q is not in this version of the workflow; it may not have been saved yet.", sdk.Clip(in.ActivityID, 80))
	}
	switch {
	case p.fitsWhole():
		return p.finish(), nil
	case in.ActivityID != "" && exists:
		return p.selection([]string{in.ActivityID}, "")
	default:
		return p.outline("")
	}
}

// presenter builds the one item of a definition result within the room that there is.
type presenter struct {
	*reading
	result definitionResult
	item   definitionItem
	room   int
}

func newPresenter(r *reading, limits sdk.Limits, selected string) *presenter {
	p := &presenter{reading: r, item: definitionItem{DefinitionSummary: r.DefinitionSummary, SelectedActivityID: selected}}
	p.result, p.room = answer[definitionItem](r, limits)
	p.result.Evidence[0].ActivityID = selected
	return p
}

func (p *presenter) warn(format string, args ...any) {
	p.result.Warnings = append(p.result.Warnings, fmt.Sprintf(format, args...))
}

func (p *presenter) finish() definitionResult {
	p.result.Items = []definitionItem{p.item}
	return p.result
}

// fitsWhole completes the item if the whole workflow fits in it.
func (p *presenter) fitsWhole() bool {
	whole := p.item
	whole.Revision, whole.Draft = p.Revision, p.Document.Compact(p.catalog)
	fits := size(whole) <= p.room
	if fits {
		p.item = whole
	}
	return fits
}

// beginPartial marks the result as less than the workflow, and returns the room left for content.
func (p *presenter) beginPartial(draft *jsontree.Node) int {
	p.result.Truncated, p.item.Draft = true, draft
	if size(p.item.DefinitionSummary) > p.room/3 {
		summary := &p.item.DefinitionSummary
		summary.Description = sdk.Clip(summary.Description, p.room/20)
		for _, names := range []*[]string{&summary.ActivityTypes, &summary.Variables, &summary.Inputs, &summary.Outputs} {
			*names = (*names)[:min(len(*names), max(p.room/500, 1))]
		}
		p.warn("The lists of names are shortened.")
	}
	return p.room - size(p.item)
}
