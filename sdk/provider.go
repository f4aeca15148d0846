package sdk

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Provider connects Weaver to a model and owns the agent loop. One Provider serves many turns at once.
//
// People see the message of an error made with [Errorf], so it must hold no key and no address.
// Any other error goes to the host's log, and people see a general message.
type Provider interface {
	// Check returns why turns cannot run on the model. It spends no tokens.
	Check(ctx context.Context, model Model) error

	// Run answers one message, and stops when ctx ends. The host stores the state, which is optional
	// and opaque JSON, for the next turn; a provider keeps nothing of a conversation itself.
	Run(ctx context.Context, turn *Turn, relay Relay) (state jsontext.Value, err error)
}

// Relay is the host's side of one turn. It may be used concurrently. An error ends the turn.
type Relay interface {
	// Text shows more of the answer. It cannot be taken back, so a model call must not be retried after it.
	Text(delta string) error
	// Step ends one model call: after its text and before its tool calls.
	Step(usage Usage) error
	// Call runs a tool. Pass on every call as the model made it, since the host audits
	// and answers unknown names and broken arguments too.
	Call(ctx context.Context, call ToolCall) (ToolResult, error)
}

// Model is what the configuration chose.
type Model struct {
	Name string
	// Settings fit the plugin's Settings schema.
	Settings jsontext.Value
}

// Turn is one message with all that is needed to answer it. The host has redacted it.
type Turn struct {
	Model        Model
	Instructions string
	// History is oldest first, and already cut to the model's budget.
	History []Message
	Prompt  Message
	Tools   []ModelTool
	// State is what the last turn returned, redacted. It is empty if it no longer matches History.
	State jsontext.Value
}

// Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is what a person said, or one model call with the tools that it used.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text"`
	// Context is what the person attached, marked as data.
	Context string         `json:"context,omitzero"`
	Calls   []ToolExchange `json:"calls,omitempty"`
}

// Content returns the context followed by the text, as a model should read them.
func (m Message) Content() string {
	if m.Context == "" {
		return m.Text
	}
	return m.Context + "\n\n" + m.Text
}

// ModelTool is a tool as a model sees it.
type ModelTool struct {
	// Name is a [FlatName].
	Name        string
	Description string
	Schema      jsontext.Value
}

// ToolCall is a model's request for a tool.
type ToolCall struct {
	Name string `json:"name"`
	// Arguments are as the model wrote them. In a history they are always a JSON object.
	Arguments string `json:"arguments"`
}

// ToolResult is text for the model, marked as data.
type ToolResult struct {
	Content string `json:"content"`
	Failed  bool   `json:"failed,omitzero"`
}

// ToolExchange is a past call with its result.
type ToolExchange struct {
	ID     string     `json:"id"`
	Call   ToolCall   `json:"call"`
	Result ToolResult `json:"result"`
}

// Usage counts tokens. Cached input counts as input. The host estimates what a provider leaves at zero.
type Usage struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// Total returns the sum of input and output.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }

// Failures that every provider meets, in words that are safe to show.
var (
	ErrAnswerCut     = Errorf(ProviderUnavailable, "The connection to the model broke before its answer was complete. Ask again.")
	ErrAnswerTooLong = Errorf(TooLarge, "The answer reached the model's output limit and was cut short. Ask for less at a time.")
	ErrPromptTooLong = Errorf(TooLarge, "The conversation no longer fits the model. Start a new one, or have the operator lower model.contextTokens.")
)

// ModelError explains the HTTP status of a model's API, with 0 for no reply at all.
// The reply's own words are left out, since they can quote a key or an address.
func ModelError(status int) error {
	switch {
	case status == 0:
		return Errorf(ProviderUnavailable, "The model cannot be reached. Try again, or have the operator check model.settings; the host's log has the cause.")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Errorf(ProviderUnavailable, "The model refused Weaver's credential (HTTP %d). Have the operator check the key in model.settings.", status)
	case status == http.StatusNotFound:
		return Errorf(ProviderUnavailable, "The model was not found (HTTP 404). Have the operator check model.name and the address in model.settings.")
	case status == http.StatusRequestEntityTooLarge:
		return ErrPromptTooLong
	case status == http.StatusTooManyRequests:
		return Errorf(RateLimited, "The model is over its rate limit or quota (HTTP 429). Try again in a while.")
	case status >= http.StatusInternalServerError:
		return Errorf(ProviderUnavailable, "The model's server failed (HTTP %d). Try again in a while.", status)
	default:
		return Errorf(ProviderUnavailable, "The model refused the request (HTTP %d). The host's log has its reason.", status)
	}
}
