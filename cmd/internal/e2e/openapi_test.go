package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// contract is a host's OpenAPI document.
type contract struct {
	document *jsontree.Node
	// resolved holds the schemas that have been used.
	resolved map[*jsontree.Node]*jsonschema.Resolved
	// answered holds the operations that have given a reply other than their default.
	answered map[*jsontree.Node]bool
}

var pathVariable = regexp.MustCompile(`\\\{\w+\\\}`)

func (c *contract) operation(request *http.Request) *jsontree.Node {
	for _, path := range c.document.Get("paths").Members {
		if regexp.MustCompile("^" + pathVariable.ReplaceAllString(regexp.QuoteMeta(path.Key), "[^/]+") + "$").MatchString(request.URL.Path) {
			return path.Value.Get(strings.ToLower(request.Method))
		}
	}
	return nil
}

// check says how an exchange departs from the document.
func (c *contract) check(r reply) error {
	op := c.operation(r.Request)
	if op == nil {
		return fmt.Errorf("%s %s is not documented", r.Request.Method, r.Request.URL.Path)
	}
	response := op.Get("responses", strconv.Itoa(r.Status))
	if response != nil {
		c.answered[op] = true
	} else if response = op.Get("responses", "default"); r.Status < http.StatusBadRequest {
		return fmt.Errorf("the status %d is not documented", r.Status)
	}
	if r.Status < http.StatusBadRequest {
		if err := c.checkRequest(op, r.Request); err != nil {
			return err
		}
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch content := response.Get("content"); {
	case content == nil && r.Body == "", content.Get("*/*") != nil:
		return nil
	case content.Get(mediaType) == nil:
		return fmt.Errorf("the media type %q is not documented", mediaType)
	case strings.HasSuffix(mediaType, "json"):
		return c.validate(content.Get(mediaType, "schema"), r.Body)
	case mediaType == "text/event-stream":
		for line := range strings.Lines(r.Body) {
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				if err := c.validate(content.Get(mediaType, "schema"), data); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkRequest requires that the document allows what the host accepted.
func (c *contract) checkRequest(op *jsontree.Node, request *http.Request) error {
	if request.Header.Get("Authorization") == "" && len(op.Get("security").List()) > 0 {
		return fmt.Errorf("%s is open, and documented as needing a token", request.URL.Path)
	}
	for name, value := range request.URL.Query() {
		i := slices.Index(texts(op.Get("parameters").List(), "name"), name)
		if i < 0 {
			return fmt.Errorf("the parameter %s is not documented", name)
		}
		if values := op.Get("parameters").List()[i].Get("schema", "enum"); values != nil && !slices.Contains(texts(values.List()), value[0]) {
			return fmt.Errorf("%s=%s is not documented", name, value[0])
		}
	}
	if request.ContentLength == 0 {
		return nil
	}
	schema := op.Get("requestBody", "content", "application/json", "schema")
	if schema == nil {
		return fmt.Errorf("the body of %s is not documented", request.URL.Path)
	}
	sent, _ := request.GetBody() // It is in memory.
	body, _ := io.ReadAll(sent)
	return c.validate(schema, string(body))
}

func (c *contract) validate(schema *jsontree.Node, text string) error {
	if c.resolved[schema] == nil {
		whole := fmt.Sprintf(`{"allOf":[%s],"$defs":%s}`, schema.JSON(), c.document.Get("components", "schemas").JSON())
		var root jsonschema.Schema
		err := json.Unmarshal([]byte(strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/")), &root)
		if err == nil {
			c.resolved[schema], err = root.Resolve(nil)
		}
		if err != nil {
			return err
		}
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return c.resolved[schema].Validate(value)
}

func TestRepliesMatchTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	h, admin, model := chatHost(t, source, elsaSignIn, enableProposals)
	anyone, operator := h.As(""), h.As(operatorToken)
	synced(admin)
	c := &contract{anyone.Get("/openapi.json").OK(), map[*jsontree.Node]*jsonschema.Resolved{}, map[*jsontree.Node]bool{}}
	expect := func(status int, r reply) reply {
		t.Helper()
		if err := c.check(r); err != nil || r.Status != status {
			t.Errorf("%v\nwant %d as documented: %v", r, status, err)
		}
		return r
	}
	ok := func(r reply) reply { t.Helper(); return expect(http.StatusOK, r) }

	// Without a token, each operation refuses unless it is documented as open, and the open ones with no body answer.
	for _, path := range c.document.Get("paths").Members {
		for _, op := range path.Value.Members {
			r := anyone.Do(strings.ToUpper(op.Key), strings.NewReplacer("{", "", "}", "").Replace(path.Key), nil)
			if len(op.Value.Get("security").List()) > 0 {
				expect(http.StatusUnauthorized, r)
			} else if op.Value.Get("requestBody") == nil {
				ok(r)
			}
		}
	}
	elsa.SetUser(author, "Tandem-Saddle-19")
	ok(anyone.Post("/ai/signin", `{"username":"author","password":"Tandem-Saddle-19"}`))
	for _, path := range []string{"/ai/me", "/ai/me?tenant=globex", "/metrics", "/ai/capabilities", "/ai/tools?agent=workflow-author", "/ai/admin/plugins"} {
		ok(operator.Get(path))
	}
	ok(admin.Put("/ai/admin/plugins/workflows", `{"enabled":true}`))
	ok(admin.Put("/ai/admin/tools/workflows.compare", `{"enabled":false}`))

	ok(admin.Invoke("instances.search", `{"take":1}`))
	ok(admin.Post("/ai/tools/incidents.trends/invoke", `{"attachments":[{"kind":"TimeRange","referenceId":"24h"}]}`))
	expect(http.StatusBadRequest, admin.Invoke("workflows.search", `{"misspelt":1}`))
	expect(http.StatusForbidden, admin.Invoke("workflows.compare", `{}`))
	ok(admin.Post("/mcp?names=flat", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	expect(http.StatusAccepted, admin.Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	expect(http.StatusBadRequest, admin.Post("/mcp", `{`))
	expect(http.StatusUnsupportedMediaType, admin.Post("/mcp", nil))
	expect(http.StatusMethodNotAllowed, admin.Get("/mcp"))

	model.Script(modeltest.Call("no.such", `{}`), proposeMail(), modeltest.Say("Done."))
	turn := ok(admin.Post("/ai/chat", message{Message: "Mail orders.", Attachments: []sdk.Attachment{{Kind: sdk.AttachInstance, ReferenceID: "sync-306"}}}))
	contains(t, turn.Body, "tool.result", "proposal.created", "assistant.delta", "conversation.completed")
	id := ok(admin.Get("/ai/conversations?limit=5")).Item().Get("id").Str()
	conversation := "/ai/conversations/" + id
	created := ok(admin.Get("/ai/proposals?status=Open&conversationId=" + id)).Item().Get("id").Str()
	ok(admin.Post("/ai/proposals/"+created+"/reject", `{"reason":"Not now."}`))
	model.Script(modeltest.Say())
	contains(t, ok(admin.Post("/ai/chat", message{ConversationID: id, Message: "Why?"})).Body, "conversation.error")
	contains(t, ok(admin.Get(conversation+"/events?lastEventId=0")).Body, "proposal.updated")
	contains(t, ok(admin.Get(conversation)).Body, `"error"`, "instanceIds")
	ok(admin.Post(conversation+"/cancel", nil))
	expect(http.StatusNoContent, admin.Do(http.MethodDelete, conversation, nil))
	expect(http.StatusNotFound, admin.Get(conversation))

	late := "/ai/proposals/" + rename(admin, "order-intake", "Late")
	change := "/ai/proposals/" + propose(admin, "order-intake",
		`[{"op":"addActivity","activity":{"id":"cc","type":"Elsa.SendEmail","inputs":{"to":["a@example.com"],"subject":"s","body":"b"}}},
		  {"op":"connect","from":"announce-order","to":"cc"}]`)
	expect(http.StatusConflict, admin.Post(change+"/apply", nil))
	for _, action := range []string{"/approve", "/apply", "/revert"} {
		ok(admin.Post(change+action, nil))
	}
	contains(t, ok(admin.Get(late)).Body, `"stale"`)
	admin.Invoke("workflows.proposeCreate", `{"rationale":"Wrong.","draft":%s}`, strings.Replace(mailDraft, "Elsa.SendEmail", "Elsa.SendEmil", 1)).OK()
	contains(t, ok(admin.Get("/ai/proposals")).Body, `"Blocked"`, `"suggestion"`)
	contains(t, ok(admin.Get("/ai/audit?limit=20&from="+url.QueryEscape("2020-01-01T00:00:00Z"))).Body, `"cursor"`)

	for _, path := range c.document.Get("paths").Members {
		for _, op := range path.Value.Members {
			if !c.answered[op.Value] {
				t.Errorf("no reply of %s %s was checked; add a request to this test", op.Key, path.Key)
			}
		}
	}

	t.Run("what is not documented fails", func(t *testing.T) {
		for _, test := range []struct{ path, old, new string }{
			{late, `"id":`, `"extra":1,"id":`},
			{late, `"addedActivityIds":`, `"extra":1,"addedActivityIds":`},
			{late, `"status":"Validated"`, `"status":"Pending"`},
			{late, `"createdBy":"admin",`, ``},
			{late, `"risks":[]`, `"risks":null`},
			{"/ai/proposals/none", `"code":`, `"extra":1,"code":`},
			{"/ai/nowhere", "", ""},
			{"/ai/me?extra=1", "", ""},
		} {
			r := admin.In(t).Get(test.path)
			if r.Body = strings.Replace(r.Body, test.old, test.new, 1); c.check(r) == nil {
				t.Errorf("%s passed with %s for %s", test.path, test.new, test.old)
			}
		}
		if turn.Body = strings.Replace(turn.Body, `"turnId":`, `"extra":1,"turnId":`, 1); c.check(turn) == nil {
			t.Error("an event passed with a field too many")
		}
	})
}
