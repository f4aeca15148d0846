package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/sdk"
)

// studioNeeds are the permissions without which Studio's Weaver page gets a 403.
var studioNeeds = []string{auth.ViewCapabilities, auth.ViewTools, auth.Chat}

const shortToken = 16

func (e *exam) checkAccess(ctx context.Context, s *section) {
	e.checkTokens(s)
	for _, provider := range e.Auth.OIDC {
		if _, err := auth.Discover(ctx, provider); err != nil {
			s.add(failed, "The sign-in provider %s cannot be used: %s. auth.oidc.issuer must be exactly the issuer in its /.well-known/openid-configuration.",
				provider.Issuer, sdk.Clip(err.Error(), 300))
		} else {
			s.add(passed, "The sign-in provider %s answers.", provider.Issuer)
		}
	}
	var mapped auth.Caller
	for _, name := range slices.Sorted(maps.Keys(e.Auth.Roles)) {
		checkPermissions(s, "auth.roles."+name, e.Auth.Roles[name].Permissions)
		mapped.Permissions = append(mapped.Permissions, e.Auth.Roles[name].Permissions...)
	}
	lacking := slices.DeleteFunc(slices.Clone(studioNeeds), mapped.Can)
	switch signers := len(e.Auth.Elsa) + len(e.Auth.OIDC); {
	case signers == 0 && len(e.ElsaServers()) > 0:
		s.add(warned, "Studio users would get a 401, because Weaver accepts only its own tokens. Set auth.elsa.signingKey to Elsa's signing key, or set auth.oidc.")
	case signers == 0:
	case len(lacking) > 0:
		s.add(warned, `Ordinary Studio users would get a 403, because no role maps to %s. Name one of their roles or Elsa permissions under auth.roles, as in Author: ["%s"].`,
			strings.Join(lacking, ", "), strings.Join(studioNeeds, `", "`))
	default:
		s.add(passed, "auth.roles grants what Studio users need. They must hold one of: %s.", strings.Join(slices.Sorted(maps.Keys(e.Auth.Roles)), ", "))
	}
	if len(e.Auth.OIDC) > 0 && !mapped.Can(sdk.ReadDefinitions) {
		s.add(warned, "People who sign in with OIDC can read no workflow, unless their tokens have a permissions claim. Add Elsa's permissions, such as %s, to a role under auth.roles.", sdk.ReadDefinitions)
	}
}

func (e *exam) checkTokens(s *section) {
	for i, token := range e.Auth.Tokens {
		at := fmt.Sprintf("auth.tokens[%d]", i)
		if len(token.Token) < shortToken {
			s.add(warned, "%s is short enough to guess. Use at least %d random characters.", at, shortToken)
		}
		if len(token.Permissions) == 0 {
			s.add(warned, "%s has no permissions, so it gets a 403 everywhere. List some.", at)
		}
		checkPermissions(s, at, token.Permissions)
	}
	if len(e.Auth.Tokens) > 0 {
		s.add(passed, "Tokens in the configuration: %d.", len(e.Auth.Tokens))
	}
}

// checkPermissions finds those that grant nothing. Only Weaver's own are known, since a plugin may ask for any other.
func checkPermissions(s *section, at string, permissions []string) {
	for _, permission := range permissions {
		if strings.HasPrefix(strings.ToLower(permission), "ai:") && !slices.Contains(auth.Permissions, permission) {
			s.add(warned, "%s has %s, which is none of Weaver's permissions. They match exactly: %s.", at, permission, strings.Join(auth.Permissions, ", "))
		}
	}
}
