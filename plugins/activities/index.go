package activities

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// How much a word counts, by where it stands.
const (
	inName        = 3
	inPlainWords  = 2.6
	inCategory    = 2
	inDescription = 1.5
	inProperty    = 0.8
)

// How much a match counts, by how it was reached.
const (
	bySynonym = 0.6
	byTypo    = 0.7
	byPrefix  = 0.6
)

const (
	// wholeNameBonus is the gain of an activity whose name the query covers.
	wholeNameBonus = 0.3
	// wordBonus is the gain for each word of the query that matches, since
	// two ordinary words say more than one rare one.
	wordBonus = 0.15
	// triggerBonus is the gain of a trigger when the query speaks of receiving.
	triggerBonus = 0.35
	// relevanceFloor drops matches that score less than this share of the best.
	relevanceFloor = 0.25
	maxQueryWords  = 40
	// maxIndexedText is how much of one description is searched.
	maxIndexedText = 2000
)

var indexes = sdk.NewCatalogCache(newIndex)

// index is an inverted index of the activities that Studio lists.
type index struct {
	catalog  *workflow.Catalog
	entries  []entry // in the catalog's order
	postings map[string][]posting
	terms    []string           // the keys of postings, sorted
	byName   map[string][]int32 // by squeezed type name, name and display name
}

type entry struct {
	*workflow.Descriptor
	isNewest  bool
	nameWords float32
}

type posting struct {
	entry  int32
	weight float32
}

func newIndex(catalog *workflow.Catalog) *index {
	x := &index{catalog: catalog, postings: map[string][]posting{}, byName: map[string][]int32{}}
	tokens := map[string][]token{} // Descriptors repeat many texts.
	for _, d := range catalog.Descriptors {
		if d.IsBrowsable {
			x.add(d, tokens)
		}
	}
	x.terms = slices.Sorted(maps.Keys(x.postings))
	return x
}

func (x *index) add(d *workflow.Descriptor, known map[string][]token) {
	id := int32(len(x.entries))
	post := func(term string, weight float32) {
		list := x.postings[term]
		if last := len(list) - 1; last >= 0 && list[last].entry == id {
			list[last].weight = max(list[last].weight, weight)
		} else if term != "" {
			x.postings[term] = append(list, posting{id, weight})
		}
	}
	read := func(text string, weight float32) (words float32) {
		if _, ok := known[text]; !ok {
			known[text] = tokenize(text[:min(len(text), maxIndexedText)])
		}
		for _, t := range known[text] {
			if weight >= inCategory {
				post(t.joined, weight)
			}
			if !stopWords[t.word] {
				post(t.term, weight)
				words++
			}
		}
		return words
	}
	nameWords := read(d.Name, inName)
	if shown := read(d.DisplayName, inName); shown > 0 {
		nameWords = min(nameWords, shown)
	}
	for word := range strings.FieldsSeq(plainWords[d.TypeName]) {
		post(stem(strings.ReplaceAll(word, "-", "")), inPlainWords)
	}
	read(d.Category, inCategory)
	read(d.TypeName, inCategory)
	read(d.Description, inDescription)
	if d.IsTrigger() {
		read("trigger when", inDescription)
	}
	for i := range d.Inputs {
		read(d.Inputs[i].Name, inProperty)
	}
	for i := range d.Outputs {
		read(d.Outputs[i].Name, inProperty)
	}
	for i := range d.Ports {
		read(d.Ports[i].Name, inProperty)
	}
	for _, name := range slices.Compact([]string{squeeze(d.TypeName), squeeze(d.Name), squeeze(d.DisplayName)}) {
		x.byName[name] = append(x.byName[name], id)
	}
	isNewest := id == 0 || x.entries[id-1].TypeName != d.TypeName
	x.entries = append(x.entries, entry{Descriptor: d, isNewest: isNewest, nameWords: max(nameWords, 1)})
}

func squeeze(name string) string { return strings.Join(split(name), "") }

// match is an entry's standing for one query.
type match struct {
	score     float32
	words     float32 // of the query that matched
	nameWords float32 // that the query has
	word      int32   // the last word of the query that matched, from 1
	wordScore float32 // that word's share of score
}

