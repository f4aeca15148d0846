// Package validate finds what Elsa would reject, drop or trip over in a workflow.
//
// It is apart from package workflow so that a program that only reads workflows
// links no JavaScript parser.
//
// A finding names things (types, keys, ids, variables) but never quotes the value
// of an input, which can be a secret.
package validate

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Env is what is known of the server that will run a workflow.
type Env struct {
	// Catalog holds the installed activities. Without one, the checks that need descriptors are skipped.
	Catalog *workflow.Catalog
	// Routes are those of the published workflows. The checked workflow's own are ignored.
	Routes []workflow.Route
	// RoutesArePresumed says that those workflows may run on another server, so a clash with one is only a Warning.
	RoutesArePresumed bool
	// Baseline is the workflow before a change, if any. A script that uses a variable or an activity which only it has is an Error.
	Baseline *workflow.Document
}

// Check returns the findings about doc, the same each time, in time linear in its size.
func Check(doc *workflow.Document, env Env) []workflow.Diagnostic {
	activities := doc.Activities()
	c := &checker{
		env:         env,
		doc:         doc,
		byID:        make(map[string]*workflow.Activity, len(activities)),
		suggestions: maxSuggestions,

		handles:       sync.OnceValue(func() *handles { return handlesOf(doc) }),
		formerHandles: sync.OnceValue(func() *handles { return handlesOf(env.Baseline) }),
	}
	c.options()
	c.declare(activities)
	for _, a := range activities {
		c.identify(a)
	}
	for _, a := range activities {
		c.activity(a)
		c.expressions(a)
		c.bindings(a)
		if a.Type == flowchartType {
			c.flowchart(a)
		}
	}
	c.triggers(activities)
	c.routes(activities)
	return c.found
}

// maxSuggestions bounds the searches for a likely name, each of which reads every candidate.
const maxSuggestions = 40

type checker struct {
	env             Env
	doc             *workflow.Document
	byID            map[string]*workflow.Activity
	declared        declarations
	workflows       map[string]*workflow.Descriptor // by definition id; made on first use
	formerVariables map[string]bool                 // of the baseline, by looseName; made on first use
	suggestions     int                             // searches left
	found           []workflow.Diagnostic

	handles, formerHandles func() *handles // of the workflow and of the baseline
}

// site is the place of a finding.
type site struct {
	activity *workflow.Activity // nil for the workflow itself
	path     string
	key      string // the property, in which Excuse recognises the place after paths shift
}

func at(a *workflow.Activity, key string) site {
	if key == "" {
		return site{activity: a, path: a.Path}
	}
	if i := a.Node.Index(key); i >= 0 {
		key = a.Node.Members[i].Key
	}
	return site{activity: a, path: a.Path + "." + shorten(key), key: key}
}

func (s site) item(i int) site {
	s.path += "[" + strconv.Itoa(i) + "]"
	return s
}

func (s site) member(key string) site {
	s.path += "." + shorten(key)
	return s
}

// finding is a Diagnostic that has no place yet.
type finding struct {
	code     string
	severity workflow.Severity // Error if empty
	message  string
	fix      string
	about    string // the name or value at fault
	other    string // the id of a second activity
}

func (c *checker) report(s site, f finding) {
	d := workflow.Diagnostic{
		Code: f.code, Severity: f.severity, Message: f.message, Path: s.path, Suggestion: f.fix,
		Subject: workflow.Subject{Text: strings.ToLower(s.key) + "\x00" + f.about, OtherActivityID: f.other},
	}
	if d.Severity == "" {
		d.Severity = workflow.Error
	}
	if s.activity != nil {
		d.ActivityID = s.activity.ID
	}
	c.found = append(c.found, d)
}

// closest is workflow.Closest within the budget of one check.
func (c *checker) closest(word string, candidates func() []string) string {
	if c.suggestions--; c.suggestions < 0 {
		return ""
	}
	return workflow.Closest(word, candidates())
}

// didYouMean proposes name, or gives the general advice if there is none.
func didYouMean(name, otherwise string) string {
	if name == "" {
		return otherwise
	}
	return "Did you mean " + quote(name) + "?"
}

func quote(name string) string { return `"` + shorten(name) + `"` }

// shorten replaces an absurd name whole: a part of it might be a part of a secret, which redaction would miss.
func shorten(name string) string {
	if len(name) > 200 {
		return fmt.Sprintf("(%d characters)", len(name))
	}
	return name
}

// listed writes the first few names as a list in a sentence.
func listed(names []string) string {
	const most = 20
	quoted := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// placeholder begins what stands in for a redacted value.
const placeholder = "[REDACTED"

// isHidden reports whether a part of text is redacted, so that nothing can be said of it.
func isHidden(text string) bool { return strings.Contains(text, placeholder) }

// isBlank reports whether n is absent, null, white space, [] or {}.
func isBlank(n *jsontree.Node) bool {
	return strings.TrimSpace(n.Str()) == "" && len(n.List()) == 0 && len(n.Fields()) == 0
}

// foldSet is a set of names that ignores case.
type foldSet []string

func (s foldSet) has(name string) bool {
	for _, member := range s {
		if len(member) == len(name) && strings.EqualFold(member, name) {
			return true
		}
	}
	return false
}
