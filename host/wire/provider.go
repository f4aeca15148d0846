package wire

import (
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
)

// maxOpenCalls bounds the tool calls that one turn runs at once.
const maxOpenCalls = 8

// Provider returns the plugin's model provider.
func (c *Client) Provider() sdk.Provider {
	return remoteProvider{pluginv1.NewProviderServiceClient(c.Conn)}
}

type remoteProvider struct {
	client pluginv1.ProviderServiceClient
}

func (p remoteProvider) Check(ctx context.Context, model sdk.Model) error {
	reply, err := p.client.Check(ctx, &pluginv1.CheckRequest{Model: modelToWire(model)})
	switch {
	case err != nil:
		return Broken(ctx, err)
	case reply.GetReason() != "":
		return &sdk.Error{Code: sdk.ProviderUnavailable, Message: reply.GetReason()}
	}
	return nil
}

// Run returns only when no call to relay is under way. An error from relay aborts the turn and is returned.
func (p remoteProvider) Run(ctx context.Context, turn *sdk.Turn, relay sdk.Relay) (jsontext.Value, error) {
	ctx, abort := context.WithCancelCause(ctx)
	var calls sync.WaitGroup
	defer calls.Wait()
	defer abort(nil)

	stream, err := p.client.Run(ctx)
	if err != nil {
		return nil, Broken(ctx, err)
	}
	var sending sync.Mutex
	send := func(in *pluginv1.TurnInput) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(in) // Recv says why the stream has ended.
	}
	send(&pluginv1.TurnInput{Message: &pluginv1.TurnInput_Turn{Turn: turnToWire(turn)}})

	open := make(chan struct{}, maxOpenCalls)
	for {
		out, err := stream.Recv()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, Broken(ctx, err)
		}
		switch out := out.GetMessage().(type) {
		case *pluginv1.TurnOutput_Delta:
			err = relay.Text(out.Delta)
		case *pluginv1.TurnOutput_Step:
			err = relay.Step(sdk.Usage{InputTokens: out.Step.GetInputTokens(), OutputTokens: out.Step.GetOutputTokens()})
		case *pluginv1.TurnOutput_Request:
			open <- struct{}{}
			calls.Go(func() {
				defer func() { <-open }()
				if reply, err := callTool(ctx, relay, out.Request); err != nil {
					abort(err)
				} else {
					send(reply)
				}
			})
		case *pluginv1.TurnOutput_Done:
			return out.Done.GetState(), nil
		case *pluginv1.TurnOutput_Failure:
			err = &sdk.Error{Code: sdk.Code(out.Failure.GetCode()), Message: out.Failure.GetMessage()}
		}
		if err != nil {
			return nil, err
		}
	}
}

func callTool(ctx context.Context, relay sdk.Relay, request *pluginv1.ToolRequest) (*pluginv1.TurnInput, error) {
	result, err := relay.Call(ctx, sdk.ToolCall{Name: request.GetCall().GetName(), Arguments: request.GetCall().GetArguments()})
	reply := &pluginv1.ToolReply{Number: request.GetNumber(), Result: toolResultToWire(result)}
	return &pluginv1.TurnInput{Message: &pluginv1.TurnInput_Reply{Reply: reply}}, err
}

func modelToWire(model sdk.Model) *pluginv1.Model {
	return &pluginv1.Model{Name: model.Name, Settings: model.Settings}
}

func turnToWire(turn *sdk.Turn) *pluginv1.Turn {
	out := &pluginv1.Turn{
		Model: modelToWire(turn.Model), Instructions: validText(turn.Instructions),
		Prompt: messageToWire(turn.Prompt), State: turn.State,
	}
	for _, message := range turn.History {
		out.History = append(out.History, messageToWire(message))
	}
	for _, tool := range turn.Tools {
		out.Tools = append(out.Tools, &pluginv1.ModelTool{Name: tool.Name, Description: validText(tool.Description), Schema: tool.Schema})
	}
	return out
}

func messageToWire(message sdk.Message) *pluginv1.ChatMessage {
	out := &pluginv1.ChatMessage{Role: string(message.Role), Text: validText(message.Text), Context: validText(message.Context)}
	for _, exchange := range message.Calls {
		out.Calls = append(out.Calls, &pluginv1.ToolExchange{
			Id:     exchange.ID,
			Call:   &pluginv1.ToolCall{Name: exchange.Call.Name, Arguments: validText(exchange.Call.Arguments)},
			Result: toolResultToWire(exchange.Result),
		})
	}
	return out
}

func toolResultToWire(result sdk.ToolResult) *pluginv1.ToolResult {
	return &pluginv1.ToolResult{Content: validText(result.Content), Failed: result.Failed}
}

// validText mends text that protobuf would refuse.
func validText(s string) string { return strings.ToValidUTF8(s, "") }
