package redact

import (
	"regexp"
	"strings"
)

// A purpose is what a word in a function's name says about its arguments.
type purpose uint8

const (
	connects purpose = iota + 1 // An argument that is unmistakably a secret is one.
	signsIn                     // So is a later argument that is no ordinary word.
	encodes                     // It is given user:password.
	looksUp                     // It is given the name of something.
)

var (
	purposes = newLexicon(map[purpose]string{
		connects: "client init connect connection key token secret bearer protect configuration provider factory open authorize sign verify bind",
		signsIn: `credential credentials auth authenticate authenticator authentication login logon signin password
			hmac hmacsha hmacsha1 encrypt decrypt cipheriv decipheriv certificate pkcs derive directory`,
		encodes: "btoa base encode",
		looksUp: "get contains has remove delete find read log",
	})
	// converters turn text into the bytes of a key.
	converters = wordSet("getbytes frombase64string fromhexstring from encode atob b64decode bytes secretstr")
	guid       = regexp.MustCompile(`^\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?$`)
)

func purposeOf(function string) (p purpose) {
	for rest, word := lastWord(trimName(function)); word != ""; rest, word = lastWord(trimName(rest)) {
		p = max(p, purposes.get(word))
	}
	return p
}

// call hides the credentials among the arguments of the function at start:end.
func (sc *scanner) call(k kind, start, end int) {
	function, first := sc.s[start:end], sc.skip(end+1, space)
	value := sc.converted(first)
	p := purposeOf(function)
	if function == "new" {
		p = purposeOf(sc.s[sc.nameStart(start):start])
	}
	switch {
	case sc.at(first) == ')':
		// Elsa's getPassword() reads the variable Password.
		if read := sc.kindOf(strings.TrimPrefix(function, "get")); read != harmless {
			sc.compared(read, first+1)
		}
	case p == encodes:
		sc.login(sc.literal(value))
	case function == "from":
		if from, to := sc.literal(first); sc.has(to+1, ").toString(") {
			sc.login(from, to)
		}
	case value > first && p != looksUp && (k != harmless || p == signsIn):
		sc.quoted(token, value)
	case (k == group || strings.HasPrefix(function, "Password")) && sc.secondArgument(first):
	case k != harmless && len(function) > 4 && (setters.get(function[:3]) || setters.get(function[:4])) && sc.quoted(k, first):
	case k == password && p == signsIn && sc.quoted(group, first):
	case k != harmless && k != group && sc.quoted(min(k, likely), first):
	case p == connects, p == signsIn:
		sc.arguments(p, first)
	}
}

// converted returns where the argument starts if a call such as Encoding.UTF8.GetBytes(…) is at i, and otherwise i.
func (sc *scanner) converted(i int) int {
	for at := i; at < i+2*maxWord; at++ {
		word := sc.word(at)
		if at += len(word); sc.at(at) == '(' && converters.get(word) {
			return at + 1
		}
		if word == "" || sc.at(at) != '.' {
			break
		}
	}
	return i
}

// arguments hides the strings of a call, whose first argument is at i, that look like credentials.
func (sc *scanner) arguments(p purpose, i int) {
	commas, depth := 0, 0
	for limit := i + window; i < limit && depth >= 0; i++ {
		sc.value = len(sc.s)
		switch c := sc.at(i); {
		case c == 0, c == ';', c == '{', is(c, newline) && sc.before(i) != ',' && !is(sc.before(i), newline):
			return
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',':
			commas++
		case is(c, quote) && sc.before(i) != '\\':
			start, end := sc.literal(i)
			if end > limit {
				return
			}
			v := sc.s[start:end]
			// A client is given a host, a user and a password, in that order.
			isLast := (p == signsIn && commas > 0 || commas > 1) && depth == 0 && sc.at(end+1) == ')'
			if (isLast && isMixed(v) && !strings.ContainsAny(v, "/:=.") || (p == signsIn || commas > 0) && isDisguised(v) || isStrongPassword(v) || isRandom(v, 20) && !strings.ContainsAny(v, ":;")) && !guid.MatchString(v) {
				sc.hideValue(password, start, end)
			}
			i = max(i, end)
		}
	}
}

// secondArgument hides the password in a call such as NetworkCredential(user, "…").
func (sc *scanner) secondArgument(i int) bool {
	for limit := i + window/2; i < limit && !oneOf(sc.at(i), ")\n\x00"); i++ {
		if sc.at(i) == ',' {
			start, end := sc.literal(sc.skip(i+1, space))
			v := sc.s[start:end]
			return !isCommon(v) && !jargon.MatchString(v) && !guid.MatchString(v) && sc.hideValue(password, start, end)
		}
	}
	return false
}
