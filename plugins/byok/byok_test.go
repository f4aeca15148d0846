package byok

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// The provider's conformance tests run against the built programs. These cover what only its own requests show.

type relay struct{}

func (relay) Text(string) error    { return nil }
func (relay) Step(sdk.Usage) error { return nil }
func (relay) Call(context.Context, sdk.ToolCall) (sdk.ToolResult, error) {
	return sdk.ToolResult{Content: "{}"}, nil
}

// run answers one turn with a handler, and returns the requests as text. URL in settings stands for the server.
func run(t *testing.T, settings string, handler http.HandlerFunc) (requests []string, err error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, fmt.Sprintf("%s %v %s", r.URL.Path, r.Header, body))
		handler(w, r)
	}))
	defer server.Close()
	_, err = Plugin().Provider.Run(t.Context(), &sdk.Turn{
		Model:        sdk.Model{Name: "m", Settings: []byte(strings.ReplaceAll(settings, "URL", server.URL))},
		Instructions: "Help.", Prompt: sdk.Message{Role: sdk.User, Text: "Hi"},
		Tools: []sdk.ModelTool{{Name: "a_b", Schema: []byte(`{"type":"object","properties":{"q":{"type":"string"}},"required":["q"]}`)}},
	}, relay{})
	server.Close()
	return requests, err
}

func TestRequests(t *testing.T) {
	for settings, want := range map[string][]string{
		`{"baseUrl":"URL/v1/chat/completions/","reasoningEffort":"low"}`:    {"/v1/chat/completions ", `"reasoning_effort":"low"`},
		`{"api":"ollama","baseUrl":"URL","maxOutputTokens":77}`:             {"/v1/chat/completions ", "tokens\":77"},
		`{"api":"openai","baseUrl":"URL/v1","apiKey":" own\n"}`:             {"/v1/chat/completions ", "[Bearer own]"},
		`{"api":"azure","baseUrl":"URL/openai/v1","apiKey":"own"}`:          {"/openai/v1/chat/completions ", "Api-Key:[own]"},
		`{"api":"anthropic","baseUrl":"URL/v1/messages","apiKey":"own"}`:    {"/v1/messages ", "X-Api-Key:[own]", `"required":["q"]`, `"max_tokens":8192`},
		`{"api":"anthropic","baseUrl":"URL/v1","reasoningEffort":"medium"}`: {"/v1/messages ", `"effort":"medium"`},
	} {
		for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
			t.Setenv(name, "from-the-environment")
		}
		requests, err := run(t, settings, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		})
		if len(requests) != 1 || err == nil {
			t.Fatalf("%s: a redirect must fail after one request, got %v after %q", settings, err, requests)
		}
		if !strings.HasPrefix(requests[0], want[0]) || strings.Contains(requests[0], "from-the-environment") {
			t.Errorf("%s: want the path %s and no credential of the process in %s", settings, want[0], requests[0])
		}
		for _, part := range want[1:] {
			if !strings.Contains(requests[0], part) {
				t.Errorf("%s: %s is not in %s", settings, part, requests[0])
			}
		}
	}
}

func TestReasoningGoesBackWithToolResults(t *testing.T) {
	replies := [][]string{
		{`{"delta":{"reasoning_content":"I should look."}}`, `{"delta":{"tool_calls":[{"id":"c","function":{"name":"a_b","arguments":"{}"}}]},"finish_reason":"tool_calls"}`},
		{`{"delta":{"content":"Done."},"finish_reason":"stop"}`},
	}
	requests, err := run(t, `{"baseUrl":"URL"}`, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, choice := range replies[0] {
			fmt.Fprintf(w, "data: {\"choices\":[%s]}\n\n", choice)
		}
		replies = replies[1:]
	})
	if err != nil || len(requests) != 2 || !strings.Contains(requests[1], `"reasoning_content":"I should look."`) {
		t.Errorf("got %v after %q", err, requests)
	}
}

func TestParallelCallsStayApart(t *testing.T) {
	piece := func(fields, name, arguments string) string {
		return fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%q}}`, fields, name, arguments)
	}
	const one, two = `{"q":"1"}`, `{"q":"2"}`
	for name, pieces := range map[string][]string{
		"numbered":        {piece(`"index":0,"id":"c",`, "a_b", ""), piece(`"index":0,`, "", one), piece(`"index":1,"id":"d",`, "a_b", two)},
		"one index":       {piece(`"index":0,"id":"c",`, "a_b", one), piece(`"index":0,"id":"d",`, "a_b", ""), piece(`"index":0,`, "", two)},
		"no index nor id": {piece("", "a_b", one) + "," + piece("", "a_b", two)},
		"one id":          {piece(`"index":0,"id":"c",`, "a_b", one), piece(`"index":1,"id":"c",`, "a_b", two)},
		"interleaved": {
			piece(`"index":0,"id":"c",`, "a_b", ""), piece(`"index":1,"id":"d",`, "a_b", two[:4]),
			piece(`"index":0,`, "", one[:4]), piece(`"index":1,`, "", two[4:]), piece(`"index":0,`, "", one[4:]),
		},
		"repeated names": {piece(`"id":"c",`, "a_b", one[:4]), piece(`"id":"c",`, "a_b", one[4:]), piece(`"id":"c",`, "a_b", ""), piece(`"id":"d",`, "a_b", two)},
	} {
		requests, err := run(t, `{"baseUrl":"URL"}`, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for _, calls := range pieces {
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"tool_calls\":[%s]}}]}\n\n", calls)
			}
			pieces = nil
			fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\n")
		})
		if err != nil || len(requests) != 2 {
			t.Fatalf("%s: got %v after %q", name, err, requests)
		}
		sent := requests[1]
		first, second := strings.Index(sent, fmt.Sprintf("%q", one)), strings.Index(sent, fmt.Sprintf("%q", two))
		if strings.Count(sent, `"tool_call_id"`) != 2 || first < 0 || second < first {
			t.Errorf("%s: want two calls, in order and with their own arguments, in %s", name, sent)
		}
	}
}

func TestWithoutReferences(t *testing.T) {
	var schema map[string]any
	err := jsontree.Decode([]byte(`{"type":"object",
		"properties":{"tree":{"$ref":"#/$defs/a~1node","description":"The top."},"$ref":{"type":"string"},"all":{"$ref":"#"}},
		"$defs":{"a/node":{"type":"object","description":"A node.","properties":{"children":{"items":{"$ref":"#/$defs/a~1node"}}}}}}`), &schema)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"properties":{"$ref":{"type":"string"},"all":{},` +
		`"tree":{"description":"The top.","properties":{"children":{"items":{}}},"type":"object"}},"type":"object"}`
	if got, _ := jsontree.Encode(withoutReferences(schema)); string(got) != want {
		t.Errorf("got %s", got)
	}
}
