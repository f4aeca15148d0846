package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Auth says who may call.
type Auth struct {
	Tokens []Token             `yaml:"tokens"`
	Elsa   OneOrMany[ElsaAuth] `yaml:"elsa"`
	OIDC   OneOrMany[OIDC]     `yaml:"oidc"`
	// Roles maps a role or a permission of a signed-in person to Weaver's permissions.
	Roles map[string]Role `yaml:"roles"`
}

// Token is a fixed credential.
type Token struct {
	Token       string   `yaml:"token"`
	Actor       string   `yaml:"actor"`
	Tenant      string   `yaml:"tenant"`
	Permissions []string `yaml:"permissions"`
	// Operator may act on the host and, with ?tenant=, on other tenants.
	Operator bool `yaml:"operator"`
	// DefinitionIDs, if present, limits the token to these workflows.
	DefinitionIDs []string `yaml:"definitionIds"`
}

// Role is written as a list of permissions, or with keys if it is limited to listed workflows.
type Role struct {
	Permissions   []string `yaml:"permissions"`
	DefinitionIDs []string `yaml:"definitionIds"`
}

// UnmarshalYAML reads either form.
func (r *Role) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode(&r.Permissions)
	}
	type keyed Role
	return node.Decode((*keyed)(r))
}

func (a Auth) check(c *checker, tenants map[string]Tenant) {
	c.require(len(a.Tokens)+len(a.Elsa)+len(a.OIDC) > 0, "auth: nobody could sign in; add auth.tokens, auth.elsa or auth.oidc")
	a.checkIssuers(c, tenants)
	first := map[string]int{}
	for i, token := range a.Tokens {
		at := fmt.Sprintf("auth.tokens[%d]", i)
		c.require(token.Token != "", "%s.token is empty", at)
		c.require(token.Actor != "", "%s.actor is empty; the audit needs a name", at)
		_, known := tenants[token.Tenant]
		c.require(known, "%s.tenant is %q, which is not under tenants", at, token.Tenant)
		earlier, repeated := first[token.Token]
		c.require(!repeated, "%s.token is the same as auth.tokens[%d].token", at, earlier)
		first[token.Token] = i
	}
}
