package app

import (
	"cmp"
	"context"
	"reflect"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
)

// adopt makes cfg the configuration in force.
func (a *App) adopt(cfg *config.Config) {
	cfg.PublicURL = cmp.Or(cfg.PublicURL, a.localURL(cfg))
	a.config.Store(cfg)
}

// Reload puts a new configuration in force, but for the keys that need a restart. If it fails, the old one stays.
func (a *App) Reload(ctx context.Context, cfg *config.Config) error {
	old, timeout := a.config.Load(), cfg.Plugins.Timeout
	cfg.Plugins.Timeout = old.Plugins.Timeout
	keep(a.Log, "listen", old.Listen, &cfg.Listen)
	keep(a.Log, "tls", old.TLS, &cfg.TLS)
	keep(a.Log, "dataDir", old.DataDir, &cfg.DataDir)
	keep(a.Log, "database", old.Database, &cfg.Database)
	keep(a.Log, "secretKey", old.SecretKey, &cfg.SecretKey)
	keep(a.Log, "log.json", old.Log.JSON, &cfg.Log.JSON)
	keep(a.Log, "mcpServers", old.MCPServers, &cfg.MCPServers)
	keep(a.Log, "tracing", old.Tracing, &cfg.Tracing)
	keep(a.Log, "limits.bodyTimeout", old.Limits.BodyTimeout, &cfg.Limits.BodyTimeout)
	keep(a.Log, "plugins", old.Plugins, &cfg.Plugins)
	cfg.Plugins.Timeout = timeout

	redactor, err := LogRedactor(cfg)
	if err == nil {
		err = a.api.Tenants.Configure(cfg)
	}
	if err != nil {
		return err
	}
	a.logRedactor.Store(redactor)
	a.Log.SetLevel(hclog.LevelFromString(cfg.Log.Level))
	a.adopt(cfg)
	a.api.Auth.Configure(cfg)
	a.warnOfStrayPlugins(cfg)
	if err := a.approveEnabled(ctx, a.api.Registry.Snapshot().Plugins...); err != nil {
		a.Log.Error("cannot record the plugins that the configuration enables", "error", err)
	}
	a.Log.Info("reloaded the configuration")
	return nil
}

// keep leaves a key at its old value, and says so if the file has another.
func keep[T any](log hclog.Logger, key string, old T, next *T) {
	if !reflect.DeepEqual(old, *next) {
		log.Warn("a change needs a restart to take effect", "setting", key)
	}
	*next = old
}
