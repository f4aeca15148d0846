package e2e

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

func (c console) diagnoseFault(t *testing.T) {
	b := c.visit(t, adminToken, "/failures")
	b.Has(".chart")
	incidents := c.As(adminToken).In(t).Invoke("incidents.search", `{}`).OK().Get("total").Int()
	b.Click("30 days")
	b.Sees(fmt.Sprintf("%d incidents", incidents))
	b.Click("1 year")
	b.Sees("in bars of 28 days", fmt.Sprintf("%d incidents", incidents))
	b.Click("7 days")
	b.Sees("Since version 2")
	b.Inspect("failures")

	b.Type("Error text", "could not be sent")
	b.Press(kb.Enter)
	b.Await(`document.querySelectorAll(".trend").length === 1`)
	b.Click("1payments.example.com")
	b.Sees("order-1051")
	b.Inspect("failures-open")
	b.Click("order-1051")
	b.Sees("payments.example.com closed the connection")
	same(t, "failed", b.marked("Failed"), "charge-card")
	same(t, "ran", b.marked("Ran"), "receive-order reserve-stock tag-order")
	lacks(t, b.Text(), sampletest.Secrets...)
	b.Inspect("run")

	c.model.Script(modeltest.Say("The gateway hung up."))
	b.Click("Ask about this run")
	b.say("Why?")
	b.Sees("The gateway hung up.")
	contains(t, c.model.Last().Prompt(), "order-1051", "charge-card")
}

func (c console) runTool(t *testing.T) {
	b := c.visit(t, adminToken, "/tools/instances.search")
	b.Type("definitionId", "stock-sync")
	b.Type("take", "4")
	b.Click("Run")
	b.Sees("sync-306")
	same(t, "rows", len(b.Texts("tbody tr")), 4)
	b.Inspect("tools")
	b.Click("Next page")
	b.Sees("sync-301")
	lacks(t, b.Text(), "sync-306")

	b.Go(c.URL + "/tools/workflows.proposeCreate")
	b.Type("rationale", "By hand.")
	b.Type("draft", `{"name": `)
	b.Click("Run")
	b.Sees("draft is not valid JSON")
	b.Inspect("tools-error")
	b.Type("draft", mailDraft)
	b.Click("Run")
	b.Click("Review it")
	b.Sees("Return notice", "By hand.", "Needs review")
}

func (c console) pluginForOneTenant(t *testing.T) {
	const secret = "shop-Kd83nVq0Zt"
	acme, globex := c.As(adminToken).In(t), c.As(rivalToken).In(t)
	c.installShop("1", shopReader)
	b := c.visit(t, operatorToken, "/plugins")
	b.Sees("acme only")
	b.Inspect("plugins")
	b.Choose("Tenant", "globex")
	b.Sees("globex only")
	b.Click("Enable shop")
	b.Sees("for globex?")
	contains(t, b.Texts("dialog")[0], sdk.ReadDefinitions)
	b.Inspect("plugins-enable")
	b.Click("Approve and enable")
	b.Has(`[aria-label="Enable shop"][aria-checked="true"]`)
	globex.Invoke("shop.do", "{}").OK()
	acme.Invoke("shop.do", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled)

	b.Click("1 tool")
	b.Click("Settings")
	b.Choose("region", `"eu"`)
	b.Type("apiKey", secret)
	b.Click("Save settings")
	b.Sees("Saved.", "Remove apiKey")
	b.Inspect("plugins-settings")
	same(t, "the secret's field", evaluate[string](b, control+".value", "apiKey"), "")
	same(t, "globex's settings", globex.plugin("shop").Get("settings", "region").Str()+" "+sorted(globex.plugin("shop").Get("secretsSet").List()), "eu apiKey")
	same(t, "acme's settings", acme.plugin("shop").Get("settings", "region").Str(), "")

	b.Click("Enable shop.do")
	b.Sees("1 tool off")
	globex.Invoke("shop.do", "{}").Fails(http.StatusForbidden, sdk.ToolDisabled)
	b.Choose("Tenant", "acme")
	b.Sees("acme only")
	b.Has(`[aria-label="Enable shop"][aria-checked="false"]`)
}

