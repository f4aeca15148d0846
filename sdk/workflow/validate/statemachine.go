package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// stateMachine checks the names of states. Elsa matches them exactly, and passes over one that it does not know.
func (c *checker) stateMachine(a *workflow.Activity) {
	states := map[string]bool{}
	for _, state := range a.Node.Get("states").List() {
		states[state.Get("name").Str()] = true
	}
	names := func() []string { return slices.Sorted(maps.Keys(states)) }
	check := func(s site, name *jsontree.Node, effect string) {
		if name.Str() != "" && states[name.Str()] || isHidden(name.Str()) {
			return
		}
		f := finding{code: CodeUnknownState, about: name.Str(), message: fmt.Sprintf("There is no state %s, so %s.", quote(name.Str()), effect)}
		if name.Str() == "" {
			f.message = fmt.Sprintf("No state is named here, so %s.", effect)
		}
		f.fix = didYouMean(c.closest(name.Str(), names), `Give the name of one of the "states".`)
		c.report(s, f)
	}
	if len(states) > 0 && isBlank(a.Node.Get("currentState")) {
		check(at(a, "initialState"), a.Node.Get("initialState"), "the state machine ends at once")
	}
	for i, transition := range a.Node.Get("transitions").List() {
		s := at(a, "transitions").item(i)
		check(s.member("from"), transition.Get("from"), "the transition is never taken")
		check(s.member("to"), transition.Get("to"), "the transition is never taken")
		c.constantCondition(s.member("condition"), transition.Get("condition", "expression"))
	}
}
