package e2e

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

// plantedWorkspace is the sample with a workflow and two runs that have a secret wherever one can be.
// Each is "zq-" and the name of its place: nothing but its surroundings tells that it is one.
func plantedWorkspace(t testing.TB) string {
	dir := sampletest.Dir(t)
	must(t, os.WriteFile(filepath.Join(dir, "workflows", "planted.json"), testenv.ReadFile(t, "testdata/planted-workflow.json"), 0o600))
	// From Elsa, the index reads the state only of runs with incidents, so only there can it know a secret that the state alone marks.
	for id, kind := range map[string][2]string{"failed": {"Faulted", "zq-access"}, "finished": {"Finished", "zq-variable"}} {
		fill := strings.NewReplacer("$ID", id, "$OUTCOME", kind[0], "$CORRELATION", kind[1], "$NOW", time.Now().Add(-time.Minute).Format(time.RFC3339))
		run, err := jsontree.Parse([]byte(fill.Replace(string(testenv.ReadFile(t, "testdata/planted-run.json")))))
		must(t, err)
		if id == "finished" {
			run.Set("incidentCount", jsontree.NewInt(0)).Get("workflowState").Set("incidents", jsontree.NewArray())
		}
		writeInstance(t, dir, id, run)
	}
	return dir
}

// A leakHunt gives a host secrets by every way in, and searches all that comes out.
type leakHunt struct {
	t     *testing.T
	h     *host
	admin client
	model *modeltest.Server
	// configured are Weaver's own credentials.
	configured []string
	secrets    []string
}

func TestNoSecretGetsOut(t *testing.T) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		huntLeaks(t, setup{Workspace: plantedWorkspace(t)})
	})
	t.Run("elsa", func(t *testing.T) {
		t.Parallel()
		_, _, source := onElsa(t, elsatest.V38, plantedWorkspace(t))
		huntLeaks(t, setup{Config: []string{source}}, regexp.MustCompile(`password-\w+`).FindString(source))
	})
	t.Run("elsa without executions", func(t *testing.T) {
		t.Parallel()
		elsa, _, source := onElsa(t, elsatest.V38, plantedWorkspace(t))
		elsa.Fail("GET /activity-executions/list", http.StatusForbidden)
		h := start(t, setup{Config: []string{source}})
		hunt := &leakHunt{t: t, h: h, admin: h.As(adminToken), secrets: []string{"zq-"}}
		synced(hunt.admin)
		for _, tool := range []string{"instances.diagnose", "instances.get", "instances.getExecutionHistory", "incidents.search"} {
			hunt.reply(hunt.admin.Invoke(tool, `{"instanceId":"failed"}`), "Billing refused", "since the run's activity executions could not be read").OK()
		}
	})
}

func huntLeaks(t *testing.T, s setup, sourceCredentials ...string) {
	model, traces := modeltest.Start(t), startCollector(t)
	onElsa := s.Workspace == ""
	s.Config = append(s.Config, byok(model), enableProposals, "log: {level: trace}",
		fmt.Sprintf("tracing: {endpoint: %q, headers: {X-Team: %s}}", traces.URL, collectorKey))
	h := start(t, s)
	hunt := &leakHunt{t: t, h: h, admin: h.As(adminToken), model: model}
	hunt.configured = append([]string{adminToken, readerToken, rivalToken, modeltest.Key, collectorKey}, sourceCredentials...)
	// The first is the base64 of a login with a planted password.
	hunt.secrets = slices.Concat([]string{"YW5hOnpxLW5lc3RlZA", "zq-"}, hunt.configured, sampletest.Secrets)
	if onElsa {
		synced(hunt.admin)
	}
	h.installShop("1", sdk.ToolSpec{Name: "shop.do", Permissions: []string{sdk.ReadDefinitions, sdk.ReadInstances, sdk.ReadExecutions}})
	hunt.reply(hunt.admin.Put("/ai/admin/plugins/shop", `{"enabled": true, "settings": {"apiKey": "zq-setting"}}`)).OK()

	hunt.reads()
	hunt.plugin()
	hunt.proposals()
	hunt.chat()
	hunt.uncheckedChanges()
	hunt.refusals()

	for _, path := range []string{"/ai/audit?limit=1000", "/ai/proposals", "/ai/conversations", "/ai/admin/plugins", "/ai/capabilities", "/ai/tools", "/metrics"} {
		hunt.reply(h.As(operatorToken).Get(path)).OK()
	}
	// The write-ahead logs of a running host still hold rows that were changed since.
	hunt.files()
	h.Stop()
	hunt.files()
	hunt.search("the log", h.Log(), "blurting")
	hunt.search("the traces", traces.sent.String(), "shop.do")
}

