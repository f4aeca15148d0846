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
}

// Numbers are in base 36, which is shorter and quicker to read.
const factBase = 36

func (f fact) encode() string {
	return strings.Join([]string{
		f.fingerprint, strconv.FormatInt(f.happened, factBase), strconv.FormatInt(int64(f.version), factBase), f.definitionID, f.activityID, f.id, "",
	}, separator)
}

// instanceID is the start of the incident's id.
func (f fact) instanceID() string { return f.id[:max(strings.LastIndexByte(f.id, '~'), 0)] }

// eachFact visits the facts of the incidents on a timeline, in no order.
func eachFact(db *gorm.DB, incidents timeline, visit func(fact)) error {
	var joined sql.NullString
	query := fragment{sql: "SELECT string_agg(fact, '') FROM ("}.append(incidents.rows("fact", incidents.reach.span)).then(") facts")
	if err := db.Raw(query.sql, query.args...).Row().Scan(&joined); err != nil {
		return err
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
	for rest != "" {
		visit(fact{fingerprint: text(), happened: number(), version: int(number()), definitionID: text(), activityID: text(), id: text()})
	}
	return nil
}
