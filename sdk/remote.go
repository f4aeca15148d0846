package sdk

import (
	"context"
	"sync"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// remoteHost reaches host services over a call's stream, one request at a time.
type remoteHost struct {
	mu     sync.Mutex
	stream pluginv1.PluginService_CallServer
}

func (h *remoteHost) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stream = nil
}

func (h *remoteHost) exchange(ctx context.Context, service pluginv1.Service, request any) ([]byte, error) {
	data, err := jsontree.Encode(request)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stream == nil {
		return nil, Errorf(Forbidden, "Host services end with their call, and this call has ended.")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = h.stream.Send(&pluginv1.PluginMessage{Message: &pluginv1.PluginMessage_Request{
		Request: &pluginv1.ServiceRequest{Service: service, Json: data},
	}})
	if err != nil {
		return nil, err
	}
	answer, err := h.stream.Recv()
	if failure := answer.GetFailure(); failure != nil {
		return nil, &Error{Code: Code(failure.GetCode()), Message: failure.GetMessage()}
	}
	return answer.GetReply(), err
}

func ask[Reply any](ctx context.Context, h *remoteHost, service pluginv1.Service, request any) (reply Reply, err error) {
	data, err := h.exchange(ctx, service, request)
	if err == nil {
		err = jsontree.Decode(data, &reply)
	}
	return reply, err
}

func (h *remoteHost) Catalog(ctx context.Context) (*workflow.Catalog, error) {
	data, err := h.exchange(ctx, pluginv1.Service_SERVICE_CATALOG, nil)
	if err != nil {
		return nil, err
	}
	return workflow.ParseCatalog(data)
}

func (h *remoteHost) Definitions(ctx context.Context, query DefinitionQuery) (Page[DefinitionSummary], error) {
	return ask[Page[DefinitionSummary]](ctx, h, pluginv1.Service_SERVICE_DEFINITIONS, query)
}

func (h *remoteHost) Definition(ctx context.Context, ref DefinitionRef) (*Definition, error) {
	return ask[*Definition](ctx, h, pluginv1.Service_SERVICE_DEFINITION, ref)
}

func (h *remoteHost) Usages(ctx context.Context, query UsageQuery) (Page[DefinitionUsages], error) {
	return ask[Page[DefinitionUsages]](ctx, h, pluginv1.Service_SERVICE_USAGES, query)
}

func (h *remoteHost) Instances(ctx context.Context, query InstanceQuery) (Page[InstanceSummary], error) {
	return ask[Page[InstanceSummary]](ctx, h, pluginv1.Service_SERVICE_INSTANCES, query)
}

func (h *remoteHost) Instance(ctx context.Context, id string) (*Instance, error) {
	return ask[*Instance](ctx, h, pluginv1.Service_SERVICE_INSTANCE, id)
}

func (h *remoteHost) Journal(ctx context.Context, query JournalQuery) (Page[JournalEntry], error) {
	return ask[Page[JournalEntry]](ctx, h, pluginv1.Service_SERVICE_JOURNAL, query)
}

func (h *remoteHost) Executions(ctx context.Context, query ExecutionQuery) (Page[ActivityExecution], error) {
	return ask[Page[ActivityExecution]](ctx, h, pluginv1.Service_SERVICE_EXECUTIONS, query)
}

func (h *remoteHost) Incidents(ctx context.Context, query IncidentQuery) (Page[Incident], error) {
	return ask[Page[Incident]](ctx, h, pluginv1.Service_SERVICE_INCIDENTS, query)
}

func (h *remoteHost) Incident(ctx context.Context, id string) (*Incident, error) {
	return ask[*Incident](ctx, h, pluginv1.Service_SERVICE_INCIDENT, id)
}

func (h *remoteHost) Trends(ctx context.Context, query IncidentQuery) (Page[Trend], error) {
	return ask[Page[Trend]](ctx, h, pluginv1.Service_SERVICE_TRENDS, query)
}

func (h *remoteHost) Recurrence(ctx context.Context, incidentID string) (*Recurrence, error) {
	return ask[*Recurrence](ctx, h, pluginv1.Service_SERVICE_RECURRENCE, incidentID)
}

func (h *remoteHost) Validate(ctx context.Context, change Change) (*Review, error) {
	return ask[*Review](ctx, h, pluginv1.Service_SERVICE_VALIDATE, change)
}

func (h *remoteHost) Propose(ctx context.Context, change Change) (*Receipt, error) {
	return ask[*Receipt](ctx, h, pluginv1.Service_SERVICE_PROPOSE, change)
}

func (h *remoteHost) Progress(ctx context.Context, message string) error {
	_, err := h.exchange(ctx, pluginv1.Service_SERVICE_PROGRESS, message)
	return err
}
