// Package mcpclient makes external MCP servers into tool families.
//
// Such a server gets a call's redacted arguments and nothing else: no host service, actor or tenant.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
)

// family is one configured server.
type family struct {
	name     string
	config   config.MCPServer
	options  config.PluginOptions
	redactor *redact.Redactor
}

// Families returns the configured servers, for the registry.
func Families(cfg *config.Config) (families []registry.External, err error) {
	if len(cfg.MCPServers) == 0 {
		return nil, nil
	}
	redactor, err := redact.New(redact.Rules{Values: cfg.Secrets()})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.MCPServers)) {
		if registry.IsBuiltIn(name) {
			return nil, fmt.Errorf("mcpServers.%s has the name of a built-in plugin; choose another", name)
		}
		f := &family{name: name, config: cfg.MCPServers[name], options: cfg.Plugins.Options[name], redactor: redactor}
		families = append(families, registry.External{Name: name, Tenants: f.config.Tenants, Start: f.start})
	}
	return families, nil
}

// handshakeVersion is tried first, since some older servers ignore, or die of, the opening request of later ones.
const handshakeVersion = "2025-11-25"

func (f *family) start(ctx context.Context, launcher *launch.Launcher, spec launch.Spec) (*registry.Instance, error) {
	s, err := f.connect(ctx, launcher, spec, handshakeVersion)
	if refusal(err) != nil {
		s, err = f.connect(ctx, launcher, spec, "")
	}
	if err != nil {
		return nil, errors.New(f.explain(err))
	}
	return &registry.Instance{Server: s, Process: s.link.process}, nil
}

func (f *family) connect(ctx context.Context, launcher *launch.Launcher, spec launch.Spec, version string) (s *server, err error) {
	s = &server{family: f, ended: make(chan struct{})}
	if f.config.URL != "" {
		s.link = f.dial()
	} else if s.link, err = f.launch(launcher, spec); err != nil {
		return nil, err
	}
	// Weaver lends no model, person or folder to a server.
	client := mcp.NewClient(&mcp.Implementation{Name: "weaver", Version: sdk.BuildVersion()}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, ProgressNotificationHandler: s.onProgress,
	})
	client.AddSendingMiddleware(neverCache)
	s.session, err = within(ctx, func() (*mcp.ClientSession, error) {
		return client.Connect(ctx, s.link.transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	})
	if err != nil {
		return nil, s.link.abandon(err)
	}
	go func() {
		s.endedBy = s.session.Wait()
		close(s.ended)
	}()
	return s, nil
}

// neverCache keeps a server from hiding a change to its tools behind a long cache time.
func neverCache(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
			list.TTLMs = 0
		}
		return result, err
	}
}

// within returns when ctx ends, even if the SDK is stuck writing to a server that has stopped reading.
// Closing the link then ends the work.
func within[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// The SDK gives its own failures these codes.
var localCodes = []int64{-32003, -32004, -32005}

// refusal returns the server's own answer, if that is what err is.
func refusal(err error) *jsonrpc.Error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && !slices.Contains(localCodes, answer.Code) {
		return answer
	}
	return nil
}

const maxReasonBytes = 500

// explain words a failure for tenants' admins, who may see neither the operator's credentials nor the URL, which can hold one.
func (f *family) explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return sdk.Clip(strings.Join(strings.Fields(f.redactor.Text(err.Error())), " "), maxReasonBytes)
}

// stopGrace is how long a server may take to end by itself.
const stopGrace = time.Second
