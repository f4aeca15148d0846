package config

import (
	"maps"
	"regexp"
	"slices"
	"time"
)

// Plugins says where plugins are and how they run.
type Plugins struct {
	// Dirs defaults to the folder of the weaver executable.
	Dirs []string `yaml:"dirs" path:"true"`
	// Timeout bounds one tool call.
	Timeout time.Duration `yaml:"timeout"`
	// StartTimeout bounds a process's start, and HealthTimeout its answer to a health check.
	StartTimeout  time.Duration `yaml:"startTimeout"`
	HealthTimeout time.Duration `yaml:"healthTimeout"`
	// IdleTimeout is how long a tenant's own process is kept without calls.
	IdleTimeout time.Duration `yaml:"idleTimeout"`
	Sandbox     SandboxMode   `yaml:"sandbox"`
	// Options are keyed by plugin name.
	Options map[string]PluginOptions `yaml:"options"`
}

// SandboxMode says whether plugins are confined.
type SandboxMode string

// SandboxAuto uses what the system offers; SandboxRequired runs no plugin on a system that lacks a part.
const (
	SandboxAuto     SandboxMode = "auto"
	SandboxRequired SandboxMode = "required"
	SandboxOff      SandboxMode = "off"
)

// PluginOptions are the operator's limits and grants for one plugin. A limit of 0 is its default.
type PluginOptions struct {
	// SHA256 pins the binary. Two digests let the old and the new one pass during an upgrade.
	SHA256       []string `yaml:"sha256"`
	MaxCalls     int      `yaml:"maxCalls"`
	MaxMemoryMB  int      `yaml:"maxMemoryMB"`
	MaxMessageMB int      `yaml:"maxMessageMB"`

	// Sandbox replaces the mode of all plugins.
	Sandbox SandboxMode `yaml:"sandbox"`
	// Network grants network access to a plugin that asks for it.
	Network bool     `yaml:"network"`
	Read    []string `yaml:"read" path:"true"`
	Write   []string `yaml:"write" path:"true"`
	// Run lists programs, or folders of them, that the plugin may start.
	Run []string          `yaml:"run" path:"true"`
	Env map[string]string `yaml:"env"`
}

func defaultPlugins() Plugins {
	return Plugins{
		Timeout: 30 * time.Second, StartTimeout: 20 * time.Second, HealthTimeout: 5 * time.Second,
		IdleTimeout: 10 * time.Minute, Sandbox: SandboxAuto,
	}
}

var sha256Digest = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func (p Plugins) check(c *checker) {
	c.require(p.Timeout > 0, "plugins.timeout must be positive")
	c.require(min(p.StartTimeout, p.HealthTimeout, p.IdleTimeout) >= time.Millisecond,
		"plugins.startTimeout, plugins.healthTimeout and plugins.idleTimeout must be at least 1ms")
	p.Sandbox.check(c, "plugins")
	for _, name := range slices.Sorted(maps.Keys(p.Options)) {
		options, at := p.Options[name], "plugins.options."+name
		options.Sandbox.check(c, at)
		c.require(min(options.MaxCalls, options.MaxMemoryMB, options.MaxMessageMB) >= 0, "%s: a limit cannot be negative", at)
		for _, digest := range options.SHA256 {
			c.require(sha256Digest.MatchString(digest), "%s.sha256 must list digests of 64 hexadecimal digits", at)
		}
	}
}

func (m SandboxMode) check(c *checker, at string) {
	c.require(slices.Contains([]SandboxMode{"", SandboxAuto, SandboxRequired, SandboxOff}, m), "%s.sandbox must be auto, required or off", at)
}

// secrets returns the credentials among the plugins' environments.
func (p Plugins) secrets() (secrets []string) {
	for _, options := range p.Options {
		for name, value := range options.Env {
			if credentialSetting.MatchString(name) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}
