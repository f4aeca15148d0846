package auth_test

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

const (
	key     = "a-signing-key-of-at-least-256-bits"
	tenants = `
tenants:
  default: {source: {elsa: {url: "http://127.0.0.1:1/elsa/api", apiKey: k}}}
  acme: {source: {elsa: {url: "http://127.0.0.1:1/elsa/api/", apiKey: k}}}
  files: {source: {folder: x}}
`
	roles = `roles: {Author: ["ai:chat"], "read:workflow-instances": ["ai:runtime:analyze"], Billing: {permissions: ["ai:chat"], definitionIds: [invoice]}}`
)

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(text), "/")
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func sign(t *testing.T, alg string, key any, claims ...jwt.MapClaims) string {
	t.Helper()
	merged := jwt.MapClaims{"iss": "http://elsa.api", "aud": "http://elsa.api", "name": "author", "exp": time.Now().Add(time.Hour).Unix()}
	for _, more := range claims {
		maps.Copy(merged, more)
	}
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	token, err := jwt.NewWithClaims(jwt.GetSigningMethod(alg), merged).SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestElsaTokens(t *testing.T) {
	a := auth.New(parse(t, tenants+"auth: {elsa: {signingKey: "+key+"}, "+roles+"}"))
	const long = "http://www.w3.org/2001/04/xmldsig-more#hmac-sha256"
	for want, token := range map[string]string{
		"author default ai:chat read:*": sign(t, "HS256", []byte(key), jwt.MapClaims{"permissions": "read:*", "role": "Author"}),
		"author acme ai:chat ai:runtime:analyze read:workflow-instances x only invoice": sign(t, long, []byte(key), jwt.MapClaims{
			"sub": "u1", "token_use": "access", "permissions": []string{"x", "read:workflow-instances"}, config.ElsaTenantClaim: "acme",
			"http://schemas.microsoft.com/ws/2008/06/identity/claims/role": []string{"Author", "Billing"},
		}),
		"u1 default": sign(t, long, []byte(key), jwt.MapClaims{"name": nil, "sub": "u1"}),
	} {
		caller, err := a.Authenticate(t.Context(), token)
		if err != nil || describe(caller) != want {
			t.Errorf("got %+v, %v; want %s", caller, err, want)
		}
	}
	refused := map[string]string{
		"unsigned":    sign(t, "none", jwt.UnsafeAllowNoneSignatureType),
		"another key": sign(t, "HS256", []byte("another")),
	}
	for name, claims := range map[string]jwt.MapClaims{
		"expired": {"exp": time.Now().Add(-time.Second).Unix()}, "endless": {"exp": nil}, "nameless": {"name": nil},
		"wrong audience": {"aud": "other"}, "wrong issuer": {"iss": "other"}, "refresh": {"token_use": "refresh"},
		"unknown tenant": {config.ElsaTenantClaim: "none"}, "not this server's tenant": {config.ElsaTenantClaim: "files"},
		"a tenant called default": {config.ElsaTenantClaim: "default"}, "two tenants": {config.ElsaTenantClaim: []string{"acme", "files"}},
	} {
		refused[name] = sign(t, "HS256", []byte(key), claims)
	}
	for name, token := range refused {
		if caller, err := a.Authenticate(t.Context(), token); !errors.Is(err, sdk.Unauthenticated) {
			t.Errorf("%s: got %+v, %v", name, caller, err)
		}
	}
}

func describe(c *auth.Caller) string {
	words := slices.Concat([]string{c.Actor, c.Tenant}, c.Permissions)
	if c.Limited() {
		words = append(append(words, "only"), c.DefinitionIDs...)
	}
	return strings.Join(words, " ")
}

func TestAKeyVouchesOnlyForItsOwnServer(t *testing.T) {
	two := tenants + `  globex: {source: {elsa: {url: "http://127.0.0.1:2/elsa/api", apiKey: k}}}` + "\n"
	if _, err := config.Parse([]byte(two+"auth: {elsa: {signingKey: "+key+"}}"), "/"); err == nil || !strings.Contains(err.Error(), "vouches for") {
		t.Errorf("a key for one of two servers gave %v", err)
	}
	a := auth.New(parse(t, two+"auth: {elsa: [{signingKey: "+key+", tenants: [acme]}, {signingKey: second, tenants: [globex]}]}"))
	globex := jwt.MapClaims{config.ElsaTenantClaim: "globex"}
	if _, err := a.Authenticate(t.Context(), sign(t, "HS256", []byte(key), globex)); !errors.Is(err, sdk.Unauthenticated) {
		t.Errorf("acme's key in globex gave %v", err)
	}
	if _, err := a.Authenticate(t.Context(), sign(t, "HS256", []byte("second"), globex)); err != nil {
		t.Error(err)
	}
}

func TestOIDC(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: private.Public(), KeyID: "k", Algorithm: "RS256"}}}
	server := httptest.NewServer(provider)
	defer server.Close()
	provider.SetIssuer(server.URL)
	a := auth.New(parse(t, tenants+`auth: {oidc: {issuer: "`+server.URL+`", audience: weaver, tenant: acme, rolesClaim: realm.roles}, `+roles+"}"))

	valid := jwt.MapClaims{"iss": server.URL, "aud": "weaver", "sub": "u1", "realm": map[string]any{"roles": []string{"Author"}}}
	if caller, err := a.Authenticate(t.Context(), sign(t, "RS256", private, valid)); err != nil || describe(caller) != "u1 acme ai:chat" {
		t.Errorf("got %+v, %v", caller, err)
	}
	for name, token := range map[string]string{
		"unsigned":       sign(t, "none", jwt.UnsafeAllowNoneSignatureType, valid),
		"symmetric":      sign(t, "HS256", private.N.Bytes(), valid),
		"expired":        sign(t, "RS256", private, valid, jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"wrong audience": sign(t, "RS256", private, valid, jwt.MapClaims{"aud": "other"}),
		"refresh":        sign(t, "RS256", private, valid, jwt.MapClaims{"typ": "Refresh"}),
		"other tenant":   sign(t, "RS256", private, valid, jwt.MapClaims{config.ElsaTenantClaim: "files"}),
	} {
		if caller, err := a.Authenticate(t.Context(), token); !errors.Is(err, sdk.Unauthenticated) {
			t.Errorf("%s: got %+v, %v", name, caller, err)
		}
	}
}

func TestACallerAtWorkFollowsAReload(t *testing.T) {
	with := func(token string) *config.Config { return parse(t, tenants+"auth: {tokens: ["+token+"]}") }
	a := auth.New(with(`{token: t, actor: admin, permissions: ["*"], operator: true}`))
	home, err := a.Authenticate(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	visitor, err := home.Visit("acme")
	if err != nil {
		t.Fatal(err)
	}
	a.Configure(with(`{token: t, actor: admin, permissions: ["read:*"]}`))
	if now, err := home.Current(); err != nil || !now.Can(sdk.ReadActivities) || now.Can(sdk.ReadInstances) {
		t.Errorf("got %+v, %v", now, err)
	}
	if _, err := visitor.Current(); !errors.Is(err, sdk.Forbidden) {
		t.Errorf("a former operator's visit gave %v", err)
	}
	a.Configure(with(`{token: t, actor: admin, tenant: acme, permissions: ["*"]}`))
	if _, err := home.Current(); !errors.Is(err, sdk.Unauthenticated) {
		t.Errorf("a token that moved to another tenant gave %v", err)
	}
}
