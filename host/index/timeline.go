package index

import (
	"slices"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// The indexes that queries choose between. SQLite names a primary key's by itself.
const (
	instancesByTime     = "sqlite_autoindex_index_instances_1"
	instancesByID       = "index_instances_id"
	incidentsByID       = "sqlite_autoindex_index_incidents_1"
	incidentsByInstance = "index_incidents_instance"
)

// fewWorkflows is the most for which it pays to read the index by workflow when that lacks the rows' text or order.
const fewWorkflows = 50

// mostSkipped bounds the rows that are read only to be passed over. A cursor costs the same at any depth.
const mostSkipped = 100_000

// readTimelinePaging checks the paging of a query for runs or incidents.
func readTimelinePaging(asked sdk.Paging) (paging, error) {
	p, err := readPaging(asked, 2)
	if p.skip > mostSkipped {
		err = sdk.Errorf(sdk.InvalidArgument, "skip can be at most %d here. Follow the cursor, or set to, to reach older rows.", mostSkipped)
	}
	return p, err
}

// timeline is a selection of runs or incidents, which are listed newest first.
type timeline struct {
	tenant *Tenant
	table  string
	// timeColumn orders the rows, and runColumn names their run.
	timeColumn, runColumn string
	// The indexes for all workflows, for some, and for single runs.
	byTime, byWorkflow, byRun string

	reach      reach
	conditions fragment
	// prefersTime says that the index by time is the better one for more than a few workflows.
	prefersTime bool
	// tallied says that the tallies count exactly these rows.
	tallied bool
}

// rows selects columns of the rows within a span. The two parts of a reach are read apart, each by its own index.
func (l timeline) rows(columns string, within span) fragment {
	part := func(index string) fragment {
		return fragment{}.then("SELECT "+columns+" FROM "+l.tenant.index.using(l.table, index)+" WHERE tenant = ?", l.tenant.key).
			and(l.timeColumn+" BETWEEN ? AND ?", within.from, within.to).append(l.conditions)
	}
	r, index := l.reach, l.byTime
	if !r.workflows.all && (!l.prefersTime || len(r.workflows.ids) <= fewWorkflows) {
		index = l.byWorkflow
	}
	rows := part(index).andIn("definition_id", r.workflows)
	if len(r.runs) == 0 {
		return rows
	}
	runs := part(l.byRun).and(l.runColumn+" IN ?", r.runs).andIn("definition_id", r.runsOf)
	if len(r.workflows.ids) == 0 {
		return runs
	}
	return rows.then(" UNION ALL ").append(runs).and("definition_id NOT IN ?", r.workflows.ids)
}

// count counts the rows in the spans, and stops once it has reached most.
func (l timeline) count(db *gorm.DB, spans []span, most int) (int, error) {
	total := 0
	for _, within := range spans {
		var found int
		query := fragment{sql: "SELECT count(*) FROM ("}.append(l.rows("1", within)).then(" LIMIT ?) found", most-total)
		if err := query.scan(db, &found); err != nil {
			return 0, err
		}
		if total += found; total == most {
			break
		}
	}
	return total, nil
}

// after returns the rows and spans that follow a row in a list.
func (l timeline) after(time int64, id string, spans []span) (timeline, []span) {
	l.conditions = l.conditions.and("("+l.timeColumn+" < ? OR id < ?)", time, id)
	var rest []span
	for _, within := range spans {
		if within.from <= time {
			rest = append(rest, span{within.from, min(within.to, time)})
		}
	}
	return l, rest
}

// page finds the ids on a page, in spans that are ordered newest first. It reads only what the indexes hold.
// A total above mostCounted is a lower bound.
func (l timeline) page(db *gorm.DB, spans []span, p paging, mostCounted int) (page sdk.Page[string], err error) {
	rest, restSpans, skip := l, spans, p.skip
	if p.after != nil {
		rest, restSpans = l.after(p.afterNumber(), clean(p.after[1]), spans)
	}
	var times []int64
	for _, within := range restSpans {
		var time int64
		var id string
		query := rest.rows(l.timeColumn+", id", within).then(" ORDER BY 1 DESC, 2 DESC LIMIT ? OFFSET ?", p.take+1-len(times), skip)
		if err := query.each(db, func() { times, page.Items = append(times, time), append(page.Items, id) }, &time, &id); err != nil {
			return page, err
		}
		if len(times) > p.take {
			page.Items, page.Cursor = page.Items[:p.take], cursorAfter(times[p.take-1], page.Items[p.take-1])
			break
		}
		skipped := skip
		if len(times) == 0 && skip > 0 {
			if skipped, err = rest.count(db, []span{within}, skip); err != nil {
				return page, err
			}
		}
		skip -= skipped
	}
	seen := 0
	switch {
	case p.after == nil && page.Cursor == "":
		page.Total = p.skip - skip + len(page.Items)
		return page, nil
	case l.tallied:
		page.Total, err = l.tenant.totalRuns(db, l.reach.workflows, l.reach.span)
		return page, err
	case p.after == nil: // The rows up to the end of the page need not be read again.
		seen = p.skip + p.take
		l, spans = l.after(times[p.take-1], page.Items[p.take-1], spans)
	}
	more, err := l.count(db, spans, max(mostCounted-seen, 0)+1)
	page.Total, page.TotalIsLowerBound = seen+more, seen+more > mostCounted
	return page, err
}

// fill turns a page of ids into one of items, less those that were deleted meanwhile.
func fill[Item any](ids sdk.Page[string], items map[string]Item) sdk.Page[Item] {
	ids.Items = slices.DeleteFunc(ids.Items, func(id string) bool {
		_, found := items[id]
		return !found
	})
	return sdk.MapPage(ids, func(id string) Item { return items[id] })
}
