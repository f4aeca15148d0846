package redact

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/weaver/weaver/sdk/jsontree"
)

// everydayText has the words in which software reports errors. It is no dictionary: passwords are made of the other words.
//
//go:embed everyday.txt
var everydayText string

var (
	everyday = sync.OnceValue(func() *lexicon[bool] { return wordSet(everydayText) })
	// notation matches what only a program writes: times, amounts, error codes, and .NET's types and methods.
	notation = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:\d\d)?)?|\d\d:\d\d:\d\d(?:\.\d+)?`,
		`-?\d{1,3}(?:\.\d\d?)?(?:ms|s|%)?|(?:CS|IDX|AADSTS|ORA-)\d+|0x[0-9A-F]{8}`,
		`[A-Z][A-Za-z]*(?:Exception|Error)|(?:[A-Z][A-Za-z]+\.)+[A-Z][A-Za-z]+(?:16|32|64)?`,
	}, "|") + `)$`)
	// elsaID is a 64-bit number or a GUID.
	elsaID   = regexp.MustCompile(`^(?:[0-9a-f]{1,16}|[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	unspaced = regexp.MustCompile(`\S+`)
)

// A Vocabulary is for data whose secrets are not all known. It keeps the words that it can vouch for, and
// withholds the rest. A nil Vocabulary keeps everything.
type Vocabulary struct{ public map[string]bool }

// NewVocabulary vouches for everyday words, and for those of trees that are safe to show.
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
		if len(word) < minKnown || v.knows(word) || v.knowsPieces(word) {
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
	folded := strings.ToLower(word)
	if v.public[folded] || len(word) < minKnown && letter.covers(word) || notation.MatchString(word) {
		return true
	}
	if word[1:] != folded[min(1, len(folded)):] && word != strings.ToUpper(word) {
		return false // Capitals inside a word make it a name or a password.
	}
	for _, ending := range []string{"", "s", "es", "ies", "ed", "ied", "ing", "ly", "er"} {
		if stem, ok := strings.CutSuffix(folded, ending); ok && stem != "" {
			// As in closed, retried and stopped.
			words, last := everyday(), len(stem)-1
			isDoubled := last > 0 && stem[last] == stem[last-1]
			if words.get(stem) || ending != "" && (words.get(stem+"e") || words.get(stem+"y") || isDoubled && words.get(stem[:last])) {
				return true
			}
		}
	}
	return false
}

// Tree withholds in place. Ids, numbers of up to five digits, and keys that read as names stay.
func (v *Vocabulary) Tree(tree *jsontree.Node) {
	if v == nil {
		return
	}
	isID := false
	eachLeaf(tree, func(l leaf) {
		text := l.get()
		stays := l.key != nil && (letter|joiner).covers(text) || isID && elsaID.MatchString(text) || l.node.Is(jsontree.Number) && len(text) < 6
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
