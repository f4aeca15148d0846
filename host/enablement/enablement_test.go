package enablement_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	admin   = &auth.Caller{Actor: "ana", Tenant: "acme", Permissions: []string{auth.ManageTools}}
	on, off = enablement.Change{Enabled: new(true)}, enablement.Change{Enabled: new(false)}

	reader   = sdk.ToolSpec{Name: "shop.read", Mutability: sdk.ReadOnly, DangerLevel: sdk.Low, Permissions: []string{sdk.ReadDefinitions}}
	proposer = sdk.ToolSpec{Name: "shop.propose", Mutability: sdk.Proposal, DangerLevel: sdk.Medium, Permissions: []string{sdk.WriteDefinitions}}
)

func open(t *testing.T, db *store.DB, key byte) *enablement.Store {
	t.Helper()
	log, err := audit.Open(db, t.TempDir(), []byte("audit"))
	check(t, err)
	s, err := enablement.Open(t.Context(), db, log, bytes.Repeat([]byte{key}, 32))
	check(t, err)
	return s
}

func fresh(t *testing.T) *enablement.Store { return open(t, storetest.Open(t, storetest.SQLite(t)), 1) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shop(tools ...sdk.ToolSpec) *registry.Plugin {
	p := &registry.Plugin{Name: "shop", Kind: sdk.KindTools, State: registry.Running, Manifest: sdk.Manifest{Name: "shop", Kind: sdk.KindTools}}
	for _, spec := range tools {
		p.Tools = append(p.Tools, &registry.Tool{ToolSpec: spec, Plugin: p, Digest: spec.Description})
	}
	return p
}

func usable(s *enablement.Store, tenant string, p *registry.Plugin) (names []string) {
	for _, tool := range p.Tools {
		if s.Tenant(tenant, nil).Tool(tool) == "" {
			names = append(names, tool.Name)
		}
	}
	return names
}

func TestSwitches(t *testing.T) {
	s, p, ctx := fresh(t), shop(reader, proposer), t.Context()
	expect := func(err error, want ...string) {
		t.Helper()
		if got := usable(s, "acme", p); err != nil || !slices.Equal(got, want) || usable(s, "other", p) != nil {
			t.Fatalf("got %v, %v; want %v, and in that tenant only", got, err, want)
		}
	}
	expect(nil)
	expect(s.SetTool(ctx, admin, p.Tools[1], on), proposer.Name)
	expect(s.SetPlugin(ctx, admin, p, off))
	expect(s.SetPlugin(ctx, admin, p, on), reader.Name, proposer.Name)
	expect(s.SetTool(ctx, admin, p.Tools[0], off), proposer.Name)
	expect(s.SetPlugin(ctx, admin, p, on), proposer.Name)
	expect(s.SetPlugin(ctx, admin, p, off))
	if s.Tenant("acme", []string{"shop"}).Plugin(p) == "" || s.Tenant("other", []string{"shop"}).Plugin(p) != "" {
		t.Error("the configuration must decide until an admin does, and no longer")
	}
	if err := s.SetPlugin(ctx, &auth.Caller{Tenant: "acme"}, p, on); !errors.Is(err, sdk.Forbidden) {
		t.Errorf("without the permission: %v", err)
	}
	if err := s.SetPlugin(ctx, admin, &registry.Plugin{Name: "shop", State: registry.Failed}, on); !errors.Is(err, sdk.PluginUnavailable) {
		t.Errorf("approving the unknown: %v", err)
	}
}

func TestWhatAnUpgradeAddsWaitsForAnAdmin(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*registry.Tool)
		external bool
		waits    string
	}{
		"reworded":             {change: func(t *registry.Tool) { t.Digest = "new" }},
		"fewer permissions":    {change: func(t *registry.Tool) { t.Permissions = nil }},
		"a new reader":         {change: func(t *registry.Tool) { t.Name = "shop.more" }},
		"a new, wider reader":  {change: func(t *registry.Tool) { t.Name, t.Permissions = "shop.more", []string{sdk.ReadInstances} }, waits: sdk.ReadInstances},
		"a new proposal tool":  {change: func(t *registry.Tool) { t.ToolSpec, t.Name = proposer, "shop.more" }, waits: "is new"},
		"a reader that writes": {change: func(t *registry.Tool) { t.Mutability = sdk.Proposal }, waits: "mutability Proposal"},
		"optional permission":  {change: func(t *registry.Tool) { t.OptionalPermissions = []string{sdk.ReadExecutions} }, waits: sdk.ReadExecutions},
		"more danger":          {change: func(t *registry.Tool) { t.DangerLevel = sdk.Medium }, waits: "danger level"},
		"network":              {change: func(t *registry.Tool) { t.Plugin.Manifest.NeedsNetwork = true }, waits: "network"},
		"external, reworded":   {func(t *registry.Tool) { t.Digest = "new" }, true, "changed description"},
		"external, new":        {func(t *registry.Tool) { t.Name = "shop.more" }, true, "is new"},
	} {
		t.Run(name, func(t *testing.T) {
			s, before, after := fresh(t), shop(reader, proposer), shop(reader, proposer)
			before.External, after.External = c.external, c.external
			c.change(after.Tools[0])
			// One tenant's admin enables it, and another's configuration does.
			configured := map[string][]string{"other": {"shop"}}
			check(t, errors.Join(s.SetPlugin(t.Context(), admin, before, on), s.Adopt(t.Context(), configured, before), s.Adopt(t.Context(), configured, after)))
			for _, tenant := range []string{"acme", "other"} {
				grants := s.Tenant(tenant, configured[tenant])
				if reason := grants.Tool(after.Tools[0]); !strings.Contains(reason, c.waits) || (reason == "") != (c.waits == "") {
					t.Errorf("%s: got %q, want %q", tenant, reason, c.waits)
				}
				if reason := grants.Tool(after.Tools[1]); (reason != "") != (name == "network") {
					t.Errorf("%s: the unchanged tool got %q", tenant, reason)
				}
			}
			check(t, s.SetPlugin(t.Context(), admin, after, on))
			if got := usable(s, "acme", after); len(got) != 2 {
				t.Errorf("after approval, only %v", got)
			}
		})
	}
}

