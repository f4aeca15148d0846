package e2e

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

const mailDraft = `{"name": "Return notice", "variables": [{"name": "Parcel", "type": "Object"}],
 "activities": [
  {"id": "scanned", "type": "Elsa.HttpEndpoint", "canStartWorkflow": true,
   "inputs": {"path": "/mail/returns", "supportedMethods": ["POST"]}, "outputs": {"parsedContent": "Parcel"}},
  {"id": "mail", "type": "Elsa.SendEmail",
   "inputs": {"to": ["depot@example.com"], "body": "Please inspect it.", "subject": {"syntax": "JavaScript", "expression": "getParcel().barcode + ' is back'"}}}],
 "connections": [{"from": "scanned", "to": "mail"}]}`

// propose submits operations, and returns the id of the validated proposal.
func propose(c client, definitionID, operations string) string {
	c.t.Helper()
	receipt := c.Invoke("workflows.proposeUpdate", `{"definitionId":%q,"rationale":"Asked for.","operations":%s}`, definitionID, operations).Item()
	if receipt.Get("status").Str() != "Validated" {
		c.t.Fatalf("got %s", receipt.JSON())
	}
	return receipt.Get("id").Str()
}

func rename(c client, definitionID, name string) string {
	c.t.Helper()
	return propose(c, definitionID, `[{"op":"setProperty","name":"name","value":"`+name+`"}]`)
}

func approve(c client, id string) string {
	c.t.Helper()
	c.Post("/ai/proposals/"+id+"/approve", nil).OK()
	return id
}

func apply(c client, id string) reply { c.t.Helper(); return c.Post("/ai/proposals/"+id+"/apply", nil) }

func statusOf(c client, id string) string {
	c.t.Helper()
	return c.Get("/ai/proposals/" + id).OK().Get("status").Str()
}

func workflowFile(h *host, name string) string {
	return string(testenv.ReadFile(h.t, h.Path("acme", "workflows", name+".json")))
}

const (
	scriptlessToken = "scriptless-7e4b9a2c60"
	scriptlessAuth  = `auth: {tokens: [{token: ` + scriptlessToken + `, actor: scriptless, tenant: acme,
  permissions: ["ai:proposals:apply", "read:workflow-definitions", "write:workflow-definitions"]}]}`
)

