package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/host/client"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Bridge relays a local client's messages to a running host, unchanged.
// Each request goes by itself, so the bridge outlasts a restart of the host.
type Bridge struct {
	Host      *client.Client
	Agent     string
	FlatNames bool
	// Log is told of requests that got no answer from the host.
	Log io.Writer

	local mcp.Connection
	// underWay maps a request's id to the function that cancels it.
	underWay sync.Map
}

// Run relays until the client has closed its side and has all its answers, or ctx ends.
func (b *Bridge) Run(ctx context.Context, transport mcp.Transport) (err error) {
	if b.local, err = transport.Connect(ctx); err != nil {
		return err
	}
	defer b.local.Close()
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		message, err := b.local.Read(ctx)
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return fmt.Errorf("standard input must be JSON-RPC messages, one a line: %w", err)
		}
		// The host asks nothing and keeps no session, so only calls and their cancellation matter.
		switch request, ok := message.(*jsonrpc.Request); {
		case !ok:
		case request.IsCall():
			ctx, cancel := context.WithCancel(ctx)
			b.underWay.Store(request.ID, cancel)
			calls.Go(func() {
				defer cancel()
				b.answer(ctx, request)
			})
		case request.Method == "notifications/cancelled":
			b.cancel(request)
		}
	}
}

func (b *Bridge) cancel(notification *jsonrpc.Request) {
	var params mcp.CancelledParams
	if jsontree.Decode(notification.Params, &params) != nil {
		return
	}
	id, _ := jsonrpc.MakeID(params.RequestID) // No request has an invalid id.
	if cancel, ok := b.underWay.Load(id); ok {
		cancel.(context.CancelFunc)()
	}
}

func (b *Bridge) answer(ctx context.Context, request *jsonrpc.Request) {
	response, err := b.ask(ctx, request)
	b.underWay.Delete(request.ID)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		// Leave out what the HTTP client and the SDK have wrapped around the cause.
		failure, fromHost := errors.AsType[*jsonrpc.Error](err)
		if cause, ok := errors.AsType[*url.Error](err); ok {
			failure = protocolError(jsonrpc.CodeInternalError, cause.Err)
		} else if !fromHost {
			failure = protocolError(jsonrpc.CodeInternalError, err)
		}
		fmt.Fprintf(b.Log, "weaver: %s: %s\n", request.Method, failure.Message)
		response = &jsonrpc.Response{ID: request.ID, Error: failure}
	}
	_ = b.local.Write(ctx, response) // A client that has gone also ends Run.
}

// ask sends a request to the host, passes on its progress, and returns its response.
func (b *Bridge) ask(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	query := url.Values{"agent": {b.Agent}}
	if b.FlatNames {
		query.Set("names", "flat")
	}
	transport := mcp.StreamableClientTransport{Endpoint: b.Host.URL("/mcp?" + query.Encode()), HTTPClient: &http.Client{Transport: b.Host}, MaxRetries: -1}
	remote, err := transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	err = remote.Write(ctx, request)
	for err == nil {
		var message jsonrpc.Message
		if message, err = remote.Read(ctx); err != nil {
			break
		}
		if response, ok := message.(*jsonrpc.Response); ok {
			return response, nil
		}
		err = b.local.Write(ctx, message)
	}
	return nil, err
}