// search requires that a text has no secret, and has what shows that it is the right text.
func (l *leakHunt) search(where, text string, proofs ...string) {
	l.t.Helper()
	contains(l.t, text, proofs...)
	for _, secret := range l.secrets {
		if at := strings.Index(text, secret); at >= 0 {
			l.t.Errorf("%s is in %s: %q", secret, where, text[max(at-60, 0):min(at+60, len(text))])
		}
	}
}

func (l *leakHunt) reply(r reply, proofs ...string) reply {
	l.t.Helper()
	l.search("the reply to "+r.Request.URL.Path, r.Body+fmt.Sprint(r.Header), proofs...)
	return r
}

func (l *leakHunt) files() {
	l.t.Helper()
	paths, err := filepath.Glob(l.h.Path("data", "*.db*"))
	must(l.t, err)
	var all strings.Builder
	for _, path := range paths {
		data, _ := os.ReadFile(path) // A running host removes files as it goes.
		l.search(filepath.Base(path), string(data))
		all.Write(data)
	}
	contains(l.t, all.String(), "Billing refused", "My rationale", "My reason", "My question", "My answer")
}

// typed is what a person or a model might write: a secret that its surroundings give away, and each configured one bare.
func (l *leakHunt) typed(opening, place string) string {
	return fmt.Sprintf("%s Server=db;Password=zq-%s; and %s", opening, place, strings.Join(l.configured, " "))
}

// plantedReads are the calls that read the planted data, each with a part of its answer.
var plantedReads = []struct{ tool, arguments, proof string }{
	{"workflows.search", `{"query":"billing"}`, "Billing with"},
	{"workflows.getDefinition", `{"definitionId":"planted"}`, "const password"},
	{"workflows.getDefinitionGraph", `{"definitionId":"planted"}`, "by-variable"},
	{"workflows.findUsages", `{"query":"billing.example.com"}`, "planted"},
	{"workflows.compare", `{"definitionId":"stock-sync","toDefinitionId":"planted"}`, "by-variable"},
	{"workflows.validateDraft", `{"definitionId":"planted","operations":[]}`, "valid"},
	{"instances.search", `{"definitionId":"planted"}`, "Charge with"},
	{"instances.get", `{"instanceId":"failed"}`, "AccessToken"},
	{"instances.get", `{"instanceId":"finished"}`, "AccessToken"},
	{"instances.diagnose", `{"instanceId":"failed"}`, "401 for"},
	{"instances.getExecutionHistory", `{"instanceId":"failed"}`, "Billing refused"},
	{"instances.getActivityState", `{"instanceId":"failed","activityId":"call"}`, "billing.example.com"},
	{"instances.getActivityState", `{"instanceId":"failed","activityId":"script"}`, "refresh_token"},
	{"incidents.search", `{"definitionId":"planted"}`, "Billing refused"},
	{"incidents.trends", `{"definitionId":"planted"}`, "401 for"},
}

