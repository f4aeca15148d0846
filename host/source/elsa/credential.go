package elsa

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

// Tokens are what Elsa issues at a login.
type Tokens struct {
	AccessToken  string `json:"accessToken"`
	RefreshToken string `json:"refreshToken"`
}

// Login signs a person in at Elsa, without the service credential. It fails with
// sdk.Unauthenticated if Elsa refuses them. The caller must verify the token, and its tenant.
func (s *Source) Login(ctx context.Context, username, password string) (Tokens, error) {
	tokens, err := s.client.login(ctx, username, password)
	if statusOf(err) == http.StatusUnauthorized {
		return Tokens{}, sdk.Errorf(sdk.Unauthenticated, "Elsa does not accept this user name and password.")
	}
	return tokens, public(ctx, err)
}

func (c *client) login(ctx context.Context, username, password string) (Tokens, error) {
	body := struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}{username, password}
	return c.issue(ctx, request{path: "/identity/login", body: body}, "")
}

func (c *client) issue(ctx context.Context, r request, authorization string) (Tokens, error) {
	reply, err := parse(c.send(ctx, r, authorization))
	if err != nil {
		return Tokens{}, err
	}
	tokens := Tokens{reply.Get("accessToken").Str(), reply.Get("refreshToken").Str()}
	// Elsa answers bad credentials with 200.
	if !reply.Get("isAuthenticated").True() || tokens.AccessToken == "" {
		return Tokens{}, &failure{status: http.StatusUnauthorized}
	}
	return tokens, nil
}

// grant is the service credential as it is sent. It never changes; a renewal makes another.
type grant struct {
	authorization string
	refreshToken  string
	// renewAt is zero if the grant lasts until Elsa refuses it.
	renewAt time.Time
	// claims are nil for an API key. They need no verifying, since they came from the server itself.
	claims jwt.MapClaims
}

func newGrant(tokens Tokens) *grant {
	g := &grant{authorization: "Bearer " + tokens.AccessToken, refreshToken: tokens.RefreshToken, claims: jwt.MapClaims{}}
	// The claims are filled in even when the parser does not know Elsa's name for the algorithm.
	_, _, _ = jwt.NewParser().ParseUnverified(tokens.AccessToken, g.claims)
	if expiry, _ := g.claims.GetExpirationTime(); expiry != nil && time.Until(expiry.Time) > 0 {
		g.renewAt = time.Now().Add(time.Until(expiry.Time) * 3 / 4)
	}
	return g
}

func (g *grant) due() bool { return !g.renewAt.IsZero() && time.Now().After(g.renewAt) }

// credential keeps the service credential valid.
type credential struct {
	client   *client
	cfg      config.ElsaSource
	current  atomic.Pointer[grant]
	renewing lock
}

func newCredential(c *client, cfg config.ElsaSource) *credential {
	cfg.TenantClaim = cmp.Or(cfg.TenantClaim, config.ElsaTenantClaim)
	cred := &credential{client: c, cfg: cfg, renewing: make(lock, 1)}
	if cfg.APIKey != "" {
		cred.current.Store(&grant{authorization: "ApiKey " + cfg.APIKey})
	}
	return cred
}

// claimedTenant returns the tenant that a token names, or "".
func (c *credential) claimedTenant(g *grant) string {
	tenant, _ := g.claims[c.cfg.TenantClaim].(string)
	return tenant
}

// get returns a grant other than refused, which may be nil. Callers share one renewal.
func (c *credential) get(ctx context.Context, refused *grant) (*grant, error) {
	usable := func(g *grant) bool { return g != nil && g != refused && !g.due() }
	if g := c.current.Load(); usable(g) {
		return g, nil
	}
	if err := c.renewing.acquire(ctx); err != nil {
		return nil, err
	}
	defer c.renewing.release()
	old := c.current.Load()
	if usable(old) {
		return old, nil
	}
	tokens, err := c.renew(ctx, old)
	if err != nil {
		return nil, err
	}
	g := newGrant(tokens)
	if claimed := c.claimedTenant(g); claimed != "" && claimed != c.client.tenant {
		c.current.Store(nil)
		return nil, &tenantError{"Weaver's Elsa user belongs to another tenant. Configure a user of this tenant under source.elsa."}
	}
	c.current.Store(g)
	return g, nil
}

func (c *credential) renew(ctx context.Context, old *grant) (Tokens, error) {
	if old != nil && old.refreshToken != "" {
		refresh := request{path: "/identity/refresh-token", body: noBody{}, once: true}
		if tokens, err := c.client.issue(ctx, refresh, "Bearer "+old.refreshToken); err == nil {
			return tokens, nil
		}
	}
	return c.client.login(ctx, c.cfg.Username, c.cfg.Password)
}

// send makes a request with the credential, and again with a new token if Elsa refuses the old one.
func (c *credential) send(ctx context.Context, r request) ([]byte, error) {
	g, err := c.get(ctx, nil)
	if err != nil {
		return nil, err
	}
	body, err := c.client.send(ctx, r, g.authorization)
	if statusOf(err) != http.StatusUnauthorized || c.cfg.APIKey != "" {
		return body, err
	}
	if g, err = c.get(ctx, g); err != nil {
		return nil, err
	}
	return c.client.send(ctx, r, g.authorization)
}

// lock admits as many holders as its capacity. A caller can stop waiting for it.
type lock chan struct{}

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }
