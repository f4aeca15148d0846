package config

import (
	"regexp"
	"time"

	"github.com/weaver/weaver/sdk"
)

// DefaultTenant stands for Elsa's default tenant.
const DefaultTenant = "default"

// Tenant is one tenant's data and policy. Its name is Elsa's tenant id.
type Tenant struct {
	Source Source `yaml:"source"`
	// Enable lists plugins that are on until an admin says otherwise.
	Enable    []string        `yaml:"enable"`
	MaxDanger sdk.DangerLevel `yaml:"maxDanger"`
	// RequireSecondReviewer stops people from approving their own proposals.
	RequireSecondReviewer bool   `yaml:"requireSecondReviewer"`
	Redact                Redact `yaml:"redact"`
	// Model and TokensPerDay replace the host's.
	Model        Model `yaml:"model"`
	TokensPerDay int64 `yaml:"tokensPerDay"`
}

// Source is exactly one of a folder and an Elsa server.
type Source struct {
	Folder string     `yaml:"folder" path:"true"`
	Elsa   ElsaSource `yaml:"elsa"`
	// History is how far back instances are indexed; 0 is all of them.
	History time.Duration `yaml:"history"`
	// SyncInterval is how often a server is asked for changes.
	SyncInterval time.Duration `yaml:"syncInterval"`
}

// ElsaSource is a server with a service credential: an API key, or a user name and password.
type ElsaSource struct {
	// URL includes the API's base path, as in https://host/elsa/api.
	URL      string `yaml:"url"`
	APIKey   string `yaml:"apiKey"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	// TenantHeader and TenantClaim are set where the server has changed Elsa's names for them.
	TenantHeader string `yaml:"tenantHeader"`
	TenantClaim  string `yaml:"tenantClaim"`
	// Timeout bounds one request, and Concurrency the requests under way; 0 is the default.
	Timeout     time.Duration `yaml:"timeout"`
	Concurrency int           `yaml:"concurrency"`
}

// Redact adds to what is hidden.
type Redact struct {
	Keys     []string `yaml:"keys"`
	Patterns []string `yaml:"patterns"`
}

func (t Tenant) check(c *checker, at string) {
	c.require(t.MaxDanger.Rank() >= 0, "%s.maxDanger must be Low, Medium, High or Critical", at)
	for i, pattern := range t.Redact.Patterns {
		_, err := regexp.Compile(pattern)
		c.require(err == nil, "%s.redact.patterns[%d]: %v", at, i, err)
	}
	t.Model.check(c, at+".model")
	c.require(t.TokensPerDay >= 0, "%s.tokensPerDay cannot be negative", at)
	elsa := t.Source.Elsa
	c.require((t.Source.Folder == "") != (elsa.URL == ""), "%s.source needs exactly one of folder and elsa.url", at)
	c.require(t.Source.History >= 0 && t.Source.SyncInterval >= 0, "%s.source: history and syncInterval cannot be negative", at)
	if elsa.URL != "" {
		c.webURL(elsa.URL, at+".source.elsa.url")
		c.require(elsa.Timeout >= 0 && elsa.Concurrency >= 0, "%s.source.elsa: timeout and concurrency cannot be negative", at)
		c.require((elsa.APIKey == "") != (elsa.Username == ""), "%s.source.elsa needs either apiKey, or username and password", at)
	}
}
