// Package modeltest is a scripted model for tests. It speaks the streaming protocols of
// OpenAI-compatible, Azure and Anthropic servers, and refuses what they would refuse.
//
//	model := modeltest.Start(t)
//	model.Script(modeltest.Call("activities.search", `{"query":"http"}`), modeltest.Say("Use ", "HttpEndpoint."))
//	// Configure Weaver with model.Settings(modeltest.OpenAI), chat, and then read model.Last().
package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// API is a wire protocol, named as in a provider's settings.
type API string

// The protocols.
const (
	OpenAI    API = "openai-compatible"
	Azure     API = "azure"
	Anthropic API = "anthropic"
)

// Key is the only credential that the server accepts.
const Key = "modeltest-4f9c1e7a2b"

// Server is a model that follows a script.
type Server struct {
	URL string

	t    testing.TB
	ids  atomic.Int64
	open atomic.Int64

	mu       sync.Mutex
	script   []Step
	always   Step
	requests []*Request
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(OpenAI))
	mux.Handle("POST /openai/", s.handler(Azure))
	mux.Handle("POST /v1/messages", s.handler(Anthropic))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Settings returns model.settings for either provider, as one line that is both JSON and YAML.
func (s *Server) Settings(api API) string {
	path := map[API]string{OpenAI: "/v1", Azure: "/openai/v1"}[api]
	return fmt.Sprintf(`{"api": %q, "baseUrl": %q, "apiKey": %q}`, api, s.URL+path, Key)
}

// Script answers the next requests with one step each, and forgets earlier steps and requests.
// A request beyond the script fails the test.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.always, s.requests = steps, nil, nil
}

// Always answers every request with the same step, and forgets earlier steps and requests.
func (s *Server) Always(step Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.always, s.requests = nil, step, nil
}

// Requests returns the requests since the last Script or Always.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, which holds all that the model has been told in its turn.
func (s *Server) Last() *Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// Open counts the replies that are under way.
func (s *Server) Open() int { return int(s.open.Load()) }

func (s *Server) handler(api API) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.open.Add(1)
		defer s.open.Add(-1)
		request, err := readRequest(api, r)
		if r.Context().Err() != nil {
			return
		}
		if err != nil {
			s.t.Errorf("a real model would refuse this request: %v", err)
			s.refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		reply := s.next(request)
		if reply.Status != 0 {
			// Real servers quote such details, which must reach no user.
			s.refuse(w, reply.Status, fmt.Sprintf("request to %s%s with key %s failed", s.URL, r.URL.Path, request.key()))
			return
		}
		s.stream(w, r, request, reply)
	}
}

func (s *Server) next(request *Request) Reply {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	step := s.always
	if len(s.script) > 0 {
		step, s.script = s.script[0], s.script[1:]
	}
	s.mu.Unlock()

	switch {
	case request.key() != Key:
		return Fail(http.StatusUnauthorized)
	case step == nil:
		s.t.Errorf("the model's script has no reply to %q", request.Prompt())
		return Fail(http.StatusBadRequest)
	}
	return step.reply(request)
}

func (s *Server) refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "1")
	w.Header().Set("Retry-After-Ms", "10")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "api_error", "message": message}})
}
