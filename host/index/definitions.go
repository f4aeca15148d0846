package index

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	// usagesShown is how many of a version's matching places a result lists.
	usagesShown = 20
	// excerptBytes is about how much of a long text is shown around a match.
	excerptBytes = 160
	// mostWords bounds the words of a search.
	mostWords = 32
)

// Definitions searches workflows. They come by name; with words to find, those that have them in the name come first.
func (t *Tenant) Definitions(ctx context.Context, scope Scope, q sdk.DefinitionQuery) (sdk.Page[sdk.DefinitionSummary], error) {
	if err := checkLengths(q.Query, q.Name, q.ActivityType, q.Label); err != nil {
		return sdk.Page[sdk.DefinitionSummary]{}, err
	}
	search := definitionSearch{rank: fragment{sql: "0"}}
	switch {
	case q.Published == nil:
		search.common = search.common.and("slot = ?", latestSlot)
	case *q.Published:
		search.common = search.common.and("is_published")
	default:
		search.common = search.common.and("slot = ? AND NOT is_published", latestSlot)
	}
	search.common = search.common.andContains("folded_name", searchText(q.Name))
	if words := strings.Fields(searchText(q.Query)); len(words) > mostWords {
		return sdk.Page[sdk.DefinitionSummary]{}, sdk.Errorf(sdk.InvalidArgument, "The query has more than %d words. Search for fewer.", mostWords)
	} else if len(words) > 0 {
		search.rank = fragment{}.then("CASE WHEN folded_name = ? THEN 0 WHEN 1 = 1", searchText(q.Query))
		for _, word := range words {
			search.about, search.rank = search.about.andContains("folded_about", word), search.rank.andContains("folded_name", word)
		}
		search.rank = search.rank.then(" THEN 1 ELSE 2 END")
	}
	search.needTerm(workflow.UsesActivityType, q.ActivityType)
	search.needTerm(labelTerm, q.Label)
	return findDefinitions(ctx, t, scope, search, q.Paging, "summary", func(row definitionRow) (sdk.DefinitionSummary, error) {
		return decode[sdk.DefinitionSummary](row.Summary)
	})
}

// Usages finds the latest and published versions that use all that the query names, by workflow name.
func (t *Tenant) Usages(ctx context.Context, scope Scope, q sdk.UsageQuery) (sdk.Page[sdk.DefinitionUsages], error) {
	wanted := map[string]string{}
	search := definitionSearch{rank: fragment{sql: "0"}}
	for _, asked := range []struct{ kind, name string }{
		{workflow.UsesActivityType, q.ActivityType}, {workflow.UsesVariable, q.Variable}, {workflow.UsesInput, q.Input},
		{workflow.UsesOutput, q.Output}, {workflow.UsesSyntax, q.Syntax}, {workflow.UsesWorkflow, q.Workflow}, {workflow.UsesText, q.Query},
	} {
		if err := checkLengths(asked.name); err != nil {
			return sdk.Page[sdk.DefinitionUsages]{}, err
		}
		if name := searchText(asked.name); name != "" {
			wanted[asked.kind] = name
		}
		if asked.kind != workflow.UsesText {
			search.needTerm(asked.kind, asked.name)
		}
	}
	if len(wanted) == 0 {
		return sdk.Page[sdk.DefinitionUsages]{}, sdk.Errorf(sdk.InvalidArgument,
			"Say what to look for: activityType, variable, input, output, syntax, workflow or query.")
	}
	search.texts = search.texts.andContains("folded_texts", wanted[workflow.UsesText])
	return findDefinitions(ctx, t, scope, search, q.Paging, "summary, usages", func(row definitionRow) (sdk.DefinitionUsages, error) {
		return matchingUsages(row, wanted)
	})
}

func matchingUsages(row definitionRow, wanted map[string]string) (sdk.DefinitionUsages, error) {
	d, err := decode[sdk.DefinitionSummary](row.Summary)
	if err != nil {
		return sdk.DefinitionUsages{}, err
	}
	usages, err := decode[[]workflow.Usage](row.Usages)
	found := sdk.DefinitionUsages{ID: d.ID, DefinitionID: d.DefinitionID, Name: d.Name, Version: d.Version, IsLatest: d.IsLatest, IsPublished: d.IsPublished}
	for _, usage := range usages {
		name, asked := wanted[usage.Kind]
		if !asked {
			continue
		}
		if folded := fold(usage.Name); usage.Kind == workflow.UsesText && strings.Contains(folded, name) {
			usage.Name = excerpt(usage.Name, strings.Index(folded, name), len(name))
		} else if folded != name {
			continue
		}
		if found.UsageCount++; found.UsageCount <= usagesShown {
			found.Usages = append(found.Usages, usage)
		}
	}
	return found, err
}

// excerpt cuts a long text down to the part around a match. The position is that in the folded text, which is near enough.
func excerpt(text string, at, length int) string {
	if len(text) <= length+2*excerptBytes {
		return text
	}
	to := min(at+length+excerptBytes/2, len(text))
	from := max(to-length-excerptBytes, 0)
	part := strings.ToValidUTF8(text[from:to], "")
	if from > 0 {
		part = "…" + part
	}
	if to < len(text) {
		part += "…"
	}
	return part
}

// definitionSearch holds conditions, grouped by the narrow index that has their columns.
type definitionSearch struct {
	common              fragment // on the columns that all of them have
	about, terms, texts fragment
	rank                fragment // lower comes first
}

