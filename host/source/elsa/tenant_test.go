package elsa_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk"
)

var orders = sdk.DefinitionRef{DefinitionID: "orders"}

// twoTenants gives the default tenant the whole workspace, and acme one workflow of the same name.
func twoTenants(t *testing.T, version elsatest.Version, tenancy elsatest.Tenancy) (*elsatest.Server, *elsatest.Tenant) {
	server := elsatest.Start(t, elsatest.Options{Version: version, Workspace: Workspace(t), Tenancy: tenancy})
	acme := server.AddTenant("acme")
	acme.Save([]byte(Workflow("orders", "acme", "")))
	return server, acme
}

// tenantReads are all the calls that go to the server.
func tenantReads(t *testing.T, src *elsa.Source) map[string]func() error {
	ctx := t.Context()
	heads := []source.DefinitionHead{{DefinitionSummary: sdk.DefinitionSummary{ID: "orders-3"}}}
	return map[string]func() error{
		"definition":  func() error { _, err := src.Definition(ctx, orders); return err },
		"heads":       func() error { _, err := src.DefinitionHeads(ctx); return err },
		"definitions": func() error { _, err := src.Definitions(ctx, heads); return err },
		"save":        func() error { _, err := src.Save(ctx, Document(t, "new", "new", "")); return err },
		"instance":    func() error { _, err := src.Instance(ctx, "failed"); return err },
		"no instance": func() error { _, err := src.Instance(ctx, "absent"); return err },
		"executions":  func() error { _, err := src.Executions(ctx, "failed", ""); return err },
		"journal":     func() error { _, _, err := src.Journal(ctx, sdk.JournalQuery{InstanceID: "failed"}, 0, 1); return err },
		"scan": func() error {
			return src.ScanInstances(ctx, "", time.Time{}, func(b source.InstanceBatch) error {
				t.Errorf("the scan reported %v", b)
				return nil
			})
		},
	}
}

func TestTenantIsConfirmed(t *testing.T) {
	for _, version := range elsatest.Versions {
		for _, tenancy := range []elsatest.Tenancy{{ByHeader: true}, {ByUser: true}} {
			server, acme := twoTenants(t, version, tenancy)
			server.AddTenant(elsatest.AllTenants).Save([]byte(Workflow("shared", "shared", "")))
			Equal(t, "acme's workflow", Describe(Try(open("acme", acme.KeyConfig()).Definition(t.Context(), orders)).Must(t)), "v1 latest: acme")
		}
	}
}

func TestClaimConfirmsATenantWithoutWorkflows(t *testing.T) {
	server, _ := twoTenants(t, elsatest.V38, elsatest.Tenancy{ByClaim: true})
	src := open("empty", server.AddTenant("empty").UserConfig())
	Equal(t, "heads", Try(src.DefinitionHeads(t.Context())).Must(t), nil)
	Equal(t, "proof", Try(src.Check(t.Context())).Must(t).TenantProof, "the tenant claim in the service token")
	Try(src.Save(t.Context(), Document(t, "first", "first", ""))).Must(t)
	Equal(t, "the default tenant's versions", server.Versions("first"), nil)
}

