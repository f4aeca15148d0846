package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// versionInput names one version of a workflow.
type versionInput struct {
	DefinitionID string `json:"definitionId,omitzero" jsonschema:"The workflow's definitionId, as workflows.search gives it; not its name. Required unless versionId is given."`
	Version      int    `json:"version,omitzero" jsonschema:"A version number. Default: the latest, which may be an unpublished draft."`
	Published    bool   `json:"published,omitzero" jsonschema:"true reads the published version, which is the one that runs."`
	VersionID    string `json:"versionId,omitzero" jsonschema:"The id of one version, such as an instance's definitionVersionId."`
}

// reading is one version of a workflow, with what is known of the installed activities.
type reading struct {
	*sdk.Definition
	activities []*workflow.Activity
	catalog    *workflow.Catalog // nil if the caller may not read it or the source has none
}

func read(ctx context.Context, call *sdk.Call, in versionInput) (*reading, error) {
	switch {
	case in.DefinitionID == "" && in.VersionID == "":
		return nil, sdk.Errorf(sdk.InvalidArgument, "Give a definitionId or a versionId. workflows.search finds them.")
	case in.Version < 0:
		return nil, sdk.Errorf(sdk.InvalidArgument, "Versions are numbered from 1.")
	}
	definition, err := call.Definition(ctx, sdk.DefinitionRef(in))
	if err != nil {
		return nil, err
	}
	r := &reading{Definition: definition, activities: definition.Document.Activities()}
	if call.CatalogRevision != "" {
		// A workflow is worth reading without the catalog.
		if r.catalog, err = call.Catalog(ctx); errors.Is(err, sdk.Cancelled) || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	return r, nil
}

func (r *reading) title() string {
	state := "draft"
	switch {
	case r.IsPublished:
		state = "published"
	case !r.IsLatest:
		state = "earlier"
	}
	return fmt.Sprintf("%q version %d (%s)", sdk.Clip(cmp.Or(r.Name, r.DefinitionID), 120), r.Version, state)
}

// warnings names the activity types that the workflow uses and the server lacks.
func (r *reading) warnings() []string {
	const mostTypes, mostIDs = 5, 3
	var types []string
	users := map[string][]string{}
	for _, a := range r.activities {
		missing := a.MissingType()
		if missing == "" && r.catalog != nil && r.catalog.Find(a.Type, 0) == nil {
			missing = a.Type
		}
		if missing == "" {
			continue
		}
		if users[missing] == nil {
			types = append(types, missing)
		}
		users[missing] = append(users[missing], a.ID)
	}
	var warnings []string
	for _, missing := range types[:min(len(types), mostTypes)] {
		warnings = append(warnings, fmt.Sprintf("Activity type %s is not installed, so the workflow will fail at %s.",
			sdk.Clip(missing, 200), listed(users[missing], mostIDs)))
	}
	if len(types) > mostTypes {
		warnings = append(warnings, "These types are not installed either: "+listed(types[mostTypes:], 20)+".")
	}
	if r.catalog == nil {
		warnings = append(warnings, "The installed activities could not be read, so the workflow's types were not checked against them.")
	}
	return warnings
}

func listed(names []string, most int) string {
	shown := slices.Clone(names[:min(len(names), most)])
	for i, name := range shown {
		shown[i] = sdk.Clip(name, 80)
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// answer returns a result about the workflow, and how many bytes are left for its item.
func answer[Item any](r *reading, limits sdk.Limits) (result sdk.Result[Item], room int) {
	result.Summary = fmt.Sprintf("%s has %s.", r.title(), count(len(r.activities), "activity", "activities"))
	result.Evidence, result.Warnings = []sdk.Evidence{evidence(r.DefinitionID, r.Version)}, r.warnings()
	return result, roomIn(result, limits)
}
