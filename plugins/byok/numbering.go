package byok

import (
	"fmt"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"
	"github.com/go-json-experiment/json/jsontext"
	openaisdk "github.com/openai/openai-go/v3"
)

// numberCalls gives each tool call of a stream an index and an id of its own. Some compatible servers send
// parallel calls all with the index 0, or with none, and the client would join them into one. Others interleave their
// pieces, and the client drops the rest of a call once a higher index has begun, so the indexes count down.
// It rides on the usage hook, which alone sees a chunk before the client reads it.
func numberCalls(chunk openaisdk.ChatCompletionChunk, state map[string]any, metadata fantasy.ProviderMetadata) (fantasy.Usage, fantasy.ProviderMetadata) {
	const key = "weaver.calls"
	calls, ok := state[key].(*numbering)
	if !ok {
		calls = &numbering{open: map[int64]*openCall{}, taken: map[string]bool{}}
		state[key] = calls
	}
	for _, choice := range chunk.Choices {
		for i := range choice.Delta.ToolCalls {
			calls.number(&choice.Delta.ToolCalls[i])
		}
	}
	return openai.DefaultStreamUsageFunc(chunk, state, metadata)
}

type numbering struct {
	open  map[int64]*openCall // by the server's index
	taken map[string]bool
	next  int64
}

type openCall struct {
	id        string // the server's, which may be missing or shared
	ownID     string
	index     int64
	arguments jsontext.Value
}

func (n *numbering) number(piece *openaisdk.ChatCompletionChunkChoiceDeltaToolCall) {
	call := n.open[piece.Index]
	if call == nil || call.endsBefore(piece) {
		call = &openCall{id: piece.ID, ownID: piece.ID, index: n.next}
		if piece.ID == "" || n.taken[piece.ID] {
			call.ownID = fmt.Sprintf("tool-call-%d", -call.index)
		}
		n.taken[piece.ID] = true
		n.open[piece.Index] = call
		n.next--
	}
	call.arguments = append(call.arguments, piece.Function.Arguments...)
	piece.Index = call.index
	piece.ID = call.ownID
}

// endsBefore reports whether piece begins another call. A name alone does not, since some servers repeat it in each piece.
func (c *openCall) endsBefore(piece *openaisdk.ChatCompletionChunkChoiceDeltaToolCall) bool {
	if piece.Function.Name == "" {
		return false
	}
	return piece.ID != "" && piece.ID != c.id || piece.Function.Arguments != "" && c.arguments.IsValid()
}
