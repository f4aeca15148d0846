package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk"
)

const (
	studioOrigin  = "https://studio.example.com"
	studioFeature = "Elsa.AI.Host.ShellFeatures.AIFeature"
	elsaSignIn    = `auth: {elsa: {signingKey: ` + elsatest.SigningKey + `}, roles: {Author: ["ai:capabilities:view", "ai:tools:view", "ai:chat"]}}`
)

var author = elsatest.Identity{Name: "author", Tenant: "acme", Roles: []string{"Author"}, Permissions: []string{"read:*", sdk.ReadDefinitions}}

// studio keeps a conversation as Elsa Studio's client does: by sequence, where a repeat
// overwrites a line and a gap starts a new one.
type studio struct {
	client
	backend      *url.URL
	conversation string
	sequence     int
	lines        []string
}

func (s *studio) Say(text string) {
	s.t.Helper()
	s.lines = append(s.lines, "user: "+text)
	body := map[string]any{"conversationId": nil, "message": text, "agent": nil, "attachments": []any{}, "providerName": nil}
	if s.conversation != "" {
		body["conversationId"] = s.conversation
	}
	lastDelta := -1
	for _, e := range s.Open(s.Request(http.MethodPost, s.backend.ResolveReference(&url.URL{Path: "ai/chat"}).Path, body)).Turn().events {
		if s.conversation != "" && e.Sequence <= s.sequence {
			s.t.Fatalf("%v would overwrite an earlier line", e)
		}
		s.conversation, s.sequence = e.ConversationID, e.Sequence
		if e.Type == "assistant.delta" {
			if e.Sequence != lastDelta+1 {
				s.lines = append(s.lines, "assistant: ")
			}
			s.lines[len(s.lines)-1] += e.Data.Get("content").Str()
			lastDelta = e.Sequence
		}
	}
}

func TestStudioThroughTheGateway(t *testing.T) {
	t.Parallel()
	for _, version := range elsatest.Versions {
		t.Run(string(version), func(t *testing.T) {
			elsa, _, source := onElsa(t, version, sampletest.Dir(t))
			elsa.SetUser(author, "Tandem-Saddle-19")
			model := modeltest.Start(t)
			h := start(t, setup{Config: []string{source, elsaSignIn, byok(model)}})
			synced(h.As(adminToken))

			token := h.As("").Post("/elsa/api/identity/login", `{"username":"author","password":"Tandem-Saddle-19"}`).OK().Get("accessToken").Str()
			s := studio{client: h.As(token), backend: &url.URL{Path: elsatest.BasePath}}
			features := s.Get("/elsa/api/features/installed")
			find(t, features.Items(), "fullName", studioFeature)
			same(t, "count", features.JSON.Get("count").Int(), len(features.Items()))
			same(t, "feature", s.Get("/elsa/api/features/installed/"+studioFeature).OK().Get("fullName").Str(), studioFeature)
			find(t, s.Get("/elsa/api/workflow-definitions?versionOptions=Latest").Items(), "definitionId", "order-intake")
			same(t, "streaming", s.Get("/elsa/api/ai/capabilities").OK().Get("streaming").True(), true)
			find(t, s.Get("/elsa/api/ai/tools").OK().List(), "name", "workflows.search")

			model.Script(modeltest.Call("workflows.search", `{"query":"order"}`), modeltest.Say("Order ", "intake ", "does."), modeltest.Say("It is ", "published."))
			s.Say("What takes orders?")
			s.Say("Is it live?")
			same(t, "the conversation", strings.Join(s.lines, "|"), "user: What takes orders?|assistant: Order intake does.|user: Is it live?|assistant: It is published.")
		})
	}
}

