package byok

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"charm.land/fantasy"
	"golang.org/x/sync/errgroup"

	"github.com/weaver/weaver/sdk"
)

// A person is waiting, so retries are few and quick unless the server names a delay.
var retry = fantasy.RetryWithExponentialBackoffRespectingRetryHeaders[*step](
	fantasy.RetryOptions{MaxRetries: 2, InitialDelayIn: 500 * time.Millisecond, BackoffFactor: 3})

// loop calls the model and its tools until it answers, or the host ends the turn at a limit.
//
// It stands in for fantasy.Agent, which repairs and runs truncated arguments, answers unknown
// tools out of the host's sight, and sends text again when it retries.
func loop(ctx context.Context, model fantasy.LanguageModel, call fantasy.Call, relay sdk.Relay) error {
	for {
		answer, err := retry(ctx, func() (*step, error) { return ask(ctx, model, call, relay) })
		if err != nil {
			return explain(err)
		}
		if err := relay.Step(answer.usage); err != nil {
			return err
		}
		if len(answer.calls) == 0 {
			return answer.ending()
		}
		tools, toolsCtx := errgroup.WithContext(ctx)
		for i := range answer.calls {
			tools.Go(func() (err error) {
				answer.calls[i].Result, err = relay.Call(toolsCtx, answer.calls[i].Call)
				return err
			})
		}
		if err := tools.Wait(); err != nil {
			return err
		}
		call.Prompt = appendStep(call.Prompt, sdk.Message{Text: answer.text.String(), Calls: answer.calls}, answer.thoughts)
	}
}

// step is the outcome of one model call.
type step struct {
	text  strings.Builder
	calls []sdk.ToolExchange
	// thoughts go back to a reasoning model with its tool results, as its API demands.
	thoughts []fantasy.ReasoningPart
	usage    sdk.Usage
	finish   fantasy.FinishReason
}

func ask(ctx context.Context, model fantasy.LanguageModel, call fantasy.Call, relay sdk.Relay) (*step, error) {
	parts, err := model.Stream(ctx, call)
	if err != nil {
		return nil, err
	}
	s := &step{}
	// The Anthropic client turns broken arguments into {}, so what was streamed is what counts.
	streamed := map[string][]byte{}
	var begun []string
	for part := range parts {
		switch part.Type {
		case fantasy.StreamPartTypeTextDelta:
			s.text.WriteString(part.Delta)
			if err := relay.Text(part.Delta); err != nil {
				return nil, err
			}
		case fantasy.StreamPartTypeReasoningStart, fantasy.StreamPartTypeReasoningDelta, fantasy.StreamPartTypeReasoningEnd:
			s.think(part)
		case fantasy.StreamPartTypeToolInputStart:
			begun = append(begun, part.ID)
		case fantasy.StreamPartTypeToolInputDelta:
			streamed[part.ID] = append(streamed[part.ID], part.ToolCallInput...)
		case fantasy.StreamPartTypeToolCall:
			arguments := cmp.Or(string(streamed[part.ID]), part.ToolCallInput)
			s.calls = append(s.calls, sdk.ToolExchange{ID: part.ID, Call: sdk.ToolCall{Name: part.ToolCallName, Arguments: arguments}})
		case fantasy.StreamPartTypeFinish:
			u := part.Usage
			s.usage = sdk.Usage{InputTokens: u.InputTokens + u.CacheReadTokens + u.CacheCreationTokens, OutputTokens: u.OutputTokens}
			s.finish = part.FinishReason
		case fantasy.StreamPartTypeError:
			if errors.Is(part.Error, errRedirect) {
				return nil, errRedirect
			}
			if s.text.Len() > 0 {
				// The cause is only quoted, so that nothing sees it as worth a retry.
				return nil, fmt.Errorf("%w (%s)", sdk.ErrAnswerCut, part.Error.Error())
			}
			return nil, withLowerCaseHeaders(part.Error)
		}
	}
	// The client ends calls in the order of their indexes, which numberCalls has reversed.
	slices.SortStableFunc(s.calls, func(a, b sdk.ToolExchange) int {
		return slices.Index(begun, a.ID) - slices.Index(begun, b.ID)
	})
	return s, nil
}

// withLowerCaseHeaders lets the retry find Retry-After, which it looks up in lower case and the clients store capitalised.
func withLowerCaseHeaders(err error) error {
	if refusal, ok := errors.AsType[*fantasy.ProviderError](err); ok {
		for name, value := range maps.Clone(refusal.ResponseHeaders) {
			refusal.ResponseHeaders[strings.ToLower(name)] = value
		}
	}
	return err
}

func (s *step) think(part fantasy.StreamPart) {
	if part.Type == fantasy.StreamPartTypeReasoningStart || len(s.thoughts) == 0 {
		s.thoughts = append(s.thoughts, fantasy.ReasoningPart{})
	}
	thought := &s.thoughts[len(s.thoughts)-1]
	thought.Text += part.Delta
	if part.ProviderMetadata != nil {
		thought.ProviderOptions = fantasy.ProviderOptions(part.ProviderMetadata)
	}
}

func (s *step) ending() error {
	switch s.finish {
	case fantasy.FinishReasonLength:
		return sdk.ErrAnswerTooLong
	case fantasy.FinishReasonContentFilter:
		return sdk.Errorf(sdk.ProviderUnavailable, "The model's content filter stopped the answer. Put the question another way.")
	}
	return nil
}

// explain puts words that are safe to show in front of a failure.
func explain(err error) error {
	if _, ok := errors.AsType[*sdk.Error](err); ok {
		return err
	}
	public := sdk.ModelError(0)
	refusal, refused := errors.AsType[*fantasy.ProviderError](err)
	switch {
	case refused && refusal.IsContextTooLarge():
		public = sdk.ErrPromptTooLong
	case refused && refusal.StatusCode >= 300:
		public = sdk.ModelError(refusal.StatusCode)
	case refused, errors.Is(err, io.ErrUnexpectedEOF):
		public = errNoStream
	}
	return fmt.Errorf("%w (%w)", public, err)
}
