package gate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/service"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	maxSummaryBytes = 500
	maxWarningBytes = 2000
	// maxNotes bounds the warnings and the evidence, beyond one per item.
	maxNotes = 50
)

// Result is a tool's result as callers get it.
type Result struct {
	sdk.RawResult
	Returned int `json:"returned"`
	// SyncedAt is when the index that answered last caught up with an Elsa server.
	SyncedAt time.Time `json:"syncedAt,omitzero"`

	// sent is how many items the plugin sent.
	sent int
}

// redactResult keeps no more items than the limit allows, and redacts all that it keeps.
// Text is cut only afterwards, since half a secret may no longer look like one.
func redactResult(raw *sdk.RawResult, session *service.Session, redactor *redact.Redactor) (*Result, error) {
	most := session.Limits.MaxItems
	r := &Result{RawResult: *raw, SyncedAt: session.SyncedAt, sent: len(raw.Items)}
	r.Total = max(r.Total, r.sent)
	r.Summary, r.Cursor = sdk.Clip(redactor.Text(r.Summary), maxSummaryBytes), redactor.Text(r.Cursor)
	r.Items, r.Evidence = first(r.Items, most), first(r.Evidence, most+maxNotes)
	r.Warnings = slices.Concat(first(r.Warnings, most+maxNotes), session.Warnings)
	for i, item := range r.Items {
		var err error
		if r.Items[i], err = redactItem(item, redactor); err != nil {
			return nil, fmt.Errorf("item %d is not JSON", i)
		}
	}
	for i, warning := range r.Warnings {
		r.Warnings[i] = sdk.Clip(redactor.Text(warning), maxWarningBytes)
	}
	for i := range r.Evidence {
		e := &r.Evidence[i]
		for _, text := range []*string{&e.Kind, &e.ReferenceID, &e.ActivityID, &e.Note} {
			*text = sdk.Clip(redactor.Text(*text), maxSummaryBytes)
		}
	}
	return r, nil
}

// redactItem returns valid JSON without white space, which later steps copy unread.
func redactItem(item jsontext.Value, redactor *redact.Redactor) (jsontext.Value, error) {
	if err := item.Format(jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	redacted := redactor.JSON(item)
	if bytes.Equal(redacted, item) {
		return item, nil
	}
	return jsontree.Encode(jsontext.Value(redacted))
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

func (r *Result) encode() (jsontext.Value, error) {
	r.Returned = len(r.Items)
	frame := *r
	frame.Items = nil
	encoded, err := jsontree.Encode(&frame)
	if err != nil {
		return nil, err
	}
	// Only the summary comes earlier, and quotes in it are escaped.
	const opening = `,"items":[`
	at := bytes.Index(encoded, []byte(opening)) + len(opening)
	out := append(make([]byte, 0, len(encoded)+sizeOf(r.Items)), encoded[:at]...)
	for i, item := range r.Items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, encoded[at:]...), nil
}

func sizeOf(items []jsontext.Value) (size int) {
	for _, item := range items {
		size += len(item) + len(",")
	}
	return size
}

// fit encodes the result in at most limit bytes. It gives up notes, then whole items, then the
// detail of the first item, and says how to get the rest. paging is nil for a tool that is no list.
func (r *Result) fit(limit int, paging func() sdk.Paging) (jsontext.Value, error) {
	if len(r.Items) == r.sent {
		if encoded, err := r.encode(); err != nil || len(encoded) <= limit {
			return encoded, err
		}
	}
	r.Truncated = true
	items, warnings, cursor := r.Items, r.trimNotes(limit/4), r.Cursor
	// frame sets all but the items for a result that keeps some of them, and returns the room that is left for them.
	frame := func(kept int, note string) (room int, err error) {
		r.Items, r.Cursor, r.Warnings = nil, cursor, addNew(slices.Clone(warnings), note)
		if kept < r.sent {
			r.Warnings = append(r.Warnings, r.resumeAfter(kept, paging))
		}
		encoded, err := r.encode()
		return limit - len(encoded) - len(fmt.Sprint(kept)), err
	}

	size := sizeOf(items)
	for kept := len(items); ; kept-- {
		room, err := frame(kept, "")
		switch {
		case err != nil:
			return nil, err
		case size <= room:
			r.Items = items[:kept]
			return r.encode()
		case kept == 0:
			return nil, errors.New("the result's cursor is over the size limit")
		case kept == 1:
			room, err := frame(1, "The item is over the size limit, so long text and lists in it were cut at \"…\". Ask for a smaller part of it.")
			if err != nil {
				return nil, err
			}
			r.Items = []jsontext.Value{shrink(items[0], room)}
			return r.encode()
		}
		size -= len(items[kept-1]) + len(",")
	}
}

// trimNotes drops evidence, then warnings, until they and the summary take about limit bytes. It returns the warnings.
func (r *Result) trimNotes(limit int) []string {
	r.Summary = sdk.Clip(r.Summary, limit/2)
	limit -= len(r.Summary)
	warnings := r.Warnings
	for i, warning := range warnings {
		if len(warning) > limit {
			warnings = append(warnings[:i:i], sdk.Clip(warning, limit))
			limit = 0
			break
		}
		limit -= len(warning)
	}
	const evidenceKeys = 60
	for i, e := range r.Evidence {
		if limit -= evidenceKeys + len(e.Kind) + len(e.ReferenceID) + len(e.ActivityID) + len(e.Note); limit < 0 {
			r.Evidence = r.Evidence[:i]
			break
		}
	}
	return warnings
}

// resumeAfter points the cursor past the kept items, since the plugin's own would skip the dropped ones.
func (r *Result) resumeAfter(kept int, paging func() sdk.Paging) (note string) {
	r.Cursor = ""
	if paging != nil {
		if position, err := paging().Start(); err == nil {
			position.Skip += kept
			r.Cursor = position.Cursor()
			return fmt.Sprintf("Only %d items fit in one result. Pass the cursor to get the next ones.", kept)
		}
	}
	return fmt.Sprintf("Only %d of %d items fit in one result. Narrow the arguments to get the others.", kept, r.sent)
}
