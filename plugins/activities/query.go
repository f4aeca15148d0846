package activities

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// How much a match counts, by how it was reached.
const (
	byMeaning = 0.8
	byTypo    = 0.7
	byPrefix  = 0.6
)

const maxQueryWords = 40

// valueKinds name the kind of a value that a request quotes.
var valueKinds = []struct {
	pattern *regexp.Regexp
	words   string
}{
	{regexp.MustCompile(`\bhttps?://\S+`), "httprequest url"},
	{regexp.MustCompile(`\S+@\w\S*\.\w+`), "email"},
	{regexp.MustCompile(`\B#[a-z][\w-]*`), "slack channel"},
	{regexp.MustCompile(`\b(?:20[0-4]|30[12478]|4[012]\d|50[0-4])\b`), "statuscode"},
	{regexp.MustCompile(`\b\d{4}-\d\d-\d\d\S*`), "date"},
	{regexp.MustCompile(`\b\d\d?:\d\d\b`), "clock"},
	{regexp.MustCompile(`(?i)\bc#`), "csharp"},
}

// tokenize returns the words of a query. Those of an idiom, such as "kick off", become one.
func (x *index) tokenize(query string) []token {
	if strings.ContainsAny(query, ":@#0123456789") {
		for _, kind := range valueKinds {
			query = kind.pattern.ReplaceAllLiteralString(query, " "+kind.words+" ")
		}
	}
	var tokens []token
	for words := split(query); len(words) > 0; words = words[1:] {
		t := newToken(words[0])
		if len(words) > 1 {
			if pair := newToken(words[0] + words[1]); idioms[pair.term] {
				t, words = pair, words[1:]
			}
		}
		if tokens = append(tokens, x.parts(t)...); len(tokens) >= maxQueryWords {
			break
		}
	}
	return tokens
}

// parts splits an unknown word that is a verb and a known word run together, such as "sendmail".
func (x *index) parts(t token) []token {
	const shortest, longest = 4, 24
	known := func(t token) bool { return x.postings[t.term] != nil || meanings[t.term] != nil }
	if len(t.word) <= longest && !known(t) && !stopWords[t.word] {
		for i := shortest; i <= len(t.word)-shortest; i++ {
			if head, tail := newToken(t.word[:i]), newToken(t.word[i:]); known(tail) && means([]token{head}, changingVerbs) {
				return []token{head, tail}
			}
		}
	}
	return []token{t}
}

// reading is a term that a word of the query may mean.
type reading struct {
	term  string
	share float32
}

// readings returns what each distinct word may mean.
func (x *index) readings(tokens []token) [][]reading {
	var all [][]reading
	seen := map[string]bool{}
	var before string // the term of the previous word and this one joined
	for i, t := range tokens {
		var after string
		if i+1 < len(tokens) {
			after = stem(t.word + tokens[i+1].word)
		}
		// A phrase counts for each of its words.
		readings := x.appendMeanings(x.appendMeanings(nil, before, 1), after, 1)
		if !stopWords[t.word] && !seen[t.term] {
			if readings = x.appendMeanings(readings, t.term, 1); len(readings) == 0 {
				readings = x.guesses(t)
			}
		}
		if seen[t.term], before = true, after; len(readings) > 0 {
			all = append(all, readings)
		}
	}
	return all
}

// appendMeanings adds a term and those that it may stand for, where some entry has them.
func (x *index) appendMeanings(readings []reading, term string, share float32) []reading {
	share *= cmp.Or(faintWords[term], 1)
	if x.postings[term] != nil {
		readings = append(readings, reading{term, share})
	}
	for _, meant := range meanings[term] {
		if meant != term && x.postings[meant] != nil {
			readings = append(readings, reading{meant, min(share, cmp.Or(faintWords[meant], 1)) * byMeaning})
		}
	}
	return readings
}

// guesses returns the terms of the words that an unknown one begins or misspells. It trusts the first letter.
func (x *index) guesses(t token) []reading {
	const most = 12
	if len(t.word) < 3 {
		return nil
	}
	var found []reading
	from, _ := slices.BinarySearchFunc(x.words, t.word[:1], func(known token, first string) int { return cmp.Compare(known.word, first) })
	for _, known := range x.words[from:] {
		switch {
		case known.word[0] != t.word[0] || len(found) >= most:
			return found
		case strings.HasPrefix(known.word, t.word):
			found = x.appendMeanings(found, known.term, byPrefix)
		case isTypo(t.word, known.word) || t.word != t.term && isTypo(t.term, known.term):
			found = x.appendMeanings(found, known.term, byTypo)
		}
	}
	return found
}

// isTypo allows two swapped letters, one letter left out, any slip in a word of five or more, and two in one of eight.
func isTypo(word, known string) bool {
	slips := min((len(word)-2)/3, 2)
	if gap := len(word) - len(known); max(gap, -gap) > max(slips, 1) {
		return false
	}
	i := 0
	for i < min(len(word), len(known)) && word[i] == known[i] {
		i++
	}
	swapped := len(word) == len(known) && i < len(word)-1 && word[i] == known[i+1] && word[i+1] == known[i] && word[i+2:] == known[i+2:]
	dropped := len(word) < len(known) && word[i:] == known[i+1:]
	return swapped || dropped || slips > 0 && levenshtein.ComputeDistance(word, known) <= slips
}
