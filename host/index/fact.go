package index

import (
	"database/sql"
	"strconv"
	"strings"

	"gorm.io/gorm"
)

// fact is what trends need to know of one incident.
//
// Each incident's row holds its fact as one text, and the database joins thousands of those into a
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
	factBase    = 36 // Its numbers are shorter, and quicker to read.
	factsAtOnce = 2000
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

// eachFact visits the facts of the incidents on a timeline, in no order. It holds only some at a time, so visit copies what it keeps.
func eachFact(db *gorm.DB, incidents timeline, visit func(*fact)) error {
	for _, part := range incidents.orderedParts() {
		var f, last fact
		for rest, within, read := part, part.reach.span, factsAtOnce; read == factsAtOnce; {
			var joined sql.NullString
			query := fragment{sql: "SELECT count(*), string_agg(fact, '') FROM ("}.append(rest.rows("fact", within)).
				then(" ORDER BY happened, id LIMIT ?) facts", factsAtOnce)
			if err := db.Raw(query.sql, query.args...).Row().Scan(&read, &joined); err != nil {
				return err
			}
			for range read {
				if joined.String = f.decode(joined.String); f.happened > last.happened || f.happened == last.happened && f.id > last.id {
					last = f
				}
				visit(&f)
			}
			within.from, rest.conditions = last.happened, part.conditions.and("(happened > ? OR id > ?)", last.happened, last.id)
		}
	}
	return nil
}
