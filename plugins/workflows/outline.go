package workflows

import (
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// partialDraft begins a draft with a key that makes the proposal tools refuse it.
func partialDraft() *jsontree.Node {
	return jsontree.NewObject().Set("partial", jsontree.NewBool(true))
}

// outline gives the workflow's declarations and structure, without inputs.
func (p *presenter) outline(cursor string) (definitionResult, error) {
	draft := partialDraft()
	if cursor == "" {
		for _, m := range p.Document.Compact(p.catalog).Members {
			if !slices.Contains([]string{"activities", "connections", "rootActivity"}, m.Key) {
				draft.Set(m.Key, clip(m.Value, p.room/12))
			}
		}
	}
	page, w, err := graphPage(p.structure(), cursor, p.beginPartial(draft))
	if err != nil {
		return definitionResult{}, err
	}
	graph, err := jsontree.From(page)
	if err != nil {
		return definitionResult{}, err
	}
	draft.Members = append(draft.Members, graph.Members...)
	p.result.Cursor = w.cursor()
	p.warn("The workflow is too big for one result, so this is an outline without inputs. %s "+
		"Call workflows.getDefinition with activityIds for the details of those you need, and change it with operations.", w.describe("activities"))
	return p.finish(), nil
}

// partsByID finds activities in the compact form, in the order asked for.
func (p *presenter) partsByID(ids []string) (found []*jsontree.Node, err error) {
	byID := map[string][]*jsontree.Node{}
	for _, part := range p.Document.CompactParts(p.catalog) {
		byID[part.Get("id").Str()] = append(byID[part.Get("id").Str()], part)
	}
	var unknown []string
	seen := map[string]bool{}
	for _, id := range ids {
		switch {
		case seen[id]:
		case byID[id] == nil:
			unknown = append(unknown, id)
		default:
			found = append(found, byID[id]...)
		}
		seen[id] = true
	}
	if len(unknown) == 0 {
		return found, nil
	}
	problem := "The workflow has no activity with the id " + listed(unknown, 3) + "."
	if closest := workflow.Closest(unknown[0], slices.Sorted(maps.Keys(byID))); closest != "" {
		problem += " Did you mean " + closest + "?"
	}
	if len(found) == 0 {
		return nil, sdk.Errorf(sdk.NotFound, "%s workflows.getDefinitionGraph lists the ids.", problem)
	}
	p.warn("%s", problem)
	return found, nil
}

// selection gives some activities in full, with the connections to and from them.
func (p *presenter) selection(ids []string, cursor string) (definitionResult, error) {
	parts, err := p.partsByID(ids)
	if err != nil {
		return definitionResult{}, err
	}
	draft := partialDraft()
	room := p.beginPartial(draft)
	touching := map[string][]workflow.Connection{}
	for _, c := range p.Document.Graph().Connections {
		touching[c.From] = append(touching[c.From], c)
		touching[c.To] = append(touching[c.To], c)
	}
	clipped := false
	w, err := fit(cursor, len(parts), room, func(i int) int {
		id := parts[i].Get("id").Str()
		if size(touching[id]) > room/2 {
			touching[id], clipped = nil, true
		}
		clipped = shrink(parts[i], room-size(touching[id])) || clipped
		return size(parts[i]) + size(touching[id])
	})
	if err != nil {
		return definitionResult{}, err
	}
	var connections []workflow.Connection
	seen := map[string]bool{}
	for _, part := range parts[w.from:w.to] {
		for _, c := range touching[part.Get("id").Str()] {
			if !seen[c.Path] {
				seen[c.Path], connections = true, append(connections, c)
			}
		}
	}
	list, err := jsontree.From(connections)
	if err != nil {
		return definitionResult{}, err
	}
	draft.Set("activities", jsontree.NewArray(parts[w.from:w.to]...)).Set("connections", list)
	p.result.Cursor = w.cursor()
	p.warn("This is part of the workflow; change it with operations. %s A child marked omitted is fetched by its own id.", w.describe("the requested activities"))
	if clipped {
		p.warn("Some values were too long to show. Read one with the argument part, and connections with workflows.getDefinitionGraph.")
	}
	return p.finish(), nil
}

// shrink clips the longest values of an activity until it fits, and reports whether it had to.
func shrink(activity *jsontree.Node, room int) (clipped bool) {
	const shortest = 150 // about the size of a note
	for most := room; size(activity) > room && most >= shortest; most /= 2 {
		clipped = true
		for _, members := range [][]jsontree.Member{activity.Get("inputs").Fields(), activity.Members} {
			for i, m := range members {
				if m.Value != activity.Get("inputs") {
					members[i].Value = clip(m.Value, most)
				}
			}
		}
	}
	return clipped
}

// piece gives one long value as text, a piece at a time.
func (p *presenter) piece(ids []string, key, cursor string) (definitionResult, error) {
	var value *jsontree.Node
	switch len(ids) {
	case 0:
		value = p.Document.Compact(p.catalog).Get(key)
	case 1:
		parts, err := p.partsByID(ids)
		if err != nil {
			return definitionResult{}, err
		}
		if value = parts[0].Get("inputs", key); value == nil {
			value = parts[0].Get(key)
		}
	default:
		return definitionResult{}, sdk.Errorf(sdk.InvalidArgument, "With part, give at most one activity in activityIds.")
	}
	if value == nil {
		return definitionResult{}, sdk.Errorf(sdk.NotFound, "There is no %q here. Give an input's key with its activity, or a key of the draft.", key)
	}
	characters := []rune(string(value.JSON()))
	// The byte that fit adds to each entry covers the escape of a quote or a backslash.
	w, err := fit(cursor, len(characters), p.beginPartial(nil), func(i int) int { return utf8.RuneLen(characters[i]) })
	if err != nil {
		return definitionResult{}, err
	}
	p.item.Text, p.result.Cursor = string(characters[w.from:w.to]), w.cursor()
	p.warn("The text is the JSON of %q. %s", sdk.Clip(key, 80), w.describe("characters"))
	return p.finish(), nil
}
