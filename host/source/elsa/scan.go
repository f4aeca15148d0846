package elsa

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	scanPage = 1000
	// overlap is how long after it was stamped a row may still be stored.
	overlap = time.Minute
	// tick is the precision of Elsa's times.
	tick = 100 * time.Nanosecond
)

type instanceQuery struct {
	Page             int               `json:"page"`
	PageSize         int               `json:"pageSize"`
	OrderBy          string            `json:"orderBy,omitzero"`
	OrderDirection   string            `json:"orderDirection,omitzero"`
	TimestampFilters []timestampFilter `json:"timestampFilters,omitempty"`
}

type timestampFilter struct {
	Column    string    `json:"column"`
	Operator  string    `json:"operator"`
	Timestamp time.Time `json:"timestamp"`
}

func listInstances(query instanceQuery) request {
	return request{path: "/workflow-instances", body: query, permission: readInstances}
}

// updatedSince asks for the first rows that were updated at or after from, and may give some before it.
func updatedSince(from time.Time, size int) instanceQuery {
	query := instanceQuery{PageSize: size, OrderBy: "UpdatedAt", OrderDirection: "Ascending"}
	if from.Unix() <= 0 {
		return query
	}
	from = from.UTC().Truncate(tick)
	// Elsa takes midnight for a whole day, and any quarter of an hour is midnight somewhere.
	if from.Equal(from.Truncate(15 * time.Minute)) {
		from = from.Add(-time.Microsecond)
	}
	query.TimestampFilters = []timestampFilter{{"UpdatedAt", "GreaterThanOrEqual", from}}
	return query
}

// position is a scan's cursor.
type position struct {
	// Server tells a cursor of this server and tenant from any other.
	Server uint32 `json:"server"`
	// Mark is the time up to which rows have been seen, and MovedAt when that last rose.
	Mark    time.Time `json:"mark"`
	MovedAt time.Time `json:"movedAt"`
	// Settled says that no row up to Mark can still turn up, so an idle server is not asked for its last minute forever.
	Settled bool `json:"settled,omitzero"`
}

func (s *Source) resume(cursor string, notBefore time.Time) (at position, from time.Time) {
	server := crc32.ChecksumIEEE([]byte(s.client.base + " " + s.client.tenant))
	switch err := jsontree.Decode([]byte(cursor), &at); {
	case err != nil || at.Server != server || at.Mark.IsZero():
		return position{Server: server}, notBefore
	case at.Settled:
		return at, at.Mark.Add(tick)
	default:
		return at, at.Mark.Add(-overlap)
	}
}

// advance never passes the start of the scan. Neither a slow scan nor a row from a wrong clock can then hide later rows.
func (at *position) advance(seen, scanBegan time.Time) {
	if seen.After(scanBegan) {
		seen = scanBegan
	}
	if seen.After(at.Mark) {
		at.Mark, at.MovedAt, at.Settled = seen, time.Now().UTC(), false
	}
}

func (at *position) cursor() string {
	data, _ := jsontree.Encode(at) // Times that were parsed can be written.
	return string(data)
}

// ScanInstances implements [source.Source]. Each request asks for the first page after the last time
// seen, since rows move between numbered pages whenever a run is updated.
func (s *Source) ScanInstances(ctx context.Context, cursor string, notBefore time.Time, each func(source.InstanceBatch) error) error {
	began := time.Now().UTC()
	at, from := s.resume(cursor, notBefore)
	var reported map[source.InstanceHead]bool
	for size := scanPage; ; {
		heads, more, err := s.scanPage(ctx, updatedSince(from, size))
		if err != nil {
			return err
		}
		unreported := slices.DeleteFunc(slices.Clone(heads), func(h source.InstanceHead) bool { return reported[h] || h.UpdatedAt.Before(from) })
		for batch := range slices.Chunk(unreported, scanPage) {
			at.advance(batch[len(batch)-1].UpdatedAt, began)
			if err := each(source.InstanceBatch{Changed: batch, Cursor: at.cursor()}); err != nil {
				return err
			}
		}
		if !more {
			at.Settled = began.Sub(at.MovedAt) > overlap
			return each(source.InstanceBatch{Cursor: at.cursor()})
		}
		// Rows with equal times come in any order, so only a page that holds them all gets past them.
		if last := heads[len(heads)-1].UpdatedAt; last.After(from) {
			from, size = last, scanPage
		} else {
			size *= 2
		}
		reported = make(map[source.InstanceHead]bool, len(heads))
		for _, h := range heads {
			reported[h] = true
		}
	}
}

func (s *Source) scanPage(ctx context.Context, query instanceQuery) (heads []source.InstanceHead, more bool, err error) {
	more, err = read(ctx, s, source.Instances, func(*state) (bool, error) {
		heads = nil
		_, err := s.list(ctx, listInstances(query), func(row *jsontree.Node) error {
			run, err := decode.InstanceSummary(row)
			stamp := fmt.Sprintf("%d %s %d", run.UpdatedAt.UnixNano(), run.SubStatus, run.IncidentCount)
			heads = append(heads, source.InstanceHead{InstanceSummary: run, Stamp: stamp})
			return malformed(err)
		})
		return len(heads) >= query.PageSize, err
	})
	return heads, more, err
}
