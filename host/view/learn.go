package view

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// learn returns a redactor that knows every secret of the run by its value.
func (r *Run) learn(base *redact.Redactor) *redact.Redactor {
	var found evidence
	addState := func(state *jsontree.Node, d *workflow.Descriptor) {
		found.add(state)
		if state != nil && d != nil {
			found.secrets = append(found.secrets, base.State(state, d)...)
		}
	}
	found.secrets = slices.Concat(r.facts.secrets, base.Held(r.raw.Variables, r.facts.sources), base.Held(r.raw.Input, r.facts.sources))
	found.add(r.raw.Variables, r.raw.Input, r.raw.Output, r.raw.Properties)
	found.add(jsontree.NewString(r.raw.Name), jsontree.NewString(r.raw.CorrelationID))
	for _, bookmark := range r.raw.Bookmarks {
		found.add(bookmark.Payload)
	}
	for _, activity := range r.raw.Activities {
		addState(activity.ActivityState, r.contextType(activity))
	}
	for _, incident := range r.raw.Incidents {
		found.addText(incident.Message)
		found.addText(incident.ExceptionMessage)
		found.addException(incident.Exception)
	}
	for _, e := range r.executions {
		addState(e.ActivityState, r.executionType(e))
		found.add(e.Outputs, e.Payload)
		found.addException(e.Exception)
	}
	return found.teach(base, r.Missing() != nil)
}

// evidence gathers the places in which a secret may give itself away.
type evidence struct {
	trees    []*jsontree.Node
	messages []string
	secrets  []string
}

func (e *evidence) add(trees ...*jsontree.Node) {
	for _, tree := range trees {
		if !isBlank(tree) {
			e.trees = append(e.trees, tree)
		}
	}
}

func (e *evidence) addText(message string) {
	if message != "" {
		e.add(jsontree.NewString(message))
		e.messages = append(e.messages, message)
	}
}

func (e *evidence) addException(exception *sdk.Exception) {
	for ; exception != nil; exception = exception.InnerException {
		e.addText(exception.Message)
		e.add(jsontree.NewString(exception.StackTrace))
	}
}

var (
	longWord = regexp.MustCompile(`[\w!#$%*+@^~-]{10,}`)
	// plainID is an id as Elsa and .NET make them: a 64-bit number or a GUID.
	plainID = regexp.MustCompile(`^(?:[0-9a-f]{1,16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
)

// teach returns a redactor that also hides what is secret in the evidence. If wary, it takes
// each long word of a message that mixes small letters and digits for a secret, unless it is an id.
func (e *evidence) teach(r *redact.Redactor, wary bool) *redact.Redactor {
	if wary {
		for _, word := range longWord.FindAllString(strings.Join(e.messages, " "), -1) {
			if strings.ContainsAny(word, "0123456789") && word != strings.ToUpper(word) && !plainID.MatchString(word) {
				e.secrets = append(e.secrets, word)
			}
		}
	}
	return knowing(r, e.secrets).Learn(e.trees...)
}
