package sdk

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Result is a tool's answer. It should be the same for the same data.
type Result[Item any] struct {
	// Summary is one sentence for the person watching.
	Summary string `json:"summary"`
	Items   []Item `json:"items"`
	// Total counts all matches. It is never less than len(Items), so a whole answer can leave it out.
	Total             int  `json:"total"`
	TotalIsLowerBound bool `json:"totalIsLowerBound,omitzero"`
	// Truncated says that items or detail were left out; a cursor implies it. Say how to get the rest in Warnings.
	Truncated bool       `json:"truncated"`
	Cursor    string     `json:"cursor,omitzero"`
	Evidence  []Evidence `json:"evidence"`
	Warnings  []string   `json:"warnings"`
}

// RawResult is a result whose items are already JSON.
type RawResult = Result[jsontext.Value]

// Evidence points at the data behind a result.
type Evidence struct {
	// Kind is an attachment kind, or another noun such as "Incident".
	Kind        string `json:"kind"`
	ReferenceID string `json:"referenceId"`
	ActivityID  string `json:"activityId,omitzero"`
	Note        string `json:"note,omitzero"`
}

// Items returns a whole answer.
func Items[Item any](summary string, items ...Item) Result[Item] {
	return Result[Item]{Summary: summary, Items: items, Total: len(items)}
}

func encodeResult[Item any](r Result[Item], err error) (*RawResult, error) {
	if err != nil {
		return nil, err
	}
	raw := &RawResult{
		Summary: r.Summary, Items: make([]jsontext.Value, len(r.Items)),
		Total: max(r.Total, len(r.Items)), TotalIsLowerBound: r.TotalIsLowerBound,
		Truncated: r.Truncated || r.Cursor != "", Cursor: r.Cursor, Evidence: r.Evidence, Warnings: r.Warnings,
	}
	for i, item := range r.Items {
		if encoded, ok := any(&r.Items[i]).(*jsontext.Value); ok && len(*encoded) > 0 {
			raw.Items[i] = *encoded // The host checks it.
		} else if raw.Items[i], err = jsontree.Encode(item); err != nil {
			return nil, err
		}
	}
	return raw, nil
}
