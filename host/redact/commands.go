package redact

import (
	"encoding/base64"
	"slices"
	"strings"
)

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
	constructor:  "sign createhmac authenticationheadervalue httpbasicauth basicauthenticationheadervalue authenticate authenticateasync",
	secureString: "convertto-securestring",
	userFlag:     "-u --user --proxy-user",
	encoder:      "btoa",
	account:      "user username login logon account admin sa root",
})

// passwordFlags are the short options that give a password, and the commands in which they do.
var passwordFlags = map[string][]string{
	"-p": {"mysql", "mariadb", "sshpass", "mongo", " login ", "7z "},
	"-P": {"sqlcmd", "bcp ", "osql ", "isql ", "_pub ", "_sub ", "zip "},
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
			sc.nearby(harmless, end, nil)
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
func (sc *scanner) secondArgument(i int) bool {
	for limit := i + window/2; i < limit && !oneOf(sc.at(i), ")\n\x00"); i++ {
		if sc.at(i) == ',' {
			start, end := sc.literal(sc.skip(i+1, blank))
			return !isCommon(sc.s[start:end]) && !jargon.MatchString(sc.s[start:end]) && sc.hideValue(password, start, end)
		}
	}
	return false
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
