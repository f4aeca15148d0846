package registry

import (
	"context"
	"time"
)

const (
	// crashLoopAfter failures in a row, callers no longer wait for a restart.
	crashLoopAfter = 5
	// The first restart is at once; the pauses before later ones double.
	secondRestart = 100 * time.Millisecond
	lastRestart   = 30 * time.Second
	// stableAfter this long, or a call answered, a process's failure is no longer one of a row.
	stableAfter = 10 * time.Second
)

// worker keeps one process of a release alive. Its fields need the registry's lock.
type worker struct {
	family  *family
	release *release
	tenant  string

	// instance is nil between processes.
	instance *Instance
	calls    int
	lastUsed time.Time
	// heardAt is when an external server last listed its tools.
	heardAt  time.Time
	failures int
	cause    error

	retired bool
	// dismiss ends the worker and its process.
	dismiss context.CancelFunc
}

// hire adds a worker for the current release. It starts a process unless it is given one.
func (f *family) hire(tenant string, instance *Instance) {
	w := &worker{family: f, release: f.current, tenant: tenant, instance: instance, lastUsed: time.Now()}
	ctx, dismiss := context.WithCancel(f.registry.life)
	w.dismiss, f.workers[tenant] = dismiss, w
	w.release.users++
	f.registry.running.Go(func() { w.run(ctx, instance) })
}

// retire takes the worker out of service. It ends when its last call does.
func (w *worker) retire() {
	if !w.retired {
		w.retired = true
		delete(w.family.workers, w.tenant)
	}
	if w.calls == 0 {
		w.dismiss()
	}
}

func (w *worker) describe() Process {
	p := Process{Tenant: w.tenant, State: Running}
	switch {
	case w.instance != nil:
		if w.instance.Process != nil {
			p.PID = w.instance.Process.PID
		}
	case w.cause == nil:
		p.State = Idle
	case w.failures < crashLoopAfter:
		p.State, p.Reason = Restarting, sentence("%s is restarting, because %v", w.family.label(), w.cause)
	default:
		p.State, p.Reason = CrashLoop, sentence("%s keeps crashing, and is tried again after a pause. The last time, %v", w.family.label(), w.cause)
	}
	return p
}

// update changes the worker under the lock and publishes the outcome.
func (w *worker) update(change func()) {
	r := w.family.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	if r.life.Err() == nil {
		r.publish(w.family)
	}
}

func (w *worker) run(ctx context.Context, instance *Instance) {
	defer w.update(w.release.drop)
	for ; ; instance = nil {
		var err error
		if instance == nil {
			instance, err = w.start(ctx)
		}
		began := time.Now()
		if err == nil {
			err = w.watch(ctx, instance)
		}
		var pause time.Duration
		if ctx.Err() == nil {
			w.update(func() { pause = w.failed(err, time.Since(began)) })
		}
		if instance != nil {
			instance.Stop()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			w.retireIfIdle()
		}
		if ctx.Err() != nil {
			return
		}
	}
}

func (w *worker) start(ctx context.Context) (*Instance, error) {
	f := w.family
	ctx, cancel := context.WithTimeout(ctx, f.registry.options.Config.StartTimeout)
	defer cancel()
	f.registry.mu.Lock()
	tenant := w.tenant
	f.registry.mu.Unlock()
	instance, err := f.start(ctx, w.release, f.needsOf(w.release.manifest), tenant)
	if err != nil {
		return nil, err
	}
	w.update(func() { w.instance = instance })
	return instance, nil
}

// failed records the loss of a process, and returns the pause before the next.
func (w *worker) failed(cause error, lived time.Duration) time.Duration {
	if lived > stableAfter {
		w.failures = 0
	}
	w.instance, w.cause = nil, cause
	w.failures++
	if w.retired {
		w.dismiss()
	} else {
		w.family.restarts++
		w.family.lastFailure = sentence("%s was restarted, because %v", w.family.label(), cause)
	}
	if w.failures == 1 {
		return 0
	}
	return min(secondRestart<<min(w.failures-2, 16), lastRestart)
}

// watch returns when the process has ended or is unwell, or the worker is dismissed.
func (w *worker) watch(ctx context.Context, instance *Instance) error {
	timeout := w.family.registry.options.Config.HealthTimeout
	ticker := time.NewTicker(timeout / 2)
	defer ticker.Stop()
	var ended <-chan struct{}
	if instance.Process != nil {
		ended = instance.Process.Done()
	}
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ended:
			return instance.Process.Err()
		case <-instance.trusted.Done():
			err = context.Cause(instance.trusted)
		case <-ticker.C:
			w.retireIfIdle()
			err = w.check(ctx, instance, timeout)
		}
		switch {
		case err == nil:
		case instance.Process == nil || ctx.Err() != nil:
			return err
		default:
			instance.Process.Kill(err)
			return instance.Process.Err()
		}
	}
}

func (w *worker) check(ctx context.Context, instance *Instance, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	f := w.family
	if err := instance.Ping(ctx); err != nil || f.external == nil {
		return err
	}
	return w.checkExternal(ctx, instance)
}

func (w *worker) retireIfIdle() {
	r := w.family.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if !w.family.builtIn() && !w.retired && w.calls == 0 && time.Since(w.lastUsed) > r.options.Config.IdleTimeout {
		w.retire()
		r.publish(w.family)
	}
}
