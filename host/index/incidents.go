package index

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// Incidents searches faults, newest first. They come without their chain of exceptions.
func (t *Tenant) Incidents(ctx context.Context, scope Scope, q sdk.IncidentQuery) (sdk.Page[sdk.Incident], error) {
	p, err := readTimelinePaging(q.Paging)
	if err = cmp.Or(err, checkLengths(q.Query)); err != nil {
		return sdk.Page[sdk.Incident]{}, err
	}
	incidents := t.incidentsMatching(scope, q)
	var page sdk.Page[sdk.Incident]
	err = t.index.read(ctx, func(db *gorm.DB) error {
		ids, err := incidents.page(db, []span{incidents.reach.span}, p, mostRunsCounted)
		if err != nil {
			return err
		}
		stored, err := t.storedIncidents(db, ids.Items)
		page = fill(ids, stored)
		return err
	})
	return page, err
}

func (t *Tenant) storedIncidents(db *gorm.DB, ids []string) (map[string]sdk.Incident, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var rows []incidentRow
	err := db.Raw("SELECT id, incident FROM "+t.index.using("index_incidents", incidentsByID)+" WHERE tenant = ? AND id IN ?", t.key, ids).Scan(&rows).Error
	stored := make(map[string]sdk.Incident, len(rows))
	for _, row := range rows {
		if err == nil {
			stored[row.ID], err = decode[sdk.Incident](row.Incident)
		}
	}
	return stored, err
}

func (t *Tenant) incidentsMatching(scope Scope, q sdk.IncidentQuery) timeline {
	text := searchText(q.Query)
	l := timeline{
		tenant: t, table: "index_incidents", timeColumn: "happened", runColumn: "instance_id", reach: scope.narrow(q.DefinitionID, q.TimeRange),
		byTime: "index_incidents_time", byWorkflow: "index_incidents_definition", byRun: incidentsByInstance,
		conditions: fragment{}.andEqual("instance_id", q.InstanceID).andEqual("activity_id", q.ActivityID).
			andEqual("fingerprint", q.Fingerprint).andContains("folded_about", text),
	}
	switch {
	case q.InstanceID != "":
		l.byTime, l.byWorkflow = incidentsByInstance, incidentsByInstance
	case text != "":
		l.byTime, l.prefersTime = "index_incidents_about", true
	}
	return l
}
