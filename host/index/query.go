package index

import (
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

const (
	defaultTake = 25
	// longestQuery bounds, in bytes, a text to search for.
	longestQuery = 2000
)

// fragment is SQL with its arguments. Users' text is only ever an argument.
type fragment struct {
	sql  string
	args []any
}

// then returns the fragment with more SQL after it.
func (f fragment) then(sql string, args ...any) fragment {
	return fragment{f.sql + sql, slices.Concat(f.args, args)}
}

func (f fragment) append(other fragment) fragment { return f.then(other.sql, other.args...) }

func (f fragment) and(condition string, args ...any) fragment {
	return f.then(" AND "+condition, args...)
}

// andEqual adds a condition unless value is empty.
func (f fragment) andEqual(column, value string) fragment {
	if value == "" {
		return f
	}
	return f.and(column+" = ?", asked(value))
}

// asked gives a value from a query the form in which it would be stored.
func asked(value string) string { return clean(clip(value)) }

// andContains adds that a column holds some folded text, unless that is empty.
func (f fragment) andContains(column, folded string) fragment {
	if folded == "" {
		return f
	}
	return f.and(column+` LIKE ? ESCAPE '\'`, "%"+likeEscaper.Replace(folded)+"%")
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (f fragment) andIn(column string, set idSet) fragment {
	switch {
	case set.all:
		return f
	case len(set.ids) == 0:
		return f.and("1 = 0")
	}
	return f.and(column+" IN ?", set.ids)
}

func (f fragment) scan(db *gorm.DB, into any) error { return db.Raw(f.sql, f.args...).Scan(into).Error }

// searchText folds what a user wants to find.
func searchText(text string) string { return fold(strings.TrimSpace(text)) }

func checkLengths(texts ...string) error {
	if slices.ContainsFunc(texts, func(text string) bool { return len(text) > longestQuery }) {
		return sdk.Errorf(sdk.InvalidArgument, "The text to search for is longer than %d bytes. Search for a part of it.", longestQuery)
	}
	return nil
}

// using names a table with the index to read it by. SQLite has no statistics here, and would guess.
func (x *Index) using(table, index string) string {
	if x.postgres || index == "" {
		return table
	}
	return table + " INDEXED BY " + index
}

// paging is where a page starts and how long it is.
type paging struct {
	after      []string // the sort key of the last row of the previous page; nil on the first
	skip, take int
}

// readPaging checks a query's paging against a sort key of a number and then some texts.
func readPaging(p sdk.Paging, keyParts int) (paging, error) {
	start, err := p.Start()
	if err != nil {
		return paging{}, err
	}
	read := paging{skip: start.Skip, take: pageSize(p)}
	if start.After == "" {
		return read, nil
	}
	read.after = strings.Split(start.After, separator)
	if _, err := strconv.ParseInt(read.after[0], 10, 64); err != nil || len(read.after) != keyParts {
		return paging{}, sdk.Errorf(sdk.InvalidArgument, "The cursor belongs to another list. Pass the cursor of the previous page unchanged, or leave it out.")
	}
	return read, nil
}

func pageSize(p sdk.Paging) int {
	if p.Take == 0 {
		return defaultTake
	}
	return p.Size(sdk.MaxTake)
}

// afterNumber returns the first part of the sort key, which readPaging has checked.
func (p paging) afterNumber() int64 {
	number, _ := strconv.ParseInt(p.after[0], 10, 64)
	return number
}

func cursorAfter(number int64, texts ...string) string {
	return sdk.Position{After: strconv.FormatInt(number, 10) + separator + strings.Join(texts, separator)}.Cursor()
}

// each scans one row after another into columns, and calls visit for each.
func (f fragment) each(db *gorm.DB, visit func(), columns ...any) error {
	rows, err := db.Raw(f.sql, f.args...).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
