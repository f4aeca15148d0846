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

type compareInput struct {
	DefinitionID   string `json:"definitionId,omitzero" jsonschema:"The workflow. Required unless version ids are given."`
	FromVersion    int    `json:"fromVersion,omitzero" jsonschema:"The version to compare from. Default: the published version if it is older than the other side, or else the one just before that."`
	ToVersion      int    `json:"toVersion,omitzero" jsonschema:"The version to compare to. Default: the latest."`
	ToDefinitionID string `json:"toDefinitionId,omitzero" jsonschema:"Another workflow to compare to. Both sides then default to their latest version."`
	FromVersionID  string `json:"fromVersionId,omitzero" jsonschema:"The id of the version to compare from, in place of definitionId and fromVersion."`
	ToVersionID    string `json:"toVersionId,omitzero" jsonschema:"The id of the version to compare to, in place of toVersion."`
	Cursor         string `json:"cursor,omitzero" jsonschema:"The cursor of the previous result, to get the rest. Repeat the other arguments."`
}

type compareItem struct {
	From version `json:"from"`
	To   version `json:"to"`
	workflow.Diff
	// ChangedHidden are the placeholders that read the same on both sides and stand for different values.
	ChangedHidden []string        `json:"changedHiddenValues,omitzero"`
	Risks         []workflow.Risk `json:"risks"`
}

func compare(ctx context.Context, call *sdk.Call, in compareInput) (sdk.Result[compareItem], error) {
	from, to, err := readSides(ctx, call, in)
	if err != nil {
		return sdk.Result[compareItem]{}, err
	}
	diff, risks := workflow.Assess(from.Document, to.Document, to.catalog, nil)
	item := compareItem{From: from.version(), To: to.version(), Diff: *diff, Risks: risks}
	var warnings []string
	if item.ChangedHidden = differingDigests(from, to); from.DefinitionID != to.DefinitionID && len(item.ChangedHidden) > 0 {
		item.ChangedHidden, warnings = nil, []string{"Hidden values are not compared between different workflows, and may differ."}
	}
	result := sdk.Result[compareItem]{
		Warnings: warnings,
		Summary:  fmt.Sprintf("From %s to %s: %s.", from.title(), to.title(), item.tally()),
		Evidence: []sdk.Evidence{evidence(from.DefinitionID, from.Version), evidence(to.DefinitionID, to.Version)},
	}
	if room := roomIn(result, call.Limits); in.Cursor != "" || size(item) > room {
		var w window
		if item, w, err = item.page(in.Cursor, room); err != nil {
			return sdk.Result[compareItem]{}, err
		}
		result.Truncated, result.Cursor = true, w.cursor()
		result.Warnings = append(result.Warnings, "The comparison is too big for one result. "+w.describe("findings")+
			" workflows.getDefinition reads a value that is marked omitted.")
	}
	result.Items = []compareItem{item}
	return result, nil
}

func differingDigests(from, to *reading) (placeholders []string) {
	for placeholder, digest := range to.Hidden {
		if before, shared := from.Hidden[placeholder]; shared && before != digest {
			placeholders = append(placeholders, placeholder)
		}
	}
	slices.Sort(placeholders)
	return placeholders
}

func readSides(ctx context.Context, call *sdk.Call, in compareInput) (from, to *reading, err error) {
	source := versionInput{DefinitionID: in.DefinitionID, Version: in.FromVersion, VersionID: in.FromVersionID}
	target := versionInput{DefinitionID: cmp.Or(in.ToDefinitionID, in.DefinitionID), Version: in.ToVersion, VersionID: in.ToVersionID}
	if in.ToVersionID != "" {
		target.DefinitionID = in.ToDefinitionID
	}
	if in.FromVersion != 0 || in.FromVersionID != "" {
		if from, err = read(ctx, call, source); err != nil {
			return nil, nil, err
		}
		if target.DefinitionID == "" && target.VersionID == "" {
			target.DefinitionID = from.DefinitionID
		}
	}
	if to, err = read(ctx, call, target); err != nil || from != nil {
		return from, to, err
	}
	if source.DefinitionID != "" && source.DefinitionID != to.DefinitionID {
		from, err = read(ctx, call, source)
	} else {
		from, err = readPredecessor(ctx, call, to)
	}
	return from, to, err
}

