package elsatest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/config"
)

// What the server's tokens are made with.
const (
	SigningKey  = "elsatest-signing-key-of-at-least-256-bits"
	Issuer      = "http://elsa.api"
	TenantClaim = "http://schemas.microsoft.com/identity/claims/tenantid"

	longRoleClaim = "http://schemas.microsoft.com/ws/2008/06/identity/claims/role"
	longAlgorithm = "http://www.w3.org/2001/04/xmldsig-more#hmac-sha256"

	accessToken, refreshToken = "access", "refresh"
)

// Identity is a user, or the owner of an API key.
type Identity struct {
	Name string
	// Tenant is empty for the default tenant.
	Tenant      string
	Permissions []string
	Roles       []string
	// TokenLifetime defaults to an hour. A negative one makes tokens that have expired.
	TokenLifetime time.Duration
}

func (id *Identity) can(anyOf []string) bool {
	return id != nil && slices.ContainsFunc(id.Permissions, func(p string) bool { return p == "*" || slices.Contains(anyOf, p) })
}

type user struct {
	Identity
	password string
}

type accounts struct {
	users map[string]user
	keys  map[string]Identity
	// tokens holds, by token, the ones that are valid. It is safe for concurrent use, since a login is a read.
	tokens *sync.Map
}

type issued struct {
	Identity
	use     string
	expires time.Time
}

func newAccounts() accounts {
	return accounts{users: map[string]user{}, keys: map[string]Identity{}, tokens: new(sync.Map)}
}

// SetUser adds or replaces a user who can log in.
func (s *Server) SetUser(id Identity, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.users[id.Name] = user{id, password}
}

// SetKey adds or replaces an API key.
func (s *Server) SetKey(id Identity, key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.keys[key] = id
}

// RemoveKey makes the server refuse an API key.
func (s *Server) RemoveKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.accounts.keys, key)
}

// RevokeTokens makes the server refuse every token that it has issued, as after a change of signing key.
func (s *Server) RevokeTokens() { s.accounts.tokens.Clear() }

// KeyConfig configures a source with a new API key of the tenant. No permissions mean all of them.
func (t *Tenant) KeyConfig(permissions ...string) config.ElsaSource {
	key := "key-" + rand.Text()
	t.server.SetKey(t.serviceIdentity(permissions), key)
	return config.ElsaSource{URL: t.server.URL, APIKey: key}
}

// UserConfig configures a source with a new user of the tenant. No permissions mean all of them.
func (t *Tenant) UserConfig(permissions ...string) config.ElsaSource {
	id, password := t.serviceIdentity(permissions), "password-"+rand.Text()
	t.server.SetUser(id, password)
	return config.ElsaSource{URL: t.server.URL, Username: id.Name, Password: password}
}

func (t *Tenant) serviceIdentity(permissions []string) Identity {
	if len(permissions) == 0 {
		permissions = []string{"*"}
	}
	return Identity{Name: "service-" + newID(), Tenant: t.id, Permissions: permissions}
}

// Token returns an access token as this version of Elsa writes it.
func (s *Server) Token(id Identity) string { return s.mint(id, accessToken) }

// RefreshToken returns a refresh token. Before 3.8 nothing tells it from an access token.
func (s *Server) RefreshToken(id Identity) string { return s.mint(id, refreshToken) }

func (s *Server) mint(id Identity, use string) string {
	lifetime := cmp.Or(id.TokenLifetime, time.Hour)
	if use == refreshToken {
		lifetime *= 2
	}
	expires := time.Now().Add(lifetime)
	claims := jwt.MapClaims{"iss": Issuer, "aud": Issuer, "exp": expires.Unix(), "jti": newID(), "name": id.Name}
	roleClaim := "role"
	if s.version >= V38 {
		roleClaim, claims["sub"], claims["token_use"] = longRoleClaim, "id-"+id.Name, use
	}
	for claim, values := range map[string][]string{"permissions": id.Permissions, roleClaim: id.Roles} {
		if len(values) == 1 {
			claims[claim] = values[0]
		} else if len(values) > 1 {
			claims[claim] = values
		}
	}
	if id.Tenant != "" {
		claims[TenantClaim] = id.Tenant
	}
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, claims)
	if s.version != V36 {
		token.Header["alg"] = longAlgorithm
	}
	signed, err := token.SignedString([]byte(SigningKey))
	if err != nil {
		s.t.Errorf("elsatest: %v", err)
	}
	s.accounts.tokens.Store(signed, issued{id, use, expires})
	return signed
}

// authenticate returns the owner of the credential in an Authorization header, or nil.
func (s *Server) authenticate(header, use string) *Identity {
	scheme, secret, _ := strings.Cut(header, " ")
	if id, known := s.accounts.keys[secret]; known && scheme == "ApiKey" {
		return &id
	}
	stored, _ := s.accounts.tokens.Load(secret)
	token, known := stored.(issued)
	if !known || scheme != "Bearer" || time.Now().After(token.expires) || s.version >= V38 && token.use != use {
		return nil
	}
	return &token.Identity
}

func (s *Server) login(c *call) reply {
	u, known := s.accounts.users[c.body.Get("username").Str()]
	return s.issue(u, known && u.password == c.body.Get("password").Str())
}

func (s *Server) refresh(c *call) reply {
	caller := s.authenticate(c.Header.Get("Authorization"), refreshToken)
	if caller == nil {
		return reply{status: http.StatusUnauthorized}
	}
	u, known := s.accounts.users[caller.Name]
	return s.issue(u, known)
}

func (s *Server) issue(u user, authenticated bool) reply {
	if !authenticated {
		return ok(object{"isAuthenticated": false})
	}
	return ok(object{"isAuthenticated": true, "accessToken": s.Token(u.Identity), "refreshToken": s.RefreshToken(u.Identity)})
}
