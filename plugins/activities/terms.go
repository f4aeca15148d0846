package activities

import (
	"strings"
	"unicode"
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

// stem strips English endings, so that receive, receives, received and receiving meet.
func stem(word string) string {
	cut := func(suffix string) bool {
		base, ok := strings.CutSuffix(word, suffix)
		if ok = ok && len(base) >= 3 && strings.ContainsAny(base, "aeiouy"); ok {
			word = base
		}
		return ok
	}
	switch {
	case cut("ies"), cut("ied"):
		word += "y"
	case !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us"):
		cut("s")
	}
	if cut("ing") || cut("ed") {
		if n := len(word); n > 3 && word[n-1] == word[n-2] && !strings.ContainsAny(word[n-1:], "ls") {
			word = word[:n-1]
		}
	} else {
		cut("e")
	}
	return word
}

// token is a word as the index holds it.
type token struct {
	word, term string
	// joined is the term of this word and the next as one, so that "web hook" meets webhook and "GitHub" meets github.
	joined string
}

func tokenize(text string) []token {
	words := split(text)
	tokens := make([]token, len(words))
	for i, word := range words {
		tokens[i] = token{word: word, term: stem(word)}
		if i+1 < len(words) {
			tokens[i].joined = stem(word + words[i+1])
		}
	}
	return tokens
}
