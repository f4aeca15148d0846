package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

// checkup is what weaver doctor printed.
type checkup struct {
	t           testing.TB
	report, log string
}

// doctor runs weaver doctor on the host's configuration. It requires an exit status that agrees with the report, and no secret.
func (h *host) doctor(secrets ...string) checkup {
	h.t.Helper()
	var report, log strings.Builder
	command := weaver(h.t, "doctor", "--verbose", "--config", h.Path("weaver.yaml"))
	command.Stdout, command.Stderr = &report, &log
	err := command.Run()
	c := checkup{h.t, report.String(), log.String()}
	if !strings.Contains(c.report, "Passed: ") || (err != nil) != strings.Contains(c.report, "  FAIL  ") {
		h.t.Fatalf("weaver doctor ended with %v after:\n%s%s", err, c.report, c.log)
	}
	lacks(h.t, c.report+c.log, append(secrets, adminToken, elsatest.SigningKey, modeltest.Key, "DATA RACE")...)
	return c
}

// says requires a finding with the verdict and all the words, under the heading.
func (c checkup) says(heading, verdict string, words ...string) {
	c.t.Helper()
	_, section, _ := strings.Cut("\n"+c.report, "\n"+heading+"\n")
	section, _, _ = strings.Cut(section, "\n\n")
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "  "+verdict) && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return
		}
	}
	c.t.Errorf("no %s with %q under %s:\n%s", verdict, words, heading, section)
}

func filesIn(t testing.TB, dir string) string {
	var names []string
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		names = append(names, path)
		return err
	}))
	return strings.Join(names, "\n")
}

func TestDoctorPassesASoundSetUpAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V36, sampletest.Dir(t))
	model := modeltest.Start(t)
	model.Always(modeltest.Say("OK"))
	sound := []string{source, elsaSignIn, enableProposals, byok(model)}
	h := prepare(t, setup{Config: sound})

	before := filesIn(t, h.Dir)
	c := h.doctor()
	c.says("Sign-in", "ok", "Studio users", "Author")
	c.says("Database", "ok", "is new")
	c.says("Plugins", "ok", "proposals", "Tools: 3")
	c.says("Tenant acme", "ok", "version 3.6")
	c.says("Tenant acme", "ok", "confirmed by the tenant id")
	c.says("Tenant acme", "ok", "accepts the tokens")
	c.says("Models", "ok", "scripted", "acme, globex")
	lacks(t, c.report, "FAIL")
	same(t, "the files after a first check", filesIn(t, h.Dir), before)
	same(t, "requests to the model", len(model.Requests()), 1)

	h.Start()
	operator := h.As(operatorToken)
	synced(operator)
	h.Configure(append(sound, "listen: "+strings.TrimPrefix(h.URL, "http://"))...)
	state := func() string {
		return operator.Get("/ai/admin/plugins").Body + filesIn(t, h.Path("data", "plugins"))
	}
	eventually(t, "all plugins in use run", func() bool { return strings.Count(state(), `"state":"running"`) == 5 })
	before = state()
	c = h.doctor()
	c.says("Configuration", "ok", "A host is running")
	c.says("Database", "ok", "belongs to this secret key")
	lacks(t, c.report, "FAIL")
	same(t, "the host's plugins and their files", state(), before)
	operator.Invoke("workflows.search", `{}`).Item()
	same(t, "saves", elsa.Requests(elsatest.SaveRoute), 0)
}

