package workflow

import (
	"regexp"
	"strings"
)

// ValueKind is what a literal of some .NET type looks like.
type ValueKind uint8

// The kinds of value. Any stands for every type whose literals Weaver cannot judge.
const (
	ValueAny ValueKind = iota
	ValueString
	ValueBoolean
	ValueInteger
	ValueNumber
	ValueTimeSpan
	ValueDateTime
	ValueURI
	ValueList
	ValueDictionary
)

var valueKinds = map[string]ValueKind{
	"String": ValueString, "Boolean": ValueBoolean,
	"Byte": ValueInteger, "Int16": ValueInteger, "Int32": ValueInteger, "Int64": ValueInteger,
	"Single": ValueNumber, "Double": ValueNumber, "Decimal": ValueNumber,
	"TimeSpan": ValueTimeSpan, "DateTime": ValueDateTime, "DateTimeOffset": ValueDateTime, "Uri": ValueURI,
	"List": ValueList, "IList": ValueList, "ICollection": ValueList, "IEnumerable": ValueList,
	"IReadOnlyList": ValueList, "IReadOnlyCollection": ValueList, "HashSet": ValueList, "ISet": ValueList,
	"Dictionary": ValueDictionary, "IDictionary": ValueDictionary, "ObjectDictionary": ValueDictionary,
	"StringDictionary": ValueDictionary, "HttpHeaders": ValueDictionary,
}

var (
	clrAssembly  = regexp.MustCompile(`, [^\[\]]+`)
	clrNamespace = regexp.MustCompile(`UnregisteredClrType:|\w+[.+]`)
	clrArity     = regexp.MustCompile("`\\d+\\[\\[")
	clrBrackets  = strings.NewReplacer("[]", "[]", "],[", ",", "]]", ">")
)

// ShortTypeName drops namespaces and assemblies from a .NET type name:
// "System.Uri, System.Private.Uri" becomes "Uri", and a generic "ICollection<SwitchCase>".
func ShortTypeName(typeName string) string {
	if !strings.ContainsAny(typeName, ".,:") {
		return typeName
	}
	short := clrNamespace.ReplaceAllString(clrAssembly.ReplaceAllString(typeName, ""), "")
	return clrBrackets.Replace(clrArity.ReplaceAllString(short, "<"))
}

// KindOf classifies a .NET type name. For a list it also classifies the items.
func KindOf(typeName string) (kind, item ValueKind) {
	short := strings.TrimSuffix(ShortTypeName(typeName), "?")
	if element, ok := strings.CutSuffix(short, "[]"); ok {
		if element == "Byte" { // Written as base64 text.
			return ValueAny, ValueAny
		}
		return ValueList, valueKinds[element]
	}
	outer, inner, _ := strings.Cut(strings.TrimSuffix(short, ">"), "<")
	switch {
	case outer == "Nullable":
		return valueKinds[inner], ValueAny
	case valueKinds[outer] == ValueList:
		return ValueList, valueKinds[inner]
	default:
		return valueKinds[outer], ValueAny
	}
}

// IsEnum reports whether Options are the only names that the input accepts.
// A drop-down on a string or any other ordinary type merely suggests values.
func (in *InputDescriptor) IsEnum() bool {
	if len(in.Options) == 0 {
		return false
	}
	kind, _ := KindOf(in.TypeName)
	switch strings.TrimSuffix(ShortTypeName(in.TypeName), "?") {
	case "", "Object", "Type", "Guid", "Char":
		return false
	default:
		return kind == ValueAny
	}
}
