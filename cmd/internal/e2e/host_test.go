package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/sdk/testenv"
)

// The tokens of baseConfig.
const (
	adminToken    = "admin-4f7c1d9e2b"    // Everything in acme.
	operatorToken = "operator-8a3e6c0d51" // The same, and an operator.
	readerToken   = "reader-2b9d5f7a13"   // Chat on acme's activities and workflows.
	rivalToken    = "rival-6e1a8c4f97"    // Everything in globex.
)

const baseConfig = `
listen: 127.0.0.1:0
log: {level: debug}
plugins: {dirs: [./plugins]}
limits: {callsPerMinute: 0}
auth:
  tokens:
    - {token: ` + adminToken + `, actor: admin, tenant: acme, permissions: ["*"]}
    - {token: ` + operatorToken + `, actor: operator, tenant: acme, permissions: ["*"], operator: true}
    - {token: ` + rivalToken + `, actor: rival, tenant: globex, permissions: ["*"]}
    - token: ` + readerToken + `
      actor: reader
      tenant: acme
      permissions: ["ai:capabilities:view", "ai:tools:view", "ai:chat", "read:activity-descriptors", "read:workflow-definitions"]
tenants:
  acme: {source: {folder: ./acme}}
  globex: {source: {folder: ./globex}}
`

// enableProposals is configuration that switches the proposal tools on in acme.
const enableProposals = "tenants: {acme: {enable: [proposals]}}"

// setup describes a host. The zero value is acme on the sample workspace, and globex with its activities and no workflows.
type setup struct {
	// Workspace is acme's folder.
	Workspace string
	// Config are YAML documents laid over baseConfig: maps merge, lists add up, and null removes a key.
	Config []string
	// Without names plugins whose binaries are absent.
	Without []string
	Env     []string
}

// host is a running weaver serve.
type host struct {
	t testing.TB
	// URL changes at each start.
	URL string
	// Dir holds weaver.yaml, log, data and plugins.
	Dir       string
	Workspace string
	Process   *os.Process

	env    []string
	exited chan error
}

// start runs a host until the test ends, and returns once it is ready.
func start(t testing.TB, s setup) *host {
	t.Helper()
	h := prepare(t, s)
	h.Start()
	return h
}

// prepare lays out a host's folder without starting it.
func prepare(t testing.TB, s setup) *host {
	t.Helper()
	h := &host{t: t, Dir: t.TempDir(), Workspace: s.Workspace, env: s.Env}
	if h.Workspace == "" {
		h.Workspace = sampletest.Dir(t)
	}
	must(t, os.Symlink(h.Workspace, h.Path("acme")))
	for _, dir := range []string{"plugins", "globex/workflows", "globex/instances"} {
		must(t, os.MkdirAll(h.Path(dir), 0o700))
	}
	must(t, os.Symlink(testenv.Repo(t, "configs", "workspace", "activities.json"), h.Path("globex", "activities.json")))
	plugins, err := filepath.Glob(filepath.Join(binaries(t), "weaver-plugin-*"))
	must(t, err)
	for _, path := range plugins {
		if name := filepath.Base(path); !slices.Contains(s.Without, strings.TrimPrefix(name, "weaver-plugin-")) {
			must(t, os.Symlink(path, h.Path("plugins", name)))
		}
	}
	h.Configure(s.Config...)
	t.Cleanup(func() {
		h.Stop()
		if strings.Contains(h.Log(), "DATA RACE") {
			t.Error("the race detector reported a race")
		}
		if log := h.Log(); t.Failed() {
			t.Logf("the end of the host's log:\n%s", log[max(0, len(log)-8000):])
		}
	})
	return h
}

// Path returns a path in the host's folder.
func (h *host) Path(elem ...string) string { return filepath.Join(h.Dir, filepath.Join(elem...)) }

// Configure writes weaver.yaml afresh, as baseConfig with the overlays.
func (h *host) Configure(overlays ...string) {
	h.t.Helper()
	var merged any
	for _, text := range append([]string{baseConfig}, overlays...) {
		var layer map[string]any
		must(h.t, yaml.Unmarshal([]byte(text), &layer))
		merged = merge(merged, layer)
	}
	data, err := yaml.Marshal(merged)
	must(h.t, err)
	must(h.t, os.WriteFile(h.Path("weaver.yaml"), data, 0o600))
}

func merge(base, over any) any {
	switch base := base.(type) {
	case map[string]any:
		if over, ok := over.(map[string]any); ok {
			for key, value := range over {
				if base[key] = merge(base[key], value); value == nil {
					delete(base, key)
				}
			}
			return base
		}
	case []any:
		if over, ok := over.([]any); ok {
			return append(base, over...)
		}
	}
	return over
}

var listening = regexp.MustCompile(`listening(?:: url=|".*"url":")([^\s"]+)`)

// Start runs the host and waits until it is ready.
func (h *host) Start() {
	h.t.Helper()
	earlier := len(h.Log())
	log, err := os.OpenFile(h.Path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(h.t, err)
	defer log.Close()
	command := weaver(h.t, "serve", "--config", h.Path("weaver.yaml"))
	command.Env, command.Stdout, command.Stderr = append(command.Env, h.env...), log, log
	command.Dir = os.TempDir() // A host needs nothing of the checkout.
	must(h.t, command.Start())
	exited := make(chan error, 1)
	h.Process, h.exited = command.Process, exited
	go func() { exited <- command.Wait() }()
	eventually(h.t, "the host is ready", func() bool {
		if len(exited) > 0 {
			h.t.Fatal("the host ended while starting")
		}
		match := listening.FindStringSubmatch(h.Log()[earlier:])
		if match == nil {
			return false
		}
		h.URL = match[1]
		return h.As("").Get("/readyz").Status == http.StatusOK
	})
}

// Stop shuts the host down in good order.
func (h *host) Stop() {
	h.t.Helper()
	if err := h.end(syscall.SIGTERM); err != nil {
		h.t.Errorf("the host did not shut down cleanly: %v", err)
	}
}

// Kill ends the host as kill -9 does.
func (h *host) Kill() { _ = h.end(syscall.SIGKILL) }

func (h *host) end(signal syscall.Signal) error {
	if h.exited == nil {
		return nil
	}
	defer func() { h.exited = nil }()
	httpClient.CloseIdleConnections()
	_ = h.Process.Signal(signal) // It may have ended by itself, which its exit status shows.
	select {
	case err := <-h.exited:
		return err
	case <-time.After(patience):
		_ = h.Process.Kill()
		return exec.ErrWaitDelay
	}
}

// Reload rewrites the configuration, sends SIGHUP and waits until the host has acted on it.
func (h *host) Reload(overlays ...string) {
	h.t.Helper()
	h.Configure(overlays...)
	earlier := len(h.Log())
	must(h.t, h.Process.Signal(syscall.SIGHUP))
	eventually(h.t, "the host has read its configuration", func() bool { return strings.Contains(h.Log()[earlier:], "reloaded") })
}

// Log returns all that the host has printed, over all its starts.
func (h *host) Log() string {
	data, _ := os.ReadFile(h.Path("log")) // There is none before the first start.
	return string(data)
}

// patience is how long a test waits for anything, even on a busy machine.
const patience = 90 * time.Second

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond + min(time.Since(began)/50, 10*time.Millisecond)) {
		if time.Since(began) > patience {
			t.Fatalf("never true: %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
