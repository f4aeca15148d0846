package activities

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

type searchInput struct {
	Query            string `json:"query,omitzero" jsonschema:"What one step should do, in plain words, such as 'receive an HTTP request' or 'wait five minutes'. Names and typos work too. Leave it out to list by the filters alone."`
	Category         string `json:"category,omitzero" jsonschema:"Only categories whose name contains this, such as 'HTTP' or 'Scheduling'."`
	TypeName         string `json:"typeName,omitzero" jsonschema:"Only this type, such as 'Elsa.SendEmail', with an item for each installed version."`
	Version          int    `json:"version,omitzero" jsonschema:"Only this version. Default: the newest of each type."`
	CanStartWorkflow *bool  `json:"canStartWorkflow,omitzero" jsonschema:"true: only triggers, which can start a workflow. false: only the others."`
	InputName        string `json:"inputName,omitzero" jsonschema:"Only activities that have an input of this name."`
	OutputName       string `json:"outputName,omitzero" jsonschema:"Only activities that have an output of this name."`
	sdk.Paging
}

// brief is enough of an activity to choose it by.
type brief struct {
	Type        string `json:"type"`
	Version     int    `json:"version"`
	Versions    []int  `json:"versions,omitzero"` // if several are installed
	Name        string `json:"name"`
	DisplayName string `json:"displayName,omitzero"`
	Description string `json:"description,omitzero"`
	Category    string `json:"category,omitzero"`
	IsTrigger   bool   `json:"isTrigger"`
	// Outcomes and EmbeddedPorts tell twins such as Elsa.FlowDecision and Elsa.If apart.
	Outcomes      []string `json:"outcomes,omitzero"`
	EmbeddedPorts []string `json:"embeddedPorts,omitzero"`
}

const (
	// rankedPageSize is the default for a query, whose later matches are seldom wanted.
	rankedPageSize = 10
	briefText      = 240
	briefNames     = 8
)

func search(ctx context.Context, call *sdk.Call, in searchInput) (sdk.Result[brief], error) {
	x, err := indexes.Get(ctx, call)
	if err != nil {
		return sdk.Result[brief]{}, err
	}
	if in.Take == 0 && strings.TrimSpace(in.Query) != "" {
		in.Take = rankedPageSize
	}
	page, err := sdk.PageOf(x.rank(in.Query, in.filter()), in.Paging, call.Limits.MaxItems)
	if err != nil {
		return sdk.Result[brief]{}, err
	}
	result := sdk.MapPage(page, x.brief).Result(foundSummary(page.Total))
	result.Warnings = slices.Clone(x.catalog.Warnings)
	if page.Total == 0 {
		result.Warnings = append(result.Warnings, x.advice(in))
	}
	return result, nil
}

func foundSummary(total int) string {
	switch total {
	case 0:
		return "No installed activity matches."
	case 1:
		return "Found 1 installed activity."
	default:
		return fmt.Sprintf("Found %d installed activities.", total)
	}
}

func (in searchInput) filter() func(*entry) bool {
	category, typeName := strings.ToLower(strings.TrimSpace(in.Category)), strings.TrimSpace(in.TypeName)
	return func(e *entry) bool {
		return (in.Version == 0 && (e.isNewest || typeName != "") || e.Version == in.Version) &&
			(typeName == "" || strings.EqualFold(e.TypeName, typeName) || strings.EqualFold(e.Name, typeName)) &&
			(in.CanStartWorkflow == nil || *in.CanStartWorkflow == e.IsTrigger()) &&
			(category == "" || strings.Contains(strings.ToLower(e.Category), category)) &&
			(in.InputName == "" || e.Input(in.InputName) != nil) &&
			(in.OutputName == "" || e.Output(in.OutputName) != nil)
	}
}

// advice says what to try after a search that found nothing.
func (x *index) advice(in searchInput) string {
	if likely := x.catalog.Find(x.catalog.ClosestType(in.TypeName), 0); likely != nil && likely.IsBrowsable && likely.TypeName != in.TypeName {
		return fmt.Sprintf("Did you mean the type %q?", likely.TypeName)
	}
	categories := map[string]bool{}
	for i := range x.entries {
		categories[sdk.Clip(x.entries[i].Category, 40)] = true
	}
	delete(categories, "")
	return "Try other words or fewer filters. The categories include: " + strings.Join(first(slices.Sorted(maps.Keys(categories)), 60), ", ") + "."
}

func (x *index) brief(e *entry) brief {
	b := brief{
		Type: e.TypeName, Version: e.Version, Versions: otherVersions(x.catalog, e.TypeName), Name: sdk.Clip(e.Name, briefText),
		DisplayName: sdk.Clip(e.DisplayName, briefText), Description: sdk.Clip(e.Description, briefText), Category: sdk.Clip(e.Category, briefText),
		IsTrigger: e.IsTrigger(),
	}
	for _, port := range first(e.Ports, briefNames) {
		if port.Type == workflow.PortEmbedded {
			b.EmbeddedPorts = append(b.EmbeddedPorts, port.Key())
		} else {
			b.Outcomes = append(b.Outcomes, port.Name)
		}
	}
	return b
}

// otherVersions lists a type's newest versions, and nothing if it has only one.
func otherVersions(catalog *workflow.Catalog, typeName string) []int {
	var versions []int
	if all := catalog.Versions(typeName); len(all) > 1 {
		for _, d := range first(all, briefNames) {
			versions = append(versions, d.Version)
		}
	}
	return versions
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }
