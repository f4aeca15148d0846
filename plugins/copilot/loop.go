package copilot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	cli "github.com/github/copilot-sdk/go"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// maxRetries cuts short the CLI's own five, which take up to a minute.
const maxRetries = 2

// loop turns the events of the CLI's agent loop into calls to the host.
type loop struct {
	ctx   context.Context
	relay sdk.Relay
	// ended holds the turn's outcome.
	ended chan error

	// Only receive, which the SDK calls for one event at a time, uses these.
	over bool
	step *step
	// outcomes are the host's answers to the calls of the last step, by id.
	outcomes map[string]*outcome

	mu    sync.Mutex
	slots map[string]chan outcome
}

// step gathers one model call, with the CLI's retries and its requests to continue an answer that ran out of tokens.
type step struct {
	text      strings.Builder
	arguments map[string][]byte
	usage     sdk.Usage
	cutShort  bool
	failures  int
	answers   int
}

func newStep() *step { return &step{arguments: map[string][]byte{}} }

type outcome struct {
	result sdk.ToolResult
	err    error
}

func newLoop(ctx context.Context, relay sdk.Relay) *loop {
	return &loop{
		ctx: ctx, relay: relay, step: newStep(), ended: make(chan error, 1),
		outcomes: map[string]*outcome{}, slots: map[string]chan outcome{},
	}
}

func (l *loop) tools(offered []sdk.ModelTool) ([]cli.Tool, error) {
	tools := make([]cli.Tool, len(offered))
	for i, tool := range offered {
		// The host's gate decides on every call, so the CLI need not ask.
		tools[i] = cli.Tool{Name: tool.Name, Description: tool.Description, SkipPermission: true, Handler: l.callback}
		if err := jsontree.Decode(tool.Schema, &tools[i].Parameters); err != nil {
			return nil, fmt.Errorf("the schema of %s cannot be read: %w", tool.Name, err)
		}
	}
	return tools, nil
}

func (l *loop) receive(event cli.SessionEvent) {
	if l.over {
		return
	}
	var err error
	switch data := event.Data.(type) {
	case *cli.AssistantMessageDeltaData:
		l.step.text.WriteString(data.DeltaContent)
		err = l.relay.Text(data.DeltaContent)
	case *cli.AssistantToolCallDeltaData:
		l.step.arguments[data.ToolCallID] = append(l.step.arguments[data.ToolCallID], data.InputDelta...)
	case *cli.AssistantUsageData:
		err = l.step.answered(data)
	case *cli.AssistantMessageData:
		err = l.endStep(data)
	case *cli.ExternalToolRequestedData:
		err = l.handOver(data.ToolCallID)
	case *cli.ModelCallFailureData:
		err = l.step.failed(data)
	case *cli.AssistantTurnRetryData:
		if l.step.text.Len() > 0 {
			err = sdk.ErrAnswerCut
		}
	case *cli.SessionErrorData:
		err = errors.New(data.Message)
		if data.StatusCode != nil || l.step.failures > 0 {
			err = explain(valueOf(data.StatusCode), data.Message)
		}
	case *cli.SessionIdleData:
		l.over = true
	}
	if err != nil && l.step.usage.Total() > 0 {
		_ = l.relay.Step(l.step.usage) // The turn fails either way, and these tokens are spent.
	}
	if l.over = l.over || err != nil; l.over {
		l.ended <- err
	}
}

// answered bounds how often the CLI asks the model again without a message, which the host's step limit cannot see.
func (s *step) answered(usage *cli.AssistantUsageData) error {
	s.usage.InputTokens += valueOf(usage.InputTokens)
	s.usage.OutputTokens += valueOf(usage.OutputTokens)
	s.cutShort = valueOf(usage.FinishReason) == "length"
	switch s.answers++; {
	case s.answers <= 1+maxRetries:
		return nil
	case s.cutShort:
		return sdk.ErrAnswerTooLong
	}
	return sdk.Errorf(sdk.ProviderUnavailable, "The model keeps giving answers that cannot be read. Ask in another way, or try another model.")
}

// failed returns nil while the CLI may try the model call again.
func (s *step) failed(failure *cli.ModelCallFailureData) error {
	s.failures++
	clear(s.arguments)
	status, detail := valueOf(failure.StatusCode), valueOf(failure.ErrorMessage)
	switch {
	case s.text.Len() > 0:
		return fmt.Errorf("%w (%s)", sdk.ErrAnswerCut, detail)
	case s.failures > maxRetries, status == http.StatusUnauthorized:
		return explain(status, detail)
	}
	return nil
}

// endStep passes every tool request to the host, also those that the CLI will refuse without a callback.
func (l *loop) endStep(message *cli.AssistantMessageData) error {
	s := l.step
	l.step = newStep()
	if s.text.Len() == 0 && message.Content != "" {
		if err := l.relay.Text(message.Content); err != nil {
			return err
		}
	}
	if err := l.relay.Step(s.usage); err != nil {
		return err
	}
	if len(message.ToolRequests) == 0 && s.cutShort {
		return sdk.ErrAnswerTooLong
	}
	var running sync.WaitGroup
	clear(l.outcomes)
	for _, request := range message.ToolRequests {
		answer := new(outcome)
		l.outcomes[request.ToolCallID] = answer
		running.Go(func() {
			answer.result, answer.err = l.relay.Call(l.ctx, sdk.ToolCall{Name: request.Name, Arguments: s.argumentsOf(request)})
		})
	}
	running.Wait()
	return nil
}

// handOver gives the host's answer to a callback that the CLI has asked for. Answers that it does not
// ask for must not wait in a slot, because some servers use the same ids in every step.
func (l *loop) handOver(id string) error {
	answer := l.outcomes[id]
	if answer == nil {
		return fmt.Errorf("the CLI called %q, which the model did not ask for", id)
	}
	select {
	case l.slot(id) <- *answer:
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}

func (l *loop) callback(invocation cli.ToolInvocation) (cli.ToolResult, error) {
	select {
	case <-l.ctx.Done():
		return cli.ToolResult{}, l.ctx.Err()
	case outcome := <-l.slot(invocation.ToolCallID):
		result := cli.ToolResult{TextResultForLLM: outcome.result.Content, ResultType: "success"}
		if outcome.result.Failed {
			result.ResultType = "failure"
		}
		return result, outcome.err
	}
}

// slot returns where the host's answer to a call meets the SDK's callback for it. Either may come first.
func (l *loop) slot(id string) chan outcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.slots[id] == nil {
		l.slots[id] = make(chan outcome, 1)
	}
	return l.slots[id]
}

// argumentsOf prefers what the model streamed, because the CLI turns broken arguments into {} and may run them.
func (s *step) argumentsOf(request cli.AssistantMessageToolRequest) string {
	if streamed := s.arguments[request.ToolCallID]; len(streamed) > 0 {
		return string(streamed)
	}
	encoded, _ := jsontree.Encode(request.Arguments) // It was decoded from JSON.
	return string(encoded)
}

func explain(status int32, detail string) error {
	return fmt.Errorf("%w (%s)", sdk.ModelError(int(status)), detail)
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
