package redact

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

const (
	// minKnown is the length below which a value is too common to hide wherever it appears.
	minKnown = 4
	// chunk is the size of the pieces in which a long value is sought.
	// It bounds each comparison, and finds a value that was cut short.
	chunk = 64
)

// needles is a set of strings, of two bytes or more, to look for at each position of a text.
type needles struct {
	sorted []string
	starts sieve
}

func newNeedles(values []string) *needles {
	slices.Sort(values)
	n := &needles{sorted: slices.Compact(values)}
	for _, v := range n.sorted {
		n.starts.add(pairAt(v, 0))
	}
	return n
}

func pairAt(s string, i int) uint32 { return uint32(s[i])<<8 | uint32(s[i+1]) }

// longest returns the longest needle that s begins with, or "".
func (n *needles) longest(s string) string {
	for len(s) >= 2 {
		i, found := slices.BinarySearch(n.sorted, s)
		if found {
			return s
		}
		if i == 0 {
			break
		}
		previous, common := n.sorted[i-1], 0
		for common < min(len(previous), len(s)) && previous[common] == s[common] {
			common++
		}
		if common == len(previous) {
			return previous
		}
		s = s[:common]
	}
	return ""
}

// continues reports whether a needle begins with s.
func (n *needles) continues(s string) bool {
	i, _ := slices.BinarySearch(n.sorted, s)
	return i < len(n.sorted) && strings.HasPrefix(n.sorted[i], s)
}

var stockPasswords = wordSet("admin administrator root user guest test demo example postgres mysql redis elsa weaver workflow local localhost")

// isStock reports whether v is a word that any text about workflows may hold. To hide it
// everywhere would garble that text, and the gaps would tell what the secret is.
func isStock(v string) bool {
	return stockPasswords.get(v) || blanks.get(v) || commonWords.get(v) || heads.get(v) != harmless
}

// forms returns the needles for secret values: each as it is and unescaped, and any secret
// inside it, such as the password of a connection string.
func (r *Redactor) forms(values []string) (forms []string) {
	add := func(v string) {
		if v = strings.TrimSpace(v); len(v) < minKnown || isStock(v) || strings.Contains(v, markerPrefix) {
			return
		}
		for len(v) >= 2*chunk {
			size := chunk
			for size < chunk+3 && v[size]&0xc0 == 0x80 {
				size++
			}
			forms, v = append(forms, v[:size]), v[size:]
		}
		forms = append(forms, v)
	}
	byShape := &Redactor{keys: r.keys}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		add(value)
		// Longer base64 is decoded wherever it stands.
		if encoded := base64.StdEncoding.EncodeToString([]byte(value)); len(encoded) < minToken && len(value) > minKnown && !isStock(value) {
			add(encoded)
		}
		if decoded := decodeText(value[schemeLen(value):]); len(decoded) > 2*minKnown && len(decoded) < window && isBase64(value[schemeLen(value):]) {
			add(decoded[strings.IndexByte(decoded, ':')+1:])
		}
		if strings.Contains(value, " ") {
			add(url.QueryEscape(value))
			add(value[schemeLen(value):])
		}
		for v := range views(value) {
			add(v.text)
		}
		sc := scanner{Redactor: byShape}
		for _, sp := range sc.scan(value, 0) {
			add(value[sp.start:sp.end])
		}
	}
	return forms
}

// findKnown hides known values. One that could be a name is hidden only as a whole word.
func (sc *scanner) findKnown(known *needles, from int) {
	s := sc.s
	for i := from; i+1 < len(s); i++ {
		if !known.starts.mayHave(pairAt(s, i)) {
			continue
		}
		sc.begin(i, i)
		if sc.streaming && known.continues(s[i:]) {
			sc.at(len(s))
		}
		for v := known.longest(s[i:]); v != ""; v = known.longest(v[:len(v)-1]) {
			isWord := !is(sc.before(i), alnum) && !is(sc.at(i+len(v)), alnum)
			// A title such as "Pay with hunter2" quotes the secret, where "Order total" only shares a word with it.
			isQuoted := len(v) < len(s) && (len(v) >= 12 || !letter.covers(v)) && (sc.before(i) == ' ' || sc.at(i+len(v)) == ' ')
			if isWord && (!sc.naming || isQuoted) || len(v) > maxWord || !name.MatchString(v) && (isWord || len(v) >= 6) {
				sc.hide(i, i+len(v))
				i += len(v) - 1
				break
			}
		}
	}
}
