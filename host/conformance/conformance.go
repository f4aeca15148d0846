// Package conformance checks that a plugin binary behaves as a host expects.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
)

// Finding is the outcome of one check.
type Finding struct {
	Check string
	// Fault is nil if the check passed.
	Fault error
}

func (f Finding) String() string {
	if f.Fault == nil {
		return "ok    " + f.Check
	}
	return "FAIL  " + f.Check + "\n      " + strings.ReplaceAll(f.Fault.Error(), "\n", "\n      ")
}

// exam is one run of the checks, under a host's default limits.
type exam struct {
	launcher *launch.Launcher
	binary   *launch.Binary
	limits   config.Plugins
	plugin   *launch.Plugin
	findings []Finding
}

// Check runs the binary as a host would. The error is for a failure that is not the plugin's.
func Check(ctx context.Context, path string) ([]Finding, error) {
	dir, err := os.MkdirTemp("", "weaver-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	e := &exam{limits: config.Default().Plugins}
	if e.launcher, err = launch.Open(dir, hclog.NewNullLogger()); err != nil {
		return nil, err
	}
	e.run(ctx, path)
	e.stop()
	return e.findings, errors.Join(ctx.Err(), e.launcher.Close())
}

func (e *exam) note(check string, fault error) (passed bool) {
	e.findings = append(e.findings, Finding{check, fault})
	return fault == nil
}

func (e *exam) run(ctx context.Context, path string) {
	var err error
	if e.binary, err = e.launcher.Copy(path, nil); !e.note("the file is a whole program that not everyone can change", err) {
		return
	}
	if !e.note("it starts in the sandbox and shakes hands", e.start(ctx)) {
		return
	}
	manifest, err := e.describe(ctx)
	if !e.note("its manifest is valid", err) {
		return
	}
	name, prefixed := strings.CutPrefix(filepath.Base(path), registry.BinaryPrefix)
	if !prefixed {
		name = ""
	}
	e.note("its names are its own", registry.CheckNames(name, manifest))
	e.note("it answers a health check", e.ping(ctx))
	e.note("it declares the same at each start", e.restart(ctx, manifest))
	if manifest.Kind == sdk.KindTools {
		e.calls(ctx, manifest)
	}
}

func (e *exam) start(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, e.limits.StartTimeout)
	defer cancel()
	spec := launch.Spec{Path: e.binary.Path, Sandbox: new(sandbox.Policy), MaxMemory: registry.ToolMemoryMB << 20}
	e.plugin, err = e.launcher.StartPlugin(ctx, spec, registry.MessageMB<<20)
	return err
}

func (e *exam) stop() {
	if e.plugin != nil {
		e.plugin.Stop()
		e.plugin = nil
	}
}

func (e *exam) describe(ctx context.Context) (sdk.Manifest, error) {
	ctx, cancel := context.WithTimeout(ctx, e.limits.StartTimeout)
	defer cancel()
	return e.plugin.Describe(ctx)
}

func (e *exam) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.limits.HealthTimeout)
	defer cancel()
	if err := e.plugin.Ping(ctx); err != nil {
		return fmt.Errorf(`%w: serve grpc.health.v1 with the service "plugin"`, err)
	}
	return nil
}

func (e *exam) restart(ctx context.Context, before sdk.Manifest) error {
	e.stop()
	if err := e.start(ctx); err != nil {
		return err
	}
	after, err := e.describe(ctx)
	if err == nil && !reflect.DeepEqual(before, after) {
		err = errors.New("the manifest changed: a host governs every process by the first one, so it must not depend on time or on the order of a map")
	}
	return err
}
