package sdk

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Serve runs the plugin until the host stops it. Nothing may be written to standard output
// before, since that breaks the handshake. Standard error goes to the host's log, redacted.
func Serve(p *Plugin) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.MagicCookieKey,
			MagicCookieValue: pluginv1.MagicCookieValue,
		},
		Plugins:     plugin.PluginSet{pluginv1.PluginKey: &server{plugin: p}},
		TLSProvider: issuedTLS,
		Logger:      hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, JSONFormat: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(pluginv1.MaxMessageBytes),
				grpc.MaxSendMsgSize(pluginv1.MaxMessageBytes),
				// Fixed windows spare a ping per call.
				grpc.StaticStreamWindowSize(pluginv1.WindowBytes),
				grpc.StaticConnWindowSize(pluginv1.WindowBytes),
			)...)
		},
	})
}

type server struct {
	plugin.NetRPCUnsupportedPlugin
	pluginv1.UnimplementedPluginServiceServer
	plugin *Plugin
}

func (s *server) GRPCServer(_ *plugin.GRPCBroker, g *grpc.Server) error {
	pluginv1.RegisterPluginServiceServer(g, s)
	if s.plugin.Provider != nil {
		pluginv1.RegisterProviderServiceServer(g, &providerServer{provider: s.plugin.Provider})
	}
	return nil
}

func (s *server) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, status.Error(codes.Unimplemented, "a plugin is not a client")
}

func (s *server) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.Manifest, error) {
	m, err := s.plugin.Manifest()
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	out := &pluginv1.Manifest{
		Name: m.Name, Version: m.Version, Kind: string(m.Kind), DisplayName: m.DisplayName,
		Description: m.Description, SettingsSchema: m.SettingsSchema, NeedsNetwork: m.NeedsNetwork,
	}
	for _, t := range m.Tools {
		out.Tools = append(out.Tools, &pluginv1.Tool{
			Name: t.Name, DisplayName: t.DisplayName, Description: t.Description, Schema: t.Schema,
			Mutability: string(t.Mutability), DangerLevel: string(t.DangerLevel),
			Permissions: t.Permissions, OptionalPermissions: t.OptionalPermissions,
			TenantBehavior: string(t.TenantBehavior), AuditBehavior: string(t.AuditBehavior), AgentScopes: t.AgentScopes,
		})
	}
	for _, c := range m.ContextProviders {
		out.ContextProviders = append(out.ContextProviders, &pluginv1.ContextProvider{
			Kind: c.Kind, Description: c.Description, Permissions: c.Permissions, OptionalPermissions: c.OptionalPermissions,
		})
	}
	for _, a := range m.Agents {
		out.Agents = append(out.Agents, &pluginv1.Agent{
			Name: a.Name, DisplayName: a.DisplayName, Description: a.Description, Instructions: a.Instructions, Tools: a.Tools,
		})
	}
	return out, nil
}

func (s *server) Call(stream pluginv1.PluginService_CallServer) error {
	for {
		first, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.answer(stream, first.GetStart())
		}
		if err != nil {
			return err
		}
	}
}

// answer runs one call, whose context and host end with it.
func (s *server) answer(stream pluginv1.PluginService_CallServer, start *pluginv1.Start) error {
	request := Request{
		ID: start.GetCallId(), Tool: start.GetTool(), Actor: start.GetActor(), Settings: start.GetSettings(),
		CatalogRevision: start.GetCatalogRevision(),
		Limits:          Limits{MaxItems: int(start.GetMaxItems()), MaxBytes: int(start.GetMaxBytes())},
	}
	if request.Tool != "" {
		request.Arguments = start.GetInput()
	} else if err := jsontree.Decode(start.GetInput(), &request.Attachment); err != nil {
		return status.Errorf(codes.InvalidArgument, "the call names no tool and no attachment: %v", err)
	}

	host := &remoteHost{stream: stream}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	result, err := s.plugin.Handle(ctx, request, host)
	host.end()
	if err != nil {
		failure := AsError(err)
		return stream.Send(&pluginv1.PluginMessage{KeepsStream: true, Message: &pluginv1.PluginMessage_Failure{
			Failure: &pluginv1.Failure{Code: string(failure.Code), Message: wireText(failure.Message)},
		}})
	}
	return stream.Send(&pluginv1.PluginMessage{KeepsStream: true, Message: &pluginv1.PluginMessage_Result{Result: resultToWire(result)}})
}

func resultToWire(r *RawResult) *pluginv1.Result {
	out := &pluginv1.Result{
		Summary: wireText(r.Summary), Total: int64(r.Total), TotalIsLowerBound: r.TotalIsLowerBound,
		Truncated: r.Truncated, Cursor: r.Cursor,
	}
	for _, item := range r.Items {
		out.Items = append(out.Items, item)
	}
	for _, warning := range r.Warnings {
		out.Warnings = append(out.Warnings, wireText(warning))
	}
	for _, e := range r.Evidence {
		out.Evidence = append(out.Evidence, &pluginv1.Evidence{Kind: e.Kind, ReferenceId: e.ReferenceID, ActivityId: e.ActivityID, Note: wireText(e.Note)})
	}
	return out
}

// wireText mends text that was cut inside a character, which protobuf would refuse.
func wireText(s string) string { return strings.ToValidUTF8(s, "") }
