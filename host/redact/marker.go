package redact

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// The markers that stand for a hidden value. A masked definition has placeholders
// instead, which begin the same way and name their place.
const (
	Marker      = markerPrefix + "]"
	TypedMarker = markerPrefix + ":typed]"

	markerPrefix = "[REDACTED"
	maxMarker    = 160
)

// markerLen returns the length of the marker or placeholder that s begins with, or 0.
func markerLen(s string) int {
	if !strings.HasPrefix(s, markerPrefix) {
		return 0
	}
	for i := len(markerPrefix); i < min(len(s), maxMarker); i++ {
		switch c := s[i]; {
		case c == ']':
			return i + 1
		case c != ':' && (i == len(markerPrefix) || c != '.' && !is(c, wordChar)):
			return 0
		}
	}
	return 0
}

// IsMarker reports whether v is one marker. A rule takes it for the secret that it replaced, and looks for no other.
func IsMarker(v string) bool { return v != "" && markerLen(v) == len(v) }

// markers yields the start and end of each marker and placeholder in s.
func markers(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := range occurrences(s, 0, markerPrefix) {
			if n := markerLen(s[i:]); n > 0 && !yield(i, i+n) {
				return
			}
		}
	}
}

// occurrences yields each position of sub in s, from a position on.
func occurrences(s string, from int, sub string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			i := strings.Index(s[from:], sub)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(sub)
		}
	}
}

// A span is a stretch of text to hide.
type span struct {
	start, end int
	anchor     int  // Where the rule that found it began to read.
	number     bool // It is a whole JSON number.
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

// tidy orders and merges spans, and takes out of them the markers that s already has.
func tidy(s string, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	slices.SortFunc(spans, byStart)
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.start <= last.end {
			last.end = max(last.end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	var holes []span
	for start, end := range markers(s) {
		holes = append(holes, span{start: start, end: end})
	}
	if len(holes) == 0 {
		return merged
	}
	var rest []span
	keep := func(start, end int) {
		if start < end && hasContent(s[start:end]) {
			rest = append(rest, span{start: start, end: end})
		}
	}
	for _, sp := range merged {
		for len(holes) > 0 && holes[0].end <= sp.start {
			holes = holes[1:]
		}
		if len(holes) == 0 || holes[0].start >= sp.end {
			rest = append(rest, sp)
			continue
		}
		for i := 0; i < len(holes) && holes[i].start < sp.end; i++ {
			keep(sp.start, holes[i].start)
			sp.start = holes[i].end
		}
		keep(sp.start, sp.end)
	}
	return rest
}

// replace puts a marker in the place of each tidy span.
func replace(s string, spans []span, marker func(span) string) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	done := 0
	for _, sp := range spans {
		out.WriteString(s[done:sp.start])
		out.WriteString(marker(sp))
		done = sp.end
	}
	out.WriteString(s[done:])
	return out.String()
}
