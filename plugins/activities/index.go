package activities

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// How much a word counts, by where it stands.
const (
	inName        = 3
	inPlainWords  = 2.8
	inCategory    = 2.4
	inDescription = 1.5
	inProperty    = 0.7
)

// maxIndexedText is how much of one description is searched.
const maxIndexedText = 2000

var indexes = sdk.NewCatalogCache(newIndex)

// index is an inverted index of the activities that Studio lists.
type index struct {
	catalog  *workflow.Catalog
	entries  []entry // in the catalog's order
	postings map[string][]posting
	words    []token            // that lead to an entry, sorted, for guessing at those that do not
	byName   map[string][]int32 // by squeezed type name, name and display name
	sheets   sync.Pool
}

type entry struct {
	*workflow.Descriptor
	isNewest bool
	// isCore is true of Elsa's activities that belong to no integration.
	isCore    bool
	role      role
	nameWords float32
}

type posting struct {
	entry  int32
	weight float32
}

// indexer builds an index. Descriptors repeat many texts and words, so it reads each once.
type indexer struct {
	*index
	texts map[string][]string
	terms map[string]string // by word, or by two words joined
	seen  map[string]bool   // the words that stood alone
}

func newIndex(catalog *workflow.Catalog) *index {
	x := indexer{
		index: &index{catalog: catalog, postings: map[string][]posting{}, byName: map[string][]int32{}},
		texts: map[string][]string{}, terms: map[string]string{}, seen: map[string]bool{},
	}
	for _, d := range catalog.Descriptors {
		if d.IsBrowsable {
			x.add(d)
		}
	}
	for _, said := range vocabularyLines(meaningsText) {
		for word := range strings.FieldsSeq(said) {
			x.know(token{word, termOf(word)})
		}
	}
	slices.SortFunc(x.words, func(a, b token) int { return cmp.Compare(a.word, b.word) })
	size := len(x.entries)
	x.sheets.New = func() any { return &sheet{make([]match, size), make([]standing, size)} }
	return x.index
}

func (x indexer) add(d *workflow.Descriptor) {
	nameWords := x.read(d.Name, inName)
	if shown := x.read(d.DisplayName, inName); shown > 0 {
		nameWords = min(nameWords, shown)
	}
	for _, plain := range plainWords[strings.TrimPrefix(d.TypeName, "Elsa.")] {
		x.know(plain.token)
		x.post(plain.term, plain.weight)
	}
	x.read(d.Category, inCategory)
	x.read(d.TypeName, inCategory)
	x.read(d.Description, inDescription)
	role := roleOf(d)
	if role == starts || role == watches {
		x.read("trigger when", inDescription)
	}
	for i := range d.Inputs {
		x.read(d.Inputs[i].Name, inProperty)
	}
	for i := range d.Outputs {
		x.read(d.Outputs[i].Name, inProperty)
	}
	for i := range d.Ports {
		x.read(d.Ports[i].Name, inProperty)
	}
	id := int32(len(x.entries))
	for _, name := range slices.Compact([]string{squeeze(d.TypeName), squeeze(d.Name), squeeze(d.DisplayName)}) {
		x.byName[name] = append(x.byName[name], id)
	}
	isNewest := id == 0 || x.entries[id-1].TypeName != d.TypeName
	x.entries = append(x.entries, entry{
		Descriptor: d, isNewest: isNewest, isCore: d.TypeName == "Elsa."+d.Name && d.Category != "LDAP", role: role, nameWords: max(nameWords, 1),
	})
}

// read posts the words of a text for the entry being added, and returns how many say something.
// Neighbours are also posted as one word, so that "web hook" meets webhook and "GitHub" meets github.
func (x indexer) read(text string, weight float32) (count float32) {
	words, ok := x.texts[text]
	if !ok {
		words = split(text[:min(len(text), maxIndexedText)])
		x.texts[text] = words
	}
	for i, word := range words {
		if !stopWords[word] {
			t := token{word, x.term(word)}
			x.know(t)
			x.post(t.term, weight)
			count++
		}
		if i > 0 && weight >= inDescription {
			if pair := x.term(words[i-1] + word); weight >= inCategory || idioms[pair] {
				x.post(pair, weight)
				if weight == inName && len(words) == 2 {
					x.know(token{words[0] + word, pair})
				}
			}
		}
	}
	return count
}

func (x indexer) term(word string) string {
	term, ok := x.terms[word]
	if !ok {
		term = stem(word)
		x.terms[word] = term
	}
	return term
}

func (x indexer) know(t token) {
	if !x.seen[t.word] {
		x.seen[t.word], x.words = true, append(x.words, token{strings.ReplaceAll(t.word, "-", ""), t.term})
	}
}

func (x indexer) post(term string, weight float32) {
	id, list := int32(len(x.entries)), x.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].entry == id {
		list[last].weight = max(list[last].weight, weight)
	} else {
		x.postings[term] = append(list, posting{id, weight})
	}
}

func squeeze(name string) string { return strings.Join(split(name), "") }
