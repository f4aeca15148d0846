package registry_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
)

func TestBuiltInFamiliesNameTheirMissingBinaries(t *testing.T) {
	h := newHost(t)
	h.start()
	var names []string
	for _, p := range h.Snapshot().Plugins {
		names = append(names, p.Name)
		_, err := h.Acquire(t.Context(), p.Name, "acme")
		if p.State != registry.Missing || !strings.Contains(p.Unavailable(), "weaver-plugin-"+p.Name) || !errors.Is(err, sdk.PluginUnavailable) {
			t.Errorf("%s is %s: %q, %v", p.Name, p.State, p.Unavailable(), err)
		}
	}
	if want := []string{"activities", "proposals", "runtime", "workflows"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestBinariesComeAndGoWhileTheHostRuns(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.start()
	for _, ignored := range []string{"shop.sha256", "shop~", "shop.tmp"} {
		check(t, os.WriteFile(filepath.Join(h.dir, "weaver-plugin-"+ignored), nil, 0o755))
	}
	vendor, builtIn := h.install("shop", behaviour{}), h.install(shared, behaviour{})
	h.awaitServing("shop")
	h.awaitServing(shared)
	pids := []int{h.do("shop", act{}).PID, h.do(shared, act{}).PID}
	if s := h.Snapshot(); len(s.Plugins) != 5 || s.Tool("shop.do").Plugin != s.Plugin("shop") {
		t.Fatalf("%d plugins, and the tool %+v", len(s.Plugins), s.Tool("shop.do"))
	}

	check(t, errors.Join(os.Remove(vendor), os.Remove(builtIn)))
	h.awaitReason(shared, "weaver-plugin-runtime is not installed")
	for _, pid := range pids {
		awaitEnd(t, pid)
	}
	if s := h.Snapshot(); s.Plugin("shop") != nil || s.Tool("shop.do") != nil {
		t.Error("the removed plugin is still listed")
	}
	registrytest.Eventually(t, "both changes are announced", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		var states []registry.State
		for _, p := range h.news {
			if p.Name == "shop" {
				states = append(states, p.State)
			}
		}
		return slices.Equal(states, []registry.State{registry.Running, registry.Missing})
	})
}

func TestUpgradesLoseNoCall(t *testing.T) {
	t.Parallel()
	// Half of the callers use a shared process, and half use their tenants' own.
	const upgrades, callers = 20, 32
	h := hostWith(t, shared, behaviour{Version: "0"}, config.PluginOptions{})
	h.install("shop", behaviour{Version: "0"})
	h.awaitServing("shop")

	var done atomic.Bool
	var calling sync.WaitGroup
	var pids sync.Map
	defer calling.Wait()
	defer done.Store(true)
	for i := range callers {
		plugin := []string{shared, "shop"}[i%2]
		calling.Go(func() {
			for latest := 0; !done.Load(); {
				out, err := h.try(plugin, act{Do: "sleep", To: "60"})
				version, _ := strconv.Atoi(out.Version)
				if err != nil || version < latest {
					t.Errorf("after version %d of %s: %+v, %v", latest, plugin, out, err)
					return
				}
				latest = version
				pids.Store(out.PID, true)
			}
		})
	}
	for version := 1; version <= upgrades; version++ {
		plugin := []string{shared, "shop"}[version%2]
		h.install(plugin, behaviour{Version: strconv.Itoa(version)})
		h.awaitVersion(plugin, strconv.Itoa(version))
	}
	done.Store(true)
	calling.Wait()

	current := []int{h.do(shared, act{}).PID, h.do("shop", act{}).PID}
	pids.Range(func(pid, _ any) bool {
		if !slices.Contains(current, pid.(int)) {
			awaitEnd(t, pid.(int))
		}
		return true
	})
	registrytest.Eventually(t, "only the current copies are left", func() bool {
		copies, _ := filepath.Glob(filepath.Join(h.options.WorkDir, "run-*", "bin-*"))
		return len(copies) == 2
	})
	if restarts := h.Snapshot().Plugin(shared).Restarts; restarts != 0 {
		t.Errorf("upgrades counted as %d restarts", restarts)
	}
}

func TestAnUpgradeDrainsTheOldProcess(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{Version: "old"}, config.PluginOptions{})
	old := h.do(shared, act{}).PID
	cancel := h.hold(shared, "acme")
	h.install(shared, behaviour{Version: "new"})
	h.awaitVersion(shared, "new")
	if got := h.do(shared, act{}).Version; got != "new" || !alive(old) {
		t.Errorf("new calls reach version %q; the old process lives: %t", got, alive(old))
	}
	if err := cancel(); !errors.Is(err, context.Canceled) {
		t.Errorf("the old call ended with %v", err)
	}
	awaitEnd(t, old)
}

