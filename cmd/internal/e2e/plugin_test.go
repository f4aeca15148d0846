package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

const switchOn = `{"enabled": true}`

func (c client) plugin(name string) *jsontree.Node {
	c.t.Helper()
	return find(c.t, c.Get("/ai/admin/plugins").Items(), "name", name)
}

func (c client) awaitPlugin(name, version string) {
	c.t.Helper()
	eventually(c.t, name+" has the version "+version, func() bool {
		return slices.ContainsFunc(c.Get("/ai/admin/plugins").Items(), func(p *jsontree.Node) bool {
			return p.Get("name").Str() == name && p.Get("version").Str() == version
		})
	})
}

// installShop installs a version of a vendor's plugin, and waits until the host has it.
func (h *host) installShop(version string, tools ...sdk.ToolSpec) {
	h.t.Helper()
	registrytest.Install(h.t, h.Path("plugins"), "shop", registrytest.Behaviour{Version: version, Tools: tools})
	h.As(adminToken).awaitPlugin("shop", version)
}

var (
	shopReader   = sdk.ToolSpec{Name: "shop.do", Permissions: []string{sdk.ReadDefinitions}}
	shopProposer = sdk.ToolSpec{Name: "shop.propose", Mutability: sdk.Proposal, Permissions: []string{sdk.WriteDefinitions}}
)

func TestAPluginHoldsNoPower(t *testing.T) {
	t.Parallel()
	h := start(t, setup{})
	// Declaring the permission to write does not make a read-only tool a proposal tool.
	h.installShop("1", sdk.ToolSpec{Name: "shop.do", Permissions: []string{sdk.ReadDefinitions, sdk.WriteDefinitions}}, shopProposer)
	admin := h.As(adminToken)
	admin.Put("/ai/admin/plugins/shop", switchOn).OK()
	failure := func(tool, do, to string) string {
		return admin.Invoke(tool, `{"do": %q, "to": %q}`, do, to).Item().Get("Failure").Str()
	}

	same(t, "a declared read", failure("shop.do", "keep", ""), "")
	contains(t, failure("shop.do", "reuse", ""), "this call has ended")
	contains(t, failure("shop.do", "instances", "order-intake"), sdk.ReadInstances)
	contains(t, failure("shop.do", "propose", ""), "Proposal")
	same(t, "proposals", len(admin.Get("/ai/proposals").Items()), 0)
	same(t, "a proposal tool's proposal", failure("shop.propose", "propose", ""), "")

	if !sandbox.Available() {
		testenv.Missing(t, "this system has no sandbox")
	}
	for _, file := range []string{"data/weaver.db", "data/secret.key", "weaver.yaml", "acme/activities.json"} {
		contains(t, failure("shop.do", "read", h.Path(file)), "permission denied")
	}
}

func TestAdminsEnablePluginsForTheirOwnTenant(t *testing.T) {
	t.Parallel()
	h := start(t, setup{})
	h.installShop("1", shopReader)
	admin, rival, operator := h.As(adminToken), h.As(rivalToken), h.As(operatorToken)

	h.As(readerToken).Get("/ai/admin/plugins").Fails(http.StatusForbidden, sdk.Forbidden)
	h.As(readerToken).Put("/ai/admin/plugins/nothing", switchOn).Fails(http.StatusForbidden, sdk.Forbidden)
	admin.Put("/ai/admin/plugins/shop?tenant=globex", switchOn).Fails(http.StatusForbidden, sdk.Forbidden)
	admin.Put("/ai/admin/plugins/nothing", switchOn).Fails(http.StatusNotFound, sdk.NotFound)
	admin.Put("/ai/admin/tools/shop.nothing", switchOn).Fails(http.StatusNotFound, sdk.NotFound)
	admin.Put("/ai/admin/plugins/shop", "{}").Fails(http.StatusBadRequest, sdk.InvalidArgument)
	admin.Invoke("shop.do", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled)

	same(t, "enabled", admin.Put("/ai/admin/plugins/shop", switchOn).OK().Get("enabled").True(), true)
	pid := admin.Invoke("shop.do", "{}").Item().Get("PID").Int()
	rival.Invoke("shop.do", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled)
	same(t, "the operator's pid", operator.plugin("shop").Get("pid").Int(), pid)
	lacks(t, admin.Get("/ai/admin/plugins").Body, `"pid"`, `"sha256"`)
	same(t, "an unused provider", admin.plugin("byok").Get("state").Str(), "idle")
	contains(t, admin.Get("/ai/audit?type=plugin.changed&actorId=admin").Body, "Enabled the shop plugin")

	h.installShop("2", shopReader, shopProposer)
	admin.Invoke("shop.do", "{}").OK()
	admin.Invoke("shop.propose", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled, "waits for an admin")
	h.Stop()
	h.Start()
	admin.awaitPlugin("shop", "2")
	admin.Invoke("shop.propose", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled, "waits for an admin")
	admin.Put("/ai/admin/tools/shop.propose", switchOn).OK()
	admin.Invoke("shop.propose", "{}").OK()

	first := admin.Get("/ai/admin/plugins?limit=1").OK()
	same(t, "the second page", admin.Get("/ai/admin/plugins?limit=1&cursor="+first.Get("cursor").Str()).Item().Get("name").Str(), "byok")
}

