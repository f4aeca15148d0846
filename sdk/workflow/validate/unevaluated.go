package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

var (
	liquidInText   = regexp.MustCompile(`\{\{-?\s*(?:Variables|Input)\.\w`)
	accessorInText = regexp.MustCompile(`\bget(?:(?:Variable|Input)\(["']([^"']+)|([A-Z]\w*)\(\))`)
)

// unevaluated finds a literal that was meant to be computed. Elsa would pass it on as it is written.
func (c *checker) unevaluated(s site, e workflow.Expression) (found bool) {
	text := e.Value.Str()
	if e.Value.Is(jsontree.Array) || e.Value.Is(jsontree.Object) {
		text = string(e.Value.JSON())
	}
	f := finding{code: CodeUnevaluated, severity: workflow.Warning, about: text}
	switch {
	case strings.Contains(text, `"syntax"`) && holdsExpression(e.Data()):
		f.severity = workflow.Error
		f.message = fmt.Sprintf("An expression stands inside the value of %s, where Elsa takes it for data.", quote(s.key))
		f.fix = `Make the whole value one expression, such as {"syntax": "JavaScript", "expression": "({id: getOrder().id})"} or "[getOrder().email]".`
	case strings.Contains(text, "{{") && liquidInText.MatchString(text):
		f.message = fmt.Sprintf("The value of %s reads like a Liquid template, but a literal is not evaluated.", quote(s.key))
		f.fix = `Write {"syntax": "Liquid", "expression": "..."}.`
	case strings.Contains(text, "get") && slices.ContainsFunc(accessorInText.FindAllStringSubmatch(text, 5), c.readsDeclared):
		f.message = fmt.Sprintf("The value of %s reads like JavaScript, but a literal is not evaluated.", quote(s.key))
		f.fix = `Write {"syntax": "JavaScript", "expression": "..."}.`
	default:
		return false
	}
	c.report(s, f)
	return true
}

func (c *checker) readsDeclared(accessor []string) bool {
	return c.isDeclared(accessor[1] + accessor[2])
}

// holdsExpression looks below the top of data for an expression in the compact form.
func holdsExpression(data *jsontree.Node) bool {
	isOrHolds := func(n *jsontree.Node) bool {
		syntax := n.Get("syntax").Str()
		return len(n.Fields()) == 2 && n.Get("expression") != nil && (isScriptSyntax(syntax) || foldSet{"Variable", "Input", "Secret"}.has(syntax)) ||
			holdsExpression(n)
	}
	return slices.ContainsFunc(data.List(), isOrHolds) || slices.ContainsFunc(data.Fields(), func(m jsontree.Member) bool { return isOrHolds(m.Value) })
}
