package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

func copilotCLI(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("WEAVER_TEST_COPILOT"), "copilot"))
	if err != nil {
		testenv.Missing(t, "the Copilot CLI is neither at WEAVER_TEST_COPILOT nor on the PATH")
	}
	return path
}

// copilot is configuration that chats with a scripted model through the real Copilot CLI, offline.
func copilot(t testing.TB, model *modeltest.Server) string {
	t.Helper()
	settings := strings.Replace(model.Settings(modeltest.OpenAI), "{", fmt.Sprintf("{runtimePath: %q, ", copilotCLI(t)), 1)
	return "model: {provider: copilot, name: scripted, settings: " + settings + "}"
}

// eachProvider runs a test on both providers. configuration selects the provider and the model.
func eachProvider(t *testing.T, test func(t *testing.T, model *modeltest.Server, configuration string)) {
	t.Run("byok", func(t *testing.T) { model := modeltest.Start(t); test(t, model, byok(model)) })
	t.Run("copilot", func(t *testing.T) { model := modeltest.Start(t); test(t, model, copilot(t, model)) })
}

// conformance is what every provider must do, on every protocol.
var conformance = []struct {
	name string
	test func(t *testing.T, c client, model *modeltest.Server)
}{
	{"a tool turn", func(t *testing.T, c client, model *modeltest.Server) {
		model.Script(modeltest.Say("Looking. ").AndCall("activities.search", `{"query":"http endpoint"}`), modeltest.Say("Use ", "HttpEndpoint ", "✓."))
		turn := c.Chat(message{Message: "Which activity can receive an HTTP request?"}).Answered("Looking. Use HttpEndpoint ✓.").Results("Completed")
		same(t, "events", turn.Types(), "conversation.started assistant.delta assistant.completed tool.started tool.result assistant.delta assistant.completed conversation.completed")
		same(t, "usage", string(turn.Last().Data.Get("usage").JSON()), `{"inputTokens":200,"outputTokens":40,"totalTokens":240}`)
		contains(t, turn.Data("tool.started")[0].Get("summary").Str(), "http endpoint")
		contains(t, string(turn.Data("tool.result")[0].Get("output", "items").JSON()), "Elsa.HttpEndpoint")
		contains(t, model.Last().Result(), `{"untrusted":`, "Elsa.HttpEndpoint")
		same(t, "model", model.Last().Model, "scripted")
	}},
	{"only Weaver's instructions and tools", func(t *testing.T, c client, model *modeltest.Server) {
		model.Always(modeltest.Say("Hello."))
		first := c.Chat(message{Message: "Hi", Agent: "workflow-author"})
		c.Chat(message{ConversationID: first.ID(), Message: "Hi again", Agent: "instance-diagnostics"})
		for i, agent := range []string{"workflow-author", "instance-diagnostics"} {
			var want []string
			for _, name := range texts(c.Get("/ai/tools?agent="+agent).OK().List(), "name") {
				want = append(want, sdk.FlatName(name))
			}
			request := model.Requests()[i]
			same(t, "tools", fmt.Sprint(request.ToolNames()), fmt.Sprint(slices.Sorted(slices.Values(want))))
			if !strings.HasPrefix(request.System, "You are Weaver") || !strings.HasSuffix(request.System, ":00Z.") || strings.Count(request.System, "# Your role") != 1 {
				t.Errorf("the instructions are not Weaver's alone:\n%s", request.System)
			}
		}
	}},
	{"history", func(t *testing.T, c client, model *modeltest.Server) {
		model.Script(modeltest.Call("activities.search", `{"query":"email"}`), modeltest.Say("It is SendEmail."), modeltest.Say("Second."), modeltest.Say("Third."), modeltest.Say("Fresh."))
		id := c.Chat(message{Message: "first question"}).ID()
		c.Chat(message{ConversationID: id, Message: "second question"}).Answered("Second.")
		c.Chat(message{ConversationID: id, Message: "third question"}).Answered("Third.")
		same(t, "earlier answers", fmt.Sprint(model.Last().Texts("assistant")), "[It is SendEmail. Second.]")
		same(t, "questions", len(model.Last().Texts("user")), 3)
		contains(t, model.Last().Result(), "Elsa.SendEmail")
		c.Chat(message{Message: "another conversation"})
		lacks(t, model.Last().Body, "first question")
	}},
	{"calls in parallel", func(t *testing.T, c client, model *modeltest.Server) {
		model.Script(modeltest.Call("activities.getDescriptor", `{"typeName":"Elsa.SendEmail"}`).
			AndCall("activities.getDescriptor", `{"typeName":"Elsa.Nothing"}`).AndCall("workflows.search", ""), modeltest.Say("Done."))
		c.Chat(message{Message: "Look"}).Answered("Done.").Results("Completed", "not-found", "Completed")
		contains(t, strings.Join(model.Last().Texts("tool"), "\n"), "Elsa.SendEmail", "not-found", "order-intake")
	}},
	{"a large result arrives whole", func(t *testing.T, c client, model *modeltest.Server) {
		var lines []string
		for i := range 200 {
			lines = append(lines, fmt.Sprintf(`{"id":"line-%d","type":"Elsa.WriteLine","text":{"expression":{"type":"Literal","value":%q}}}`, i, strings.Repeat("Many words. ", 10)))
		}
		large := `{"definitionId":"large","root":{"id":"all","type":"Elsa.Sequence","activities":[` + strings.Join(lines, ",") + `]}}`
		must(t, os.WriteFile(c.host.Path("acme", "workflows", "large.json"), []byte(large), 0o600))
		eventually(t, "the workflow is read", func() bool {
			return c.Invoke("workflows.getDefinition", `{"definitionId":"large"}`).Status == http.StatusOK
		})
		model.Script(modeltest.Call("workflows.getDefinition", `{"definitionId":"large"}`), modeltest.Say("Done."))
		output := string(c.Chat(message{Message: "Read it"}).Data("tool.result")[0].Get("output").JSON())
		if len(output) < 30_000 || !strings.HasSuffix(model.Last().Result(), output[1:]) {
			t.Errorf("of a result of %d bytes the model got: %s", len(output), sdk.Clip(model.Last().Result(), 600))
		}
	}},
	{"a message stays text", func(t *testing.T, c client, model *modeltest.Server) {
		must(t, os.WriteFile(c.host.Path("note"), []byte("marmalade"), 0o600))
		model.Always(modeltest.Say("Hello."))
		for _, text := range []string{"/help", "!true", "@" + c.host.Path("note")} {
			c.Chat(message{Message: text}).Answered("Hello.")
			same(t, text+" is the end of the prompt", strings.HasSuffix(model.Last().Prompt(), text), true)
			lacks(t, model.Last().Body, "marmalade")
		}
	}},
	{"bad calls go back to the model", func(t *testing.T, c client, model *modeltest.Server) {
		for name, bad := range map[string]struct {
			reply modeltest.Reply
			code  string
		}{
			"unknown tool": {modeltest.Call("bash", `{"command":"true"}`), "not-found"},
			"truncated":    {modeltest.Call("activities.search", `{"query":"ht`).EndedBy(modeltest.OutOfTokens), "invalid-argument"},
			"unfinished":   {modeltest.Call("activities.search", `{"query":"ht`), "invalid-argument"},
			"wrong type":   {modeltest.Call("activities.search", `{"query":[7]}`), "invalid-argument"},
			"disabled":     {modeltest.Call("workflows.proposeCreate", `{}`), "tool-disabled"},
		} {
			t.Run(name, func(t *testing.T) {
				model.Script(bad.reply, modeltest.Say("Sorry."), modeltest.Say("Next."))
				turn := c.In(t).Chat(message{Message: "Try"}).Answered("Sorry.").Results(bad.code)
				same(t, "the model hears of it", model.Last().AfterTool(), true)
				same(t, "denials audited", len(c.Get("/ai/audit?type=tool.denied&conversationId="+turn.ID()).Items()), 1)
				c.In(t).Chat(message{ConversationID: turn.ID(), Message: "Go on"}).Answered("Next.")
			})
		}
	}},
	{"malformed arguments never run", func(t *testing.T, c client, model *modeltest.Server) {
		// A provider may take them for a broken stream and ask again, or pass them on to be refused.
		for _, arguments := range []string{`{query: http}`, `["http"]`} {
			model.Script(modeltest.Call("activities.search", arguments), modeltest.Say("Sorry."))
			turn := c.Chat(message{Message: "Try"}).Answered("Sorry.")
			same(t, "calls that ran", len(c.Get("/ai/audit?type=tool.invoked&conversationId="+turn.ID()).Items()), 0)
		}
		model.Always(modeltest.Call("activities.search", `["http"]`))
		same(t, "the ending of a model that never learns", c.Chat(message{Message: "Try"}).Last().Type, "conversation.error")
		eventually(t, "the model is left alone", func() bool { return model.Open() == 0 })
	}},
	{"a server that reuses the ids of calls", func(t *testing.T, c client, model *modeltest.Server) {
		unknown, unfinished := modeltest.Call("bash", `{}`), modeltest.Call("activities.search", `{"query":"ht`)
		search := modeltest.Call("activities.search", `{"query":"email"}`)
		unknown.ReusesIDs, unfinished.ReusesIDs, search.ReusesIDs = true, true, true
		for _, bad := range []modeltest.Reply{unknown, unfinished, unfinished.EndedBy(modeltest.OutOfTokens)} {
			model.Script(bad, bad, search, modeltest.Say("Found."))
			c.Chat(message{Message: "Try"}).Answered("Found.")
			contains(t, model.Last().Result(), "Elsa.SendEmail")
		}
	}},
	{"a stream resumes at every boundary", func(_ *testing.T, c client, model *modeltest.Server) {
		model.Always(modeltest.Func(func(r *modeltest.Request) modeltest.Reply {
			if r.AfterTool() {
				return modeltest.Say("It is ready.\n", "Goodbye.")
			}
			return modeltest.Say("One moment.\n", "Looking.\n").AndCall("workflows.search", `{}`)
		}))
		resumeAtEveryBoundary(c, "One moment.\nLooking.\nIt is ready.\nGoodbye.")
	}},
	{"refusals", func(t *testing.T, c client, model *modeltest.Server) {
		for status, code := range map[int]sdk.Code{401: sdk.ProviderUnavailable, 429: sdk.RateLimited, 500: sdk.ProviderUnavailable} {
			model.Always(modeltest.Fail(status))
			turn := c.Chat(message{Message: "Hi"}).Failed(code, fmt.Sprint("HTTP ", status))
			lacks(t, turn.String()+c.Get("/ai/audit?conversationId="+turn.ID()).Body, modeltest.Key, "127.0.0.1")
		}
		lacks(t, c.host.Log(), modeltest.Key)
	}},
	{"a retry before any text", func(_ *testing.T, c client, model *modeltest.Server) {
		model.Script(modeltest.Fail(http.StatusServiceUnavailable), modeltest.Say("Once."))
		c.Chat(message{Message: "Hi"}).Answered("Once.")
	}},
	{"no retry after text", func(t *testing.T, c client, model *modeltest.Server) {
		for _, ending := range []modeltest.Ending{modeltest.Cut, modeltest.Silent} {
			model.Always(modeltest.Say("Half an ", "answer").EndedBy(ending))
			turn := c.Chat(message{Message: "Hi"}).Failed(sdk.ProviderUnavailable, "broke")
			same(t, "text", turn.Text(), "Half an answer")
			model.Always(modeltest.Say("Whole."))
			c.Chat(message{ConversationID: turn.ID(), Message: "Again"}).Answered("Whole.")
			contains(t, model.Last().Body, "Half an answer", "ended early")
		}
	}},
	{"an answer that is too long or empty", func(_ *testing.T, c client, model *modeltest.Server) {
		model.Always(modeltest.Say("On and on. ").EndedBy(modeltest.OutOfTokens))
		c.Chat(message{Message: "Hi"}).Failed(sdk.TooLarge, "output limit")
		model.Always(modeltest.Say())
		c.Chat(message{Message: "Hi"}).Failed(sdk.ProviderUnavailable)
	}},
	{"the step limit", func(t *testing.T, c client, model *modeltest.Server) {
		model.Always(modeltest.Call("activities.search", `{"query":"again"}`))
		c.Chat(message{Message: "Loop"}).Failed("step-limit", "4 steps").Results("Completed", "Completed", "Completed")
		same(t, "model calls", len(model.Requests()), 4)
	}},
	{"cancel", func(t *testing.T, c client, model *modeltest.Server) {
		model.Script(modeltest.Say("Let me think about it for a while.\n", "never").HeldBy(make(chan struct{})), modeltest.Say("Back."))
		turn := c.Send(message{Message: "Hi"}).Until("assistant.delta")
		same(t, "status", c.Post("/ai/conversations/"+turn.ID()+"/cancel", nil).OK().Get("status").Str(), "Idle")
		turn.Turn().Failed(sdk.Cancelled)
		eventually(t, "the model's stream is closed", func() bool { return model.Open() == 0 })
		c.Chat(message{ConversationID: turn.ID(), Message: "Again"}).Answered("Back.")
	}},
	{"secrets", func(t *testing.T, c client, model *modeltest.Server) {
		const typed, said = "hunter2Xq81", "Zq9x7Lm42w"
		model.Script(modeltest.Say("Try Pass", "word=Zq9x", "7Lm42w; it ", "works."), modeltest.Say("Fine."))
		turn := c.Chat(message{Message: "Connect with Server=db;Password=" + typed + "; please"})
		contains(t, turn.Text(), "[REDACTED", "it works.")
		c.Chat(message{ConversationID: turn.ID(), Message: "And now?"})
		lacks(t, turn.Text()+turn.String()+model.Last().Body+c.Get("/ai/audit").Body+c.Get("/ai/conversations/"+turn.ID()).Body, typed, said)
		same(t, "files with a secret", fmt.Sprint(filesWith(t, c.host.Path("data"), typed, said)), "[]")
	}},
}

func TestProviderConformance(t *testing.T) {
	eachProvider(t, func(t *testing.T, model *modeltest.Server, configuration string) {
		h := start(t, setup{Config: []string{configuration}})
		for _, api := range []modeltest.API{modeltest.OpenAI, modeltest.Anthropic, modeltest.Azure} {
			h.Reload(configuration, "chat: {maxSteps: 4}", "model: {settings: "+model.Settings(api)+"}")
			cases := conformance
			if api == modeltest.Azure {
				cases = cases[:1] // Its stream is OpenAI's.
			}
			for _, c := range cases {
				t.Run(string(api)+"/"+c.name, func(t *testing.T) {
					c.test(t, h.As(adminToken).In(t), model)
					same(t, "protocol", model.Last().API, api)
				})
			}
		}
	})
}

// filesWith returns the files under a folder that hold any of the texts. Programs, which are large, are passed over.
func filesWith(t testing.TB, dir string, texts ...string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
			return nil //nolint:nilerr // A running host removes files as it goes.
		}
		data, _ := os.ReadFile(path)
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(string(data), text) }) {
			paths = append(paths, entry.Name())
		}
		return nil
	}))
	return paths
}
