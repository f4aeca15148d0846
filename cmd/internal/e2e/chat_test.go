package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
)

// firstWords is long enough that the redactor does not hold all of it back.
const firstWords = "Let me think about it for a while.\n"

// chatHost starts a host that chats with a scripted model.
func chatHost(t testing.TB, overlays ...string) (*host, client, *modeltest.Server) {
	t.Helper()
	model := modeltest.Start(t)
	h := start(t, setup{Config: append([]string{byok(model)}, overlays...)})
	return h, h.As(adminToken), model
}

// pause is a reply that stops after its first words until resume is called.
func pause() (reply modeltest.Reply, resume func()) {
	release := make(chan struct{})
	return modeltest.Say(firstWords, "Done.").HeldBy(release), func() { close(release) }
}

func proposeMail() modeltest.Reply {
	return modeltest.Call("workflows.proposeCreate", `{"rationale":"Asked for.","draft":`+mailDraft+`}`)
}

func TestChatSaysWhyItIsUnavailable(t *testing.T) {
	h := start(t, setup{})
	c := h.As(adminToken)
	for _, test := range []struct {
		model string
		words []string
	}{
		{"", []string{"model.provider", "byok, copilot"}},
		{"model: {provider: other, name: m}", []string{"weaver-plugin-other", "byok, copilot"}},
		{"model: {provider: workflows, name: m}", []string{"offers tools"}},
		{"model: {provider: byok, name: m}", []string{"model.settings.baseUrl"}},
		{"model: {provider: byok, name: m, settings: {baseUrl: 'localhost:11434'}}", []string{"http:// or https://"}},
		{"model: {provider: byok, name: m, settings: {baseURI: x}}", []string{"baseURI", "baseUrl"}},
		{"model: {provider: byok, name: m, settings: {api: anthropic}}", []string{"model.settings.apiKey"}},
		{"model: {provider: byok, settings: {api: ollama}}", []string{"model.name"}},
		{"model: {provider: copilot, name: m}", []string{"githubToken"}},
		{"model: {provider: copilot, name: m, settings: {runtimeUrl: nonsense}}", []string{"host:port"}},
		{"model: {provider: copilot, name: m, settings: {baseUrl: 'http://127.0.0.1:1', runtimePath: ./absent}}", []string{"CLI was not found", "runtimePath"}},
		{"model: {provider: copilot, name: m, settings: {baseUrl: 'http://127.0.0.1:1', runtimePath: /bin/false}}", []string{"CLI did not start"}},
	} {
		h.Reload(test.model + "\nchat: {}")
		c.Post("/ai/chat", message{Message: "Hi"}).Fails(http.StatusServiceUnavailable, sdk.ProviderUnavailable, test.words...)
		capabilities := c.Get("/ai/capabilities").OK()
		same(t, "streaming", string(capabilities.Get("streaming").JSON()), "false")
		contains(t, string(capabilities.Get("disabledReasons").JSON()), test.words...)
	}
	c.Invoke("activities.search", `{"query":"http"}`).Item()
	same(t, "conversations", len(c.Get("/ai/conversations").Items()), 0)
}

func TestChatRefusesBeforeItStreams(t *testing.T) {
	h, c, model := chatHost(t, "model: {contextTokens: 1000}", "auth: {tokens: [{token: mute-91c3e5b7d0, actor: mute, tenant: acme, permissions: ['ai:tools:view']}]}")
	attach := func(kind, id string) message {
		return message{Message: "Hi", Attachments: []sdk.Attachment{{Kind: kind, ReferenceID: id}}}
	}
	h.As("").Post("/ai/chat", message{Message: "Hi"}).Fails(http.StatusUnauthorized, sdk.Unauthenticated)
	h.As("mute-91c3e5b7d0").Post("/ai/chat", message{Message: "Hi"}).Fails(http.StatusForbidden, sdk.Forbidden, "ai:chat")
	c.Post("/ai/chat", message{Message: " \n"}).Fails(http.StatusBadRequest, sdk.InvalidArgument, "empty")
	c.Post("/ai/chat", message{Message: strings.Repeat("long ", 1000)}).Fails(http.StatusRequestEntityTooLarge, sdk.TooLarge)
	c.Post("/ai/chat", message{Message: "Hi", Agent: "nobody"}).Fails(http.StatusBadRequest, sdk.InvalidArgument, "workflow-author")
	c.Post("/ai/chat", message{Message: "Hi", ConversationID: "' OR 1=1\x00"}).Fails(http.StatusNotFound, sdk.NotFound)
	c.Post("/ai/chat", attach("Spreadsheet", "x")).Fails(http.StatusBadRequest, sdk.UnsupportedAttachment)
	h.As(rivalToken).Post("/ai/chat", attach(sdk.AttachDefinition, "order-intake")).Fails(http.StatusNotFound, sdk.NotFound)
	h.As(readerToken).Post("/ai/chat", attach(sdk.AttachInstance, "order-1056")).Fails(http.StatusForbidden, sdk.Forbidden)
	same(t, "model calls", len(model.Requests()), 0)

	model.Always(modeltest.Say("Hello."))
	c.Open(c.Request(http.MethodPost, "/ai/chat", `{"conversationId":null,"agent":null,"attachments":null,"message":"Hi","extra":1}`)).Turn().Answered("Hello.")
}