func TestABadUpgradeLeavesTheOldOneServing(t *testing.T) {
	t.Parallel()
	h := hostWith(t, shared, behaviour{Version: "old"}, config.PluginOptions{})
	path := filepath.Join(h.dir, "weaver-plugin-"+shared)
	whole := registrytest.Binary(t, behaviour{Version: "new"})
	expect := func(reason string) {
		t.Helper()
		if p := h.awaitReason(shared, reason); p.Unavailable() != "" || h.do(shared, act{}).Version != "old" {
			t.Fatalf("the old version does not serve: %s", p.Reason)
		}
	}
	h.install(shared, behaviour{Start: "exit"})
	expect("the licence has expired")
	check(t, os.WriteFile(path, []byte("not a program"), 0o755))
	expect("exec format error")
	check(t, os.WriteFile(path, whole[:len(whole)/2], 0o755))
	expect("partly copied")

	// A restart runs the bytes that were checked, whatever is in the folder now.
	signal(t, h.do(shared, act{}).PID, syscall.SIGKILL)
	h.await(shared, "restarts", func(p *registry.Plugin) bool { return p.Restarts == 1 })
	expect("partly copied")

	check(t, os.WriteFile(path, whole, 0o755))
	h.awaitVersion(shared, "new")
	if p := h.Snapshot().Plugin(shared); p.Reason != "" || p.SHA256 != fmt.Sprintf("%x", sha256.Sum256(whole)) {
		t.Errorf("after the upgrade: %q, %s", p.Reason, p.SHA256)
	}
}

func TestAPluginThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	tools := func(specs ...sdk.ToolSpec) behaviour { return behaviour{Tools: specs} }
	cases := map[string]struct {
		behaviour
		reason string
	}{
		"chatter":   {behaviour{Start: "chatter"}, `wrote "Starting up!" to standard output before the handshake`},
		"exit":      {behaviour{Start: "exit"}, "(exit status 3) before the handshake, after writing: the licence has expired"},
		"protocol":  {behaviour{Start: "protocol"}, "speaks protocol version 2"},
		"tcp":       {behaviour{Start: "tcp"}, "must listen on a Unix socket"},
		"plaintext": {behaviour{Start: "plaintext"}, "TLS"},
		"alias":     {behaviour{Name: "other"}, "must be named weaver-plugin-other"},
		"metadata":  {tools(sdk.ToolSpec{Name: "metadata.do", DangerLevel: "Mild"}), `dangerLevel is "Mild"`},
		"squatter":  {tools(sdk.ToolSpec{Name: "Workflows.search"}), "reserved for Weaver's built-in plugins"},
		"neighbour": {tools(sdk.ToolSpec{Name: "shop.other"}), "belongs to the plugin shop"},
	}
	h := hostWith(t, "shop", behaviour{}, config.PluginOptions{})
	for name, c := range cases {
		path := h.install(name, c.behaviour)
		p := h.awaitReason(name, c.reason)
		if p.State != registry.Failed || len(p.Tools) > 0 || !strings.Contains(p.Unavailable(), "weaver-plugin-"+name) {
			t.Errorf("%s is %s with %d tools: %s", name, p.State, len(p.Tools), p.Reason)
		}
		check(t, os.Remove(path))
	}
	h.do("shop", act{})
}

