package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
)

// console is a host with a scripted model, and a browser to visit it with.
type console struct {
	*host
	model   *modeltest.Server
	browser chromium
}

const (
	viewerToken = "viewer-9c3f5a1e78"
	viewerAuth  = `auth: {tokens: [{token: ` + viewerToken + `, actor: viewer, tenant: acme, permissions: ["ai:proposals:view", "read:workflow-definitions"]}]}`
)

func TestConsole(t *testing.T) {
	t.Parallel()
	c := console{browser: startChromium(t), model: modeltest.Start(t)}
	c.host = start(t, setup{Config: []string{byok(c.model), enableProposals, viewerAuth}})

	t.Run("from a question to an applied proposal", c.questionToApplied)
	t.Run("a cut stream resumes", c.resume)
	t.Run("stop, fail and delete", c.stopAndDelete)
	t.Run("stale, blocked and rejected proposals", c.refusedProposals)
	t.Run("a nested graph", c.nestedGraph)
	t.Run("a graph of 200 activities", c.bigGraph)
	t.Run("diagnose a fault", c.diagnoseFault)
	t.Run("run a tool", c.runTool)
	t.Run("a plugin for one tenant", c.pluginForOneTenant)
	t.Run("hostile text", c.hostileText)
	t.Run("the audit log", c.auditLog)
	t.Run("empty and failed pages", c.emptyAndFailed)
}

// visit opens a page through a sign-in link.
func (c console) visit(t *testing.T, token, page string) tab {
	t.Helper()
	return c.browser.Open(t, c.URL+page+"#token="+token)
}

func (b tab) say(text string) {
	b.t.Helper()
	b.Type("Message", text)
	b.Press(kb.Enter)
}

// marked returns the ids of the activities that the graph marks with a word.
func (b tab) marked(word string) string {
	b.t.Helper()
	b.Has(".node")
	return evaluate[string](b, `[...document.querySelectorAll(".node")]
		.filter(e => e.querySelector(".node-badges").innerText.includes(%s)).map(e => e.dataset.id).sort().join(" ")`, word)
}

const declinedCardUpdate = `{"definitionId": "order-intake",
 "rationale": "A declined card now tells the customer by email, and charges go to the **v2** payments API. The order number is already in the event, so tagging is dropped.",
 "operations": [
  {"op": "removeActivity", "activityId": "tag-order", "reconnect": true},
  {"op": "setInput", "activityId": "charge-card", "input": "url", "value": "https://pay.example.com/v2/charges"},
  {"op": "insertActivity", "from": "charge-card", "to": "decline-order", "port": "402", "activity": {"id": "mail-declined", "type": "Elsa.SendEmail",
   "displayText": "Tell the customer", "inputs": {"to": {"syntax": "JavaScript", "expression": "[getOrder().account.email]"},
   "subject": "Your card was declined", "body": "Please try another card."}}}]}`

