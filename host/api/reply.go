package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/mcpclient"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	methodNotAllowed sdk.Code = "method-not-allowed"
	requestTimeout   sdk.Code = "request-timeout"
)

// writeTimeout drops a client that has stopped reading. A stream can resume.
const writeTimeout = 30 * time.Second

// statuses is the one place where a code becomes an HTTP status. A code that a plugin made up is a 500.
var statuses = map[sdk.Code]int{
	sdk.InvalidArgument:       http.StatusBadRequest,
	sdk.UnsupportedAttachment: http.StatusBadRequest,
	sdk.Unauthenticated:       http.StatusUnauthorized,
	sdk.Forbidden:             http.StatusForbidden,
	sdk.OutOfScope:            http.StatusForbidden,
	sdk.ToolDisabled:          http.StatusForbidden,
	sdk.NotFound:              http.StatusNotFound,
	methodNotAllowed:          http.StatusMethodNotAllowed,
	requestTimeout:            http.StatusRequestTimeout,
	sdk.Conflict:              http.StatusConflict,
	sdk.StaleBaseline:         http.StatusConflict,
	sdk.TooLarge:              http.StatusRequestEntityTooLarge,
	sdk.ValidationFailed:      http.StatusUnprocessableEntity,
	mcpclient.ToolFailed:      http.StatusUnprocessableEntity,
	sdk.RateLimited:           http.StatusTooManyRequests,
	sdk.ProviderUnavailable:   http.StatusServiceUnavailable,
	sdk.PluginUnavailable:     http.StatusServiceUnavailable,
	sdk.SourceUnavailable:     http.StatusServiceUnavailable,
	sdk.StoreUnavailable:      http.StatusServiceUnavailable,
	sdk.Cancelled:             http.StatusServiceUnavailable,
	sdk.DeadlineExceeded:      http.StatusGatewayTimeout,
}

// problem is an error in the form of RFC 9457.
type problem struct {
	Title  string   `json:"title"`
	Status int      `json:"status"`
	Code   sdk.Code `json:"code"`
	Detail string   `json:"detail"`
}

func (s *Server) fail(c *gin.Context, err error) {
	c.Abort()
	if !c.Writer.Written() {
		s.writeProblem(c.Writer, err)
	}
}

func (s *Server) writeProblem(w http.ResponseWriter, err error) {
	cause := sdk.AsError(err)
	status, known := statuses[cause.Code]
	switch {
	case !known:
		status = http.StatusInternalServerError
		s.Log.Error("a request failed", "error", err, "trace_id", w.Header().Get(traceHeader))
	case status == http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	s.write(w, status, "application/problem+json", problem{http.StatusText(status), status, cause.Code, cause.Message})
}

func (s *Server) send(c *gin.Context, status int, reply any) {
	s.write(c.Writer, status, "application/json", reply)
}

func (s *Server) write(w http.ResponseWriter, status int, contentType string, reply any) {
	body, err := jsontree.Encode(reply)
	if err != nil {
		s.writeProblem(w, err)
		return
	}
	writeBody(w, status, contentType, body)
}

func writeBody(w http.ResponseWriter, status int, contentType string, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(size))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // It fails only on a closed connection.
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // A client that has left needs no answer.
	}
}
