package redact

import "strings"

// conditional hides the results of `test ? "…" : "…"` or the fallback of `value || "…"`, if that is what stands at i.
func (sc *scanner) conditional(k kind, i int) {
	sc.value = len(sc.s)
	for limit := i + 2*maxWord; !sc.has(i, " ? "); i++ {
		if sc.has(i, "||") || sc.has(i, "??") {
			if fallback := sc.skip(i+len("||"), blank); sc.opensQuote(fallback) > 0 {
				sc.quoted(k, fallback)
				return
			}
		}
		if i == limit || oneOf(sc.at(i), ",;:\n\x00") {
			return
		}
	}
	first := i + len(" ? ")
	sc.quoted(k, first)
	if _, end := sc.literal(first); end > first && sc.has(end+1, " : ") {
		sc.quoted(k, end+1+len(" : "))
	}
}

// compared hides the string that a call's result, which ends at i, is compared with or falls back on.
func (sc *scanner) compared(k kind, i int) bool {
	op := sc.skip(i, blank)
	return (sc.has(op, "==") || sc.has(op, "!=") || sc.has(op, "||") || sc.has(op, "??")) && sc.assigned(k, i, op)
}

// captured hides the text of a Liquid capture, which starts at i.
func (sc *scanner) captured(k kind, i int) {
	sc.reads(i)
	for end := i; end < i+window && sc.at(end) != 0; end++ {
		if sc.has(end, "{%") {
			sc.hideValue(k, i, end)
			return
		}
	}
}

// column hides a column's value in SQL's `(…, name, …) VALUES (…)`, given where its name starts and ends.
// It reports whether the name is such a column.
func (sc *scanner) column(k kind, start, i int) bool {
	before := sc.s[max(start-window/2, 0):start]
	open := strings.LastIndexByte(before, '(')
	if open < 0 {
		return false
	}
	for limit := i + window/2; sc.at(i) != ')'; i++ {
		if i == limit || !is(sc.at(i), wordChar|space|quote) && !oneOf(sc.at(i), ",[]") {
			return false
		}
	}
	if i = sc.skip(i+1, space); !strings.EqualFold(sc.word(i), "values") {
		return false
	}
	i = sc.skip(i+len("values"), space)
	commas, depth := strings.Count(before[open:], ","), 0
	for limit := i + window; i < limit && sc.at(i) != 0 && (commas > 0 || depth == 0); i++ {
		switch c := sc.s[i]; {
		case c == '\'':
			for i++; i < limit && !oneOf(sc.at(i), "'\x00"); {
				i++
			}
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 1:
			commas--
		}
	}
	if commas == 0 {
		sc.quoted(k, sc.skip(i, space))
	}
	return true
}

// valueFirst hides the value in <add value="…" key="Password"/>, given the end of the word "value".
func (sc *scanner) valueFirst(i int) {
	start, end := sc.literal(i + 1)
	if start == end || end-start > window || sc.at(end+1) != ' ' || !pairNames.get(sc.word(end+2)) {
		return
	}
	if equals := sc.skip(end+2, wordChar); sc.at(equals) == '=' {
		if from, to := sc.literal(equals + 1); to-from <= 2*maxWord {
			sc.hideValue(sc.kindOfKey(sc.s[from:to]), start, end)
		}
	}
}