func readPredecessor(ctx context.Context, call *sdk.Call, to *reading) (*reading, error) {
	from, err := read(ctx, call, versionInput{DefinitionID: to.DefinitionID, Published: true})
	if err == nil && from.Version < to.Version || err != nil && !errors.Is(err, sdk.NotFound) {
		return from, err
	}
	if to.Version > 1 {
		if from, err = read(ctx, call, versionInput{DefinitionID: to.DefinitionID, Version: to.Version - 1}); !errors.Is(err, sdk.NotFound) {
			return from, err
		}
	}
	return nil, sdk.Errorf(sdk.NotFound, "No version was found just before %s. Give fromVersion, or toDefinitionId to compare with another workflow.", to.title())
}

func (c *compareItem) tally() string {
	var parts []string
	if !c.IsEmpty() {
		others := len(c.Variables) + len(c.Inputs) + len(c.Outputs) + len(c.Options) + len(c.Properties)
		connections := len(c.AddedConnections) + len(c.RemovedConnections)
		parts = append(parts, fmt.Sprintf("%s added, %d removed and %d changed; %s and %s",
			count(len(c.AddedActivityIDs), "activity", "activities"), len(c.RemovedActivityIDs), len(c.ChangedActivityIDs),
			count(connections, "change to connections", "changes to connections"), count(others, "other change", "other changes")))
	}
	if len(c.ChangedHidden) > 0 {
		parts = append(parts, count(len(c.ChangedHidden), "hidden value", "hidden values")+" changed")
	}
	return cmp.Or(strings.Join(parts, "; "), "no difference, layout aside")
}

// finding is one entry of any of a comparison's lists.
type finding struct {
	size int
	add  func()
}

func findings[T any](list []T, into *[]T) []finding {
	all := make([]finding, len(list))
	for i, entry := range list {
		all[i] = finding{size(entry), func() { *into = append(*into, entry) }}
	}
	return all
}

// page returns the findings from the cursor on that fit in room, the risks first.
func (c *compareItem) page(cursor string, room int) (compareItem, window, error) {
	page := compareItem{From: c.From, To: c.To}
	room -= size(page) + len(`"variables":[],"inputs":[],"outputs":[],"options":[],"properties":[],"changedHiddenValues":[],`)
	clipValues(room, c.Properties, c.Options, c.Variables, c.Inputs, c.Outputs)
	for _, a := range c.Activities {
		if size(a) > room {
			clipValues(room/max(len(a.Inputs)+len(a.Outputs)+len(a.Properties), 1), a.Inputs, a.Outputs, a.Properties)
		}
	}
	all := slices.Concat(
		findings(c.Risks, &page.Risks), findings(c.ChangedHidden, &page.ChangedHidden), findings(c.AddedActivityIDs, &page.AddedActivityIDs),
		findings(c.RemovedActivityIDs, &page.RemovedActivityIDs), findings(c.ChangedActivityIDs, &page.ChangedActivityIDs),
		findings(c.Properties, &page.Properties), findings(c.Options, &page.Options), findings(c.Variables, &page.Variables),
		findings(c.Inputs, &page.Inputs), findings(c.Outputs, &page.Outputs), findings(c.Activities, &page.Activities),
		findings(c.AddedConnections, &page.AddedConnections), findings(c.RemovedConnections, &page.RemovedConnections),
	)
	w, err := fit(cursor, len(all), room, func(i int) int { return all[i].size })
	for _, f := range all[w.from:w.to] {
		f.add()
	}
	return page, w, err
}

// clipValues makes each change, with both its sides, fit in room.
func clipValues(room int, lists ...[]workflow.ValueChange) {
	for _, changes := range lists {
		for i, change := range changes {
			changes[i].Before, changes[i].After = clip(change.Before, room/3), clip(change.After, room/3)
		}
	}
}
