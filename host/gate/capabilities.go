package gate

import (
	"cmp"
	"slices"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

// Capabilities is what works in a tenant, and why the rest does not.
type Capabilities struct {
	ProposalReview           bool           `json:"proposalReview"`
	SupportedAttachmentKinds []string       `json:"supportedAttachmentKinds"`
	Agents                   []AgentSummary `json:"agents"`
	Grounding                []Family       `json:"grounding"`
}

// AgentSummary is an agent without its instructions.
type AgentSummary struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	Description string `json:"description"`
}

// Family is the state of one tool plugin. It is enabled if any of its tools can run.
type Family struct {
	Name                     string   `json:"name"`
	DisplayName              string   `json:"displayName"`
	Description              string   `json:"description"`
	Enabled                  bool     `json:"enabled"`
	ToolNames                []string `json:"toolNames"`
	SupportedAttachmentKinds []string `json:"supportedAttachmentKinds"`
	DisabledReasons          []string `json:"disabledReasons"`
	// Warnings name the tools of an enabled family that cannot run, and the files that could not be read.
	Warnings []string `json:"warnings"`
}

// Capabilities answers from memory, whatever state the plugins and the source are in.
func (g *Gate) Capabilities(caller *auth.Caller) (Capabilities, error) {
	t, err := g.Tenants.Get(caller.Tenant)
	if err != nil {
		return Capabilities{}, err
	}
	snapshot := g.Registry.Snapshot().For(caller.Tenant)
	p, err := g.policy(snapshot, t, caller, "")
	capabilities := Capabilities{ProposalReview: true}
	for _, agent := range g.agents(snapshot, p.grants) {
		capabilities.Agents = append(capabilities.Agents, AgentSummary{agent.Name, cmp.Or(agent.DisplayName, agent.Name), agent.Description})
	}
	for _, plugin := range snapshot.Plugins {
		if plugin.Kind == sdk.KindProvider {
			continue
		}
		family := p.family(plugin)
		family.hide(t.Redactor())
		capabilities.Grounding = append(capabilities.Grounding, family)
		if family.Enabled {
			capabilities.SupportedAttachmentKinds = append(capabilities.SupportedAttachmentKinds, family.SupportedAttachmentKinds...)
		}
	}
	return capabilities, err
}

func (p policy) family(plugin *registry.Plugin) Family {
	f := Family{Name: plugin.Name, DisplayName: cmp.Or(plugin.Manifest.DisplayName, plugin.Name), Description: plugin.Manifest.Description}
	for _, provider := range plugin.Contexts {
		f.SupportedAttachmentKinds = append(f.SupportedAttachmentKinds, provider.Kind)
	}
	var toolReasons []string
	works := len(plugin.Tools) == 0
	for _, tool := range plugin.Tools {
		f.ToolNames = append(f.ToolNames, tool.Name)
		reasons := addNew(nil, p.grants.Tool(tool), p.tooDangerous(tool))
		for _, data := range dataFor(tool.Permissions) {
			reasons = addNew(reasons, p.status.Unavailable[data])
		}
		works, toolReasons = works || len(reasons) == 0, addNew(toolReasons, reasons...)
	}
	f.DisabledReasons = addNew(nil, plugin.UnavailableTo(p.caller.Tenant), p.grants.Plugin(plugin))
	if !works {
		f.DisabledReasons = addNew(f.DisabledReasons, toolReasons...)
	}
	if f.Enabled = len(f.DisabledReasons) == 0; f.Enabled {
		f.Warnings = addNew(toolReasons, plugin.Reason)
	}
	if reads, ok := familyData[plugin.Name]; ok && p.caller.Can(reads.permission) && !p.caller.Limited() {
		f.Warnings = append(f.Warnings, p.status.Problems[reads.data]...)
	}
	return f
}

// familyData says under which family, and to whom, a source's unreadable files are reported.
var familyData = map[string]struct {
	data       source.Data
	permission string
}{
	"activities": {source.Activities, sdk.ReadActivities},
	"workflows":  {source.Definitions, sdk.ReadDefinitions},
	"runtime":    {source.Instances, sdk.ReadInstances},
}

// hide redacts the text that may quote a plugin or a file.
func (f *Family) hide(redactor *redact.Redactor) {
	for _, texts := range [][]string{f.DisabledReasons, f.Warnings} {
		for i, text := range texts {
			texts[i] = redactor.Text(text)
		}
	}
}

// addNew appends the texts that are neither empty nor in the list.
func addNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
