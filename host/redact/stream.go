package redact

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Stream redacts text that arrives in pieces. However the text is split, the pieces that it returns
// add up to what Text returns. It holds back the unfinished word, and more only while that could be
// part of a secret. It is not safe for concurrent use.
type Stream struct {
	redactor *Redactor
	stages   [rounds]stage
}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Write takes the next piece and returns the text that is now safe to show.
func (s *Stream) Write(delta string) (safe string) {
	for i := 0; i < rounds && delta != ""; i++ {
		delta = s.stages[i].write(s.redactor, delta)
	}
	return delta
}

// Flush returns the rest of the text, and readies the stream for another.
func (s *Stream) Flush() string {
	rest := ""
	for i := range s.stages {
		rest = s.stages[i].flush(s.redactor, rest)
	}
	return rest
}

// lookBehind is more text than any rule reads before its anchor, even if all of it is escaped.
const lookBehind = 4 * window

// A stage is one round of redaction.
type stage struct {
	text []byte
	// Scanning resumes at from, and the text before sent has been passed on.
	from, sent int
	// due is the length that text must reach before a long stretch is scanned again.
	due int
}

func (st *stage) write(r *Redactor, delta string) string {
	// A character that was split can end a word.
	floor := max(len(st.text)-utf8.UTFMax, st.sent)
	st.text = append(st.text, delta...)
	end := wordStart(st.text, len(st.text), floor)
	if end <= floor || end < st.due {
		return ""
	}
	text := string(st.text[:end])
	sc := scanner{Redactor: r, streaming: true}
	spans := sc.scan(text, st.from)
	safe := st.retreat(sc.openValue, st.sent, spans, func(sp span) int { return sp.start })
	st.from = st.retreat(min(sc.openAnchor, safe), st.from, spans, func(sp span) int { return sp.anchor })
	out := st.send(r, text[:safe], spans)

	if drop := st.from - lookBehind; drop > lookBehind {
		st.text = slices.Delete(st.text, 0, drop)
		st.from, st.sent, end = st.from-drop, st.sent-drop, end-drop
	}
	if st.due = 0; end-st.from > lookBehind {
		st.due = end + (end-st.from)/2
	}
	return out
}

// retreat moves i back, no further than floor, to the start of a word that no span reaches.
func (st *stage) retreat(i, floor int, spans []span, start func(span) int) int {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.end, a.end) })
	i = wordStart(st.text, i, floor)
	for _, sp := range spans {
		if start(sp) < i && i <= sp.end {
			i = wordStart(st.text, start(sp), floor)
		}
	}
	return i
}

// send returns the part of text that has not been passed on, redacted.
func (st *stage) send(r *Redactor, text string, spans []span) string {
	var within []span
	for _, sp := range spans {
		if sp.start >= st.sent && sp.end <= len(text) {
			within = append(within, span{start: sp.start - st.sent, end: sp.end - st.sent})
		}
	}
	text, st.sent = text[st.sent:], len(text)
	return replace(text, tidy(text, within), r.mark)
}

func (st *stage) flush(r *Redactor, delta string) string {
	text := string(st.text) + delta
	sc := scanner{Redactor: r}
	out := st.send(r, text, sc.scan(text, st.from))
	*st = stage{}
	return out
}

// wordStart returns the last position up to i, and from floor on, that follows
// white space or a character of a script that is written without spaces.
func wordStart(text []byte, i, floor int) int {
	const firstIdeograph = 0x2e80
	for ; i > floor; i-- {
		if r, _ := utf8.DecodeLastRune(text[:i]); is(text[i-1], space) || r >= firstIdeograph && r != utf8.RuneError {
			return i
		}
	}
	return floor
}

// Writer returns a writer for logs, in text or JSON lines, that redacts with the current Redactor.
// It passes on whole lines only, so that no secret is split. It is safe for concurrent use.
func Writer(w io.Writer, current func() *Redactor) io.Writer {
	return &lineWriter{out: w, current: current}
}

type lineWriter struct {
	out     io.Writer
	current func() *Redactor

	mu      sync.Mutex
	partial strings.Builder
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		lines := append([]byte(w.partial.String()), p[:end]...)
		w.partial.Reset()
		if _, err := w.out.Write(w.current().JSON(lines)); err != nil {
			return 0, err
		}
	}
	w.partial.Write(p[end:])
	return len(p), nil
}
