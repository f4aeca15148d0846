package index

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// Incidents searches faults, newest first. They come without their chain of exceptions.
func (t *Tenant) Incidents(ctx context.Context, scope Scope, q sdk.IncidentQuery) (sdk.Page[sdk.Incident], error) {
	p, err := readPaging(q.Paging, 2)
	if err = cmp.Or(err, checkLengths(q.Query)); err != nil {
		return sdk.Page[sdk.Incident]{}, err
	}
	incidents := t.incidentsMatching(scope, q)
	var page sdk.Page[incidentRow]
	err = t.index.read(ctx, func(db *gorm.DB) (err error) {
		page, err = readTimeline[incidentRow](db, incidents, "happened, id, incident", []span{incidents.reach.span}, p, mostRunsCounted)
		return err
	})
	found := sdk.MapPage(page, func(row incidentRow) sdk.Incident {
		incident, decodeErr := decode[sdk.Incident](row.Incident)
		err = cmp.Or(err, decodeErr)
		return incident
	})
	return found, err
}

func (t *Tenant) incidentsMatching(scope Scope, q sdk.IncidentQuery) timeline {
	text := searchText(q.Query)
	l := timeline{
		tenant: t, table: "index_incidents", timeColumn: "happened", runColumn: "instance_id", reach: scope.narrow(q.DefinitionID, q.TimeRange),
		byTime: "index_incidents_facts", byWorkflow: "index_incidents_definition", byRun: incidentsByInstance,
		conditions: fragment{}.andEqual("instance_id", q.InstanceID).andEqual("activity_id", q.ActivityID).
			andEqual("fingerprint", q.Fingerprint).andContains("folded_about", text),
	}
	switch {
	case q.InstanceID != "":
		l.byTime, l.byWorkflow = incidentsByInstance, incidentsByInstance
	case text != "":
		l.byTime = "index_incidents_about"
	}
	return l
}

func (r incidentRow) place() (int64, string) { return r.Happened, r.ID }