func TestGateway(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	h := start(t, setup{Config: []string{source, elsaSignIn, "gateway: {origins: [" + studioOrigin + "]}"}})
	token := elsa.Token(author)

	t.Run("Elsa sees the caller's credential and no other", func(t *testing.T) {
		seen := make(chan string, 1)
		defer elsa.Intercept(elsatest.AnyRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Query().Has("probe") {
				seen <- r.Header.Get("Authorization") + r.URL.Query().Get("access_token")
			}
			next.ServeHTTP(w, r)
		})()
		const path = "/elsa/api/features/installed?probe"
		h.As(token).In(t).Get(path).OK()
		same(t, "a person's credential", <-seen, "Bearer "+token)
		for _, own := range []string{"", adminToken} {
			same(t, "status", h.As(own).In(t).Get(path+"&access_token="+own).Status, http.StatusUnauthorized)
			same(t, "credential", <-seen, "")
		}
	})

	t.Run("only Elsa's prefix is passed on", func(t *testing.T) {
		for _, path := range []string{"/workflows/run", "/elsa/../workflows/run", "/elsa/%2e%2e/workflows/run", "/elsa/..%5Cworkflows", "/elsa/api/ai/none"} {
			h.As(token).In(t).Post(path, nil).Fails(http.StatusNotFound, sdk.NotFound)
		}
	})

	t.Run("WebSockets", func(t *testing.T) {
		socket, _, err := websocket.Dial(t.Context(), h.URL+elsatest.HubPath+"?access_token="+token, nil) //nolint:bodyclose // The socket owns it.
		must(t, err)
		defer socket.CloseNow() //nolint:errcheck // The test is over.
		must(t, socket.Write(t.Context(), websocket.MessageText, []byte("ping")))
		_, echo, err := socket.Read(t.Context())
		must(t, err)
		same(t, "echo", string(echo), "ping")
	})

	t.Run("CORS is for listed origins", func(t *testing.T) {
		c := h.As(token).In(t)
		for origin, want := range map[string]string{studioOrigin: studioOrigin, "https://other.example.com": ""} {
			preflight, request := c.Request(http.MethodOptions, "/elsa/ai/chat", nil), c.Request(http.MethodGet, "/elsa/api/features/installed", nil)
			preflight.Header.Set("Access-Control-Request-Method", "POST")
			preflight.Header.Set("Access-Control-Request-Headers", "authorization,content-type")
			for _, request := range []*http.Request{preflight, request} {
				request.Header.Set("Origin", origin)
				answer, err := c.Try(request)
				must(t, err)
				same(t, request.Method+" from "+origin, strings.Join(answer.Header.Values("Access-Control-Allow-Origin"), ","), want)
			}
		}
	})

	t.Run("signing in", func(t *testing.T) {
		elsa.SetUser(author, "Tandem-Saddle-19")
		anyone := h.As("").In(t)
		same(t, "offered", anyone.Get("/ai/signin").OK().Get("elsa").True(), true)
		anyone.Post("/ai/signin", `{"username":"author","password":"wrong"}`).Fails(http.StatusUnauthorized, sdk.Unauthenticated)
		person := h.As(anyone.Post("/ai/signin", `{"username":"author","password":"Tandem-Saddle-19"}`).OK().Get("accessToken").Str()).In(t)
		contains(t, person.Get("/ai/me").Body, `"actor":"author"`, `"tenant":"acme"`, "ai:chat")
		h.As(elsa.RefreshToken(author)).In(t).Get("/ai/me").Fails(http.StatusUnauthorized, sdk.Unauthenticated, "refresh")
		h.As(elsa.Token(elsatest.Identity{Name: "admin", Tenant: "globex"})).In(t).Get("/ai/me").Fails(http.StatusUnauthorized, sdk.Unauthenticated, "vouch")
	})

	t.Run("an outage shows, and ends by itself", func(t *testing.T) {
		admin, restore := h.As(adminToken).In(t), elsa.Down()
		h.As(token).In(t).Get("/elsa/api/features/installed").Fails(http.StatusServiceUnavailable, sdk.SourceUnavailable)
		eventually(t, "capabilities tell of the outage", func() bool { return !family(admin, "workflows").Get("enabled").True() })
		contains(t, string(family(admin, "workflows").JSON()), "unreachable")
		restore()
		eventually(t, "the source is back", func() bool { return family(admin, "workflows").Get("enabled").True() })
	})

	t.Run("each host name has one server", func(t *testing.T) {
		other := elsatest.Start(t, elsatest.Options{Workspace: h.Path("globex")})
		key := other.KeyConfig()
		h.Reload(source, fmt.Sprintf("tenants: {default: {source: {elsa: {url: %q, apiKey: %q}}}}", key.URL, key.APIKey),
			"gateway: {hosts: {acme.example.com: acme, main.example.com: default}}")
		c := h.As(token).In(t)
		// The other server did not issue the token.
		for name, want := range map[string]int{"acme.example.com:443": 200, "MAIN.example.com": 401, "else.example.com": 404} {
			request := c.Request(http.MethodGet, "/elsa/api/workflow-definitions", nil)
			request.Host = name
			answer, err := c.Try(request)
			must(t, err)
			same(t, name, answer.Status, want)
		}
	})
}
