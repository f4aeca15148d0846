package elsa_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk"
)

const (
	instanceRoute = "GET /workflow-instances/{id}"
	loginRoute    = "POST /identity/login"
)

func start(t *testing.T) *elsatest.Server {
	t.Parallel()
	return elsatest.Start(t, elsatest.Options{Workspace: Workspace(t)})
}

func connected(t testing.TB, cfg config.ElsaSource) *elsa.Source {
	t.Helper()
	src := open(config.DefaultTenant, cfg)
	Try(src.Catalog(t.Context())).Must(t)
	return src
}

func awaitReason(t *testing.T, src *elsa.Source, part string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("the reason is %q", part), func() bool {
		reason := src.Status().Unavailable[source.Instances]
		return strings.Contains(reason, part) && (part != "" || reason == "")
	})
}

func TestStatusRecoversByItself(t *testing.T) {
	server := start(t)
	cfg, up := server.KeyConfig(), server.Down()
	src := Running(t, open(config.DefaultTenant, cfg))
	awaitReason(t, src, "unreachable")
	up()
	awaitReason(t, src, "")
	catalog := Try(src.Catalog(t.Context())).Must(t)

	for reason, permissions := range map[string][]string{"refuses Weaver's credential": nil, "read:workflow-instances": {"read:*", "read:workflow-definitions"}} {
		if server.RemoveKey(cfg.APIKey); permissions != nil {
			server.SetKey(elsatest.Identity{Permissions: permissions}, cfg.APIKey)
		}
		Try(src.Instance(t.Context(), "failed")).Fails(t, sdk.SourceUnavailable, reason)
		awaitReason(t, src, reason)
		Equal(t, "workflows are available", src.Status().Err(source.Definitions) == nil, permissions != nil)
		server.SetKey(elsatest.Identity{Permissions: []string{"*"}}, cfg.APIKey)
		awaitReason(t, src, "")
	}
	if Try(src.Catalog(t.Context())).Must(t) != catalog {
		t.Error("the same catalog has a new pointer after an outage")
	}
}

func TestCatalogFollowsTheServer(t *testing.T) {
	server := start(t)
	src := connected(t, server.KeyConfig())
	<-src.Changed()
	server.SetActivities([]byte(`{"items":[{"typeName":"Shop.Pack"}]}`))
	Try(src.Check(t.Context())).Must(t)
	catalog := Try(src.Catalog(t.Context())).Must(t)
	Equal(t, "the new type", catalog.Descriptors[0].TypeName, "Shop.Pack")
	Equal(t, "syntaxes", catalog.Syntaxes, elsatest.Syntaxes)
	Equal(t, "changes reported", len(src.Changed()), 1)
}

func TestFaultsSayWhatToDoAndNameNoAddress(t *testing.T) {
	answer := func(body string) elsatest.Interceptor {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, body) }
	}
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	for _, test := range []struct {
		reason string
		spoil  func(*elsatest.Server, *config.ElsaSource)
	}{
		{"base path", func(s *elsatest.Server, cfg *config.ElsaSource) { cfg.URL = s.Origin }},
		{"certificate", func(_ *elsatest.Server, cfg *config.ElsaSource) { cfg.URL = secure.URL }},
		{"refuses Weaver's credential", func(_ *elsatest.Server, cfg *config.ElsaSource) { cfg.Password += "x" }},
		{"503", func(s *elsatest.Server, _ *config.ElsaSource) {
			s.Fail(elsatest.AnyRoute, http.StatusServiceUnavailable)
		}},
		{"not the JSON", func(s *elsatest.Server, _ *config.ElsaSource) { s.Intercept(elsatest.AnyRoute, answer("<html>")) }},
		{"not the JSON", func(s *elsatest.Server, _ *config.ElsaSource) { s.Intercept("GET /workflow-definitions", answer("{}")) }},
		{"in time", func(s *elsatest.Server, cfg *config.ElsaSource) {
			s.Slow(elsatest.AnyRoute, time.Hour)
			cfg.Timeout = 50 * time.Millisecond
		}},
	} {
		t.Run(test.reason, func(t *testing.T) {
			server := start(t)
			cfg := server.UserConfig()
			test.spoil(server, &cfg)
			heads, err := open(config.DefaultTenant, cfg).DefinitionHeads(t.Context())
			Try(heads, err).Fails(t, sdk.SourceUnavailable, test.reason)
			if strings.Contains(err.Error(), "127.0.0.1") || strings.Contains(err.Error(), cfg.Password) {
				t.Errorf("the error tells too much: %v", err)
			}
		})
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	server, elsewhere := start(t), elsatest.Start(t, elsatest.Options{})
	server.Intercept(elsatest.AnyRoute, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.Origin+r.URL.Path, http.StatusTemporaryRedirect)
	})
	for _, cfg := range []config.ElsaSource{server.KeyConfig(), server.UserConfig()} {
		Try(open(config.DefaultTenant, cfg).Catalog(t.Context())).Fails(t, sdk.SourceUnavailable, "redirect")
	}
	Equal(t, "requests that followed", elsewhere.Requests(elsatest.AnyRoute), 0)
}

