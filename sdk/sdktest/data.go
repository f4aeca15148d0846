package sdktest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Data is an [sdk.Host] in memory. Its searches match plain text and keep the order of its lists.
type Data struct {
	// Activities are the installed activities.
	Activities *workflow.Catalog
	// Versions are the stored versions of all workflows.
	Versions []*sdk.Definition
	Runs     []Run

	t         testing.TB
	mu        sync.Mutex
	proposals []Proposal
	progress  []string
}

// SetCatalog installs the activities in Elsa's reply to GET /descriptors/activities, or in a bare array.
func (d *Data) SetCatalog(json string) {
	d.t.Helper()
	var err error
	if d.Activities, err = workflow.ParseCatalog([]byte(json)); err != nil {
		d.t.Fatalf("the catalog cannot be read: %v", err)
	}
}

// AddWorkflow stores one version of a workflow, as Studio exports it. The result may be adjusted.
func (d *Data) AddWorkflow(json string) *sdk.Definition {
	d.t.Helper()
	document, err := workflow.Parse([]byte(json))
	if err != nil {
		d.t.Fatalf("the workflow cannot be read: %v", err)
	}
	tree := document.Tree
	added := &sdk.Definition{Document: document, Revision: digest(document.Content()), DefinitionSummary: sdk.DefinitionSummary{
		DefinitionID: cmp.Or(document.DefinitionID(), fmt.Sprintf("workflow-%d", len(d.Versions)+1)),
		Name:         document.Name(), Description: tree.Get("description").Str(), Version: max(tree.Get("version").Int(), 1),
		IsLatest: true, IsPublished: tree.Get("isPublished").True(), IsReadonly: tree.Get("isReadonly").True(), MaterializerName: "Json",
		ActivityTypes: document.ActivityTypes(), Variables: names(document.Variables()),
		Inputs: names(tree.Get("inputs").List()), Outputs: names(tree.Get("outputs").List()),
	}}
	added.ID = cmp.Or(tree.Get("id").Str(), fmt.Sprintf("%s:%d", added.DefinitionID, added.Version))
	d.Versions = append(d.Versions, added)

	siblings := filter(d.Versions, func(v *sdk.Definition) bool { return v.DefinitionID == added.DefinitionID })
	for _, version := range siblings {
		for _, other := range siblings {
			version.IsLatest = version.IsLatest && other.Version <= version.Version
			if other.IsPublished {
				version.PublishedVersion = other.Version
			}
		}
	}
	return added
}

func names(declarations []*jsontree.Node) (names []string) {
	for _, declaration := range declarations {
		names = append(names, declaration.Get("name").Str())
	}
	return names
}

// Catalog implements [sdk.Host].
func (d *Data) Catalog(context.Context) (*workflow.Catalog, error) {
	if d.Activities == nil {
		return nil, sdk.Errorf(sdk.SourceUnavailable, "There is no activity catalog: call Data.SetCatalog.")
	}
	return d.Activities, nil
}

// Definition implements [sdk.Host].
func (d *Data) Definition(_ context.Context, ref sdk.DefinitionRef) (*sdk.Definition, error) {
	return first(d.Versions, "workflow", cmp.Or(ref.VersionID, ref.DefinitionID), func(v *sdk.Definition) bool {
		switch {
		case ref.VersionID != "":
			return v.ID == ref.VersionID
		case v.DefinitionID != ref.DefinitionID:
			return false
		case ref.Version != 0:
			return v.Version == ref.Version
		case ref.Published:
			return v.IsPublished
		default:
			return v.IsLatest
		}
	})
}

// Definitions implements [sdk.Host].
func (d *Data) Definitions(_ context.Context, q sdk.DefinitionQuery) (sdk.Page[sdk.DefinitionSummary], error) {
	var found []sdk.DefinitionSummary
	for _, v := range d.Versions {
		selected := v.IsLatest
		if q.Published != nil {
			selected = v.IsPublished == *q.Published && (v.IsPublished || v.IsLatest)
		}
		if selected && hasText(q.Name, v.Name) && isAmong(q.ActivityType, v.ActivityTypes...) && isAmong(q.Label, v.Labels...) &&
			hasText(q.Query, append([]string{v.Name, v.Description, v.DefinitionID}, v.ActivityTypes...)...) {
			found = append(found, v.DefinitionSummary)
		}
	}
	return sdk.PageOf(found, q.Paging, sdk.MaxTake)
}

// Usages implements [sdk.Host].
func (d *Data) Usages(_ context.Context, q sdk.UsageQuery) (sdk.Page[sdk.DefinitionUsages], error) {
	var found []sdk.DefinitionUsages
	for _, v := range d.Versions {
		if usages := matchingUsages(v.Document, q); len(usages) > 0 && (v.IsLatest || v.IsPublished) {
			found = append(found, sdk.DefinitionUsages{
				ID: v.ID, DefinitionID: v.DefinitionID, Name: v.Name, Version: v.Version,
				IsLatest: v.IsLatest, IsPublished: v.IsPublished, Usages: usages, UsageCount: len(usages),
			})
		}
	}
	return sdk.PageOf(found, q.Paging, sdk.MaxTake)
}

func matchingUsages(document *workflow.Document, q sdk.UsageQuery) (matches []workflow.Usage) {
	all := document.Usages()
	for _, criterion := range []workflow.Usage{
		{Kind: workflow.UsesActivityType, Name: q.ActivityType}, {Kind: workflow.UsesVariable, Name: q.Variable},
		{Kind: workflow.UsesInput, Name: q.Input}, {Kind: workflow.UsesOutput, Name: q.Output}, {Kind: workflow.UsesSyntax, Name: q.Syntax},
		{Kind: workflow.UsesWorkflow, Name: q.Workflow}, {Kind: workflow.UsesText, Name: q.Query},
	} {
		if criterion.Name == "" {
			continue
		}
		places := filter(all, func(u workflow.Usage) bool {
			return u.Kind == criterion.Kind && (isAmong(criterion.Name, u.Name) || u.Kind == workflow.UsesText && hasText(criterion.Name, u.Name))
		})
		if len(places) == 0 {
			return nil
		}
		matches = append(matches, places...)
	}
	return matches
}

// Progress implements [sdk.Host].
func (d *Data) Progress(_ context.Context, message string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.progress = append(d.progress, message)
	return nil
}

// Reports returns the progress reported so far.
func (d *Data) Reports() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.progress)
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func first[T any](all []T, what, id string, matches func(T) bool) (found T, err error) {
	i := slices.IndexFunc(all, matches)
	if i < 0 {
		return found, sdk.Errorf(sdk.NotFound, "There is no such %s: %q.", what, id)
	}
	return all[i], nil
}

// isAmong reports whether a criterion is not set, or is one of the values.
func isAmong(criterion string, values ...string) bool {
	return criterion == "" || slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, criterion) })
}

// hasText reports whether each word of a query is in one of the texts.
func hasText(query string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(all, word) })
}
