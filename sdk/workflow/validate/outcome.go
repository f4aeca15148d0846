package validate

import (
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// choosers exist to pick an outcome. Any other activity may end with Done without saying so.
var choosers = foldSet{"Elsa.FlowDecision", flowSwitch, "Elsa.FlowFork"}

// outcomes are those that one activity can end with.
type outcomes struct {
	names    []string
	set      map[string]bool
	complete bool
}

func (s *step) outcomesBy(d *workflow.Descriptor) *outcomes {
	if s.outcomes == nil {
		o := &outcomes{set: map[string]bool{}}
		o.names, o.complete = d.Outcomes(s.Node)
		for _, name := range o.names {
			o.set[name] = true
			o.complete = o.complete && !isHidden(name)
		}
		// A script can set an outcome that it does not list.
		script := s.Literal("script").Str()
		for literal := range strings.FieldsFuncSeq(script, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
			o.set[literal] = true
		}
		o.complete = o.complete && !isHidden(script)
		s.outcomes = o
	}
	return s.outcomes
}

// outcome returns why the connection's source cannot end with its port, or a finding without a code.
func (c *checker) outcome(from *step, connection workflow.Connection) finding {
	port, d := connection.Port, c.descriptor(from.Activity)
	isDone, variant := port == workflow.OutcomeDone, flowVariants[from.Type]
	switch {
	case isHidden(port), from.MissingType() != "":
		return finding{}
	case isDone && from.Type == ifType && from.Node.Get("then").Is(jsontree.Null) && from.Node.Get("else").Is(jsontree.Null):
		return finding{
			code: CodeWrongBranching, severity: workflow.Warning,
			message: fmt.Sprintf(`Elsa.If has no "then" or "else", so %s runs whatever the condition.`, quote(connection.To)),
			fix:     "To branch with connections, use " + variant + " and its outcomes True and False.",
		}
	case isDone && d != nil && d.IsTerminal:
		return finding{
			code: CodeUnknownOutcome, severity: workflow.Warning,
			message: fmt.Sprintf("%s ends the flow, so %s does not run after it.", from.Type, quote(connection.To)),
			fix:     "Remove the connection, or put " + quote(from.ID) + " last.",
		}
	case isDone && (d == nil || len(d.Ports) == 0 && !choosers.has(from.Type)), from.outcomesBy(d).set[port]:
		return finding{}
	case variant != "":
		return finding{
			code:    CodeWrongBranching,
			message: fmt.Sprintf("%s has no outcome %s: it runs the activities embedded in it, and then ends with Done.", from.Type, quote(port)),
			fix:     "To branch with connections, change its type to " + variant + ".",
		}
	case from.outcomesBy(d).complete:
		return c.unknownOutcome(from, d, connection)
	default:
		return finding{}
	}
}

func (c *checker) unknownOutcome(from *step, d *workflow.Descriptor, connection workflow.Connection) finding {
	port, names := connection.Port, from.outcomesBy(d).names
	f := finding{
		code:    CodeUnknownOutcome,
		message: fmt.Sprintf("%s never ends with the outcome %s, so the connection to %s is never followed.", from.Type, quote(port), quote(connection.To)),
		fix:     didYouMean(c.closest(port, func() []string { return names }), "Its outcomes are "+listed(names)+"."),
	}
	if embedded := d.EmbeddedPort(port); embedded != nil {
		f.fix = fmt.Sprintf("%s is an embedded port: put the activity inside this one, under %s.", quote(port), quote(embedded.Key()))
	} else if rules := d.DynamicOutcomes(); len(rules) > 0 {
		f.fix += " It also has " + strings.Join(rules, "; ") + "."
	}
	if port == workflow.OutcomeDone && !choosers.has(from.Type) {
		f.severity = workflow.Warning
		f.message = fmt.Sprintf("%s does not list the outcome Done, so the connection to %s may never be followed.", from.Type, quote(connection.To))
	}
	return f
}
