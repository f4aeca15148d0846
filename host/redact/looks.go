package redact

import (
	"regexp"
	"strings"
)

// window bounds how much of a value a rule reads before it may still decide against hiding it.
// That keeps scanning linear.
const window = 256

var (
	// reference matches text that stands for a secret kept elsewhere, or for one yet to be filled in.
	reference = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`[\w :/.-]*(?:\{\{.*\}\}|\{%.*%\}|[$#]\{.+\}|\$\(.+\))[\w :/.-]*`,
		`\{(?:\d|[A-Za-z_][A-Za-z_.:()-]*\d?)\}|<[A-Za-z][A-Za-z _-]*>|\[[A-Za-z][A-Za-z _-]*\]|%[A-Za-z_]+\d?%|__[A-Z_]+__|\$[A-Z_]+\d?(?:/\S*)?|\$\d`,
		`\[(?:PII|Security Artifact) (?:of type|is hidden)[^\]]*\]?|(?:X|Ocp)-(?:[A-Z][A-Za-z]*-)*(?:Key|Token|Secret|Signature)`,
		`#\{.+\}#|\[[a-z]\w+\(.*\)\]|\([a-z ]+\)|TODO|TBD`,
		`(?:[A-Za-z_]+\.)*(?:[A-Za-z_]+\(\)|[gG]et[A-Z]\w*\(.*\))(?:\.[\w.()]+)?;?`,
		`=?(?i:variables?|inputs?|outputs?|secrets|process\.env|env|config|settings|context)\.[A-Za-z_][A-Za-z_.]*\d?`,
		`(?i:(?:\$?env|secrets?|vault|keyvault|secretref|ref):(?://)?[a-z][a-z_/.#:-]*\d?|arn:aws:\S+|@Microsoft\.KeyVault\(.*|!(?:secret|vault|ref|sub))`,
		`(?i:x{3,}(?:[ _-]x+)*|(?:your|insert|replace)[ _-][a-z _-]+|[a-z_-]+[_-]here)`,
	}, "|") + `)$`)
	// address matches a URL or a file's path. A credential inside one is found by its shape.
	address = regexp.MustCompile(`^(?:https?://\S+|(?:~|\.\.?)?(?:/[a-z._-]+\d?)+/?|[A-Z]:\\[\w\\. -]+|[\w/.-]+\.(?:pem|pfx|key|json|txt|p12))$`)
	// jargon matches technical words that mix letters and digits.
	jargon = regexp.MustCompile(`(?i)^(?:(?:hmac-?)?(?:sha|aes|hs|rs|es|ps|rsa|md|utf|base|oauth|x|tls|ed|argon|pbkdf|rfc|iso|int|v|net|gpio|idx|cs|aadsts)-?[\d.]+[a-z-]*|\d{1,4}[a-z-]+|[\d.:/TZ+-]{8,}|[\w.+-]+@[\w-]+\.[a-z.]+)$`)
	hexID  = regexp.MustCompile(`^[0-9a-f-]+$`)
	// technical matches the names of things that have a digit inside.
	technical = regexp.MustCompile(`(?i)log4|neo4j|s3b|auth0|v\d(?:alpha|beta)|w3c|s3a\b`)
	// notPassword matches a cell of a spreadsheet, a user at a host, a compiler's name for a class, and a formula.
	notPassword = regexp.MustCompile(`!\$?[A-Z]{1,3}\$?\d+$|^[\w-]{3,}@[A-Za-z][\w-]{3,}$|^\w+(?:\$[A-Z][a-z]\w*|\$\d)+$|^\w+\^\d$|[|?~]`)
	// name matches what people call things, and the passwords that could be taken for a name.
	name = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z ._-]{0,22}\d{0,2}|\d{1,7})$`)
)

// blanks are written where there is no secret to show.
var blanks = wordSet(`true false null nil none undefined empty unset n/a required optional missing hidden redacted masked
	text string system.string securestring object boolean bool number int32 bearer basic expired invalid yes no`)

// statuses say how things stand with a secret, or with a step that is named after one.
var statuses = wordSet(`completed faulted failed running pending approved rejected denied granted enabled disabled revoked
	unchanged updated changed skipped cancelled canceled suspended finished succeeded success done valid present configured
	forbidden unauthorized timeout unreachable on off inherit include exclude`)

// complaints open a message of two words, such as "too short".
var complaints = wordSet("too is not has was already")

// messageWords occur in messages about a secret and seldom in a passphrase.
var messageWords = wordSet(`must required invalid cannot should enter please expired missing incorrect characters
	provided your failed found specified used valid match empty the`)

// commonWords can follow "the password is", "token:" or "Bearer" in a sentence that gives no secret away.
var commonWords = wordSet(`a an the this that it its in on at of for from to by with as is are was be not no now too
	also still never always only just very here there then when what which where and or but if so my our your their
	wrong right correct incorrect bad good fine ok okay weak strong short long old new same different blank absent present
	set reset sent kept known unknown shown given taken stolen lost gone read written broken forgotten safe unsafe secure
	insecure private public sensitive mandatory necessary important stale current valid active inactive case-sensitive
	plain plaintext text literal null error failure mismatch success unchanged below above elsewhere available unavailable
	token tokens auth authentication authorization scheme header credentials value key type any str var let const await
	function async return typeof visible ready due out up one default input output variable expression field fields policy login manager write hex`)

func isReference(v string) bool {
	if len(v) > window || IsMarker(v) {
		return false
	}
	isParameter := len(v) > 1 && oneOf(v[0], "$@:") && (letter | joiner).covers(v[1:]) && builtInKind(v) != harmless
	return isParameter || reference.MatchString(v)
}

func isMessage(v string) bool {
	first, rest, _ := strings.Cut(v, " ")
	if len(v) > window || rest == "" {
		return false
	}
	if !strings.Contains(rest, " ") {
		return complaints.get(first) && isCommon(strings.TrimSuffix(rest, "."))
	}
	isSentence := is(v[0], upper) || strings.HasSuffix(v, ".")
	for word := range strings.FieldsSeq(v) {
		if word = strings.Trim(word, ".,"); messageWords.get(word) && (isSentence || len(word) > 4) {
			return true
		}
	}
	return false
}

// isCommon reports whether a word is ordinary in a sentence about a secret.
func isCommon(word string) bool {
	if commonWords.get(word) || blanks.get(word) {
		return true
	}
	for _, suffix := range []string{"ed", "ing", "ly", "able", "ible", "ion"} {
		if strings.HasSuffix(word, suffix) && (lower | joiner).covers(word[1:]) {
			return true
		}
	}
	return false
}

// isMixed reports whether v is one word that has digits or symbols in it, as no ordinary word has.
func isMixed(v string) bool {
	has := classesOf(v)
	if len(v) < 5 || has&space != 0 || has&letter == 0 || has&digit == 0 && classesOf(v[:len(v)-1])&symbol == 0 {
		return false
	}
	return len(v) > window || !jargon.MatchString(v)
}

// isDisguised reports whether v is a word with a digit in the place of a letter, as in Tr0mbone.
func isDisguised(v string) bool {
	if len(v) < 6 || len(v) > maxWord || !(wordChar | symbol).covers(v) || strings.Contains(v, "%") {
		return false
	}
	for i := 1; i+1 < len(v); i++ {
		if oneOf(v[i], "013457") && is(v[i-1], letter) && is(v[i+1], lower) {
			return !hexID.MatchString(v) && !jargon.MatchString(v) && !technical.MatchString(v)
		}
	}
	return false
}

// isPlainlyPassword reports whether v is written as nothing but a password is, so that it needs no name.
func isPlainlyPassword(v string) bool {
	return len(v) >= 8 && len(v) <= maxWord && is(v[0], alnum) && classesOf(v)&(alnum|symbol) == alnum|symbol && (wordChar | symbol).covers(v) &&
		isStrongPassword(v) && strings.ContainsAny(v, "!@$^") && (isDisguised(v) && !strings.Contains(v[2:], "@") || !notPassword.MatchString(v))
}

// isRandom reports whether v has at least the given length and changes
// between letters, capitals and digits more often than names do.
func isRandom(v string, length int) bool {
	if len(v) < length || classesOf(v)&space != 0 {
		return false
	}
	changes, previous := 0, class(0)
	for i := range len(v) {
		if c := classes[v[i]] & alnum; c != 0 {
			if previous != 0 && c != previous && (previous != upper || c != lower) {
				changes++
			}
			previous = c
		}
	}
	return changes >= 3 && changes*4 >= min(len(v), 64) || isJumbled(v)
}

// isJumbled reports whether v is one long word with too many capitals among its small letters to be a name.
func isJumbled(v string) bool {
	capitals, small, vowels := 0, 0, 0
	for i := range len(v) {
		switch {
		case is(v[i], upper):
			capitals++
		case is(v[i], lower):
			small++
		case !is(v[i], digit):
			return false
		}
		if oneOf(v[i]|0x20, "aeiou") {
			vowels++
		}
	}
	return len(v) >= minToken && min(capitals, small)*4 >= len(v) && vowels*3 < len(v)
}

// isSecret reports whether v, given as the whole value of a name of this kind, is to be hidden.
func (k kind) isSecret(v string) bool {
	if IsMarker(v) {
		return k != harmless
	}
	has := classesOf(v)
	var fits bool
	switch k {
	case harmless:
	case ambiguous:
		fits = isRandom(v, 20) && (has&alnum == alnum || isJumbled(v))
	case qualified:
		fits = isRandom(v, 20) && (has&alnum == alnum || alnum.covers(v)) || isJumbled(v) || isStrongPassword(v) && has&lower != 0 && !strings.Contains(v, "#")
	case likely:
		fits = isRandom(v, 12)
	case group, cookie:
		fits = isMixed(v)
	case authorization:
		fits = isMixed(v) || len(v) >= 12 && has&space == 0
	case token:
		fits = len(v) >= 6 || len(v) >= 4 && has&letter != 0 && has&digit != 0
	case password:
		fits = len(v) >= 3 || len(v) == 2 && has&letter != 0
	case sensitive:
		return hasContent(v) && !blanks.get(v) && !isReference(v)
	}
	return fits && hasContent(v) && !blanks.get(v) && !statuses.get(v) && !isReference(v) && !isMessage(v) && (len(v) > window || !address.MatchString(v))
}

// schemes precede the credential in an Authorization header.
var schemes = wordSet(`bearer basic apikey api-key token digest ntlm negotiate oauth bot ssws dpop hmac key
	sharedkey sharedkeylite sharedaccesssignature aws4-hmac-sha256 splunk`)

// schemeLen returns the length of the scheme and the space that v begins with, or 0.
func schemeLen(v string) int {
	if i := wordChar.end(v, 0); i < len(v) && v[i] == ' ' && schemes.get(v[:i]) {
		return blank.end(v, i)
	}
	return 0
}

// secretPart returns the part of a whole value to hide, which is empty if there is none.
func (k kind) secretPart(v string) (start, end int) {
	start, end = space.end(v, 0), len(strings.TrimRight(v, " \t\r\n"))
	if start >= end {
		return 0, 0
	}
	if n := schemeLen(v[start:end]); n > 0 && k >= group {
		if start += n; k != sensitive {
			k = password
		}
		if commonWords.get(v[start:end]) {
			return 0, 0
		}
	} else if k == authorization && strings.Count(v[start:end], " ") == 1 {
		start = strings.LastIndexByte(v[:end], ' ') + 1
	}
	if !k.isSecret(v[start:end]) {
		return 0, 0
	}
	return start, end
}