func TestEndlessReplyIsCutOff(t *testing.T) {
	server := start(t)
	src := connected(t, server.KeyConfig())
	server.Intercept(instanceRoute, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		block := make([]byte, 1<<20)
		for range 200 {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	Try(src.Instance(t.Context(), "failed")).Fails(t, sdk.SourceUnavailable, "larger than")
}

func TestReadsRetryAndOneBadRowIsNoOutage(t *testing.T) {
	server := start(t)
	src := connected(t, server.KeyConfig())
	server.Intercept(instanceRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if server.Requests(instanceRoute) <= 2 || strings.HasSuffix(r.URL.Path, "/old") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	Try(src.Instance(t.Context(), "failed")).Must(t)
	Try(src.Instance(t.Context(), "old")).Fails(t, sdk.SourceUnavailable, "500")
	Try(src.Instance(t.Context(), "failed")).Must(t)
}

func TestCallerThatGivesUpIsNoOutage(t *testing.T) {
	server := start(t)
	src := connected(t, server.KeyConfig())
	server.Slow(instanceRoute, time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	Try(src.Instance(ctx, "failed")).Fails(t, sdk.DeadlineExceeded)
	Equal(t, "unavailable", src.Status().Unavailable, nil)
}

func TestConcurrentReadsAreBoundedAndShareOneLogin(t *testing.T) {
	server := start(t)
	cfg := server.UserConfig()
	cfg.Concurrency = 3
	src := connected(t, cfg)
	var running atomic.Int32
	server.Intercept(instanceRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if running.Add(1) > 3 {
			t.Error("more than 3 requests are under way")
		}
		time.Sleep(2 * time.Millisecond)
		running.Add(-1)
		next.ServeHTTP(w, r)
	})
	server.RevokeTokens()
	var reads sync.WaitGroup
	for range 20 {
		reads.Go(func() {
			if _, err := src.Instance(t.Context(), "failed"); err != nil {
				t.Error(err)
			}
		})
	}
	reads.Wait()
	Equal(t, "logins", server.Requests(loginRoute), 2)
}

func TestTokenIsRefreshed(t *testing.T) {
	server := start(t)
	server.SetUser(elsatest.Identity{Name: "weaver", Permissions: []string{"*"}, TokenLifetime: 3 * time.Second}, "pw")
	src := connected(t, config.ElsaSource{URL: server.URL + "/", Username: "weaver", Password: "pw"})
	Eventually(t, "the token is refreshed", func() bool {
		Try(src.DefinitionHeads(t.Context())).Must(t)
		time.Sleep(100 * time.Millisecond)
		return server.Requests("POST /identity/refresh-token") > 0
	})
	Equal(t, "logins", server.Requests(loginRoute), 1)
}

func TestLogin(t *testing.T) {
	server := start(t)
	server.SetUser(elsatest.Identity{Name: "ana"}, "pw")
	server.Intercept(loginRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		Equal(t, "the credential sent with a login", r.Header.Get("Authorization"), "")
		next.ServeHTTP(w, r)
	})
	src := open(config.DefaultTenant, server.KeyConfig())
	Equal(t, "dots in the token", strings.Count(Try(src.Login(t.Context(), "ana", "pw")).Must(t).AccessToken, "."), 2)
	Try(src.Login(t.Context(), "ana", "wrong")).Fails(t, sdk.Unauthenticated)
}

func TestCheckListsEachMissingPermission(t *testing.T) {
	server := start(t)
	missing := func(cfg config.ElsaSource) (names []string) {
		report := Try(open(config.DefaultTenant, cfg).Check(t.Context())).Must(t)
		Equal(t, "version", report.Version, "3.8.0.0")
		Equal(t, "faults", report.Faults, nil)
		Equal(t, "whether writing is untested", len(report.Untested) == 1, cfg.APIKey != "")
		for _, p := range report.Missing {
			names = append(names, p.Name)
		}
		return names
	}
	Equal(t, "with *", missing(server.UserConfig()), nil)
	Equal(t, "with a key", missing(server.KeyConfig("read:activity-descriptors", "read:workflow-definitions", "read:labels")),
		[]string{"read:workflow-instances", "read:expression-descriptors", "read:activity-execution", "read:workflow-definition-labels"})
	Equal(t, "with read:*", missing(server.UserConfig("read:*")),
		[]string{"read:workflow-definitions", "read:workflow-instances", "read:labels", "read:activity-execution", "write:workflow-definitions"})
	Equal(t, "saves", server.Requests(elsatest.SaveRoute), 0)
}

func TestOptionalPermissionsDisableNothing(t *testing.T) {
	src := connected(t, start(t).KeyConfig("read:activity-descriptors", "read:workflow-definitions", "read:workflow-instances"))
	Equal(t, "labels", Try(src.Definition(t.Context(), sdk.DefinitionRef{VersionID: "orders-2"})).Must(t).Labels, nil)
	Try(src.Executions(t.Context(), "failed", "")).Fails(t, sdk.SourceUnavailable, "read:activity-execution")
	Equal(t, "unavailable", src.Status().Unavailable, nil)
}

func TestVariablesAreNamedWhenElsaCannotListThem(t *testing.T) {
	server := start(t)
	server.Fail(instanceRoute+"/variables", http.StatusInternalServerError)
	src := connected(t, server.KeyConfig())
	Equal(t, "ApiKey", Try(src.Instance(t.Context(), "failed")).Must(t).Variables.Get("ApiKey").Str(), Secret)
	server.Fail("GET /workflow-definitions", http.StatusBadGateway)
	Try(src.Instance(t.Context(), "failed")).Fails(t, sdk.SourceUnavailable)
}

func TestManyWorkflowsTakeFewRequests(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{})
	server.Generate(1000, 0)
	src := connected(t, server.KeyConfig())
	before := server.Requests(elsatest.AnyRoute)
	Equal(t, "versions", len(Try(src.Definitions(t.Context(), Try(src.DefinitionHeads(t.Context())).Must(t))).Must(t)), 1100)
	if requests := server.Requests(elsatest.AnyRoute) - before; requests > 20 {
		t.Errorf("%d requests", requests)
	}
}

func TestWorkflowThatElsaCannotLoadHidesNoOther(t *testing.T) {
	server := start(t)
	server.PutDefinition([]byte(Workflow("bpmn", "x", `"materializerName":"`+elsatest.MissingMaterializer+`",`)))
	src := connected(t, server.KeyConfig())
	Equal(t, "versions", len(Try(src.Definitions(t.Context(), Try(src.DefinitionHeads(t.Context())).Must(t))).Must(t)), 5)
	Equal(t, "it is reported", strings.Contains(fmt.Sprint(src.Status().Problems), `"bpmn" cannot be loaded`), true)
	Try(src.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "bpmn"})).Fails(t, sdk.SourceUnavailable, "cannot be loaded")
	server.DeleteDefinition("bpmn")
	Try(src.DefinitionHeads(t.Context())).Must(t)
	Equal(t, "problems", src.Status().Problems, nil)
}