func TestAnAttachmentKindThatAsksForMoreWaits(t *testing.T) {
	s, p := fresh(t), shop(reader)
	kind := func(permission string) *registry.Context {
		return &registry.Context{Plugin: p, ContextSpec: sdk.ContextSpec{Kind: "Order", Permissions: []string{permission}}}
	}
	if s.Tenant("acme", nil).Context(kind(sdk.ReadDefinitions)) == "" {
		t.Error("a disabled plugin's kind is usable")
	}
	check(t, s.SetPlugin(t.Context(), admin, p, on))
	if g := s.Tenant("acme", nil); g.Context(kind(sdk.ReadDefinitions)) != "" || !strings.Contains(g.Context(kind(sdk.ReadInstances)), "waits") {
		t.Error("only a kind within the approved permissions is usable")
	}
}

func shopWithSettings(t *testing.T, schema string) *registry.Plugin {
	p := shop(reader)
	p.Manifest.SettingsSchema = jsontext.Value(schema)
	var err error
	p.Settings, err = sdk.CompileSchema(p.Manifest.SettingsSchema)
	check(t, err)
	return p
}

func settings(t *testing.T, text string) enablement.Change {
	tree, err := jsontree.Parse([]byte(text))
	check(t, err)
	return enablement.Change{Enabled: new(true), Settings: tree}
}

const schema = `{"type": "object", "additionalProperties": false, "properties": {
	"region": {"enum": ["eu", "us"]},
	"key": {"type": "string", "minLength": 12, "writeOnly": true},
	"login": {"$ref": "#/$defs/login"}},
	"$defs": {"login": {"type": "object", "properties": {"password": {"type": "string", "writeOnly": true}}}}}`

