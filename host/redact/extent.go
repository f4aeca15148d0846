package redact

import "strings"

// opensQuote returns the length of the opening quote at i, with the prefix that C# or Python may give it.
func (sc *scanner) opensQuote(i int) int {
	switch c := sc.at(i); {
	case c == '"' && sc.has(i, `"""`) && is(sc.at(i+3), alnum):
		return 3
	case is(c, quote):
		return 1
	case oneOf(c, "@$Nfrb") && oneOf(sc.at(i+1), `"'`):
		return 2
	}
	return 0
}

// literal returns the content of the quoted text at i, which is empty if there is none.
func (sc *scanner) literal(i int) (start, end int) {
	n := sc.opensQuote(i)
	if n == 0 {
		return i, i
	}
	start = i + n
	sc.reads(start)
	mark := sc.s[start-1]
	for end = start; ; end++ {
		switch c := sc.at(end); {
		case c == '\\' && sc.at(end+1) != 0:
			end++
		case c == mark && end > start && sc.at(end+1) == mark && is(sc.at(end+2), alnum):
			end++
		case c == mark:
			if closesString(sc.s[start:end]) {
				return i, i
			}
			return start, end
		case c == 0 || is(c, newline):
			// The text was cut short, or the quote closed a string.
			if !is(sc.at(start), alnum) {
				return i, i
			}
			return sc.bare(start, loose)
		}
	}
}

// closesString reports whether v is the code between two strings, as in "token=" + token + "&".
func closesString(v string) bool {
	if v == "" || is(v[0], blank|quote) || oneOf(v[0], ",;)]}>") && (classesOf(v)&space != 0 || !isMixed(v)) {
		return true
	}
	return v[0] == '+' && (v[len(v)-1] == '+' || !tokenChar.covers(v))
}

// quoted hides the quoted value at i, which a script may give in parts.
func (sc *scanner) quoted(k kind, i int) bool {
	start, end := sc.literal(i)
	for hidden := false; ; hidden = true {
		from, to := sc.nextPart(start, end)
		if from == to || k < token || !tokenChar.covers(sc.s[start:end]) {
			return hidden && sc.hide(start, end) || sc.hideValue(k, start, end)
		}
		sc.hide(start, end)
		start, end = from, to
	}
}

// nextPart returns the content of the literal that is added to the one at start:end, if it could be part of a token.
func (sc *scanner) nextPart(start, end int) (from, to int) {
	if start < end && is(sc.at(end), quote) {
		if plus := sc.skip(end+1, blank); sc.at(plus) == '+' {
			from, to = sc.literal(sc.skip(plus+1, space))
			if tokenChar.covers(sc.s[from:to]) {
				return from, to
			}
		}
	}
	return end, end
}

// A spacing is how a bare value is set off from its name, which says where it ends.
type spacing uint8

const (
	loose spacing = iota // As in "name: value".
	tight                // As in "name=value".
	query                // As in "?name=value".
)

// inConnectionString reports whether the name at i follows another setting and its semicolon.
func (sc *scanner) inConnectionString(i int) bool {
	before := sc.s[max(i-window/2, 0):i]
	before, ok := strings.CutSuffix(strings.TrimSuffix(before, " "), ";")
	previous := before[strings.LastIndexAny(before, ";\n\"'")+1:]
	equals := strings.IndexByte(previous, '=')
	return ok && equals > 0 && previous[equals-1] != ' '
}

// settingEnd extends a connection string's value, which may hold spaces, to the semicolon after it.
// The last value runs to the closing quote, if the quotes hold nothing but settings.
func (sc *scanner) settingEnd(name, end int) int {
	for i := end; i < end+maxWord && sc.at(i) != 0 && !is(sc.at(i), newline) && !oneOf(sc.at(i), `=\`); i++ {
		if is(sc.s[i], quote) {
			before := sc.s[max(name-window/2, 0):name]
			open := strings.LastIndexByte(before, sc.s[i])
			if first, _, _ := strings.Cut(before[open+1:], "="); open >= 0 && strings.Count(first, " ") < 2 && (letter | blank).covers(first) &&
				(wordChar | blank | symbol).covers(sc.s[end:i]) && !is(sc.s[i-1], blank) {
				return i
			}
			break
		}
		if sc.at(i) != ';' {
			continue
		}
		// What lies between two semicolons and is no setting is more of the value.
		next := sc.skip(i+1, wordChar)
		if sc.at(i+1) == ';' {
			next = sc.skip(i+2, wordChar)
		}
		if sc.at(next) == ';' && is(sc.s[next-1], alnum) {
			return next
		}
		return i
	}
	return end
}

// bare returns the extent of the unquoted value at i, without the punctuation of the sentence around it.
func (sc *scanner) bare(i int, sp spacing) (start, end int) {
	sc.reads(i)
	solid := i // Nothing before this is punctuation to trim.
	for end = i; !sc.endsBare(end, sp); end++ {
		if n := markerLen(sc.s[end:]); n > 0 {
			end += n - 1
			solid = end + 1
		}
		if end-i >= window {
			sc.cut.at, sc.cut.spacing = end+1, sp
			return i, end + 1
		}
	}
	for end > solid && oneOf(sc.s[end-1], ".,:)]}>?") && (sp == loose || sc.at(end) != ';') {
		if n := strings.IndexByte(")]}>", sc.s[end-1]); n >= 0 && strings.IndexByte(sc.s[solid:end], "([{<"[n]) >= 0 {
			break
		}
		end--
	}
	return i, end
}

func (sc *scanner) endsBare(i int, sp spacing) bool {
	switch c := sc.at(i); {
	case is(c, alnum):
		return false
	case c == 0, is(c, space):
		return true
	case c == ';':
		return sp != loose || !is(sc.at(i+1), alnum) || sc.at(sc.skip(i+1, letter|joiner|blank)) == '='
	case is(c, quote):
		return !is(sc.at(i+1), alnum) || sc.before(i) == '(' || sc.before(i) == '['
	case c == '\\':
		return oneOf(sc.at(i+1), `"'\nr`) || sc.has(i, `\u0022`) || sc.has(i, `\u0027`) || sc.has(i, `\u0026`)
	case c == '<':
		return sc.at(i+1) == '/' || sc.has(i, "<br")
	case c == '&':
		return sp == query || sc.startsSetting(i+1) || sc.has(i, "&amp;") || sc.has(i, "&quot;")
	case c == ',':
		return is(sc.at(i+1), quote) || sc.startsSetting(i+1)
	}
	return false
}

// startsSetting reports whether a name and an equals sign are at i.
func (sc *scanner) startsSetting(i int) bool {
	end := sc.skip(i, letter|joiner)
	return end > i+1 && sc.at(end) == '='
}

// endsClause reports whether the word that ends at i is the last of its clause.
func (sc *scanner) endsClause(i int) bool {
	next := sc.skip(i, blank)
	return !is(sc.at(next), alnum) && !oneOf(sc.at(next), "=+") && (next == i || sc.at(next) != '?') && sc.at(i) != '(' || conjunctions.get(sc.word(next))
}
