package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/sdk"
)

// signIn passes a person's name and password to Elsa, for clients that have no token yet.
type signIn struct {
	*Server
	// attempts keeps Weaver from being a way to guess passwords quickly.
	attempts *rate.Limiter
}

func (s *Server) signInRoutes(ai *gin.RouterGroup) {
	in := signIn{s, rate.NewLimiter(2, 30)}
	ai.GET("/signin", in.options)
	ai.POST("/signin", in.login)
}

// server returns the Elsa server of a tenant whose tokens this host accepts, or with "" that of the first such tenant.
func (s signIn) server(tenant string) *elsa.Source {
	for _, key := range s.Config.Load().Auth.Elsa {
		for _, t := range s.Tenants.All() {
			if server, ok := t.Source.(*elsa.Source); ok && slices.Contains(key.Tenants, t.Name) && (tenant == "" || tenant == t.Name) {
				return server
			}
		}
	}
	return nil
}

type signInOptions struct {
	Elsa bool `json:"elsa"`
}

func (s signIn) options(c *gin.Context) {
	s.send(c, http.StatusOK, signInOptions{Elsa: s.server("") != nil})
}

type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Tenant   string `json:"tenant,omitzero"`
}

type signedIn struct {
	AccessToken string `json:"accessToken"`
}

func (s signIn) login(c *gin.Context) {
	var body credentials
	var token string
	admitted, err := s.admit(c, nobody)
	if err == nil {
		defer admitted.giveBack()
		err = s.readBody(c, &body)
	}
	if err == nil {
		token, err = s.token(c.Request.Context(), body)
	}
	if err != nil {
		s.fail(c, err)
		return
	}
	s.send(c, http.StatusOK, signedIn{token})
}

// errRefused is the same for a wrong tenant as for a wrong password, so that it tells of no tenant.
var errRefused = sdk.Errorf(sdk.Unauthenticated, "The user name, password or tenant is wrong.")

func (s signIn) token(ctx context.Context, person credentials) (string, error) {
	switch {
	case s.server("") == nil:
		return "", sdk.Errorf(sdk.Unauthenticated, "This host does not sign people in through Elsa. Use a token, or configure auth.elsa.")
	case !s.attempts.Allow():
		return "", sdk.Errorf(sdk.RateLimited, "There have been too many attempts to sign in. Wait a moment.")
	case person.Tenant == "" && len(s.Config.Load().ElsaServers()) > 1:
		// A password must not go to a server that is not its owner's.
		return "", sdk.Errorf(sdk.InvalidArgument, "This host serves several Elsa servers, so name your tenant.")
	}
	server := s.server(person.Tenant)
	if server == nil {
		return "", errRefused
	}
	tokens, err := server.Login(ctx, person.Username, person.Password)
	if errors.Is(err, sdk.Unauthenticated) {
		return "", errRefused
	} else if err != nil {
		return "", err
	}
	caller, err := s.Auth.Authenticate(ctx, tokens.AccessToken)
	switch {
	case err != nil:
		return "", sdk.Errorf(sdk.Unauthenticated, "Elsa signed you in, but this host refuses its token, so auth.elsa does not match Elsa. %v", err)
	case person.Tenant != "" && caller.Tenant != person.Tenant:
		return "", errRefused
	}
	return tokens.AccessToken, nil
}
