package validate_test

import (
	"testing"

	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

func TestExcuse(t *testing.T) {
	env := realEnv(t)
	delay := func(id, span string) string { return activity(id, "Elsa.Delay", "timeSpan", literal(span)) }
	chain := func(activities []string, connections ...string) *workflow.Document {
		return parse(t, flowchart(activities, connections))
	}
	baseline := validate.Check(chain([]string{delay("a", "soon"), writeLine("b")}, connection("a", "Nope", "b")), env)
	for _, c := range []struct {
		name    string
		doc     *workflow.Document
		renames map[string]string
		errors  int
	}{
		{"paths shift", chain([]string{writeLine("new"), delay("a", "soon"), writeLine("b")}, connection("new", "Done", "a"), connection("a", "Nope", "b")), nil, 0},
		{"both ends renamed", chain([]string{delay("b", "soon"), writeLine("a")}, connection("b", "Nope", "a")), map[string]string{"a": "b", "b": "a"}, 0},
		{"same fault on another activity", chain([]string{delay("a", "soon"), delay("c", "soon")}), nil, 1},
		{"fault moved to another activity", chain([]string{delay("a", "00:01:00"), delay("c", "soon")}), nil, 1},
		{"another bad value", chain([]string{delay("a", "later")}), nil, 1},
		{"bad outcome to another target", chain([]string{delay("a", "soon"), writeLine("c")}, connection("a", "Nope", "c")), nil, 1},
		{"id taken over", chain([]string{delay("a", "soon")}), map[string]string{"b": "a"}, 1},
	} {
		found := validate.Check(c.doc, env)
		excused := validate.Excuse(found, baseline, c.renames)
		if got := len(errorsOf(excused)); got != c.errors || len(excused) != len(found) || !workflow.HasErrors(found) {
			t.Errorf("%s: got %+v, want %d errors", c.name, excused, c.errors)
		}
	}
}

func TestEachOldFaultExcusesOne(t *testing.T) {
	fault := func(path string) workflow.Diagnostic {
		return workflow.Diagnostic{Code: "other", Severity: workflow.Error, ActivityID: "a", Path: path}
	}
	found := []workflow.Diagnostic{fault("$.root.activities[1].body"), fault("$.root.activities[1].url"), fault("$.root.activities[1].url")}
	got := validate.Excuse(found, []workflow.Diagnostic{fault("$.root.activities[0].url")}, nil)
	if got[0].Severity != workflow.Error || got[1].Severity != workflow.Warning || got[2].Severity != workflow.Error {
		t.Errorf("got %+v", got)
	}
}
