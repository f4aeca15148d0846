package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

// realWorkspace is the real catalog and workflows, with the sample's runs and the workflows that they ran.
func realWorkspace(t testing.TB) string {
	t.Helper()
	dir := sampletest.Dir(t)
	must(t, os.WriteFile(filepath.Join(dir, "activities.json"), testenv.ReadFile(t, testenv.ElsaData(t, "activity-descriptors.json")), 0o600))
	must(t, os.CopyFS(filepath.Join(dir, "workflows", "real"), os.DirFS(testenv.ElsaData(t, "workflows"))))
	return dir
}

func TestMainJob(t *testing.T) {
	t.Parallel()
	t.Run("sample workspace", func(t *testing.T) {
		model := modeltest.Start(t)
		mainJob(t, model, setup{Workspace: sampletest.Dir(t), Config: []string{byok(model)}})
	})
	t.Run("real files", func(t *testing.T) {
		eachProvider(t, func(t *testing.T, model *modeltest.Server, provider string) {
			mainJob(t, model, setup{Workspace: realWorkspace(t), Config: []string{provider}})
		})
	})
	for _, version := range elsatest.Versions {
		t.Run("Elsa "+string(version), func(t *testing.T) {
			model, workspace := modeltest.Start(t), realWorkspace(t)
			_, _, source := onElsa(t, version, workspace)
			mainJob(t, model, setup{Workspace: workspace, Config: []string{byok(model), source}})
		})
	}
}

// job is the state of one run of the main job, whose steps build on each other.
type job struct {
	*host
	model *modeltest.Server
	// seen is all that the model and the client were sent.
	seen     strings.Builder
	proposal string
}

func mainJob(t *testing.T, model *modeltest.Server, s setup) {
	j := &job{host: start(t, s), model: model}
	for _, step := range []struct {
		name string
		run  func(t *testing.T, admin client)
	}{
		{"capabilities", j.capabilities}, {"tools", j.tools}, {"ask", j.ask}, {"attach", j.attach},
		{"propose", j.propose}, {"apply", j.apply}, {"diagnose", j.diagnose}, {"restart", j.restart},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, j.As(adminToken).In(t)) }) {
			return
		}
	}
}

// chat runs one turn in which the model takes the steps and then says "Done."
func (j *job) chat(c client, m message, steps ...modeltest.Step) *stream {
	c.t.Helper()
	j.model.Script(append(steps, modeltest.Say("Do", "ne."))...)
	turn := c.Chat(m).Answered("Done.")
	j.seen.WriteString(turn.String() + j.model.Last().Body)
	return turn
}

// ready waits until searches see all of the source.
func (j *job) ready(c client) {
	eventually(c.t, "the source is read", func() bool {
		workflows, runs := c.Invoke("workflows.search", `{}`), c.Invoke("instances.search", `{}`)
		return workflows.Status == http.StatusOK && runs.Status == http.StatusOK && !strings.Contains(workflows.Body+runs.Body, "first sync")
	})
}

func sorted(nodes []*jsontree.Node, keys ...string) string {
	return strings.Join(slices.Sorted(slices.Values(texts(nodes, keys...))), " ")
}

func (j *job) capabilities(t *testing.T, admin client) {
	j.ready(admin)
	capabilities := admin.Get("/ai/capabilities").OK()
	same(t, "families", sorted(capabilities.Get("grounding").List(), "name"), "activities proposals runtime workflows")
	same(t, "agents", sorted(capabilities.Get("agents").List(), "name"), "instance-diagnostics workflow-author")
	same(t, "attachment kinds", sorted(capabilities.Get("supportedAttachmentKinds").List()),
		"ActivitySelection DiagnosticsScope TimeRange WorkflowDefinition WorkflowInstance")
	same(t, "chat's disabled reasons", sorted(capabilities.Get("disabledReasons").List()), "")
}

func (j *job) tools(t *testing.T, admin client) {
	names := func(token, query string) string {
		return sorted(j.As(token).In(t).Get("/ai/tools"+query).OK().List(), "name")
	}
	contains(t, names(adminToken, ""), "activities.search", "workflows.search", "instances.get")
	lacks(t, names(readerToken, ""), "instances.", "incidents.")
	lacks(t, names(adminToken, "?agent=workflow-author"), "instances.", "incidents.")
	lacks(t, names(adminToken, ""), "propose", "validateDraft")
	contains(t, sorted(family(admin, "proposals").Get("disabledReasons").List()), "admin")
	admin.Invoke("workflows.proposeCreate", `{"draft":%s,"rationale":"Too early."}`, mailDraft).Fails(http.StatusForbidden, sdk.ToolDisabled)

	j.As(readerToken).In(t).Put("/ai/admin/plugins/proposals", `{"enabled":true}`).Fails(http.StatusForbidden, sdk.Forbidden)
	admin.Put("/ai/admin/plugins/proposals", `{"enabled":true}`).OK()
	contains(t, names(adminToken, ""), "workflows.proposeCreate", "workflows.proposeUpdate", "workflows.validateDraft")
	for _, others := range []string{names(rivalToken, ""), names(readerToken, ""), names(adminToken, "?agent=instance-diagnostics")} {
		lacks(t, others, "propose")
	}
}

