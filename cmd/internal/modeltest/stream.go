package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/weaver/weaver/sdk"
)

type object = map[string]any

// dialect writes one reply in one protocol.
type dialect interface {
	start(Reply)
	text(delta string)
	call(id string, call sdk.ToolCall)
	finish(Reply)
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, request *Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	out := events{w: w, id: fmt.Sprintf("msg_%d", s.ids.Add(1)), model: request.Model}
	var d dialect = &completionChunks{events: out}
	if request.API == Anthropic {
		d = &messageEvents{events: out, block: -1}
	}

	d.start(reply)
	first := min(1, len(reply.Deltas))
	for _, delta := range reply.Deltas[:first] {
		d.text(delta)
	}
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	for _, delta := range reply.Deltas[first:] {
		d.text(delta)
	}
	for i, call := range reply.Calls {
		if !reply.ReusesIDs {
			i = int(s.ids.Add(1))
		}
		d.call(fmt.Sprintf("call_%d", i), call)
	}
	switch reply.Ending {
	case Cut:
		panic(http.ErrAbortHandler)
	case Complete, OutOfTokens:
		d.finish(reply)
	}
}

type events struct {
	w         http.ResponseWriter
	id, model string
}

func (e events) send(prefix string, data object) {
	encoded, _ := json.Marshal(data) // Only strings and numbers are encoded.
	fmt.Fprintf(e.w, "%sdata: %s\n\n", prefix, encoded)
	_ = http.NewResponseController(e.w).Flush()
}

// halves splits arguments, which real servers stream in pieces.
func halves(arguments string) []string {
	runes := []rune(arguments)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func (r Reply) reason(stop, tools, length string) string {
	switch {
	case r.Ending == OutOfTokens:
		return length
	case len(r.Calls) > 0:
		return tools
	}
	return stop
}

// completionChunks is the protocol of OpenAI and Azure.
type completionChunks struct {
	events
	calls int
}

func (c *completionChunks) chunk(usage any, choices ...object) {
	c.send("", object{"id": c.id, "object": "chat.completion.chunk", "created": 1, "model": c.model, "choices": append([]object{}, choices...), "usage": usage})
}

func (c *completionChunks) delta(delta object) { c.chunk(nil, object{"index": 0, "delta": delta}) }

func (c *completionChunks) start(Reply) { c.delta(object{"role": "assistant", "content": ""}) }

func (c *completionChunks) text(delta string) { c.delta(object{"content": delta}) }

func (c *completionChunks) call(id string, call sdk.ToolCall) {
	c.delta(object{"tool_calls": []object{{"index": c.calls, "id": id, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
	for _, part := range halves(call.Arguments) {
		c.delta(object{"tool_calls": []object{{"index": c.calls, "function": object{"arguments": part}}}})
	}
	c.calls++
}

func (c *completionChunks) finish(r Reply) {
	c.chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": r.reason("stop", "tool_calls", "length")})
	if r.Usage.Total() > 0 {
		c.chunk(object{"prompt_tokens": r.Usage.InputTokens, "completion_tokens": r.Usage.OutputTokens, "total_tokens": r.Usage.Total()})
	}
	fmt.Fprint(c.w, "data: [DONE]\n\n")
}

// messageEvents is the protocol of Anthropic.
type messageEvents struct {
	events
	block int
}

func (m *messageEvents) event(kind string, data object) {
	data["type"] = kind
	m.send("event: "+kind+"\n", data)
}

func (m *messageEvents) closeBlock() {
	if m.block >= 0 {
		m.event("content_block_stop", object{"index": m.block})
	}
}

func (m *messageEvents) openBlock(block object) {
	m.closeBlock()
	m.block++
	m.event("content_block_start", object{"index": m.block, "content_block": block})
}

func (m *messageEvents) start(r Reply) {
	m.event("message_start", object{"message": object{
		"id": m.id, "type": "message", "role": "assistant", "model": m.model, "content": []object{},
		"usage": object{"input_tokens": r.Usage.InputTokens, "output_tokens": 0},
	}})
}

func (m *messageEvents) text(delta string) {
	if m.block < 0 {
		m.openBlock(object{"type": "text", "text": ""})
	}
	m.event("content_block_delta", object{"index": m.block, "delta": object{"type": "text_delta", "text": delta}})
}

func (m *messageEvents) call(id string, call sdk.ToolCall) {
	m.openBlock(object{"type": "tool_use", "id": id, "name": call.Name, "input": object{}})
	for _, part := range halves(call.Arguments) {
		m.event("content_block_delta", object{"index": m.block, "delta": object{"type": "input_json_delta", "partial_json": part}})
	}
}

func (m *messageEvents) finish(r Reply) {
	m.closeBlock()
	m.event("message_delta", object{
		"delta": object{"stop_reason": r.reason("end_turn", "tool_use", "max_tokens")},
		"usage": object{"output_tokens": r.Usage.OutputTokens},
	})
	m.event("message_stop", object{})
}
