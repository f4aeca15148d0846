package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/weaver/weaver/host/wire"
	"github.com/weaver/weaver/sdk"
)

// Lease is the use of a plugin's process for one call. An upgrade waits for it.
type Lease struct {
	Endpoint wire.Endpoint
	// Conn is the connection to a plugin binary, for providers.
	Conn *grpc.ClientConn

	worker   *worker
	instance *Instance
	slots    *slots
	tenant   string
	// changed names the tools that an external server no longer declares as they were admitted.
	changed []string
	// answered says that the process proved itself in this call.
	answered, released bool
}

// postMortem is how long a broken call waits to learn why its process ended.
const postMortem = 250 * time.Millisecond

// Acquire lends a tenant a process of a plugin. It waits for a free slot, and for a process that is starting.
func (r *Registry) Acquire(ctx context.Context, plugin, tenant string) (*Lease, error) {
	known := r.Snapshot().Plugin(plugin)
	if known == nil {
		return nil, sdk.Errorf(sdk.PluginUnavailable, "%s%s is not installed: put that binary in one of the host's plugin folders.", BinaryPrefix, plugin)
	}
	if known.External {
		return known.family.acquireExternal(ctx, known, tenant)
	}
	return known.family.acquire(ctx, known, tenant)
}

func (f *family) acquire(ctx context.Context, known *Plugin, tenant string) (*Lease, error) {
	lease := &Lease{slots: f.slotsFor(tenant, known.Kind), tenant: tenant}
	if err := lease.slots.take(ctx, tenant); err != nil {
		return nil, err
	}
	for {
		changed, err := f.lend(lease, known)
		if lease.worker != nil {
			return lease, nil
		}
		if err == nil {
			select {
			case <-changed:
				continue
			case <-f.registry.life.Done():
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		lease.slots.give(tenant)
		return nil, err
	}
}

func (f *family) slotsFor(tenant string, kind sdk.Kind) *slots {
	f.registry.mu.Lock()
	defer f.registry.mu.Unlock()
	// The kind may be learnt, or change, after the first call.
	seat := string(kind) + " " + f.seat(tenant)
	// Only a configured limit is the process's. Under the default, one tenant's slow calls take no slot of another's.
	if f.options.MaxCalls == 0 {
		seat = string(kind) + " " + tenant
	}
	if f.slots[seat] == nil {
		limit := toolCalls
		if kind == sdk.KindProvider {
			limit = providerCalls
		}
		f.slots[seat] = newSlots(cmp.Or(f.options.MaxCalls, limit))
	}
	return f.slots[seat]
}

// lend fills in the lease, or returns what to wait for, or why waiting is of no use.
func (f *family) lend(lease *Lease, known *Plugin) (changed <-chan struct{}, err error) {
	r := f.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return nil, sdk.Errorf(sdk.PluginUnavailable, "The host is shutting down. Try again shortly.")
	}
	if f.dormant() && f.file.path != "" {
		f.wanted = true
		f.offer(nil)
	}
	if f.current == nil {
		if f.view.State == Starting {
			return f.changed, nil
		}
		return nil, sdk.Errorf(sdk.PluginUnavailable, "%s", f.view.Reason)
	}
	// A call that waited through an upgrade was not admitted for a process with more rights.
	if now := f.needsOf(f.current.manifest); known.Manifest.Name != "" && now.network && now != f.needsOf(known.Manifest) {
		return nil, sdk.Errorf(sdk.PluginUnavailable, "%s was replaced by one that asks for more while the call waited. Try again.", f.label())
	}
	w := f.workerFor(f.seat(lease.tenant))
	w.lastUsed = time.Now()
	switch {
	case w.instance == nil && w.failures >= crashLoopAfter:
		return nil, sdk.Errorf(sdk.PluginUnavailable, "%s", w.describe().Reason)
	case !w.instance.usable():
		return f.changed, nil
	}
	w.calls++
	lease.worker, lease.instance, lease.Conn, lease.Endpoint = w, w.instance, w.instance.conn, (*leased)(lease)
	return nil, nil
}

// workerFor returns a seat's worker. A tenant without one takes the process that has served nobody, or gets a new one.
func (f *family) workerFor(seat string) *worker {
	if f.workers[seat] == nil {
		if spare := f.workers[unassigned]; spare != nil {
			delete(f.workers, unassigned)
			spare.tenant, f.workers[seat] = seat, spare
		} else {
			f.hire(seat, nil)
		}
		f.registry.publish(f)
	}
	return f.workers[seat]
}

// Release ends the lease. Further calls do nothing.
func (l *Lease) Release() {
	w := l.worker
	w.family.registry.mu.Lock()
	defer w.family.registry.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	l.slots.give(l.tenant)
	w.calls, w.lastUsed = w.calls-1, time.Now()
	if l.answered && w.instance == l.instance {
		w.failures = 0
	}
	if w.retired {
		w.retire()
	}
}

// leased is a lease's endpoint. It tells the caller what became of a process that ended during the call.
type leased Lease

func (l *leased) Handle(ctx context.Context, request sdk.Request, host sdk.Host) (*sdk.RawResult, error) {
	if slices.Contains(l.changed, request.Tool) {
		return nil, sdk.Errorf(sdk.ToolDisabled, "Its server has changed or withdrawn the tool %s, so it waits for an admin again.", request.Tool)
	}
	result, err := l.instance.Handle(ctx, request, host)
	l.answered = err == nil
	if process := l.instance.Process; process != nil && errors.Is(err, sdk.PluginUnavailable) {
		select {
		case <-process.Done():
			err = sdk.Errorf(sdk.PluginUnavailable, "%s failed during the call: %v. It is being restarted; try again.", l.worker.family.label(), process.Err())
		case <-time.After(postMortem):
		}
	}
	return result, err
}