func (j *job) ask(t *testing.T, admin client) {
	const question = "Which activity can receive an HTTP request?"
	turn := j.chat(admin, message{Message: question}, modeltest.Call("activities.search", map[string]string{"query": question})).Results("Completed")
	same(t, "events", turn.Types(), "conversation.started tool.started tool.result assistant.delta assistant.completed conversation.completed")
	received, err := jsontree.Parse([]byte(j.model.Last().Result()))
	must(t, err)
	types := texts(received.Get("items").List(), "type")
	if len(types) == 0 || types[0] != "Elsa.HttpEndpoint" {
		t.Errorf("the model received %q", types)
	}
	installed := string(testenv.ReadFile(t, j.Path("acme", "activities.json")))
	for _, name := range types {
		contains(t, installed, `"`+name+`"`)
	}
}

func (j *job) attach(t *testing.T, admin client) {
	m := message{Message: "What does this do?", Attachments: []sdk.Attachment{{Kind: sdk.AttachDefinition, ReferenceID: "order-intake"}}}
	j.chat(admin, m)
	context := j.model.Last().Prompt()
	contains(t, context, "Order intake", "charge-card", "payments.example.com", "[REDACTED")
	if len(context) > 128<<10 {
		t.Errorf("the context has %d bytes", len(context))
	}
	j.As(rivalToken).In(t).Post("/ai/chat", m).Fails(http.StatusNotFound, sdk.NotFound)
}

func workflowCount(c client) int { return c.Invoke("workflows.search", `{}`).OK().Get("total").Int() }

func (j *job) propose(t *testing.T, admin client) {
	before := workflowCount(admin)
	create := func(draft string) *jsontree.Node {
		turn := j.chat(admin, message{Message: "Create a workflow that starts on HTTP POST and sends an email", Agent: "workflow-author"},
			modeltest.Call("workflows.proposeCreate", `{"rationale":"Mails each return.","draft":`+draft+`}`)).Results("Completed")
		created := turn.Data("proposal.created")[0]
		contains(t, created.Get("summary").Str(), j.URL+"/proposals/"+created.Get("proposalId").Str())
		return admin.Get("/ai/proposals/" + created.Get("proposalId").Str()).OK()
	}
	proposal := create(mailDraft)
	j.proposal = proposal.Get("id").Str()
	same(t, "proposal", proposal.Get("kind").Str()+" "+proposal.Get("status").Str()+" "+proposal.Get("rationale").Str(), "WorkflowCreate Validated Mails each return.")
	contains(t, string(proposal.Get("workflowPayload", "root").JSON()), "Elsa.HttpEndpoint", "Elsa.SendEmail")
	contains(t, sorted(proposal.Get("warnings").List()), "/mail/returns")
	contains(t, sorted(proposal.Get("graphPreview", "activities").List(), "id"), "scanned", "mail")
	same(t, "diagnostics are a list", proposal.Get("validationDiagnostics").Is(jsontree.Array), true)

	blocked := create(strings.Replace(mailDraft, "Elsa.SendEmail", "Acme.SendPigeon", 1))
	same(t, "status", blocked.Get("status").Str(), "Blocked")
	contains(t, string(find(t, blocked.Get("validationDiagnostics").List(), "severity", "Error").JSON()), "Acme.SendPigeon")
	admin.Post("/ai/proposals/"+blocked.Get("id").Str()+"/approve", nil).Fails(http.StatusUnprocessableEntity, sdk.ValidationFailed)
	same(t, "workflows", workflowCount(admin), before)
}

func (j *job) apply(t *testing.T, admin client) {
	before := workflowCount(admin)
	apply(admin, j.proposal).Fails(http.StatusConflict, sdk.Conflict, "Approve")
	written := apply(admin, approve(admin, j.proposal)).OK().Get("workflow")
	same(t, "a second apply", string(apply(admin, j.proposal).OK().Get("workflow").JSON()), string(written.JSON()))
	same(t, "workflows", workflowCount(admin), before+1)
	id := written.Get("definitionId").Str()
	saved := admin.Invoke("workflows.getDefinition", `{"definitionId":%q}`, id).Item()
	same(t, "saved", fmt.Sprint(saved.Get("name").Str(), saved.Get("version").Int(), saved.Get("isPublished").True()), "Return notice1 false")

	late := approve(admin, rename(admin, id, "Late"))
	apply(admin, approve(admin, rename(admin, id, "Early"))).OK()
	apply(admin, late).Fails(http.StatusConflict, sdk.StaleBaseline)
}

