package index

import (
	"cmp"
	"context"
	"math"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// Above these numbers a total of filtered runs is a lower bound. Finding text costs more for each match.
const (
	mostRunsCounted    = 100_000
	mostMatchesCounted = 1000
)

// Instances searches runs, the most recently updated first.
func (t *Tenant) Instances(ctx context.Context, scope Scope, q sdk.InstanceQuery) (sdk.Page[sdk.InstanceSummary], error) {
	p, err := readTimelinePaging(q.Paging)
	if err = cmp.Or(err, checkLengths(q.Query)); err != nil {
		return sdk.Page[sdk.InstanceSummary]{}, err
	}
	runs, text := t.runsMatching(scope, q), searchText(q.Query)
	var page sdk.Page[instanceRow]
	err = t.index.read(ctx, func(db *gorm.DB) (err error) {
		spans, mostCounted := []span{runs.reach.span}, mostRunsCounted
		if text != "" {
			mostCounted = mostMatchesCounted
			if spans, err = t.sift(db, text, runs.reach.span); err != nil {
				return err
			}
		}
		ids, err := runs.page(db, spans, p, mostCounted)
		if err != nil {
			return err
		}
		rows, err := t.storedRuns(db, ids.Items)
		page = fill(ids, rows)
		return err
	})
	return sdk.MapPage(page, instanceRow.summary), err
}

// Running counts a workflow's runs that have not finished, of those within the history window.
func (t *Tenant) Running(ctx context.Context, scope Scope, definitionID string) (count int, err error) {
	runs := t.runsMatching(scope, sdk.InstanceQuery{DefinitionID: definitionID, Status: "Running"})
	err = t.index.read(ctx, func(db *gorm.DB) (err error) {
		count, err = runs.count(db, []span{runs.reach.span}, math.MaxInt32)
		return err
	})
	return count, err
}

func (t *Tenant) runs(r reach) timeline {
	return timeline{
		tenant: t, table: "index_instances", timeColumn: "updated", runColumn: "id", reach: r,
		byTime: instancesByTime, byWorkflow: "index_instances_definition", byRun: instancesByID,
	}
}

func (t *Tenant) runsMatching(scope Scope, q sdk.InstanceQuery) timeline {
	l := t.runs(scope.narrow(q.DefinitionID, q.TimeRange))
	c := fragment{}.andEqual("status", q.Status).andEqual("sub_status", q.SubStatus).andEqual("correlation_id", q.CorrelationID)
	faulty := q.HasIncidents != nil && *q.HasIncidents
	switch {
	case faulty:
		c = c.and("incident_count > 0")
	case q.HasIncidents != nil:
		c = c.and("incident_count = 0")
	}
	isUnusual := func(status string) bool { return status != "" && status != "Finished" }
	switch {
	case q.CorrelationID != "":
		c, l.byTime, l.byWorkflow = c.and("correlation_id <> ''"), "index_instances_correlation", "index_instances_correlation"
	case faulty || isUnusual(q.Status) || isUnusual(q.SubStatus):
		c, l.byTime, l.byWorkflow = c.and(unusual), "index_instances_unusual", "index_instances_unusual_definition"
	}
	text := searchText(q.Query)
	l.conditions, l.prefersTime = c.andContains("folded_about", text), text != ""
	l.tallied = l.conditions.sql == "" && len(l.reach.runs) == 0
	return l
}
