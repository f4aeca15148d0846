package validate

import (
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// literal checks a constant against the input's type and options.
func (c *checker) literal(a *workflow.Activity, in *workflow.InputDescriptor, key string, e workflow.Expression) {
	if isBlank(e.Value) && !e.Value.Is(jsontree.Array) && !e.Value.Is(jsontree.Object) {
		return
	}
	var f finding
	switch {
	case in.UIHint == "code-editor" && e.Value.Is(jsontree.String) && isScriptSyntax(in.DefaultSyntax):
		c.script(at(a, key), in.DefaultSyntax, e.Value.Text)
	case in.UIHint == "output-picker":
		c.outputReference(at(a, key), e.Value.Str())
	case a.Type == "Elsa.Cron" && strings.EqualFold(key, "cronExpression"):
		if !isHidden(e.Value.Str()) {
			f = checkCron(e.Value.Str())
		}
	default:
		// Cases hold expressions, a code editor has templates of its own, and one finding about a value is enough.
		if f = c.constant(in, e); in.IsWrapped && in.UIHint != "code-editor" && (f.code == "" || f.severity == workflow.Warning) && c.unevaluated(at(a, key), e) {
			return
		}
	}
	if f.code != "" {
		f.about = string(e.Value.Canonical())
		f.message = "The value of " + quote(key) + " " + f.message
		c.report(at(a, key), f)
	}
}

// constant returns what is wrong with a value, as a predicate, or a finding without a code.
func (c *checker) constant(in *workflow.InputDescriptor, e workflow.Expression) finding {
	kind, itemKind := workflow.KindOf(in.TypeName)
	value := e.Value
	isCollection := kind == workflow.ValueList || kind == workflow.ValueDictionary
	isJSON := isCollection || !strings.EqualFold(e.Syntax, "Literal")
	if isJSON {
		value = e.Data()
	}
	text := strings.TrimSpace(value.Str())
	switch {
	case isHidden(text):
		return finding{}
	case isJSON && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")):
		f := finding{code: CodeInvalidLiteral, message: "is not valid JSON.", fix: "Use double quotes around names and strings, and no trailing comma."}
		if !isCollection {
			f.severity = workflow.Warning // Elsa passes it on as text.
		}
		return f
	case in.IsEnum():
		return c.enumMember(in, value)
	case itemKind == workflow.ValueString && value.Is(jsontree.String): // Elsa makes it a list of one.
		if !strings.ContainsAny(text, ",;") {
			return c.offered(in, text)
		}
		f := finding{code: CodeInvalidLiteral, severity: workflow.Warning, message: "is taken as one item, not split.", fix: `Write a JSON array: ["...", "..."].`}
		if len(in.Options) > 0 {
			f.severity = workflow.Error
		}
		return f
	}
	if f := checkKind(kind, in.TypeName, value); f.code != "" {
		return f
	}
	if kind != workflow.ValueList {
		return c.offered(in, text)
	}
	for i, item := range value.List() {
		if item.Is(jsontree.Null) || isHidden(item.Str()) {
			continue
		}
		f := checkKind(itemKind, "", item)
		if f.code == "" {
			f = c.offered(in, item.Str())
		}
		if f.code != "" {
			f.message = fmt.Sprintf("has an item (number %d) that %s", i+1, f.message)
			return f
		}
	}
	return finding{}
}

func checkKind(kind workflow.ValueKind, typeName string, value *jsontree.Node) finding {
	text := strings.TrimSpace(value.Str())
	unless := func(ok bool, expected, fix string) finding {
		if ok {
			return finding{}
		}
		if strings.Contains(text, "{{") || strings.HasPrefix(text, "get") && strings.Contains(text, "(") {
			fix = "To compute it, give the expression the syntax JavaScript or Liquid: a literal is not evaluated."
		}
		return finding{code: CodeInvalidLiteral, message: "is not " + expected + ".", fix: fix}
	}
	switch kind {
	case workflow.ValueString:
		f := unless(!value.Is(jsontree.Array) && !value.Is(jsontree.Object), "text", "Write one string.")
		f.severity = workflow.Warning // Elsa passes on the JSON as text.
		return f
	case workflow.ValueBoolean:
		return unless(foldSet{"true", "false"}.has(text) || value.Is(jsontree.Number), "a boolean",
			`Write true or false. To compute it, write {"syntax": "JavaScript", "expression": "..."}.`)
	case workflow.ValueInteger:
		number, ok := parseNumber(text)
		fits := math.Abs(number) <= math.MaxInt32+1 || !strings.Contains(typeName, "Int32")
		return unless(ok && fits && number == math.Trunc(number), "a whole number that fits the input", "Write digits only, such as 10.")
	case workflow.ValueNumber:
		_, ok := parseNumber(text)
		return unless(ok, "a number", "Write it with a decimal point, such as 1.5.")
	case workflow.ValueTimeSpan:
		return checkTimeSpan(value)
	case workflow.ValueDateTime:
		return unless(value.Is(jsontree.String) && mayBeDate(text), "a date and time", "Write it like 2030-01-31T09:00:00Z.")
	case workflow.ValueURI:
		address, err := url.Parse(text)
		isAbsolute := strings.Contains(text, "://") || err == nil && address.Scheme != ""
		f := unless(isAbsolute, "an absolute URL", "Begin it with https:// and a host.")
		if strings.HasPrefix(text, "/") {
			f.severity = workflow.Warning // The server's HTTP client may have a base address.
		}
		return f
	case workflow.ValueList:
		return unless(value.Is(jsontree.Array), "a list", `Write a JSON array, even for one item: ["..."].`)
	case workflow.ValueDictionary:
		return unless(value.Is(jsontree.Object) || value.Is(jsontree.Array) && isBlank(value), "an object", `Write a JSON object: {"name": "value"}.`)
	default:
		return finding{}
	}
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

var (
	isoDate   = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	dateParts = regexp.MustCompile(`\d[-/.:]\d|\d{4}`)
)

// mayBeDate refuses only what no culture reads as a date, since .NET reads a great many forms.
func mayBeDate(text string) bool {
	if day := isoDate.FindString(text); day != "" {
		_, err := time.Parse(time.DateOnly, day)
		return err == nil
	}
	return dateParts.MatchString(text)
}

// statusAliases are second names of .NET's HttpStatusCode. Descriptors list one name for each code.
var statusAliases = foldSet{
	"Ambiguous", "MultipleChoices", "Moved", "MovedPermanently", "Found", "Redirect", "RedirectMethod", "SeeOther",
	"RedirectKeepVerb", "TemporaryRedirect", "UnprocessableEntity", "UnprocessableContent",
}

// enumMember accepts what .NET does: a name in any case, a number, or several of them with commas.
func (c *checker) enumMember(in *workflow.InputDescriptor, value *jsontree.Node) finding {
	members := strings.Split(value.Str(), ",")
	if value.Is(jsontree.Array) {
		members = nil
		for _, item := range value.Items {
			members = append(members, item.Str())
		}
	}
	for _, member := range members {
		member = strings.TrimSpace(member)
		_, isNumber := parseNumber(member)
		if isNumber || foldSet(in.Options).has(member) || strings.Contains(in.TypeName, "HttpStatusCode") && statusAliases.has(member) {
			continue
		}
		return finding{code: CodeInvalidOption, message: "is not one of the legal values.", fix: c.optionFix(in, member)}
	}
	return finding{}
}

var httpMethods = foldSet{
	"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "CONNECT", "QUERY",
	"PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH", "MERGE", "PURGE",
}

// offered checks text against a drop-down that only suggests values.
func (c *checker) offered(in *workflow.InputDescriptor, text string) finding {
	options := foldSet(in.Options)
	isMediaType := strings.Contains(text, "/")
	switch {
	case len(options) == 0, text == "", options.has(text), isMediaType:
		return finding{}
	case !options.has("GET") || !options.has("POST"):
		return finding{
			code: CodeInvalidOption, severity: workflow.Warning,
			message: "is not among the values that the activity offers.", fix: c.optionFix(in, text),
		}
	case httpMethods.has(text):
		return finding{}
	default:
		return finding{code: CodeInvalidOption, message: "is not an HTTP method.", fix: c.optionFix(in, text)}
	}
}

func (c *checker) optionFix(in *workflow.InputDescriptor, text string) string {
	return didYouMean(c.closest(text, func() []string { return in.Options }), "Use one of "+listed(in.Options)+".")
}
