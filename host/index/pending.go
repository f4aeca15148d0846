package index

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

const (
	statesPerRound = 200
	statesAtOnce   = 4
	// patientAttempts is how often a run is read before it is stored although a part of it is missing,
	// and before a run that cannot be read at all stops counting against the index's freshness.
	patientAttempts = 2
	// longestRetry bounds, in doublings, the pause before a run is read again.
	longestRetry = 10
)

// pendingRow queues a run for a read of its state.
type pendingRow struct {
	Tenant  int64
	ID      string
	Updated int64
	// Ticket changes when the run is queued again, so that a read under way does not take that off the queue.
	Ticket   int64
	Attempts int
	Due      int64
}

func (t *Tenant) enqueue(tx *gorm.DB, rows []pendingRow) error {
	ticket := time.Now().UnixNano()
	for i := range rows {
		rows[i].Tenant, rows[i].Ticket = t.key, ticket
	}
	return t.replacePending(tx, rows)
}

func (t *Tenant) replacePending(tx *gorm.DB, rows []pendingRow) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	if err := t.deleteByID(tx, "index_pending", "", "id", ids); err != nil {
		return err
	}
	return insert(tx, "index_pending", rows)
}

// pendingCounts counts the queue, and the part of it that is still expected to be read soon.
func (t *Tenant) pendingCounts(ctx context.Context) (all, firstTries int, err error) {
	err = t.index.read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT count(*), count(CASE WHEN attempts <= ? THEN 1 END) FROM index_pending WHERE tenant = ?",
			patientAttempts, t.key).Row().Scan(&all, &firstTries)
	})
	return all, firstTries, err
}

// loadedRun is the outcome of reading a queued run. With neither instance nor err, the read was not tried.
type loadedRun struct {
	pendingRow
	instance *sdk.Instance
	err      error
	// partial says that words were withheld from instance, which a later read may give.
	partial bool
}

// loadPending reads the newest runs of the queue for at most about an interval, and reports whether more are due.
func (t *Tenant) loadPending(ctx context.Context) (more bool, err error) {
	var due []pendingRow
	began := time.Now()
	err = t.index.read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT * FROM index_pending WHERE tenant = ? AND due <= ? ORDER BY updated DESC LIMIT ?",
			t.key, began.UnixNano(), statesPerRound).Scan(&due).Error
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	loaded := make([]loadedRun, 0, len(due))
	var reads errgroup.Group
	reads.SetLimit(statesAtOnce)
	for _, row := range due {
		if len(loaded) > 0 && time.Since(began) > max(t.options.Interval, time.Second) {
			break
		}
		loaded = append(loaded, loadedRun{pendingRow: row})
		run := &loaded[len(loaded)-1]
		reads.Go(func() error {
			run.err = t.readState(ctx, run)
			return nil
		})
	}
	_ = reads.Wait() // Each outcome is in loaded.
	// An outage is no run's fault, and must not use up their attempts.
	if err := cmp.Or(ctx.Err(), t.src.Status().Err(source.Instances)); err != nil {
		return false, err
	}
	more = len(due) == statesPerRound || len(loaded) < len(due)
	return more, t.write(ctx, func(tx *gorm.DB) error { return t.storeStates(tx, loaded) })
}

func (t *Tenant) readState(ctx context.Context, into *loadedRun) error {
	run, err := t.view.Open(ctx, into.ID)
	if err != nil {
		return err
	}
	if into.partial = run.Missing() != nil; into.partial && into.Attempts < patientAttempts {
		return run.Missing()
	}
	into.instance = run.Instance()
	return nil
}

// postponed returns row with its next try set.
func (t *Tenant) postponed(row pendingRow) pendingRow {
	row.Due = time.Now().Add(t.firstRetry() << min(row.Attempts, longestRetry)).UnixNano()
	row.Attempts++
	return row
}

func (t *Tenant) storeStates(tx *gorm.DB, loaded []loadedRun) error {
	ids := make([]string, len(loaded))
	for i, run := range loaded {
		ids[i] = run.ID
	}
	stored, err := t.storedRuns(tx, ids)
	if err != nil {
		return err
	}
	var gone, read []string
	var retries []pendingRow
	var renamed []changedRun
	var incidents []incidentRow
	done := map[int64][]string{} // by ticket
	for _, run := range loaded {
		old, exists := stored[run.ID]
		switch {
		case !exists || errors.Is(run.err, sdk.NotFound):
			gone = append(gone, run.ID)
		case run.err != nil:
			t.options.Log.Debug("a run cannot be indexed yet", "instanceId", run.ID, "error", run.err)
			retries = append(retries, t.postponed(run.pendingRow))
		default:
			summary := old.summary()
			summary.Name, summary.CorrelationID = run.instance.Name, run.instance.CorrelationID
			if row := t.instanceRow(summary, old.Stamp); row != old {
				renamed = append(renamed, changedRun{instanceRow: row})
			}
			rows, err := t.incidentRows(run.instance.Incidents, old)
			if err != nil {
				return err
			}
			read, incidents = append(read, run.ID), append(incidents, rows...)
			if run.partial && run.Attempts <= longestRetry {
				retries = append(retries, t.postponed(run.pendingRow))
			} else {
				done[run.Ticket] = append(done[run.Ticket], run.ID)
			}
		}
	}
	for ticket, ids := range done {
		if err := tx.Exec("DELETE FROM index_pending WHERE tenant = ? AND ticket = ? AND id IN ?", t.key, ticket, ids).Error; err != nil {
			return err
		}
	}
	return inOrder(
		func() error { return t.dropRuns(tx, gone) },
		func() error { return t.replacePending(tx, retries) },
		func() error { return t.putRuns(tx, renamed) },
		func() error { return t.replaceIncidents(tx, read, incidents) },
		func() error { return t.filled(tx, "index_incidents, index_packs") },
	)
}
