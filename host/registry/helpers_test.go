package registry_test

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

type (
	behaviour = registrytest.Behaviour
	act       = registrytest.Act
	outcome   = registrytest.Outcome
)

// shared is the name of a built-in plugin, so that one process serves all tenants.
const shared = "runtime"

// host is a registry on a folder of its own. Adjust options, install plugins, then start it.
type host struct {
	*registry.Registry
	t       testing.TB
	dir     string
	options registry.Options

	mu   sync.Mutex
	log  bytes.Buffer
	news []registry.Plugin
}

func newHost(t testing.TB) *host {
	h := &host{t: t, dir: t.TempDir()}
	h.options = registry.Options{
		Config: config.Default().Plugins, WorkDir: t.TempDir(),
		Log: hclog.New(&hclog.LoggerOptions{Output: &h.log, Mutex: &h.mu}),
		OnChange: func(p registry.Plugin) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.news = append(h.news, p)
		},
	}
	h.options.Config.Dirs, h.options.Config.Options = []string{h.dir}, map[string]config.PluginOptions{}
	return h
}

// hostWith starts a host with one plugin, and waits until that can serve.
func hostWith(t testing.TB, name string, b behaviour, options config.PluginOptions) *host {
	h := newHost(t)
	h.options.Config.Options[name] = options
	h.install(name, b)
	h.start()
	h.awaitServing(name)
	return h
}

func (h *host) start() {
	h.t.Helper()
	var err error
	if h.Registry, err = registry.New(h.options); err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() {
		check(h.t, h.Close())
		if h.t.Failed() {
			h.t.Logf("log:\n%.4000s", h.logged())
		}
	})
}

func (h *host) install(name string, b behaviour) string {
	h.t.Helper()
	return registrytest.Install(h.t, h.dir, name, b)
}

func (h *host) logged() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.String()
}

func (h *host) await(name, what string, holds func(*registry.Plugin) bool) (p *registry.Plugin) {
	h.t.Helper()
	defer func() {
		if h.t.Failed() && p != nil {
			h.t.Logf("%s is %s: %s", name, p.State, p.Reason)
		}
	}()
	registrytest.Eventually(h.t, name+" "+what, func() bool {
		p = h.Snapshot().Plugin(name)
		return p != nil && holds(p)
	})
	return p
}

func (h *host) awaitServing(name string) *registry.Plugin {
	h.t.Helper()
	return h.await(name, "serves", func(p *registry.Plugin) bool { return p.Unavailable() == "" })
}

func (h *host) awaitReason(name, part string) *registry.Plugin {
	h.t.Helper()
	return h.await(name, "says "+part, func(p *registry.Plugin) bool { return strings.Contains(p.Reason, part) })
}

func (h *host) awaitVersion(name, version string) {
	h.t.Helper()
	h.await(name, "has version "+version, func(p *registry.Plugin) bool { return p.Manifest.Version == version })
}

// noServices is a host whose only service is progress.
type noServices struct {
	sdk.Host
	progress func()
}

func (s noServices) Progress(context.Context, string) error {
	s.progress()
	return nil
}

func (h *host) call(ctx context.Context, plugin, tenant string, a act, progress func()) (out outcome, err error) {
	lease, err := h.Acquire(ctx, plugin, tenant)
	if err != nil {
		return out, err
	}
	defer lease.Release()
	arguments, _ := jsontree.Encode(a)
	result, err := lease.Endpoint.Handle(ctx, sdk.Request{Tool: plugin + ".do", Arguments: arguments}, noServices{progress: progress})
	if err != nil {
		return out, err
	}
	return out, jsontree.Decode(result.Items[0], &out)
}

func (h *host) try(plugin string, a act) (outcome, error) {
	return h.call(h.t.Context(), plugin, "acme", a, nil)
}

func (h *host) do(plugin string, a act) outcome {
	h.t.Helper()
	out, err := h.try(plugin, a)
	check(h.t, err)
	return out
}

// hold starts a call that runs until it is cancelled, and returns once the plugin has it.
func (h *host) hold(plugin, tenant string) (cancel func() error) {
	h.t.Helper()
	ctx, stop := context.WithCancel(h.t.Context())
	arrived, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := h.call(ctx, plugin, tenant, act{Do: "wait"}, func() { close(arrived) })
		ended <- err
	}()
	select {
	case <-arrived:
	case err := <-ended:
		h.t.Fatalf("the call ended early: %v", err)
	}
	return func() error {
		stop()
		return <-ended
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// alive reports whether a process runs. One that only waits to be collected does not.
func alive(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func awaitEnd(t testing.TB, pid int) {
	t.Helper()
	registrytest.Eventually(t, "the process has ended", func() bool { return !alive(pid) })
}

// signal sends a signal to a plugin's process, never to a group.
func signal(t testing.TB, pid int, which syscall.Signal) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("%d is not a plugin's pid", pid)
	}
	check(t, syscall.Kill(pid, which))
}
