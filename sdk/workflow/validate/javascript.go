package validate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja/parser"

	"github.com/weaver/weaver/sdk/workflow"
)

// maxParseWork is how many bytes the parser may have to read for one script.
const maxParseWork = 1 << 20

const objectFix = `Put "return" before the object, or parentheses around it: on its own it is read as a block.`

var (
	// newerThanParser matches syntax that Jint, Elsa's engine, runs and the parser here does not know.
	newerThanParser = regexp.MustCompile(`\bimport\s*\(|\busing\s+\w+\s*=|^#!`)
	// plainArrow matches an arrow function whose parameters can hold no other function.
	plainArrow = regexp.MustCompile(`(?:\w|\([\w ,.:$\[\]{}]*\)) *=>`)
)

func checkJavaScript(source string) finding {
	if isHidden(source) { // A placeholder can stand for any tokens.
		return finding{}
	}
	unchecked := finding{code: CodeUncheckedScript, severity: workflow.Information}
	if isTooDear(source) {
		unchecked.message = "The script is too long or too intricate to check."
		return unchecked
	}
	fault := parseJavaScript(source)
	if fault == nil {
		return finding{}
	}
	if newerThanParser.MatchString(source) {
		unchecked.message = "The script uses syntax that Weaver cannot check."
		return unchecked
	}
	f := finding{code: CodeInvalidJavaScript, fix: "Correct the script."}
	position := fault.File.Position(fault.Offset)
	if line := position.Line - 1; line > strings.Count(source, "\n")+1 {
		f.message = "The JavaScript does not parse: it ends too soon, or its brackets do not match."
	} else {
		f.message = fmt.Sprintf("The JavaScript does not parse at line %d, column %d.", line, position.Column)
		if strings.HasPrefix(fault.Message, "Unexpected") { // Other messages can quote the script.
			f.message += " " + fault.Message + "."
		}
	}
	switch {
	case strings.HasPrefix(strings.TrimSpace(source), "{") && parseJavaScript("("+source+"\n)") == nil:
		f.fix = objectFix
	case strings.Contains(source, "{{"):
		f.fix = "Double braces belong to the syntax Liquid. In JavaScript, write `text ${value}`."
	}
	return f
}

// parseJavaScript returns the first syntax error. Jint allows a return at the top level, so the script is parsed as a function's body.
func parseJavaScript(source string) *parser.Error {
	_, err := parser.ParseFile(nil, "", "async function script() {\n"+source+"\n}", parser.IgnoreRegExpErrors, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok && len(list) > 0 {
		return list[0]
	}
	return nil
}

// isTooDear guards against the parser reading an arrow function's parameters twice,
// which doubles its time for each function nested in a default value.
func isTooDear(source string) bool {
	doublings := strings.Count(source, "=>")
	if doublings > 0 {
		doublings -= len(plainArrow.FindAllStringIndex(source, -1))
	}
	return len(source) > maxParseWork>>doublings
}
