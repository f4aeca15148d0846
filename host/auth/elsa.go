package auth

import (
	"crypto"
	"errors"
	"slices"

	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

const (
	// longHS256 is how most Elsa releases spell HS256.
	longHS256     = "http://www.w3.org/2001/04/xmldsig-more#hmac-sha256"
	longRoleClaim = "http://schemas.microsoft.com/ws/2008/06/identity/claims/role"
)

func init() {
	method := &jwt.SigningMethodHMAC{Name: longHS256, Hash: crypto.SHA256}
	jwt.RegisterSigningMethod(longHS256, func() jwt.SigningMethod { return method })
}

var errExpired = sdk.Errorf(sdk.Unauthenticated, "The token has expired. Sign in again.")

func verifyElsa(elsa config.ElsaAuth, token string) (person, error) {
	verified := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, verified, func(*jwt.Token) (any, error) { return asciiBytes(elsa.SigningKey), nil },
		jwt.WithValidMethods([]string{"HS256", longHS256}), jwt.WithExpirationRequired(),
		jwt.WithIssuer(elsa.Issuer), jwt.WithAudience(elsa.Audience))
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return person{}, errExpired
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return person{}, sdk.Errorf(sdk.Unauthenticated, "Elsa signed the token, but it is not for this host (%v). Compare auth.elsa with Elsa's token options.", err)
	case err != nil:
		return person{}, errUnknownToken
	}
	// The name comes first because tokens before Elsa 3.8 have no sub, and an upgrade must not change who owns what.
	c := claims(verified)
	return personOf(c, elsa.Signer, config.DefaultTenant, slices.Concat(c.texts("name"), c.texts("sub")), slices.Concat(c.texts("role"), c.texts(longRoleClaim)))
}

// asciiBytes encodes a key as Elsa does, with a question mark for each character beyond ASCII.
func asciiBytes(key string) (encoded []byte) {
	for _, r := range key {
		if r > 127 {
			r = '?'
		}
		encoded = append(encoded, byte(r))
	}
	return encoded
}
