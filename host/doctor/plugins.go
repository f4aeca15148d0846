package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/mcpclient"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
)

// plugins runs copies of the plugins, apart from those of any host.
type plugins struct {
	*exam
	// open starts them, once.
	open func() (*registry.Registry, error)
	dir  string
}

func (e *exam) newPlugins() *plugins {
	p := &plugins{exam: e}
	p.open = sync.OnceValues(func() (*registry.Registry, error) {
		servers, err := mcpclient.Families(e.Config)
		if err != nil {
			return nil, err
		}
		// The host runs its copies from the data folder, so that disk must allow programs.
		if p.dir, err = e.scratch(); err != nil {
			return nil, errors.New("they run from the data folder, so fix that first")
		}
		return registry.New(registry.Options{Config: e.PluginsWithPrograms(), External: servers, WorkDir: p.dir, Log: e.log.Named("plugin")})
	})
	return p
}

func (p *plugins) close() (err error) {
	if running, _ := p.open(); running != nil {
		err = running.Close()
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

// settled returns the plugins once each has started or failed, which their start timeout bounds.
func settled(ctx context.Context, running *registry.Registry) *registry.Snapshot {
	starting := func(p *registry.Plugin) bool { return p.State == registry.Starting }
	for slices.ContainsFunc(running.Snapshot().Plugins, starting) && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	return running.Snapshot()
}

func (p *plugins) check(ctx context.Context, s *section) {
	for _, dir := range p.Plugins.Dirs {
		if _, err := os.ReadDir(dir); err != nil {
			s.add(warned, "A plugin folder cannot be read: %v. Make it, or correct plugins.dirs.", err)
		}
	}
	running, err := p.open()
	if err != nil {
		s.add(failed, "No plugin can be started: %v.", err)
		return
	}
	switch {
	case p.Plugins.Sandbox == config.SandboxOff:
		s.add(warned, "Plugins can read the host's configuration and database. Remove plugins.sandbox: off.")
	case !sandbox.Available():
		s.add(warned, "This system leaves plugins these open: %s. Use Linux 5.13 or later with Landlock and seccomp, or install only plugins that you trust.",
			strings.Join(new(sandbox.Policy).Status().Open, ", "))
	}
	snapshot := settled(ctx, running)
	for _, plugin := range snapshot.Plugins {
		p.checkPlugin(s, plugin)
	}
	p.checkPluginNames(s, snapshot)
	p.checkAgents(s, snapshot)
}

func (p *plugins) checkPlugin(s *section, plugin *registry.Plugin) {
	switch {
	case plugin.State == registry.Missing:
		s.add(failed, "%s They are: %s.", plugin.Reason, strings.Join(p.Plugins.Dirs, ", "))
	case plugin.Unavailable() != "" && plugin.External:
		s.add(failed, "%s Check mcpServers.%s; --verbose shows what a program writes.", plugin.Reason, plugin.Name)
	case plugin.Unavailable() != "":
		s.add(failed, "%s Mend, replace or remove it; weaver plugin check examines a binary.", plugin.Reason)
	case plugin.Reason != "":
		s.add(warned, "%s: %s", plugin.Name, plugin.Reason)
	case plugin.External && len(plugin.Tools) < len(p.MCPServers[plugin.Name].ReadOnlyTools):
		s.add(warned, "%s: %s Correct mcpServers.%[1]s.readOnlyTools.", plugin.Name, plugin.Manifest.Description)
	case plugin.Kind == sdk.KindTools:
		s.add(passed, "%s %s runs. Tools: %d. Sandbox: %s.", plugin.Name, cmp.Or(plugin.Manifest.Version, "(no version)"), len(plugin.Tools), plugin.Sandbox)
	}
}

// checkPluginNames finds settings for plugins that are not there, which a host would pass over.
func (p *plugins) checkPluginNames(s *section, snapshot *registry.Snapshot) {
	for _, warning := range p.StrayPluginNames(func(name string) bool { return snapshot.Plugin(name) != nil }) {
		s.add(warned, "%s", warning)
	}
}

// checkAgents finds agents that nothing declares, and tools that no plugin has.
func (p *plugins) checkAgents(s *section, snapshot *registry.Snapshot) {
	known := slices.Collect(maps.Keys(p.Agents))
	var tools []sdk.ToolSpec
	for _, plugin := range snapshot.Plugins {
		for _, agent := range plugin.Manifest.Agents {
			known = append(known, agent.Name)
		}
		for _, tool := range plugin.Tools {
			tools = append(tools, sdk.ToolSpec{Name: tool.Name})
		}
	}
	slices.Sort(known)
	check := func(at string, names []string) {
		for _, name := range names {
			if !slices.Contains(known, name) {
				s.add(warned, "%s names the agent %s, which does not exist. Define it under agents, or use one of: %s.", at, name, strings.Join(known, ", "))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.MCPServers)) {
		check("mcpServers."+name+".agents", p.MCPServers[name].Agents)
	}
	check("model.agents", slices.Sorted(maps.Keys(p.Model.Agents)))
	for _, tenant := range slices.Sorted(maps.Keys(p.Tenants)) {
		check(fmt.Sprintf("tenants.%s.model.agents", tenant), slices.Sorted(maps.Keys(p.Tenants[tenant].Model.Agents)))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Agents)) {
		for _, pattern := range p.Agents[name].Tools {
			if !slices.ContainsFunc(tools, sdk.Agent{Tools: []string{pattern}}.Has) {
				s.add(warned, "agents.%s.tools has %s, which matches no tool. Correct it, or install its plugin.", name, pattern)
			}
		}
	}
}
