package index

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// changedRun is a row to store, and whether to queue the run for a read of its state.
type changedRun struct {
	instanceRow
	needsState bool
}

// storedRuns returns the rows of those ids that the index has.
func (t *Tenant) storedRuns(db *gorm.DB, ids []string) (map[string]instanceRow, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var rows []instanceRow
	err := db.Raw("SELECT * FROM "+t.index.using("index_instances", instancesByID)+" WHERE tenant = ? AND id IN ?", t.key, ids).Scan(&rows).Error
	stored := make(map[string]instanceRow, len(rows))
	for _, row := range rows {
		stored[row.ID] = row
	}
	return stored, err
}

// putRuns stores rows and keeps the tallies, the sieves and the queue in step with them.
func (t *Tenant) putRuns(tx *gorm.DB, runs []changedRun) error {
	if len(runs) == 0 {
		return nil
	}
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	stored, err := t.storedRuns(tx, ids)
	if err != nil {
		return err
	}
	local := t.src.Status().Local
	var rows []instanceRow
	var replaced []string
	var queued []pendingRow
	changes := tallyChanges{}
	for _, run := range runs {
		if old, exists := stored[run.ID]; exists {
			if old.Updated > run.Updated && !local {
				continue // An audit's page can be older than the last scan.
			}
			replaced = append(replaced, old.ID)
			changes.add(old, -1)
		}
		rows = append(rows, run.instanceRow)
		changes.add(run.instanceRow, 1)
		if run.needsState {
			queued = append(queued, pendingRow{ID: run.ID, Updated: run.Updated})
		}
	}
	return inOrder(
		func() error { return t.deleteByID(tx, "index_instances", instancesByID, "id", replaced) },
		func() error { return insert(tx, "index_instances", rows) },
		func() error { return t.applyTallies(tx, changes) },
		func() error { return t.addToSieves(tx, rows) },
		func() error { return t.enqueue(tx, queued) },
		func() error { return t.filled(tx, "index_instances, index_pending, index_sieves, index_tallies") },
	)
}

// dropRuns deletes runs with all that was derived from them.
func (t *Tenant) dropRuns(tx *gorm.DB, ids []string) error {
	for batch := range slices.Chunk(ids, runsPerWrite) {
		stored, err := t.storedRuns(tx, batch)
		if err != nil {
			return err
		}
		changes := tallyChanges{}
		for _, row := range stored {
			changes.add(row, -1)
		}
		err = inOrder(
			func() error { return t.deleteByID(tx, "index_instances", instancesByID, "id", batch) },
			func() error { return t.replaceIncidents(tx, batch, nil) },
			func() error { return t.deleteByID(tx, "index_pending", "", "id", batch) },
			func() error { return t.applyTallies(tx, changes) },
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// dropRunsWhere deletes the runs that meet a condition, in short transactions.
func (t *Tenant) dropRunsWhere(ctx context.Context, index, condition string, value any) error {
	for {
		var ids []string
		err := t.index.read(ctx, func(db *gorm.DB) error {
			return db.Raw("SELECT id FROM "+t.index.using("index_instances", index)+" WHERE tenant = ? AND "+condition+" LIMIT ?",
				t.key, value, runsPerWrite).Scan(&ids).Error
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		err = t.write(ctx, func(tx *gorm.DB) error {
			return inOrder(func() error { return t.dropRuns(tx, ids) }, func() error { return t.dropOldSieves(tx) })
		})
		if err != nil {
			return err
		}
	}
}

func (t *Tenant) deleteByID(tx *gorm.DB, table, index, column string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return tx.Exec("DELETE FROM "+t.index.using(table, index)+" WHERE tenant = ? AND "+column+" IN ?", t.key, ids).Error
}

// inOrder stops at the first step that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
