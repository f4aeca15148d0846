package redact

import (
	"slices"
	"strings"
)

// A setting is what the surroundings of a value say about it.
type setting struct {
	kind    kind
	dialect dialect
	naming  bool // It names something, so a known secret that is also a name stays.
	fixed   bool // A definition's structure depends on it, so any known secret stays.
}

// A scanner finds the secrets in one text. Its rules read ahead only through at
// and skip, which note when the answer depends on text that is yet to come.
type scanner struct {
	*Redactor
	setting
	streaming bool
	encodings int // How many layers of base64 the text lay under.

	s     string
	spans []span
	// The running rule began to read at anchor, and can hide nothing before value.
	anchor, value int
	// The least anchor and value of the rules that ran into the end of s.
	openAnchor, openValue int
	// cut is where bare last stopped reading a long value. Hiding that value hides the rest of it too.
	cut struct {
		at      int
		spacing spacing
	}
}

// scan returns what is secret in s from a position on, as s stands and under each layer of escapes.
func (sc *scanner) scan(s string, from int) []span {
	sc.applyRules(s, from)
	if len(s) < 4 || strings.IndexByte(s, '\\') < 0 && strings.IndexByte(s, '%') < 0 && strings.IndexByte(s, '&') < 0 {
		return sc.spans
	}
	for v := range views(s) {
		inner := scanner{Redactor: sc.Redactor, setting: sc.setting, streaming: sc.streaming, encodings: sc.encodings}
		inner.applyRules(v.text, v.position(from))
		for _, sp := range inner.spans {
			// In %DB_PASSWORD%, the start is no escape.
			if start, end := v.source(sp.start), v.source(sp.end); s[start] != '%' || !isReference(s[start:end]) {
				sc.spans = append(sc.spans, span{start: start, end: end, anchor: v.source(sp.anchor)})
			}
		}
		sc.openAnchor = min(sc.openAnchor, v.source(inner.openAnchor))
		sc.openValue = min(sc.openValue, v.source(inner.openValue))
	}
	return sc.spans
}

func (sc *scanner) applyRules(s string, from int) {
	sc.s, sc.openAnchor, sc.openValue = s, len(s), len(s)
	sc.findNamed(from)
	if len(s) >= minToken/2 || sc.streaming {
		sc.findBeforeNames(from)
		sc.findTokens(from)
		sc.findPrivateKeys(from)
		sc.findPasswordFiles(from)
		sc.findPasswordHashes(from)
	}
	if strings.IndexByte(s, '@') >= 0 {
		sc.findInURLs(from)
		sc.findLogins(from)
	}
	if !sc.fixed {
		for _, known := range sc.known {
			sc.findKnown(known, from)
		}
	}
	for _, p := range sc.patterns {
		sc.findPattern(p, from)
	}
}

// findNamed runs the rules that start from a word.
func (sc *scanner) findNamed(from int) {
	s := sc.s
	passed := 0 // The spans before this one lie behind. No rule starts inside a secret.
	for i := from; i < len(s); {
		if passed < len(sc.spans) && sc.spans[passed].start <= i {
			i = max(i, sc.spans[passed].end)
			passed++
			continue
		}
		if s[i] == ' ' {
			// Indentation is half of a file. No span starts within it that the next turn would not pass.
			i = blank.end(s, i)
			continue
		}
		if s[i] >= firstLeadByte {
			sc.findForeign(i)
		}
		if !is(s[i], wordChar) && (s[i] <= 0x7f || len(sc.keys) == 0) {
			if i++; s[i-1] == '[' {
				i += max(markerLen(s[i-1:])-1, 0)
			}
			continue
		}
		start := i
		i = wordChar.end(s, i+1)
		if i == len(s) && !sc.streaming {
			break
		}
		found := len(sc.spans)
		sc.begin(start, len(s))
		k := sc.kindOfName(s[:i], start)
		switch next := sc.at(i); {
		case next == '(':
			sc.call(k, start, i)
		case k != harmless && s[start] == '-' && !oneOf(next, "=\x00") && sc.passwordFlag(start, s[start:i]):
			// In mysql's -pRootPw1, the password only ends like a name.
		case next == '>' && sc.before(start) == '<' && slices.Contains(privateElements, s[start:i]):
			sc.privateElement(i + 1)
		case k != harmless:
			sc.afterName(k, start, i)
		case next == '=' && s[start:i] == "value":
			sc.valueFirst(i)
		}
		// What follows the command sshpass, besides its option, is a user at a host.
		if k > ambiguous && s[start:i] != "sshpass" || k == ambiguous && hasSuffixFold(s[:i], "key") {
			sc.nearby(k, i, sc.spans[found:])
		}
		if len(sc.spans) == found && i-start <= maxWord && i < len(s) && (s[start] == '-' || s[i] == ' ' || s[i] == '(' || s[i] == ':') {
			sc.afterKeyword(start, i)
		}
		if len(sc.spans) > found {
			slices.SortFunc(sc.spans[passed:], byStart)
		}
	}
}

