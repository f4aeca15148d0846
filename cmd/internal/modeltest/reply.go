package modeltest

import (
	"encoding/json"
	"slices"

	"github.com/weaver/weaver/sdk"
)

// Step is a [Reply] or a [Func].
type Step interface{ reply(*Request) Reply }

// Func chooses a reply by looking at the request. It runs on the server's goroutine.
type Func func(*Request) Reply

func (f Func) reply(r *Request) Reply { return f(r) }

// Ending says how a reply's stream stops.
type Ending int

// The endings.
const (
	// Complete ends as the protocol demands.
	Complete Ending = iota
	// Cut drops the connection after the text and the calls.
	Cut
	// Silent closes the stream in good order, but without the protocol's ending.
	Silent
	// OutOfTokens reports that the output limit was reached.
	OutOfTokens
)

// Reply is what the model does with one request.
type Reply struct {
	// Status, if set, refuses the request.
	Status int
	Deltas []string
	Calls  []sdk.ToolCall
	// Hold, if set, pauses after the first delta, or at the start if there is none, until it is closed or the client leaves.
	Hold   <-chan struct{}
	Ending Ending
	Usage  sdk.Usage
	// ReusesIDs numbers the calls from 0 in each reply, as some local servers do.
	ReusesIDs bool
}

func (r Reply) reply(*Request) Reply { return r }

// StepUsage is what a reply made by [Say] or [Call] reports.
var StepUsage = sdk.Usage{InputTokens: 100, OutputTokens: 20}

// Say streams text, one delta for each argument.
func Say(deltas ...string) Reply { return Reply{Deltas: deltas, Usage: StepUsage} }

// Call asks for a tool by its dotted name. Arguments are a value to encode, or a string that is sent as it is.
func Call(tool string, arguments any) Reply { return Say().AndCall(tool, arguments) }

// Fail refuses the request with an HTTP status, in words that quote the key and the address.
func Fail(status int) Reply { return Reply{Status: status} }

// AndCall adds a tool call to the reply.
func (r Reply) AndCall(tool string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok {
		data, err := json.Marshal(arguments)
		if err != nil {
			panic(err)
		}
		text = string(data)
	}
	r.Calls = append(slices.Clip(r.Calls), sdk.ToolCall{Name: sdk.FlatName(tool), Arguments: text})
	return r
}

// HeldBy sets Hold.
func (r Reply) HeldBy(release <-chan struct{}) Reply {
	r.Hold = release
	return r
}

// EndedBy sets Ending.
func (r Reply) EndedBy(ending Ending) Reply {
	r.Ending = ending
	return r
}
