package redact

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// keyFacts is what the rules make of a key, wherever it stands.
type keyFacts struct {
	key      string
	kind     kind
	role     role
	isSecret bool
}

// judgedKeys spares a Redactor from judging the same keys in every value. It holds none
// that is secret. An entry gives way to any other with its slot.
type judgedKeys [512]atomic.Pointer[keyFacts]

var keySeed = maphash.MakeSeed()

func (w *walker) factsOf(key string) keyFacts {
	slot := &w.judged[maphash.String(keySeed, key)%uint64(len(w.judged))]
	if facts := slot.Load(); facts != nil && facts.key == key {
		return *facts
	}
	facts := keyFacts{kind: w.kindOfKey(key), role: roleOfKey(key), isSecret: len(w.inKey(key)) > 0}
	// How a key that is JSON itself is read depends on how deep it lies.
	if !facts.isSecret && len(key) <= 2*maxWord && !looksLikeJSON(key) {
		facts.key = strings.Clone(key)
		slot.Store(new(facts))
	}
	return facts
}

// repeats spares one walk from judging the same string again, since the items of a
// list have many of the same values. An entry gives way to any other with its slot.
type repeats [128]cleanText

// cleanText is a string in which nothing was found.
type cleanText struct {
	text string
	in   setting
}

func slotOf(text string) int {
	if text == "" {
		return 0
	}
	return (int(bucket(text)) + int(text[len(text)/2])) % len(repeats{})
}

// inValue is inString, for a string that may have been seen.
func (w *walker) inValue(s string, in setting) []span {
	clean := &w.seen[slotOf(s)]
	if *clean == (cleanText{s, in}) {
		return nil
	}
	spans := w.inString(s, in)
	if len(spans) == 0 {
		*clean = cleanText{s, in}
	}
	return spans
}
