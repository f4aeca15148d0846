// Package mcpserver offers a caller's tools over the Model Context Protocol.
//
// It keeps no session: each request stands alone, with the caller that its own credential gave.
// So nothing can pass from one caller to another, and any of several hosts can answer.
package mcpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// maxBatch bounds the calls that one request of the older protocols starts at once.
const maxBatch = 32

// Server answers MCP's streamable HTTP for all callers.
type Server struct {
	gate *gate.Gate
	log  hclog.Logger
	// whole answers with one JSON body, which is cheaper. streaming can send progress first.
	whole, streaming http.Handler
}

// New returns a server whose tools are those of the gate.
func New(g *gate.Gate, log hclog.Logger) *Server {
	s := &Server{gate: g, log: log}
	server := mcp.NewServer(&mcp.Implementation{Name: "weaver", Title: "Weaver", Version: sdk.BuildVersion()},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	server.AddReceivingMiddleware(s.dispatch)
	handler := func(whole bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: whole,
			MaxRequestBodyBytes: -1, // The body arrives bounded.
			// That guard would refuse a reverse proxy on loopback, and a rebound page has no bearer token anyway.
			DisableLocalhostProtection: true,
		})
	}
	s.whole, s.streaming = handler(true), handler(false)
	return s
}

// visit is one HTTP request's caller, with the choices in its URL.
type visit struct {
	caller    *auth.Caller
	agent     string
	flatNames bool
	// request ends when the client goes away, after which no answer can reach it.
	request context.Context
}

type visitKey struct{}

// Serve answers an authenticated POST whose body has been read. If it returns an error, it has written nothing.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, caller *auth.Caller, body []byte) error {
	query := r.URL.Query()
	names := query.Get("names")
	if names != "" && names != "dotted" && names != "flat" {
		return sdk.Errorf(sdk.InvalidArgument, "names must be dotted or flat.")
	}
	if err := checkBatch(body); err != nil {
		return err
	}
	handler, accept := s.whole, strings.Join(r.Header.Values("Accept"), ",")
	if strings.Contains(accept, "text/event-stream") && (bytes.Contains(body, []byte(`"progressToken"`)) || !strings.Contains(accept, "application/json")) {
		handler = s.streaming
	}
	v := &visit{caller: caller, agent: query.Get("agent"), flatNames: names == "flat", request: r.Context()}
	r = r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
	r.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK insists on both, and the choice between them is made.
	r.Header.Set("Accept", "application/json, text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	handler.ServeHTTP(w, r)
	return nil
}

func checkBatch(body []byte) error {
	var batch []jsontext.Value
	if bytes.HasPrefix(body, []byte("[")) && (jsontree.Decode(body, &batch) != nil || len(batch) > maxBatch) {
		return sdk.Errorf(sdk.InvalidArgument, "A batch must be a JSON array of at most %d messages.", maxBatch)
	}
	return nil
}

// dispatch answers what depends on the caller, and leaves the rest of the protocol to the SDK.
func (s *Server) dispatch(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		// The SDK calls this on a goroutine of its own, where a panic would end the host.
		defer func() {
			if cause := recover(); cause != nil {
				s.log.Error("a request panicked", "method", method, "cause", cause, "stack", string(debug.Stack()))
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "The host failed on this request; its log has the cause."}
			}
		}()
		v := ctx.Value(visitKey{}).(*visit)
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			return s.callTool(ctx, v, request)
		case *mcp.ListToolsRequest:
			return s.listTools(v)
		}
		switch result, err = next(ctx, method, request); greeting := result.(type) {
		case *mcp.InitializeResult:
			if err == nil {
				greeting.Instructions, err = s.instructions(v)
			}
		case *mcp.DiscoverResult:
			if err == nil {
				greeting.Cacheable = uncached
				greeting.Instructions, err = s.instructions(v)
			}
		}
		return result, err
	}
}

// uncached marks an answer that is one caller's, and may differ at the next request.
var uncached = mcp.Cacheable{TTLMs: 0, CacheScope: "private"}

// protocolError is for failures outside a tool call, which a client shows to its user.
func protocolError(code int64, err error) *jsonrpc.Error {
	cause := sdk.AsError(err)
	data, _ := jsontree.Encode(map[string]sdk.Code{"code": cause.Code}) // Strings always encode.
	return &jsonrpc.Error{Code: code, Message: cause.Message, Data: data}
}
