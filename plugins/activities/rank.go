package activities

import (
	"math"
	"slices"
)

const (
	// wholeNameBonus is the gain of an activity whose name the query covers.
	wholeNameBonus = 0.25
	// wordBonus is the gain for each word of the query that matches, since
	// two ordinary words say more than one rare one.
	wordBonus = 0.3
	// coreBonus is the gain of an activity of general use: one who wants an integration usually names it.
	coreBonus = 0.18
	// verbOnly is the share left to an activity that matches only by a verb that many have, and not by its subject.
	verbOnly = 0.65
	// relevanceFloor drops matches that score less than this share of the best.
	relevanceFloor = 0.2
)

// match is an entry's standing for one query.
type match struct {
	score     float32
	words     float32 // of the query that matched
	nameWords float32 // that the query has
	word      int32   // the last word of the query that matched, from 1
	wordScore float32 // that word's share of score
	isAbout   bool    // something more than a common verb matched
}

// A standing has an entry's id as its lower half, and sorts by falling score and then by id.
type standing uint64

func standingOf(id int, score float32) standing {
	return standing(^math.Float32bits(score))<<32 | standing(id)
}

// A sheet is the room that one query works in.
type sheet struct {
	matches []match
	found   []standing
}

// rank returns the entries that keep accepts and that answer the query, best first.
// Without a query it returns all that keep accepts, by type name.
func (x *index) rank(query string, keep func(*entry) bool) []*entry {
	sheet := x.sheets.Get().(*sheet)
	defer x.sheets.Put(sheet)
	found := sheet.found[:0]
	var best float32
	scores := x.score(sheet.matches, query[:min(len(query), maxIndexedText)])
	for id := range x.entries {
		score := float32(1)
		if scores != nil {
			score = scores[id].score
		}
		if score > 0 && score >= best*relevanceFloor && keep(&x.entries[id]) {
			found, best = append(found, standingOf(id, score)), max(best, score)
		}
	}
	found = slices.DeleteFunc(found, func(s standing) bool { return s > standingOf(len(x.entries), best*relevanceFloor) })
	slices.Sort(found)
	ranked := make([]*entry, len(found))
	for i, s := range found {
		ranked[i] = &x.entries[uint32(s)]
	}
	return ranked
}

// score returns nil for a query that asks for nothing in particular. The entries that it names come first.
func (x *index) score(matches []match, query string) []match {
	tokens, named := x.tokenize(query), x.byName[squeeze(query)]
	if len(tokens) == 0 || len(named) == 0 && !slices.ContainsFunc(tokens, func(t token) bool { return !stopWords[t.word] }) {
		return nil
	}
	clear(matches)
	for i, readings := range x.readings(tokens) {
		x.scoreWord(matches, int32(i+1), readings)
	}
	var best float32
	suits := leanings(tokens)
	for id := range matches {
		m, e := &matches[id], &x.entries[id]
		if m.score == 0 {
			continue
		}
		covered := min(m.nameWords/e.nameWords, 1)
		m.score *= (1 + wholeNameBonus*covered*covered) * (1 + wordBonus*m.words) * suits[e.role]
		if !m.isAbout {
			m.score *= verbOnly
		}
		if e.isCore {
			m.score *= 1 + coreBonus
		}
		best = max(best, m.score)
	}
	for _, id := range named {
		matches[id].score = best + 1
	}
	return matches
}

// scoreWord counts one word of the query once for each entry, by its best reading.
func (x *index) scoreWord(matches []match, word int32, readings []reading) {
	commonest := 0
	for _, r := range readings {
		commonest = max(commonest, len(x.postings[r.term]))
	}
	for _, r := range readings {
		list := x.postings[r.term]
		// A common word does not become rare by way of a rare synonym.
		spread := math.Sqrt(float64(len(list) * commonest))
		rarity := r.share * float32(math.Sqrt(math.Log(1+float64(len(x.entries))/spread)))
		isVerb := commonVerbs[r.term]
		for _, p := range list {
			m := &matches[p.entry]
			m.isAbout = m.isAbout || !isVerb && p.weight > inProperty
			if m.word != word {
				m.word, m.wordScore = word, 0
				m.words += r.share * min(p.weight/inCategory, 1)
			}
			if gain := rarity*p.weight - m.wordScore; gain > 0 {
				if p.weight == inName && m.wordScore == 0 {
					m.nameWords += r.share
				}
				m.score, m.wordScore = m.score+gain, m.wordScore+gain
			}
		}
	}
}
