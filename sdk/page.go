package sdk

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// Paging is the part of a list tool's input that selects a page; embed it.
type Paging struct {
	Skip   int    `json:"skip,omitzero" jsonschema:"Items to skip."`
	Take   int    `json:"take,omitzero" jsonschema:"Most items to return."`
	Cursor string `json:"cursor,omitzero" jsonschema:"The cursor of the previous result, to get the next page. Repeat the other arguments."`
}

// Position is a place in a list: Skip items past the row whose sort key is After, or past the start.
type Position struct {
	After string
	Skip  int
}

// maxSkip keeps sums of offsets far from overflow.
const maxSkip = 1 << 30

// Cursor encodes the position.
func (p Position) Cursor() string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(p.Skip) + ":" + p.After))
}

// Start returns where the page begins. A cursor already includes Skip.
func (p Paging) Start() (Position, error) {
	if p.Skip < 0 || p.Take < 0 {
		return Position{}, Errorf(InvalidArgument, "skip and take cannot be negative.")
	}
	if p.Cursor == "" {
		return Position{Skip: min(p.Skip, maxSkip)}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	count, after, found := strings.Cut(string(text), ":")
	skip, countErr := strconv.Atoi(count)
	if err != nil || !found || countErr != nil || skip < 0 || skip > maxSkip {
		return Position{}, Errorf(InvalidArgument, "The cursor is not valid. Pass the cursor of the previous page unchanged, or leave it out.")
	}
	return Position{After: after, Skip: skip}, nil
}

// Size returns how many items the page may hold, given the most that the caller may have.
func (p Paging) Size(most int) int {
	if p.Take > 0 {
		return min(p.Take, most)
	}
	return most
}

// Page is part of a list.
type Page[Item any] struct {
	Items             []Item `json:"items"`
	Total             int    `json:"total"`
	TotalIsLowerBound bool   `json:"totalIsLowerBound,omitzero"`
	// Cursor leads to the next page, and is empty on the last.
	Cursor string `json:"cursor,omitzero"`
}

// PageOf cuts a page of at most `most` items from a list in memory.
func PageOf[Item any](all []Item, paging Paging, most int) (Page[Item], error) {
	start, err := paging.Start()
	if err != nil {
		return Page[Item]{}, err
	}
	from := min(start.Skip, len(all))
	to := min(from+paging.Size(most), len(all))
	page := Page[Item]{Items: all[from:to], Total: len(all)}
	if to < len(all) {
		page.Cursor = Position{Skip: to}.Cursor()
	}
	return page, nil
}

// Result makes the page a tool's answer.
func (p Page[Item]) Result(summary string) Result[Item] {
	return Result[Item]{Summary: summary, Items: p.Items, Total: p.Total, TotalIsLowerBound: p.TotalIsLowerBound, Cursor: p.Cursor}
}

// MapPage converts a page's items.
func MapPage[From, To any](p Page[From], convert func(From) To) Page[To] {
	items := make([]To, len(p.Items))
	for i, item := range p.Items {
		items[i] = convert(item)
	}
	return Page[To]{Items: items, Total: p.Total, TotalIsLowerBound: p.TotalIsLowerBound, Cursor: p.Cursor}
}
