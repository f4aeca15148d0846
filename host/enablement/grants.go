package enablement

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
)

// onByDefault lists the plugins that start enabled in every tenant.
var onByDefault = []string{"activities", "workflows", "runtime"}

// Grants is what one tenant's admins have decided, at one moment.
// Each reason that it gives is empty if the thing is enabled and approved.
type Grants struct {
	decisions map[string]decision
	enable    []string
}

// on reports whether the plugin as a whole is switched on.
func (g *Grants) on(plugin string) bool {
	if enabled := g.decisions[plugin].Enabled; enabled != nil {
		return *enabled
	}
	return slices.Contains(onByDefault, plugin) || slices.Contains(g.enable, plugin)
}

// Plugin says why nothing of a plugin may be used. Providers are the operator's choice, and need no enabling.
func (g *Grants) Plugin(p *registry.Plugin) (reason string) {
	d := g.decisions[p.Name]
	switch {
	case p.Kind == sdk.KindProvider:
		return ""
	case !g.on(p.Name) && !slices.ContainsFunc(p.Tools, func(t *registry.Tool) bool { return d.Tools[t.Name] }):
		return disabled(p)
	case d.unreadable:
		return fmt.Sprintf("The settings of the %s plugin cannot be decrypted, so the host's secret key has changed. Restore the key, or set them again.", p.Name)
	case d.Approved != nil && p.Manifest.NeedsNetwork && !d.Approved.Network:
		return waiting("The "+p.Name+" plugin", "now asks for network access", p)
	}
	return ""
}

// Tool says why a tool may not be used.
func (g *Grants) Tool(t *registry.Tool) (reason string) {
	p := t.Plugin
	if reason := g.Plugin(p); reason != "" {
		return reason
	}
	d := g.decisions[p.Name]
	switch on, decided := d.Tools[t.Name]; {
	case decided && !on:
		return fmt.Sprintf("The tool %s is disabled for this tenant. An admin can enable it in the console or with \"weaver plugin enable %[1]s\".", t.Name)
	case !decided && !g.on(p.Name):
		return disabled(p)
	}
	if excess := d.Approved.excessOfTool(t); excess != "" {
		return waiting("The tool "+t.Name, excess, p)
	}
	return ""
}

// Context says why an attachment kind may not be used.
func (g *Grants) Context(c *registry.Context) (reason string) {
	p := c.Plugin
	if !g.on(p.Name) {
		return disabled(p)
	}
	if excess := g.decisions[p.Name].Approved.excessOfContext(c); excess != "" {
		return waiting("The attachment kind "+c.Kind, excess, p)
	}
	return g.Plugin(p)
}

// Settings returns a plugin's settings with their secrets, or nil.
func (g *Grants) Settings(plugin string) jsontext.Value { return g.decisions[plugin].settings.Values }

// Secrets returns the values of all secret settings, for the redactor.
func (g *Grants) Secrets() (secrets []string) {
	for _, d := range g.decisions {
		secrets = append(secrets, d.settings.SecretValues...)
	}
	slices.Sort(secrets)
	return secrets
}

func disabled(p *registry.Plugin) string {
	return fmt.Sprintf("The %s plugin is disabled for this tenant. An admin can enable it in the console or with \"weaver plugin enable %[1]s\".", p.Name)
}

func waiting(subject, change string, p *registry.Plugin) string {
	return fmt.Sprintf("%s %s, and waits for an admin to approve that in the console or with \"weaver plugin enable %s\".", subject, change, p.Name)
}
