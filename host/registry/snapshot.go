package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
)

// State is what a plugin, or one of its processes, is doing.
type State string

// A plugin can serve while it is Running, Idle or Restarting.
const (
	// Starting means that its binary is being checked for the first time.
	Starting State = "starting"
	Running  State = "running"
	// Idle means that the next call starts a process.
	Idle       State = "idle"
	Restarting State = "restarting"
	// CrashLoop means that it has failed several times in a row; it is tried again after a growing pause.
	CrashLoop State = "crash-loop"
	// Failed means that its binary was refused or did not start.
	Failed  State = "failed"
	Missing State = "missing"
)

// Snapshot is the plugins at one moment. Neither it nor anything in it is ever modified.
type Snapshot struct {
	// Plugins are sorted by name. The built-in tool families are always there.
	Plugins []*Plugin

	plugins  map[string]*Plugin
	tools    map[string]*Tool
	contexts map[string]*Context
}

// Plugin is one family of tools, or one provider.
type Plugin struct {
	Name  string
	Kind  sdk.Kind
	State State
	// Reason says why it cannot serve or, while it can, what an admin should know, such as that an upgrade was refused.
	Reason string
	// Manifest is the last one accepted.
	Manifest sdk.Manifest
	// BuiltIn says that it ships with Weaver, and External that it is not a plugin binary.
	BuiltIn, External bool
	Tools             []*Tool
	Contexts          []*Context
	// Settings is nil if the plugin has none.
	Settings *sdk.Schema

	// Restarts counts processes that failed, and LastFailure says how the latest did.
	Restarts    int
	LastFailure string
	SHA256      string
	Sandbox     sandbox.Status
	Processes   []Process

	family *family
	// tenants, unless nil, are the only ones that may know of it.
	tenants []string
}

// Process is a supervised process.
type Process struct {
	// Tenant is empty for a process that serves all tenants, or has served none yet.
	Tenant string
	// PID is 0 unless it is running on this machine.
	PID    int
	State  State
	Reason string
}

// Tool is a tool with its plugin.
type Tool struct {
	sdk.ToolSpec
	Plugin    *Plugin
	Arguments *sdk.Schema
	// Digest changes with the description and the schema.
	Digest string
}

// Context is an attachment kind with its plugin.
type Context struct {
	sdk.ContextSpec
	Plugin *Plugin
}

// Plugin returns the plugin of that name, or nil.
func (s *Snapshot) Plugin(name string) *Plugin { return s.plugins[name] }

// Tool returns the tool of that name, or nil.
func (s *Snapshot) Tool(name string) *Tool { return s.tools[name] }

// Context returns the provider of an attachment kind, or nil.
func (s *Snapshot) Context(kind string) *Context { return s.contexts[kind] }

// DottedName returns the name of the tool that a flat name stands for, and any other name as it is.
func (s *Snapshot) DottedName(flat string) string {
	if !strings.Contains(flat, ".") {
		for name := range s.tools {
			if len(name) == len(flat) && sdk.FlatName(name) == flat {
				return name
			}
		}
	}
	return flat
}

// For returns the plugins that a tenant may know of.
func (s *Snapshot) For(tenant string) *Snapshot {
	hidden := func(p *Plugin) bool { return !p.KnownTo(tenant) }
	if !slices.ContainsFunc(s.Plugins, hidden) {
		return s
	}
	return snapshotOf(slices.DeleteFunc(slices.Clone(s.Plugins), hidden))
}

// KnownTo reports whether a tenant may know of the plugin.
func (p *Plugin) KnownTo(tenant string) bool {
	return p.tenants == nil || slices.Contains(p.tenants, tenant)
}

// Unavailable says why the plugin can serve no tenant. It is empty while it can.
func (p *Plugin) Unavailable() string {
	if p.State == Running || p.State == Idle || p.State == Restarting {
		return ""
	}
	return p.Reason
}

// UnavailableTo is like Unavailable, and also reports the failure of a tenant's own process.
func (p *Plugin) UnavailableTo(tenant string) string {
	if own := p.ProcessOf(tenant); own.State == CrashLoop {
		return own.Reason
	}
	return p.Unavailable()
}

// ProcessOf returns the process that would serve a tenant. Without one, it has only a state.
func (p *Plugin) ProcessOf(tenant string) Process {
	for _, owner := range []string{tenant, unassigned} {
		if i := slices.IndexFunc(p.Processes, func(process Process) bool { return process.Tenant == owner }); i >= 0 {
			return p.Processes[i]
		}
	}
	if p.Unavailable() == "" {
		return Process{State: Idle}
	}
	return Process{State: p.State, Reason: p.Reason}
}

func newSnapshot(families map[string]*family) *Snapshot {
	var plugins []*Plugin
	for _, f := range families {
		plugins = append(plugins, f.view)
	}
	slices.SortFunc(plugins, func(a, b *Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return snapshotOf(plugins)
}

func snapshotOf(plugins []*Plugin) *Snapshot {
	s := &Snapshot{Plugins: plugins, plugins: map[string]*Plugin{}, tools: map[string]*Tool{}, contexts: map[string]*Context{}}
	for _, plugin := range plugins {
		s.plugins[plugin.Name] = plugin
		for _, tool := range plugin.Tools {
			s.tools[tool.Name] = tool
		}
		for _, context := range plugin.Contexts {
			s.contexts[context.Kind] = context
		}
	}
	return s
}
