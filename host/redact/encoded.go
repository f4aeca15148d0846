package redact

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// maxEncodings is how many layers of base64 are read through.
const maxEncodings = 2

var urlAlphabet = strings.NewReplacer("-", "+", "_", "/")

// decodeText returns the text that v is the base64 of, or "" if it is not that of any text.
func decodeText(v string) string {
	const probe = 8
	v = strings.TrimRight(v, "=")
	if len(v) < probe {
		return ""
	}
	// Nearly every word is ruled out by its first bytes.
	if is(v[0], lower) && v[0] > 'f' && v[0] < 'w' {
		return ""
	}
	var head [probe]byte
	if n, _ := base64.RawStdEncoding.Decode(head[:], []byte(v[:probe])); !isText(head[:n], true) {
		return ""
	}
	// A value that was cut short gives what came before the cut.
	decoded, _ := base64.RawStdEncoding.DecodeString(urlAlphabet.Replace(v))
	if !isText(decoded, false) {
		return ""
	}
	return string(decoded)
}

func isText(data []byte, mayBeCut bool) bool {
	for len(data) > 0 && (!mayBeCut || utf8.FullRune(data)) {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError || r < ' ' && r != 0 && !is(byte(r), space) {
			return false
		}
		data = data[size:]
	}
	return true
}

// findEncoded hides each stretch of base64 in s[from:to] whose text holds a secret.
func (sc *scanner) findEncoded(from, to int) {
	for start := from; start+minEncoded <= to && sc.encodings < maxEncodings; start++ {
		end := wordChar.end(sc.s, start)
		for end < to && (sc.s[end] == '+' || sc.s[end] == '/') {
			end = wordChar.end(sc.s, end+1)
		}
		for end < to && end > start && sc.s[end] == '=' && (end+1 == to || !is(sc.s[end+1], alnum)) {
			end++
		}
		if v := sc.s[start:end]; len(v) >= minEncoded && sc.holdsSecret(decodeText(v)) {
			sc.hide(start, end)
		}
		start = end
	}
}

// minEncoded is the length of the shortest base64 that is read.
const minEncoded = 12

func (sc *scanner) holdsSecret(decoded string) bool {
	if decoded == "" {
		return false
	}
	// A number before the colon makes it a cursor.
	if user, secret, _ := strings.Cut(decoded, ":"); tokenChar.covers(user) && !digit.covers(user) && isStrongPassword(secret) {
		return true
	}
	inner := scanner{Redactor: sc.Redactor, encodings: sc.encodings + 1}
	return len(tidy(decoded, inner.scan(decoded, 0))) > 0
}
