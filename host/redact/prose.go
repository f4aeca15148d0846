package redact

import (
	"encoding/base64"
	"regexp"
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
		if isPassword && sc.spoken(k, i, introducers.get(sc.wordBefore(nameStart)) && sc.opensQuote(i) > 0) || !isPassword && sc.spoken(min(k, likely), i, false) {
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
	case v == "" || !quoted && (code.MatchString(v[:min(len(v), window)]) || sc.startsSetting(start) && !strings.HasSuffix(v, "=")):
		return false
	case k == password && (isMixed(v) || len(v) >= 4 && digit.covers(v) && (stated || len(v) >= 6)):
	case isRandom(v, 12), isMixed(v) && len(v) >= 8 && !name.MatchString(v[:min(len(v), window)]):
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
)

var keywords = newLexicon(map[keyword]string{
	basic:        "basic",
	identified:   "identified",
	constructor:  "networkcredential authenticationheadervalue httpbasicauth basicauthenticationheadervalue authenticate authenticateasync login",
	secureString: "convertto-securestring",
	userFlag:     "-u --user --proxy-user",
})

// passwordFlags are the short options that give a password, and the commands in which they do.
var passwordFlags = map[string]*regexp.Regexp{
	"-p": regexp.MustCompile(`\b(?:mysql\w*|mariadb|sshpass|mongo\w*|login|7z)\b`),
	"-P": regexp.MustCompile(`\b(?:sqlcmd|bcp|osql|isql|mosquitto_\w+|zip|unzip)\b`),
	"-a": regexp.MustCompile(`\bredis-cli\b`),
	"-w": regexp.MustCompile(`\bldap[a-z]+\b`),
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
		from, to := sc.shellWord(sc.skip(end, blank))
		if colon := strings.IndexByte(sc.s[from:to], ':'); colon >= 0 && !digit.covers(sc.s[from+colon+1:to]) && !sc.has(from+colon, "://") {
			sc.hideValue(password, from+colon+1, to)
		}
	default:
		if word[0] != '-' || len(word) < 2 {
			return
		}
		line := sc.s[max(start-window/2, 0):start]
		if command := passwordFlags[word[:2]]; command != nil && command.MatchString(line[strings.LastIndexByte(line, '\n')+1:]) {
			// After mysql's "-p" and a space comes the database.
			if value := sc.skip(start+2, blank); value == start+2 || !strings.Contains(line, "mysql") {
				sc.argument(password, value)
			}
		}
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
	if v := sc.s[start:end]; v != "" && v[0] != '-' && !isCommon(v) && !optionWords.get(v) && (start > i || !code.MatchString(v[:min(len(v), window)])) {
		sc.hideValue(k, start, end)
	}
}

var optionWords = wordSet("flag option argument parameter switch instead")

// credential hides what follows the scheme of an Authorization header.
func (sc *scanner) credential(scheme string, i int) {
	start, end := sc.bare(i, query)
	v := sc.s[start:end]
	switch {
	case v == "" || code.MatchString(v[:min(len(v), window)]):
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
		if name == "" || limit >= 0 && equals >= limit {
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