func (c console) questionToApplied(t *testing.T) {
	admin := c.As(adminToken).In(t)
	c.model.Script(
		modeltest.Say("I will read the workflow first.").AndCall("workflows.search", `{"query":"order"}`),
		modeltest.Call("workflows.proposeUpdate", declinedCardUpdate),
		modeltest.Say("I proposed **three ", "changes**:\n\n| Activity | Change |\n|---|---|\n| `mail-declined` | New |\n", "| `charge-card` | Calls v2 |\n| `tag-order` | Removed |\n\nNothing is saved until you apply it."))
	b := c.visit(t, adminToken, "/")
	b.Sees("Ask about your workflows")
	b.Inspect("chat-new")

	b.Click("Attach")
	b.Type("Search workflows", "intake")
	b.Await(`document.querySelector(".candidates .pick")?.innerText.includes("Order intake") && !document.querySelector(".candidates").innerText.includes("Fax")`)
	b.Inspect("chat-attach")
	b.Click("Order intake")
	b.Choose("Agent", "workflow-author")
	b.say("Email the customer when their card is declined, and move to the v2 payments API.")
	b.Sees("Nothing is saved until you apply it.")
	contains(t, c.model.Requests()[0].Prompt(), "card is declined", "charge-card")
	lacks(t, fmt.Sprint(c.model.Requests()[0].ToolNames()), "instances")
	same(t, "bold text", fmt.Sprint(b.Texts(".markdown strong")), "[three changes]")
	same(t, "table rows", len(b.Texts(".markdown tbody tr")), 3)
	same(t, "a table short of room scrolls, with its words whole", evaluate[bool](b, `(() => {
		const box = document.querySelector(".markdown table").parentElement, heading = box.querySelector("th"), height = heading.offsetHeight;
		box.style.width = "60px";
		const whole = heading.offsetHeight === height && getComputedStyle(box).overflowX === "auto";
		box.style.width = "";
		return whole })()`), true)
	same(t, "attachments", fmt.Sprint(b.Texts(".prompt .chip")), "[Workfloworder-intake]")
	b.Click("workflows.search")
	b.Sees("ship-order")
	b.Inspect("chat")

	b.Click("Open proposal")
	b.Sees("Needs review", "pay.example.com")
	id := path.Base(b.URL())
	same(t, "address", b.URL(), admin.Get("/ai/proposals/"+id).OK().Get("reviewUrl").Str())
	same(t, "marks", b.marked("Added")+", "+b.marked("Changed")+", "+b.marked("Removed"), "mail-declined, charge-card, tag-order")
	same(t, "added connections", fmt.Sprint(b.Texts(`.edge-label[data-mark="added"]`)), "[+ + 402 +]")
	same(t, "removed connections", fmt.Sprint(b.Texts(`.edge-label[data-mark="removed"]`)), "[− − − 402]")
	contains(t, strings.Join(b.Texts(".side"), "\n"), "Beforehttps://payments.example.com/v1/charges", "Afterhttps://pay.example.com/v2/charges")
	same(t, "apply is offered before approval", b.Offers("Apply"), false)
	b.Inspect("review")
	b.Click("Workflow JSON")
	b.Sees("[REDACTED")
	lacks(t, b.Text(), sampletest.Secrets...)

	viewer := c.visit(t, viewerToken, "/proposals")
	viewer.Sees("1 added, 1 changed, 1 removed")
	viewer.Click("Order intake")
	viewer.Sees("Approving needs ai:proposals:approve")
	same(t, "a viewer may decide", viewer.Offers("Approve") || viewer.Offers("Reject"), false)

	b.Click("Approve")
	b.Click("Apply")
	b.Sees("Apply this proposal?")
	b.Inspect("review-apply")
	lacks(t, workflowFile(c.host, "order-intake-v3"), "mail-declined")
	b.Click("Save as draft")
	b.Sees("Saved as draft version 3")
	b.Await(`document.querySelector(".inspector").scrollTop === 0`)
	b.Inspect("review-applied")
	same(t, "status", statusOf(admin, id), "Applied")
	contains(t, workflowFile(c.host, "order-intake-v3"), "mail-declined", "pay.example.com/v2", sampletest.Secrets[0])

	b.Click("Open the conversation")
	b.Sees("Email the customer", "Nothing is saved until you apply it.")
	b.Await(`document.querySelector(".proposal-card").innerText.includes("Applied")`)
}

// resume also shows that the console works below a proxy's prefix.
func (c console) resume(t *testing.T) {
	target, err := url.Parse(c.URL)
	must(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/weaver", httputil.NewSingleHostReverseProxy(target)))
	t.Cleanup(proxy.Close)
	reply, resume := pause()
	c.model.Script(reply)

	b := c.browser.Open(t, proxy.URL+"/weaver/#token="+adminToken)
	b.say("Take your time.")
	b.Sees(strings.TrimSpace(firstWords))
	b.Reload()
	b.Sees(strings.TrimSpace(firstWords), "Working…")
	b.Await(`new MutationObserver(() => window.saidSo ||= document.body.innerText.includes("Reconnecting"))
		.observe(document.body, {subtree: true, childList: true, characterData: true}) ?? true`)
	proxy.CloseClientConnections()
	b.Await("window.saidSo")
	resume()
	b.Sees("Done.")
	b.Await(`!document.querySelector(".working")`)
	same(t, "the answer", fmt.Sprint(b.Texts(".markdown")), "["+strings.TrimSpace(firstWords)+"Done.]")
	same(t, "model calls", len(c.model.Requests()), 1)
	contains(t, b.URL(), "/weaver/chat/")
}

func (c console) stopAndDelete(t *testing.T) {
	reply, _ := pause()
	c.model.Script(reply, modeltest.Fail(http.StatusUnauthorized))
	b := c.visit(t, operatorToken, "/")
	b.say("Never mind")
	b.Sees(strings.TrimSpace(firstWords))
	b.Click("Stop")
	eventually(t, "the model's stream is closed", func() bool { return c.model.Open() == 0 })
	b.Await(`!document.querySelector(".working")`)
	b.say("Try again")
	b.Sees("HTTP 401")
	b.Inspect("chat-error")

	b.Click("Delete Never mind")
	b.Click("Delete")
	b.Sees("Ask about your workflows")
	same(t, "conversations", len(c.As(operatorToken).In(t).Get("/ai/conversations").Items()), 0)
}
