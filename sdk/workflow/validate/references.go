package validate

import (
	"fmt"
	"iter"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// Scripts can create variables, callers can pass inputs that are not declared, and a server
// can add functions. So a name that a script uses and nothing declares is only a warning.

var (
	// engineAccessors are the names after get or set that belong to Elsa or to JavaScript.
	engineAccessors = foldSet{
		"Variable", "Input", "Output", "Outcome", "Outcomes", "LastResult", "CorrelationId", "Config", "Secret", "Timeout", "Interval",
		"Guid", "GuidString", "ShortGuid",
	}
	// engineVariables are created by loops, or are methods of a script's Variables object.
	engineVariables = foldSet{"CurrentValue", "CurrentIndex", "Get", "Set", "size"}
)

// scriptReferences checks the variables and inputs that a script or template names.
func (c *checker) scriptReferences(s site, syntax, source string) {
	var seen map[string]bool
	for word, rest := range words(source) {
		name, isInput, isAccessor := "", false, false
		switch {
		case word == "getVariable" || word == "get_variable":
			name = quotedArgument(rest)
			c.variableCase(s, name)
		case word == "getInput" || word == "get_input":
			name, isInput = quotedArgument(rest), true
		case word == "Variables" || word == "variables" && syntax == javaScript:
			name = memberName(rest)
		case word == "Input" && syntax == "Liquid":
			name, isInput = memberName(rest), true
		case syntax == javaScript && isAccessorCall(word, rest):
			name, isAccessor = word[len("get"):], true
		}
		if name == "" || seen[name] || c.isDeclared(name) {
			continue
		}
		if seen == nil {
			seen = definedNames(source)
		}
		if !seen[name] {
			c.undeclaredInScript(s, name, isInput, isAccessor)
		}
		seen[name] = true
	}
}

// variableCase checks a name that Elsa looks up exactly as it is written.
func (c *checker) variableCase(s site, name string) {
	declared := c.declared.variables[looseName(name)]
	if _, namesake := c.declared.lookUp(s.activity, "\x00", name); declared != "" && declared != name && namesake == nil {
		c.report(s, finding{
			code: CodeUndeclaredVariable, severity: workflow.Warning, about: name,
			message: fmt.Sprintf("The script asks for the variable %s, which is not spelled that way.", quote(name)), fix: didYouMean(declared, ""),
		})
	}
}

// isDeclared lets inputs pass for variables: in a workflow used as an activity they are.
func (c *checker) isDeclared(name string) bool {
	loose := looseName(name)
	return c.declared.variables[loose] != "" || c.declared.inputs[loose] != "" || c.declared.outputs[loose] != "" ||
		engineVariables.has(name) || isHidden(name)
}

func (c *checker) undeclaredInScript(s site, name string, isInput, isAccessor bool) {
	f := finding{code: CodeUndeclaredVariable, severity: workflow.Warning, about: name}
	kind, declared := "variable", names(c.declared.variables, c.declared.inputs)
	if isInput {
		f.code, kind, declared = CodeUndeclaredInput, "input", names(c.declared.inputs)
	}
	f.message = fmt.Sprintf("The script uses the %s %s, which the workflow does not declare.", kind, quote(name))
	if isAccessor {
		f.message += " It fails unless the server adds a function of that name."
	}
	f.fix = didYouMean(c.closest(name, declared), fmt.Sprintf(`Add it to the workflow's "%ss".`, kind))
	if !isInput && c.wasVariable(name) {
		f.severity, f.message = workflow.Error, fmt.Sprintf("The script uses the variable %s, which the change removes.", quote(name))
		f.fix = "Keep the variable, or change the script. The operation renameVariable changes scripts too."
	}
	c.report(s, f)
}

func (c *checker) wasVariable(name string) bool {
	if c.formerVariables == nil && c.env.Baseline != nil {
		c.formerVariables = map[string]bool{}
		for _, variable := range c.env.Baseline.Variables() {
			c.formerVariables[looseName(variable.Get("name").Str())] = true
		}
	}
	return c.formerVariables[looseName(name)]
}

// isAccessorCall recognises the getOrder() and setOrder(x) that Elsa makes for each variable and input.
// Those with From in their name read an activity's output.
func isAccessorCall(word, rest string) bool {
	name := word[min(len(word), len("get")):]
	return (strings.HasPrefix(word, "get") || strings.HasPrefix(word, "set")) && name != "" && 'A' <= name[0] && name[0] <= 'Z' &&
		strings.HasPrefix(rest, "(") && !engineAccessors.has(name) && !strings.HasPrefix(name, "Workflow") && !strings.Contains(name, "From")
}

// definedNames returns the variables that a script creates, and the names in its own get and set functions.
func definedNames(source string) map[string]bool {
	defined, previous := map[string]bool{}, ""
	for word, rest := range words(source) {
		if word == "setVariable" || word == "set_variable" {
			defined[quotedArgument(rest)] = true
		} else if (foldSet{"function", "const", "let", "var"}).has(previous) && len(word) > len("get") {
			defined[word[len("get"):]] = true
		}
		previous = word
	}
	return defined
}

// words yields each identifier that is not a member of something, and the text after it.
func words(source string) iter.Seq2[string, string] {
	return func(yield func(word, rest string) bool) {
		for i := 0; i < len(source); i++ {
			n := identifierLength(source[i:])
			if n > 0 && (i == 0 || source[i-1] != '.') && !yield(source[i:i+n], source[i+n:]) {
				return
			}
			i += n
		}
	}
}

func identifierLength(text string) int {
	for i := range len(text) {
		if b := text[i]; b != '_' && b != '$' && b < 0x80 && (b < '0' || b > '9') && (b|0x20 < 'a' || b|0x20 > 'z') {
			return i
		}
	}
	return len(text)
}

// memberName returns Name from ".Name", unless it is called or partly hidden.
func memberName(rest string) string {
	member, ok := strings.CutPrefix(rest, ".")
	if n := identifierLength(member); ok && !strings.HasPrefix(member[n:], "(") && !strings.HasPrefix(member[n:], placeholder) {
		return member[:n]
	}
	return ""
}

// quotedArgument returns Name from ("Name") or ("Name", ...), and "" if the argument is computed.
func quotedArgument(rest string) string {
	if len(rest) < 2 || rest[0] != '(' || rest[1] != '"' && rest[1] != '\'' {
		return ""
	}
	name, after, _ := strings.Cut(rest[2:min(len(rest), 200)], rest[1:2])
	if !strings.HasPrefix(after, ")") && !strings.HasPrefix(after, ",") {
		return ""
	}
	return name
}
