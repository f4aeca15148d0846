// Package registry finds plugins, keeps them running, and lends them to callers.
//
// A family is all that goes by one plugin name. Its current release is the binary last accepted,
// with its manifest. A worker keeps one process of that release alive, for all tenants or for one.
package registry

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/sandbox"
)

// Options configure a registry.
type Options struct {
	Config config.Plugins
	// WorkDir is the registry's own folder, for copies of binaries and providers' files.
	WorkDir string
	// Log receives what plugins write, so it must redact.
	Log hclog.Logger
	// OnChange, if set, is told when a plugin appears, is upgraded, fails, recovers or goes.
	// Calls come in order on one goroutine, and may begin before New returns.
	OnChange func(Plugin)
	// External lists families that are not plugin binaries.
	External []External
}

// Registry is the host's set of plugins.
type Registry struct {
	options  Options
	launcher *launch.Launcher
	snapshot atomic.Pointer[Snapshot]

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	// scanning keeps an older listing of the folders from being acted on after a newer one.
	scanning sync.Mutex

	// mu guards what follows, and all families, releases and workers. It is never held while waiting.
	mu       sync.Mutex
	families map[string]*family
	news     []Plugin
	hasNews  chan struct{}
}

// New starts the plugins in the configured folders, and follows changes to them until Close.
func New(options Options) (*Registry, error) {
	var err error
	if options.WorkDir, err = filepath.Abs(options.WorkDir); err != nil {
		return nil, err
	}
	launcher, err := launch.Open(options.WorkDir, options.Log)
	if err != nil {
		return nil, fmt.Errorf("prepare the plugins' folder: %w", err)
	}
	if options.Config.Sandbox != config.SandboxOff && !sandbox.Available() {
		options.Log.Warn("this system cannot fully confine plugins", "open", new(sandbox.Policy).Status().Open)
	}
	r := &Registry{options: options, launcher: launcher, families: map[string]*family{}, hasNews: make(chan struct{}, 1)}
	r.life, r.end = context.WithCancel(context.Background())
	r.running.Go(r.announce)
	r.discover()
	return r, nil
}

// Snapshot returns the plugins as they are now. It never waits.
func (r *Registry) Snapshot() *Snapshot { return r.snapshot.Load() }

// Close stops every plugin, without waiting for calls.
func (r *Registry) Close() error {
	r.mu.Lock()
	r.end()
	r.mu.Unlock()
	r.running.Wait()
	return r.launcher.Close()
}

// publish makes a family's state visible, and wakes the callers who wait for it.
func (r *Registry) publish(f *family) {
	before := f.view
	f.view = f.describe()
	if r.families[f.name] == f {
		r.snapshot.Store(newSnapshot(r.families))
	}
	close(f.changed)
	f.changed = make(chan struct{})

	if before != nil && f.view.State != Starting && headlineOf(before) != headlineOf(f.view) {
		r.news = append(r.news, *f.view)
		select {
		case r.hasNews <- struct{}{}:
		default:
		}
	}
}

// headline is the part of a plugin's state whose change is news. Going idle and waking are not.
type headline struct {
	reason, sha256, tools string
	restarts              int
}

func headlineOf(p *Plugin) headline {
	h := headline{reason: p.Reason, sha256: p.SHA256, restarts: p.Restarts}
	for _, tool := range p.Tools {
		h.tools += tool.Name + tool.Digest
	}
	return h
}

func (r *Registry) announce() {
	for {
		select {
		case <-r.life.Done():
			return
		case <-r.hasNews:
		}
		r.mu.Lock()
		news := r.news
		r.news = nil
		r.mu.Unlock()
		for _, plugin := range news {
			if plugin.Reason == "" {
				r.options.Log.Debug("plugin changed", "plugin", plugin.Name, "state", plugin.State, "version", plugin.Manifest.Version)
			} else {
				r.options.Log.Warn(plugin.Reason, "plugin", plugin.Name, "state", plugin.State)
			}
			if r.options.OnChange != nil {
				r.options.OnChange(plugin)
			}
		}
	}
}
