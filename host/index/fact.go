package index

import (
	"database/sql"
	"strconv"
	"strings"

	"gorm.io/gorm"
)

// fact is what trends need to know of one incident.
//
// Each incident's row holds its fact as one text, and the database joins those that match into a
// single value. That is several times faster than fetching rows or grouping them in SQL.
type fact struct {
	fingerprint                  string
	happened                     int64
	version                      int
	definitionID, activityID, id string
	// ofRun counts the incidents of the run, this one included.
	ofRun int
}

const (
	factFields = 7
	factBase   = 36 // Its numbers are shorter, and quicker to read.
)

func (f *fact) encode() string {
	number := func(n int64) string { return strconv.FormatInt(n, factBase) }
	fields := [factFields]string{f.fingerprint, number(f.happened), number(int64(f.version)), f.definitionID, f.activityID, f.id, number(int64(f.ofRun))}
	return strings.Join(fields[:], separator) + separator
}

// instanceID is the start of the incident's id.
func (f *fact) instanceID() string { return f.id[:max(strings.LastIndexByte(f.id, '~'), 0)] }

// readFacts returns the facts of the incidents on a timeline, in no order.
func readFacts(db *gorm.DB, incidents timeline) ([]fact, error) {
	var joined sql.NullString
	query := fragment{sql: "SELECT string_agg(fact, '') FROM ("}.append(incidents.rows("fact", incidents.reach.span)).then(") facts")
	if err := db.Raw(query.sql, query.args...).Row().Scan(&joined); err != nil {
		return nil, err
	}
	rest := joined.String
	text := func() (field string) {
		field, rest, _ = strings.Cut(rest, separator)
		return field
	}
	number := func() int64 {
		n, _ := strconv.ParseInt(text(), factBase, 64) // Written by encode.
		return n
	}
	facts := make([]fact, strings.Count(rest, separator)/factFields)
	for i := range facts {
		facts[i] = fact{
			fingerprint: text(), happened: number(), version: int(number()), definitionID: text(), activityID: text(), id: text(), ofRun: int(number()),
		}
	}
	return facts, nil
}
