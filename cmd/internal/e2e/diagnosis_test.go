package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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

// supportConfig adds a token that may read runs, but neither workflows nor activity state.
const (
	supportToken  = "support-5d2c8e1f64"
	supportConfig = `auth: {tokens: [{token: ` + supportToken + `, actor: support, tenant: acme, permissions: ["ai:chat", "read:workflow-instances"]}]}`
)

// diagnose requires a diagnosis under 4 KB and without a secret.
func diagnose(c client, instanceID string) reply {
	c.t.Helper()
	r := c.Invoke("instances.diagnose", `{"instanceId": %q}`, instanceID)
	if r.Item(); len(r.Body) >= 4000 {
		c.t.Errorf("the diagnosis of %s has %d bytes", instanceID, len(r.Body))
	}
	lacks(c.t, r.Body, sampletest.Secrets...)
	return r
}

func writeInstance(t testing.TB, workspace, name string, file *jsontree.Node) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(workspace, "instances", name+".json"), file.JSON(), 0o600))
}

func readTree(t testing.TB, path string) *jsontree.Node {
	t.Helper()
	tree, err := jsontree.ParseFile(testenv.ReadFile(t, path))
	must(t, err)
	return tree
}

// addLongRun adds sync-long: sync-304 with 2,500 more rounds of its loop before the fault.
func addLongRun(t testing.TB, workspace string) {
	loop := readTree(t, filepath.Join(workspace, "instances", "sync-304.json"))
	rows := loop.Get("WorkflowExecutionLogRecords").List()
	last := len(rows) - 2
	journal := jsontree.NewArray(rows[:last:last]...)
	for range 2500 {
		journal.Items = append(journal.Items, rows[last].Clone(), rows[last].Clone().Set("eventName", jsontree.NewString("Completed")))
	}
	journal.Items = append(journal.Items, rows[last:]...)
	for i, row := range journal.Items {
		row.Set("sequence", jsontree.NewInt(i))
	}
	loop.Get("WorkflowState").Set("id", jsontree.NewString("sync-long"))
	writeInstance(t, workspace, "sync-long", loop.Set("WorkflowExecutionLogRecords", journal))
}

