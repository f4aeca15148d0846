package index

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/store"
)

const (
	// An audit lists every run, so audits are auditIntervals intervals apart, and one more for each runsPerInterval runs.
	auditIntervals  = 10
	runsPerInterval = 50
	// abandonedAfter is how long the rows of a tenant that no host serves are kept.
	abandonedAfter = 30 * 24 * time.Hour
)

// keepHouse removes what no scan reports: rows of earlier identities, and runs that were deleted from a server.
func (t *Tenant) keepHouse(ctx context.Context) {
	for {
		if err := cmp.Or(t.purgeOthers(ctx), t.auditIfDue(ctx)); err != nil && ctx.Err() == nil {
			t.options.Log.Debug("the index's housekeeping failed and will be repeated", "error", err)
		}
		if !pause(ctx, t.rest(auditIntervals*t.options.Interval), nil) {
			return
		}
	}
}

// purgeOthers deletes the rows of this tenant's other identities, unless a host still syncs them, and those of abandoned tenants.
func (t *Tenant) purgeOthers(ctx context.Context) error {
	var keys []int64
	now, longAgo := time.Now().UnixNano(), time.Now().Add(-abandonedAfter).UnixNano()
	err := t.index.read(ctx, func(db *gorm.DB) error {
		return db.Raw(`SELECT tenant FROM index_tenants WHERE tenant <> ? AND lease_until < ? AND (name = ? OR
			lease_until < ? AND definitions_at < ? AND instances_at < ?)`, t.key, now, t.name, longAgo, longAgo, longAgo).Scan(&keys).Error
	})
	for _, key := range keys {
		err = cmp.Or(err, t.index.purge(ctx, key))
	}
	return err
}

// purge deletes a tenant in short transactions. It first marks the rows as unusable, in case that identity returns.
func (x *Index) purge(ctx context.Context, key int64) error {
	exec := func(statement string, args ...any) (rows int64, err error) {
		err = x.write(ctx, func(tx *gorm.DB) error {
			result := tx.Exec(statement, args...)
			rows = result.RowsAffected
			return result.Error
		})
		return rows, err
	}
	if _, err := exec("UPDATE index_tenants SET edition = ? WHERE tenant = ?", halfPurged, key); err != nil {
		return err
	}
	for _, table := range tenantTables {
		statement := fmt.Sprintf("DELETE FROM %[1]s WHERE (tenant, %[2]s) IN (SELECT tenant, %[2]s FROM %[1]s WHERE tenant = ? LIMIT %[3]d)",
			table.name, table.key, runsPerWrite)
		for rows := int64(runsPerWrite); rows == runsPerWrite; {
			var err error
			if rows, err = exec(statement, key); err != nil {
				return err
			}
		}
	}
	if _, err := exec("DELETE FROM index_tenants WHERE tenant = ?", key); err != nil || x.postgres {
		return err
	}
	return x.use(ctx, func(pools *store.Pools) error { // The write-ahead log still holds the old pages.
		return pools.Writer.WithContext(ctx).Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error
	})
}

// halfPurged, as a tenant's edition, marks rows that no longer agree with each other.
const halfPurged = -1

// finishPurge completes the deletion of this identity's rows, if one was cut short before the identity came back.
func (t *Tenant) finishPurge(ctx context.Context) error {
	s, err := t.loadState(ctx)
	if err != nil || s.Edition != halfPurged {
		return err
	}
	return t.index.purge(ctx, t.key)
}
