package store

import (
	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// Window selects part of a list that is ordered by id, newest first.
type Window struct {
	Limit  int
	Cursor string
}

// List is part of a list, as the REST API gives it.
type List[Item any] struct {
	Items  []Item `json:"items"`
	Cursor string `json:"cursor,omitzero"`
}

// Newest reads a window of the rows that query selects, and converts them. Their ids come from [NewID].
func Newest[Row, Item any](db *DB, query *gorm.DB, window Window, convert func(*Row) (id string, item Item, err error)) (List[Item], error) {
	var list List[Item]
	if window.Cursor != "" {
		if !IsID(window.Cursor) {
			return list, sdk.Errorf(sdk.InvalidArgument, "The cursor is not valid. Pass the cursor of the previous page unchanged, or leave it out.")
		}
		query = query.Where("id < ?", window.Cursor)
	}
	var rows []Row
	if err := query.Order("id DESC").Limit(window.Limit + 1).Find(&rows).Error; err != nil {
		return list, db.Failed(err)
	}
	for i := range min(len(rows), window.Limit) {
		id, item, err := convert(&rows[i])
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, item)
		if len(rows) > window.Limit {
			list.Cursor = id
		}
	}
	return list, nil
}
