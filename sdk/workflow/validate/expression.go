package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

const javaScript = "JavaScript"

var (
	// coreSyntaxes are part of every server.
	coreSyntaxes = []string{"Literal", "Object", "Json", "Variable", "Input"}
	// moduleSyntaxes come with Elsa's optional modules. They are presumed installed if the server's list is unknown.
	moduleSyntaxes = []string{javaScript, "Liquid", "CSharp", "Python", "Secret", "Sql", "Delegate", "Dictionary"}
	// syntaxNicknames are too far from the real names to be found as typos.
	syntaxNicknames = map[string]string{"js": javaScript, "c#": "CSharp", "py": "Python"}
)

func isScriptSyntax(syntax string) bool {
	return syntax == javaScript || syntax == "Liquid" || syntax == "CSharp" || syntax == "Python"
}

// expressions checks what an activity computes, which needs no descriptor.
func (c *checker) expressions(a *workflow.Activity) {
	for _, e := range a.Expressions() {
		if e.Syntax == "" || e.Syntax == "Literal" || isBlank(e.Value) || strings.HasPrefix(e.Input, "_") {
			continue
		}
		s := site{activity: a, path: e.Path, key: e.Input}
		switch {
		case !c.hasSyntax(e.Syntax):
			c.unknownSyntax(s, e.Syntax)
		case e.Syntax == "Variable":
			c.variableReference(s, e.Data())
		case e.Syntax == "Input":
			c.inputReference(s, e.Data())
		case isScriptSyntax(e.Syntax):
			c.script(s, e.Syntax, e.Value.Str())
		}
	}
}

func (c *checker) serverSyntaxes() (syntaxes []string, known bool) {
	if c.env.Catalog == nil || c.env.Catalog.Syntaxes == nil {
		return moduleSyntaxes, false
	}
	return c.env.Catalog.Syntaxes, true
}

// hasSyntax matches case, as Elsa does.
func (c *checker) hasSyntax(syntax string) bool {
	installed, _ := c.serverSyntaxes()
	return slices.Contains(coreSyntaxes, syntax) || slices.Contains(installed, syntax)
}

func (c *checker) unknownSyntax(s site, syntax string) {
	installed, known := c.serverSyntaxes()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(coreSyntaxes, installed))))
	likely := syntaxNicknames[strings.ToLower(syntax)]
	if !c.hasSyntax(likely) {
		likely = c.closest(syntax, func() []string { return all })
	}
	f := finding{
		code: CodeUnknownSyntax, about: syntax,
		message: fmt.Sprintf("The server has no expression syntax %s; Elsa would drop the input.", quote(syntax)),
		fix:     "Use one of " + listed(all) + ".",
	}
	if !known {
		f.message = fmt.Sprintf("%s is none of Elsa's expression syntaxes; a server without it drops the input.", quote(syntax))
		f.fix += ` If the server adds this one, list it under "syntaxes" in activities.json.`
	}
	f.fix = didYouMean(likely, f.fix)
	c.report(s, f)
}

func (c *checker) script(s site, syntax, source string) {
	if syntax == javaScript {
		if f := checkJavaScript(source); f.code != "" {
			f.about = source
			c.report(s, f)
			return
		}
	}
	c.suspectScript(s, syntax, source)
	c.scriptReferences(s, syntax, source)
	c.outputReads(s, syntax, source)
}
