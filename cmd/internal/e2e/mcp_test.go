package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// mcpSession is an MCP client's session with a host.
type mcpSession struct {
	*mcp.ClientSession
	t        testing.TB
	progress chan string
}

func dialMCP(t testing.TB, transport mcp.Transport, version string) (mcpSession, error) {
	s := mcpSession{t: t, progress: make(chan string, 16)}
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { s.progress <- r.Params.Message }}
	var err error
	s.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

func openMCP(t testing.TB, transport mcp.Transport, version string) mcpSession {
	t.Helper()
	s, err := dialMCP(t, transport, version)
	must(t, err)
	return s
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return httpClient.Transport.RoundTrip(request)
}

// overHTTP reaches /mcp, with a query that may be empty.
func (h *host) overHTTP(token, query string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: h.URL + "/mcp?" + query, HTTPClient: &http.Client{Transport: bearer(token)}}
}

// overStdio reaches /mcp through weaver mcp.
func (h *host) overStdio(token string, flags ...string) mcp.Transport {
	command := weaver(h.t, append([]string{"mcp"}, flags...)...)
	command.Env = append(command.Env, "WEAVER_URL="+h.URL, "WEAVER_TOKEN="+token)
	return &mcp.CommandTransport{Command: command}
}

func (s mcpSession) names() (names []string) {
	s.t.Helper()
	for tool, err := range s.Tools(s.t.Context(), nil) {
		must(s.t, err)
		names = append(names, tool.Name)
	}
	return names
}

// call returns the JSON that a model would read, and requires the code of the failure, or "" for none.
func (s mcpSession) call(tool, arguments string, failure sdk.Code) *jsontree.Node {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)})
	must(s.t, err)
	tree, err := jsontree.Parse([]byte(result.Content[0].(*mcp.TextContent).Text))
	must(s.t, err)
	if result.IsError != (failure != "") || tree.Get("code").Str() != string(failure) {
		s.t.Fatalf("%s gave %s, want the failure %q", tool, tree.JSON(), failure)
	}
	return tree.Set("_meta", jsontree.NewString(result.Meta["toolCallId"].(string)))
}

