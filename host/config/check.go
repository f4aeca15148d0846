package config

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
)

// checker gathers faults, so that one run reports them all.
type checker struct{ faults []error }

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf(format, args...))
	}
}

func (c *checker) webURL(text, at string) {
	u, err := url.Parse(text)
	ok := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
	c.require(ok, "%s must be an http or https URL without a user name", at)
}

const minSecretKey = 32

func (c *Config) check() error {
	ck := new(checker)
	_, _, err := net.SplitHostPort(c.Listen)
	ck.require(err == nil, "listen must be host:port, such as 127.0.0.1:8080")
	if c.PublicURL != "" {
		ck.webURL(c.PublicURL, "publicUrl")
	}
	ck.require(c.Database == "" || strings.HasPrefix(c.Database, "postgres://") || strings.HasPrefix(c.Database, "postgresql://"),
		"database must be a postgres:// URL; leave it out to use SQLite")
	ck.require(c.SecretKey == "" || len(c.SecretKey) >= minSecretKey, "secretKey needs at least %d characters", minSecretKey)
	ck.require((c.TLS.Cert == "") == (c.TLS.Key == ""), "tls needs both cert and key")
	ck.require(hclog.LevelFromString(c.Log.Level) != hclog.NoLevel, "log.level must be trace, debug, info, warn, error or off")
	ck.require(c.Proposals.TTL > 0, "proposals.ttl must be positive")

	limits := c.Limits
	ck.require(limits.MaxItems > 0 && limits.MaxAttachments > 0, "limits.maxItems and limits.maxAttachments must be positive")
	ck.require(min(limits.MaxResultBytes, limits.MaxContextBytes, limits.MaxBodyBytes) >= 1024,
		"limits.maxResultBytes, limits.maxContextBytes and limits.maxBodyBytes must be at least 1024")
	ck.require(limits.MaxRequests > 0 && limits.MaxPendingBytes > 0 && limits.BodyTimeout > 0,
		"limits.maxRequests, limits.maxPendingBytes and limits.bodyTimeout must be positive")
	ck.require(limits.CallsPerMinute >= 0, "limits.callsPerMinute cannot be negative; 0 is no limit")

	ck.require(len(c.Tenants) > 0, "tenants: add at least one, with its source")
	for _, name := range slices.Sorted(maps.Keys(c.Tenants)) {
		ck.require(name != "" && name != "*", "tenants: %q cannot name a tenant; Elsa's default tenant is called %q", name, DefaultTenant)
		c.Tenants[name].check(ck, "tenants."+name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		err := c.Agents[name].Named(name).Check()
		ck.require(err == nil, "agents: %v", err)
	}
	c.Auth.check(ck, c.Tenants)
	c.Gateway.check(ck, c.Tenants)
	c.Tracing.check(ck)
	c.Plugins.check(ck)
	c.checkMCPServers(ck)
	c.Chat.check(ck)
	c.Model.check(ck, "model")
	return errors.Join(ck.faults...)
}
