package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func (s *Server) chatRoutes(ai *gin.RouterGroup) {
	ai.POST("/chat", s.signedIn(s.sendMessage))
	ai.GET("/conversations", s.signedIn(s.listConversations))
	ai.GET("/conversations/:id", s.signedIn(byID(s.Chat.Get)))
	ai.GET("/conversations/:id/events", s.signedIn(s.conversationEvents))
	ai.POST("/conversations/:id/cancel", s.signedIn(byID(s.Chat.Cancel)))
	ai.DELETE("/conversations/:id", s.signedIn(s.deleteConversation))
}

func (s *Server) sendMessage(c *gin.Context, caller *auth.Caller) (any, error) {
	var request chat.Request
	if err := s.readBody(c, &request); err != nil {
		return nil, err
	}
	after, err := lastEventID(c)
	if err != nil {
		return nil, err
	}
	stream, err := s.Chat.Send(c.Request.Context(), caller, request, after)
	if err == nil {
		serveStream(c, stream)
	}
	return nil, err
}

func (s *Server) conversationEvents(c *gin.Context, caller *auth.Caller) (any, error) {
	after, err := lastEventID(c)
	if err != nil {
		return nil, err
	}
	stream, err := s.Chat.Events(c.Request.Context(), caller, c.Param("id"), after)
	if err == nil {
		serveStream(c, stream)
	}
	return nil, err
}

func (s *Server) listConversations(c *gin.Context, caller *auth.Caller) (any, error) {
	w, err := window(c)
	if err != nil {
		return nil, err
	}
	return s.Chat.List(c.Request.Context(), caller, w)
}

func (s *Server) deleteConversation(c *gin.Context, caller *auth.Caller) (any, error) {
	err := s.Chat.Delete(c.Request.Context(), caller, c.Param("id"))
	if err == nil {
		c.Status(http.StatusNoContent)
	}
	return nil, err
}

// lastEventID reads the header, or the parameter for clients that cannot set one. It returns nil without either.
func lastEventID(c *gin.Context) (*int64, error) {
	text := strings.TrimSpace(cmp.Or(c.GetHeader("Last-Event-ID"), c.Query("lastEventId")))
	if text == "" {
		return nil, nil
	}
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 {
		return nil, sdk.Errorf(sdk.InvalidArgument, "Last-Event-ID must be the id of the last event that you received.")
	}
	return &id, nil
}

// serveStream writes server-sent events. A stream that breaks has no one left to tell why.
func serveStream(c *gin.Context, stream *chat.Stream) {
	becomeStream(c)
	header := c.Writer.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Accel-Buffering", "no")
	c.Writer.Flush()

	control := http.NewResponseController(c.Writer)
	var frames []byte
	_ = stream.Follow(c.Request.Context(), func(events []chat.Event) error {
		if frames = frames[:0]; len(events) == 0 {
			frames = append(frames, ": heartbeat\n\n"...)
		}
		for _, event := range events {
			data, err := jsontree.Encode(event)
			if err != nil {
				return err
			}
			frames = fmt.Appendf(frames, "id: %d\nevent: %s\ndata: %s\n\n", event.Sequence, event.Type, data)
		}
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // The connection is gone, as the next write shows.
		if _, err := c.Writer.Write(frames); err != nil {
			return err
		}
		// Gin's own Flush hides a failure.
		if inner, ok := c.Writer.(interface{ Unwrap() http.ResponseWriter }); ok {
			return http.NewResponseController(inner.Unwrap()).Flush()
		}
		return control.Flush()
	})
}
