package enablement

import (
	"context"
	"fmt"
	"maps"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Change is an admin's request. What it leaves out stays as it is.
type Change struct {
	Enabled *bool `json:"enabled,omitzero"`
	// Settings replace the plugin's. A secret that is left out is kept, and one set to null is removed.
	Settings *jsontree.Node `json:"settings,omitzero"`
}

// changeRecord is a change as the audit shows it: with the names of settings, never their values.
type changeRecord struct {
	Plugin   string    `json:"plugin"`
	Version  string    `json:"version,omitzero"`
	Tool     string    `json:"tool,omitzero"`
	Enabled  *bool     `json:"enabled,omitzero"`
	Approved *approval `json:"approved,omitzero"`
	Settings []string  `json:"settings,omitempty"`
}

// SetPlugin changes a plugin for the caller's tenant. Enabling approves all that it declares
// now, and leaves single tools off that were switched off. Disabling switches every tool off.
func (s *Store) SetPlugin(ctx context.Context, caller *auth.Caller, p *registry.Plugin, change Change) error {
	record := changeRecord{}
	if change.enables() && p.Manifest.Name != "" {
		record.Approved = approvalOf(p)
	}
	return s.set(ctx, caller, p, change, record, func(d *decision, enabled bool) {
		d.Enabled = &enabled
		if record.Approved != nil {
			d.Approved = record.Approved
		}
		maps.DeleteFunc(d.Tools, func(_ string, on bool) bool { return on })
	})
}

// SetTool changes one tool for the caller's tenant. Enabling approves that tool, even of a plugin that is off.
func (s *Store) SetTool(ctx context.Context, caller *auth.Caller, t *registry.Tool, change Change) error {
	record := changeRecord{Tool: t.Name}
	if change.enables() {
		record.Approved = &approval{Tools: map[string]approvedTool{t.Name: approvalOfTool(t)}, Network: t.Plugin.Manifest.NeedsNetwork}
	}
	return s.set(ctx, caller, t.Plugin, change, record, func(d *decision, enabled bool) {
		if d.Tools == nil {
			d.Tools = map[string]bool{}
		}
		d.Tools[t.Name] = enabled
		switch {
		case !enabled:
		case d.Approved == nil:
			d.Approved = record.Approved
		default:
			maps.Copy(d.Approved.Tools, record.Approved.Tools)
		}
	})
}

func (c Change) enables() bool { return c.Enabled != nil && *c.Enabled }

func (c Change) check(p *registry.Plugin) error {
	switch {
	case c.Enabled == nil && c.Settings == nil:
		return sdk.Errorf(sdk.InvalidArgument, `Say what to change: {"enabled": true}, {"enabled": false}, or "settings".`)
	case p.Kind == sdk.KindProvider:
		return sdk.Errorf(sdk.InvalidArgument, "%s is a model provider. The operator chooses it under model in the configuration.", p.Name)
	case p.Manifest.Name == "" && (c.Settings != nil || c.enables() && !p.BuiltIn):
		return sdk.Errorf(sdk.PluginUnavailable, "What the %s plugin declares is not known, so it cannot be approved or set up. %s", p.Name, p.Reason)
	case c.Settings != nil && !c.Settings.Is(jsontree.Object):
		return sdk.Errorf(sdk.InvalidArgument, "settings must be a JSON object.")
	}
	return nil
}

func (s *Store) set(ctx context.Context, caller *auth.Caller, p *registry.Plugin, change Change, record changeRecord, toggle func(*decision, bool)) error {
	if err := caller.Require(auth.ManageTools); err != nil {
		return err
	}
	if err := change.check(p); err != nil {
		return err
	}
	record.Plugin, record.Version, record.Enabled = p.Name, p.Manifest.Version, change.Enabled
	if change.Settings != nil && p.Settings != nil {
		for _, name := range p.Settings.Properties() {
			if change.Settings.Get(name) != nil {
				record.Settings = append(record.Settings, name)
			}
		}
	}
	entry := audit.Entry{Type: audit.PluginChanged, Tenant: caller.Tenant, Actor: caller.Actor, Summary: record.summary(), Data: record}
	return s.commit(ctx, []edit{{caller.Tenant, p.Name, func(d *decision) (*settings, error) {
		if change.Enabled != nil {
			toggle(d, *change.Enabled)
		}
		if change.Settings == nil {
			return nil, nil
		}
		return d.settings.replacedBy(change.Settings, p)
	}}}, entry)
}

func (r changeRecord) summary() string {
	subject := fmt.Sprintf("the %s plugin", r.Plugin)
	if r.Tool != "" {
		subject = "the tool " + r.Tool
	}
	switch {
	case r.Enabled == nil:
		return fmt.Sprintf("Changed the settings of the %s plugin.", r.Plugin)
	case *r.Enabled:
		return fmt.Sprintf("Enabled %s.", subject)
	default:
		return fmt.Sprintf("Disabled %s.", subject)
	}
}

// Adopt approves, as they are now, the plugins that are on in a tenant and were never approved there,
// so that the upgrade rule covers them too. Tenants maps each name to what its configuration enables.
func (s *Store) Adopt(ctx context.Context, tenants map[string][]string, plugins ...*registry.Plugin) error {
	var edits []edit
	var entries []audit.Entry
	for tenant, enable := range tenants {
		grants := s.Tenant(tenant, enable)
		for _, p := range plugins {
			if p.Manifest.Kind != sdk.KindTools || !p.KnownTo(tenant) || !grants.on(p.Name) || grants.decisions[p.Name].Approved != nil {
				continue
			}
			approved := approvalOf(p)
			edits = append(edits, edit{tenant, p.Name, func(d *decision) (*settings, error) {
				if d.Approved == nil {
					d.Approved = approved
				}
				return nil, nil
			}})
			entries = append(entries, audit.Entry{
				Type: audit.PluginChanged, Tenant: tenant, Actor: "weaver",
				Summary: fmt.Sprintf("Approved the %s plugin as first seen, because it starts enabled.", p.Name),
				Data:    changeRecord{Plugin: p.Name, Version: p.Manifest.Version, Approved: approved},
			})
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return s.commit(ctx, edits, entries...)
}