func TestProposalsOnAFolder(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals, scriptlessAuth}})

	t.Run("an edit keeps hidden values, and a revert restores the rest", func(t *testing.T) {
		admin, before := h.As(adminToken).In(t), workflowFile(h, "order-intake-v3")
		id := approve(admin, propose(admin, "order-intake", `[{"op":"renameActivity","activityId":"charge-card","newId":"pay"},
			{"op":"setInput","activityId":"pay","input":"url","value":"https://other.example.com/pay"}]`))
		applied := apply(admin, id)
		contains(t, string(applied.OK().Get("warnings").JSON()), "other.example.com")
		lacks(t, applied.Body, sampletest.Secrets...)
		contains(t, workflowFile(h, "order-intake-v3"), sampletest.Secrets[0], "other.example.com", `"pay"`)

		apply(admin, approve(admin, admin.Post("/ai/proposals/"+id+"/revert", nil).OK().Get("id").Str())).OK()
		was, err := jsontree.Parse([]byte(before))
		must(t, err)
		if is, err := jsontree.Parse([]byte(workflowFile(h, "order-intake-v3"))); err != nil || !is.Equal(was) {
			t.Errorf("the revert left %s, %v", is.JSON(), err)
		}
		admin.Post("/ai/proposals/"+id+"/revert", nil).Fails(http.StatusConflict, sdk.StaleBaseline)
	})

	t.Run("a removed secret cannot be reverted", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		id := approve(admin, propose(admin, "order-intake", `[{"op":"clearInput","activityId":"charge-card","input":"authorization"}]`))
		apply(admin, id).OK()
		if status := admin.Post("/ai/proposals/"+id+"/revert", nil).OK().Get("status").Str(); status != "Blocked" {
			t.Errorf("the revert is %s", status)
		}
	})

	t.Run("a published version is left alone", func(t *testing.T) {
		admin, before := h.As(adminToken).In(t), workflowFile(h, "print-label")
		id := approve(admin, rename(admin, "print-label", "Labels"))
		applied := apply(admin, id).OK()
		latest := admin.Invoke("workflows.search", `{"name":"Labels"}`).Item()
		if workflowFile(h, "print-label") != before || latest.Get("isPublished").True() || latest.Get("id").Str() != applied.Get("workflow", "versionId").Str() {
			t.Errorf("got %s", latest.JSON())
		}
		contains(t, string(applied.Get("consumers").JSON()), "ship-order")
	})

	t.Run("a rotated password makes a baseline stale", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		id := approve(admin, rename(admin, "stock-sync", "Stock"))
		rotated := strings.ReplaceAll(workflowFile(h, "stock-sync"), sampletest.Secrets[1], "Rotated-Chainring-42")
		must(t, os.WriteFile(h.Path("acme", "workflows", "stock-sync.json"), []byte(rotated), 0o600))
		apply(admin, id).Fails(http.StatusConflict, sdk.StaleBaseline)
		contains(t, admin.Get("/ai/proposals/"+id).OK().Get("stale", "reason").Str(), "has changed")
	})

	t.Run("of proposals on one baseline, one applies, once", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		ids := []string{approve(admin, rename(admin, "refund-approval", "First")), approve(admin, rename(admin, "refund-approval", "Second"))}
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() { apply(admin, ids[i%2]) })
		}
		wg.Wait()
		applied := 0
		for _, id := range ids {
			applied += len(admin.Get("/ai/audit?type=proposal.applied&proposalId=" + id).Items())
		}
		if first, second := statusOf(admin, ids[0]), statusOf(admin, ids[1]); applied != 1 || first == second {
			t.Errorf("%d writes; the proposals are %s and %s", applied, first, second)
		}
	})

	t.Run("a rejected proposal is closed", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		id := approve(admin, rename(admin, "review-request", "Reviews"))
		rejected := admin.Post("/ai/proposals/"+id+"/reject", `{"reason":"Not now; Password=Spr0cket-Gravel-77"}`)
		contains(t, rejected.OK().Get("rejectionReason").Str(), "Not now", "[REDACTED")
		apply(admin, id).Fails(http.StatusConflict, sdk.Conflict, "Rejected")
		admin.Post("/ai/proposals/"+id+"/approve", nil).Fails(http.StatusConflict, sdk.Conflict)
		find(t, admin.Get("/ai/proposals?status=Rejected").Items(), "id", id)
		h.As(rivalToken).In(t).Get("/ai/proposals/"+id).Fails(http.StatusNotFound, sdk.NotFound)
	})

	t.Run("a failing operation names its index", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		const change = `"definitionId":"review-request","operations":[{"op":"setProperty","name":"name","value":"x"},{"op":"removeActivity","activityId":"none"}]`
		contains(t, admin.Invoke("workflows.validateDraft", "{"+change+"}").Body, `"valid":false`, "$.operations[1]")
		admin.Invoke("workflows.proposeUpdate", `{"rationale":"Asked for.",`+change+"}").Fails(http.StatusUnprocessableEntity, sdk.ValidationFailed, "[1]")
	})

	t.Run("an unclear change is refused", func(t *testing.T) {
		for change, want := range map[string]string{
			`"rationale":"r"`: "what to change", `"rationale":" ","operations":[]`: "rationale", `"rationale":"r","draft":{}`: "baselineRevision",
			`"rationale":"r","draft":{},"baselineRevision":"1","operations":[{}]`: "not both",
		} {
			h.As(adminToken).In(t).Invoke("workflows.proposeUpdate", `{"definitionId":"review-request",`+change+"}").Fails(http.StatusBadRequest, sdk.InvalidArgument, want)
		}
	})

	t.Run("saving C# takes Elsa's permission for it", func(t *testing.T) {
		admin := h.As(adminToken).In(t)
		draft := strings.Replace(mailDraft, `"JavaScript"`, `"CSharp"`, 1)
		id := approve(admin, admin.Invoke("workflows.proposeCreate", `{"draft":%s,"rationale":"Asked for."}`, draft).Item().Get("id").Str())
		apply(h.As(scriptlessToken).In(t), id).Fails(http.StatusForbidden, sdk.Forbidden, "exec:csharp-expressions")
		apply(admin, id).OK()
	})
}

func TestApplyValidatesAgain(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals}})
	admin := h.As(adminToken)
	id := approve(admin, admin.Invoke("workflows.proposeCreate", `{"draft":%s,"rationale":"Asked for."}`, mailDraft).Item().Get("id").Str())
	catalog := strings.ReplaceAll(string(testenv.ReadFile(t, h.Path("acme", "activities.json"))), "Elsa.SendEmail", "Elsa.SendLetter")
	must(t, os.WriteFile(h.Path("acme", "activities.json"), []byte(catalog), 0o600))
	eventually(t, "the catalog is read again", func() bool {
		return admin.Invoke("activities.getDescriptor", `{"typeName":"Elsa.SendLetter"}`).Status == http.StatusOK
	})
	apply(admin, id).Fails(http.StatusUnprocessableEntity, sdk.ValidationFailed, "Elsa.SendEmail")
	if status := statusOf(admin, id); status != "Blocked" {
		t.Errorf("the proposal is %s", status)
	}
}

func TestASecondReviewerAndExpiry(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals, "tenants: {acme: {requireSecondReviewer: true}}"}})
	admin := h.As(adminToken)
	id := rename(admin, "review-request", "Reviews")
	admin.Post("/ai/proposals/"+id+"/approve", nil).Fails(http.StatusForbidden, sdk.Forbidden, "second person")
	apply(admin, approve(h.As(operatorToken), id)).OK()

	h.Reload(enableProposals, "proposals: {ttl: 1us}")
	id = admin.Invoke("workflows.proposeUpdate", `{"definitionId":"review-request","rationale":"Late.","operations":[{"op":"setProperty","name":"name","value":"Late"}]}`).Item().Get("id").Str()
	admin.Post("/ai/proposals/"+id+"/approve", nil).Fails(http.StatusConflict, sdk.Conflict, "Expired")
	find(t, admin.Get("/ai/proposals?status=Expired").Items(), "id", id)
	same(t, "open proposals", len(admin.Get("/ai/proposals?status=Open").Items()), 0)
}