func TestDoctorNamesEachFaultOfElsa(t *testing.T) {
	t.Parallel()
	start := func(tenancy elsatest.Tenancy) *elsatest.Server {
		return elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t), Tenancy: tenancy})
	}
	shared, single, old, busy := start(elsatest.Tenancy{ByClaim: true}), start(elsatest.Tenancy{}), start(elsatest.Tenancy{ByClaim: true}), start(elsatest.Tenancy{})
	old.Intercept("GET /package/version", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprint(w, `{"packageVersion": "3.1.2\u001b[2J"}`)
	})
	busy.Down()
	routeless, failing := start(elsatest.Tenancy{ByClaim: true}), start(elsatest.Tenancy{ByClaim: true})
	routeless.Fail("GET /workflow-definitions/many-by-id", http.StatusNotFound)
	failing.Fail("GET /workflow-definitions/many-by-id", http.StatusInternalServerError)
	reads := []string{"read:*", sdk.ReadDefinitions, sdk.ReadInstances, sdk.ReadExecutions}
	faults := map[string]struct {
		source  config.ElsaSource
		verdict string
		words   []string
	}{
		"down":     {config.ElsaSource{URL: busy.URL, APIKey: "key-of-a-server-that-is-down"}, "FAIL", []string{busy.URL}},
		"path":     {config.ElsaSource{URL: shared.Origin, APIKey: "key-for-the-wrong-path"}, "FAIL", []string{"base path"}},
		"key":      {config.ElsaSource{URL: shared.URL, APIKey: "key-that-elsa-never-issued"}, "FAIL", []string{"refuses Weaver's credential"}},
		"login":    {config.ElsaSource{URL: shared.URL, Username: "nobody", Password: "Lantern-Moss-2291"}, "FAIL", []string{"refuses Weaver's credential"}},
		"blind":    {shared.AddTenant("blind").UserConfig("read:*", sdk.ReadDefinitions), "FAIL", []string{sdk.ReadInstances, "Grant it"}},
		"reader":   {shared.AddTenant("reader").UserConfig(reads...), "warn", []string{sdk.WriteDefinitions, "apply proposals"}},
		"proposer": {shared.AddTenant("proposer").UserConfig(reads...), "FAIL", []string{sdk.WriteDefinitions}},
		"fallback": {single.KeyConfig(), "FAIL", []string{"another tenant's data"}},
		"signed":   {shared.AddTenant("signed").UserConfig(), "FAIL", []string{"401", "signingKey"}},
		"no-route": {routeless.AddTenant("no-route").UserConfig(), "FAIL", []string{"listed but not read", "404", "many-by-id"}},
		"failing":  {failing.AddTenant("failing").UserConfig(), "FAIL", []string{"listed but not read", "500"}},
		"old":      {old.AddTenant("old").UserConfig(), "warn", []string{"3.1.2", "Upgrade"}},
	}
	const wrongKey = "another-signing-key-of-at-least-256-bits"
	secrets := []string{wrongKey, "\x1b"}
	configuration := []string{"auth: {elsa: {signingKey: " + wrongKey + ", tenants: [signed]}, roles: {Author: ['ai:*', 'ai:tools:view']}}", "tenants: {proposer: {enable: [proposals]}}"}
	for tenant, fault := range faults {
		s := fault.source
		secrets = append(secrets, s.APIKey+s.Password)
		configuration = append(configuration, fmt.Sprintf("tenants: {%s: {source: {elsa: {url: %q, apiKey: %q, username: %q, password: %q}}}}", tenant, s.URL, s.APIKey, s.Username, s.Password))
	}
	c := prepare(t, setup{Config: configuration}).doctor(secrets...)
	for tenant, fault := range faults {
		c.says("Tenant "+tenant, fault.verdict, fault.words...)
	}
	c.says("Sign-in", "warn", "Studio users would get a 403", "maps to ai:capabilities:view, ai:chat.", "auth.roles")
	c.says("Sign-in", "warn", "auth.roles.Author has ai:*")
	c.says("Configuration", "warn", "gateway.hosts")
	c.says("Models", "warn", "no model")
}

func TestDoctorNamesEachFaultOfTheModelsAndPlugins(t *testing.T) {
	t.Parallel()
	model, limited := modeltest.Start(t), modeltest.Start(t)
	model.Always(modeltest.Fail(http.StatusNotFound))
	limited.Always(modeltest.Say("OK"))
	const wrongKey = "key-that-the-model-refuses"
	wiki, _ := httpWiki(t, t.TempDir())
	h := prepare(t, setup{Without: []string{"runtime"}, Config: []string{
		byok(limited), helperAgent, wikiPolicy, wiki,
		fmt.Sprintf(`model: {agents: {
			a: {name: misnamed, settings: %s},
			b: {name: locked, settings: {api: openai-compatible, baseUrl: %q, apiKey: %s}},
			c: {name: away, settings: {api: openai-compatible, baseUrl: %q}},
			d: {name: odd, settings: {api: openai-compatible, baseURL: x}},
			e: {name: orphan, provider: nothing}}}`, model.Settings(modeltest.OpenAI), model.URL+"/v1", wrongKey, closedURL(t)),
		"mcpServers: {absent: {command: ./nothing, readOnlyTools: [read], agents: [nobody]}}",
		"{tenants: {acme: {enable: [proposal]}}, agents: {helper: {tools: ['workflow.*']}}}",
		"plugins: {dirs: [./elsewhere], options: {activities: {sha256: ['" + strings.Repeat("0", 64) + "']}}}",
	}})
	registrytest.Install(t, h.Path("plugins"), "noisy", registrytest.Behaviour{Start: "chatter"})
	registrytest.Install(t, h.Path("plugins"), "shop", registrytest.Behaviour{NeedsNetwork: true})
	c := h.doctor(wrongKey, wikiKey)
	c.says("Models", "ok", "scripted")
	c.says("Models", "FAIL", "misnamed", "acme/a, globex/a", "model.name")
	c.says("Models", "FAIL", "locked", "key in model.settings")
	c.says("Models", "FAIL", "away", "baseUrl")
	c.says("Models", "FAIL", "odd", "do not fit", "baseUrl")
	c.says("Models", "FAIL", "orphan", "weaver-plugin-nothing", "byok")
	c.says("Plugins", "FAIL", "weaver-plugin-runtime is not installed", h.Path("plugins"))
	c.says("Plugins", "FAIL", "activities", "not the pinned one")
	c.says("Plugins", "FAIL", "noisy", "standard output")
	c.says("Plugins", "FAIL", "mcpServers.absent", "cannot be run")
	c.says("Plugins", "warn", "plugins.options.shop.network")
	c.says("Plugins", "warn", "gone is left out", "mcpServers.wiki.readOnlyTools")
	c.says("Plugins", "warn", "plugins.dirs", "elsewhere")
	c.says("Plugins", "warn", "tenants.acme.enable names proposal,")
	c.says("Plugins", "warn", "the agent nobody", "helper")
	c.says("Plugins", "warn", "workflow.*")
}

