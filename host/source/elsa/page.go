package elsa

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk/jsontree"
)

// page is Elsa's reply to a list. Its rows stay text, so that a long list is never one tree.
type page struct {
	Items      []jsontext.Value `json:"items"`
	TotalCount int              `json:"totalCount"`
}

// isPartial reports whether rows follow, for a page that starts at the first row.
func (p page) isPartial() bool { return p.TotalCount > len(p.Items) }

func (s *Source) get(ctx context.Context, r request) (*jsontree.Node, error) {
	return parse(s.credential.send(ctx, r))
}

// list reads a page and passes each row to visit.
func (s *Source) list(ctx context.Context, r request, visit func(row *jsontree.Node) error) (page, error) {
	var p page
	body, err := s.credential.send(ctx, r)
	if err != nil {
		return p, err
	}
	// Another service's JSON must not pass for an empty list, which would empty the index.
	if err := jsontree.Decode(body, &p); err != nil || p.Items == nil {
		return p, notElsa(err)
	}
	for _, item := range p.Items {
		row, err := parse(item, nil)
		if err != nil {
			return p, err
		}
		if err := s.checkRow(row); err != nil {
			return p, err
		}
		if err := visit(row); err != nil {
			return p, err
		}
	}
	return p, nil
}

// rows reads a page that is small enough to hold as trees.
func (s *Source) rows(ctx context.Context, r request) (rows []*jsontree.Node, total int, err error) {
	p, err := s.list(ctx, r, func(row *jsontree.Node) error {
		rows = append(rows, row)
		return nil
	})
	return rows, p.TotalCount, err
}
