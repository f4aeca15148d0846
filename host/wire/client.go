// Package wire is the host's side of the plugin protocol.
package wire

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Endpoint runs a family's tools and context providers.
type Endpoint interface {
	Handle(ctx context.Context, request sdk.Request, host sdk.Host) (*sdk.RawResult, error)
}

// ClientConfig returns the protocol's part of a go-plugin configuration.
// Dispensing pluginv1.PluginKey then gives a [*Client].
func ClientConfig(maxMessageBytes int) *plugin.ClientConfig {
	return &plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.MagicCookieKey,
			MagicCookieValue: pluginv1.MagicCookieValue,
		},
		Plugins:          plugin.PluginSet{pluginv1.PluginKey: &dispenser{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes), grpc.MaxCallSendMsgSize(pluginv1.MaxMessageBytes)),
			grpc.WithStaticStreamWindowSize(pluginv1.WindowBytes),
			grpc.WithStaticConnWindowSize(pluginv1.WindowBytes),
		},
	}
}

type dispenser struct{ plugin.NetRPCUnsupportedPlugin }

func (*dispenser) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error {
	return errors.New("the host is not a plugin")
}

func (*dispenser) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{Conn: conn, idle: make(chan *line, maxIdleLines)}, nil
}

// Client talks to one plugin process.
type Client struct {
	Conn *grpc.ClientConn
	idle chan *line
}

// Describe returns the plugin's manifest, or the reason for refusing it.
func (c *Client) Describe(ctx context.Context) (sdk.Manifest, error) {
	in, err := pluginv1.NewPluginServiceClient(c.Conn).Describe(ctx, &pluginv1.DescribeRequest{})
	if err != nil {
		return sdk.Manifest{}, errors.New(status.Convert(err).Message())
	}
	m := sdk.Manifest{
		Name: in.GetName(), Version: in.GetVersion(), Kind: sdk.Kind(in.GetKind()), DisplayName: in.GetDisplayName(),
		Description: in.GetDescription(), SettingsSchema: in.GetSettingsSchema(), NeedsNetwork: in.GetNeedsNetwork(),
	}
	for _, t := range in.GetTools() {
		m.Tools = append(m.Tools, sdk.ToolSpec{
			Name: t.GetName(), DisplayName: t.GetDisplayName(), Description: t.GetDescription(), Schema: t.GetSchema(),
			Mutability: sdk.Mutability(t.GetMutability()), DangerLevel: sdk.DangerLevel(t.GetDangerLevel()),
			Permissions: t.GetPermissions(), OptionalPermissions: t.GetOptionalPermissions(),
			TenantBehavior: sdk.TenantBehavior(t.GetTenantBehavior()), AuditBehavior: sdk.AuditBehavior(t.GetAuditBehavior()),
			AgentScopes: t.GetAgentScopes(),
		})
	}
	for _, p := range in.GetContextProviders() {
		m.ContextProviders = append(m.ContextProviders, sdk.ContextSpec{
			Kind: p.GetKind(), Description: p.GetDescription(), Permissions: p.GetPermissions(), OptionalPermissions: p.GetOptionalPermissions(),
		})
	}
	for _, a := range in.GetAgents() {
		m.Agents = append(m.Agents, sdk.Agent{
			Name: a.GetName(), DisplayName: a.GetDisplayName(), Description: a.GetDescription(), Instructions: a.GetInstructions(), Tools: a.GetTools(),
		})
	}
	return m, m.Check()
}

// Handle runs one request, serving the plugin's uses of host on the calling goroutine until it answers.
func (c *Client) Handle(ctx context.Context, request sdk.Request, host sdk.Host) (*sdk.RawResult, error) {
	start, err := startOf(request)
	if err != nil {
		return nil, err
	}
	last, err := c.converse(ctx, start, func(asked *pluginv1.ServiceRequest) *pluginv1.HostMessage { return answer(ctx, host, asked) })
	if err != nil {
		return nil, Broken(ctx, err)
	}
	if failure := last.GetFailure(); failure != nil {
		return nil, &sdk.Error{Code: sdk.Code(failure.GetCode()), Message: failure.GetMessage()}
	}
	return resultOf(last.GetResult()), nil
}

// Broken explains a failed stream to the caller.
func Broken(ctx context.Context, err error) error {
	switch code := status.Code(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case code == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	case code == codes.ResourceExhausted:
		return sdk.Errorf(sdk.TooLarge, "A message to or from the plugin is over the size limit. Ask for less.")
	default:
		return sdk.Errorf(sdk.PluginUnavailable, "The plugin stopped during the call (%s). Try again; /ai/capabilities shows its state.", code)
	}
}

func startOf(request sdk.Request) (message *pluginv1.HostMessage, err error) {
	start := &pluginv1.Start{
		CallId: request.ID, Tool: request.Tool, Input: request.Arguments, Actor: request.Actor, Settings: request.Settings,
		CatalogRevision: request.CatalogRevision, MaxItems: int64(request.Limits.MaxItems), MaxBytes: int64(request.Limits.MaxBytes),
	}
	if request.Attachment != nil {
		start.Input, err = jsontree.Encode(request.Attachment)
	}
	return &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Start{Start: start}}, err
}

func resultOf(in *pluginv1.Result) *sdk.RawResult {
	result := &sdk.RawResult{
		Summary: in.GetSummary(), Items: make([]jsontext.Value, len(in.GetItems())),
		Total: int(in.GetTotal()), TotalIsLowerBound: in.GetTotalIsLowerBound(),
		Truncated: in.GetTruncated(), Cursor: in.GetCursor(), Warnings: in.GetWarnings(),
	}
	for i, item := range in.GetItems() {
		result.Items[i] = item
	}
	for _, e := range in.GetEvidence() {
		result.Evidence = append(result.Evidence, sdk.Evidence{Kind: e.GetKind(), ReferenceID: e.GetReferenceId(), ActivityID: e.GetActivityId(), Note: e.GetNote()})
	}
	return result
}
