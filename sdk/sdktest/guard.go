package sdktest

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// guard offers one call the services that it may use.
type guard struct {
	host        sdk.Host
	limits      sdk.Limits
	permissions []string
	proposes    bool
	ended       atomic.Bool
}

func (g *guard) allow(ctx context.Context, needs ...string) error {
	if g.ended.Load() {
		return sdk.Errorf(sdk.Forbidden, "Host services end with their call, and this call has ended.")
	}
	for _, permission := range needs {
		if !slices.Contains(g.permissions, permission) {
			return sdk.Errorf(sdk.Forbidden, "This service needs the permission %s, which the tool must declare and the caller must hold.", permission)
		}
		if permission == sdk.WriteDefinitions && !g.proposes {
			return sdk.Errorf(sdk.Forbidden, "Only a tool with the mutability Proposal may validate or propose a change.")
		}
	}
	return ctx.Err()
}

// serve gives the plugin its own copy of a service's reply.
func serve[Request, Reply any](ctx context.Context, g *guard, service func(context.Context, Request) (Reply, error), request Request, needs ...string) (reply Reply, err error) {
	if err := g.allow(ctx, needs...); err != nil {
		return reply, err
	}
	original, err := service(ctx, request)
	if err != nil {
		return reply, err
	}
	return convert[Reply](original)
}

// sized gives a page the default size.
func (g *guard) sized(paging *sdk.Paging) { paging.Take = cmp.Or(paging.Take, g.limits.MaxItems) }

func (g *guard) Catalog(ctx context.Context) (*workflow.Catalog, error) {
	if err := g.allow(ctx, sdk.ReadActivities); err != nil {
		return nil, err
	}
	return g.host.Catalog(ctx)
}

func (g *guard) Definitions(ctx context.Context, query sdk.DefinitionQuery) (sdk.Page[sdk.DefinitionSummary], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Definitions, query, sdk.ReadDefinitions)
}

func (g *guard) Definition(ctx context.Context, ref sdk.DefinitionRef) (*sdk.Definition, error) {
	return serve(ctx, g, g.host.Definition, ref, sdk.ReadDefinitions)
}

func (g *guard) Usages(ctx context.Context, query sdk.UsageQuery) (sdk.Page[sdk.DefinitionUsages], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Usages, query, sdk.ReadDefinitions)
}

func (g *guard) Instances(ctx context.Context, query sdk.InstanceQuery) (sdk.Page[sdk.InstanceSummary], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Instances, query, sdk.ReadInstances)
}

func (g *guard) Journal(ctx context.Context, query sdk.JournalQuery) (sdk.Page[sdk.JournalEntry], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Journal, query, sdk.ReadInstances)
}

func (g *guard) Executions(ctx context.Context, query sdk.ExecutionQuery) (sdk.Page[sdk.ActivityExecution], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Executions, query, sdk.ReadInstances, sdk.ReadExecutions)
}

func (g *guard) Incidents(ctx context.Context, query sdk.IncidentQuery) (sdk.Page[sdk.Incident], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Incidents, query, sdk.ReadInstances)
}

func (g *guard) Incident(ctx context.Context, id string) (*sdk.Incident, error) {
	return serve(ctx, g, g.host.Incident, id, sdk.ReadInstances)
}

func (g *guard) Trends(ctx context.Context, query sdk.IncidentQuery) (sdk.Page[sdk.Trend], error) {
	g.sized(&query.Paging)
	return serve(ctx, g, g.host.Trends, query, sdk.ReadInstances)
}

func (g *guard) Recurrence(ctx context.Context, incidentID string) (*sdk.Recurrence, error) {
	return serve(ctx, g, g.host.Recurrence, incidentID, sdk.ReadInstances)
}

func (g *guard) Validate(ctx context.Context, change sdk.Change) (*sdk.Review, error) {
	return serve(ctx, g, g.host.Validate, change, needsOf(change)...)
}

func (g *guard) Propose(ctx context.Context, change sdk.Change) (*sdk.Receipt, error) {
	return serve(ctx, g, g.host.Propose, change, needsOf(change)...)
}

func needsOf(change sdk.Change) []string {
	if change.DefinitionID != "" {
		return []string{sdk.WriteDefinitions, sdk.ReadDefinitions}
	}
	return []string{sdk.WriteDefinitions}
}

func (g *guard) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	instance, err := serve(ctx, g, g.host.Instance, id, sdk.ReadInstances)
	if err == nil && !slices.Contains(g.permissions, sdk.ReadExecutions) {
		for i := range instance.Activities {
			instance.Activities[i].ActivityState = nil
		}
	}
	return instance, err
}

func (g *guard) Progress(ctx context.Context, message string) error {
	if err := g.allow(ctx); err != nil {
		return err
	}
	return g.host.Progress(ctx, message)
}