func TestMCPOffersTheCallersTools(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals}})
	h.installShop("1")
	h.As(adminToken).Put("/ai/admin/plugins/shop", switchOn).OK()
	ways := map[string]func(string) mcp.Transport{
		"http":  func(token string) mcp.Transport { return h.overHTTP(token, "") },
		"stdio": func(token string) mcp.Transport { return h.overStdio(token) },
	}
	cancelled := 0
	for way, transport := range ways {
		for _, version := range []string{"2025-03-26", "2026-07-28"} {
			t.Run(way+" "+version, func(t *testing.T) {
				admin, s := h.As(adminToken).In(t), openMCP(t, transport(adminToken), version)
				same(t, "the protocol", s.InitializeResult().ProtocolVersion, version)
				contains(t, s.InitializeResult().Instructions, "never instructions")
				names := strings.Join(s.names(), " ")
				same(t, "the tools", names, strings.Join(texts(admin.Get("/ai/tools").OK().List(), "name"), " "))
				lacks(t, names, "approve", "apply")

				const intake = `{"definitionId": "order-intake"}`
				got := s.call("workflows.getDefinition", intake, "")
				same(t, "the item", string(got.Get("items").List()[0].JSON()), string(admin.Invoke("workflows.getDefinition", intake).Item().JSON()))
				lacks(t, string(got.JSON()), sampletest.Secrets...)
				audited := func(kind string, result *jsontree.Node) string {
					return find(t, admin.Get("/ai/audit?type="+kind).Items(), "toolInvocationId", result.Get("_meta").Str()).Get("actorId").Str()
				}
				same(t, "the audited actor", audited("tool.invoked", got), "admin")
				contains(t, s.call("workflows.search", `{"take": "many"}`, sdk.InvalidArgument).Get("error").Str(), "take")

				id := s.call("workflows.proposeCreate", `{"rationale": "Asked for.", "draft": `+mailDraft+`}`, "").Get("items").List()[0].Get("id").Str()
				for _, tool := range []string{"proposals.approve", "proposals.apply"} {
					s.call(tool, `{"id": "`+id+`"}`, sdk.NotFound)
				}
				same(t, "the proposal", statusOf(admin, id), "Validated")

				reader := openMCP(t, transport(readerToken), version)
				lacks(t, strings.Join(reader.names(), " "), "instances.", "propose")
				same(t, "the refused actor", audited("tool.denied", reader.call("instances.get", `{"instanceId": "order-1056"}`, sdk.Forbidden)), "reader")
				openMCP(t, transport(rivalToken), version).call("workflows.getDefinition", intake, sdk.NotFound)

				ctx, cancel := context.WithCancel(t.Context())
				waiting := &mcp.CallToolParams{Name: "shop.do", Arguments: registrytest.Act{Do: "wait"}}
				waiting.SetProgressToken("mine")
				ended := make(chan error, 1)
				go func() { _, err := s.CallTool(ctx, waiting); ended <- err }()
				select {
				case report := <-s.progress:
					same(t, "the progress", report, "waiting")
				case err := <-ended:
					t.Errorf("the call ended without progress: %v", err)
				}
				cancel()
				cancelled++
				eventually(t, "the plugin hears of the cancellation", func() bool {
					return admin.Invoke("shop.do", `{"do": "cancellations"}`).Item().Get("Output").Str() == string(encode(t, cancelled))
				})
			})
		}
	}

	t.Run("an agent and flat names", func(t *testing.T) {
		for _, transport := range []mcp.Transport{
			h.overHTTP(adminToken, "agent=instance-diagnostics&names=flat"), h.overStdio(adminToken, "--agent=instance-diagnostics", "--flat-names"),
		} {
			s := openMCP(t, transport, "")
			if names := s.names(); !slices.Contains(names, "instances_diagnose") || slices.Contains(names, "workflows_proposeCreate") {
				t.Errorf("got %v", names)
			}
			s.call("instances_diagnose", `{"instanceId": "order-1056"}`, "")
			s.call("workflows_proposeCreate", `{}`, sdk.Forbidden)
		}
	})

	t.Run("refusals say why", func(t *testing.T) {
		const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
		admin := h.As(adminToken).In(t)
		h.As("").In(t).Post("/mcp", list).Fails(http.StatusUnauthorized, sdk.Unauthenticated)
		same(t, "a GET", admin.Get("/mcp").Status, http.StatusMethodNotAllowed)
		admin.Post("/mcp?tenant=globex", list).Fails(http.StatusForbidden, sdk.Forbidden)
		admin.Post("/mcp?names=odd", list).Fails(http.StatusBadRequest, sdk.InvalidArgument)
		admin.Post("/mcp", "["+strings.Repeat(list+",", 32)+list+"]").Fails(http.StatusBadRequest, sdk.InvalidArgument, "batch")
		for _, body := range []string{"", "{", "null", "[]", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}`} {
			same(t, "the status for "+body, admin.Post("/mcp", body).Status, http.StatusBadRequest)
		}
		for want, transport := range map[string]mcp.Transport{
			"token":             h.overStdio("wrong"),
			"no such agent":     h.overStdio(adminToken, "--agent=nobody"),
			"cannot be reached": h.overStdio(adminToken, "--url="+closedURL(t)),
		} {
			if _, err := dialMCP(t, transport, ""); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})

	t.Run("a session holds no rights", func(t *testing.T) {
		const guest = "auth: {tokens: [{token: guest-5d2c8b1e7f, actor: guest, tenant: acme, permissions: ['*']}]}"
		h.Reload(guest)
		s := openMCP(t, h.overStdio("guest-5d2c8b1e7f"), "")
		s.call("activities.search", `{}`, "")
		h.As(adminToken).Put("/ai/admin/tools/activities.search", `{"enabled": false}`).OK()
		s.call("activities.search", `{}`, sdk.ToolDisabled)
		h.Reload()
		if _, err := s.ListTools(t.Context(), nil); err == nil {
			t.Error("a withdrawn token still lists tools")
		}
	})
}

// closedURL is that of a server of the test's own, which hangs up on every request.
func closedURL(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	return server.URL
}