func (c console) hostileText(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the browser fetched %s", r.URL) }))
	t.Cleanup(elsewhere.Close)
	markup := `<img src=` + elsewhere.URL + `/tag onerror=window.ran=1><script>window.ran=1</script>`
	markdown := "Look: " + markup + "\n\n![pixel](" + elsewhere.URL + "/image) [run](javascript:window.ran=1) [data](data:text/html,x) " +
		"[switch](/#token=" + rivalToken + ") [your bank](" + elsewhere.URL + "/link)\n\n<iframe src=" + elsewhere.URL + "/frame></iframe>\n\nThe end."
	b := c.visit(t, adminToken, "/")
	inert := func(page string) {
		t.Helper()
		b.Sees(markup)
		same(t, page+": elements made from text", len(b.Texts("body script, main img, iframe, [onerror]")), 0)
		same(t, page+": a script ran", evaluate[bool](b, `"ran" in window`), false)
	}

	draft := fmt.Sprintf(`{"name": %q, "activities": [
		{"id": "__proto__", "type": "Elsa.WriteLine", "displayText": %[1]q, "inputs": {"text": %[1]q}},
		{"id": "constructor", "type": "Elsa.WriteLine", "inputs": {"text": "safe\u202eevil"}}],
		"connections": [{"from": "__proto__", "to": "constructor"}]}`, markup)
	c.model.Script(modeltest.Call("workflows.proposeCreate", fmt.Sprintf(`{"rationale":%q,"draft":%s}`, markdown, draft)), modeltest.Say(markdown))
	b.say(markup)
	b.Sees("The end.", "your bank ("+strings.TrimPrefix(elsewhere.URL, "http://")+")")
	inert("chat")
	same(t, "links", fmt.Sprint(b.Texts(".markdown a")), "["+elsewhere.URL+"/tag your bank]")
	b.Click("Open proposal")
	same(t, "activities", b.marked("Added"), "__proto__ constructor")
	b.Sees(`safe\u{202e}evil`)
	inert("review")
	b.Inspect("review-hostile")
	b.Click("Review")
	b.Has("table")
	inert("queue")
	b.Go(c.URL + "/audit?type=chat.prompt")
	b.Has(".record")
	b.Await(`document.querySelector(".record").open = true`)
	inert("audit")

	run := strings.NewReplacer("order-1051", "odd/../run?#1", "closed the connection", markup).Replace(string(testenv.ReadFile(t, c.Path("acme", "instances", "order-1051.json"))))
	must(t, os.WriteFile(c.Path("acme", "instances", "odd.json"), []byte(run), 0o600))
	eventually(t, "the run is read", func() bool {
		return c.As(adminToken).In(t).Invoke("instances.get", `{"instanceId":"odd/../run?#1"}`).Status == http.StatusOK
	})
	b.Click("Failures")
	b.Type("Run id", "odd/../run?#1")
	b.Press(kb.Enter)
	inert("run")
	b.Reload()
	inert("run, reloaded")

	c.installShop("odd", sdk.ToolSpec{Name: "shop.do", Description: markup})
	c.As(adminToken).In(t).Put("/ai/admin/plugins/shop", switchOn).OK()
	b.Go(c.URL + "/tools/shop.do")
	inert("tools")

	contains(t, c.As("").In(t).Get("/").Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "img-src 'self';", "trusted-types 'none'")
}

func (c console) auditLog(t *testing.T) {
	formulas := []string{`=1+1`, `+SUM(A1)`, `-2+3`, `@SUM(A1)`, `a;=1+1`, `a",=1+1`}
	var tokens []string
	for i, formula := range formulas {
		tokens = append(tokens, fmt.Sprintf(`{token: formula-%d-4b8e2d6a, actor: %q, tenant: acme, permissions: ["ai:chat"]}`, i, formula))
	}
	c.Reload(byok(c.model), enableProposals, viewerAuth, "auth: {tokens: ["+strings.Join(tokens, ",")+"]}")
	for i := range formulas {
		c.As(fmt.Sprintf("formula-%d-4b8e2d6a", i)).In(t).Invoke("workflows.search", "{}").Fails(http.StatusForbidden, sdk.Forbidden)
	}
	b := c.visit(t, adminToken, "/audit")
	b.Sees("@SUM(A1)")
	b.Choose("Type", `"tool.denied"`)
	b.Click("Filter")
	denials := c.As(adminToken).In(t).Get("/ai/audit?type=tool.denied").Items()
	b.Await(`location.search && document.querySelectorAll(".record").length === %s`, len(denials))

	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(b.Download("Export CSV", "weaver-audit.csv"), "\ufeff"))).ReadAll()
	must(t, err)
	same(t, "rows", len(rows), 1+len(denials))
	var actors []string
	for _, row := range slices.Backward(rows[1 : 1+len(formulas)]) {
		actors = append(actors, row[slices.Index(rows[0], "actorId")])
	}
	same(t, "actors", strings.Join(actors, " "), `'=1+1 '+SUM(A1) '-2+3 '@SUM(A1) a;'=1+1 a",=1+1`)

	b.Click("Clear")
	b.Await(`document.querySelectorAll(".record").length > %s`, len(denials))
	b.Await(`document.querySelector(".record").open = true`)
	b.Inspect("audit")
}

func (c console) emptyAndFailed(t *testing.T) {
	c.visit(t, operatorToken, "/proposals/none").Sees("Not found", "This is the tenant acme.")

	b := c.visit(t, rivalToken, "/proposals")
	b.Sees("Nothing to review")
	b.Inspect("queue-empty")
	b.Click("Failures")
	b.Sees("No failures")
	b.Inspect("failures-empty")
	for _, page := range []string{"/chat/none", "/runs/order-1051", "/proposals/%ff"} {
		b.Go(c.URL + page)
		b.Sees("Not found")
	}
	b.Inspect("not-found")
	lacks(t, b.Text(), "This is the tenant")

	// Whoever may not chat starts at a page that they may see.
	b = c.visit(t, viewerToken, "/")
	b.Await(`location.pathname === "/proposals"`)
	same(t, "sections", fmt.Sprint(b.Texts(".sidebar nav a")), "[Review]")
	b.Go(c.URL + "/audit")
	b.Sees("needs the permission ai:audit:view")
	b.Inspect("no-access")

	b = c.visit(t, adminToken, "/tools")
	b.Sees("Run")
	c.Stop()
	b.Click("Review")
	b.Sees("Weaver did not answer")
	b.Inspect("host-down")
}
