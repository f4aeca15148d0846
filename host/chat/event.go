package chat

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// EventType names an event and the shape of its data.
type EventType string

// The types of event. Each turn closes once, as completed or as an error.
const (
	ConversationStarted   EventType = "conversation.started"
	AssistantDelta        EventType = "assistant.delta"
	AssistantCompleted    EventType = "assistant.completed"
	ToolStarted           EventType = "tool.started"
	ToolProgress          EventType = "tool.progress"
	ToolResult            EventType = "tool.result"
	ProposalCreated       EventType = "proposal.created"
	ProposalUpdated       EventType = "proposal.updated"
	ConversationCompleted EventType = "conversation.completed"
	ConversationError     EventType = "conversation.error"
)

// EndsTurn reports whether an event of this type is a turn's last.
func (t EventType) EndsTurn() bool { return t == ConversationCompleted || t == ConversationError }

// Event is a message of the stream, and a row.
type Event struct {
	Type           EventType `json:"type"`
	ConversationID string    `json:"conversationId"`
	// Sequence rises by one through the whole conversation, from 1.
	Sequence   int64      `json:"sequence"`
	RecordedAt store.Time `json:"timestamp"`
	// Data is a JSON object.
	Data JSON `json:"data"`
}

// TableName tells GORM where events are stored.
func (Event) TableName() string { return "chat_events" }

// JSON is a text column that holds a JSON value.
type JSON string

// MarshalJSON writes the value itself.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(j), nil }

func (j JSON) decode(v any) error { return jsontree.Decode([]byte(j), v) }

// encode is for this package's own types, whose raw parts the gate has checked.
func encode(v any) JSON {
	data, err := jsontree.Encode(v)
	if err != nil {
		panic(err)
	}
	return JSON(data)
}

// StartData is the data of conversation.started, which begins every turn.
type StartData struct {
	TurnID string `json:"turnId"`
	Agent  string `json:"agent,omitzero"`
	// Prompt is the person's message, redacted.
	Prompt      string           `json:"prompt"`
	Attachments []sdk.Attachment `json:"attachments,omitempty"`
}

// TextData is the data of assistant.delta and, without content, of assistant.completed.
type TextData struct {
	MessageID string `json:"messageId"`
	Content   string `json:"content,omitzero"`
}

// ToolData is the data of the three tool events.
type ToolData struct {
	ToolName   string `json:"toolName"`
	ToolCallID string `json:"toolCallId"`
	// Status is Running, or how the call ended.
	Status  string         `json:"status"`
	Summary string         `json:"summary"`
	Code    sdk.Code       `json:"code,omitzero"`
	Output  jsontext.Value `json:"output,omitzero"`
}

// ProposalData is the data of the two proposal events.
type ProposalData struct {
	ProposalID string `json:"proposalId"`
	Status     string `json:"status"`
	Kind       string `json:"kind"`
	Summary    string `json:"summary"`
	ReviewURL  string `json:"reviewUrl,omitzero"`
}

// EndData is the data of conversation.completed and, with a code and a message, of conversation.error.
type EndData struct {
	TurnID  string   `json:"turnId"`
	Code    sdk.Code `json:"code,omitzero"`
	Message string   `json:"message,omitzero"`
	Usage   Usage    `json:"usage"`
}

// Usage is the tokens that were used.
type Usage struct {
	sdk.Usage
	TotalTokens int64 `json:"totalTokens"`
	// Estimated says that the provider did not count them all.
	Estimated bool `json:"estimated,omitzero"`
}

func (u *Usage) add(more sdk.Usage) {
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.TotalTokens = u.Total()
}

// newEvent returns an event that gets its place when it is stored.
func newEvent(kind EventType, data any) Event {
	return Event{Type: kind, RecordedAt: store.Now(), Data: encode(data)}
}

func endOf(turnID string, usage Usage, failure error) EndData {
	end := EndData{TurnID: turnID, Usage: usage}
	if failure != nil {
		cause := sdk.AsError(failure)
		end.Code, end.Message = cause.Code, cause.Message
	}
	return end
}

func (d EndData) event() Event {
	if d.Code != "" {
		return newEvent(ConversationError, d)
	}
	return newEvent(ConversationCompleted, d)
}
