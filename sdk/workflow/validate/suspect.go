package validate

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

var (
	// openingName matches a script that begins by reading a name, which therefore is in no string or comment.
	openingName = regexp.MustCompile(`^\s*(?:return\s+)?!?([A-Za-z_]\w*)\s*(?:$|[.\[<>!+\-*/?;]|==|&&|\|\|)`)
	liquidName  = regexp.MustCompile(`\{\{-?\s*([A-Za-z_]\w*)`)
	// oneProperty matches {id: 1}, which parses, as a block with a label.
	oneProperty = regexp.MustCompile(`^\s*\{\s*\w+\s*:`)
	// scriptGlobals belong to JavaScript or Elsa, whatever the workflow declares.
	scriptGlobals = foldSet{"variables", "input", "args", "Date", "JSON", "Math", "Number", "String", "Object", "Array", "Guid", "DateTime", "TimeSpan"}
)

// suspectScript warns of a script that parses, and does not do what its author most likely meant.
func (c *checker) suspectScript(s site, syntax, source string) {
	warn := func(message, fix string) {
		c.report(s, finding{code: CodeSuspectScript, severity: workflow.Warning, message: message, fix: fix})
	}
	isBareVariable := func(name string) bool {
		return c.declared.variables[looseName(name)] == name && !scriptGlobals.has(name)
	}
	switch {
	case syntax == javaScript && oneProperty.MatchString(source) && parseJavaScript("("+source+"\n)") == nil:
		warn("The script is read as a block, so its value is not the object.", objectFix)
	case syntax == javaScript && len(c.declared.variables) > 0:
		if match := openingName.FindStringSubmatch(source); match != nil && isBareVariable(match[1]) {
			warn(fmt.Sprintf("JavaScript does not know the variable %s by its bare name.", quote(match[1])), fmt.Sprintf("Write getVariable(%s).", quote(match[1])))
		}
	case syntax == "Liquid" && !strings.Contains(source, "{%"): // A tag can define any name.
		for _, match := range liquidName.FindAllStringSubmatch(source, -1) {
			if isBareVariable(match[1]) {
				warn(fmt.Sprintf("Liquid does not know the variable %s by its bare name, and writes nothing.", quote(match[1])), "Write Variables."+shorten(match[1])+".")
				return
			}
		}
	}
}