func TestDiagnosisOfTheSample(t *testing.T) {
	workspace := sampletest.Dir(t)
	addLongRun(t, workspace)
	for i := range 12 { // Their names and causes must not swell a diagnosis.
		writeInstance(t, workspace, strings.Repeat("broken-", 25)+fmt.Sprint(i), jsontree.NewArray())
	}
	h := start(t, setup{Workspace: workspace, Config: []string{supportConfig}})

	for id, want := range map[string][]string{
		"order-1056": {
			`"fault":{"activityId":"send-confirmation"`, `"inputs":[{"name":"to","syntax":"JavaScript","expression":"[getOrder().account.email]"}`,
			"JavaScriptException", "Cannot read property 'email' of undefined", `"variables":{"Order":`, `"outcome":"Reserved"`,
			"hit 5 of 16 runs. It began with version 2.",
		},
		"order-1051": {`"fault":{"activityId":"charge-card"`, `"value":{"order":"SO-1051"`, "hit 2 of 16 runs.", `"beganWithVersion":false`},
		"sync-306":   {`"fault":{"activityId":"read-low-stock"`, "SqlException", "stock-db.example.com did not answer", `{"name":"connectionString","value":"[REDACTED`, "hit 3 of 7 runs."},
		"sync-304":   {`"fault":{"activityId":"reorder-part"`, "parts/TYRE 700/32/orders", `"variables":{"Part":{`, `"outcome":"Faulted","times":2`},
		"sync-long":  {`"fault":{"activityId":"reorder-part"`, `"activityId":"twice-a-day"`, `"outcome":"Faulted","times":2502`},
		"refund-203": {"waits at await-approval (Elsa.Event) since 20", `"for":{"eventName":"RefundApproved"}`, `"outcome":"True"`},
		"ship-1052":  {"for run label-1052, which is Faulted", `"fault":{"activityId":"reject-address"`},
		"fax-77":     {"'Legacy.SendFax' could not be found"},
		"order-1055": {"The run has no fault. It is Finished"},
	} {
		t.Run(id, func(t *testing.T) {
			r := diagnose(h.As(adminToken).In(t), id)
			contains(t, r.Body, want...)
			lacks(t, r.Body, "Missing ")
		})
	}

	t.Run("without permission for state or workflows", func(t *testing.T) {
		support := h.As(supportToken).In(t)
		r := diagnose(support, "order-1051")
		contains(t, r.Body, "closed the connection", sdk.ReadDefinitions, sdk.ReadExecutions)
		lacks(t, r.Body, `"inputs"`, "/v1/charges")
		lacks(t, support.Invoke("instances.get", `{"instanceId": "order-1051", "path": "activities"}`).Body, "activityState")
		support.Invoke("instances.getActivityState", `{"instanceId": "order-1051", "activityId": "charge-card"}`).Fails(http.StatusForbidden, sdk.Forbidden)
	})

	t.Run("search by status", func(t *testing.T) {
		for filter, want := range map[string]int{`"status": "Faulted"`: 7, `"subStatus": "Faulted"`: 7, `"status": "Finished"`: 16, `"status": "Running"`: 0, `"correlationId": "SO-1050"`: 1} {
			same(t, filter, len(h.As(adminToken).In(t).Invoke("instances.search", `{"definitionId": "order-intake", %s}`, filter).Items()), want)
		}
	})

	t.Run("trends", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		r := admin.Invoke("incidents.trends", `{"definitionId": "order-intake", "take": 1}`)
		contains(t, r.Body, `"total":2`, `"count":5,"instances":5,"runs":16,"shareOfRuns":0.3125`, "began with version 2 of order-intake")
		incidents := admin.Invoke("incidents.search", `{"fingerprint": %q}`, r.Item().Get("fingerprint").Str()).Items()
		if got := strings.Join(texts(incidents, "workflowInstanceId"), " "); got != "order-1056 order-1054 order-1053 order-1050 order-1048" {
			t.Errorf("the runs behind the trend are %s", got)
		}
		contains(t, admin.Invoke("incidents.get", `{"incidentId": %q}`, incidents[2].Get("id").Str()).Body, "Jint.Engine.Evaluate", "order-1053")
	})

	t.Run("no tool shows a secret", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		lacks(t, admin.Invoke("incidents.trends", `{}`).Body, sampletest.Secrets...)
		for _, incident := range admin.Invoke("incidents.search", `{}`).Items() {
			arguments := fmt.Sprintf(`"instanceId": %q`, incident.Get("workflowInstanceId").Str())
			for tool, arguments := range map[string]string{
				"instances.get": arguments, "instances.getExecutionHistory": arguments,
				"instances.getActivityState": fmt.Sprintf(`%s, "activityId": %q`, arguments, incident.Get("activityId").Str()),
				"incidents.get":              fmt.Sprintf(`"incidentId": %q`, incident.Get("id").Str()),
			} {
				lacks(t, string(admin.Invoke(tool, "{"+arguments+"}").OK().JSON()), sampletest.Secrets...)
			}
		}
	})

	t.Run("scope", func(t *testing.T) {
		attached := func(tool, arguments, attachments string) reply {
			return h.As(adminToken).In(t).Post("/ai/tools/"+tool+"/invoke", fmt.Sprintf(`{"arguments": %s, "attachments": [%s]}`, arguments, attachments))
		}
		const run = `{"kind": "WorkflowInstance", "referenceId": "order-1050"}`
		attached("instances.get", `{"instanceId": "order-1056"}`, run).Fails(http.StatusForbidden, sdk.OutOfScope)
		attached("incidents.trends", `{"definitionId": "stock-sync"}`, run).Fails(http.StatusForbidden, sdk.OutOfScope)
		trends := attached("incidents.trends", `{}`, run).Body
		contains(t, trends, `"count":5`, `"count":2`, `"latestInstanceId":"order-1050"`)
		lacks(t, trends, "order-1056", "order-1051", "closed the connection")

		contains(t, attached("instances.search", `{}`, `{"kind": "WorkflowDefinition", "referenceId": "order-intake-v1"}`).Body, `"total":16`)
		contains(t, attached("instances.search", `{}`, `{"kind": "DiagnosticsScope", "referenceId": "order-intake"}, {"kind": "TimeRange", "referenceId": "24h"}`).Body, `"total":6`)
		attached("instances.search", `{}`, `{"kind": "DiagnosticsScope", "referenceId": "order-intak"}`).Fails(http.StatusNotFound, sdk.NotFound)

		support := h.As(supportToken).In(t)
		support.Invoke("instances.search", `{}`).Fails(http.StatusForbidden, sdk.OutOfScope, "seven days")
		support.Invoke("instances.search", `{"from": %q}`, time.Now().Add(-7*24*time.Hour).Format(time.RFC3339)).Item()
		h.As(rivalToken).In(t).Invoke("instances.diagnose", `{"instanceId": "order-1056"}`).Fails(http.StatusNotFound, sdk.NotFound)
	})
}

func TestDiagnosisInChat(t *testing.T) {
	model := modeltest.Start(t)
	admin := start(t, setup{Config: []string{byok(model)}}).As(adminToken)
	trends, otherRun := modeltest.Call("incidents.trends", `{"definitionId": "order-intake"}`), modeltest.Call("instances.get", `{"instanceId": "sync-306"}`)
	turn := message{Message: "What keeps failing?", Agent: "instance-diagnostics"}
	ask := func(attachments ...sdk.Attachment) *stream {
		model.Script(trends, otherRun, modeltest.Say("Done."))
		turn.Attachments = attachments
		s := admin.Chat(turn).Answered("Done.")
		turn.ConversationID = s.ID()
		lacks(t, model.Last().Prompt()+s.String(), sampletest.Secrets...)
		return s
	}

	ask().Results("out-of-scope", "Completed")
	ask(sdk.Attachment{Kind: sdk.AttachInstance, ReferenceID: "order-1051"}).Results("Completed", "out-of-scope")
	contains(t, model.Last().Prompt(), `"fault":{"activityId":"charge-card"`, "closed the connection", `"timeline":[`, `"eventName":"Completed","activityId":"reserve-stock"`)
	ask().Results("Completed", "out-of-scope")
	ask(sdk.Attachment{Kind: sdk.AttachScope, ReferenceID: "stock-sync"}).Results("out-of-scope", "Completed")
	contains(t, model.Last().Prompt(), `"runs":6,"faulted":4`)
	ask(sdk.Attachment{Kind: sdk.AttachTimeRange, ReferenceID: "1h"}).Results("Completed", "out-of-scope")
	contains(t, model.Last().Prompt(), "1 of 1 run faulted")
}

