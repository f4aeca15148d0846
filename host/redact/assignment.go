package redact

import (
	"regexp"
	"strings"
)

var (
	pairNames    = wordSet("name key variable")
	setters      = wordSet("set with use add")
	declarations = wordSet("const let var string")
	typeNames    = wordSet("string str")

	// code matches the start of an expression: a call, an index, a member of something or a PowerShell command.
	code = regexp.MustCompile(`^[!$@&(]*[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w*)*(?:[(\[]|<\w+>)|^[!$&*]*[A-Za-z_]+\d?(?:\??\.[A-Za-z_]+\d?)+$|^(?:\{\{|\{%|[$#]\{|\$\(|[(!]*$)|^\(?(?:Get|New|Read|Import|Invoke|ConvertTo|ConvertFrom)-[A-Z][A-Za-z]+(?:\)[.\w]*)?$`)
	// camelCase matches a variable's name.
	camelCase = regexp.MustCompile(`^(?:[_$]?[a-z]+(?:[A-Z][a-z]+)+|[_$][A-Za-z]+|[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:_[a-z]+)+)$`)
)

func isCode(v string) bool { return code.MatchString(v) }

// afterName looks for the value of the secret name at start:end.
func (sc *scanner) afterName(k kind, start, end int) {
	lead := sc.before(start)
	if k < likely && sc.at(end) == '=' && (oneOf(lead, "?&") || sc.inConnectionString(start)) {
		k = likely
	}
	if sc.element(k, start, end) {
		return
	}
	if pairNames.get(sc.wordBefore(sc.nameStart(start))) {
		sc.pair(k, end)
	}
	i := end
	for i < end+3 && (is(sc.at(i), quote) || oneOf(sc.at(i), "]*")) {
		i++
	}
	for _, accessors := range []string{" { get; set; }", " { get; init; }", " { get; }"} {
		if sc.has(i, accessors) {
			i += len(accessors)
		}
	}
	if i = sc.skipTags(i); strings.HasSuffix(sc.s[:i], "<td>") {
		sc.content(min(k, group), i)
		return
	}
	quoted := is(sc.at(end), quote)
	switch op := sc.skip(i, blank); {
	case sc.assigned(k, start, i):
	case k >= token && oneOf(sc.at(i), ",)") && sc.column(k, start, i):
	case quoted && sc.at(i) == ')' && sc.compared(k, i+1):
	case sc.has(op, "%}") && sc.wordBefore(start) == "capture":
		sc.captured(k, op+len("%}"))
	case sc.at(op) == ',' && quoted:
		// Headers.Add("X-Api-Key", "…") gives a value, and ["token", "user"] does not.
		if sc.before(sc.nameStart(start)-1) != '(' {
			k = min(k, likely)
		}
		sc.quoted(k, sc.skip(op+1, blank))
	case sc.at(op) == ',' && lead == '[' && k >= token:
		// This is how .NET prints an entry of a dictionary.
		if from, to := sc.bare(sc.skip(op+1, blank), loose); sc.at(to) == ']' && isMixed(sc.s[from:to]) {
			sc.hideValue(k, from, to)
		}
	case sc.has(end, "'s "):
		sc.spoken(k, end+len("'s "), false)
	case op == i:
	case sc.s[start] == '-' && !is(lead, alnum):
		if !isSwitch(sc.s[start:end]) {
			sc.argument(k, op)
		}
	default:
		sc.sentence(k, start, end, op)
	}
}

// nameStart returns the start of a name such as Smtp:Password, given its last word.
func (sc *scanner) nameStart(start int) int {
	for limit := start - 2*maxWord; start > max(limit, 1) && oneOf(sc.s[start-1], ".:") && is(sc.s[start-2], wordChar); {
		for start--; start > max(limit, 0) && is(sc.s[start-1], wordChar); {
			start--
		}
	}
	return start
}

