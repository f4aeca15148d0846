package registry

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/sdk"
)

// External is a family that is not a plugin binary. It is supervised like one, and each health
// check and call also asks what it declares, since that can change while it runs.
type External struct {
	// Name must not be that of a built-in plugin. Its options are those of a plugin of that name.
	Name string
	// Tenants, unless nil, are the only ones that know of it. Each tenant has its own instance, started on demand.
	Tenants []string
	// Start makes an instance; ctx bounds only the start. The spec has the operator's limits and grants, and no program.
	Start func(ctx context.Context, launcher *launch.Launcher, spec launch.Spec) (*Instance, error)
}

// acquireExternal lends an instance that has just said what it declares. Since the call itself
// has not been sent by then, an instance whose session has lapsed can be replaced unnoticed.
func (f *family) acquireExternal(ctx context.Context, known *Plugin, tenant string) (*Lease, error) {
	for retried := false; ; retried = true {
		lease, err := f.acquire(ctx, known, tenant)
		if err != nil {
			return nil, err
		}
		if lease.changed, err = lease.worker.changedTools(ctx, lease.instance); err == nil {
			return lease, nil
		}
		lease.Release()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		lease.instance.condemn(err)
		if retried {
			return nil, sdk.Errorf(sdk.PluginUnavailable, "%s", sentence("%s cannot be used: %v", f.label(), err))
		}
	}
}

// remoteCheckPause, times the health timeout, is how often a server that runs elsewhere is checked.
const remoteCheckPause = 6

// checkExternal is an external server's health check. It spares the rate limit of one that runs
// elsewhere, and lets a busy one finish, since many answer one request at a time.
func (w *worker) checkExternal(ctx context.Context, instance *Instance) error {
	r := w.family.registry
	r.mu.Lock()
	silence, busy := time.Since(w.heardAt), w.calls > 0
	r.mu.Unlock()
	if config := r.options.Config; busy && silence < config.Timeout || instance.Process == nil && silence < remoteCheckPause*config.HealthTimeout {
		return nil
	}
	_, err := w.changedTools(ctx, instance)
	return err
}

// changedTools names the tools that an external server no longer declares as its release has them.
// Any difference starts a new release.
func (w *worker) changedTools(ctx context.Context, instance *Instance) (changed []string, err error) {
	manifest, err := instance.Describe(ctx)
	switch {
	case errors.Is(err, sdk.PluginUnavailable):
		return nil, err
	case err != nil && ctx.Err() != nil:
		return nil, errors.New("it did not list its tools in time")
	}
	for _, tool := range w.release.tools {
		same := func(now sdk.ToolSpec) bool {
			return now.Name == tool.Name && digestOf(now) == tool.Digest
		}
		if err != nil || !slices.ContainsFunc(manifest.Tools, same) {
			changed = append(changed, tool.Name)
		}
	}
	f := w.family
	f.registry.mu.Lock()
	defer f.registry.mu.Unlock()
	w.heardAt = time.Now()
	// After a refusal, installing is already being repeated.
	if differs := len(changed) > 0 || len(manifest.Tools) != len(w.release.tools); differs && !w.retired && f.refusal == nil && isClosed(f.tried) {
		f.offer(nil)
	}
	return changed, nil
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
