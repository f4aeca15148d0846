package auth

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

const (
	discoveryTimeout = 10 * time.Second
	// discoveryPause keeps tokens that anyone can make up from hammering a provider that is down.
	discoveryPause = 2 * time.Second
)

// provider is an OpenID Connect provider. It is first asked for its keys when one of its tokens arrives.
type provider struct {
	config.OIDC

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	failedAt time.Time
}

// Discover fetches a provider's metadata.
func Discover(ctx context.Context, settings config.OIDC) (*oidc.Provider, error) {
	return oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: discoveryTimeout}), settings.Issuer)
}

func (p *provider) discovered(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.verifier == nil && time.Since(p.failedAt) > discoveryPause {
		if found, err := Discover(context.WithoutCancel(ctx), p.OIDC); err == nil {
			p.verifier = found.Verifier(&oidc.Config{ClientID: p.Audience})
		} else {
			p.failedAt = time.Now()
		}
	}
	if p.verifier == nil {
		return nil, sdk.Errorf(sdk.ProviderUnavailable, "The sign-in provider cannot be reached. Try again; weaver doctor shows the cause.")
	}
	return p.verifier, nil
}

func (p *provider) verify(ctx context.Context, token string) (person, error) {
	var unverified jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &unverified); err != nil || unverified.Issuer != p.Issuer {
		return person{}, errUnknownToken
	}
	verifier, err := p.discovered(ctx)
	if err != nil {
		return person{}, err
	}
	verified, err := verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return person{}, errExpired
	}
	var c claims
	if err != nil || verified.Claims(&c) != nil {
		return person{}, sdk.Errorf(sdk.Unauthenticated, "The token's signature or audience is not what auth.oidc expects, or by this host's clock it is not valid yet. Sign in again.")
	}
	return personOf(c, p.Signer, p.Tenant, c.texts(p.ActorClaim), c.texts(p.RolesClaim))
}
