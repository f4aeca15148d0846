package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// byok is configuration that chats with a scripted model through that provider.
func byok(model *modeltest.Server) string {
	return "model: {provider: byok, name: scripted, settings: " + model.Settings(modeltest.OpenAI) + "}"
}

// message is the body of POST /ai/chat.
type message struct {
	ConversationID string           `json:"conversationId,omitzero"`
	Message        string           `json:"message"`
	Agent          string           `json:"agent,omitzero"`
	Attachments    []sdk.Attachment `json:"attachments,omitempty"`
}

// event is one message of a stream.
type event struct {
	Type           string         `json:"type"`
	ConversationID string         `json:"conversationId"`
	Sequence       int            `json:"sequence"`
	Timestamp      time.Time      `json:"timestamp"`
	Data           *jsontree.Node `json:"data"`
}

func (e event) String() string {
	return fmt.Sprintf("%d %s %s\n", e.Sequence, e.Type, e.Data.JSON())
}

func (e event) endsTurn() bool {
	return e.Type == "conversation.completed" || e.Type == "conversation.error"
}

// stream is an open reply of server-sent events. Reading it checks what Elsa Studio relies on.
type stream struct {
	t      testing.TB
	body   io.ReadCloser
	lines  *bufio.Reader
	events []event
	// heartbeats counts comments.
	heartbeats int
}

// Chat sends a message and reads the whole turn.
func (c client) Chat(m message) *stream { c.t.Helper(); return c.Send(m).Turn() }

// Send sends a message and returns its open stream.
func (c client) Send(m message) *stream {
	c.t.Helper()
	return c.Open(c.Request(http.MethodPost, "/ai/chat", m))
}

// Events opens a conversation's events after a sequence, or with -1 without Last-Event-ID.
func (c client) Events(id string, after int) *stream {
	c.t.Helper()
	request := c.Request(http.MethodGet, "/ai/conversations/"+id+"/events", nil)
	if after >= 0 {
		request.Header.Set("Last-Event-ID", strconv.Itoa(after))
	}
	return c.Open(request)
}

func (c client) Open(request *http.Request) *stream {
	c.t.Helper()
	response, err := httpClient.Do(request) //nolint:bodyclose // The cleanup closes it.
	must(c.t, err)
	s := &stream{t: c.t, body: response.Body, lines: bufio.NewReader(response.Body)}
	c.t.Cleanup(s.Drop)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		body, _ := io.ReadAll(response.Body)
		c.t.Fatalf("%s: %d %s\nwant a stream", request.URL.Path, response.StatusCode, body)
	}
	return s
}

// Drop breaks the connection.
func (s *stream) Drop() { s.body.Close() }

// read takes one event or heartbeat, and returns io.EOF at the stream's end.
func (s *stream) read() error {
	fields := map[string]string{}
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			return err
		}
		if line == "\n" {
			break
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		fields[name] = value
	}
	if _, comment := fields[""]; comment {
		s.heartbeats++
		return nil
	}
	var e event
	if err := jsontree.Decode([]byte(fields["data"]), &e); err != nil {
		return err
	}
	if fields["id"] != strconv.Itoa(e.Sequence) || fields["event"] != e.Type || e.ConversationID == "" || e.Timestamp.IsZero() || !e.Data.Is(jsontree.Object) {
		return fmt.Errorf("a malformed event: %q", fields)
	}
	for _, key := range []string{"summary", "content", "message", "status", "kind", "id", "name", "result"} {
		if value := e.Data.Get(key); value != nil && !value.Is(jsontree.String) {
			return fmt.Errorf("%s is not a string in %v", key, e)
		}
	}
	if len(s.events) > 0 && e.Sequence != s.Last().Sequence+1 {
		return fmt.Errorf("%v follows %v", e, s.Last())
	}
	s.events = append(s.events, e)
	return nil
}

// drain reads to the end. It can be used off the test's goroutine.
func (s *stream) drain() (err error) {
	for err == nil {
		err = s.read()
	}
	if err == io.EOF { //nolint:errorlint // An unexpected EOF is a failure.
		return nil
	}
	return err
}

// All reads to the end.
func (s *stream) All() *stream { s.t.Helper(); must(s.t, s.drain()); return s }

// Turn reads to the end, which must be the only ending of a turn.
func (s *stream) Turn() *stream {
	s.t.Helper()
	if s.All(); len(s.events) == 0 || slices.IndexFunc(s.events, event.endsTurn) != len(s.events)-1 {
		s.t.Fatalf("the stream does not end with the one ending of a turn:\n%v", s)
	}
	return s
}

// Until reads up to and including the next event of a type.
func (s *stream) Until(kind string) *stream {
	s.t.Helper()
	for seen := len(s.events); len(s.events) == seen || s.Last().Type != kind; {
		if err := s.read(); err != nil {
			s.t.Fatalf("%v before %s, after:\n%v", err, kind, s)
		}
	}
	return s
}

func (s *stream) String() string { return fmt.Sprint(s.events) }

// ID is the conversation's.
func (s *stream) ID() string { return s.events[0].ConversationID }

func (s *stream) Last() event { return s.events[len(s.events)-1] }

// Data returns the data of the events of a type.
func (s *stream) Data(kind string) (data []*jsontree.Node) {
	for _, e := range s.events {
		if e.Type == kind {
			data = append(data, e.Data)
		}
	}
	return data
}

// Text joins the deltas.
func (s *stream) Text() string { return strings.Join(texts(s.Data("assistant.delta"), "content"), "") }

// Types returns the types of the events, with a run of one type as one.
func (s *stream) Types() string {
	var types []string
	for _, e := range s.events {
		types = append(types, e.Type)
	}
	return strings.Join(slices.Compact(types), " ")
}

// Answered requires a completed turn with exactly this text.
func (s *stream) Answered(text string) *stream {
	s.t.Helper()
	if s.Last().Type != "conversation.completed" || s.Text() != text {
		s.t.Fatalf("want the answer %q, got:\n%v", text, s)
	}
	return s
}

// Failed requires a turn that ended in an error with the code, whose message has the words.
func (s *stream) Failed(code sdk.Code, words ...string) *stream {
	s.t.Helper()
	if s.Last().Type != "conversation.error" || s.Last().Data.Get("code").Str() != string(code) {
		s.t.Fatalf("want the error %s, got:\n%v", code, s)
	}
	contains(s.t, s.Last().Data.Get("message").Str(), words...)
	return s
}

// Results requires tool results that ended as given, in any order: a status, or for a failure its code.
func (s *stream) Results(want ...string) *stream {
	s.t.Helper()
	var got []string
	for _, result := range s.Data("tool.result") {
		if code := result.Get("code").Str(); code != "" {
			got = append(got, code)
		} else {
			got = append(got, result.Get("status").Str())
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || len(s.Data("tool.started")) != len(got) {
		s.t.Fatalf("want the results %q, got %q in:\n%s", want, got, sdk.Clip(s.String(), 6000))
	}
	return s
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
