package gate

import (
	"context"
	"time"

	"github.com/weaver/weaver/host/telemetry"
)

// observe traces and counts a call, until the function that it returns is given the call's error.
func (g *Gate) observe(ctx context.Context, tenant, tool string) (context.Context, func(error)) {
	started := time.Now()
	if g.Registry.Snapshot().Tool(tool) == nil {
		tool = telemetry.Unknown
	}
	ctx, span := telemetry.Start(ctx, "execute_tool", tool)
	span.Set("gen_ai.tool.name", tool)
	span.Set("weaver.tenant", tenant)
	return ctx, func(err error) {
		span.End(err)
		telemetry.ToolCalled(tenant, tool, time.Since(started), err)
	}
}
