package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
)

// Request is what the model was sent, in the same shape for every protocol.
type Request struct {
	API    API
	Header http.Header
	// Body is the request as it arrived.
	Body     string
	Model    string
	System   string
	Messages []Message
	Tools    []sdk.ModelTool
}

// Message has the role "user", "assistant" or "tool".
type Message struct{ Role, Text string }

// Texts returns what one role has said, oldest first.
func (r *Request) Texts(role string) []string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == role && message.Text != "" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// Prompt returns the latest user message, with its attached context.
func (r *Request) Prompt() string { return last(r.Texts("user")) }

// Result returns the latest tool result.
func (r *Request) Result() string { return last(r.Texts("tool")) }

// AfterTool reports whether the request ends with a tool's result.
func (r *Request) AfterTool() bool { return last(r.Messages).Role == "tool" }

// ToolNames returns the sorted flat names of the tools on offer.
func (r *Request) ToolNames() []string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

func last[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[len(list)-1]
	}
	return item
}

func (r *Request) key() string {
	switch r.API {
	case Azure:
		return r.Header.Get("Api-Key")
	case Anthropic:
		return r.Header.Get("X-Api-Key")
	default:
		return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	}
}

// wireRequest is the union of the protocols' request bodies.
type wireRequest struct {
	Model    string
	Stream   bool
	System   content
	Messages []wireMessage
	Tools    []struct {
		wireTool
		Function *wireTool
	}
}

type wireTool struct {
	Name, Description string
	Parameters        json.RawMessage
	InputSchema       json.RawMessage `json:"input_schema"`
}

type wireMessage struct {
	Role       string
	Content    content
	ToolCallID string                `json:"tool_call_id"`
	ToolCalls  []struct{ ID string } `json:"tool_calls"`
}

// content is a string or a list of blocks.
type content []block

type block struct {
	Type, Text, ID string
	ToolUseID      string `json:"tool_use_id"`
	Content        content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func readRequest(api API, r *http.Request) (*Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var in wireRequest
	if err := json.Unmarshal(body, &in); err != nil {
		return nil, err
	}
	if !in.Stream || in.Model == "" {
		return nil, errors.New("it must name a model and ask for a stream")
	}
	request := &Request{API: api, Header: r.Header, Body: string(body), Model: in.Model, System: in.System.text()}
	for _, entry := range in.Tools {
		tool := cmp.Or(entry.Function, &entry.wireTool)
		if !toolName.MatchString(tool.Name) {
			return nil, fmt.Errorf("the tool name %q is not valid", tool.Name)
		}
		schema := slices.Concat(tool.Parameters, tool.InputSchema)
		request.Tools = append(request.Tools, sdk.ModelTool{Name: tool.Name, Description: tool.Description, Schema: []byte(schema)})
	}
	return request, request.addMessages(in.Messages)
}

// addMessages also checks that tool calls and results come in pairs.
func (r *Request) addMessages(messages []wireMessage) error {
	open := map[string]int{}
	result := func(id string, c content) {
		open[id]--
		r.Messages = append(r.Messages, Message{"tool", c.text()})
	}
	for _, message := range messages {
		for _, call := range message.ToolCalls {
			open[call.ID]++
		}
		for _, block := range message.Content {
			switch block.Type {
			case "tool_use":
				open[block.ID]++
			case "tool_result":
				result(block.ToolUseID, block.Content)
			}
		}
		switch text := message.Content.text(); {
		case message.Role == "system":
			r.System += text
		case message.Role == "tool":
			result(message.ToolCallID, message.Content)
		case message.Role == "assistant" || text != "":
			r.Messages = append(r.Messages, Message{message.Role, text})
		}
	}
	for id, balance := range open {
		if balance != 0 {
			return fmt.Errorf("the tool call %q lacks its result, or the result its call", id)
		}
	}
	return nil
}
