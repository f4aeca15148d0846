package redact

import "strings"

// A link is the part that a word plays between a secret's name and its value.
type link uint8

const (
	unlinked    link = iota
	copula           // "the password is …"
	adverb           // "the password is now …"
	preposition      // "the password for the database is …"
	target           // "set the password to …"
)

var (
	links = newLexicon(map[link]string{
		copula:      "is was are be ist lautet est es",
		adverb:      "now still just currently actually set changed reset updated rotated should will must has been",
		preposition: "for of on in at from i we you",
		target:      "to as",
	})
	conjunctions = wordSet("and but")
	introducers  = wordSet("with using use and try identified login wrong invalid incorrect bad default")
)

// sentence looks for a value at i and in the few words after it, as people and error messages give one.
func (sc *scanner) sentence(k kind, nameStart, nameEnd, i int) {
	name := sc.s[nameStart:nameEnd]
	// The name of a secret in a store follows the word "secret" as often as a value does.
	isPassword := k == password && (len(name) > 3 || !strings.EqualFold(name, "pass")) && !hasSuffixFold(name, "secret")
	if strings.Contains(name, "_") && (upper | joiner).covers(name) && is(sc.s[nameEnd], blank) && sc.spoken(k, i, false) {
		return
	}
	if heads.get(name) != harmless || k == token {
		if isPassword && sc.spoken(k, i, sc.isIntroduced(nameStart, i)) || !isPassword && sc.spoken(min(k, likely), i, false) {
			return
		}
	}
	inPhrase, last := false, unlinked
	for range 9 {
		sc.value = len(sc.s)
		end := i
		for c := sc.at(end); end < i+2*maxWord && c != 0 && !is(c, space); c = sc.at(end) {
			end++
		}
		word, colon := strings.CutSuffix(sc.s[i:end], ":")
		l := links.get(word)
		switch {
		case word == "FROM": // The name is a column in SQL.
			return
		case word == "=", word == "->", word == "→", word == "-" && !inPhrase:
			l = target
		case l == preposition, l == target && last == unlinked:
			inPhrase = true
		case l == unlinked && (!inPhrase || word == "" || oneOf(word[len(word)-1], ".,;!?")):
			return
		}
		i = sc.skip(end, blank)
		if word == "from" && k == password && sc.spoken(k, i, false) {
			continue
		}
		stated := l == copula || l == adverb && last == copula
		if (stated || colon || l == target) && sc.spoken(k, i, k == password && (stated && !is(sc.at(nameEnd), quote) || word == "to" && oneOf(sc.at(i), `"'`))) {
			return
		}
		if stated {
			inPhrase = false
		}
		last = l
	}
}

// isIntroduced reports whether the words before "password" promise that the one at i gives it.
func (sc *scanner) isIntroduced(name, i int) bool {
	return introducers.get(sc.wordBefore(name)) && sc.opensQuote(i) > 0 || sc.followsLogin(name)
}

// spoken hides the value at i in a sentence. Unless the sentence states
// that it is the secret, the value must not look like an ordinary word.
func (sc *scanner) spoken(k kind, i int, stated bool) bool {
	if sc.has(i, "**") {
		i += 2
	}
	start, end := sc.literal(i)
	quoted := start < end
	if !quoted {
		start, end = sc.bare(i, loose)
		end = start + len(strings.TrimSuffix(sc.s[start:end], "**"))
	}
	switch v := sc.s[start:end]; {
	case v == "" || !quoted && (isCode(v) || strings.Contains(v, `="`) || sc.startsSetting(start) && !strings.HasSuffix(v, "=")):
		return false
	case k == password && (isMixed(v) || len(v) >= 4 && digit.covers(v) && (stated || len(v) >= 6 || strings.HasSuffix(sc.s[:start], "PIN "))):
	case k == token && len(v) >= 6 && len(v) <= 8 && digit.covers(v) && hasSuffixFold(sc.s[:start], "code is "):
	case IsMarker(v), isRandom(v, 12), isMixed(v) && len(v) >= 8 && !name.MatchString(v):
	case !stated || isCommon(v) || !quoted && (len(v) < 4 || classesOf(v)&digit != 0 || !sc.endsClause(end)):
		return false
	}
	return sc.hideValue(k, start, end)
}
