package redact

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	// ordinary matches what error messages are made of. Passwords mix kinds of characters, or chain words.
	ordinary = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?i:(?:non|re|pre|sub|self|read|write|built|sign|content|e)-)?\pL+(?:[-_]\d+)*|[A-Z][A-Z_]+`, // words, names and serial numbers
		`[\pL\d][\pL\d_-]*(?:[.@][\pL\d_-]+)*\.\pL{2,}(?:16|32|64)?`,                                  // hosts, mail addresses, files and .NET names
		`[-+#$]?\d[\d.-]*(?:ms|s|%)?|0x[0-9A-F]{8}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`,       // numbers and GUIDs
	}, "|") + `)$`)
	// elsaID is a 64-bit number or a GUID.
	elsaID   = regexp.MustCompile(`^(?:[0-9a-f]{1,16}|[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	unspaced = regexp.MustCompile(`\S+`)
)

// A Vocabulary is for data whose secrets are not all known. It keeps what reads as an ordinary word,
// name or number, and withholds the rest. A nil Vocabulary keeps everything.
type Vocabulary struct{ public map[string]bool }

// NewVocabulary also keeps the words of trees that are safe to show.
func NewVocabulary(public ...*jsontree.Node) *Vocabulary {
	v := &Vocabulary{public: map[string]bool{}}
	for _, tree := range public {
		eachLeaf(tree, func(l leaf) {
			for piece := range strings.FieldsFuncSeq(l.get(), partsPieces) {
				v.public[strings.ToLower(strings.TrimRight(piece, "."))] = true
			}
		})
	}
	return v
}

func partsPieces(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("/\\:=,;?&()[]{}<>\"'`", r)
}

// Text returns s with a marker for each stretch between spaces that holds an unknown word.
func (v *Vocabulary) Text(s string) string {
	if v == nil {
		return s
	}
	const punctuation = ".,;:(){}\"'"
	return unspaced.ReplaceAllStringFunc(s, func(stretch string) string {
		word := strings.Trim(stretch, punctuation)
		if v.knows(word) || v.knowsPieces(word) {
			return stretch
		}
		return strings.Replace(stretch, word, Marker, 1)
	})
}

func (v *Vocabulary) knowsPieces(word string) bool {
	for piece := range strings.FieldsFuncSeq(word, partsPieces) {
		if !v.knows(piece) {
			return false
		}
	}
	return true
}

func (v *Vocabulary) knows(word string) bool {
	return v.public[strings.ToLower(word)] || len(word) < minKnown || jargon.MatchString(word) ||
		ordinary.MatchString(word) && !isJumbled(word)
}

// Tree withholds in place. Instances' ids, and keys that read as names stay.
func (v *Vocabulary) Tree(tree *jsontree.Node) {
	if v == nil {
		return
	}
	isID := false
	eachLeaf(tree, func(l leaf) {
		text := l.get()
		stays := l.key != nil && (letter|joiner).covers(text) || isID && elsaID.MatchString(text)
		isID = l.key != nil && strings.HasSuffix(text, "InstanceId")
		if kept := v.Text(text); !stays && kept != text {
			l.set(kept)
		}
	})
}

// eachLeaf visits the keys and the scalars of a tree, each key just before its value.
func eachLeaf(n *jsontree.Node, visit func(leaf)) {
	if n.Str() != "" {
		visit(leaf{node: n})
	}
	for _, item := range n.List() {
		eachLeaf(item, visit)
	}
	for i := range n.Fields() {
		visit(leaf{key: &n.Members[i].Key})
		eachLeaf(n.Members[i].Value, visit)
	}
}
