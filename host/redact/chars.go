package redact

import (
	"strings"
	"unicode/utf8"
)

// A class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner    // Joins the parts of a name.
	tokenMark // Found in vendors' tokens and the URLs that hold them.
	blank
	newline
	quote
	symbol   // Found in passwords, and not in words, names or addresses.
	boundary // Ends a piece of text, as white space and quotes do.

	letter    = lower | upper
	alnum     = letter | digit
	wordChar  = alnum | joiner
	tokenChar = wordChar | tokenMark
	space     = blank | newline
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower:     "abcdefghijklmnopqrstuvwxyz",
		upper:     "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit:     "0123456789",
		joiner:    "_-",
		tokenMark: ".~+/=:@",
		blank:     " \t",
		newline:   "\r\n",
		quote:     "\"'`",
		symbol:    "!@#$%^&*+=?~|",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := range table {
		if b == 0 || b >= utf8.RuneSelf || table[b]&(space|quote) != 0 || oneOf(byte(b), `()[]{}<>,;:\`) {
			table[b] |= boundary
		}
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

func oneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

// classesOf returns every class that occurs in s.
func classesOf(s string) (all class) {
	for i := range len(s) {
		all |= classes[s[i]]
	}
	return all
}

// end returns the end of the run of c's bytes that starts at i.
func (c class) end(s string, i int) int {
	for i < len(s) && is(s[i], c) {
		i++
	}
	return i
}

// next returns the position of the first of c's bytes from i on, or the end of s.
func (c class) next(s string, i int) int {
	for i < len(s) && !is(s[i], c) {
		i++
	}
	return i
}

// covers reports whether s consists of c's bytes.
func (c class) covers(s string) bool { return c.end(s, 0) == len(s) }

// hasContent reports whether s is more than punctuation.
func hasContent(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r > 0x7f && r != '…' && r != '•' || r <= 0x7f && is(byte(r), alnum) })
}

func toLower(b byte) byte {
	if is(b, upper) {
		return b | 0x20
	}
	return b
}

// maxWord is the length of the longest word that a rule knows.
const maxWord = 32

// A lexicon looks words up without regard to case, and without folding or hashing all of a word.
type lexicon[T any] [256][]entry[T]

type entry[T any] struct {
	word  string
	value T
}

func bucket(word string) byte {
	return byte(len(word))*31 + (word[0]|0x20)*7 + (word[len(word)-1]|0x20)*13
}

// newLexicon takes the words for each value, with spaces between them.
func newLexicon[T comparable](groups map[T]string) *lexicon[T] {
	l := new(lexicon[T])
	for value, words := range groups {
		for word := range strings.FieldsSeq(words) {
			l[bucket(word)] = append(l[bucket(word)], entry[T]{word, value})
		}
	}
	return l
}

func wordSet(words string) *lexicon[bool] { return newLexicon(map[bool]string{true: words}) }

func (l *lexicon[T]) get(word string) (value T) {
	if word != "" {
		for _, e := range l[bucket(word)] {
			if len(e.word) == len(word) && strings.EqualFold(e.word, word) {
				return e.value
			}
		}
	}
	return value
}

func (l *lexicon[T]) words() (words []string) {
	for _, entries := range l {
		for _, e := range entries {
			words = append(words, e.word)
		}
	}
	return words
}

func hasSuffixFold(s, suffix string) bool {
	n := len(s) - len(suffix)
	return n >= 0 && (suffix == "" || s[n]|0x20 == suffix[0]|0x20 && strings.EqualFold(s[n:], suffix))
}

// A sieve rules out most pairs of bytes, or other small keys, in one step.
type sieve [128]uint64

func (s *sieve) add(key uint32) { key = key * 2654435761 >> 19; s[key/64] |= 1 << (key % 64) }

func (s *sieve) mayHave(key uint32) bool {
	key = key * 2654435761 >> 19
	return s[key/64]&(1<<(key%64)) != 0
}