func (s *definitionSearch) needTerm(kind, name string) {
	if name = strings.TrimSpace(name); name != "" {
		s.terms = s.terms.andContains("folded_terms", term(kind, name))
	}
}

// matches selects the sort keys of the versions that meet every condition.
func (s definitionSearch) matches(t *Tenant, scope Scope) fragment {
	if s.about.sql+s.terms.sql+s.texts.sql == "" {
		s.about, s.common = s.common, fragment{}
	}
	var all fragment
	for _, group := range []struct {
		index      string
		conditions fragment
	}{{"index_definitions_about", s.about}, {"index_definitions_terms", s.terms}, {"index_definitions_texts", s.texts}} {
		if group.conditions.sql == "" {
			continue
		}
		from := fragment{}.then(" FROM "+t.index.using("index_definitions", group.index)+" WHERE tenant = ?", t.key).
			andIn("definition_id", scope.workflows()).append(group.conditions)
		switch {
		case all.sql == "":
			all = all.then("SELECT ").append(s.rank).then(" AS place, folded_name, definition_id, slot").append(from).append(s.common)
		case t.index.postgres:
			all = all.append(group.conditions)
		default:
			all = all.and("(definition_id, slot) IN (SELECT definition_id, slot").append(from).then(")")
		}
	}
	return all
}

// findDefinitions scans once for both the page and the total, and reads the wide columns for the page alone.
func findDefinitions[Item any](ctx context.Context, t *Tenant, scope Scope, search definitionSearch, asked sdk.Paging,
	columns string, item func(definitionRow) (Item, error),
) (page sdk.Page[Item], err error) {
	p, err := readPaging(asked, 4)
	if err != nil {
		return page, err
	}
	query := fragment{sql: "WITH matches AS MATERIALIZED ("}.append(search.matches(t, scope)).then("), page AS (SELECT * FROM matches")
	if p.after != nil {
		query = query.then(" WHERE (place, folded_name, definition_id, slot) > (?, ?, ?, ?)",
			int32(p.afterNumber()), clean(p.after[1]), clean(p.after[2]), slotOf(p.after[3] == "0"))
	}
	query = query.then(` ORDER BY 1, 2, 3, 4 LIMIT ? OFFSET ?)
		SELECT total, page.*, `+columns+` FROM (SELECT count(*) AS total FROM matches) counted LEFT JOIN page ON 1 = 1
		LEFT JOIN `+t.index.using("index_definitions", "sqlite_autoindex_index_definitions_1")+`
		ON tenant = ? AND index_definitions.definition_id = page.definition_id AND index_definitions.slot = page.slot
		ORDER BY 2, 3, 4, 5`, p.take+1, p.skip, t.key)
	var rows []struct {
		Total, Place int
		Row          definitionRow `gorm:"embedded"`
	}
	if err := t.index.read(ctx, func(db *gorm.DB) error { return query.scan(db, &rows) }); err != nil {
		return page, err
	}
	page.Total = rows[0].Total
	if len(rows) > p.take {
		rows = rows[:p.take]
		last := rows[p.take-1]
		page.Cursor = cursorAfter(int64(last.Place), last.Row.FoldedName, last.Row.DefinitionID, strconv.Itoa(last.Row.Slot))
	}
	for _, row := range rows {
		if row.Row.Summary == "" {
			continue // The one row that carries the total of an empty page.
		}
		found, err := item(row.Row)
		if err != nil {
			return sdk.Page[Item]{}, err
		}
		page.Items = append(page.Items, found)
	}
	return page, nil
}

// Consumers returns the ids of the other workflows whose latest or published version dispatches, executes or contains this one.
func (t *Tenant) Consumers(ctx context.Context, scope Scope, definitionID string) (ids []string, err error) {
	query := fragment{}.then("SELECT DISTINCT definition_id FROM "+t.index.using("index_definitions", "index_definitions_terms")+
		" WHERE tenant = ? AND definition_id <> ?", t.key, clean(definitionID)).andIn("definition_id", scope.workflows()).
		andContains("folded_terms", term(workflow.UsesWorkflow, clip(definitionID))).then(" ORDER BY definition_id")
	err = t.index.read(ctx, func(db *gorm.DB) error { return query.scan(db, &ids) })
	return ids, err
}

type routeCache struct {
	edition int64
	routes  []workflow.Route
}

// Routes returns the HTTP routes of the published workflows, from memory until a definition changes. Callers do not modify them.
func (t *Tenant) Routes(ctx context.Context, scope Scope) ([]workflow.Route, error) {
	cached, edition := t.routes.Load(), t.state.Load().Edition
	if cached == nil || cached.edition != edition {
		var encoded []string
		query := fragment{}.then("SELECT routes FROM "+t.index.using("index_definitions", "index_definitions_terms")+
			" WHERE tenant = ? AND routes <> '' ORDER BY definition_id, slot", t.key)
		if err := t.index.read(ctx, func(db *gorm.DB) error { return query.scan(db, &encoded) }); err != nil {
			return nil, err
		}
		cached = &routeCache{edition: edition}
		for _, text := range encoded {
			routes, err := decode[[]workflow.Route](text)
			if err != nil {
				return nil, err
			}
			cached.routes = append(cached.routes, routes...)
		}
		t.routes.Store(cached)
	}
	visible := scope.workflows()
	if visible.all {
		return slices.Clip(cached.routes), nil
	}
	return slices.DeleteFunc(slices.Clone(cached.routes), func(r workflow.Route) bool { return !visible.has(r.DefinitionID) }), nil
}
