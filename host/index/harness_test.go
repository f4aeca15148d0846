package index_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

var everything = index.Scope{}

// setup is what a test varies about a host.
type setup struct {
	tenant  string
	rules   redact.Rules
	options index.Options
}

// host is an index that follows one source, as in a running Weaver.
type host struct {
	*index.Tenant
	view *view.View
	stop func()
}

func start(t testing.TB, dsn string, src source.Source, s setup) *host {
	t.Helper()
	x, err := index.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	redactor, err := redact.New(s.rules)
	if err != nil {
		t.Fatal(err)
	}
	s.options.Identity += redactor.Fingerprint()
	s.options.Log = hclog.New(&hclog.LoggerOptions{Output: t.Output()})
	v := view.New(s.tenant, src, redactor, []byte("a key for tests"))
	h := &host{Tenant: x.Tenant(s.tenant, src, v, s.options), view: v}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { src.Run(ctx) })
	running.Go(func() { h.Run(ctx) })
	h.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		if err := x.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(h.stop)
	return h
}

func (h *host) ready(t testing.TB) *host {
	t.Helper()
	if err := h.WaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	return h
}

func startFolder(t testing.TB, dsn, dir string, s setup) *host {
	t.Helper()
	return start(t, dsn, folder.Open(dir, hclog.NewNullLogger()), s).ready(t)
}

// must is for calls that are not what a test is about, and fails it through a panic.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// eventually waits until get returns want. An error of get counts as not yet.
func eventually[T any](t testing.TB, what string, want T, get func() (T, error)) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got, err := get()
		if err == nil && cmp.Equal(want, got, cmpopts.EquateEmpty()) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: got %v, %v; want %v", what, got, err, want)
		}
	}
}

func (h *host) workflowIDs(q sdk.DefinitionQuery) func() ([]string, error) {
	return func() ([]string, error) {
		page, err := h.Definitions(context.Background(), everything, q)
		return sdk.MapPage(page, func(d sdk.DefinitionSummary) string { return d.DefinitionID }).Items, err
	}
}

func (h *host) runIDs(q sdk.InstanceQuery) func() ([]string, error) {
	return func() ([]string, error) {
		page, err := h.Instances(context.Background(), everything, q)
		return sdk.MapPage(page, func(run sdk.InstanceSummary) string { return run.ID }).Items, err
	}
}

func (h *host) faultedRunIDs(q sdk.IncidentQuery) func() ([]string, error) {
	return func() ([]string, error) {
		page, err := h.Incidents(context.Background(), everything, q)
		return sdk.MapPage(page, func(i sdk.Incident) string { return i.WorkflowInstanceID }).Items, err
	}
}

func writeFile(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func removeFile(t testing.TB, dir, name string) {
	t.Helper()
	if err := os.Remove(filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
}