// assigned handles an operator at i and the value after it. It reports whether there is an operator.
func (sc *scanner) assigned(k kind, name, i int) bool {
	op := sc.skip(i, blank)
	end := op
	for end < op+3 && oneOf(sc.at(end), "=:!>?|") && (end == op || oneOf(sc.at(end), "=>") || sc.at(end) == sc.at(op) && oneOf(sc.at(op), "?|")) {
		end++
	}
	operator := sc.s[op:end]
	if operator == ":" && sc.has(end, "**") && sc.at(end+2) == ' ' {
		end += 2
	}
	value := sc.skip(end, blank)
	if operator == ":" {
		if value = sc.skip(sc.skipTags(value), blank); value > end {
			value = sc.skipTags(value)
		}
	}
	switch operator {
	case "=", ":", ":=", "=>":
	case "==", "===", "!=", "!==", "??", "||", "??=", "||=":
		sc.quoted(k, value)
		return true
	case "|":
		if value > end {
			sc.unquoted(min(k, group), name, value, loose)
		}
		return true
	default:
		return false
	}
	if word := sc.word(value); operator == ":" && typeNames.get(word) {
		next := value + len(word)
		if sc.at(next) == '?' {
			next++
		}
		if next = sc.skip(next, blank); sc.at(next) == '=' {
			value = sc.skip(next+1, blank)
		}
	}
	switch c := sc.at(value); {
	case operator == ":" && oneOf(c, "|>") && is(sc.at(sc.skip(value+1, joiner|blank)), newline):
		sc.block(k, name, sc.skip(value+1, joiner|blank))
	case sc.opensQuote(sc.converted(value)) > 0 && sc.converted(value) > value:
		sc.quoted(max(k, token), sc.converted(value))
	case is(c, newline) && operator == ":" && sc.has(sc.skip(value, space), "- "):
		sc.items(k, sc.skip(value, space))
	case is(c, newline) && operator == ":":
		// A value on a line of its own must be unmistakable: the next line may as well be another key.
		if from, to := sc.bare(sc.skip(value, space), loose); isMixed(sc.s[from:to]) && !oneOf(sc.at(to), ":=") && !strings.ContainsAny(strings.TrimRight(sc.s[from:to], "="), ":=") {
			sc.unquoted(k, name, from, loose)
		}
	case sc.opensQuote(value) > 0:
		sc.quoted(k, value)
	case c == '(' && k == group:
		sc.secondArgument(value + 1)
	case c == '{' && operator == "=" && op == i && sc.braced(k, value):
	case (c == '{' || c == '[') && markerLen(sc.s[value:]) == 0 && sc.collection(k, value):
	case operator == "=" && op == i && value == end:
		sc.unquoted(k, name, value, tight)
	case operator == "=" && op == i && sc.at(sc.skip(value, wordChar)) == '=':
		// The value is empty, and another setting follows.
	case operator == ":" && value == end && !is(sc.before(op), quote):
		// Unless the value is unmistakable, this is a path such as secret:read or Token:Mail1.
		from, to := sc.bare(value, loose)
		if v := sc.s[from:to]; sc.before(name) != ':' && !strings.Contains(v, ":") &&
			(isRandom(v, 12) || schemes.get(v) || k == password && !hasSuffixFold(sc.s[:i], "secret")) {
			sc.unquoted(k, name, value, loose)
		}
	default:
		sc.unquoted(k, name, value, loose)
		sc.conditional(k, value)
	}
	return true
}

// items hides the items of a YAML list that starts at i, as long as they are unmistakable.
func (sc *scanner) items(k kind, i int) {
	for n := 0; n < maxWord && sc.has(i, "- "); n++ {
		start, end := sc.shellWord(i + len("- "))
		if v := sc.s[start:end]; !isMixed(v) || name.MatchString(v) || !sc.hideValue(k, start, end) {
			return
		}
		i = sc.skip(end, space|quote)
	}
}

