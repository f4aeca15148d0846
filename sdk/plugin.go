// Package sdk is what a Weaver plugin is written with.
//
// A plugin is a program named weaver-plugin-<name> that passes a [Plugin] to [Serve].
// It holds no credential and names no tenant: each [Call] brings a [Host] that is bound
// to the person asking, and that ends with the call.
package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Plugin is a family of tools, with the attachment kinds and agents that go with them.
type Plugin struct {
	// Name is the part of the program's name after "weaver-plugin-".
	Name string
	// Version defaults to the version of the program's module.
	Version     string
	DisplayName string
	Description string

	Tools            []Tool
	ContextProviders []ContextProvider
	Agents           []Agent

	// Provider makes this a provider plugin, whose Settings describe model.settings.
	Provider Provider

	// Settings is the JSON Schema of what an admin may set per tenant; see [MustSchema].
	Settings jsontext.Value
	// NeedsNetwork asks the operator for outbound network access.
	NeedsNetwork bool
}

// Manifest returns what the plugin declares, and every reason why a host would refuse it.
func (p *Plugin) Manifest() (Manifest, error) {
	m := Manifest{
		Name: p.Name, Version: cmp.Or(p.Version, BuildVersion()), Kind: KindTools,
		DisplayName: cmp.Or(p.DisplayName, p.Name), Description: p.Description,
		Agents: p.Agents, SettingsSchema: p.Settings, NeedsNetwork: p.NeedsNetwork,
	}
	if p.Provider != nil {
		m.Kind = KindProvider
	}
	var faults []error
	for _, tool := range p.Tools {
		m.Tools, faults = append(m.Tools, tool.spec), append(faults, tool.err)
	}
	for _, provider := range p.ContextProviders {
		m.ContextProviders = append(m.ContextProviders, provider.spec)
	}
	if err := errors.Join(faults...); err != nil {
		return m, err
	}
	return m, m.Check()
}

// Handle runs one request in this process. A panic fails that request alone.
func (p *Plugin) Handle(ctx context.Context, request Request, host Host) (result *RawResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "[ERROR] call %s panicked: %v\n%s", request.ID, cause, debug.Stack())
			result, err = nil, Errorf(Internal, "The %s plugin panicked during this call; the host's log has the stack.", p.Name)
		}
	}()
	call := &Call{Host: host, Request: request}
	if attachment := request.Attachment; attachment != nil {
		i := slices.IndexFunc(p.ContextProviders, func(c ContextProvider) bool { return c.spec.Kind == attachment.Kind })
		if i < 0 {
			return nil, Errorf(UnsupportedAttachment, "The %s plugin has no attachment kind %q.", p.Name, attachment.Kind)
		}
		return p.ContextProviders[i].resolve(ctx, call)
	}
	i := slices.IndexFunc(p.Tools, func(t Tool) bool { return t.spec.Name == request.Tool })
	if i < 0 {
		return nil, Errorf(NotFound, "The %s plugin has no tool %q.", p.Name, request.Tool)
	}
	return p.Tools[i].run(ctx, call)
}

// BuildVersion returns the version that the Go toolchain recorded in the running program.
func BuildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
