package chat

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

const (
	maxCallsPerStep  = 64
	maxToolNameBytes = 64
	running          = "Running"
)

// Text implements sdk.Relay. The redactor holds back whatever may be the start of a secret.
func (t *turn) Text(delta string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.step.redacted == nil {
		t.step.messageID, t.step.redacted = store.NewID(), t.redactor.Stream()
	}
	t.step.written += len(delta)
	t.show(t.step.redacted.Write(delta))
	return t.stopIf(t.overTokens(int64(t.step.written / bytesPerToken)))
}

func (t *turn) show(text string) {
	if text != "" {
		t.step.text.WriteString(text)
		t.journal.addText(t.step.messageID, text)
	}
}

// Step implements sdk.Relay.
func (t *turn) Step(usage sdk.Usage) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.step.redacted != nil {
		t.show(t.step.redacted.Flush())
	}
	if t.step.text.Len() > 0 {
		t.journal.add(AssistantCompleted, TextData{MessageID: t.step.messageID})
	}
	if usage.InputTokens <= 0 || usage.OutputTokens < 0 {
		usage = sdk.Usage{InputTokens: int64(t.read / bytesPerToken), OutputTokens: int64(t.step.written/bytesPerToken + 1)}
		t.usage.Estimated = true
	}
	t.answering = strings.TrimSpace(t.step.text.String()) != ""
	if t.answering {
		t.messages = append(t.messages, sdk.Message{Role: sdk.Assistant, Text: t.step.text.String()})
	}
	t.usage.add(usage)
	t.read, t.steps, t.step = t.read+t.step.written, t.steps+1, step{}
	if err := t.spend(usage); err != nil {
		return t.stopIf(err)
	}
	return t.stopIf(t.overSteps(t.steps))
}

// Call implements sdk.Relay. A tool's failure is a result for the model; only a limit or a lost audit ends the turn.
func (t *turn) Call(ctx context.Context, call sdk.ToolCall) (sdk.ToolResult, error) {
	if err := t.admitCall(ctx); err != nil {
		return sdk.ToolResult{}, err
	}
	request := t.calls
	// A tool that was not offered is found too, so that the gate can say why not.
	request.CallID, request.Tool = store.NewID(), t.service.Models.Registry.Snapshot().DottedName(call.Name)
	request.Arguments = jsontext.Value(strings.TrimSpace(call.Arguments))
	data := ToolData{ToolName: sdk.Clip(t.redactor.Text(request.Tool), maxToolNameBytes), ToolCallID: request.CallID, Status: running}
	report := func(kind EventType) func(string) {
		return func(summary string) {
			data.Summary = summary
			t.journal.add(kind, data)
		}
	}
	var proposed []ProposalData
	request.Observer = gate.Observer{Started: report(ToolStarted), Progress: report(ToolProgress), Proposed: func(r *sdk.Receipt) {
		proposed = append(proposed, ProposalData{ProposalID: r.ID, Status: r.Status, Kind: r.Kind, Summary: r.Summary, ReviewURL: r.ReviewURL})
	}}
	recorded, withheld := "{}", true
	request.Observer.Recorded = func(arguments []byte, partly bool) { recorded, withheld = cmp.Or(string(arguments), "{}"), partly }

	answer, err := t.service.Gate.Invoke(ctx, request)
	if data.Status = string(gate.StatusOf(err)); err == nil {
		data.Summary, data.Output = answer.Summary, answer.Result
	} else {
		cause := sdk.AsError(err)
		data.Summary, data.Code = cause.Message, cause.Code
	}
	t.journal.add(ToolResult, data)
	for _, proposal := range proposed {
		t.journal.add(ProposalCreated, proposal)
	}
	result := resultForModel(data)
	t.remember(data, recorded, withheld, result, len(call.Arguments))
	if data.Code == sdk.StoreUnavailable || data.Code == sdk.Unauthenticated {
		return result, t.stopIf(err)
	}
	return result, nil
}

// admitCall ends the turn if the model may not be called again, since it would never see the result.
func (t *turn) admitCall(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.step.calls++; {
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	case t.step.calls > maxCallsPerStep:
		return t.stopIf(sdk.Errorf(StepLimit, "The model asked for more than %d tools at once. Ask a narrower question.", maxCallsPerStep))
	case t.step.calls > 1:
		return nil
	}
	if err := t.overSteps(t.steps + 1); err != nil {
		return t.stopIf(err)
	}
	if err := t.overTokens(1); err != nil {
		return t.stopIf(err)
	}
	return t.stopIf(t.service.checkBudget(ctx, t.caller.Tenant))
}

// stopIf aborts the turn if there is a reason.
func (t *turn) stopIf(reason error) error {
	if reason != nil {
		t.abort(reason)
	}
	return reason
}

// remember adds a call to the history, in a form that any model's API accepts.
func (t *turn) remember(data ToolData, arguments string, withheld bool, result sdk.ToolResult, written int) {
	exchange := sdk.ToolExchange{ID: data.ToolCallID, Call: sdk.ToolCall{Name: plainName(data.ToolName), Arguments: arguments}, Result: result}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.typedSecret = t.typedSecret || withheld
	if !t.answering {
		t.messages, t.answering = append(t.messages, sdk.Message{Role: sdk.Assistant}), true
	}
	message := &t.messages[len(t.messages)-1]
	message.Calls = append(message.Calls, exchange)
	t.read += written + len(result.Content)
}

func plainName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if plain == "" {
		return "unnamed"
	}
	return plain[:min(len(plain), maxToolNameBytes)]
}
