package wire

import (
	"context"
	"strings"

	"github.com/weaver/weaver/host/telemetry"
	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

type service func(ctx context.Context, host sdk.Host, request []byte) ([]byte, error)

var services = map[pluginv1.Service]service{
	pluginv1.Service_SERVICE_CATALOG:     typed(catalog),
	pluginv1.Service_SERVICE_DEFINITIONS: typed(sdk.Host.Definitions),
	pluginv1.Service_SERVICE_DEFINITION:  typed(sdk.Host.Definition),
	pluginv1.Service_SERVICE_USAGES:      typed(sdk.Host.Usages),
	pluginv1.Service_SERVICE_INSTANCES:   typed(sdk.Host.Instances),
	pluginv1.Service_SERVICE_INSTANCE:    typed(sdk.Host.Instance),
	pluginv1.Service_SERVICE_JOURNAL:     typed(sdk.Host.Journal),
	pluginv1.Service_SERVICE_EXECUTIONS:  typed(sdk.Host.Executions),
	pluginv1.Service_SERVICE_INCIDENTS:   typed(sdk.Host.Incidents),
	pluginv1.Service_SERVICE_INCIDENT:    typed(sdk.Host.Incident),
	pluginv1.Service_SERVICE_TRENDS:      typed(sdk.Host.Trends),
	pluginv1.Service_SERVICE_RECURRENCE:  typed(sdk.Host.Recurrence),
	pluginv1.Service_SERVICE_VALIDATE:    typed(sdk.Host.Validate),
	pluginv1.Service_SERVICE_PROPOSE:     typed(sdk.Host.Propose),
	pluginv1.Service_SERVICE_PROGRESS:    typed(progress),
}

// serviceNames name the services' spans.
var serviceNames = func() map[pluginv1.Service]string {
	names := map[pluginv1.Service]string{}
	for id := range services {
		names[id] = strings.ToLower(strings.TrimPrefix(id.String(), "SERVICE_"))
	}
	return names
}()

//nolint:revive // The host comes first, as in a method expression.
func catalog(host sdk.Host, ctx context.Context, _ struct{}) (*workflow.Catalog, error) {
	return host.Catalog(ctx)
}

//nolint:revive // The host comes first, as in a method expression.
func progress(host sdk.Host, ctx context.Context, message string) (struct{}, error) {
	return struct{}{}, host.Progress(ctx, message)
}

func typed[Request, Reply any](method func(sdk.Host, context.Context, Request) (Reply, error)) service {
	return func(ctx context.Context, host sdk.Host, data []byte) ([]byte, error) {
		var request Request
		if err := jsontree.Decode(data, &request); err != nil {
			return nil, sdk.Errorf(sdk.InvalidArgument, "The host cannot read the plugin's request: %v.", err)
		}
		reply, err := method(host, ctx, request)
		if err != nil {
			return nil, err
		}
		return jsontree.Encode(reply)
	}
}

func answer(ctx context.Context, host sdk.Host, request *pluginv1.ServiceRequest) *pluginv1.HostMessage {
	serve, ok := services[request.GetService()]
	if !ok {
		return failure(sdk.Errorf(sdk.InvalidArgument, "This host has no service %s. The plugin needs a newer Weaver.", request.GetService()))
	}
	ctx, span := telemetry.Start(ctx, "service", serviceNames[request.GetService()])
	reply, err := serve(ctx, host, request.GetJson())
	span.End(err)
	if err != nil {
		return failure(err)
	}
	return &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Reply{Reply: reply}}
}

func failure(err error) *pluginv1.HostMessage {
	cause := sdk.AsError(err)
	return &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Failure{
		Failure: &pluginv1.Failure{Code: string(cause.Code), Message: validText(cause.Message)},
	}}
}
