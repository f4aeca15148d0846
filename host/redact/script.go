package redact

import "strings"

// hideLiterals hides the strings in a script whose result is secret. One that
// is only a part of that result, or an argument, must look like a secret.
func (sc *scanner) hideLiterals(k kind) {
	for i := 0; i < len(sc.s); i++ {
		if !is(sc.s[i], quote) {
			continue
		}
		start, end := i+1, i+1
		for end < len(sc.s) && sc.s[end] != sc.s[i] {
			if end++; sc.s[end-1] == '\\' && end < len(sc.s) {
				end++
			}
		}
		before, after := strings.TrimSpace(sc.s[:i]), strings.TrimSpace(sc.s[min(end+1, len(sc.s)):])
		if isSecretLiteral(sc.s[start:end], before, after) {
			sc.hideValue(k, start, end)
		}
		i = end
	}
}

func isSecretLiteral(v, before, after string) bool {
	isInterpolated := strings.Contains(v, "${") || strings.HasSuffix(before, "$") && strings.Contains(v, "{")
	opensResult := before == "" || oneOf(before[len(before)-1], "?:|") || strings.HasSuffix(before, "return")
	switch v = v[schemeLen(v):]; {
	case isInterpolated:
		return false
	case opensResult && (after == "" || oneOf(after[0], ";:}")):
		return true
	case strings.HasSuffix(before, "("), strings.HasSuffix(before, "["):
		return isRandom(v, 12) || isStrongPassword(v)
	}
	// Settings and URLs have rules of their own.
	return isMixed(v) && classesOf(v)&digit != 0 && !strings.Contains(strings.TrimRight(v, "="), "=") && !strings.Contains(v, "://")
}

// hideInTemplate hides what looks like a secret in a Liquid template whose result is one.
func (sc *scanner) hideInTemplate(k kind) {
	sc.hideLiterals(k)
	for i := 0; i < len(sc.s); i++ {
		if sc.s[i] == '{' {
			n := strings.IndexByte(sc.s[i:], '}')
			if n < 0 {
				return
			}
			i += n
		} else if end := sc.piece(i); end > i {
			if v := sc.s[i:end]; isStrongPassword(v) || wordChar.covers(v) && isMixed(v) {
				sc.hide(i, end)
			}
			i = end - 1
		}
	}
}
