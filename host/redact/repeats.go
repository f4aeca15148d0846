package redact

// repeats spares one walk from judging the same text again: the items of a list have the
// same keys, and many of the same values. An entry gives way to any other with its slot.
type repeats struct {
	keys  [128]keyFacts
	clean [128]cleanText
}

// keyFacts is what the rules make of a key, wherever it stands.
type keyFacts struct {
	key      string
	kind     kind
	role     role
	isSecret bool
	filled   bool
}

// cleanText is a string in which nothing was found.
type cleanText struct {
	text string
	in   setting
}

func slotOf(text string) int {
	if text == "" {
		return 0
	}
	return (int(bucket(text)) + int(text[len(text)/2])) % 128
}

func (w *walker) factsOf(key string) keyFacts {
	facts := &w.seen.keys[slotOf(key)]
	if !facts.filled || facts.key != key {
		*facts = keyFacts{key: key, kind: w.kindOfKey(key), role: roleOfKey(key), isSecret: len(w.inKey(key)) > 0, filled: true}
	}
	return *facts
}

// inValue is inString, for a string that may have been seen.
func (w *walker) inValue(s string, in setting) []span {
	clean := &w.seen.clean[slotOf(s)]
	if *clean == (cleanText{s, in}) {
		return nil
	}
	spans := w.inString(s, in)
	if len(spans) == 0 {
		*clean = cleanText{s, in}
	}
	return spans
}