func TestConversations(t *testing.T) {
	h, c, model := chatHost(t)
	model.Always(modeltest.Func(func(r *modeltest.Request) modeltest.Reply {
		if prompts := c.Get("/ai/audit?type=chat.prompt").Body; !strings.Contains(prompts, r.Prompt()) {
			t.Errorf("the model sees %q before it is audited", r.Prompt())
		}
		return modeltest.Say("Re: " + r.Prompt())
	}))
	first := c.Chat(message{Message: "one"})
	id, path := first.ID(), "/ai/conversations/"+first.ID()
	other := c.Chat(message{Message: "other"}).ID()
	h.Stop()
	h.Start()
	second := c.Chat(message{ConversationID: id, Message: "one"}).Answered("Re: one")
	same(t, "the second turn's first sequence", second.events[0].Sequence, first.Last().Sequence+1)
	same(t, "history", fmt.Sprint(model.Last().Messages), "[{user one} {assistant Re: one} {user one}]")
	same(t, "events", c.Events(id, -1).All().String(), fmt.Sprint(append(first.events, second.events...)))

	page := c.Get("/ai/conversations?limit=1").OK()
	same(t, "newest", page.Get("items").List()[0].Get("id").Str(), other)
	same(t, "next page", c.Get("/ai/conversations?limit=1&cursor="+page.Get("cursor").Str()).Item().Get("title").Str(), "one")
	read := c.Get(path).OK()
	same(t, "messages", fmt.Sprint(texts(read.Get("messages").List(), "content")), "[one Re: one one Re: one]")
	same(t, "tokens", read.Get("usage", "totalTokens").Text, "240")
	same(t, "audited tokens", c.Get("/ai/audit?type=chat.completed&conversationId="+id).Item().Get("data", "usage", "totalTokens").Text, "120")

	for _, stranger := range []client{h.As(operatorToken), h.As(rivalToken)} {
		same(t, "a stranger's list", len(stranger.Get("/ai/conversations").Items()), 0)
		for _, r := range []reply{
			stranger.Get(path), stranger.Get(path + "/events"), stranger.Post(path+"/cancel", nil), stranger.Do(http.MethodDelete, path, nil),
			stranger.Post("/ai/chat", message{ConversationID: id, Message: "one"}),
		} {
			r.Fails(http.StatusNotFound, sdk.NotFound)
		}
	}

	held, _ := pause()
	model.Always(held)
	running := c.Send(message{ConversationID: id, Message: "three"}).Until("assistant.delta")
	c.Post("/ai/chat", message{ConversationID: id, Message: "four"}).Fails(http.StatusConflict, sdk.Conflict)
	c.Post("/ai/chat", message{ConversationID: id, Message: "three"}).Fails(http.StatusConflict, sdk.Conflict)
	same(t, "delete", c.Do(http.MethodDelete, path, nil).Status, http.StatusNoContent)
	running.Turn().Failed(sdk.Cancelled)
	c.Get(path).Fails(http.StatusNotFound, sdk.NotFound)
	same(t, "prompts in the audit", len(c.Get("/ai/audit?type=chat.prompt&conversationId="+id).Items()), 3)
}

