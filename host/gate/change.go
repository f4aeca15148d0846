package gate

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Only the review of a change tells which of its values are secret. So a call's summary, which
// comes before that, has none of them, and neither has the record of a call that got no review.

// changeIn returns a list of the arguments that may be a draft or operations, in whatever form
// they were written. Those sent to the wrong tool count too.
func changeIn(arguments *jsontree.Node, tool *registry.Tool) *jsontree.Node {
	change := jsontree.NewArray()
	for _, m := range arguments.Fields() {
		if tool != nil && tool.Mutability != sdk.Proposal && tool.Arguments.Has(m.Key) {
			continue
		}
		text := strings.TrimSpace(m.Value.Str())
		if text == "" || text[0] == '{' || text[0] == '[' || slices.Contains([]string{"draft", "operations", "value"}, strings.ToLower(m.Key)) {
			// Under its key, a part of an activity or of an operation reads as it does in its place.
			change.Items = append(change.Items, jsontree.NewObject().Set(m.Key, m.Value))
		}
	}
	return change
}

// given returns the values of the change in the call's arguments, if there is one.
func (c *call) given() []string {
	arguments, _ := jsontree.Parse(c.Arguments) // Unreadable arguments have no fields.
	return redact.Given(changeIn(arguments, c.tool))
}

// argumentsWithout returns the call's arguments with these secrets hidden.
func (c *call) argumentsWithout(secrets []string) jsontext.Value {
	if len(secrets) == 0 {
		return c.Arguments
	}
	arguments, _ := jsontree.Parse(c.Arguments) // They gave the secrets, so they are readable.
	redact.HideGiven(changeIn(arguments, c.tool), secrets)
	return c.redactor.Knowing(secrets...).Typed().JSON(arguments.JSON())
}

// learn hides secrets that came to light during the call in its result and its record.
func (c *call) learn(secrets []string) {
	c.Arguments, c.redactor = c.argumentsWithout(secrets), c.redactor.Knowing(secrets...)
	c.reviewed, c.withheld = true, c.withheld || len(secrets) > 0
}

// checkArguments words its error from arguments without the change's values, since it may quote a part of one.
func (c *call) checkArguments() error {
	err := checkArguments(c.tool, c.Arguments)
	if err == nil {
		return nil
	}
	if safe := checkArguments(c.tool, c.argumentsWithout(c.given())); safe != nil {
		return safe
	}
	return err
}