// block hides the lines of a YAML block, which begin after the line break at i.
func (sc *scanner) block(k kind, name, i int) {
	before := sc.s[max(name-2*maxWord, 0):name]
	outer := len(before) - strings.LastIndexByte(before, '\n') - 1
	start := sc.skip(i, space)
	sc.reads(start)
	end := start
	for line := sc.skip(i, newline); sc.skip(line, blank)-line > outer; line = sc.skip(end, newline) {
		if end = max(end, line); end-start > window {
			return // That is a file, and the other rules read its lines.
		}
		for end-start <= window && sc.at(end) != 0 && !is(sc.s[end], newline) {
			end++
		}
	}
	if !strings.ContainsAny(strings.TrimRight(sc.s[start:end], "="), ":=") {
		sc.hideValue(k, start, end)
	}
}

// pair handles a name that is itself a value, as in <add key="Password" value="…"/>.
func (sc *scanner) pair(k kind, i int) {
	if !is(sc.at(i), quote|newline) && !oneOf(sc.at(i), ",<") {
		return
	}
	if is(sc.s[i], quote) && sc.at(i+1) == '>' && sc.content(k, i+2) {
		return
	}
	if body := sc.skip(i+1, newline); is(sc.s[i], quote) && strings.Count(sc.s[i:body], "\n") == 2 {
		// This is a field of a multipart form.
		if from, to := sc.bare(body, loose); sc.at(to) == 0 || is(sc.at(to), newline) {
			sc.hideValue(k, from, to)
		}
		return
	}
	for limit := i + window/2; i < limit && !oneOf(sc.at(i), "}\x00") && !sc.has(i, "/>"); i++ {
		word := sc.word(i)
		switch end := i + len(word); {
		case word == "":
		case strings.EqualFold(word, "value"), word == "default":
			if is(sc.at(end), quote) {
				end++
			}
			if !sc.element(k, i, end) {
				sc.assigned(k, i, end)
			}
			return
		case pairNames.get(word) && sc.before(i) != '/', sc.at(end) == ' ' && is(sc.at(end+1), letter):
			return
		default:
			i = end - 1
		}
	}
}

// markup are the HTML tags that may stand between a name and its value.
var markup = wordSet("b strong i em code span td th")

// skipTags returns the end of the markup at i.
func (sc *scanner) skipTags(i int) int {
	for n := 0; n < 4 && sc.at(i) == '<'; n++ {
		start := i + 1
		if sc.at(start) == '/' {
			start++
		}
		tag := sc.word(start)
		if !markup.get(tag) || sc.at(start+len(tag)) != '>' {
			break
		}
		i = start + len(tag) + 1
	}
	return i
}

// element handles a name that is an XML tag.
func (sc *scanner) element(k kind, start, i int) bool {
	if sc.before(sc.nameStart(start)) != '<' || !oneOf(sc.at(i), "> ") {
		return false
	}
	for limit := i + window; sc.at(i) != '>'; i++ {
		if i == limit || oneOf(sc.at(i), "<\n\x00") {
			return false
		}
	}
	return sc.before(i) != '/' && sc.content(k, i+1)
}

// content hides the text of an XML element, which starts at i.
func (sc *scanner) content(k kind, i int) bool {
	from, closer := sc.skip(i, space), "</"
	if sc.has(from, "<![CDATA[") {
		from, closer = from+len("<![CDATA["), "]]>"
	}
	sc.reads(from)
	to := from
	for c := sc.at(to); c != 0 && (c != '<' || closer != "</" && to-from < window) && !sc.has(to, closer); c = sc.at(to) {
		// Without a closing tag, <token> stands in a sentence.
		if to++; c == ' ' && to-from > 2*maxWord {
			return false
		}
	}
	return sc.has(to, closer) && sc.hideValue(k, from, to)
}

