package index

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

// A scan stores what it has gathered once that is runsPerWrite runs or longestGather old.
const (
	runsPerWrite  = 2000
	longestGather = time.Second
)

// instanceSync follows the runs. A scan stores their summaries and queues those whose state is needed.
// The queue is worked off newest first between scans, so a backlog does not delay a new fault.
type instanceSync struct {
	*Tenant
	scannedAt time.Time // when the last complete scan began
	backlog   bool
}

func (s *instanceSync) round(ctx context.Context) (time.Duration, error) {
	scan := !s.backlog || time.Since(s.scannedAt) >= s.options.Interval
	if scan {
		began := time.Now()
		if err := s.catchUp(ctx); err != nil {
			return 0, err
		}
		s.scannedAt = began
	}
	var err error
	if s.backlog, err = s.loadPending(ctx); err != nil || s.backlog || !scan {
		return 0, err // After a backlog comes a scan at once, since changes may have been reported meanwhile.
	}
	waiting, firstTries, err := s.pendingCounts(ctx)
	if err != nil {
		return 0, err
	}
	if firstTries > 0 {
		pause(ctx, s.firstRetry(), s.instances.wake)
		return 0, nil
	}
	s.reportGaps(s.instances, waiting)
	rest := s.rest(0)
	if waiting > 0 {
		rest = s.options.Interval
	}
	return rest, s.setState(ctx, "instances_at", s.scannedAt.UnixNano())
}

// catchUp stores the runs that changed, and drops those that left the history window.
func (s *instanceSync) catchUp(ctx context.Context) error {
	sensitivity := s.view.Sensitivity(ctx) // This waits for the source's first contact with its server.
	if err := s.src.Status().Err(source.Instances); err != nil {
		return err
	}
	saved, err := s.adoptSettings(ctx, sensitivity)
	if err != nil {
		return err
	}
	// A scan of everything is an audit. A folder gets one at each start, since files may have gone while nobody watched.
	if saved.ScanCursor == "" || s.scannedAt.IsZero() && s.src.Status().Local {
		err = s.audit(ctx, true)
	} else {
		err = s.scan(ctx, saved.ScanCursor, true, func(source.InstanceHead) error { return nil })
	}
	if err != nil || s.options.History == 0 {
		return err
	}
	// A run without a time is kept: its age is not known.
	return s.dropRunsWhere(ctx, instancesByTime, "updated BETWEEN 1 AND ?", nanos(s.notBefore())-1)
}

// adoptSettings starts the scan again if the history window changed, and has all state read again
// if other inputs are sensitive now.
func (s *instanceSync) adoptSettings(ctx context.Context, sensitivity string) (*state, error) {
	saved, err := s.loadState(ctx)
	if err != nil || saved.History == s.options.History && saved.Sensitivity == sensitivity {
		return saved, err
	}
	err = s.write(ctx, func(tx *gorm.DB) error {
		if saved.Sensitivity != sensitivity && sensitivity != "" {
			if err := tx.Exec("UPDATE index_instances SET stamp = 0 WHERE tenant = ?", s.key).Error; err != nil {
				return err
			}
		}
		// A wider window lacks its older runs, so results must not pass for complete.
		if saved.History != 0 && (s.options.History == 0 || s.options.History > saved.History) {
			if err := s.stateRow(tx).Update("instances_at", 0).Error; err != nil {
				return err
			}
		}
		return tx.Exec("UPDATE index_tenants SET scan_cursor = '', history = ?, sensitivity = ? WHERE tenant = ?",
			int64(s.options.History), sensitivity, s.key).Error
	})
	return s.state.Load(), err
}

func (t *Tenant) notBefore() time.Time {
	if t.options.History == 0 {
		return time.Time{}
	}
	return time.Now().Add(-t.options.History)
}

// scan stores the runs that changed since cursor, and if resumable, the cursor with them.
func (t *Tenant) scan(ctx context.Context, cursor string, resumable bool, seen func(source.InstanceHead) error) error {
	gathered, since := source.InstanceBatch{Cursor: cursor}, time.Now()
	flush := func() error {
		batch := gathered
		gathered, since = source.InstanceBatch{Cursor: batch.Cursor}, time.Now()
		if !resumable || batch.Cursor == cursor {
			batch.Cursor = ""
		}
		cursor = gathered.Cursor
		return t.storeBatch(ctx, batch)
	}
	err := t.src.ScanInstances(ctx, cursor, t.notBefore(), func(batch source.InstanceBatch) error {
		for _, head := range batch.Changed {
			if err := seen(head); err != nil {
				return err
			}
			if gathered.Changed = append(gathered.Changed, head); len(gathered.Changed) == runsPerWrite {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		gathered.Removed, gathered.Cursor = batch.Removed, batch.Cursor
		if len(batch.Removed) > 0 || time.Since(since) > longestGather {
			return flush()
		}
		return nil
	})
	if errors.Is(err, sdk.StoreUnavailable) {
		return err // The cursor must not move past what was not stored.
	}
	return cmp.Or(err, flush())
}

// storeBatch applies a batch in one transaction, and saves its cursor unless that is empty.
func (t *Tenant) storeBatch(ctx context.Context, batch source.InstanceBatch) error {
	rows, err := t.changedRuns(ctx, batch.Changed)
	if err != nil || len(rows) == 0 && len(batch.Removed) == 0 && batch.Cursor == "" {
		return err
	}
	return t.write(ctx, func(tx *gorm.DB) error {
		if err := t.dropRuns(tx, cleanAll(batch.Removed)); err != nil {
			return err
		}
		if err := t.putRuns(tx, rows); err != nil || batch.Cursor == "" {
			return err
		}
		return t.stateRow(tx).Update("scan_cursor", batch.Cursor).Error
	})
}

// changedRuns makes rows of the heads that differ from what is stored. A run whose state is needed
// gets its name and correlation id only with that state, which may show them to be secret.
func (t *Tenant) changedRuns(ctx context.Context, heads []source.InstanceHead) ([]changedRun, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	latest := make(map[string]*source.InstanceHead, len(heads))
	ids := make([]string, len(heads))
	for i := range heads {
		ids[i] = clean(heads[i].ID)
		latest[ids[i]] = &heads[i]
	}
	var stored map[string]instanceRow
	err := t.index.read(ctx, func(db *gorm.DB) (err error) {
		stored, err = t.storedRuns(db, ids)
		return err
	})
	if err != nil {
		return nil, err
	}
	status := t.src.Status()
	var runs []changedRun
	for i, id := range ids {
		head, old := &heads[i], stored[id]
		stamp := hash64(t.view.Digest([]byte(head.Stamp)))
		if latest[id] != head || old.Stamp == stamp || len(id+head.DefinitionID+head.Status+head.SubStatus) > longestKey {
			continue
		}
		summary := head.InstanceSummary
		needsState := head.IncidentCount > 0 || old.IncidentCount > 0 || status.Local && (head.Name != "" || head.CorrelationID != "")
		if !needsState {
			summary, err = t.view.Summary(ctx, summary)
			needsState = err != nil && status.Err(source.Definitions) == nil
		}
		if needsState {
			summary.Name, summary.CorrelationID = old.Name, old.CorrelationID
		}
		runs = append(runs, changedRun{t.instanceRow(summary, stamp), needsState})
	}
	return runs, nil
}
