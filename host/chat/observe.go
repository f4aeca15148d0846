package chat

import (
	"context"

	"github.com/weaver/weaver/host/telemetry"
)

// observe traces and counts a turn, until the function that it returns is given the turn's failure.
func (t *turn) observe() (context.Context, func(error)) {
	ctx, span := telemetry.StartCall(t.ctx, "chat", t.model.Name)
	span.Set("weaver.tenant", t.caller.Tenant)
	span.Set("gen_ai.provider.name", t.model.provider)
	span.Set("gen_ai.request.model", t.model.Name)
	span.Set("gen_ai.conversation.id", t.calls.ConversationID)
	ended := telemetry.TurnStarted(t.caller.Tenant, t.model.Name)
	return ctx, func(failure error) {
		span.SetInt("gen_ai.usage.input_tokens", t.usage.InputTokens)
		span.SetInt("gen_ai.usage.output_tokens", t.usage.OutputTokens)
		span.End(failure)
		ended(t.usage.Usage, failure)
	}
}