func TestAStartHasADeadline(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.options.Config.StartTimeout = 200 * time.Millisecond
	h.install(shared, behaviour{Start: "freeze"})
	h.start()
	if reason := h.Snapshot().Plugin(shared).Unavailable(); !strings.Contains(reason, "did not start in time") {
		t.Errorf("got %q", reason)
	}
}

func TestAFrozenPluginDoesNotHoldUpTheHost(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.options.Config.StartTimeout = time.Hour
	h.install(shared, behaviour{Start: "freeze"})
	h.install("workflows", behaviour{})
	h.start()
	h.do("workflows", act{})
	if p := h.Snapshot().Plugin(shared); p.State != registry.Starting || p.Unavailable() == "" {
		t.Errorf("it is %s: %q", p.State, p.Unavailable())
	}
}

func TestTheFirstPluginKeepsAToolName(t *testing.T) {
	t.Parallel()
	h := hostWith(t, "first", behaviour{Tools: []sdk.ToolSpec{{Name: "mail.send.now"}}}, config.PluginOptions{})
	h.install("second", behaviour{Tools: []sdk.ToolSpec{{Name: "mail.send_now"}}})
	h.awaitReason("second", "belongs to the plugin first")
	check(t, os.Remove(filepath.Join(h.dir, "weaver-plugin-first")))
	h.awaitServing("second")
}

func TestPinsAdmitOnlyTheirBinaries(t *testing.T) {
	t.Parallel()
	digest := func(version string) string {
		return fmt.Sprintf("%X", sha256.Sum256(registrytest.Binary(t, behaviour{Version: version})))
	}
	h := hostWith(t, shared, behaviour{Version: "1"}, config.PluginOptions{SHA256: []string{digest("1"), digest("3")}})
	h.install(shared, behaviour{Version: "2"})
	if p := h.awaitReason(shared, "not the pinned one"); p.Manifest.Version != "1" {
		t.Errorf("version %s serves", p.Manifest.Version)
	}
	h.install(shared, behaviour{Version: "3"})
	h.awaitVersion(shared, "3")
}

func TestBinariesThatAnyoneCanChangeAreRefused(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	path := h.install(shared, behaviour{})
	check(t, os.Chmod(path, 0o777))
	h.start()
	h.awaitReason(shared, "the file is world-writable")
	check(t, os.Chmod(path, 0o644))
	h.awaitReason(shared, "not executable")
	check(t, errors.Join(os.Chmod(h.dir, 0o777), os.Chmod(path, 0o755)))
	h.awaitReason(shared, "its folder is world-writable")
	// These are the modes that a build leaves under umask 002.
	check(t, errors.Join(os.Chmod(h.dir, 0o775), os.Chmod(path, 0o775)))
	h.awaitServing(shared)
}

func TestLongPathsDoNotBreakSockets(t *testing.T) {
	h := newHost(t)
	h.install(shared, behaviour{})
	h.options.WorkDir = filepath.Join(h.options.WorkDir, strings.Repeat("long ", 30))
	check(t, os.MkdirAll(h.options.WorkDir, 0o700))
	t.Setenv("TMPDIR", h.options.WorkDir)
	h.start()
	h.do(shared, act{})
}

func TestAWaitingCallDoesNotReachAnUpgradeWithMoreRights(t *testing.T) {
	t.Parallel()
	h := hostWith(t, "shop", behaviour{Version: "1"}, config.PluginOptions{MaxCalls: 1, Network: true})
	release := h.hold("shop", "acme")
	waiting, ended := watched{t.Context(), make(chan struct{}, 1)}, make(chan error, 1)
	go func() {
		_, err := h.call(waiting, "shop", "acme", act{}, nil)
		ended <- err
	}()
	<-waiting.waits
	h.install("shop", behaviour{Version: "2", NeedsNetwork: true})
	h.awaitVersion("shop", "2")
	_ = release()
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "asks for more") {
		t.Errorf("got %v", err)
	}
}

// watched is a context that tells when somebody begins to wait on it.
type watched struct {
	context.Context
	waits chan struct{}
}

func (w watched) Done() <-chan struct{} {
	select {
	case w.waits <- struct{}{}:
	default:
	}
	return w.Context.Done()
}
