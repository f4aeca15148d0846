package auth

import (
	"context"
	"crypto/sha256"
	"sync/atomic"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

var errUnknownToken = sdk.Errorf(sdk.Unauthenticated, "The token is not valid. Send Authorization: Bearer TOKEN with a token that this host accepts.")

// Authenticator checks bearer tokens.
type Authenticator struct {
	// tokens is keyed by digest, so that the time a lookup takes says nothing of a token.
	tokens atomic.Pointer[map[[sha256.Size]byte]*Caller]
}

// New returns an authenticator for the configured credentials.
func New(cfg *config.Config) *Authenticator {
	a := new(Authenticator)
	a.Configure(cfg)
	return a
}

// Configure replaces the credentials and roles, also for callers already at work.
func (a *Authenticator) Configure(cfg *config.Config) {
	tokens := map[[sha256.Size]byte]*Caller{}
	for _, token := range cfg.Auth.Tokens {
		digest := sha256.Sum256([]byte(token.Token))
		tokens[digest] = &Caller{
			Actor: token.Actor, Tenant: token.Tenant, Permissions: token.Permissions,
			DefinitionIDs: token.DefinitionIDs, Operator: token.Operator,
			renew: func() (*Caller, error) {
				caller, ok := (*a.tokens.Load())[digest]
				if !ok || caller.Actor != token.Actor || caller.Tenant != token.Tenant {
					return nil, errUnknownToken
				}
				return caller, nil
			},
		}
	}
	a.tokens.Store(&tokens)
}

// Authenticate returns the caller that a bearer token stands for.
func (a *Authenticator) Authenticate(_ context.Context, token string) (*Caller, error) {
	if caller, ok := (*a.tokens.Load())[sha256.Sum256([]byte(token))]; ok {
		return caller, nil
	}
	return nil, errUnknownToken
}
