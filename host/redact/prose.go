package redact

import (
	"encoding/base64"
	"slices"
	"strings"
)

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
		copula:      "is was are be ist",
		adverb:      "now still just currently actually set changed reset updated rotated should will must has been",
		preposition: "for of on in at from i we you",
		target:      "to as",
	})
	conjunctions = wordSet("and but")
	introducers  = wordSet("with using use and try identified login")
)

// sentence looks for a value at i and in the few words after it, as people and error messages give one.
func (sc *scanner) sentence(k kind, nameStart, nameEnd, i int) {
	name := sc.s[nameStart:nameEnd]
	// The name of a secret in a store follows the word "secret" as often as a value does.
	isPassword := k == password && (len(name) > 3 || !strings.EqualFold(name, "pass")) && !hasSuffixFold(name, "secret")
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
		case word == "=", word == "-" && !inPhrase:
			l = target
		case l == preposition, l == target && last == unlinked:
			inPhrase = true
		case l == unlinked && (!inPhrase || word == "" || oneOf(word[len(word)-1], ".,;!?")):
			return
		}
		i = sc.skip(end, blank)
		stated := l == copula || l == adverb && last == copula
		if (stated || colon || l == target) && sc.spoken(k, i, stated && k == password && !is(sc.at(nameEnd), quote)) {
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
	case v == "" || !quoted && (isCode(v) || sc.startsSetting(start) && !strings.HasSuffix(v, "=")):
		return false
	case k == password && (isMixed(v) || len(v) >= 4 && digit.covers(v) && (stated || len(v) >= 6)):
	case isRandom(v, 12), isMixed(v) && len(v) >= 8 && !name.MatchString(v):
	case !stated || isCommon(v) || !quoted && (len(v) < 4 || classesOf(v)&digit != 0 || !sc.endsClause(end)):
		return false
	}
	return sc.hideValue(k, start, end)
}

// A keyword is a word, other than a secret's name, that a secret may follow.
type keyword uint8

const (
	basic keyword = iota + 1
	identified
	constructor
	secureString
	userFlag
	encoder
	account
)

var keywords = newLexicon(map[keyword]string{
	basic:        "basic",
	identified:   "identified",
	constructor:  "networkcredential authenticationheadervalue httpbasicauth basicauthenticationheadervalue authenticate authenticateasync",
	secureString: "convertto-securestring",
	userFlag:     "-u --user --proxy-user",
	encoder:      "btoa",
	account:      "user username login logon account admin sa root",
})

// passwordFlags are the short options that give a password, and the commands in which they do.
var passwordFlags = map[string][]string{
	"-p": {"mysql", "mariadb", "sshpass", "mongo", " login ", "7z "},
	"-P": {"sqlcmd", "bcp ", "osql ", "isql ", "mosquitto_", "zip "},
	"-a": {"redis-cli"},
	"-w": {"ldap"},
}

// afterKeyword looks for a secret after the word at start:end.
func (sc *scanner) afterKeyword(start, end int) {
	word := sc.s[start:end]
	switch keywords.get(word) {
	case basic:
		from, to := sc.bare(sc.skip(end, blank), loose)
		if decoded, err := base64.StdEncoding.DecodeString(sc.s[from:to]); err == nil && isLogin(string(decoded)) {
			sc.hide(from, to)
		}
	case identified:
		if by := sc.skip(end, blank); strings.EqualFold(sc.word(by), "by") {
			sc.spoken(password, sc.skip(by+2, blank), word == "IDENTIFIED")
		}
	case constructor:
		if sc.at(end) == '(' {
			sc.secondArgument(end + 1)
		}
	case secureString:
		sc.quoted(password, sc.skip(end, blank))
	case userFlag:
		sc.login(sc.shellWord(sc.skip(end, blank)))
	case encoder:
		sc.login(sc.literal(end + 1))
	case account:
		if sc.at(end) == '(' {
			sc.secondArgument(end + 1)
		} else {
			sc.nearby(harmless, end)
		}
	default:
		if word[0] != '-' || len(word) < 2 {
			return
		}
		line := sc.s[max(start-window/2, 0):start]
		line = line[strings.LastIndexByte(line, '\n')+1:]
		if slices.ContainsFunc(passwordFlags[word[:2]], func(command string) bool { return strings.Contains(line, command) }) {
			// After mysql's "-p" and a space comes the database.
			if value := sc.skip(start+2, blank); value == start+2 || !strings.Contains(line, "mysql") {
				sc.argument(password, value)
			}
		}
	}
}