func (l *leakHunt) reads() {
	session := openMCP(l.t, l.h.overHTTP(adminToken, ""), "")
	for _, read := range plantedReads {
		l.reply(l.admin.Invoke(read.tool, read.arguments), read.proof).OK()
		l.search("MCP's "+read.tool, string(session.call(read.tool, read.arguments, "").JSON()), read.proof)
	}
	incident := l.admin.Invoke("incidents.search", `{"instanceId":"failed"}`).Item().Get("id").Str()
	l.reply(l.admin.Invoke("incidents.get", `{"incidentId":%q}`, incident), "Billing.Send").OK()

	// A search must not tell whether a guess is right.
	for _, tool := range []string{"workflows.search", "workflows.findUsages", "instances.search", "incidents.search"} {
		same(l.t, tool+" for a secret's start", len(l.admin.Invoke(tool, `{"query":"zq"}`).Items()), 0)
	}
}

func (l *leakHunt) plugin() {
	given := func(do, to string) string {
		item := l.admin.Invoke("shop.do", `{"do":%q,"to":%q}`, do, to).Item()
		same(l.t, "the plugin's failure", item.Get("Failure").Str(), "")
		data, err := hex.DecodeString(item.Get("Output").Str())
		must(l.t, err)
		return strings.Replace(string(data), "zq-setting", "", 1) // That one is the plugin's own.
	}
	l.search("a plugin's arguments", given("hex", l.typed("Try", "argument")), "Try Server=db")
	l.search("what a plugin reads", given("spy", "failed"), "Billing refused", "const password")

	own := hex.EncodeToString([]byte(l.typed("I hold zq-setting,", "plugin")))
	l.reply(l.admin.Invoke("shop.do", `{"do":"blurt","to":%q}`, own), "I hold").OK()
	l.reply(l.admin.Invoke("shop.do", `{"do":"blurt-error","to":%q}`, own)).Fails(http.StatusBadRequest, sdk.InvalidArgument, "I hold")
	l.model.Script(modeltest.Call("shop.do", fmt.Sprintf(`{"do":"blurt","to":%q}`, own)).
		AndCall("shop.do", fmt.Sprintf(`{"do":"blurt-error","to":%q}`, own)), modeltest.Say("Done."))
	l.turn(message{Message: "Ask the shop"}, "tool.progress", "I hold")
	same(l.t, "a crash's status", l.reply(l.admin.Invoke("shop.do", `{"do":"blurt-crash","to":%q}`, own)).Status, http.StatusServiceUnavailable)
}

func (l *leakHunt) proposals() {
	submit := func(tool, arguments, status string) (path string) {
		receipt := l.reply(l.admin.Invoke(tool, `{"rationale":%q,%s}`, l.typed("My rationale:", "rationale"), arguments), status).Item()
		path = "/ai/proposals/" + receipt.Get("id").Str()
		l.reply(l.admin.Get(path), "My rationale").OK()
		return path
	}
	// Of these, only the descriptor marks the first, and only the input that reads it the second.
	submit("workflows.proposeCreate", `"draft":{"name":"New","variables":[{"name":"Word","type":"String","value":"zq-drafted"}],"activities":[
		{"id":"a","type":"Elsa.SendHttpRequest","inputs":{"url":"https://example.com","authorization":"zq-proposed"}},
		{"id":"b","type":"Elsa.SendHttpRequest","inputs":{"url":"https://example.com","authorization":{"syntax":"Variable","expression":"Word"}}},
		{"id":"c","type":"Elsa.SqlQuery","inputs":{"connectionString":"zq-described"}}]}`, "Blocked")
	blocked := submit("workflows.proposeUpdate", `"definitionId":"planted","operations":[
		{"op":"setInput","activityId":"call","input":"authorization","value":"zq-operation"},
		{"op":"setInput","activityId":"by-input","input":"connectionString","value":"zq-set"}]`, "Blocked")
	l.reply(l.admin.Post(blocked+"/reject", map[string]string{"reason": l.typed("My reason:", "reason")}), "My reason").OK()

	kept := submit("workflows.proposeUpdate", `"definitionId":"planted","operations":[
		{"op":"setInput","activityId":"by-variable","input":"url","value":"https://elsewhere.example.com"}]`, "Validated")
	l.reply(l.admin.Post(kept+"/approve", nil), "secret-redirected").OK()
	lacks(l.t, l.reply(l.admin.Post(kept+"/apply", nil), "Applied").Body, "dropped")
	l.reply(l.admin.Post(kept+"/revert", nil), "Validated").OK()
}

