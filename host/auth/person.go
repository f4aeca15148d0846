package auth

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

// claims are the verified content of a signed token. Their names are the issuer's choice.
type claims map[string]any

// texts returns a claim that is a string or a list of them. A name that is no claim is tried as a dotted path.
func (c claims) texts(name string) (texts []string) {
	value, ok := c[name]
	if outer, inner, dotted := strings.Cut(name, "."); !ok && dotted {
		nested, _ := c[outer].(map[string]any)
		return claims(nested).texts(inner)
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text, ok := item.(string); ok && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// person is who a signed token says its bearer is.
type person struct {
	name, tenant       string
	permissions, roles []string
}

// personOf reads verified claims. home is the tenant of a token that names none.
func personOf(c claims, signer config.Signer, home string, names, roles []string) (person, error) {
	for _, use := range slices.Concat(c.texts("token_use"), c.texts("typ")) {
		if use = strings.ToLower(use); use == "refresh" || use == "offline" {
			return person{}, sdk.Errorf(sdk.Unauthenticated, "That is a refresh token. Send the access token.")
		}
	}
	if len(names) == 0 {
		return person{}, sdk.Errorf(sdk.Unauthenticated, "The token does not name its user, and the audit needs a name.")
	}
	p := person{name: names[0], tenant: home, permissions: c.texts("permissions"), roles: roles}
	if claim := c[signer.TenantClaim]; claim != nil && claim != "" {
		// An Elsa tenant whose id is "default" is not Elsa's default tenant.
		if p.tenant, _ = claim.(string); p.tenant == config.DefaultTenant {
			p.tenant = ""
		}
	}
	if !slices.Contains(signer.Tenants, p.tenant) {
		return person{}, sdk.Errorf(sdk.Unauthenticated, "The token is for a tenant that this host does not know, or that its signer cannot vouch for.")
	}
	return p, nil
}

// caller adds what the person's roles and permissions map to. Any limited role limits
// the person, to the workflows that such roles list. No signed token makes an operator.
func (p person) caller(roles map[string]config.Role) *Caller {
	caller := &Caller{Actor: p.name, Tenant: p.tenant, Permissions: slices.Clone(p.permissions)}
	for _, name := range slices.Concat(p.roles, p.permissions) {
		role := roles[name]
		caller.Permissions = append(caller.Permissions, role.Permissions...)
		if role.DefinitionIDs != nil {
			caller.DefinitionIDs = append(append([]string{}, caller.DefinitionIDs...), role.DefinitionIDs...)
		}
	}
	slices.Sort(caller.Permissions)
	caller.Permissions = slices.Compact(caller.Permissions)
	return caller
}
