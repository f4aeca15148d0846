package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	defaultListLimit = 100
	maxListLimit     = 1000
)

// readBytes reads a body of bounded size, less its byte order mark and outer white space.
func (s *Server) readBytes(c *gin.Context) ([]byte, error) {
	limit := int64(s.Config.Load().Limits.MaxBodyBytes)
	tooLarge := func() error {
		return sdk.Errorf(sdk.TooLarge, "The request body is over %d bytes. Send less, or have limits.maxBodyBytes raised.", limit)
	}
	if c.Request.ContentLength > limit {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	_, refused := errors.AsType[*sdk.Error](err)
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return nil, tooLarge()
	case refused:
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, sdk.Errorf(requestTimeout,
			"The request body did not arrive within %s. Send it again, or have limits.bodyTimeout raised.", s.Config.Load().Limits.BodyTimeout)
	case err != nil:
		return nil, sdk.Errorf(sdk.InvalidArgument, "The request body did not arrive whole. Send it again.")
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))), nil
}

// readBody decodes a JSON body of bounded size. An empty body leaves v as it is.
func (s *Server) readBody(c *gin.Context, v any) error {
	body, err := s.readBytes(c)
	if err != nil || len(body) == 0 {
		return err
	}
	err = jsontree.Decode(body, v)
	// The decoder's own message may quote a value, which may be a secret.
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return sdk.Errorf(sdk.InvalidArgument, "The request body has the wrong type or form at %q. Times are RFC 3339, such as 2026-03-01T09:00:00Z.",
			"$"+strings.ReplaceAll(string(mismatch.JSONPointer), "/", "."))
	} else if err != nil {
		_, where := jsontree.Parse(body)
		return sdk.Errorf(sdk.InvalidArgument, "The request body is not valid JSON: %v.", where)
	}
	return nil
}

// window reads limit and cursor.
func window(c *gin.Context) (store.Window, error) {
	w := store.Window{Limit: defaultListLimit, Cursor: c.Query("cursor")}
	if text := c.Query("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 1 {
			return w, sdk.Errorf(sdk.InvalidArgument, "limit must be a whole number from 1 to %d.", maxListLimit)
		}
		w.Limit = min(limit, maxListLimit)
	}
	return w, nil
}

// queryTime reads an optional time.
func queryTime(c *gin.Context, name string) (time.Time, error) {
	text := c.Query(name)
	if text == "" {
		return time.Time{}, nil
	}
	// An offset's + arrives as a space unless the client escaped it.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return t, sdk.Errorf(sdk.InvalidArgument, "%s must be an RFC 3339 time, such as 2026-03-01T09:00:00Z.", name)
	}
	return t, nil
}

// byID makes a route of a method that takes the id in the path.
func byID[Reply any](method func(context.Context, *auth.Caller, string) (Reply, error)) route {
	return func(c *gin.Context, caller *auth.Caller) (any, error) {
		return method(c.Request.Context(), caller, c.Param("id"))
	}
}
