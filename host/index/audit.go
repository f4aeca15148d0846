package index

import (
	"context"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
)

func (t *Tenant) auditIfDue(ctx context.Context) error {
	s, err := t.loadState(ctx)
	if err != nil || s.InstancesAt == 0 || time.Now().UnixNano() < s.AuditAt || t.src.Status().Local {
		return err
	}
	return t.audit(ctx, false)
}

// audit lists all runs. It stores those that changed unnoticed, and queues those that the list lacks
// for a read by id, since only a 404 proves a deletion. If resumable, it stands in for the regular scan.
func (t *Tenant) audit(ctx context.Context, resumable bool) error {
	window, runs := auditWindow{Tenant: t, listed: map[string]int64{}}, 0
	err := t.scan(ctx, "", resumable, func(head source.InstanceHead) error {
		updated := lastUpdate(head.InstanceSummary)
		window.listed[clean(head.ID)] = updated
		if runs++; len(window.listed) < runsPerWrite || updated <= window.from {
			return nil
		}
		return window.check(ctx, updated-1)
	})
	if err == nil {
		err = window.check(ctx, endOfTime)
	}
	if err != nil {
		return err
	}
	return t.setState(ctx, "audit_at", time.Now().Add(time.Duration(runs/runsPerInterval)*t.options.Interval).UnixNano())
}

// auditWindow is the part of a listing that has not been compared with the index. Runs are listed
// in the order of their times, so it stays small however many there are.
type auditWindow struct {
	*Tenant
	from   int64
	listed map[string]int64 // last updates, by id
}

// check queues the stored runs up to a time that were not listed, and moves the window past that time.
func (w *auditWindow) check(ctx context.Context, to int64) error {
	for after, more := (pendingRow{Updated: w.from}), true; more; {
		var rows []pendingRow
		var row pendingRow
		query := fragment{}.then(`SELECT id, updated FROM index_instances WHERE tenant = ? AND (updated, id) > (?, ?) AND updated <= ?
			ORDER BY updated, id LIMIT ?`, w.key, after.Updated, after.ID, to, runsPerWrite)
		err := w.index.read(ctx, func(db *gorm.DB) error {
			return query.each(db, func() { rows = append(rows, row) }, &row.ID, &row.Updated)
		})
		if err != nil {
			return err
		}
		after, more = row, len(rows) == runsPerWrite
		unlisted := slices.DeleteFunc(rows, func(row pendingRow) bool {
			_, found := w.listed[row.ID]
			return found
		})
		if len(unlisted) > 0 {
			if err := w.write(ctx, func(tx *gorm.DB) error { return w.enqueue(tx, unlisted) }); err != nil {
				return err
			}
			w.instances.wake.Raise()
		}
	}
	w.from = to + 1
	maps.DeleteFunc(w.listed, func(_ string, updated int64) bool { return updated <= to })
	return nil
}
