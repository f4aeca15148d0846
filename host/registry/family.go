package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

// unassigned is the tenant of a process that serves all tenants, or has served none yet.
const unassigned = ""

// family is all that goes by one plugin name. Its methods need the registry's lock, unless they take it.
type family struct {
	registry *Registry
	name     string
	options  config.PluginOptions
	external *External

	file        file
	absentSince time.Time
	// wanted says that a caller has asked for the family. Until then, a built-in provider is left alone.
	wanted bool
	// abandon ends the attempts to install the file. tried is closed after the first.
	abandon context.CancelFunc
	tried   chan struct{}
	// refusal says why the file is not what serves.
	refusal error

	current     *release
	workers     map[string]*worker
	slots       map[string]*slots
	restarts    int
	lastFailure string

	view *Plugin
	// changed is closed and replaced whenever view is.
	changed chan struct{}
}

func (r *Registry) add(name string, external *External) *family {
	f := &family{
		registry: r, name: name, options: r.options.Config.Options[name], external: external, abandon: func() {},
		workers: map[string]*worker{}, slots: map[string]*slots{}, changed: make(chan struct{}),
	}
	r.families[name] = f
	r.publish(f)
	return f
}

// builtIn reports whether the family ships with Weaver. One process then serves all tenants, for as long as the host runs.
func (f *family) builtIn() bool { return f.external == nil && IsBuiltIn(f.name) }

func (f *family) dormant() bool { return builtInKinds[f.name] == sdk.KindProvider && !f.wanted }

// seat returns the key of a tenant's worker and slots.
func (f *family) seat(tenant string) string {
	if f.builtIn() {
		return unassigned
	}
	return tenant
}

// label is how messages name the family.
func (f *family) label() string {
	if f.external != nil {
		return f.name
	}
	return BinaryPrefix + f.name
}

// switchTo sends new calls to a release, which may be nil, and lets the old processes finish theirs.
func (f *family) switchTo(next *release) {
	for _, w := range f.workers {
		w.retire()
	}
	if f.current != nil {
		f.current.drop()
	}
	f.current, f.refusal = next, nil
}

// remove acts on the loss of the binary.
func (f *family) remove() {
	f.abandon()
	f.switchTo(nil)
	f.file, f.tried = file{}, nil
	f.registry.publish(f)
	if builtInKinds[f.name] != sdk.KindTools {
		delete(f.registry.families, f.name)
		f.registry.snapshot.Store(newSnapshot(f.registry.families))
	}
}

func (f *family) describe() *Plugin {
	p := &Plugin{
		Name: f.name, Kind: cmp.Or(builtInKinds[f.name], sdk.KindTools), BuiltIn: f.builtIn(), External: f.external != nil,
		Restarts: f.restarts, LastFailure: f.lastFailure, family: f,
	}
	if p.External {
		p.tenants = f.external.Tenants
	}
	for _, tenant := range slices.Sorted(maps.Keys(f.workers)) {
		p.Processes = append(p.Processes, f.workers[tenant].describe())
	}
	switch {
	case f.current != nil:
		f.current.describe(p)
		p.State, p.Reason = f.servingState(p.Processes)
	case f.refusal != nil:
		p.State, p.Reason = Failed, sentence("%s cannot be used: %v", f.label(), f.refusal)
	case f.file.path == "" && f.external == nil:
		p.State, p.Reason = Missing, sentence("%s is not installed: put that binary in one of the host's plugin folders", f.label())
	case f.dormant():
		p.State = Idle
	default:
		p.State, p.Reason = Starting, sentence("%s is starting", f.label())
	}
	return p
}

// servingState describes a family that has a release. One tenant's failing process is not the family's state.
func (f *family) servingState(processes []Process) (state State, reason string) {
	state = Idle
	var notes []string
	for _, process := range processes {
		if process.Tenant == unassigned && process.State != Running {
			state, notes = process.State, append(notes, process.Reason)
			break
		}
		if process.State == Running {
			state = Running
		}
	}
	if f.refusal != nil {
		notes = append(notes, sentence("The previous %s is still in use, because the new one was refused: %v", f.label(), f.refusal))
	}
	if f.current.manifest.NeedsNetwork && !f.needsOf(f.current.manifest).network {
		notes = append(notes, sentence("It asks for network access, which an operator grants with plugins.options.%s.network", f.name))
	}
	return state, strings.TrimSpace(strings.Join(notes, " "))
}

// sentence formats a reason on one line, with one full stop.
func sentence(format string, args ...any) string {
	return strings.TrimSuffix(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; "), ".") + "."
}
