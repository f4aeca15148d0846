package app

import (
	"io"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/tenant"
)

// openLog makes the one log, which hides whatever any tenant would hide.
func (a *App) openLog(cfg *config.Config, out io.Writer) error {
	tenants := new(tenant.Set)
	current := func() *redact.Redactor {
		var settings []string
		for _, t := range tenants.All() {
			settings = append(settings, t.Grants().Secrets()...)
		}
		return a.logRedactor.Load().Knowing(settings...)
	}
	a.Log = hclog.New(&hclog.LoggerOptions{
		Name: "weaver", Level: hclog.LevelFromString(cfg.Log.Level), JSONFormat: cfg.Log.JSON, Output: redact.Writer(out, current),
	})
	tenants.Log, a.api.Tenants = a.Log, tenants
	redactor, err := LogRedactor(cfg)
	a.logRedactor.Store(redactor)
	return err
}

// LogRedactor hides the configured credentials, and whatever any tenant's rules hide.
func LogRedactor(cfg *config.Config) (*redact.Redactor, error) {
	rules := redact.Rules{Values: cfg.Secrets()}
	for _, t := range cfg.Tenants {
		rules.Keys, rules.Patterns = append(rules.Keys, t.Redact.Keys...), append(rules.Patterns, t.Redact.Patterns...)
	}
	return redact.New(rules)
}