// firstLeadByte is the least byte that begins a character of several bytes.
const firstLeadByte = 0xc2

// findForeign hides the value after a word for "password" that has a letter outside ASCII at i.
func (sc *scanner) findForeign(i int) {
	for _, word := range foreignPasswords {
		if sc.s[i] != word.rest[0] || !hasSuffixFold(sc.s[:i], word.before) {
			continue
		}
		start, end := i-len(word.before), i+len(word.rest)
		if sc.begin(start, len(sc.s)); !sc.has(i, word.rest) {
			continue
		}
		if sc.has(end, "：") {
			sc.unquoted(password, start, sc.skip(end+len("："), blank), loose)
		} else {
			sc.afterName(password, start, end)
		}
	}
}

// begin starts a rule.
func (sc *scanner) begin(anchor, value int) { sc.anchor, sc.value = anchor, value }

// reads notes that the running rule may hide text from i on.
func (sc *scanner) reads(i int) { sc.value = min(sc.value, i) }

// at returns the byte at i, or 0 past the end.
func (sc *scanner) at(i int) byte {
	if i < len(sc.s) {
		return sc.s[i]
	}
	sc.openAnchor, sc.openValue = min(sc.openAnchor, sc.anchor), min(sc.openValue, sc.value)
	return 0
}

// before returns the byte before i, or 0 at the start.
func (sc *scanner) before(i int) byte {
	if i <= 0 {
		return 0
	}
	return sc.s[i-1]
}

// skip returns the end of the run of c's bytes at i, reading no further than the window.
func (sc *scanner) skip(i int, c class) int {
	for limit := i + window; i < limit && is(sc.at(i), c); {
		i++
	}
	return i
}

// has reports whether the text at i begins with prefix.
func (sc *scanner) has(i int, prefix string) bool {
	for n := range len(prefix) {
		if sc.at(i+n) != prefix[n] {
			return false
		}
	}
	return true
}

// word returns the word at i.
func (sc *scanner) word(i int) string { return sc.s[i:sc.skip(i, wordChar)] }

// wordBefore returns the word that ends just before i, apart from a few bytes of punctuation.
func (sc *scanner) wordBefore(i int) string {
	for limit := i - 6; i > max(limit, 0) && !is(sc.s[i-1], alnum|newline); {
		i--
	}
	_, word := lastWord(sc.s[:i])
	return word
}

// hide records a secret, and reports whether there was any text to hide.
func (sc *scanner) hide(start, end int) bool {
	if start < end {
		for ; end == sc.cut.at && !sc.endsBare(end, sc.cut.spacing); sc.cut.at++ {
			end++
		}
		sc.spans = append(sc.spans, span{start: start, end: end, anchor: min(sc.anchor, start)})
	}
	return start < end
}

// hideValue hides what is secret in the whole value of a name.
func (sc *scanner) hideValue(k kind, start, end int) bool {
	v := sc.s[start:end]
	if k == cookie && strings.Contains(strings.TrimRight(v, "="), "=") {
		return sc.cookies(start, end)
	}
	from, to := k.secretPart(v)
	return sc.hide(start+from, start+to)
}