// braced hides an ODBC value such as Pwd={a;b}.
func (sc *scanner) braced(k kind, i int) bool {
	sc.reads(i)
	for end := i + 1; end < i+window && sc.at(end) != 0 && !is(sc.at(end), newline|quote); end++ {
		if sc.at(end) == '}' && sc.at(end+1) != '}' {
			return !isReference(sc.s[i:end+1]) && !code.MatchString(sc.s[i+1:end]) && sc.hideValue(k, i+1, end)
		}
	}
	return false
}

// collection handles a list or an object as a name's value. It reports whether there is one.
func (sc *scanner) collection(k kind, i int) bool {
	first := sc.skip(i+1, space)
	if !is(sc.at(first), quote) {
		return is(sc.at(i+1), space)
	}
	if sc.s[i] == '[' {
		for sc.opensQuote(first) > 0 {
			start, end := sc.literal(first)
			if !sc.hideValue(k, start, end) || sc.at(end+1) != ',' {
				break
			}
			first = sc.skip(end+2, space)
		}
		return true
	}
	// In an input as Elsa writes it, the secret is the value of a literal.
	for at := first; at < i+window && !oneOf(sc.at(at), "}\x00"); at++ {
		if sc.has(at, `"JavaScript"`) || sc.has(at, `"Secret"`) || sc.has(at, `"Variable"`) || sc.has(at, `"Input"`) {
			break
		}
		if sc.has(at, `"value":`) {
			sc.quoted(k, sc.skip(at+len(`"value":`), blank))
			break
		}
	}
	return true
}

// unquoted hides the bare value at i of the name that starts at name.
func (sc *scanner) unquoted(k kind, name, i int, sp spacing) {
	sc.reads(i)
	if word := sc.word(i); k >= group && k != cookie && sc.at(i+len(word)) == ' ' && (schemes.get(word) || k == authorization && (letter|joiner).covers(word)) {
		sc.credential(word, sc.skip(i+len(word), blank))
		return
	}
	if k == cookie && sc.cookies(i, -1) {
		return
	}
	lead := sc.before(name)
	if sp == tight && (oneOf(lead, "?&") || strings.HasSuffix(sc.s[:name], "&amp;")) {
		sp = query
	}
	start, end := sc.bare(i, sp)
	inList := sp == tight && sc.inConnectionString(name)
	if inList && end > start {
		end = sc.settingEnd(name, end)
	}
	v := sc.s[start:end]
	if !k.isSecret(v) || isCode(v) && (!inList || !is(v[0], alnum)) {
		return
	}
	isData := inList || sp == query || sp == tight && (sc.dialect != script || is(lead, quote))
	switch {
	case isData && (inList || !oneOf(sc.at(end), ",)") || len(v) > 4 && !camelCase.MatchString(v) && heads.get(v) == harmless):
	case IsMarker(v), isMixed(v), isRandom(v, 16), len(v) >= 4 && digit.covers(v):
	case k == password && sc.dialect != script && sc.passphrase(name, start):
		return
	case sc.dialect == script, isCommon(v), camelCase.MatchString(v), !sc.endsClause(end) && !sc.followsLogin(name),
		declarations.get(sc.wordBefore(name)), oneOf(sc.at(sc.skip(end, blank)), ";)}"), k != password && len(v) < 12:
		return
	}
	sc.hideValue(k, start, end)
}

// passphrase hides several words as the value of a name that begins its line, unless they read as a sentence.
func (sc *scanner) passphrase(name, start int) bool {
	if indent := strings.TrimRight(sc.s[max(name-maxWord, 0):name], " \t"); indent != "" && !is(indent[len(indent)-1], newline) {
		return false
	}
	end, common := start, 0
	for words := 1; words < maxWord; words++ {
		word := sc.word(end)
		if end += len(word); word == "" || messageWords.get(word) {
			return false
		}
		if isCommon(word) {
			common++
		}
		if sc.at(end) != ' ' {
			return words > 2 && words > 3*common && (sc.at(end) == 0 || is(sc.at(end), newline)) && sc.hide(start, end)
		}
		end++
	}
	return false
}
