package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

var errUnknownToken = sdk.Errorf(sdk.Unauthenticated, "The token is not valid. Use one that this host accepts.")

// Authenticator checks bearer tokens: the configured ones, Elsa's, and those of OpenID Connect providers.
type Authenticator struct{ current atomic.Pointer[credentials] }

// credentials are one configuration's ways in.
type credentials struct {
	config.Auth
	// tokens is keyed by digest, so that the time a lookup takes says nothing of a token.
	tokens    map[[sha256.Size]byte]config.Token
	providers []*provider
}

// New returns an authenticator for the configured credentials.
func New(cfg *config.Config) *Authenticator {
	a := new(Authenticator)
	a.Configure(cfg)
	return a
}

// Configure replaces the credentials and roles, also for callers already at work.
func (a *Authenticator) Configure(cfg *config.Config) {
	c := &credentials{Auth: cfg.Auth, tokens: map[[sha256.Size]byte]config.Token{}}
	for _, token := range cfg.Auth.Tokens {
		c.tokens[sha256.Sum256([]byte(token.Token))] = token
	}
	for _, oidc := range cfg.Auth.OIDC {
		c.providers = append(c.providers, &provider{OIDC: oidc})
	}
	a.current.Store(c)
}

// IsOwn reports whether text is one of the configured tokens, which no other server may see.
func (a *Authenticator) IsOwn(text string) bool {
	_, ok := a.current.Load().tokens[sha256.Sum256([]byte(text))]
	return ok
}

// Authenticate returns the caller that a bearer token stands for.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (*Caller, error) {
	c := a.current.Load()
	caller, err := c.authenticate(ctx, token)
	if err != nil {
		return nil, err
	}
	caller.renew = func() (*Caller, error) {
		if a.current.Load() == c {
			return caller, nil
		}
		renewed, err := a.Authenticate(context.WithoutCancel(ctx), token)
		if err == nil && (renewed.Actor != caller.Actor || renewed.Tenant != caller.Tenant) {
			return nil, errUnknownToken
		}
		return renewed, err
	}
	return caller, nil
}

func (c *credentials) authenticate(ctx context.Context, token string) (*Caller, error) {
	if t, ok := c.tokens[sha256.Sum256([]byte(token))]; ok {
		return &Caller{Actor: t.Actor, Tenant: t.Tenant, Permissions: t.Permissions, DefinitionIDs: t.DefinitionIDs, Operator: t.Operator}, nil
	}
	if strings.Count(token, ".") != 2 {
		return nil, errUnknownToken
	}
	// Each signer gives errUnknownToken for a token that is not its own; any other error says more.
	refusal := errUnknownToken
	try := func(p person, err error) *Caller {
		if err == nil {
			return p.caller(c.Roles)
		} else if !errors.Is(err, errUnknownToken) {
			refusal = err
		}
		return nil
	}
	for _, elsa := range c.Elsa {
		if caller := try(verifyElsa(elsa, token)); caller != nil {
			return caller, nil
		}
	}
	for _, provider := range c.providers {
		if caller := try(provider.verify(ctx, token)); caller != nil {
			return caller, nil
		}
	}
	return nil, refusal
}
