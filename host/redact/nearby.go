package redact

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// identifiers introduce random text that is no secret.
	identifiers = wordSet("id ids cursor revision hash checksum digest etag thumbprint fingerprint kid nonce instance request trace")
	// possessives lead from a value to what it is, as in "… is the new password".
	possessives = wordSet("the my our your their its a new current api access client admin database db")
	// numbered matches the likes of Order#1042.
	numbered = regexp.MustCompile(`^[A-Za-z]*#\d+$`)
	// loginBefore matches the user's name that comes before a password.
	loginBefore = regexp.MustCompile(`(?i)\b(?:user(?:name)?|login|account)\W+(?:is )?[^\s,;]+\W+(?:and |with )?$`)
)

// isStrongPassword reports whether v is written as only passwords are: with letters, digits and symbols.
func isStrongPassword(v string) bool {
	return len(v) >= 6 && len(v) <= 2*maxWord && classesOf(v)&digit != 0 && strings.ContainsAny(v, "!@#$%^&*") &&
		!strings.ContainsAny(v, `=/\.`) && !strings.Contains(v, "%2") && !strings.Contains(v, "%3") && isMixed(v) && !isReference(v)
}

// piece returns the end of the text at i that has no space, quote or bracket in it, less a final full stop.
func (sc *scanner) piece(i int) (end int) {
	for end = i; end < i+window && sc.at(end) != 0 && sc.s[end] < utf8.RuneSelf && !is(sc.s[end], space|quote) && !oneOf(sc.s[end], `()[]{}<>,;:\`); {
		end++
	}
	if end > i && oneOf(sc.s[end-1], ".?") {
		end--
	}
	return end
}

// nearby hides an unmistakable secret that follows a secret's name
// in the same sentence, however the sentence or the script goes on.
// It reads no further than what other rules found for that name.
func (sc *scanner) nearby(k kind, i int, found []span) {
	sc.value = len(sc.s)
	if k == password {
		i = sc.skip(i, newline)
	}
	limit := i + window/3
	if len(found) > 0 {
		limit = min(limit, found[0].start)
	}
	for ; i < limit && sc.at(i) != 0 && !oneOf(sc.s[i], "\r\n;}"); i++ {
		if markerLen(sc.s[i:]) > 0 {
			return
		}
		end := sc.piece(i)
		v := sc.s[i:end]
		switch {
		case v == "":
			if sc.has(i, `",`) || sc.has(i, ". ") {
				return
			}
			continue
		case len(found) > 0 && end > found[0].start, identifiers.get(sc.wordBefore(i)), end-i == window, sc.before(i) == '<':
		case k != ambiguous && isStrongPassword(v) && (k == password || !numbered.MatchString(v)),
			k != harmless && (wordChar.covers(v) || isBase64(v)) && ambiguous.isSecret(v),
			k == password && alnum.covers(v) && classesOf(v) == alnum && isRandom(v, 8) && !name.MatchString(v):
			sc.hide(i, end)
			return
		}
		i = end - 1
	}
}

func isBase64(v string) bool {
	return len(v)%4 == 0 && !strings.ContainsFunc(strings.TrimRight(v, "="), func(r rune) bool {
		return r > 0x7f || !is(byte(r), alnum) && r != '+' && r != '/'
	})
}

// followsLogin reports whether a user's name was given just before i.
func (sc *scanner) followsLogin(i int) bool {
	before := sc.s[max(i-2*maxWord, 0):i]
	login := loginBefore.FindString(before)
	return login != "" && !isCommon(strings.TrimSpace(login[wordChar.end(login, 0):]))
}

// findBeforeNames hides a value that comes first, as in "use … as the password".
func (sc *scanner) findBeforeNames(from int) {
	if !sc.streaming && !strings.Contains(sc.s, " ") {
		return
	}
	for i := from; i < len(sc.s); i++ {
		if !is(sc.s[i], alnum|symbol) {
			continue
		}
		sc.begin(i, i)
		start, end := i, sc.piece(i)
		v, next := sc.s[start:end], end
		if i = max(end-1, i); len(v) < 6 || classesOf(v)&digit == 0 {
			continue
		}
		if is(sc.at(next), quote) {
			next++
		}
		k := harmless
		switch {
		case sc.at(next) != ' ':
		case isStrongPassword(v) && !numbered.MatchString(v) && sc.mentionsPassword(next):
			k = password
		case sc.has(next, " as "), sc.has(next, " is "):
			k = sc.kindStated(next + len(" as "))
		}
		if k >= token && isMixed(v) && (k == password || !name.MatchString(v)) {
			sc.hideValue(k, start, end)
		}
	}
}

// mentionsPassword reports whether one of the few words after i is a password's name.
func (sc *scanner) mentionsPassword(i int) bool {
	for n := 0; n < 5 && sc.at(i) == ' '; n++ {
		if i = sc.skip(i+1, wordChar); sc.kindOf(sc.s[:i]) == password {
			return true
		}
	}
	return false
}

// kindStated classifies the phrase at i, such as "the new password", if it ends its clause.
func (sc *scanner) kindStated(i int) kind {
	end := sc.skip(i, wordChar)
	for n := 0; n < 3 && possessives.get(sc.s[i:end]) && sc.at(end) == ' '; n++ {
		i = end + 1
		end = sc.skip(i, wordChar)
	}
	if k := sc.kindOf(sc.s[:end]); end > i && k != harmless && (sc.endsClause(end) || sc.has(end, " for ")) {
		return k
	}
	return harmless
}
