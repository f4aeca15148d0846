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
	echo
	oracle
	lastArgument
	account
)

var keywords = newLexicon(map[keyword]string{
	basic:      "basic",
	identified: "identified",
	constructor: `sign createhmac authenticationheadervalue httpbasicauth httpbasicauthenticator basicauth setbasicauth withbasicauth
		basicauthenticationheadervalue authenticate authenticateasync encrypt decrypt`,
	secureString: "convertto-securestring",
	userFlag:     "-u --user --proxy-user",
	echo:         "echo printf",
	lastArgument: "htpasswd add_user change_password authenticate_user",
	oracle:       "sqlplus expdp impdp rman connect conn",
	account:      "user username login logon account admin administrator sa root authentication authenticating authenticated bind",
})

// passwordFlags are the short options that give a password, and the commands in which they do.
var passwordFlags = map[string][]string{
	"-p": {"mysql", "mariadb", "sshpass", "mongo", " login ", "7z ", "smbclient", "rabbitmqadmin", "cqlsh", "cypher-shell", "unrar ", "sign ", "dev-certs", "psexec", "PsExec"},
	"-P": {"sqlcmd", "bcp ", "osql ", "isql ", "_pub ", "_sub ", "zip ", "ipmitool"},
	"-k": {"nuget ", "openssl enc"},
	"-a": {"redis-cli"},
	"-w": {"ldap", "-generic-password"},
	"/p": {"signtool", "cmdkey", "xfreerdp"},
}

// afterKeyword looks for a secret after the word at start:end.
func (sc *scanner) afterKeyword(start, end int) {
	word := sc.s[start:end]
	switch keywords.get(word) {
	case basic:
		from, to := sc.bare(sc.skip(end, blank), loose)
		if v := sc.s[from:to]; isLogin(v) || isBase64(v) && isRandom(v, minToken) {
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
		value := sc.skip(end, blank)
		for n := 0; n < 3 && sc.at(value) == '-'; n++ {
			value = sc.skip(sc.skip(value, wordChar), blank)
		}
		if from, to := sc.bare(value, loose); !sc.quoted(password, value) && isMixed(sc.s[from:to]) && is(sc.s[from], alnum) {
			sc.argument(password, value)
		}
	case userFlag:
		sc.login(sc.shellWord(sc.skip(end, blank)))
	case echo:
		sc.piped(sc.shellWord(sc.skip(end, blank|joiner)))
	case lastArgument:
		sc.lastArgument(end)
	case oracle:
		from, to := sc.bare(sc.skip(end, blank), loose)
		if user, rest, ok := strings.Cut(sc.s[from:to], "/"); ok && wordChar.covers(user) && !strings.Contains(rest, "/") {
			secret := rest[:max(strings.LastIndexByte(rest, '@'), 0)]
			sc.hideValue(password, from+len(user)+1, from+len(user)+1+len(secret))
		}
	case account:
		if sc.at(end) == '(' {
			sc.secondArgument(end + 1)
		} else if sc.before(start-1) != '/' {
			sc.nearby(harmless, end, nil)
		}
	default:
		sc.passwordFlag(start, word)
	}
}

// passwordFlag hides the value of a short option that gives a password. It reports whether word is one.
func (sc *scanner) passwordFlag(start int, word string) bool {
	if sc.before(start) == '/' && len(word) == 1 {
		start, word = start-1, "/"+word
	}
	if len(word) < 2 || passwordFlags[word[:2]] == nil || heads.get(word[1:]) != harmless {
		return false
	}
	line := sc.s[max(start-window/2, 0):start]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	if !slices.ContainsFunc(passwordFlags[word[:2]], func(command string) bool { return strings.Contains(line, command) }) {
		return false
	}
	// After mysql's "-p" and a space comes the database.
	if value := sc.skip(start+2, blank); value == start+2 || !strings.Contains(line, "mysql") {
		sc.argument(password, value)
	}
	return true
}

// switchWords open an option that is named after a secret and takes no value, such as --no-password.
var switchWords = wordSet("no ask prompt skip without show reset generate")

func isSwitch(option string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(option, "-"), "-")
	return switchWords.get(first)
}

// login hides the second half of user:password.
func (sc *scanner) login(start, end int) {
	if user, secret, ok := strings.Cut(sc.s[start:end], ":"); ok && !digit.covers(secret) && !strings.HasPrefix(secret, "//") {
		sc.hideValue(password, start+len(user)+1, end)
	}
}

// lastArgument hides the password that ends a command, after the user's name.
func (sc *scanner) lastArgument(i int) {
	for n := 0; n < 6 && sc.at(i) == ' '; n++ {
		start, end := sc.shellWord(i + 1)
		if i = sc.skip(end, quote); n > 0 && (sc.at(i) == 0 || is(sc.at(i), newline)) && isMixed(sc.s[start:end]) {
			sc.hideValue(password, start, end)
		}
	}
}

// piped hides the text at start:end if it is piped to a command that reads a password.
func (sc *scanner) piped(start, end int) {
	pipe := sc.skip(end, blank|quote)
	for i := pipe; sc.at(pipe) == '|' && i < pipe+window/2 && !oneOf(sc.at(i), "\n;\x00"); i++ {
		switch {
		case sc.has(i, "chpasswd"), sc.has(i, " base64") && !sc.has(i, " base64 -d"):
			sc.login(start, end)
			return
		case sc.has(i, "-stdin"), sc.has(i, "sudo -S"), sc.has(i, "--with-token"), sc.has(i, "secret create"), sc.has(i, "kinit"):
			sc.hideValue(password, start, end)
			return
		}
	}
}

// isLogin reports whether encoded is the base64 of user:password.
func isLogin(encoded string) bool {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	s := string(decoded)
	return err == nil && len(s) >= 3 && strings.Contains(s, ":") && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == '\uFFFD' })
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
