package elsatest

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk/jsontree"
)

// arguments returns a request's body, or else its query as an object of arrays.
func (c *call) arguments() arguments {
	if c.body != nil {
		return arguments{c.body}
	}
	query := jsontree.NewObject()
	for key, values := range c.URL.Query() {
		query.Set(key, jsontree.NewArray(mapped(values, jsontree.NewString)...))
	}
	return arguments{query}
}

type arguments struct{ *jsontree.Node }

// all returns the values under any of the keys.
func (a arguments) all(keys ...string) []string {
	var values []string
	for _, key := range keys {
		values = append(values, decode.Strings(jsontree.NewArray(a.Get(key)))...)
		values = append(values, decode.Strings(a.Get(key))...)
	}
	return values
}

func (a arguments) one(key string) string { return cmp.Or(a.all(key)...) }

func (a arguments) number(key string) (n int, given bool) {
	text := a.one(key)
	return jsontree.NewString(text).Int(), text != ""
}

// window returns the rows that page and pageSize select: every row if there is no size.
func (a arguments) window(total int) (from, to int) {
	size, paged := a.number("pageSize")
	if !paged {
		return 0, total
	}
	page, _ := a.number("page")
	return clip(page*size, size, total)
}

func clip(skip, take, total int) (from, to int) {
	from = min(max(skip, 0), total)
	return from, min(from+max(take, 0), total)
}

// descending gives the direction, which defaults to ascending only for names.
func (a arguments) descending(orderBy string) bool {
	return a.one("orderDirection") == "Descending" || a.one("orderDirection") == "" && orderBy != "Name"
}

// sortRows has no tie-breaker: rows with equal keys come in another order each time.
func sortRows[T any](rows []T, descending bool, compare func(a, b T) int, id func(T) string) {
	seed := maphash.MakeSeed()
	slices.SortFunc(rows, func(a, b T) int {
		if descending {
			a, b = b, a
		}
		if order := compare(a, b); order != 0 {
			return order
		}
		return cmp.Compare(maphash.String(seed, id(a)), maphash.String(seed, id(b)))
	})
}

// allows reports whether a filter that may be absent admits a value.
func allows(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func paged[T any](items []T, total int) reply { return ok(object{"items": items, "totalCount": total}) }

func unpaged[T any](items []T) reply { return ok(object{"items": items, "count": len(items)}) }

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// timeNode writes a time as .NET does: with an offset and up to seven fraction digits.
func timeNode(t time.Time) *jsontree.Node {
	return jsontree.NewString(t.UTC().Format("2006-01-02T15:04:05.9999999-07:00"))
}

// copyFields copies those of the keys that are not null.
func copyFields(to, from *jsontree.Node, keys ...string) *jsontree.Node {
	for _, key := range keys {
		if value := from.Get(key); !value.Is(jsontree.Null) {
			to.Set(key, value)
		}
	}
	return to
}