func TestSettings(t *testing.T) {
	s, p := fresh(t), shopWithSettings(t, schema)
	for _, step := range []struct{ given, stored, refusal string }{
		{given: `{"region": "eu", "key": "quiet-heron-1"}`, stored: `{"key":"quiet-heron-1","region":"eu"}`},
		{given: `{"region": "mars"}`, refusal: "region"},
		{given: `{"colour": "red"}`, refusal: "colour"},
		{given: `{"key": "quiet\"heron"}`, refusal: "minLength"},
		{given: `[]`, refusal: "JSON object"},
		{given: `{}`, stored: `{"key":"quiet-heron-1"}`},
		{given: `{"key": null, "login": {"password": "quiet-heron-2"}}`, stored: `{"login":{"password":"quiet-heron-2"}}`},
	} {
		err := s.SetPlugin(t.Context(), admin, p, settings(t, step.given))
		if step.refusal != "" {
			if !errors.Is(err, sdk.InvalidArgument) || !strings.Contains(err.Error(), step.refusal) || strings.Contains(err.Error(), "heron") {
				t.Errorf("%s: got %v", step.given, err)
			}
		} else if got := s.Tenant("acme", nil).Settings("shop"); err != nil || string(got) != step.stored {
			t.Errorf("%s: got %s, %v", step.given, got, err)
		}
	}
	grants := s.Tenant("acme", nil)
	if got := grants.Secrets(); !slices.Equal(got, []string{"quiet-heron-2"}) {
		t.Errorf("the secrets are %q", got)
	}
	unmarked := shopWithSettings(t, strings.ReplaceAll(schema, `"writeOnly": true`, `"title": ""`))
	if status := grants.Status(unmarked, admin); len(status.Settings) > 0 || !slices.Equal(status.SecretsSet, []string{"login"}) {
		t.Errorf("an upgrade that unmarks the secret shows %v", status.Settings)
	}
}

func TestSettingsAreEncryptedForTheirRow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		db, p := storetest.Open(t, dsn), shopWithSettings(t, schema)
		check(t, open(t, db, 1).SetPlugin(t.Context(), admin, p, settings(t, `{"key": "quiet-heron-1"}`)))
		if got := open(t, db, 1).Tenant("acme", nil).Settings("shop"); !strings.Contains(string(got), "quiet-heron-1") {
			t.Errorf("after a restart: %s", got)
		}
		if reason := open(t, db, 2).Tenant("acme", nil).Plugin(p); !strings.Contains(reason, "cannot be decrypted") {
			t.Errorf("with another key: %q", reason)
		}
		check(t, db.Write(func(tx *store.Tx) error { return tx.Exec("UPDATE plugin_decisions SET tenant_id = 'other'").Error }))
		if got := open(t, db, 1).Tenant("other", nil).Settings("shop"); got != nil {
			t.Errorf("moved to another tenant: %s", got)
		}
	})
}

func TestHostsThatShareADatabaseLoseNoChange(t *testing.T) {
	dsn := storetest.Postgres(t)
	hosts := []*enablement.Store{open(t, storetest.Open(t, dsn), 1), open(t, storetest.Open(t, dsn), 1)}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	p := shop(slices.Repeat([]sdk.ToolSpec{reader}, 20)...)
	for i, tool := range p.Tools {
		tool.Name += string(rune('a' + i))
	}
	for i, tool := range p.Tools {
		running.Go(func() {
			if err := hosts[i%2].SetTool(ctx, admin, tool, on); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	check(t, hosts[0].SetTool(ctx, admin, p.Tools[0], off))
	running.Go(func() { hosts[1].Run(ctx) })
	registrytest.Eventually(t, "the other host has every change", func() bool {
		got := usable(hosts[1], "acme", p)
		return len(got) == len(p.Tools)-1 && got[0] == p.Tools[1].Name
	})
}