func TestAPluginEnabledByConfigurationWaitsAfterAskingForMore(t *testing.T) {
	t.Parallel()
	h := prepare(t, setup{Config: []string{"tenants: {acme: {enable: [shop]}}"}})
	registrytest.Install(t, h.Path("plugins"), "shop", registrytest.Behaviour{Version: "1"})
	h.Start()
	admin := h.As(adminToken)
	eventually(t, "it is approved", func() bool { return strings.Contains(admin.Get("/ai/audit").Body, "Approved the shop plugin") })
	admin.Invoke("shop.do", "{}").OK()
	h.installShop("2", shopReader)
	admin.Invoke("shop.do", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled, sdk.ReadDefinitions)
}

func TestSecretSettingsNeverComeBack(t *testing.T) {
	t.Parallel()
	const secret = "velvet-otter-7391"
	h := start(t, setup{})
	h.installShop("1")
	admin := h.As(adminToken)
	seen := admin.Put("/ai/admin/plugins/shop", `{"enabled": true, "settings": {"region": "eu", "apiKey": "`+secret+`"}}`).Body
	contains(t, seen, `"settings":{"region":"eu"}`, `"secretsSet":["apiKey"]`)

	// The plugin has the secret, and tries to give it away.
	echoed := admin.Invoke("shop.do", `{"do": "settings"}`)
	contains(t, echoed.Item().Get("Output").Str(), "eu", "REDACTED")
	admin.Invoke("shop.do", `{"do": "log-settings"}`).OK()
	eventually(t, "the plugin's line is logged", func() bool { return strings.Contains(h.Log(), "my settings are") })
	lacks(t, seen+echoed.Body+admin.Get("/ai/admin/plugins").Body+admin.Get("/ai/audit").Body+h.Log(), secret)
	files, err := filepath.Glob(h.Path("data", "*.db*"))
	must(t, err)
	for _, file := range files {
		lacks(t, string(testenv.ReadFile(t, file)), secret)
	}
}

func TestCapabilitiesSayWhatHappenedToAPlugin(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{"tenants: {acme: {enable: [shop]}}", "plugins: {timeout: 3s}"}})
	h.installShop("1")
	admin := h.As(adminToken)
	admin.Invoke("shop.do", `{"do": "sleep", "to": "60000"}`).Fails(http.StatusGatewayTimeout, sdk.DeadlineExceeded)
	eventually(t, "capabilities show the crash loop", func() bool {
		admin.Invoke("shop.do", `{"do": "crash"}`)
		return strings.Contains(admin.Get("/ai/capabilities").Body, "weaver-plugin-shop keeps crashing")
	})
	admin.Invoke("workflows.search", "{}").Item()
}

func TestPluginCommands(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Without: []string{"runtime"}})
	run := func(succeeds bool, args ...string) string {
		t.Helper()
		command := weaver(t, args...)
		command.Env = append(command.Env, "WEAVER_URL="+h.URL, "WEAVER_TOKEN="+operatorToken)
		out, err := command.CombinedOutput()
		if (err == nil) != succeeds {
			t.Errorf("weaver %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	contains(t, run(true, "plugin", "list"), "activities", "running", "weaver-plugin-runtime is not installed")
	contains(t, run(true, "plugin", "enable", "proposals", "--tenant", "globex"), "workflows.proposeCreate", "Proposal", sdk.WriteDefinitions)
	same(t, "enabled in globex", h.As(rivalToken).plugin("proposals").Get("enabled").True(), true)
	same(t, "enabled in acme", h.As(adminToken).plugin("proposals").Get("enabled").True(), false)

	arguments := h.Path("arguments.json")
	must(t, os.WriteFile(arguments, []byte("\uFEFF{\"query\": \"email\"}\r\n"), 0o600))
	contains(t, run(true, "call", "activities.search", "@"+arguments), "Elsa.SendEmail")
	run(true, "plugin", "disable", "activities.search")
	contains(t, run(false, "call", "activities.search"), "disabled for this tenant")
	contains(t, run(false, "call", "workflows.search", "[1"), "cannot be read as JSON")
	contains(t, run(false, "call", "../admin/plugins"), "weaver: There is no")
	contains(t, run(false, "plugin", "list", "--token", "wrong"), "token")

	for _, name := range []string{"activities", "workflows", "proposals", "runtime", "byok"} {
		lacks(t, run(true, "plugin", "check", filepath.Join(binaries(t), "weaver-plugin-"+name)), "FAIL")
	}
	registrytest.Install(t, h.Path("plugins"), "shop", registrytest.Behaviour{Version: "1\x1b[2J"})
	contains(t, run(true, "plugin", "enable", "shop"), "shop.do")
	lacks(t, run(true, "plugin", "list"), "\x1b")
	registrytest.Install(t, h.Path("plugins"), "shop", registrytest.Behaviour{Version: "2", Tools: []sdk.ToolSpec{shopProposer}})
	contains(t, run(true, "plugin", "enable", "shop"), "shop.propose")

	noisy := registrytest.Install(t, t.TempDir(), "noisy", registrytest.Behaviour{Start: "chatter"})
	contains(t, run(false, "plugin", "check", noisy), "FAIL", "standard output")
}
