package enablement

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// PluginStatus is a plugin as one tenant's admin sees it.
type PluginStatus struct {
	Name        string         `json:"name"`
	DisplayName string         `json:"displayName"`
	Description string         `json:"description"`
	Kind        sdk.Kind       `json:"kind"`
	Version     string         `json:"version"`
	BuiltIn     bool           `json:"builtIn"`
	State       registry.State `json:"state"`
	// Reason is about the plugin's health, and DisabledReason about the tenant's choice.
	Reason         string `json:"reason"`
	Enabled        bool   `json:"enabled"`
	DisabledReason string `json:"disabledReason,omitzero"`
	Restarts       int    `json:"restarts"`
	LastFailure    string `json:"lastFailure,omitzero"`

	// Tools and what follows are what enabling approves.
	Tools           []ToolStatus      `json:"tools"`
	AttachmentKinds []sdk.ContextSpec `json:"attachmentKinds"`
	Agents          []string          `json:"agents"`
	NeedsNetwork    bool              `json:"needsNetwork"`
	Sandbox         sandbox.Status    `json:"sandbox"`

	SettingsSchema jsontext.Value            `json:"settingsSchema,omitzero"`
	Settings       map[string]*jsontree.Node `json:"settings,omitempty"`
	// SecretsSet names the secret settings that have a value.
	SecretsSet []string `json:"secretsSet,omitempty"`

	// PID and SHA256 are for operators.
	PID    int    `json:"pid,omitzero"`
	SHA256 string `json:"sha256,omitzero"`
}

// ToolStatus is a tool as one tenant's admin sees it.
type ToolStatus struct {
	sdk.ToolSpec
	Enabled bool   `json:"enabled"`
	Reason  string `json:"reason,omitzero"`
}

// Status describes a plugin to an admin of the tenant. It holds no secret setting.
func (g *Grants) Status(p *registry.Plugin, caller *auth.Caller) PluginStatus {
	m, process := p.Manifest, p.ProcessOf(caller.Tenant)
	status := PluginStatus{
		Name: p.Name, DisplayName: cmp.Or(m.DisplayName, p.Name), Description: m.Description, Kind: p.Kind, Version: m.Version, BuiltIn: p.BuiltIn,
		State: process.State, Reason: cmp.Or(process.Reason, p.Reason), DisabledReason: g.Plugin(p), Restarts: p.Restarts, LastFailure: p.LastFailure,
		AttachmentKinds: m.ContextProviders, NeedsNetwork: m.NeedsNetwork, Sandbox: p.Sandbox, SettingsSchema: m.SettingsSchema,
	}
	status.Enabled = status.DisabledReason == ""
	status.Settings, status.SecretsSet = g.shown(p)
	for _, tool := range p.Tools {
		status.Tools = append(status.Tools, g.ToolStatus(tool))
	}
	for _, agent := range m.Agents {
		status.Agents = append(status.Agents, agent.Name)
	}
	slices.Sort(status.Agents)
	if caller.Operator {
		status.PID, status.SHA256 = process.PID, p.SHA256
	}
	return status
}

// ToolStatus describes a tool to an admin of the tenant.
func (g *Grants) ToolStatus(t *registry.Tool) ToolStatus {
	reason := g.Tool(t)
	return ToolStatus{ToolSpec: t.ToolSpec, Enabled: reason == "", Reason: reason}
}
