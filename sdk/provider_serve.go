package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
)

type providerServer struct {
	pluginv1.UnimplementedProviderServiceServer
	provider Provider
}

func (s *providerServer) Check(ctx context.Context, request *pluginv1.CheckRequest) (*pluginv1.CheckReply, error) {
	if err := s.provider.Check(ctx, modelFromWire(request.GetModel())); err != nil {
		return &pluginv1.CheckReply{Reason: publicFailure(ctx, err).GetMessage()}, nil
	}
	return &pluginv1.CheckReply{}, nil
}

func (s *providerServer) Run(stream pluginv1.ProviderService_RunServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	relay := &remoteRelay{stream: stream, waiting: map[int64]chan ToolResult{}}
	go relay.receive()
	state, err := s.run(stream.Context(), turnFromWire(first.GetTurn()), relay)
	if err != nil {
		return relay.send(&pluginv1.TurnOutput{Message: &pluginv1.TurnOutput_Failure{Failure: publicFailure(stream.Context(), err)}})
	}
	return relay.send(&pluginv1.TurnOutput{Message: &pluginv1.TurnOutput_Done{Done: &pluginv1.Done{State: state}}})
}

// run lets a panic fail its own turn alone.
func (s *providerServer) run(ctx context.Context, turn *Turn, relay Relay) (state jsontext.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the turn panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return s.provider.Run(ctx, turn, relay)
}

// publicFailure returns the part of err that was written for people, and logs the whole if there is more.
func publicFailure(ctx context.Context, err error) *pluginv1.Failure {
	public, ok := errors.AsType[*Error](err)
	if !ok {
		public = &Error{ProviderUnavailable, "The model provider failed. The host's log has the cause."}
	}
	if err.Error() != public.Message && ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, "[WARN] %s\n", strings.TrimSpace(err.Error()))
	}
	return &pluginv1.Failure{Code: string(public.Code), Message: wireText(public.Message)}
}

type remoteRelay struct {
	stream  pluginv1.ProviderService_RunServer
	sending sync.Mutex

	mu      sync.Mutex
	calls   int64
	waiting map[int64]chan ToolResult
}

func (r *remoteRelay) Text(delta string) error {
	return r.send(&pluginv1.TurnOutput{Message: &pluginv1.TurnOutput_Delta{Delta: wireText(delta)}})
}

func (r *remoteRelay) Step(usage Usage) error {
	step := &pluginv1.Usage{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens}
	return r.send(&pluginv1.TurnOutput{Message: &pluginv1.TurnOutput_Step{Step: step}})
}

func (r *remoteRelay) Call(ctx context.Context, call ToolCall) (ToolResult, error) {
	reply := make(chan ToolResult, 1)
	r.mu.Lock()
	r.calls++
	request := &pluginv1.ToolRequest{Number: r.calls, Call: &pluginv1.ToolCall{Name: wireText(call.Name), Arguments: wireText(call.Arguments)}}
	r.waiting[r.calls] = reply
	r.mu.Unlock()

	if err := r.send(&pluginv1.TurnOutput{Message: &pluginv1.TurnOutput_Request{Request: request}}); err != nil {
		return ToolResult{}, err
	}
	select {
	case result := <-reply:
		return result, nil
	case <-ctx.Done():
		return ToolResult{}, ctx.Err()
	case <-r.stream.Context().Done():
		return ToolResult{}, r.stream.Context().Err()
	}
}

func (r *remoteRelay) send(out *pluginv1.TurnOutput) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	return r.stream.Send(out)
}

// receive hands each reply to the call that waits for it, until the stream ends.
func (r *remoteRelay) receive() {
	for {
		in, err := r.stream.Recv()
		if err != nil {
			return
		}
		r.mu.Lock()
		if reply, ok := r.waiting[in.GetReply().GetNumber()]; ok {
			reply <- toolResultFromWire(in.GetReply().GetResult())
			delete(r.waiting, in.GetReply().GetNumber())
		}
		r.mu.Unlock()
	}
}

func modelFromWire(in *pluginv1.Model) Model {
	return Model{Name: in.GetName(), Settings: in.GetSettings()}
}

func turnFromWire(in *pluginv1.Turn) *Turn {
	turn := &Turn{
		Model: modelFromWire(in.GetModel()), Instructions: in.GetInstructions(),
		Prompt: messageFromWire(in.GetPrompt()), State: in.GetState(),
	}
	for _, message := range in.GetHistory() {
		turn.History = append(turn.History, messageFromWire(message))
	}
	for _, tool := range in.GetTools() {
		turn.Tools = append(turn.Tools, ModelTool{Name: tool.GetName(), Description: tool.GetDescription(), Schema: tool.GetSchema()})
	}
	return turn
}

func messageFromWire(in *pluginv1.ChatMessage) Message {
	message := Message{Role: Role(in.GetRole()), Text: in.GetText(), Context: in.GetContext()}
	for _, exchange := range in.GetCalls() {
		message.Calls = append(message.Calls, ToolExchange{
			ID:     exchange.GetId(),
			Call:   ToolCall{Name: exchange.GetCall().GetName(), Arguments: exchange.GetCall().GetArguments()},
			Result: toolResultFromWire(exchange.GetResult()),
		})
	}
	return message
}

func toolResultFromWire(in *pluginv1.ToolResult) ToolResult {
	return ToolResult{Content: in.GetContent(), Failed: in.GetFailed()}
}
