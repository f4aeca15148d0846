package validate

import (
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// step is an activity in a flowchart.
type step struct {
	*workflow.Activity
	next       []*step
	hasInbound bool
	reached    bool
	outcomes   *outcomes // made on first use
}

// chart is the graph of one flowchart.
type chart struct {
	steps []step
	byID  map[string]*step
}

func newChart(flowchart *workflow.Activity) *chart {
	g := &chart{steps: make([]step, 0, len(flowchart.Children)), byID: make(map[string]*step, len(flowchart.Children))}
	for _, child := range flowchart.Children {
		if child.Port == "activities" && g.byID[child.ID] == nil {
			g.steps = append(g.steps, step{Activity: child})
			g.byID[child.ID] = &g.steps[len(g.steps)-1]
		}
	}
	return g
}

func (g *chart) link(connection workflow.Connection) {
	if from, to := g.byID[connection.From], g.byID[connection.To]; from != nil && to != nil {
		from.next, to.hasInbound = append(from.next, to), true
	}
}

func (g *chart) ids() []string {
	ids := make([]string, len(g.steps))
	for i := range g.steps {
		ids[i] = g.steps[i].ID
	}
	return ids
}

func (c *checker) flowchart(a *workflow.Activity) {
	g := newChart(a)
	connections := a.Connections()
	seen := make(map[[3]string]bool, len(connections))
	for _, connection := range connections {
		from, to := g.byID[connection.From], g.byID[connection.To]
		s := site{activity: a, path: connection.Path}
		key := [3]string{connection.From, connection.Port, connection.To}
		switch {
		case from == nil || to == nil:
			c.dangling(s, g, connection)
		case seen[key]:
			s.activity = from.Activity
			c.report(s, finding{
				code: CodeRepeatedConnection, severity: workflow.Warning, about: connection.Port, other: to.ID,
				message: fmt.Sprintf("%s is connected to %s twice, which can run it twice.", quote(from.ID), quote(to.ID)),
				fix:     "Remove one of the connections.",
			})
		default:
			s.activity = from.Activity
			if f := c.outcome(from, connection); f.code != "" {
				f.about, f.other = from.Type+connection.Port, to.ID
				c.report(s, f)
			}
		}
		seen[key] = true
		g.link(connection)
	}
	// Elsa sets aside the connections of an activity that is not installed, and restores them later.
	parked := workflow.Activity{Node: jsontree.NewObject().Set("connections", a.Node.Get("customProperties", "notFoundConnections"))}
	for _, connection := range parked.Connections() {
		g.link(connection)
	}
	c.reachability(a, g)
}

// dangling reports at the end that exists, if one does.
func (c *checker) dangling(s site, g *chart, connection workflow.Connection) {
	end, missing, present := "target", connection.To, connection.From
	if g.byID[connection.From] == nil {
		end, missing, present = "source", connection.From, connection.To
	}
	f := finding{
		code: CodeDanglingConnection, about: end + connection.Port, other: missing,
		message: fmt.Sprintf("The connection's %s %s is not an activity of this flowchart; Elsa would drop the connection.", end, quote(missing)),
	}
	switch {
	case missing == "":
		f.message = "The connection names no " + end + "."
		f.fix = `In Elsa's JSON a connection is {"source": {"activity", "port"}, "target": {"activity", "port": "In"}}.`
	case c.byID[missing] != nil:
		f.fix = "That activity is at " + c.byID[missing].Path + ". Connections join only the direct children of one flowchart."
	default:
		f.fix = didYouMean(c.closest(missing, g.ids), "Add the activity, or remove the connection.")
	}
	if other := g.byID[present]; other != nil {
		s.activity = other.Activity
	}
	c.report(s, f)
}

// entries returns the steps at which Elsa can begin the flowchart.
func (c *checker) entries(a *workflow.Activity, g *chart) []*step {
	var entries []*step
	if start := a.Node.Get("start").Str(); g.byID[start] != nil {
		entries = append(entries, g.byID[start])
	} else if start != "" {
		c.report(at(a, "start"), finding{
			code: CodeDanglingStart, severity: workflow.Warning, other: start,
			message: fmt.Sprintf(`"start" names %s, which is not an activity of this flowchart.`, quote(start)),
			fix:     didYouMean(c.closest(start, g.ids), `Remove "start".`),
		})
	}
	for i := range g.steps {
		if s := &g.steps[i]; s.CanStartWorkflow() {
			if d := c.descriptor(s.Activity); d == nil || d.IsTrigger() {
				entries = append(entries, s)
			}
		}
	}
	for _, isFirst := range []func(step) bool{
		func(s step) bool { return s.Type == "Elsa.Start" },
		func(s step) bool { return s.CanStartWorkflow() },
		func(s step) bool { return !s.hasInbound },
		func(step) bool { return true },
	} {
		if i := slices.IndexFunc(g.steps, isFirst); i >= 0 {
			return append(entries, &g.steps[i])
		}
	}
	return entries
}

func (c *checker) reachability(a *workflow.Activity, g *chart) {
	entries := c.entries(a, g)
	for pending := slices.Clone(entries); len(pending) > 0; {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !s.reached {
			s.reached = true
			pending = append(pending, s.next...)
		}
	}
	for i := range g.steps {
		s := &g.steps[i]
		isLoose := !s.hasInbound && !s.reached
		if isLoose || a.Parent == nil && s == entries[len(entries)-1] {
			c.unarmedTrigger(s.Activity)
		}
		if !s.reached {
			c.report(at(s.Activity, ""), finding{
				code: CodeUnreachable, severity: workflow.Warning,
				message: fmt.Sprintf("%s never runs: no connection leads to it from %s, where the flowchart begins.", quote(s.ID), quote(entries[0].ID)),
				fix:     "Connect it, or remove it.",
			})
		}
	}
}