// turn chats, and searches the events, the stored conversation and all that the model was sent.
func (l *leakHunt) turn(m message, proofs ...string) *stream {
	l.t.Helper()
	turn := l.admin.Chat(m)
	l.search("the events", turn.String()+turn.Text(), proofs...)
	l.search("the replay", l.admin.Events(turn.ID(), 0).All().String())
	l.reply(l.admin.Get("/ai/conversations/" + turn.ID())).OK()
	for _, request := range l.model.Requests() {
		// Within a turn, a provider sends the model its own words back.
		l.search("a request to the model", strings.ReplaceAll(request.Body, "zq-model", ""))
	}
	return turn
}

func (l *leakHunt) chat() {
	reads := modeltest.Say()
	for _, read := range plantedReads {
		reads = reads.AndCall(read.tool, read.arguments)
	}
	reads = reads.AndCall("workflows.search", `{"query":"password=zq-modelquery"}`).
		AndCall("workflows.proposeUpdate", `{"definitionId":"planted","rationale":"As asked.","operations":[
			{"op":"setInput","activityId":"by-input","input":"connectionString","value":"zq-modeledit"}]}`)
	l.model.Script(reads, modeltest.Say(strings.Split(l.typed("My answer:", "answer"), "")...))
	first := l.turn(message{Message: l.typed("My question:", "prompt"), Attachments: []sdk.Attachment{
		{Kind: sdk.AttachInstance, ReferenceID: "failed"}, {Kind: sdk.AttachInstance, ReferenceID: "finished"},
		{Kind: sdk.AttachDefinition, ReferenceID: "planted", ActivityID: "call"}, {Kind: "DiagnosticsScope", ReferenceID: "planted"},
		{Kind: "TimeRange", ReferenceID: "24h"}, {Kind: "ActivitySelection", ReferenceID: "activities:http,password=zq-selection"},
	}}, "My answer: Server=db;Password=[REDACTED];", "proposal.created")
	contains(l.t, l.model.Last().Body, "My question", "Billing refused", "const password")

	// The next turn is sent the history, and the model's server quotes the key as it refuses.
	l.model.Script(modeltest.Fail(http.StatusBadRequest))
	l.turn(message{ConversationID: first.ID(), Message: "And then?"}, "conversation.error")
	l.search("the history", l.model.Last().Body, "My answer")
}

// uncheckedChanges sends changes whose secret only a descriptor or the baseline marks, and which no review sees.
func (l *leakHunt) uncheckedChanges() {
	const (
		query = `{"id":"c","type":"Elsa.SqlQuery","inputs":{"connectionString":"zq-modelunchecked"}}`
		set   = `{"value":"zq-modelunchecked","op":"setInput","activityId":"by-input","input":"connectionString"}`
	)
	calls := modeltest.Say()
	for _, call := range [][2]string{
		{"workflows.proposeCreate", `{"draft":{"activities":[` + query + `]}}`},
		{"workflows.proposeCreate", `{"rationale":"With zq-modelunchecked","draft":{"activities":` + query + `,"root":7}}`},
		{"workflows.proposeCreate", fmt.Sprintf(`{"rationale":"Cut off","draft":%q}`, `{"activities":[`+query)},
		{"workflows.proposeCreate", `{"rationale":"No draft","activities":[` + query + `]}`},
		{"workflows.proposeUpdate", `{"definitionId":"absent","rationale":"No baseline","operations":[` + set + `]}`},
		{"workflows.proposeUpdate", `{"definitionId":"planted","rationale":"No list","operations":` + set + `}`},
		{"workflows.proposeUpdate", `{"definitionId":"planted","rationale":"Stale","baselineRevision":"0","operations":[` + set + `]}`},
		{"workflows.validateDraft", `{"definitionId":"planted","operations":[` + set + `,{"op":"explode"}]}`},
		{"workflows.validateDraft", `{"definitionId":"planted","operations":[` + set + `,{"op":"clearInput","activityId":"by-input","input":"connectionString"}]}`},
		{"workflows.validateDraft", `{"definitionId":"planted","operations":[` + set + `]}`},
		{"workflows.propose", `{"operations":[` + set + `]}`},
		{"workflows.search", `{"operations":[` + set + `]}`},
	} {
		l.reply(l.admin.Invoke(call[0], "%s", call[1]))
		l.reply(l.h.As(readerToken).Invoke(call[0], "%s", call[1]))
		calls = calls.AndCall(call[0], call[1])
	}
	calls = calls.AndCall("workflows.validateDraft", `{"definitionId":"planted","operations":[
		{"op":"setInput","activityId":"by-input","input":"connectionString","value":"417"},
		{"op":"setInput","activityId":"call","input":"url","value":"https://checked.example.com"}]}`)
	l.model.Script(calls, modeltest.Say("Done."), modeltest.Say("Nothing."))
	first := l.turn(message{Message: "Change it"}, "tool.result")
	l.turn(message{ConversationID: first.ID(), Message: "And then?"})
	l.search("the history", l.model.Last().Body, "Elsa.SqlQuery", "https://checked.example.com")
	lacks(l.t, l.model.Last().Body, `"417\"`)
}

