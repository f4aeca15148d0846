package index

import (
	"database/sql"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// fact is what trends need to know of one incident.
//
// Each incident's row holds its fact as one text, and many of those are read joined into a
// single value. That is several times faster than fetching rows or grouping them in SQL.
type fact struct {
	fingerprint                  string
	happened                     int64
	version                      int
	definitionID, activityID, id string
	// ofRun counts the incidents of the run that have this fingerprint.
	ofRun int
}

const (
	factBase = 36 // Its numbers are shorter, and quicker to read.
	// fewIncidents is the most that are read from their own rows rather than from the packs.
	fewIncidents = 4000
)

func (f *fact) encode() string {
	number := func(n int64) string { return strconv.FormatInt(n, factBase) }
	return strings.Join([]string{
		f.fingerprint, number(f.happened), number(int64(f.version)), f.definitionID, f.activityID, f.id, number(int64(f.ofRun)), "",
	}, separator)
}

// decode reads the first fact of a text, and returns the rest.
func (f *fact) decode(rest string) string {
	text := func() string {
		end := strings.IndexByte(rest, separator[0])
		field := rest[:max(end, 0)]
		rest = rest[end+1:]
		return field
	}
	number := func() int64 {
		n, _ := strconv.ParseInt(text(), factBase, 64) // Written by encode.
		return n
	}
	*f = fact{fingerprint: text(), happened: number(), version: int(number()), definitionID: text(), activityID: text(), id: text(), ofRun: int(number())}
	return rest
}

// runOf returns the start of an incident's id, which is that of its run.
func runOf(incidentID string) string {
	return incidentID[:max(strings.LastIndexByte(incidentID, '~'), 0)]
}

// eachFact visits the facts of the incidents that match a query, in no order. It holds only some at a time, so visit copies what it keeps.
func (t *Tenant) eachFact(db *gorm.DB, scope Scope, q sdk.IncidentQuery, visit func(*fact)) error {
	incidents := t.incidentsMatching(scope, q)
	r := incidents.reach
	if q.InstanceID != "" || !r.workflows.all && len(r.workflows.ids) <= fewWorkflows {
		var found int
		var joined sql.NullString
		query := fragment{sql: "SELECT count(*), string_agg(fact, '') FROM ("}.append(incidents.rows("fact", r.span)).then(" LIMIT ?) facts", fewIncidents+1)
		if err := query.each(db, func() {}, &found, &joined); err != nil {
			return err
		}
		if found <= fewIncidents {
			var f fact
			for rest := joined.String; rest != ""; visit(&f) {
				rest = f.decode(rest)
			}
			return nil
		}
	}
	run, activity, fingerprint := asked(q.InstanceID), asked(q.ActivityID), asked(q.Fingerprint)
	return t.eachPacked(db, r.span, searchText(q.Query), func(f *fact) {
		if (activity == "" || f.activityID == activity) && (fingerprint == "" || f.fingerprint == fingerprint) &&
			(run == "" || runOf(f.id) == run) && (r.workflows.all || r.holds(f.definitionID, runOf(f.id), f.happened)) {
			visit(f)
		}
	})
}
