package index

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/weaver/weaver/sdk"
)

// separator joins the parts of a column. No cleaned text holds it, so no match spans two parts.
const separator = "\x1f"

// clean makes text fit for a column or an argument: PostgreSQL refuses NUL and invalid UTF-8, and SQLite's LIKE stops at NUL.
func clean(text string) string {
	if !strings.Contains(text, "\x00") && !strings.Contains(text, separator) && utf8.ValidString(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r == 0 || r == rune(separator[0]) {
			return utf8.RuneError
		}
		return r
	}, text)
}

func cleanAll(texts []string) []string {
	cleaned := make([]string, len(texts))
	for i, text := range texts {
		cleaned[i] = clean(text)
	}
	return cleaned
}

// longestKey is, in bytes, safely within what PostgreSQL can put in an index, and more than Elsa allows for an id.
const longestKey = 1000

func clip(text string) string { return sdk.Clip(text, longestKey) }

var caseFolder = cases.Fold()

// fold gives the form in which text is searched: without case in any script, and with accents composed.
// The databases' own folding stops at ASCII or depends on a locale.
func fold(text string) string {
	text = clean(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(caseFolder.String(text))
		}
	}
	return strings.ToLower(text)
}

func foldAll(texts ...string) string {
	var joined strings.Builder
	for _, text := range texts {
		if text != "" {
			joined.WriteString(fold(text))
			joined.WriteString(separator)
		}
	}
	return joined.String()
}

// endOfTime is after every stored time, and leaves room to add one.
const endOfTime = math.MaxInt64 - 1

// nanos is a time as it is stored. An unknown time, like any before 1970, is 0.
func nanos(t time.Time) int64 {
	switch {
	case t.Unix() < 0:
		return 0
	case t.Unix() >= endOfTime/int64(time.Second):
		return endOfTime
	}
	return t.UnixNano()
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
