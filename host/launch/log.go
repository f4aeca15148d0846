package launch

import (
	"bytes"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"
)

const (
	maxLineBytes   = 4096
	linesPerSecond = 20
	// burstLines is enough for a stack trace.
	burstLines = 200
	// floodBytesPerSecond is how fast a flood is read, so that it costs the host little.
	floodBytesPerSecond = 32 << 20
	maxLastWords        = 300
)

// logWriter passes a process's output to the log in whole lines, and drops what is too much.
type logWriter struct {
	log     hclog.Logger
	limiter *rate.Limiter

	mu       sync.Mutex
	line     []byte
	dropped  int
	last     string
	panicked bool
}

func newLogWriter(log hclog.Logger) *logWriter {
	return &logWriter{log: log, limiter: rate.NewLimiter(linesPerSecond, burstLines)}
}

func (w *logWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	for piece := range bytes.Lines(data) {
		w.line = append(w.line, piece[:min(len(piece), maxLineBytes+1-len(w.line))]...)
		if piece[len(piece)-1] == '\n' {
			w.endLine()
		}
	}
	flooded := w.dropped > 0 || len(w.line) > maxLineBytes
	w.mu.Unlock()
	if flooded {
		time.Sleep(time.Duration(len(data)) * time.Second / floodBytesPerSecond)
	}
	return len(data), nil
}

func (w *logWriter) endLine() {
	line := bytes.TrimRightFunc(w.line, unicode.IsSpace)
	w.line = w.line[:0]
	if len(line) == 0 {
		return
	}
	if !w.limiter.Allow() {
		w.dropped++
		return
	}
	text := printable(string(line), maxLineBytes)
	if !w.panicked {
		w.last = text
		w.panicked = strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ")
	}
	w.reportDropped()
	w.log.Log(w.levelOf(text), text)
}

func (w *logWriter) reportDropped() {
	if w.dropped > 0 {
		w.log.Warn("the plugin logs too much", "droppedLines", w.dropped)
		w.dropped = 0
	}
}

// levelOf reads the level of a line that starts with one, as in "[WARN] text".
func (w *logWriter) levelOf(line string) hclog.Level {
	name, _, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
	switch level := hclog.LevelFromString(name); {
	case w.panicked:
		return hclog.Error
	case level == hclog.NoLevel || level == hclog.Off:
		return hclog.Info
	default:
		return level
	}
}

func (w *logWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
	w.reportDropped()
}

func (w *logWriter) lastWords() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return printable(w.last, maxLastWords)
}

// printable makes text safe for a terminal. It cuts at a space, since a redactor would not know half a secret.
func printable(text string, most int) string {
	if len(text) > most {
		text = text[:strings.LastIndexByte(text[:most], ' ')+1] + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
