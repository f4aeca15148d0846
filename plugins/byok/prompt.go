package byok

import (
	"errors"
	"slices"

	"charm.land/fantasy"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
)

func promptOf(turn *sdk.Turn) fantasy.Prompt {
	prompt := fantasy.Prompt{fantasy.NewSystemMessage(turn.Instructions)}
	for _, message := range slices.Concat(turn.History, []sdk.Message{turn.Prompt}) {
		if message.Role == sdk.User {
			prompt = append(prompt, fantasy.NewUserMessage(message.Content()))
		} else {
			prompt = appendStep(prompt, message, nil)
		}
	}
	return prompt
}

// appendStep adds an assistant's message, and the results of its calls.
func appendStep(prompt fantasy.Prompt, message sdk.Message, thoughts []fantasy.ReasoningPart) fantasy.Prompt {
	var said, results []fantasy.MessagePart
	for _, thought := range thoughts {
		said = append(said, thought)
	}
	if message.Text != "" {
		said = append(said, fantasy.TextPart{Text: message.Text})
	}
	for _, exchange := range message.Calls {
		said = append(said, fantasy.ToolCallPart{ToolCallID: exchange.ID, ToolName: exchange.Call.Name, Input: objectOrEmpty(exchange.Call.Arguments)})
		var output fantasy.ToolResultOutputContent = fantasy.ToolResultOutputContentText{Text: exchange.Result.Content}
		if exchange.Result.Failed {
			output = fantasy.ToolResultOutputContentError{Error: errors.New(exchange.Result.Content)}
		}
		results = append(results, fantasy.ToolResultPart{ToolCallID: exchange.ID, Output: output})
	}
	prompt = append(prompt, fantasy.Message{Role: fantasy.MessageRoleAssistant, Content: said})
	if len(results) > 0 {
		prompt = append(prompt, fantasy.Message{Role: fantasy.MessageRoleTool, Content: results})
	}
	return prompt
}

// objectOrEmpty keeps broken arguments out of the next request, which servers would refuse whole.
func objectOrEmpty(arguments string) string {
	if value := jsontext.Value(arguments); value.Kind() != '{' || !value.IsValid() {
		return "{}"
	}
	return arguments
}
