package activities

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// split returns the lower-case words of text, breaking CamelCase: "SendHTTPRequest2" is send, http, request, 2.
// Each character of a script that is written without spaces is a word.
func split(text string) []string {
	var words []string
	runes, start := []rune(text), 0
	flush := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			flush(i, i)
			flush(i+1, i+1)
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			flush(i, i+1)
		case i > start && unicode.IsDigit(r) != unicode.IsDigit(runes[i-1]):
			flush(i, i)
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])):
			flush(i, i)
		}
	}
	flush(len(runes), 0)
	return words
}

// stem strips English endings, so that execute, executes, executing and execution meet.
func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

func stems(words ...string) (terms []string) {
	for _, word := range words {
		terms = append(terms, stem(word))
	}
	return terms
}

// token is a word, and the term under which the index holds it.
type token struct{ word, term string }

func newToken(word string) token { return token{word, stem(word)} }
