package activities

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// A role is what an activity does with its subject. Vendors offer several for
// each subject, as in GetIssue, SearchIssues, DeleteIssue and WatchIssues.
type role uint8

const (
	acts role = iota
	reads
	lists
	removes
	// starts is a trigger of general use, such as a timer; watches is one for a certain event.
	starts
	watches
	roles
)

var roleVerbs = map[string]role{
	"get": reads, "fetch": reads, "lookup": reads, "retrieve": reads, "search": lists, "list": lists, "find": lists,
	"delete": removes, "remove": removes, "kick": removes, "leave": removes, "watch": watches,
}

func roleOf(d *workflow.Descriptor) role {
	switch name := split(d.Name); {
	case strings.HasPrefix(d.Description, "Triggers when"), d.IsTrigger() && strings.Contains(d.Description, " when "):
		return watches
	case d.IsTrigger():
		return starts
	case len(name) > 1:
		return roleVerbs[name[0]]
	default:
		return acts
	}
}

var (
	eventWords    = setOf("when whenever once upon trigger triggered triggers receive received receives")
	questionWords = setOf("what which who whose is are has have does did")
	changingVerbs = stems("create", "update", "remove", "send", "save")
	removingVerbs = stems("remove", "leave")
	watchingVerbs = stems("watch")
	// adviceWords make a question one about building a workflow, and not about its data.
	adviceWords = setOf("activity activities step way i elsa")
)

// leanings returns how much each role suits a query, by the form of the request.
func leanings(tokens []token) [roles]float32 {
	by := [roles]float32{acts: 1, reads: 1, lists: 1, removes: 0.8, starts: 1, watches: 0.8}
	says := func(words map[string]bool) bool {
		return slices.ContainsFunc(tokens, func(t token) bool { return words[t.word] })
	}
	if means(tokens, removingVerbs) {
		by[removes] = 1.1
	}
	// In "send a mail when it fails" the event is only the occasion.
	orders := means(tokens[:1], changingVerbs)
	switch {
	case says(eventWords) && !orders || means(tokens, watchingVerbs):
		by[starts], by[watches] = 1.35, 1.5
	case questionWords[tokens[0].word] && !says(adviceWords):
		by[reads], by[lists] = 1.4, 1.4
	case !means(tokens, changingVerbs):
		by[reads], by[lists] = 1.05, 1.05
	}
	if slices.ContainsFunc(tokens, isPlural) && !means(tokens, changingVerbs) {
		by[lists] *= 1.15
	}
	return by
}

func isPlural(t token) bool {
	return len(t.word) > 2 && !stopWords[t.word] && strings.HasSuffix(t.word, "s") && !strings.HasSuffix(t.term, "s")
}

// means reports whether any of the words has one of the stems, or may stand for it.
func means(tokens []token, verbs []string) bool {
	isVerb := func(term string) bool { return slices.Contains(verbs, term) }
	return slices.ContainsFunc(tokens, func(t token) bool { return isVerb(t.term) || slices.ContainsFunc(meanings[t.term], isVerb) })
}