func TestDoctorNamesEachFaultOfTheDatabase(t *testing.T) {
	t.Parallel()
	// Without plugins the checks are quicker, and the report fails anyway.
	bare := []string{"activities", "workflows", "proposals", "runtime"}
	storetest.Each(t, func(t *testing.T, dsn string) {
		where := fmt.Sprintf("dataDir: %q", filepath.Dir(dsn))
		if store.IsPostgres(dsn) {
			where = fmt.Sprintf("database: %q", dsn)
		}
		h := prepare(t, setup{Without: bare, Config: []string{where}})
		h.doctor().says("Database", "ok", "is new")
		h.Start()
		h.Stop()
		h.doctor().says("Database", "ok", "known schema")

		const otherKey = "a-secret-key-that-this-database-never-saw"
		h.Configure(where, "secretKey: "+otherKey)
		h.doctor(otherKey).says("Database", "FAIL", "another secret key", "secretKey")

		h.Configure(where)
		must(t, storetest.Open(t, dsn).Write(func(tx *store.Tx) error {
			return tx.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)").Error
		}))
		h.doctor().says("Database", "FAIL", "999", "upgrade Weaver")
		if store.IsPostgres(dsn) {
			h.Configure(fmt.Sprintf("database: %q", dsn+"&default_transaction_read_only=on"))
			h.doctor().says("Database", "FAIL", "read-only")
		}
	})

	h := prepare(t, setup{Without: bare})
	must(t, os.Mkdir(h.Path("data"), 0o700))
	must(t, os.WriteFile(h.Path("data", store.File), []byte(strings.Repeat("no database ", 100)), 0o600))
	h.doctor().says("Database", "FAIL", "not a database", "backup")
	h.Configure("dataDir: ./weaver.yaml/data")
	h.doctor().says("Database", "FAIL", "not a directory", "dataDir")
	server, err := url.Parse(closedURL(t))
	must(t, err)
	h.Configure("database: postgres://weaver:Copper-Finch-63@" + server.Host + "/weaver?connect_timeout=1")
	h.doctor("Copper-Finch-63").says("Database", "FAIL", "PostgreSQL", "server is up")
}

func TestDoctorNamesEachFaultOfTheConfiguration(t *testing.T) {
	t.Parallel()
	h := prepare(t, setup{Config: []string{"{lissten: x, secretKey: '${NOT_SET_ANYWHERE}'}"}})
	c := h.doctor()
	c.says("Configuration", "FAIL", "unknown key lissten")
	c.says("Configuration", "FAIL", "NOT_SET_ANYWHERE")

	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	expired := &x509.Certificate{NotAfter: time.Date(2020, 2, 3, 0, 0, 0, 0, time.UTC)}
	certificate, err := x509.CreateCertificate(rand.Reader, expired, expired, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	pair := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	must(t, os.WriteFile(h.Path("pair.pem"), pair, 0o600))
	must(t, os.WriteFile(h.Path("globex", "workflows", "cut.json"), testenv.ReadFile(t, h.Path("acme", "workflows", "ship-order.json"))[:200], 0o600))
	other := closedURL(t)
	h.Configure("listen: "+strings.TrimPrefix(other, "http://"), "tls: {cert: pair.pem, key: pair.pem}", "plugins: {sandbox: 'off'}",
		fmt.Sprintf("auth: {oidc: {issuer: %q, audience: weaver}, tokens: [{token: x7q, actor: guest, tenant: acme}]}", other),
		"tenants: {lost: {source: {folder: ./nowhere}}, empty: {source: {folder: ./plugins}}}")
	must(t, os.Chmod(h.Path("weaver.yaml"), 0o644))
	c = h.doctor("x7q")
	c.says("Configuration", "FAIL", "Another program")
	c.says("Configuration", "FAIL", "expired on 2020-02-03")
	c.says("Configuration", "warn", "chmod 600")
	c.says("Sign-in", "FAIL", other, "auth.oidc.issuer")
	c.says("Sign-in", "warn", "would get a 403")
	c.says("Sign-in", "warn", "OIDC", sdk.ReadDefinitions)
	c.says("Sign-in", "warn", "auth.tokens[4]", "guess")
	c.says("Plugins", "warn", "plugins.sandbox")
	c.says("Tenant globex", "warn", "cut.json")
	c.says("Tenant lost", "FAIL", "source.folder")
	c.says("Tenant empty", "FAIL", "activities.json")
}
