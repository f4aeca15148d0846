package chat

import (
	"context"
	"time"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

// bytesPerToken errs towards more tokens, as JSON needs.
const bytesPerToken = 3

func (t *turn) overSteps(steps int) error {
	if most := t.service.Config.Load().Chat.MaxSteps; steps > most {
		return sdk.Errorf(StepLimit, "The turn reached its limit of %d steps without an answer. Ask it to go on, ask a narrower question, or have chat.maxSteps raised.", most)
	}
	return nil
}

// overTokens says whether using more tokens would pass the turn's limit.
func (t *turn) overTokens(more int64) error {
	if most := t.service.Config.Load().Chat.MaxTurnTokens; t.usage.TotalTokens+more > most {
		return sdk.Errorf(TokenLimit, "The turn reached its limit of %d tokens. Ask a narrower question, or have chat.maxTurnTokens raised.", most)
	}
	return nil
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

// checkBudget fails once a tenant has used its tokens for the day, on all hosts together.
func (s *Service) checkBudget(ctx context.Context, tenant string) error {
	budget := s.Config.Load().TokenBudget(tenant)
	if budget == 0 {
		return nil
	}
	var used int64
	err := s.DB.Read(ctx).Raw("SELECT COALESCE(SUM(tokens), 0) FROM chat_usage WHERE tenant_id = ? AND day = ?", tenant, today()).Scan(&used).Error
	if err == nil && used >= budget {
		return sdk.Errorf(sdk.RateLimited, "This tenant has used its budget of %d tokens for today. It renews at midnight UTC; the operator can raise tokensPerDay.", budget)
	}
	return s.DB.Failed(err)
}

// spend books a model call at once, so that it counts even if the host dies or the conversation is deleted.
func (t *turn) spend(usage sdk.Usage) error {
	key := []any{usage.Total(), t.caller.Tenant, today(), t.service.Audit.HostID()}
	return t.service.DB.Write(func(tx *store.Tx) error {
		booked, err := execute(tx, `UPDATE chat_usage SET tokens = tokens + $1 WHERE tenant_id = $2 AND day = $3 AND host_id = $4`, key...)
		if err == nil && !booked {
			_, err = execute(tx, `INSERT INTO chat_usage (tokens, tenant_id, day, host_id) VALUES ($1, $2, $3, $4)`, key...)
		}
		if err == nil {
			_, err = execute(tx, `UPDATE chat_turns SET input_tokens = input_tokens + $1, output_tokens = output_tokens + $2 WHERE conversation_id = $3 AND number = $4`,
				usage.InputTokens, usage.OutputTokens, t.calls.ConversationID, t.number)
		}
		return err
	})
}