// rank returns the entries that keep accepts and that answer the query, best first.
// Without a query it returns all that keep accepts, by type name.
func (x *index) rank(query string, keep func(*entry) bool) []*entry {
	type scored struct {
		id    int32
		score float32
	}
	var found []scored
	var best float32
	query = query[:min(len(query), maxIndexedText)]
	tokens := tokenize(query)
	scores, wantsTrigger := x.score(tokens, x.byName[squeeze(query)]), slices.ContainsFunc(tokens, asksForTrigger)
	for id := range x.entries {
		e, score := &x.entries[id], float32(1)
		if scores != nil {
			m := &scores[id]
			covered := min(m.nameWords/e.nameWords, 1)
			score = m.score * (1 + wholeNameBonus*covered*covered) * (1 + wordBonus*m.words)
			if score > 0 && wantsTrigger && e.IsTrigger() {
				score *= 1 + triggerBonus
			}
		}
		if score > 0 && score >= best*relevanceFloor && keep(e) {
			found, best = append(found, scored{int32(id), score}), max(best, score)
		}
	}
	found = slices.DeleteFunc(found, func(s scored) bool { return s.score < best*relevanceFloor })
	slices.SortFunc(found, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), int(a.id-b.id)) })
	ranked := make([]*entry, len(found))
	for i, s := range found {
		ranked[i] = &x.entries[s.id]
	}
	return ranked
}

// score returns nil for a query that asks for nothing in particular. The entries that it names come first.
func (x *index) score(tokens []token, named []int32) []match {
	if len(tokens) == 0 || len(named) == 0 && !slices.ContainsFunc(tokens, func(t token) bool { return !stopWords[t.word] }) {
		return nil
	}
	matches := make([]match, len(x.entries))
	var best float32
	for i, readings := range x.readings(tokens) {
		for _, r := range readings {
			list := x.postings[r.term]
			rarity := r.share * float32(math.Log(1+float64(len(x.entries))/float64(len(list))))
			for _, p := range list {
				m := &matches[p.entry]
				if m.word != int32(i+1) {
					m.word, m.wordScore = int32(i+1), 0
					m.words += r.share * min(p.weight/inCategory, 1)
				}
				// Each word counts once, by its best reading.
				if gain := rarity*p.weight - m.wordScore; gain > 0 {
					if p.weight == inName && m.wordScore == 0 {
						m.nameWords++
					}
					m.score, m.wordScore = m.score+gain, m.wordScore+gain
					best = max(best, m.score)
				}
			}
		}
	}
	for _, id := range named {
		matches[id] = match{score: best*(1+triggerBonus) + 1, words: float32(len(tokens)), nameWords: x.entries[id].nameWords}
	}
	return matches
}

// reading is a term that a word of the query may mean.
type reading struct {
	term  string
	share float32
}

// readings returns what each distinct word may mean.
func (x *index) readings(tokens []token) [][]reading {
	var all [][]reading
	seen := map[string]bool{}
	for i, t := range tokens {
		var readings []reading
		consider := func(term string) {
			readings = append(readings, reading{term, cmp.Or(faintWords[term], 1)})
			for _, synonym := range synonyms[term] {
				readings = append(readings, reading{synonym, bySynonym})
			}
		}
		if !stopWords[t.word] && !seen[t.term] {
			consider(t.term)
		}
		// A phrase counts for each of its words.
		consider(t.joined)
		if i > 0 {
			consider(tokens[i-1].joined)
		}
		readings = slices.DeleteFunc(readings, func(r reading) bool { return x.postings[r.term] == nil })
		if len(readings) == 0 && !stopWords[t.word] && !seen[t.term] {
			readings = x.guesses(t)
		}
		if seen[t.term] = true; len(readings) > 0 {
			all = append(all, readings)
		}
		if len(seen) == maxQueryWords {
			break
		}
	}
	return all
}

// guesses returns the terms that an unknown word begins or misspells. It trusts the first letter.
func (x *index) guesses(t token) []reading {
	const most = 8
	if len(t.term) < 3 {
		return nil
	}
	var found []reading
	from, _ := slices.BinarySearch(x.terms, t.term[:1])
	for _, term := range x.terms[from:] {
		switch {
		case term[0] != t.term[0] || len(found) == most:
			return found
		case strings.HasPrefix(term, t.word):
			found = append(found, reading{term, byPrefix})
		case len(t.word) > 3 && (isTypo(t.term, term) || t.word != t.term && isTypo(t.word, term)):
			found = append(found, reading{term, byTypo})
		}
	}
	return found
}

// isTypo allows two swapped letters, one slip in a word of five or more, and two in one of nine.
func isTypo(word, term string) bool {
	slips := min((len(word)-1)/4, 2)
	if gap := len(word) - len(term); max(gap, -gap) > slips {
		return false
	}
	if len(word) == len(term) {
		i := 0
		for i < len(word)-1 && word[i] == term[i] {
			i++
		}
		if i < len(word)-1 && word[i] == term[i+1] && word[i+1] == term[i] && word[i+2:] == term[i+2:] {
			return true
		}
	}
	return slips > 0 && levenshtein.ComputeDistance(word, term) <= slips
}
