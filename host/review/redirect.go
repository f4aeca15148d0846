package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// RiskSecretRedirected is the code of a change to where a kept secret goes.
const RiskSecretRedirected = "secret-redirected"

// destination matches the inputs that say where an activity sends something.
var destination = regexp.MustCompile(`(?i)^(?:to|cc|bcc|port|path|script|variable|outputName)$|` +
	`ur[li]|host|server|endpoint|address|recipient|receiver|destination|target|connection|proxy|webhook|domain|` +
	`channel|queue|topic|bucket|container|account|region|header|phone|chatId|DefinitionId`)

// A flow is where a workflow's secrets go.
type flow struct {
	// carriers has, for each activity that handles a secret, the inputs that bring one.
	carriers map[string][]string
	// secretVariables hold a secret.
	secretVariables map[string]bool
	// uses lists the uses of variables, by activity.
	uses map[string][]workflow.Usage
}

func traceSecrets(d *workflow.Document, kept []redact.Place) flow {
	f := flow{carriers: map[string][]string{}, secretVariables: map[string]bool{}, uses: map[string][]workflow.Usage{}}
	users := map[string][]workflow.Usage{}
	var holds func(variable string)
	carries := func(activityID, input string) {
		if slices.Contains(f.carriers[activityID], input) {
			return
		}
		f.carriers[activityID] = append(f.carriers[activityID], input)
		for _, u := range f.uses[activityID] {
			if mayWrite(u) {
				holds(u.Name)
			}
		}
	}
	holds = func(variable string) {
		if !f.secretVariables[variable] {
			f.secretVariables[variable] = true
			for _, u := range users[variable] {
				carries(u.ActivityID, u.Where)
			}
		}
	}
	for _, u := range d.Usages() {
		switch {
		case u.Kind == workflow.UsesVariable && u.ActivityID != "":
			f.uses[u.ActivityID], users[u.Name] = append(f.uses[u.ActivityID], u), append(users[u.Name], u)
		case u.Kind == workflow.UsesSyntax && u.Name == "Secret":
			f.carriers[u.ActivityID] = append(f.carriers[u.ActivityID], u.Where)
		}
	}
	for _, place := range kept {
		if place.Variable != "" {
			holds(place.Variable)
		} else if place.ActivityID != "" {
			carries(place.ActivityID, place.Field)
		}
	}
	return f
}

func mayWrite(u workflow.Usage) bool { return isAny(u.Where, "variable", "script") }

func isAny(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// redirections finds the changes to where the secrets of a masked workflow go.
func redirections(before, after *workflow.Document, kept []redact.Place, diff *workflow.Diff, renames map[string]string) []workflow.Risk {
	if len(kept) == 0 && !refersToStore(after) {
		return nil
	}
	f := traceSecrets(after, kept)
	known := map[workflow.Usage]bool{}
	for _, u := range before.Usages() {
		known[workflow.Usage{Kind: u.Kind, Name: u.Name, Where: u.Where, ActivityID: cmp.Or(renames[u.ActivityID], u.ActivityID)}] = true
	}
	var risks []workflow.Risk
	add := func(activityID, format string, args ...any) {
		risks = append(risks, workflow.Risk{Code: RiskSecretRedirected, ActivityID: activityID, Message: fmt.Sprintf(format, args...) + " Check where the secret goes."})
	}
	for _, change := range diff.Activities {
		if change.Change == workflow.Removed || len(f.carriers[change.ID]) == 0 {
			continue
		}
		read := f.newUses(change.ID, known)
		for _, variable := range read {
			add(change.ID, "Activity %q now uses variable %q, which holds a secret.", change.ID, variable)
		}
		if names := f.redirecting(change); len(names) > 0 && change.Change == workflow.Changed && len(read) == 0 {
			add(change.ID, "Activity %q keeps a secret but changes its %s.", change.ID, strings.Join(names, ", "))
		}
	}
	changed := f.changedVariables(diff)
	for _, a := range after.Activities() {
		for _, u := range f.uses[a.ID] {
			if changed[u.Name] && len(f.carriers[a.ID]) > 0 && destination.MatchString(u.Where) && !mayWrite(u) {
				add(a.ID, "Activity %q keeps a secret, and variable %q, which gives its %s, changes.", a.ID, u.Name, u.Where)
			}
		}
	}
	for _, place := range kept {
		if place.Variable != "" && changed[place.Variable] {
			add(place.ActivityID, "Variable %q keeps a secret but its value changes.", place.Variable)
		}
	}
	return risks
}

func refersToStore(d *workflow.Document) bool {
	return slices.ContainsFunc(d.Activities(), func(a *workflow.Activity) bool {
		return slices.ContainsFunc(a.Node.Members, func(m jsontree.Member) bool { return m.Value.Get("expression", "type").Str() == "Secret" })
	})
}

// newUses returns the secret variables that an activity uses where it did not before.
func (f flow) newUses(activityID string, known map[workflow.Usage]bool) (variables []string) {
	for _, u := range f.uses[activityID] {
		if u.ActivityType = ""; f.secretVariables[u.Name] && !known[u] && !slices.Contains(variables, u.Name) {
			variables = append(variables, u.Name)
		}
	}
	return variables
}

// redirecting names the changes of an activity that bear on where its secrets go.
func (f flow) redirecting(change workflow.ActivityChange) (names []string) {
	for _, c := range change.Properties {
		if c.Name == "type" {
			names = append(names, c.Name)
		}
	}
	for _, c := range change.Inputs {
		// To switch to the secret store is what every other finding asks for.
		if (isAny(c.Name, f.carriers[change.ID]...) || destination.MatchString(c.Name)) && c.After.Get("syntax").Str() != "Secret" {
			names = append(names, c.Name)
		}
	}
	return names
}

// changedVariables returns the variables that may get another value than before.
func (f flow) changedVariables(diff *workflow.Diff) map[string]bool {
	changed := map[string]bool{}
	for _, c := range diff.Variables {
		changed[c.Name] = !c.Before.Get("value").Equal(c.After.Get("value"))
	}
	for _, change := range diff.Activities {
		for _, c := range change.Outputs {
			changed[c.After.Str()] = true
		}
		for _, c := range change.Properties {
			for _, v := range c.After.List() {
				if c.Name == "variables" && !slices.ContainsFunc(c.Before.List(), v.Equal) {
					changed[v.Get("name").Str()] = true
				}
			}
		}
		for _, u := range f.uses[change.ID] {
			if mayWrite(u) && len(change.Inputs) > 0 {
				changed[u.Name] = true
			}
		}
	}
	return changed
}
