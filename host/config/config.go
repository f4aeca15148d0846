// Package config reads Weaver's configuration file.
package config

import (
	"cmp"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/weaver/weaver/sdk"
)

// Config is the whole configuration, with defaults filled in and paths made absolute.
type Config struct {
	Listen    string `yaml:"listen"`
	PublicURL string `yaml:"publicUrl"`
	DataDir   string `yaml:"dataDir" path:"true"`
	// Database is a PostgreSQL URL; without it, Weaver uses SQLite in DataDir.
	Database string `yaml:"database"`
	// SecretKey replaces the key that Weaver generates in DataDir. Hosts that share a database need the same one.
	SecretKey string  `yaml:"secretKey"`
	TLS       TLS     `yaml:"tls"`
	Log       Log     `yaml:"log"`
	Tracing   Tracing `yaml:"tracing"`

	Plugins    Plugins              `yaml:"plugins"`
	Auth       Auth                 `yaml:"auth"`
	Tenants    map[string]Tenant    `yaml:"tenants"`
	Gateway    Gateway              `yaml:"gateway"`
	Agents     map[string]Agent     `yaml:"agents"`
	MCPServers map[string]MCPServer `yaml:"mcpServers"`
	Model      Model                `yaml:"model"`
	Chat       Chat                 `yaml:"chat"`
	Limits     Limits               `yaml:"limits"`
	Proposals  Proposals            `yaml:"proposals"`
	Validation Validation           `yaml:"validation"`
}

// TLS makes the host serve HTTPS.
type TLS struct {
	Cert string `yaml:"cert" path:"true"`
	Key  string `yaml:"key" path:"true"`
}

// Log shapes the host's log.
type Log struct {
	Level string `yaml:"level"`
	JSON  bool   `yaml:"json"`
}

// Agent is an agent defined by the operator.
type Agent struct {
	DisplayName  string   `yaml:"displayName"`
	Description  string   `yaml:"description"`
	Instructions string   `yaml:"instructions"`
	Tools        []string `yaml:"tools"`
}

// Named returns the agent in the SDK's terms.
func (a Agent) Named(name string) sdk.Agent {
	if a.DisplayName == "" {
		a.DisplayName = name
	}
	return sdk.Agent{Name: name, DisplayName: a.DisplayName, Description: a.Description, Instructions: a.Instructions, Tools: a.Tools}
}

// Limits bound requests and results.
type Limits struct {
	MaxItems        int `yaml:"maxItems"`
	MaxResultBytes  int `yaml:"maxResultBytes"`
	MaxContextBytes int `yaml:"maxContextBytes"`
	// CallsPerMinute is per actor; 0 is no limit.
	CallsPerMinute int `yaml:"callsPerMinute"`
	MaxBodyBytes   int `yaml:"maxBodyBytes"`
	MaxAttachments int `yaml:"maxAttachments"`
	// BodyTimeout is how long a request may take to arrive.
	BodyTimeout time.Duration `yaml:"bodyTimeout"`
	// MaxRequests and MaxPendingBytes bound a tenant's requests under way on one host, and their bodies together.
	MaxRequests     int `yaml:"maxRequests"`
	MaxPendingBytes int `yaml:"maxPendingBytes"`
}

// Proposals configures the proposal lifecycle.
type Proposals struct {
	TTL time.Duration `yaml:"ttl"`
}

// Validation extends the validator.
type Validation struct {
	// RequiredInputs lists, by activity type, inputs that must be set.
	RequiredInputs map[string][]string `yaml:"requiredInputs"`
}

// Default returns the configuration that a file starts from.
func Default() *Config {
	return &Config{
		Listen:  "127.0.0.1:8080",
		DataDir: "data",
		Log:     Log{Level: "info"},
		Tracing: Tracing{SampleRatio: 1},
		Plugins: defaultPlugins(),
		Chat:    defaultChat(),
		Limits: Limits{
			MaxItems: 25, MaxResultBytes: 64 << 10, MaxContextBytes: 128 << 10, CallsPerMinute: 6000,
			MaxBodyBytes: 8 << 20, MaxAttachments: 20, BodyTimeout: time.Minute, MaxRequests: 2000, MaxPendingBytes: 32 << 20,
		},
		Proposals: Proposals{TTL: 14 * 24 * time.Hour},
	}
}

// Live holds the configuration in force, which a reload replaces whole.
type Live = atomic.Pointer[Config]

// DatabaseOr returns the configured database or, without one, the path of a file in the data folder.
func (c *Config) DatabaseOr(file string) string {
	return cmp.Or(c.Database, filepath.Join(c.DataDir, file))
}
