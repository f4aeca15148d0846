// Package auth turns a credential into a caller, and says what the caller may do.
package auth

import (
	"slices"

	"github.com/weaver/weaver/sdk"
)

// Weaver's own permissions. Elsa's are in the SDK.
const (
	ViewCapabilities = "ai:capabilities:view"
	ViewTools        = "ai:tools:view"
	Chat             = "ai:chat"
	ViewProposals    = "ai:proposals:view"
	ApproveProposals = "ai:proposals:approve"
	ApplyProposals   = "ai:proposals:apply"
	ManageTools      = "ai:tools:manage"
	ViewAudit        = "ai:audit:view"
	AnalyzeRuntime   = "ai:runtime:analyze"
)

// Permissions lists Weaver's own.
var Permissions = []string{ViewCapabilities, ViewTools, Chat, ViewProposals, ApproveProposals, ApplyProposals, ManageTools, ViewAudit, AnalyzeRuntime}

// Caller is a person or program acting in one tenant. It is never modified.
type Caller struct {
	Actor       string
	Tenant      string
	Permissions []string
	// DefinitionIDs, unless nil, are the only workflows that the caller may know of.
	DefinitionIDs []string
	Operator      bool
	// Visiting says that Tenant is not the credential's own; see [Caller.Visit].
	Visiting bool

	// renew, if set, derives the caller again from its credential under the configuration in force.
	renew func() (*Caller, error)
}

// Can reports whether the caller holds a permission, matched as Elsa matches it:
// exactly, by "*", or by the literal "read:*" where Elsa accepts that.
func (c *Caller) Can(permission string) bool {
	return slices.ContainsFunc(c.Permissions, func(held string) bool {
		return held == permission || held == "*" || held == "read:*" && permission == sdk.ReadActivities
	})
}

// Require fails with sdk.Forbidden unless the caller holds all the permissions.
func (c *Caller) Require(permissions ...string) error {
	for _, permission := range permissions {
		if !c.Can(permission) {
			return sdk.Errorf(sdk.Forbidden, "This needs the permission %s. Ask an admin to grant it to your token or role.", permission)
		}
	}
	return nil
}

// Limited reports whether the caller is limited to listed workflows.
func (c *Caller) Limited() bool { return c.DefinitionIDs != nil }

// MayKnow reports whether the caller may know of a workflow.
func (c *Caller) MayKnow(definitionID string) bool {
	return !c.Limited() || slices.Contains(c.DefinitionIDs, definitionID)
}

// Visit returns the caller acting in a tenant. Only an operator may name another than its own;
// to anyone else, other tenants do not exist.
func (c *Caller) Visit(tenant string) (*Caller, error) {
	if tenant == "" || tenant == c.Tenant {
		return c, nil
	}
	if !c.Operator {
		return nil, sdk.Errorf(sdk.Forbidden, "Only an operator's credential may use ?tenant=.")
	}
	visitor := *c
	// The home tenant qualifies the name, so a visitor is never taken for a local actor of the same name.
	visitor.Tenant, visitor.Actor, visitor.Visiting = tenant, c.Actor+"@"+c.Tenant, true
	visitor.renew = func() (*Caller, error) {
		home, err := c.Current()
		if err != nil {
			return nil, err
		}
		return home.Visit(tenant)
	}
	return &visitor, nil
}

// Current returns the caller as the configuration now in force sees it, for work that outlives a request.
func (c *Caller) Current() (*Caller, error) {
	if c.renew == nil {
		return c, nil
	}
	return c.renew()
}
