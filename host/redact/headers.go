package redact

import "strings"

// credential hides what follows the scheme of an Authorization header.
func (sc *scanner) credential(scheme string, i int) {
	start, end := sc.bare(i, query)
	v := sc.s[start:end]
	switch {
	case v == "" || isCode(v) && !tokenChar.covers(v):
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
