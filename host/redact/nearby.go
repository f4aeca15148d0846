package redact

import (
	"regexp"
	"strings"
)

var (
	// identifiers introduce random text that is no secret.
	identifiers = wordSet("id ids cursor revision hash checksum digest etag thumbprint fingerprint kid nonce instance request trace")
	// owners introduce whose password it is, or where it is used.
	owners = wordSet("for of by in on at user account host server database activity workflow variable tenant named")
	// possessives lead from a value to what it is, as in "… is the new password".
	possessives = wordSet("the my our your their its a new current api access client admin database db")
	signingIn   = regexp.MustCompile(`(?:log|sign) ?in$`)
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
	for end = i; end < i+window && !is(sc.at(end), boundary); {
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
		case len(found) > 0 && end > found[0].start, identifiers.get(sc.wordBefore(i)), end-i == window, sc.before(i) == '<', v[0] == '-',
			sc.before(i) == '\\' && strings.HasPrefix(v, "u00"): // It is read again without its escapes.
		case (k == harmless || k > qualified) && isStrongPassword(v) && (k == password || !numbered.MatchString(v)),
			k != harmless && (wordChar.covers(v) || isBase64(v)) && ambiguous.isSecret(v),
			(k == password || k == group) && isDisguised(v) && !owners.get(sc.wordBefore(i)),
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
	// Such a value has a digit.
	for i := digit.next(sc.s, from); i < len(sc.s); i = digit.next(sc.s, i) {
		start := i
		for start > from && !is(sc.s[start-1], boundary) {
			start--
		}
		i = boundary.next(sc.s, i)
		start = (alnum | symbol).next(sc.s, start)
		end := i
		if oneOf(sc.s[end-1], ".?") {
			end--
		}
		v, next := sc.s[start:end], end
		if len(v) < 6 {
			continue
		}
		sc.begin(start, start)
		if is(sc.at(next), quote) {
			if next++; (sc.before(start) == sc.s[end] || sc.before(start) == ':') && isPlainlyPassword(v) {
				sc.hide(start, end)
			}
		}
		k := harmless
		switch {
		case isPlainlyPassword(v) && isDisguised(v) && !strings.Contains(v[2:], "@"):
			k = password
		case sc.at(next) != ' ':
		case isStrongPassword(v) && !numbered.MatchString(v) && sc.mentionsPassword(next):
			k = password
		case sc.has(next, " in as "):
			k = sc.kindStated(next + len(" in as "))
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
		if i = sc.skip(i+1, wordChar); sc.kindOf(sc.s[:i]) == password || signingIn.MatchString(sc.s[max(i-len("sign in"), 0):i]) {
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
