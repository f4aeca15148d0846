package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// required checks that the inputs which the activity cannot do without are set.
func (c *checker) required(a *workflow.Activity, d *workflow.Descriptor) {
	keys := workflow.RequiredInputs(a.Type)
	if d != nil {
		keys = nil
		for i := range d.Inputs {
			if d.Inputs[i].IsRequired {
				keys = append(keys, d.Inputs[i].Key())
			}
		}
	}
	for _, key := range keys {
		if !isSet(a.Node.Get(key)) && !hasStandIn(a, key) {
			c.missingInput(a, key, workflow.Error)
		}
	}
	// A person may fill in the token later, since a draft must not hold one.
	if in := d.Input("token"); in != nil && !in.IsRequired && !isSet(a.Node.Get("token")) &&
		(strings.HasPrefix(a.Type, "Elsa.Slack.") || strings.HasPrefix(a.Type, "Elsa.GitHub.")) {
		c.missingInput(a, "token", workflow.Warning)
	}
	if a.Type == "Elsa.WriteLine" && a.Node.Get("text").Is(jsontree.Null) {
		c.missingInput(a, "text", workflow.Warning) // It runs, and writes an empty line.
	}
}

func (c *checker) missingInput(a *workflow.Activity, key string, severity workflow.Severity) {
	c.report(at(a, key), finding{
		code: CodeMissingInput, severity: severity, about: a.Type,
		message: fmt.Sprintf("%s needs a value for %s.", a.Type, quote(key)),
		fix:     "Set the input " + quote(key) + ".",
	})
}

// hasStandIn reports whether the activity works without a usually required input.
func hasStandIn(a *workflow.Activity, key string) bool {
	switch {
	case a.Type == "Elsa.SendEmail" && key == "to":
		return isSet(a.Node.Get("cc")) || isSet(a.Node.Get("bcc"))
	case key == "items": // A loop over an empty list is idle, not broken.
		return a.Literal(key).Is(jsontree.Array)
	default:
		return false
	}
}

// isSet reports whether an input, wrapped or bare, has a value or computes one.
func isSet(input *jsontree.Node) bool {
	if expression := input.Get("expression"); expression != nil {
		input = expression.Get("value")
	} else if input.Get("typeName") != nil {
		input = cmp.Or(input.Get("name"), input.Get("id")) // A variable, or else an empty wrapper.
	}
	if text := input.Str(); len(text) < len("[    ]") {
		input = workflow.DecodedValue(input)
	}
	return !isBlank(input)
}
