package workflows

import (
	"fmt"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// reserve is kept free in a result for a cursor, for advice on getting the rest and for what the host adds.
const reserve = 900

// size returns the length of a value as JSON. Every value measured here can be encoded.
func size(v any) int {
	data, _ := jsontree.Encode(v)
	return len(data)
}

// roomIn returns how many bytes of items a result can take.
func roomIn[Item any](result sdk.Result[Item], limits sdk.Limits) int {
	return limits.MaxBytes - size(result) - reserve
}

// window is a run of the entries of a list.
type window struct{ from, to, total int }

// fit returns the entries from the cursor on that fit in room, and at least one if any is left.
func fit(cursor string, total, room int, sizeOf func(i int) int) (window, error) {
	start, err := sdk.Paging{Cursor: cursor}.Start()
	if err != nil {
		return window{}, err
	}
	w := window{from: min(start.Skip, total), total: total}
	for w.to = w.from; w.to < total; w.to++ {
		if room -= sizeOf(w.to) + len(","); room < 0 && w.to > w.from {
			break
		}
	}
	return w, nil
}

func (w window) cursor() string {
	if w.to == w.total {
		return ""
	}
	return sdk.Position{Skip: w.to}.Cursor()
}

// describe says which entries a result holds, and how to get the next.
func (w window) describe(entries string) string {
	text := fmt.Sprintf("It holds %s %d to %d of %d.", entries, min(w.from+1, w.to), w.to, w.total)
	if w.to < w.total {
		text += " Repeat the call with the cursor for the next."
	}
	return text
}

// clip puts a note in place of a value that is longer than most. The note
// has the shape of a broken expression, so that no draft can save it.
func clip(value *jsontree.Node, most int) *jsontree.Node {
	if text := value.JSON(); value != nil && len(text) > most {
		return jsontree.NewObject().Set("syntax", jsontree.NewString("omitted")).
			Set("bytes", jsontree.NewInt(len(text))).Set("begins", jsontree.NewString(sdk.Clip(string(text), 60)))
	}
	return value
}
