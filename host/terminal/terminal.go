// Package terminal chats with a running host from a terminal or a script.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/client"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	// A broken stream is resumed for about half a minute, which covers a host's restart.
	resumeAttempts, resumePause = 60, 500 * time.Millisecond
	cancelTimeout               = 5 * time.Second
)

// Session is one conversation. Answers go to Out and all else to Status, so that Out can be piped.
type Session struct {
	Host        *client.Client
	Out, Status io.Writer
	// Request is sent with the next message. Its attachments go once, since their scope lasts.
	Request chat.Request

	// sequence is that of the last event shown, and midLine says that Out needs a line break.
	sequence int64
	midLine  bool
}

// Converse asks each line of in, until that or ctx ends. A failed turn does not end the conversation, but is the outcome if it was the last.
func (s *Session) Converse(ctx context.Context, in io.Reader, prompt string) (outcome error) {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadString('\n')
			if line != "" {
				lines <- line
			}
			if err != nil {
				return
			}
		}
	}()
	defer func() {
		if id := s.Request.ConversationID; id != "" {
			fmt.Fprintf(s.Status, "\nTo go on later: weaver chat --conversation %s\n", Printable(id))
		}
	}()
	for ctx.Err() == nil {
		fmt.Fprint(s.Status, prompt)
		select {
		case <-ctx.Done():
		case line, more := <-lines:
			if !more {
				return outcome
			}
			if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line == "" {
				continue
			}
			if outcome = s.Ask(ctx, line); outcome != nil {
				fmt.Fprintln(s.Status, "!", outcome)
				outcome = errors.New("the last message got no answer")
			}
		}
	}
	return nil
}

// Ask sends a message and shows its turn. If ctx ends first, it cancels the turn.
func (s *Session) Ask(ctx context.Context, message string) error {
	s.Request.Message, s.sequence = message, 0
	response, err := s.Host.Open(ctx, http.MethodPost, "/ai/chat", s.Request)
	if err != nil {
		return err
	}
	s.Request.Attachments = nil
	end, err := s.read(response)
	for attempt := 0; end == nil && s.sequence > 0 && attempt < resumeAttempts && ctx.Err() == nil; attempt++ {
		time.Sleep(resumePause)
		before := s.sequence
		if response, err = s.Host.Open(ctx, http.MethodGet, s.path(fmt.Sprint("events?lastEventId=", before)), nil); err == nil {
			end, err = s.read(response)
		}
		if errors.Is(err, sdk.NotFound) || errors.Is(err, sdk.Unauthenticated) {
			break
		} else if s.sequence > before {
			attempt = 0
		}
	}
	s.endLine()
	switch {
	case end != nil && end.Code != "":
		return errors.New(Printable(end.Message))
	case end != nil:
		return nil
	case ctx.Err() != nil:
		return s.cancel(context.WithoutCancel(ctx))
	}
	return fmt.Errorf("the connection to the host broke: %w", err)
}

func (s *Session) path(action string) string {
	return "/ai/conversations/" + url.PathEscape(s.Request.ConversationID) + "/" + action
}

func (s *Session) cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	if s.Request.ConversationID != "" {
		if err := s.Host.Do(ctx, http.MethodPost, s.path("cancel"), nil, new(struct{})); err != nil {
			return fmt.Errorf("the turn could not be cancelled: %w", err)
		}
	}
	return errors.New("cancelled")
}

// read shows a stream's events, and returns the turn's ending if it came.
func (s *Session) read(response *http.Response) (*chat.EndData, error) {
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil, err
		}
		data, ok := strings.CutPrefix(line, "data: ")
		if !ok {
			continue
		}
		var e event
		if err := jsontree.Decode([]byte(data), &e); err != nil {
			return nil, err
		}
		s.Request.ConversationID, s.sequence = e.ConversationID, e.Sequence
		if s.show(e); e.Type.EndsTurn() {
			return &chat.EndData{Code: e.Data.Code, Message: e.Data.Message}, nil
		}
	}
}
