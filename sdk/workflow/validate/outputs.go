package validate

import (
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// handles are what scripts can call a workflow's activities: each id and name as it is, and by its looseName.
// Whether an accessor has the id or the name depends on the tool that made the workflow, so either passes.
type handles struct{ exact, loose map[string]bool }

func handlesOf(doc *workflow.Document) *handles {
	h := &handles{exact: map[string]bool{}, loose: map[string]bool{}}
	if doc == nil {
		return h
	}
	for _, a := range doc.Activities() {
		for _, handle := range []string{a.ID, a.Name()} {
			h.exact[handle], h.loose[looseName(handle)] = true, true
		}
	}
	return h
}

// An outputRead is a script's use of an activity's output.
type outputRead struct {
	// text is the activity in getOutputFrom("Hook", …), or the whole of an accessor such as getParsedContentFromHook.
	text       string
	isAccessor bool
}

// maxAccessor keeps the tries for one accessor few.
const maxAccessor = 200

func (h *handles) resolves(read outputRead) bool {
	if !read.isAccessor {
		return h.exact[read.text]
	}
	// "From" may also be a part of the output's name or of the activity's.
	for _, activity, found := strings.Cut(read.text, "From"); found; _, activity, found = strings.Cut(activity, "From") {
		if h.loose[looseName(activity)] {
			return true
		}
	}
	return false
}

// outputReadAt returns the read that starts with a word of a script. Its text is empty if there is none.
func outputReadAt(syntax, word, rest string) outputRead {
	switch {
	case syntax == "CSharp" && word == "Output" && strings.HasPrefix(rest, ".From"):
		if open := strings.IndexByte(rest[:min(len(rest), maxAccessor)], '('); open >= 0 {
			return outputRead{text: quotedArgument(rest[open:])}
		}
	case syntax != javaScript || len(word) > maxAccessor || !strings.HasPrefix(word, "get"):
	case word == "getOutputFrom":
		return outputRead{text: quotedArgument(rest)}
	case strings.HasPrefix(rest, "()") && strings.Contains(word, "From"):
		return outputRead{text: word, isAccessor: true}
	}
	return outputRead{}
}

// outputReads checks that the activities whose outputs a script reads are there.
func (c *checker) outputReads(s site, syntax, source string) {
	if !strings.Contains(source, "From") {
		return
	}
	seen := definedNames(source)
	for word, rest := range words(source) {
		read := outputReadAt(syntax, word, rest)
		name := strings.TrimPrefix(read.text, "get")
		if name == "" || seen[name] || isHidden(name) || read.isAccessor && c.isDeclared(name) {
			continue
		}
		if seen[name] = true; c.handles().resolves(read) {
			continue
		}
		f := finding{
			code: CodeUnknownSource, severity: workflow.Warning, about: read.text,
			message: fmt.Sprintf("The script reads an output by %s, which names no activity of the workflow.", quote(read.text)),
			fix:     `Use getOutputFrom("id", "Output") with the activity's id, or bind the output to a variable.`,
		}
		if c.formerHandles().resolves(read) {
			f.severity = workflow.Error
			f.message = fmt.Sprintf("The script reads an output by %s, and the change removes or renames that activity.", quote(read.text))
			f.fix = "Change the script as well, or keep the activity with its id and name."
		}
		c.report(s, f)
	}
}
