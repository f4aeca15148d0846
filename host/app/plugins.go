package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/mcpclient"
	"github.com/weaver/weaver/host/registry"
)

// openRegistry starts the plugins while openData runs, which mostly waits for the disk.
func (a *App) openRegistry(ctx context.Context, cfg *config.Config, openData func() error) error {
	changes := pluginChanges{app: a, known: map[string]pluginEvent{}}
	changes.Lock()
	defer changes.Unlock()
	servers, err := mcpclient.Families(cfg)
	if err != nil {
		return err
	}
	opened := make(chan error, 1)
	go func() { opened <- openData() }()
	plugins, err := registry.New(registry.Options{
		External: servers,
		Config:   cfg.PluginsWithPrograms(), WorkDir: filepath.Join(cfg.DataDir, "plugins"), Log: a.Log.Named("plugin"), OnChange: changes.record,
	})
	dataErr := <-opened
	if err == nil {
		a.onClose(plugins.Close)
	}
	if err := errors.Join(dataErr, err); err != nil {
		return err
	}
	a.api.Registry = plugins
	for _, plugin := range plugins.Snapshot().Plugins {
		changes.known[plugin.Name] = a.eventOf(plugin)
	}
	a.warnOfStrayPlugins(cfg)
	return a.approveEnabled(ctx, plugins.Snapshot().Plugins...)
}

func (a *App) warnOfStrayPlugins(cfg *config.Config) {
	snapshot := a.api.Registry.Snapshot()
	for _, warning := range cfg.StrayPluginNames(func(name string) bool { return snapshot.Plugin(name) != nil }) {
		a.Log.Warn(warning)
	}
}

// approveEnabled pins what the plugins that are on by default or by configuration declare now.
func (a *App) approveEnabled(ctx context.Context, plugins ...*registry.Plugin) error {
	enabled := map[string][]string{}
	for name, t := range a.config.Load().Tenants {
		enabled[name] = t.Enable
	}
	return a.api.Enablement.Adopt(ctx, enabled, plugins...)
}

// pluginEvent is the data of the audit record of a change to a plugin itself.
type pluginEvent struct {
	Plugin  string         `json:"plugin"`
	Version string         `json:"version"`
	State   registry.State `json:"state"`
	Reason  string         `json:"reason,omitzero"`

	// content changes with the binary, and with what an external server declares.
	content string
}

func (a *App) eventOf(p *registry.Plugin) pluginEvent {
	content := []string{p.SHA256}
	for _, tool := range p.Tools {
		content = append(content, tool.Name, tool.Digest)
	}
	return pluginEvent{Plugin: p.Name, Version: p.Manifest.Version, State: p.State, Reason: a.logRedactor.Load().Text(p.Reason), content: strings.Join(content, " ")}
}

// pluginChanges tells every tenant's audit of what happens to plugins after start-up.
type pluginChanges struct {
	sync.Mutex
	app   *App
	known map[string]pluginEvent
}

func (c *pluginChanges) record(plugin registry.Plugin) {
	c.Lock()
	defer c.Unlock()
	a, ctx := c.app, context.Background()
	event := a.eventOf(&plugin)
	if a.api.Registry == nil || event == c.known[plugin.Name] {
		return
	}
	c.known[plugin.Name] = event
	var entries []audit.Entry
	for name := range a.config.Load().Tenants {
		if !plugin.KnownTo(name) {
			continue
		}
		entries = append(entries, audit.Entry{
			Type: audit.PluginChanged, Tenant: name, Actor: "weaver", Data: event,
			Summary: fmt.Sprintf("The plugin %s is %s.", plugin.Name, plugin.State),
		})
	}
	err := a.api.Audit.Record(ctx, entries...)
	if err == nil {
		err = a.approveEnabled(ctx, &plugin)
	}
	if err != nil {
		a.Log.Error("cannot record a change to a plugin", "plugin", plugin.Name, "error", err)
	}
}
