package index

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

const (
	// leaseTerm is how long a host that died keeps the others from syncing.
	leaseTerm = 8 * time.Second
	// longestBackoff bounds, in intervals, the pause after failures.
	longestBackoff = 4
	// idleLook is the pause for a source that reports its changes, which only the history window needs.
	idleLook = time.Minute
)

// follower is the state of the loop that syncs one kind of data.
type follower struct {
	data    source.Data
	wake    source.Signal
	settled chan struct{} // closed once the first sync has finished or failed
	settle  func()
	failing atomic.Bool
	// incomplete says that the last complete round had to pass over an item that the source would not give.
	incomplete atomic.Bool
}

func newFollower(data source.Data) *follower {
	f := &follower{data: data, wake: make(source.Signal, 1), settled: make(chan struct{})}
	f.settle = sync.OnceFunc(func() { close(f.settled) })
	return f
}

func (f *follower) waitSettled(ctx context.Context) error {
	select {
	case <-f.settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run keeps the index current until ctx ends. Of the hosts that share a PostgreSQL database,
// the one that holds the tenant's lease syncs, and the others stand by.
func (t *Tenant) Run(ctx context.Context) {
	if !t.index.postgres {
		t.lead(ctx)
		return
	}
	defer t.releaseLease(ctx)
	for ctx.Err() == nil {
		if t.takeLease(ctx) {
			t.leadWhileLeased(ctx)
			continue
		}
		t.standBy(ctx)
		pause(ctx, min(t.options.Interval, time.Second), nil)
	}
}

func (t *Tenant) leadWhileLeased(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	var leading sync.WaitGroup
	leading.Go(func() { t.lead(ctx) })
	for held := true; held; {
		held = pause(ctx, leaseTerm/4, nil) && t.takeLease(ctx)
	}
	stop()
	leading.Wait()
}

// takeLease takes or renews the lease. It goes by the database's clock, which all hosts share.
func (t *Tenant) takeLease(ctx context.Context) (held bool) {
	err := t.write(ctx, func(tx *gorm.DB) error {
		result := tx.Exec(`UPDATE index_tenants SET holder = ?, lease_until = `+postgresNow+` + ?
			WHERE tenant = ? AND (holder IN (?, '') OR lease_until < `+postgresNow+`)`, t.holder, int64(leaseTerm), t.key, t.holder)
		held = result.RowsAffected == 1
		return result.Error
	})
	if err != nil {
		t.reportAll(ctx, err)
	}
	return held && err == nil
}

const postgresNow = `(extract(epoch FROM clock_timestamp()) * 1e9)::bigint`

func (t *Tenant) releaseLease(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	err := t.index.write(ctx, func(tx *gorm.DB) error {
		return tx.Exec(`UPDATE index_tenants SET lease_until = `+postgresNow+` WHERE tenant = ? AND holder = ?`, t.key, t.holder).Error
	})
	if err != nil {
		t.options.Log.Debug("the index lease is left to expire", "error", err)
	}
}

// standBy takes the leader's progress for this host's own.
func (t *Tenant) standBy(ctx context.Context) {
	s, err := t.loadState(ctx)
	if err != nil {
		return
	}
	for f, syncedAt := range map[*follower]int64{t.definitions: s.DefinitionsAt, t.instances: s.InstancesAt} {
		f.failing.Store(false)
		f.incomplete.Store(false)
		if syncedAt != 0 || t.src.Status().Err(f.data) != nil {
			f.settle()
		}
	}
}

// lead syncs until ctx ends. Each job has a loop of its own, so that none holds up the search for new faults.
func (t *Tenant) lead(ctx context.Context) {
	for err := t.finishPurge(ctx); err != nil; err = t.finishPurge(ctx) {
		t.reportAll(ctx, err)
		if !pause(ctx, t.options.Interval, nil) {
			return
		}
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	definitions, instances := &definitionSync{Tenant: t}, &instanceSync{Tenant: t}
	loops.Go(func() { t.follow(ctx, t.definitions, definitions.round) })
	loops.Go(func() {
		// Reading the definitions first spares a request for each version that a run names.
		if t.state.Load().DefinitionsAt == 0 && t.definitions.waitSettled(ctx) != nil {
			return
		}
		t.follow(ctx, t.instances, instances.round)
	})
	loops.Go(func() { t.keepHouse(ctx) })
	for {
		select {
		case <-t.src.Changed():
			t.definitions.wake.Raise()
			t.instances.wake.Raise()
		case <-ctx.Done():
			return
		}
	}
}

// follow repeats a round of syncing. A round says how long to pause after it; zero means that it has more to do.
func (t *Tenant) follow(ctx context.Context, f *follower, round func(context.Context) (time.Duration, error)) {
	backoff := t.firstRetry()
	for {
		wait, err := round(ctx)
		if err != nil || wait > 0 {
			t.report(ctx, f, err)
		}
		if err == nil {
			backoff = t.firstRetry()
		} else {
			wait, backoff = backoff, min(2*backoff, longestBackoff*t.options.Interval)
		}
		if !pause(ctx, wait, f.wake) {
			return
		}
	}
}

func (t *Tenant) firstRetry() time.Duration { return min(t.options.Interval, DefaultInterval) / 4 }

// report records the end of a sync, and logs the first failure of a series and the recovery.
func (t *Tenant) report(ctx context.Context, f *follower, err error) {
	if ctx.Err() != nil {
		return
	}
	failing := err != nil && !t.isAbsent(f.data, err)
	switch was := f.failing.Swap(failing); {
	case failing && !was:
		t.options.Log.Warn("the index cannot sync and keeps trying", "data", f.data, "error", err)
	case was && !failing:
		t.options.Log.Info("the index syncs again", "data", f.data)
	}
	f.settle()
}

// reportGaps records whether a complete round passed over any item, and logs the first round of a series that did.
func (t *Tenant) reportGaps(f *follower, items int) {
	if was := f.incomplete.Swap(items > 0); items > 0 && !was {
		t.options.Log.Warn("the index lacks items that the source would not give; the debug log names them", "data", f.data, "items", items)
	}
}

func (t *Tenant) reportAll(ctx context.Context, err error) {
	t.report(ctx, t.definitions, err)
	t.report(ctx, t.instances, err)
}

// isAbsent reports whether err only says that a folder holds no such data.
func (t *Tenant) isAbsent(data source.Data, err error) bool {
	status := t.src.Status()
	return status.Local && status.Err(data) != nil && errors.Is(err, sdk.SourceUnavailable)
}

// rest is the pause after a complete round.
func (t *Tenant) rest(atLeast time.Duration) time.Duration {
	if t.src.Status().Local {
		return idleLook
	}
	return max(t.options.Interval, atLeast)
}

// pause waits for d or a wake-up, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