func TestSaveTellsWhetherItMayHaveLanded(t *testing.T) {
	const route = elsatest.SaveRoute
	for name, test := range map[string]struct {
		spoil           func(*elsatest.Server)
		code            sdk.Code
		unknown, landed bool
	}{
		"dropped reply":  {func(s *elsatest.Server) { s.LoseReplies(route, 0) }, sdk.SourceUnavailable, true, true},
		"gateway error":  {func(s *elsatest.Server) { s.Fail(route, http.StatusGatewayTimeout) }, sdk.SourceUnavailable, true, false},
		"empty 200":      {func(s *elsatest.Server) { s.Fail(route, http.StatusOK) }, sdk.SourceUnavailable, true, false},
		"bad request":    {func(s *elsatest.Server) { s.Fail(route, http.StatusBadRequest) }, sdk.ValidationFailed, false, false},
		"rate limit":     {func(s *elsatest.Server) { s.Fail(route, http.StatusTooManyRequests) }, sdk.SourceUnavailable, false, false},
		"read-only mode": {func(s *elsatest.Server) { s.SetReadOnly(true) }, sdk.Forbidden, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			test.spoil(server)
			saved, err := connected(t, server.UserConfig()).Save(t.Context(), Document(t, "new", "new", ""))
			Try(saved, err).Fails(t, test.code)
			_, unknown := errors.AsType[*source.UnknownOutcome](err)
			Equal(t, "the outcome is unknown", unknown, test.unknown)
			Equal(t, "it landed", len(server.Versions("new")) == 1, test.landed)
			Equal(t, "attempts", server.Requests(route), 1)
		})
	}
}

func TestSaveThatIsCancelledInFlightHasAnUnknownOutcome(t *testing.T) {
	server := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.LoseReplies(elsatest.SaveRoute, time.Hour)
	server.Intercept(elsatest.SaveRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cancel()
		next.ServeHTTP(w, r)
	})
	_, err := connected(t, server.KeyConfig()).Save(ctx, Document(t, "new", "new", ""))
	if _, unknown := errors.AsType[*source.UnknownOutcome](err); !unknown {
		t.Errorf("got %v", err)
	}
}