// refusals puts secrets where an error might quote them.
func (l *leakHunt) refusals() {
	for _, text := range []string{"password=zq-refused", readerToken} {
		quoted, inURL := string(encode(l.t, text)), url.PathEscape(text)
		for _, request := range [][3]string{
			{"POST", "/ai/tools/" + inURL + "/invoke", `{}`},
			{"POST", "/ai/tools/instances.get/invoke", `{"arguments":{"instanceId":$}}`},
			{"POST", "/ai/tools/instances.search/invoke", `{"arguments":{"status":$,"from":$}}`},
			{"POST", "/ai/tools/instances.search/invoke", `{"arguments":{$:1}}`},
			{"POST", "/ai/tools/instances.search/invoke", `{"agent":$}`},
			{"POST", "/ai/tools/instances.search/invoke", `{"attachments":[{"kind":"TimeRange","referenceId":$}]}`},
			{"POST", "/ai/tools/instances.search/invoke", `{"attachments":[{"kind":"TimeRange","timeRange":{"from":$}}]}`},
			{"POST", "/ai/chat", `{"message":"Hi","agent":$}`},
			{"POST", "/ai/chat", `{"message":"Hi","conversationId":$}`},
			{"POST", "/ai/chat", `{"message":"Hi","attachments":[{"kind":$}]}`},
			{"POST", "/ai/chat", `{"message":"Hi","attachments":[{"kind":"WorkflowInstance","referenceId":$}]}`},
			{"POST", "/ai/chat", `{"message":"Hi","attachments":[{"kind":"WorkflowDefinition","referenceId":"planted","activityId":$}]}`},
			{"POST", "/ai/chat", `{"message":"Hi","attachments":[{"kind":"DiagnosticsScope","referenceId":$}]}`},
			{"POST", "/ai/proposals/" + inURL + "/apply", `{}`},
			{"PUT", "/ai/admin/plugins/shop", `{"enabled":true,"settings":{"region":$}}`},
			{"PUT", "/ai/admin/plugins/" + inURL, switchOn},
			{"GET", "/ai/conversations/" + inURL},
			{"GET", "/ai/audit?from=" + inURL},
			{"GET", "/ai/proposals?status=" + inURL},
			{"GET", "/ai/tools?tenant=" + inURL},
			{"GET", "/ai/" + inURL},
		} {
			l.model.Always(modeltest.Say("Done."))
			l.reply(l.admin.Do(request[0], request[1], strings.ReplaceAll(request[2], "$", quoted)))
			for _, sent := range l.model.Requests() {
				l.search("a request to the model", sent.Body)
			}
		}
	}
}