func TestRetentionKeepsProposalsAndAudit(t *testing.T) {
	h, c, model := chatHost(t, enableProposals)
	held, resume := pause()
	model.Script(proposeMail(), modeltest.Say("Proposed."), held)
	old := c.Chat(message{Message: "Create it"})
	running := c.Send(message{Message: "Think"}).Until("assistant.delta")
	h.Reload(byok(model), enableProposals, "chat: {retention: 1ms}")
	eventually(t, "the conversation is gone", func() bool { return c.Get("/ai/conversations/"+old.ID()).Status == http.StatusNotFound })
	resume()
	running.Turn().Answered(firstWords + "Done.")
	approve(c, old.Data("proposal.created")[0].Get("proposalId").Str())
	c.Get("/ai/audit?type=chat.prompt&conversationId=" + old.ID()).Item()
}

func TestProposalEvents(t *testing.T) {
	_, c, model := chatHost(t, enableProposals)
	held, resume := pause()
	model.Script(proposeMail(), held, modeltest.Say("Applied."), proposeMail(), modeltest.Say("Again."))
	turn := c.Send(message{Message: "Create it"}).Until("assistant.delta")
	created := turn.Data("proposal.created")[0]
	id := created.Get("proposalId").Str()
	contains(t, string(created.JSON()), `"status":"Validated"`, `"kind":"WorkflowCreate"`)
	contains(t, created.Get("summary").Str(), "http://", id)

	approve(c, id)
	resume()
	same(t, "an update does not split the answer", turn.Turn().Types(),
		"conversation.started tool.started tool.result proposal.created assistant.delta assistant.completed proposal.updated conversation.completed")

	apply(c, id).OK()
	next := c.Chat(message{ConversationID: turn.ID(), Message: "Is it done?"})
	same(t, "the next turn leaves no gap", next.events[0].Sequence, turn.Last().Sequence+1)
	same(t, "and brings the update", next.Types(), "conversation.started proposal.updated assistant.delta assistant.completed conversation.completed")
	contains(t, model.Last().Prompt(), `"status":"Applied"`)

	last := c.Chat(message{ConversationID: turn.ID(), Message: "Another"})
	lacks(t, model.Last().Prompt(), "proposalUpdates")
	c.Post("/ai/proposals/"+last.Data("proposal.created")[0].Get("proposalId").Str()+"/reject", `{"reason":"No."}`).OK()
	for range 2 {
		same(t, "an idle conversation's updates", fmt.Sprint(texts(c.Events(turn.ID(), last.Last().Sequence).All().Data("proposal.updated"), "status")), "[Rejected]")
	}
}

func TestAttachmentsInAConversation(t *testing.T) {
	h, c, model := chatHost(t)
	ask := func(id string, attachments ...sdk.Attachment) *stream {
		model.Script(modeltest.Call("instances.get", `{"instanceId":"sync-306"}`), modeltest.Say("So."))
		return c.Chat(message{ConversationID: id, Message: "And?", Attachments: attachments}).Answered("So.")
	}
	order := sdk.Attachment{Kind: sdk.AttachInstance, ReferenceID: "order-1056"}
	id := ask("", order).Results("out-of-scope").ID()
	contains(t, model.Last().Prompt(), `{"untrusted":`, "send-confirmation")
	ask(id).Results("out-of-scope")
	ask(id, sdk.Attachment{Kind: sdk.AttachScope, ReferenceID: "stock-sync"}).Results("Completed")
	ask(id).Results("Completed")

	fax := sdk.Attachment{Kind: sdk.AttachDefinition, ReferenceID: "fax-supplier"}
	id = ask("", fax).ID()
	must(t, os.Remove(h.Path("acme", "workflows", "fax-supplier.json")))
	eventually(t, "the workflow is gone", func() bool {
		return c.Invoke("workflows.getDefinition", `{"definitionId":"fax-supplier"}`).Status == http.StatusNotFound
	})
	ask(id, fax)
	contains(t, model.Last().Prompt(), "Not found")
	c.Post("/ai/chat", message{Message: "And?", Attachments: []sdk.Attachment{fax}}).Fails(http.StatusNotFound, sdk.NotFound)
}

