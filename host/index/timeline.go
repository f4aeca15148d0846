package index

import (
	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// The indexes that queries choose between. SQLite names a primary key's by itself.
const (
	instancesByTime     = "sqlite_autoindex_index_instances_1"
	instancesByID       = "index_instances_id"
	incidentsByInstance = "index_incidents_instance"
)

// fewWorkflows is the most for which reading each workflow's rows beats reading all rows in order of time.
const fewWorkflows = 500

// timeline is a selection of runs or incidents, which are listed newest first.
type timeline struct {
	tenant *Tenant
	table  string
	// timeColumn orders the rows, and runColumn names their run.
	timeColumn, runColumn string
	// The indexes for all workflows, for a few, and for single runs.
	byTime, byWorkflow, byRun string

	reach      reach
	conditions fragment
}

// rows selects columns of the rows within a span. The two parts of a reach are read apart, each by its own index.
func (l timeline) rows(columns string, within span) fragment {
	part := func(index string) fragment {
		return fragment{}.then("SELECT "+columns+" FROM "+l.tenant.index.using(l.table, index)+" WHERE tenant = ?", l.tenant.key).
			and(l.timeColumn+" BETWEEN ? AND ?", within.from, within.to).append(l.conditions)
	}
	r, index := l.reach, l.byTime
	if !r.workflows.all && len(r.workflows.ids) <= fewWorkflows {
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

// timedRow is a row with its place on a timeline.
type timedRow interface {
	place() (time int64, id string)
}

// readTimeline reads a page from spans that are ordered newest first. A total above mostCounted is a lower bound.
func readTimeline[Row timedRow](db *gorm.DB, l timeline, columns string, spans []span, p paging, mostCounted int) (page sdk.Page[Row], err error) {
	rest, skip := l, p.skip
	if p.after != nil {
		rest.conditions = rest.conditions.and("("+l.timeColumn+" < ? OR id < ?)", p.afterNumber(), clean(p.after[1]))
	}
	for _, within := range spans {
		if p.after != nil {
			within.to = min(within.to, p.afterNumber())
		}
		if within.from > within.to {
			continue
		}
		var rows []Row
		query := rest.rows(columns, within).then(" ORDER BY "+l.timeColumn+" DESC, id DESC LIMIT ? OFFSET ?", p.take+1-len(page.Items), skip)
		if err := query.scan(db, &rows); err != nil {
			return page, err
		}
		if page.Items = append(page.Items, rows...); len(page.Items) > p.take {
			page.Items = page.Items[:p.take]
			time, id := page.Items[p.take-1].place()
			page.Cursor = cursorAfter(time, id)
			break
		}
		skipped := skip
		if len(rows) == 0 && skip > 0 {
			if skipped, err = rest.count(db, []span{within}, skip); err != nil {
				return page, err
			}
		}
		skip -= skipped
	}
	if page.Total = p.skip - skip + len(page.Items); p.after == nil && page.Cursor == "" {
		return page, nil
	}
	mostCounted = max(mostCounted, p.skip+p.take)
	page.Total, err = l.count(db, spans, mostCounted+1)
	page.TotalIsLowerBound = page.Total > mostCounted
	return page, err
}