// login hides the second half of user:password.
func (sc *scanner) login(start, end int) {
	if user, secret, ok := strings.Cut(sc.s[start:end], ":"); ok && !digit.covers(secret) && !strings.HasPrefix(secret, "//") {
		sc.hideValue(password, start+len(user)+1, end)
	}
}

func isLogin(s string) bool {
	return len(s) >= 3 && strings.Contains(s, ":") && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == '\uFFFD' })
}

// secondArgument hides the password in a call such as NetworkCredential(user, "…").
func (sc *scanner) secondArgument(i int) {
	for limit := i + window/2; i < limit && !oneOf(sc.at(i), ")\n\x00"); i++ {
		if sc.at(i) == ',' {
			sc.quoted(password, sc.skip(i+1, blank))
			return
		}
	}
}

func (sc *scanner) shellWord(i int) (start, end int) {
	if sc.opensQuote(i) > 0 {
		return sc.literal(i)
	}
	return sc.bare(i, loose)
}

// argument hides the value of a command's option.
func (sc *scanner) argument(k kind, i int) {
	start, end := sc.shellWord(i)
	if v := sc.s[start:end]; v != "" && v[0] != '-' && !isCommon(v) && !optionWords.get(v) && (start > i || !isCode(v)) {
		sc.hideValue(k, start, end)
	}
}

var optionWords = wordSet("flag option argument parameter switch instead")

// credential hides what follows the scheme of an Authorization header.
func (sc *scanner) credential(scheme string, i int) {
	start, end := sc.bare(i, query)
	v := sc.s[start:end]
	switch {
	case v == "" || isCode(v):
	case schemes.get(scheme) && strings.Contains(strings.TrimRight(v, "="), "=") || strings.HasSuffix(v, "=") && sc.at(end) == '"' && is(sc.at(end+1), alnum):
		// A list of parameters, of which one is a signature, runs to the end of the line.
		for c := sc.at(end); c != 0 && !is(c, newline) && c != '\'' && c != '\\' && (c != '"' || sc.at(end+1) != '}'); c = sc.at(end) {
			end++
		}
		sc.hide(start, end)
	case isMixed(v), isRandom(v, 12), schemes.get(scheme) && !isCommon(v) && sc.endsClause(end):
		sc.hideValue(password, start, end)
	}
}

var cookieAttributes = wordSet("path domain expires max-age samesite priority version")

// cookies hides the values in a list of cookies from i to limit, or to its end if limit is negative.
func (sc *scanner) cookies(i, limit int) (found bool) {
	for range window {
		equals := sc.skip(i, wordChar)
		for sc.at(equals) == '.' && equals < i+window {
			equals = sc.skip(equals+1, wordChar)
		}
		name, end := sc.s[i:equals], equals
		if name == "" || limit >= 0 && equals >= limit || strings.EqualFold(name, "cookie") {
			break
		}
		if sc.at(equals) == '=' {
			var start int
			if start, end = sc.literal(equals + 1); start == end {
				start, end = sc.bare(equals+1, tight)
			}
			if limit >= 0 {
				end = max(min(end, limit), start)
			}
			v := sc.s[start:end]
			if k := sc.kindOf(name); !cookieAttributes.get(name) && (len(v) >= 8 || isMixed(v) || k != harmless) {
				found = sc.hideValue(password, start, end) || found
			}
		}
		if sc.at(end) != ';' {
			break
		}
		i = sc.skip(end+1, blank)
	}
	return found
}
