package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// policy is what decides, at one moment, which tools a caller may run.
type policy struct {
	caller    *auth.Caller
	agent     sdk.Agent // Zero for no agent.
	grants    *enablement.Grants
	maxDanger sdk.DangerLevel
	status    source.Status
}

func (g *Gate) policy(snapshot *registry.Snapshot, t *tenant.Tenant, caller *auth.Caller, agent string) (policy, error) {
	p := policy{caller: caller, grants: t.Grants(), maxDanger: t.Config.MaxDanger, status: t.Source.Status()}
	if agent == "" {
		return p, nil
	}
	var names []string
	for _, candidate := range g.agents(snapshot, p.grants) {
		if candidate.Name == agent {
			p.agent = candidate
			return p, nil
		}
		names = append(names, candidate.Name)
	}
	return p, sdk.Errorf(sdk.InvalidArgument, "There is no such agent. Leave it out, or use one of: %s.", strings.Join(names, ", "))
}

// policyFor is policy for callers outside a call.
func (g *Gate) policyFor(snapshot *registry.Snapshot, caller *auth.Caller, agent string) (policy, error) {
	t, err := g.Tenants.Get(caller.Tenant)
	if err != nil {
		return policy{}, err
	}
	return g.policy(snapshot, t, caller, agent)
}

// agents returns a tenant's agents by name. Of two with one name, the configuration's wins, then a built-in plugin's.
func (g *Gate) agents(snapshot *registry.Snapshot, grants *enablement.Grants) []sdk.Agent {
	byName := map[string]sdk.Agent{}
	for _, plugin := range snapshot.Plugins {
		for _, agent := range plugin.Manifest.Agents {
			if _, taken := byName[agent.Name]; (!taken || plugin.BuiltIn) && grants.Plugin(plugin) == "" {
				byName[agent.Name] = agent
			}
		}
	}
	for name, agent := range g.Config.Load().Agents {
		byName[name] = agent.Named(name)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b sdk.Agent) int { return cmp.Compare(a.Name, b.Name) })
}

// check says why the caller may not run a tool now.
func (p policy) check(tool *registry.Tool) error {
	if reason := p.grants.Tool(tool); reason != "" {
		return &sdk.Error{Code: sdk.ToolDisabled, Message: reason}
	}
	switch {
	case p.agent.Name == "" && len(tool.AgentScopes) > 0:
		return sdk.Errorf(sdk.Forbidden, "%s belongs to certain agents. Use one of: %s.", tool.Name, strings.Join(tool.AgentScopes, ", "))
	case p.agent.Name != "" && !p.agent.Has(tool.ToolSpec):
		return sdk.Errorf(sdk.Forbidden, "The agent %s does not have the tool %s. Use another agent, or none.", p.agent.Name, tool.Name)
	case tool.TenantBehavior == sdk.HostScoped && !p.caller.Operator:
		return sdk.Errorf(sdk.Forbidden, "%s acts on the whole host, so it needs an operator's credential.", tool.Name)
	case tool.TenantBehavior == sdk.CrossTenantDenied && p.caller.Visiting:
		return sdk.Errorf(sdk.Forbidden, "%s cannot be used on another tenant. Use a credential of that tenant.", tool.Name)
	}
	if err := p.caller.Require(tool.Permissions...); err != nil {
		return err
	}
	if reason := p.tooDangerous(tool); reason != "" {
		return &sdk.Error{Code: sdk.Forbidden, Message: reason}
	}
	return p.available(tool.Plugin, dataFor(tool.Permissions))
}

func (p policy) tooDangerous(tool *registry.Tool) string {
	switch {
	case tool.Mutability == sdk.Administrative:
		return tool.Name + " is Administrative, and such tools never run. Weaver writes only through proposals."
	case tool.DangerLevel.Rank() > p.maxDanger.Rank():
		return tool.Name + " has the danger level " + string(tool.DangerLevel) + ", above this tenant's maxDanger of " + string(p.maxDanger) + "."
	}
	return ""
}

func (p policy) available(plugin *registry.Plugin, needs []source.Data) error {
	if reason := plugin.UnavailableTo(p.caller.Tenant); reason != "" {
		return &sdk.Error{Code: sdk.PluginUnavailable, Message: reason}
	}
	for _, data := range needs {
		if err := p.status.Err(data); err != nil {
			return err
		}
	}
	return nil
}

// dataFor tells from a tool's permissions what data it cannot work without.
func dataFor(permissions []string) (needs []source.Data) {
	for _, permission := range permissions {
		switch permission {
		case sdk.ReadActivities:
			needs = append(needs, source.Activities)
		case sdk.ReadDefinitions:
			needs = append(needs, source.Definitions)
		case sdk.WriteDefinitions:
			needs = append(needs, source.Activities, source.Definitions)
		case sdk.ReadInstances, sdk.ReadExecutions:
			needs = append(needs, source.Instances)
		}
	}
	return needs
}

// builtInTools maps the start of a tool's name to its family, for when that family has declared nothing.
var builtInTools = []struct{ prefix, family string }{
	{"activities.", "activities"},
	{"workflows.validateDraft", "proposals"},
	{"workflows.propose", "proposals"},
	{"workflows.", "workflows"},
	{"instances.", "runtime"},
	{"incidents.", "runtime"},
}

func unknownTool(snapshot *registry.Snapshot, name string) error {
	for _, builtIn := range builtInTools {
		if !strings.HasPrefix(name, builtIn.prefix) {
			continue
		}
		if family := snapshot.Plugin(builtIn.family); len(family.Tools) == 0 {
			return &sdk.Error{Code: sdk.PluginUnavailable, Message: family.Unavailable()}
		}
		break
	}
	var names []string
	for _, plugin := range snapshot.Plugins {
		for _, tool := range plugin.Tools {
			if plugin.BuiltIn {
				names = append(names, tool.Name)
			}
		}
	}
	name = sdk.Clip(name, maxNameBytes)
	if closest := workflow.Closest(name, names); closest != "" {
		return sdk.Errorf(sdk.NotFound, "There is no tool %q. Did you mean %s?", name, closest)
	}
	return sdk.Errorf(sdk.NotFound, "There is no tool %q. Use one of those that are listed for you.", name)
}

// Tool is a tool that a caller can run.
type Tool struct {
	sdk.ToolSpec
	// Provider names the plugin.
	Provider         string `json:"provider"`
	EnabledByDefault bool   `json:"enabledByDefault"`
	IsEnabled        bool   `json:"isEnabled"`
}

// Tools lists, by name, the tools that Invoke would admit for the caller.
func (g *Gate) Tools(caller *auth.Caller, agent string) ([]Tool, error) {
	snapshot := g.Registry.Snapshot().For(caller.Tenant)
	p, err := g.policyFor(snapshot, caller, agent)
	if err != nil {
		return nil, err
	}
	var tools []Tool
	for _, plugin := range snapshot.Plugins {
		for _, tool := range plugin.Tools {
			if p.check(tool) == nil {
				tools = append(tools, Tool{ToolSpec: tool.ToolSpec, Provider: plugin.Name, EnabledByDefault: plugin.BuiltIn && tool.Mutability == sdk.ReadOnly, IsEnabled: true})
			}
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools, nil
}

// Agent returns one of the agents of the caller's tenant, or the zero Agent for "".
func (g *Gate) Agent(caller *auth.Caller, name string) (sdk.Agent, error) {
	p, err := g.policyFor(g.Registry.Snapshot(), caller, name)
	return p.agent, err
}
