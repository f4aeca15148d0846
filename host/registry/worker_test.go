package registry_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
)

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	before := h.do(shared, act{}).PID
	if _, err := h.try(shared, act{Do: "panic"}); !errors.Is(err, sdk.Internal) {
		t.Errorf("got %v", err)
	}
	if after := h.do(shared, act{}).PID; after != before {
		t.Error("the process was replaced")
	}
	registrytest.Eventually(t, "the log has the stack", func() bool { return strings.Contains(h.logged(), "misfit/acts.go") })
}

func TestACrashedPluginServesTheNextCall(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	// More crashes than make a loop, but with an answer between them.
	const crashes = 6
	for range crashes {
		if _, err := h.try(shared, act{Do: "crash"}); !errors.Is(err, sdk.PluginUnavailable) {
			t.Fatalf("got %v", err)
		}
		h.do(shared, act{})
	}
	if p := h.Snapshot().Plugin(shared); p.Restarts != crashes || p.State != registry.Running || !strings.Contains(p.LastFailure, "exit status 2") {
		t.Errorf("%s after %d restarts: %s", p.State, p.Restarts, p.LastFailure)
	}
}

func TestACrashLoopHarmsOnlyItsTenant(t *testing.T) {
	t.Parallel()
	h := hostWith(t, "shop", behaviour{}, config.PluginOptions{})
	other, err := h.call(t.Context(), "shop", "other", act{}, nil)
	check(t, err)
	registrytest.Eventually(t, "calls are refused at once", func() bool {
		_, err := h.try("shop", act{Do: "crash"})
		return errors.Is(err, sdk.PluginUnavailable) && strings.Contains(err.Error(), "keeps crashing")
	})
	p := h.Snapshot().Plugin("shop")
	if p.ProcessOf("acme").State != registry.CrashLoop || p.UnavailableTo("acme") == "" || p.UnavailableTo("other") != "" || len(p.Tools) != 1 {
		t.Errorf("got %+v", p.Processes)
	}
	if again, err := h.call(t.Context(), "shop", "other", act{}, nil); err != nil || again.PID != other.PID {
		t.Errorf("the other tenant got %+v, %v", again, err)
	}
	h.await("shop", "is tried again", func(p *registry.Plugin) bool { return p.UnavailableTo("acme") == "" })
	h.do("shop", act{})
}

func TestAFrozenPluginIsReplaced(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.options.Config.HealthTimeout = time.Second
	h.install(shared, behaviour{})
	h.start()
	frozen := h.do(shared, act{}).PID
	signal(t, frozen, syscall.SIGSTOP)
	if _, err := h.try(shared, act{Do: "sleep", To: "60000"}); !errors.Is(err, sdk.PluginUnavailable) {
		t.Errorf("got %v", err)
	}
	awaitEnd(t, frozen)
	h.do(shared, act{})
	if failure := h.Snapshot().Plugin(shared).LastFailure; !strings.Contains(failure, "health check") {
		t.Errorf("got %q", failure)
	}
}

func TestClosingDoesNotWaitForAFrozenPlugin(t *testing.T) {
	t.Parallel()
	var frozen int
	t.Cleanup(func() {
		if alive(frozen) {
			t.Error("the plugin outlived the registry")
		}
	})
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	frozen = h.do(shared, act{}).PID
	signal(t, frozen, syscall.SIGSTOP)
}

func TestCancellationReachesThePlugin(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	if err := h.hold(shared, "acme")(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	registrytest.Eventually(t, "the handler has seen it", func() bool { return h.do(shared, act{Do: "cancellations"}).Output == "1" })
}

func TestALogFloodIsBounded(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	const lines = 5000
	h.do(shared, act{Do: "flood", To: strconv.Itoa(lines)})
	registrytest.Eventually(t, "the log says so", func() bool {
		h.do(shared, act{Do: "log", To: "[WARN] calm \x1b[2J again"})
		return strings.Contains(h.logged(), "logs too much") && strings.Contains(h.logged(), "[WARN]  runtime: [WARN] calm  [2J again")
	})
	if logged := strings.Count(h.logged(), "noise\n"); logged > lines/2 {
		t.Errorf("%d of %d lines were logged", logged, 2*lines)
	}
}

func TestMemoryIsLimited(t *testing.T) {
	t.Parallel()
	if !launch.LimitsMemory {
		t.Skip("this system has no memory limit")
	}
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{MaxMemoryMB: 150})
	if _, err := h.try(shared, act{Do: "hoard", To: "200"}); !errors.Is(err, sdk.PluginUnavailable) {
		t.Errorf("got %v", err)
	}
	h.do(shared, act{})
	if failure := h.Snapshot().Plugin(shared).LastFailure; !strings.Contains(failure, "memory limit of 150 MB") {
		t.Errorf("got %q", failure)
	}
}

func TestMessagesAreLimited(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{MaxMessageMB: 1})
	if _, err := h.try(shared, act{Do: "bloat", To: "2"}); !errors.Is(err, sdk.TooLarge) {
		t.Errorf("got %v", err)
	}
	// gRPC's own default would refuse more than 4 MB.
	if out := h.do(shared, act{Do: "size", To: strings.Repeat("x", 5<<20)}); out.Output != strconv.Itoa(5<<20) {
		t.Errorf("got %+v", out)
	}
}

func TestConcurrentCallsAreLimited(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{MaxCalls: 2})
	first, second := h.hold(shared, "acme"), h.hold(shared, "other")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := h.Acquire(ctx, shared, "acme"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a third call got %v", err)
	}
	_ = first()
	h.do(shared, act{})
	_ = second()
}

func TestVendorsPluginsRunOneProcessPerTenant(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.options.Config.HealthTimeout, h.options.Config.IdleTimeout = 2*time.Second, time.Millisecond
	h.install("shop", behaviour{})
	h.install(shared, behaviour{})
	h.start()
	h.awaitServing("shop")
	first, second := h.hold("shop", "acme"), h.hold("shop", "other")
	p := h.Snapshot().Plugin("shop")
	acme, other := p.ProcessOf("acme").PID, p.ProcessOf("other").PID
	if acme == other || h.do("shop", act{}).PID != acme {
		t.Fatalf("got %+v", p.Processes)
	}
	_ = first()
	awaitEnd(t, acme)
	if !alive(other) {
		t.Error("a busy process was stopped as idle")
	}
	_ = second()
	h.do("shop", act{})
	if p := h.Snapshot().Plugin(shared); len(p.Processes) != 1 || p.State != registry.Running {
		t.Errorf("the built-in plugin is %s with %+v", p.State, p.Processes)
	}
}

func BenchmarkStartFourPlugins(b *testing.B) {
	h := newHost(b)
	for _, name := range []string{"activities", "workflows", "proposals", "runtime"} {
		h.install(name, behaviour{})
	}
	for b.Loop() {
		r, err := registry.New(h.options)
		check(b, err)
		b.StopTimer()
		if reason := r.Snapshot().Plugin(shared).Unavailable(); reason != "" {
			b.Fatal(reason)
		}
		check(b, r.Close())
		b.StartTimer()
	}
}