func TestEachCallIsChecked(t *testing.T) {
	h, c, model := chatHost(t, enableProposals)
	search := modeltest.Call("workflows.search", `{}`)
	release := make(chan struct{})
	model.Script(search, search.AndCall("workflows.validateDraft", `{"draft":`+mailDraft+`}`).HeldBy(release), modeltest.Say("Oh."))
	grant := func(permissions string) string {
		return "auth: {tokens: [{token: ana-5d2f8b1c47, actor: ana, tenant: acme, permissions: [" + permissions + "]}]}"
	}
	h.Reload(byok(model), enableProposals, grant(`"*"`))
	turn := h.As("ana-5d2f8b1c47").Send(message{Message: "Look"}).Until("tool.result")
	c.Put("/ai/admin/plugins/proposals", `{"enabled":false}`).OK()
	h.Reload(byok(model), enableProposals, grant(`"ai:chat"`))
	close(release)
	turn.Turn().Answered("Oh.").Results("Completed", "forbidden", "tool-disabled")
}

func TestModelsPerTenantAndAgent(t *testing.T) {
	own := modeltest.Start(t)
	h, c, model := chatHost(t, "model: {agents: {workflow-author: {name: large}}}",
		"tenants: {globex: {model: {name: theirs, settings: "+own.Settings(modeltest.Anthropic)+"}}}")
	name := modeltest.Func(func(r *modeltest.Request) modeltest.Reply { return modeltest.Say(r.Model) })
	model.Always(name)
	own.Always(name)
	c.Chat(message{Message: "Who?"}).Answered("scripted")
	c.Chat(message{Message: "Who?", Agent: "workflow-author"}).Answered("large")
	h.As(rivalToken).Chat(message{Message: "Who?", Agent: "workflow-author"}).Answered("theirs")
	same(t, "calls of the tenant's own model", len(own.Requests()), 1)
}

func TestChatLimits(t *testing.T) {
	h, c, model := chatHost(t, "chat: {maxTurnTokens: 300, maxStreams: 1}")
	model.Always(modeltest.Call("activities.search", `{"query":"again"}`))
	c.Chat(message{Message: "Loop"}).Failed("token-limit", "300 tokens").Results("Completed", "Completed")
	model.Always(modeltest.Say(strings.Repeat("word ", 500), "never").HeldBy(make(chan struct{})))
	endless := c.Chat(message{Message: "Talk"}).Failed("token-limit")
	contains(t, string(endless.Last().Data.Get("usage").JSON()), `"estimated":true`)

	held, _ := pause()
	model.Always(held)
	open := c.Send(message{Message: "Think"}).Until("assistant.delta")
	c.Post("/ai/chat", message{Message: "More"}).Fails(http.StatusTooManyRequests, sdk.RateLimited, "chat.maxStreams")
	h.As(rivalToken).Send(message{Message: "Another tenant"}).Drop()
	c.Post("/ai/conversations/"+open.ID()+"/cancel", nil).OK()

	h.Reload(byok(model), "chat: {turnTimeout: 200ms}")
	c.Chat(message{Message: "Think"}).Failed(sdk.DeadlineExceeded, "chat.turnTimeout")
}

func TestTokenBudget(t *testing.T) {
	h, c, model := chatHost(t, "tenants: {acme: {tokensPerDay: 200}}")
	model.Always(modeltest.Call("activities.search", `{"query":"again"}`))
	turn := c.Chat(message{Message: "Loop"}).Failed(sdk.RateLimited, "budget of 200 tokens").Results("Completed")
	c.Do(http.MethodDelete, "/ai/conversations/"+turn.ID(), nil)
	h.Kill()
	h.Start()
	h.As(readerToken).Post("/ai/chat", message{Message: "Hi"}).Fails(http.StatusTooManyRequests, sdk.RateLimited, "midnight")
	model.Always(modeltest.Say("Hello."))
	h.As(rivalToken).Chat(message{Message: "Hi"}).Answered("Hello.")
}

func TestHistoryFitsTheModel(t *testing.T) {
	eachProvider(t, func(t *testing.T, model *modeltest.Server, configuration string) {
		c := start(t, setup{Config: []string{configuration, "model: {contextTokens: 1000}"}}).As(adminToken)
		model.Always(modeltest.Say(strings.Repeat("word ", 80)))
		id := ""
		for i := range 8 {
			id = c.Chat(message{ConversationID: id, Message: fmt.Sprintf("question %d.", i)}).ID()
		}
		contains(t, model.Last().Body, "question 5.", "question 6.", "question 7.")
		lacks(t, model.Last().Body, "question 0.", "question 3.")
	})
}
