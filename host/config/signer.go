package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Elsa's defaults for its tokens.
const (
	elsaIssuer = "http://elsa.api"
	// ElsaTenantClaim is where Elsa's tokens name the tenant, unless the server has changed that.
	ElsaTenantClaim = "http://schemas.microsoft.com/identity/claims/tenantid"
)

// Signer is what the tokens of one signer must say, and whom they may speak for.
type Signer struct {
	Issuer      string `yaml:"issuer"`
	Audience    string `yaml:"audience"`
	TenantClaim string `yaml:"tenantClaim"`
	// Tenants are those that the signer vouches for. It defaults to those of the one Elsa
	// server in the configuration, or to all where there are only folders.
	Tenants []string `yaml:"tenants"`
}

// ElsaAuth accepts the access tokens that an Elsa server signs.
type ElsaAuth struct {
	SigningKey string `yaml:"signingKey"`
	Signer     `yaml:",inline"`
}

// OIDC accepts the tokens of an OpenID Connect provider.
type OIDC struct {
	Signer `yaml:",inline"`
	// Tenant is that of a token without a tenant claim.
	Tenant string `yaml:"tenant"`
	// ActorClaim names the person. It must be unique and beyond their control, since it owns their conversations.
	ActorClaim string `yaml:"actorClaim"`
	// RolesClaim may be a dotted path, such as realm_access.roles.
	RolesClaim string `yaml:"rolesClaim"`
}

// OneOrMany is a list that may be written as its only item.
type OneOrMany[T any] []T

// UnmarshalYAML reads either form.
func (o *OneOrMany[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
	}
	return node.Decode((*[]T)(o))
}

// ElsaServers groups the tenants that read an Elsa server by its URL.
func (c *Config) ElsaServers() map[string][]string {
	servers := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Tenants)) {
		if url := strings.TrimRight(c.Tenants[name].Source.Elsa.URL, "/"); url != "" {
			servers[url] = append(servers[url], name)
		}
	}
	return servers
}

func (c *Config) completeIssuers() {
	var own []string
	switch servers := slices.Collect(maps.Values(c.ElsaServers())); len(servers) {
	case 0:
		own = slices.Sorted(maps.Keys(c.Tenants))
	case 1:
		own = servers[0]
	}
	complete := func(issuer *Signer, tenants []string, alone bool) {
		issuer.TenantClaim = cmp.Or(issuer.TenantClaim, ElsaTenantClaim)
		if issuer.Tenants == nil && alone {
			issuer.Tenants = tenants
		}
	}
	for i := range c.Auth.Elsa {
		issuer := &c.Auth.Elsa[i].Signer
		issuer.Issuer, issuer.Audience = cmp.Or(issuer.Issuer, elsaIssuer), cmp.Or(issuer.Audience, elsaIssuer)
		complete(issuer, own, len(c.Auth.Elsa) == 1)
	}
	for i := range c.Auth.OIDC {
		oidc := &c.Auth.OIDC[i]
		if oidc.Tenant != "" {
			complete(&oidc.Signer, []string{oidc.Tenant}, true)
		}
		complete(&oidc.Signer, own, len(c.Auth.OIDC) == 1)
		oidc.Tenant, oidc.ActorClaim, oidc.RolesClaim = cmp.Or(oidc.Tenant, DefaultTenant), cmp.Or(oidc.ActorClaim, "sub"), cmp.Or(oidc.RolesClaim, "roles")
	}
}

func (a Auth) checkIssuers(c *checker, tenants map[string]Tenant) {
	vouches := func(issuer Signer, at string) {
		c.require(len(issuer.Tenants) > 0, "%s.tenants must list the tenants that it vouches for, since there are several servers or signers", at)
		for _, name := range issuer.Tenants {
			_, known := tenants[name]
			c.require(known, "%s.tenants has %q, which is not under tenants", at, name)
		}
	}
	for i, elsa := range a.Elsa {
		at := fmt.Sprintf("auth.elsa[%d]", i)
		c.require(elsa.SigningKey != "", "%s.signingKey is empty", at)
		vouches(elsa.Signer, at)
	}
	for i, oidc := range a.OIDC {
		at := fmt.Sprintf("auth.oidc[%d]", i)
		c.webURL(oidc.Issuer, at+".issuer")
		c.require(oidc.Audience != "", "%s.audience is empty; without it, a token meant for any other application would pass", at)
		vouches(oidc.Signer, at)
	}
}
