package elsatest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// AnyRoute matches every request.
const AnyRoute = ""

// Interceptor stands between a request and the server, which next is.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

type interception struct {
	route string
	run   Interceptor
}

type faults struct {
	mu            sync.Mutex
	counts        map[string]int
	interceptions []*interception
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	_, pattern := s.mux.Handler(r)
	route := strings.Replace(pattern, BasePath, "", 1)
	var handler http.Handler = s.mux
	if len(r.URL.RawQuery) > maxQueryBytes {
		handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestURITooLong) })
	}
	s.faults.mu.Lock()
	s.faults.counts[AnyRoute]++
	if route != AnyRoute {
		s.faults.counts[route]++
	}
	for _, i := range s.faults.interceptions {
		if next := handler; i.route == AnyRoute || i.route == route {
			handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { i.run(w, r, next) })
		}
	}
	s.faults.mu.Unlock()
	handler.ServeHTTP(w, r)
}

// Requests counts the requests so far to a route such as "GET /workflow-instances/{id}", or to [AnyRoute].
func (s *Server) Requests(route string) int {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	return s.faults.counts[route]
}

// Intercept passes the requests to a route through run, until restore is called.
func (s *Server) Intercept(route string, run Interceptor) (restore func()) {
	added := &interception{route, run}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.interceptions = append(s.faults.interceptions, added)
	return func() {
		s.faults.mu.Lock()
		defer s.faults.mu.Unlock()
		s.faults.interceptions = slices.DeleteFunc(s.faults.interceptions, func(i *interception) bool { return i == added })
	}
}

// Down drops the connection of every request.
func (s *Server) Down() (restore func()) {
	return s.Intercept(AnyRoute, func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
}

// Fail answers a route with a status, and does nothing.
func (s *Server) Fail(route string, status int) (restore func()) {
	return s.Intercept(route, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) })
}

// Slow delays a route. A request whose client gives up first has no effect.
func (s *Server) Slow(route string, delay time.Duration) (restore func()) {
	return s.Intercept(route, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		// The server notices a client that has gone only once it has read the body.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		select {
		case <-time.After(delay):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

// LoseReplies carries out a route's requests, and then drops the connection in place of an answer:
// after the delay, or as soon as the client gives up.
func (s *Server) LoseReplies(route string, delay time.Duration) (restore func()) {
	return s.Intercept(route, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
		}
		panic(http.ErrAbortHandler)
	})
}

// SetReadOnly makes the server refuse every write.
func (s *Server) SetReadOnly(readOnly bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readOnly = readOnly
}