func TestUnconfirmedTenantGetsNothing(t *testing.T) {
	type setup func(*elsatest.Server, *elsatest.Tenant) (string, config.ElsaSource)
	acmeKey := func(_ *elsatest.Server, acme *elsatest.Tenant) (string, config.ElsaSource) {
		return "acme", acme.KeyConfig()
	}
	acmeUser := func(_ *elsatest.Server, acme *elsatest.Tenant) (string, config.ElsaSource) {
		return "acme", acme.UserConfig()
	}
	named := func(tenant string, credential setup) setup {
		return func(server *elsatest.Server, acme *elsatest.Tenant) (string, config.ElsaSource) {
			_, cfg := credential(server, acme)
			return tenant, cfg
		}
	}
	byHeader, byUser := elsatest.Tenancy{ByHeader: true}, elsatest.Tenancy{ByUser: true}
	for name, test := range map[string]struct {
		tenancy elsatest.Tenancy
		setup   setup
		reason  string
	}{
		"the header is ignored":         {elsatest.Tenancy{}, acmeKey, "another tenant's data"},
		"the claim is ignored":          {elsatest.Tenancy{}, acmeUser, "another tenant's data"},
		"the store does not filter":     {elsatest.Tenancy{ByHeader: true, Unfiltered: true}, acmeKey, "another tenant's data"},
		"the name is misspelt":          {byHeader, named("Acme", acmeKey), "another tenant's data"},
		"the key is another tenant's":   {byUser, named("globex", acmeKey), "another tenant's data"},
		"the user is another tenant's":  {byHeader, named("globex", acmeUser), "belongs to another tenant"},
		"default, with a tenant's key":  {byUser, named(config.DefaultTenant, acmeKey), "another tenant's data"},
		"default, with a tenant's user": {elsatest.Tenancy{}, named(config.DefaultTenant, acmeUser), "belongs to another tenant"},
		"only shared workflows to export": {byHeader, func(server *elsatest.Server, _ *elsatest.Tenant) (string, config.ElsaSource) {
			server.AddTenant(elsatest.AllTenants).Save([]byte(Workflow("shared", "shared", "")))
			return "empty", server.AddTenant("empty").KeyConfig()
		}, "cannot confirm"},
		"no permission to export": {byHeader, func(_ *elsatest.Server, acme *elsatest.Tenant) (string, config.ElsaSource) {
			return "acme", acme.UserConfig("read:*", "read:workflow-instances")
		}, "read:workflow-definitions"},
	} {
		for _, version := range elsatest.Versions {
			t.Run(name+" on "+string(version), func(t *testing.T) {
				server, acme := twoTenants(t, version, test.tenancy)
				src := open(test.setup(server, acme))
				Try(src.Catalog(t.Context())).Fails(t, sdk.SourceUnavailable, test.reason)
				for name, read := range tenantReads(t, src) {
					Try(name, read()).Fails(t, sdk.SourceUnavailable, test.reason)
				}
				Equal(t, "unavailable kinds of data", len(src.Status().Unavailable), 3)
				Equal(t, "saves", server.Requests(elsatest.SaveRoute), 0)
			})
		}
	}
}

// Elsa 3.3 is the hard case: nothing but an export names the default tenant.
func TestTenantThatVanishesBetweenChecksLeaksNothing(t *testing.T) {
	server, _ := twoTenants(t, elsatest.V33, elsatest.Tenancy{ByClaim: true})
	server.AddTenant("empty")
	for _, tenant := range []string{"acme", "empty"} {
		for name := range tenantReads(t, nil) {
			src := open(tenant, server.AddTenant(tenant).UserConfig())
			Try(src.Catalog(t.Context())).Must(t)
			server.RemoveTenant(tenant)
			Try(name, tenantReads(t, src)[name]()).Fails(t, sdk.SourceUnavailable, "another tenant's data")
			Try(src.Catalog(t.Context())).Fails(t, sdk.SourceUnavailable)
		}
	}
	Equal(t, "saves", server.Requests(elsatest.SaveRoute), 0)
}

func TestReadIsRepeatedIfTheTenantWasAwayDuringIt(t *testing.T) {
	server, acme := twoTenants(t, elsatest.V33, elsatest.Tenancy{ByHeader: true})
	src := open("acme", acme.KeyConfig())
	Try(src.Catalog(t.Context())).Must(t)
	server.SetTenancy(elsatest.Tenancy{})
	// The instance list is the first request of an examination that the read does not make.
	server.Intercept("POST /workflow-instances", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		server.SetTenancy(elsatest.Tenancy{ByHeader: true})
		next.ServeHTTP(w, r)
	})
	Equal(t, "the workflow", Describe(Try(src.Definition(t.Context(), orders)).Must(t)), "v1 latest: acme")
}

func TestDeletingTheWitnessIsNoOutage(t *testing.T) {
	_, acme := twoTenants(t, elsatest.V38, elsatest.Tenancy{ByHeader: true})
	src := open("acme", acme.KeyConfig())
	Try(src.Definition(t.Context(), orders)).Must(t)
	acme.Save([]byte(Workflow("next", "next", "")))
	acme.DeleteDefinition("orders")
	Try(src.Definition(t.Context(), orders)).Fails(t, sdk.NotFound)
}

func TestNewTokenIsConfirmedAgain(t *testing.T) {
	server, _ := twoTenants(t, elsatest.V38, elsatest.Tenancy{ByUser: true})
	cfg := server.UserConfig()
	cfg.TenantClaim = "a claim that this server does not write"
	src := open(config.DefaultTenant, cfg)
	Try(src.Definition(t.Context(), orders)).Must(t)
	server.SetUser(elsatest.Identity{Name: cfg.Username, Tenant: "acme", Permissions: []string{"*"}}, cfg.Password)
	server.RevokeTokens()
	Try(src.Definition(t.Context(), orders)).Fails(t, sdk.SourceUnavailable, "another tenant's data")
}
