package redact

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// findInURLs hides the password, or the token, before a URL's host.
func (sc *scanner) findInURLs(from int) {
	for i := range occurrences(sc.s, from, "://") {
		start := i + len("://")
		sc.begin(i, start)
		colon, at := -1, -1
		for end := start; end < start+window; end++ {
			c := sc.at(end)
			// A password may hold a slash or an at sign that nobody escaped. A port is digits.
			endsHost := oneOf(c, "/?#,;") && (colon < 0 || at < 0 && colon+1 < end && digit.covers(sc.s[colon+1:end]) ||
				at >= 0 && (c != '/' && c != '#' || strings.ContainsAny(sc.s[at:end], ".:")))
			if c == 0 || endsHost || is(c, space) || oneOf(c, `"<>`) || sc.has(end, "://") {
				break
			}
			switch {
			case c == '[':
				end += max(markerLen(sc.s[end:])-1, 0)
			case c == ':' && colon < 0:
				colon = end
			case c == '@':
				at = end
			}
		}
		switch {
		case colon >= 0 && colon < at:
			if v := sc.s[colon+1 : at]; hasContent(v) && !isReference(v) {
				sc.hide(colon+1, at)
				if strings.HasPrefix(v, "x-oauth") {
					sc.hideValue(likely, start, colon)
				}
			} else {
				sc.hideValue(likely, start, colon)
			}
		case at >= 0:
			sc.hideValue(likely, start, at)
		}
	}
}

// addressed are the schemes of addresses that have no slashes.
var addressed = wordSet("mailto sip sips xmpp acct smtp from to cc bcc user email upn npm")

// findLogins hides the password in an address without a scheme, such as MySQL's
// user:password@tcp(host) and Oracle's user/password@//host.
func (sc *scanner) findLogins(from int) {
	for at := range occurrences(sc.s, from, "@") {
		if !is(sc.before(at), alnum|symbol) {
			continue
		}
		start := max(at-2*maxWord, from)
		start += strings.LastIndexAny(sc.s[start:at], " \t\r\n\"'") + 1
		login, separator := sc.s[start:at], ":"
		sc.begin(start, start)
		host := sc.skip(at+1, wordChar)
		if sc.has(at, "@//") || sc.has(host, ":1521") {
			separator = "/"
		}
		user, secret, ok := strings.Cut(login, separator)
		if !ok || strings.HasPrefix(secret, "//") {
			continue
		}
		looksIt := wordChar.covers(user) && !addressed.get(user) && classesOf(secret)&alnum == alnum && !strings.ContainsAny(secret, "./:") &&
			host > at+1 && oneOf(sc.at(host), ".:/")
		if looksIt || separator == "/" || sc.has(at, "@tcp(") || sc.has(at, "@unix(") {
			sc.hideValue(password, at-len(secret), at)
		}
	}
}

// findPasswordFiles hides the last field of PostgreSQL's host:5432:database:user:password.
func (sc *scanner) findPasswordFiles(from int) {
	for i := range occurrences(sc.s, from, "5432:") {
		sc.begin(i, i)
		if start, end := sc.bare(i, loose); sc.before(i) == ':' && end-start < window {
			if fields := strings.SplitN(sc.s[start:end], ":", 4); len(fields) == 4 {
				sc.hideValue(password, end-len(fields[3]), end)
			}
		}
	}
}

// passwordHash matches what crypt(3) and its successors write.
var passwordHash = regexp.MustCompile(`^\$(?:2[aby]|[156y]|argon2(?:id?|d)|scrypt|apr1|pbkdf2[\w-]*)\$[\w$./+=,-]{24,}`)

// findPasswordHashes hides hashes against which a password can be guessed.
func (sc *scanner) findPasswordHashes(from int) {
	for i := range occurrences(sc.s, from, "$") {
		if sc.begin(i, i); !is(sc.before(i), alnum|symbol) && sc.at(sc.skip(i+1, wordChar)) == '$' {
			sc.hide(i, i+len(passwordHash.FindString(sc.s[i:min(i+window, len(sc.s))])))
		}
	}
}

// findPrivateKeys hides PEM blocks, also ones that were cut short.
func (sc *scanner) findPrivateKeys(from int) {
	const dashes, minLine = "-----", 16
	for start := range occurrences(sc.s, from, dashes+"BEGIN") {
		sc.begin(start, start)
		label := sc.skip(start+len(dashes), upper|digit|blank)
		if !strings.Contains(sc.s[start:label], "PRIVATE KEY") || !sc.has(label, dashes) {
			continue
		}
		// Words on end are a sentence about a key, not its headers.
		end, line, words := start, 0, 0
		i := label + len(dashes)
		for ; sc.at(i) != 0 && !sc.has(i, dashes) && words < 12; i++ {
			if c := sc.s[i]; is(c, alnum) || oneOf(c, "+/=") {
				if line++; line >= minLine {
					end, words = i+1, 0
				}
			} else if line > 0 {
				line, words = 0, words+1
			}
		}
		if sc.has(i, dashes+"END") && (end > start || isRandom(strings.TrimSpace(sc.s[label+len(dashes):i]), 6)) {
			if end = sc.skip(i+len(dashes), upper|digit|blank); sc.has(end, dashes) {
				end += len(dashes)
			}
		}
		sc.hide(start, end)
	}
}

// A pattern is a tenant's own rule.
type pattern struct {
	whole *regexp.Regexp
	// partial matches an end of the text that more text could turn into a match, or into a longer one.
	partial *regexp.Regexp
	group   int
}

func compilePattern(source string) (pattern, error) {
	whole, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, err
	}
	if whole.MatchString("") {
		return pattern{}, errors.New("it matches empty text; make it match at least one character")
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	partial, err := regexp.Compile(`(?:` + orEnd(tree).String() + `)\z`)
	return pattern{whole, partial, max(whole.SubexpIndex("secret"), 0)}, err
}

// orEnd rewrites an expression so that the end of the text can stand in for any character.
func orEnd(re *syntax.Regexp) *syntax.Regexp {
	optional := func(re *syntax.Regexp) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{re, {Op: syntax.OpEndText}}}
	}
	switch re.Op {
	case syntax.OpLiteral:
		all := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range re.Rune {
			all.Sub = append(all.Sub, optional(&syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{r}}))
		}
		return all
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpBeginLine:
		return optional(re)
	}
	for i, sub := range re.Sub {
		re.Sub[i] = orEnd(sub)
	}
	return re
}

func (sc *scanner) findPattern(p pattern, from int) {
	for _, m := range p.whole.FindAllStringSubmatchIndex(sc.s, -1) {
		if m[0] >= from {
			sc.begin(m[0], m[0])
			sc.hide(m[2*p.group], m[2*p.group+1])
		}
	}
	if sc.streaming {
		if m := p.partial.FindStringIndex(sc.s[from:]); m != nil {
			sc.begin(from+m[0], from+m[0])
			sc.at(len(sc.s))
		}
	}
}

// privateElements hold the secret numbers of a key that .NET has written as XML.
var privateElements = []string{"D", "P", "Q", "DP", "DQ", "InverseQ"}

// privateElement hides the base64 at i, if it is long enough to be such a number.
func (sc *scanner) privateElement(i int) {
	sc.reads(i)
	end := i
	for is(sc.at(end), alnum) || oneOf(sc.at(end), "+/=") {
		end++
	}
	if end-i >= 2*minToken && isRandom(sc.s[i:end], minToken) {
		sc.hide(i, end)
	}
}
