package e2e

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

var httpClient = &http.Client{Timeout: patience, Transport: &http.Transport{
	MaxIdleConnsPerHost: 64, TLSClientConfig: &tls.Config{RootCAs: trustedRoots}, ForceAttemptHTTP2: true,
}}

// client calls a host with one token.
type client struct {
	t     testing.TB
	host  *host
	token string
}

// As returns a client that sends the token, or none for "".
func (h *host) As(token string) client { return client{h.t, h, token} }

// In returns the client reporting to a subtest.
func (c client) In(t testing.TB) client { return client{t, c.host, c.token} }

// Request makes a request. A string body is sent as it is, and any other as JSON.
func (c client) Request(method, path string, body any) *http.Request {
	c.t.Helper()
	var data []byte
	if text, ok := body.(string); ok {
		data = []byte(text)
	} else if body != nil {
		data = encode(c.t, body)
	}
	request, err := http.NewRequest(method, c.host.URL+path, bytes.NewReader(data))
	must(c.t, err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

// Try sends a request, and returns a broken connection as an error.
func (c client) Try(request *http.Request) (reply, error) {
	response, err := httpClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	tree, _ := jsontree.Parse(body) // Nil for a reply that is not JSON.
	return reply{t: c.t, Request: request, Status: response.StatusCode, Header: response.Header, Body: string(body), JSON: tree}, err
}

func (c client) Do(method, path string, body any) reply {
	c.t.Helper()
	r, err := c.Try(c.Request(method, path, body))
	must(c.t, err)
	return r
}

func (c client) Get(path string) reply { c.t.Helper(); return c.Do(http.MethodGet, path, nil) }
func (c client) Post(path string, body any) reply {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}
func (c client) Put(path string, body any) reply {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body)
}

// Invoke calls a tool. Its arguments are JSON, with fmt's verbs for values.
func (c client) Invoke(tool, arguments string, values ...any) reply {
	c.t.Helper()
	if len(values) > 0 {
		arguments = fmt.Sprintf(arguments, values...)
	}
	return c.Post("/ai/tools/"+tool+"/invoke", `{"arguments":`+arguments+`}`)
}

// reply is a whole response.
type reply struct {
	t       testing.TB
	Request *http.Request
	Status  int
	Header  http.Header
	Body    string
	JSON    *jsontree.Node
}

func (r reply) String() string {
	return fmt.Sprintf("%s %s: %d %s", r.Request.Method, r.Request.URL.RequestURI(), r.Status, sdk.Clip(r.Body, 3000))
}

// OK requires a 200, and returns the JSON.
func (r reply) OK() *jsontree.Node {
	r.t.Helper()
	if r.Status != http.StatusOK {
		r.t.Fatalf("%v\nwant 200", r)
	}
	return r.JSON
}

// Items requires a 200, and returns the items of a list or a result.
func (r reply) Items() []*jsontree.Node { r.t.Helper(); return r.OK().Get("items").List() }

// Item requires at least one item, and returns the first.
func (r reply) Item() *jsontree.Node {
	r.t.Helper()
	if len(r.Items()) == 0 {
		r.t.Fatalf("%v\nwant an item", r)
	}
	return r.Items()[0]
}

// Fails requires a problem with the status and code, whose detail has the words.
func (r reply) Fails(status int, code sdk.Code, words ...string) {
	r.t.Helper()
	if r.Status != status || r.JSON.Get("code").Str() != string(code) || r.Header.Get("Content-Type") != "application/problem+json" {
		r.t.Fatalf("%v\nwant the problem %d %s", r, status, code)
	}
	contains(r.t, r.JSON.Get("detail").Str(), words...)
}

func encode(t testing.TB, v any) []byte {
	t.Helper()
	data, err := jsontree.Encode(v)
	must(t, err)
	return data
}

// texts returns a value of each node: the node itself, or what the keys lead to.
func texts(nodes []*jsontree.Node, keys ...string) (values []string) {
	for _, node := range nodes {
		values = append(values, node.Get(keys...).Str())
	}
	return values
}

// find returns the node whose key has the value.
func find(t testing.TB, nodes []*jsontree.Node, key, value string) *jsontree.Node {
	t.Helper()
	for _, node := range nodes {
		if node.Get(key).Str() == value {
			return node
		}
	}
	t.Fatalf("no %s is %q among %q", key, value, texts(nodes, key))
	return nil
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, sdk.Clip(text, 3000))
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q must not be in: …%s", part, sdk.Clip(text[max(0, at-200):], 500))
		}
	}
}

// family returns one of the tool families in the capabilities.
func family(c client, name string) *jsontree.Node {
	c.t.Helper()
	return find(c.t, c.Get("/ai/capabilities").OK().Get("grounding").List(), "name", name)
}