func (j *job) diagnose(t *testing.T, admin client) {
	const run = `{"instanceId":"sync-306"}`
	incident := admin.Invoke("incidents.search", run).Item()
	m := message{Message: "Why did this instance fail?", Agent: "instance-diagnostics", Attachments: []sdk.Attachment{{Kind: sdk.AttachInstance, ReferenceID: "sync-306"}}}
	j.chat(admin, m, modeltest.Call("instances.diagnose", run), modeltest.Call("instances.get", run), modeltest.Call("instances.getExecutionHistory", run),
		modeltest.Call("instances.get", `{"instanceId":"order-1051"}`)).Results("Completed", "Completed", "Completed", "out-of-scope")
	contains(t, j.model.Last().Prompt(), incident.Get("activityId").Str(), incident.Get("exceptionType").Str(), "[REDACTED", "timeline")

	lacks(t, j.seen.String()+admin.Get("/ai/audit?limit=1000").Body+j.Log(), sampletest.Secrets...)
	same(t, "stored files with a secret", fmt.Sprint(filesWith(t, j.Path("data"), sampletest.Secrets...)), "[]")
}

func (j *job) restart(t *testing.T, admin client) {
	j.Kill()
	must(t, os.Remove(j.Path("plugins", "weaver-plugin-runtime")))
	j.Start()
	same(t, "status", statusOf(admin, j.proposal), "Applied")
	contains(t, sorted(admin.Get("/ai/audit?limit=1000").Items(), "type"),
		"chat.prompt", "context.resolved", "tool.invoked", "tool.denied", "plugin.changed", "proposal.created", "proposal.approved", "proposal.applied")
	lacks(t, j.As(rivalToken).In(t).Get("/ai/audit?limit=1000").Body, j.proposal)

	same(t, "runtime is enabled", family(admin, "runtime").Get("enabled").True(), false)
	contains(t, sorted(family(admin, "runtime").Get("disabledReasons").List()), "weaver-plugin-runtime")
	eventually(t, "the others work", func() bool { return family(admin, "proposals").Get("enabled").True() })
	admin.Invoke("activities.search", `{"query":"email"}`).Item()
}

func TestRealFilesLoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.Symlink(testenv.ElsaData(t, "activity-descriptors.json"), filepath.Join(dir, "activities.json")))
	must(t, os.CopyFS(filepath.Join(dir, "workflows"), os.DirFS(testenv.ElsaData(t, "workflows"))))
	must(t, os.CopyFS(filepath.Join(dir, "workflows", "old"), os.DirFS(testenv.ElsaData(t, "workflows-v2"))))
	must(t, os.WriteFile(filepath.Join(dir, "workflows", "broken.json"), []byte("{\n\"root\": {"), 0o600))
	admin := start(t, setup{Workspace: dir}).As(adminToken)

	expected, err := jsontree.Parse(testenv.ReadFile(t, testenv.ElsaData(t, "workflows.expected.json")))
	must(t, err)
	same(t, "files", len(expected.Members), 101)
	problems := strings.Join(texts(family(admin, "workflows").Get("warnings").List()), "\n")
	for _, file := range expected.Members {
		tree, err := jsontree.ParseFile(testenv.ReadFile(t, filepath.Join(dir, "workflows", file.Key)))
		must(t, err)
		arguments := fmt.Sprintf(`{"definitionId":%q}`, strings.TrimSuffix(file.Key, ".json"))
		if id := tree.Get("id").Str(); id != "" {
			arguments = fmt.Sprintf(`{"versionId":%q}`, id)
		} else if id := tree.Get("definitionId").Str(); id != "" {
			arguments = fmt.Sprintf(`{"definitionId":%q}`, id)
		}
		graph := admin.Invoke("workflows.getDefinitionGraph", arguments).Item()
		same(t, file.Key+": activities", len(graph.Get("activities").List()), file.Value.Get("activityCount").Int())
		same(t, file.Key+": connections", len(graph.Get("connections").List()), file.Value.Get("connectionCount").Int())
		read := admin.Invoke("workflows.getDefinition", arguments)
		same(t, file.Key+": types", sorted(read.Item().Get("activityTypes").List()), sorted(file.Value.Get("activityTypes").List()))
		contains(t, sorted(read.JSON.Get("warnings").List()), texts(file.Value.Get("typesNotInCatalog").List())...)
	}
	for file, cause := range map[string]string{"guides--ship-order.json": "Elsa 2", "broken.json": "line "} {
		_, rest, _ := strings.Cut(problems, file)
		line, _, _ := strings.Cut(rest, "\n")
		contains(t, line, cause)
	}
}
