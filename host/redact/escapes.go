package redact

import (
	"html"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A view is a text with some layers of escapes undone.
type view struct {
	text string
	// layers has the escapes that were undone, outermost layer first.
	layers [][]escape
}

// An escape stood at from:to, and its meaning stands at start:end.
type escape struct{ from, to, start, end int32 }

// source returns the position in the original of the byte at i.
func (v view) source(i int) int {
	at := int32(i)
	for _, layer := range slices.Backward(v.layers) {
		if n := sort.Search(len(layer), func(n int) bool { return layer[n].start > at }); n == 0 {
			continue
		} else if e := layer[n-1]; at < e.end {
			at = e.from
		} else {
			at += e.to - e.end
		}
	}
	return int(at)
}

// position is the inverse of source.
func (v view) position(source int) int {
	if source == 0 {
		return 0
	}
	return sort.Search(len(v.text), func(i int) bool { return v.source(i) >= source })
}

// An escaping is a way to write characters. Its decode reads the escape
// that s begins with, and returns a size of 0 if there is none.
type escaping struct {
	starts string
	layers int
	decode func(s string) (text string, size int)
}

var (
	backslashes = escaping{`\`, 3, decodeBackslash}
	webEscapes  = escaping{"%&", 2, decodeWeb}
)

// views yields s with one more layer of escapes undone each time.
func views(s string) iter.Seq[view] {
	return func(yield func(view) bool) {
		v := view{text: s}
		for _, e := range []escaping{backslashes, webEscapes} {
			for range e.layers {
				if strings.IndexByte(v.text, e.starts[0]) < 0 && strings.IndexByte(v.text, e.starts[len(e.starts)-1]) < 0 {
					break
				}
				next := e.undo(v)
				if len(next.text) == len(v.text) {
					break
				}
				if v = next; !yield(v) {
					return
				}
			}
		}
	}
}

// undo removes one layer of escapes. Where there is any, the text gets shorter.
func (e escaping) undo(v view) view {
	var text strings.Builder
	var layer []escape
	done := 0
	for i := 0; ; {
		n := strings.IndexAny(v.text[i:], e.starts)
		if n < 0 {
			break
		}
		i += n
		decoded, size := e.decode(v.text[i:])
		if size == 0 {
			i++
			continue
		}
		if layer == nil {
			text.Grow(len(v.text))
		}
		text.WriteString(v.text[done:i])
		layer = append(layer, escape{int32(i), int32(i + size), int32(text.Len()), int32(text.Len() + len(decoded))})
		text.WriteString(decoded)
		i += size
		done = i
	}
	if layer == nil {
		return v
	}
	text.WriteString(v.text[done:])
	return view{text.String(), append(slices.Clip(v.layers), layer)}
}

func decodeBackslash(s string) (text string, size int) {
	const written, meant = `"'\/nrtbf`, "\"'\\/\n\r\t\b\f"
	if len(s) < 2 {
		return "", 0
	}
	if i := strings.IndexByte(written, s[1]); i >= 0 {
		return meant[i : i+1], 2
	}
	r, ok := hexAfter(s, `\u`, 4)
	if !ok {
		return "", 0
	}
	if low, ok := hexAfter(s[6:], `\u`, 4); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return string(utf16.DecodeRune(r, low)), 12
	}
	return string(r), 6
}

func decodeWeb(s string) (text string, size int) {
	if b, ok := hexAfter(s, "%", 2); ok {
		return string([]byte{byte(b)}), 3
	}
	if end := strings.IndexByte(s[:min(len(s), 8)], ';') + 1; s[0] == '&' && end > 3 && alnum.covers(strings.TrimPrefix(s[1:end-1], "#")) {
		if text := html.UnescapeString(s[:end]); len(text) == 1 {
			return text, end
		}
	}
	return "", 0
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(s, prefix)
	if !ok || len(rest) < digits || !alnum.covers(rest[:digits]) {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], 16, 16)
	return rune(n), err == nil
}