func TestDiagnosisOfRecordedRuns(t *testing.T) {
	recorded := func(name string) *jsontree.Node { return readTree(t, testenv.ElsaData(t, "recorded", name+".json")) }
	export := func(state *jsontree.Node, journal string) *jsontree.Node {
		return jsontree.NewObject().Set("WorkflowState", state).Set("WorkflowExecutionLogRecords", recorded(journal))
	}
	workspace := sampletest.Dir(t)
	writeInstance(t, workspace, "suspended", export(recorded("3.6-state-suspended"), "3.6-journal-rows-suspended"))
	writeInstance(t, workspace, "finished", export(recorded("3.6-state-finished"), "3.6-journal-rows-finished"))
	writeInstance(t, workspace, "preview", jsontree.NewObject().Set("WorkflowState", recorded("3.0-preview-state-suspended")))
	// Of the faulted run, only the incidents and the journal were recorded.
	faulted := jsontree.NewObject().Set("incidents", recorded("3.6-incidents-faulted"))
	for key, value := range map[string]string{"id": "d341af6daede0229", "definitionId": "38c08352e3af0abb", "status": "Finished", "subStatus": "Faulted"} {
		faulted.Set(key, jsontree.NewString(value))
	}
	writeInstance(t, workspace, "faulted", export(faulted, "3.6-journal-rows-faulted"))
	definition := jsontree.NewObject().Set("id", jsontree.NewString("bae4ce80087207ba")).Set("version", jsontree.NewInt(9)).Set("root", recorded("3.6-definition-root"))
	must(t, os.WriteFile(filepath.Join(workspace, "workflows", "38c08352e3af0abb.json"), definition.JSON(), 0o600))

	admin := start(t, setup{Workspace: workspace}).As(adminToken)
	for id, want := range map[string][]string{
		"d341af6daede0229": {`"fault":{"activityId":"dbce353768b01ea0","activityType":"Elsa.SendEmail"`, "CompilationErrorException", "error CS0246", "activity input 'Body'", "VisualVerifyActivity"},
		"f4a0044cddca41c6": {"stuck at 66e9c79b6ae01fa2 (ElsaServer.Activities.PlaywrightExecuteScriptActivity) since 2026-04-18T15:26:49Z", `"waitingCount":1`, "Click the get started link"},
		"8e9ee93a87fc8220": {"The run has no fault. It is Finished"},

		"8e518aec853541b8bbc6ea234f0ceef8": {"waits at DisplayUiActivity1 (AddOns.DisplayUIActivity)", `"waitingCount":1`},
	} {
		contains(t, diagnose(admin, id).Body, want...)
	}
}

func TestDiagnosisWhenACallToElsaFails(t *testing.T) {
	elsa := elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t)})
	const token = "default-7c4e9a2f05"
	admin := start(t, setup{Config: []string{
		fmt.Sprintf("tenants: {default: {source: {elsa: {url: %q, apiKey: %q}}}}", elsa.URL, elsa.KeyConfig().APIKey),
		fmt.Sprintf(`auth: {tokens: [{token: %s, actor: admin, tenant: default, permissions: ["*"]}]}`, token),
	}}).As(token)
	lacks(t, diagnose(admin, "sync-306").Body, "Missing ")

	defer elsa.Fail("POST /workflow-instances/{id}/journal", http.StatusInternalServerError)()
	defer elsa.Fail("GET /workflow-instances/{id}/journal", http.StatusInternalServerError)()
	defer elsa.Fail("GET /activity-executions/list", http.StatusInternalServerError)()
	contains(t, diagnose(admin, "sync-306").Body, `"fault":{"activityId":"read-low-stock"`, "did not answer the login", "SELECT Sku", "Missing the journal and the path")
}

func BenchmarkDiagnose(b *testing.B) {
	workspace := sampletest.Dir(b)
	addLongRun(b, workspace)
	h := start(b, setup{Workspace: workspace})
	for _, id := range []string{"order-1056", "sync-long"} {
		b.Run(id, func(b *testing.B) {
			var size int
			for b.Loop() {
				size = len(diagnose(h.As(adminToken).In(b), id).Body)
			}
			b.ReportMetric(float64(size), "bytes/reply")
		})
	}
}
