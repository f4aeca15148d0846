package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Problem is why a marker in an edited definition cannot stand.
type Problem uint8

// The problems that Restore finds.
const (
	Typed    Problem = iota + 1 // It is TypedMarker.
	Invented                    // The masked definition has no such placeholder.
	Moved                       // It belongs to another place.
	Copied                      // It has been used already.
	Exposed                     // Once restored, its secret would no longer be recognised as one.
)

// Fault is a marker that cannot stand.
type Fault struct {
	Problem Problem
	Place   Place
	// Origin is where a placeholder that was moved belongs.
	Origin Place
}

// Restored is an edited definition with its secrets put back.
type Restored struct {
	// Document is the raw definition. The markers of Faults remain in it.
	Document *workflow.Document
	// Checkable is Document with a stand-in for each secret whose surroundings were edited.
	// Checking Document itself would let an author build a test for a guess around a secret.
	Checkable *workflow.Document
	// Kept lists the places that hold restored secrets.
	Kept   []Place
	Faults []Fault
}

// Restore puts the secrets back into a copy of edited, which is m.Document after an edit.
// Renames maps the ids of activities in m.Document to their new ones.
func (m *Masked) Restore(edited *workflow.Document, renames map[string]string) *Restored {
	if !hasMarker(edited.Tree) {
		raw := edited.Clone()
		return &Restored{Document: raw, Checkable: raw}
	}
	r := restorer{
		Masked: m, renames: renames, renamedTo: map[string]bool{}, used: map[string]bool{},
		before: map[placeKey][]leaf{}, literal: map[literalMarker]int{},
		out: &Restored{Document: edited.Clone(), Checkable: edited.Clone()},
	}
	for _, id := range renames {
		r.renamedTo[id] = true
	}
	r.readBaseline()
	checkable := placesOf(r.out.Checkable)
	for i, p := range placesOf(r.out.Document) {
		r.restorePlace(p, checkable[i].leaves)
	}
	if len(r.out.Faults) == 0 {
		r.findExposed()
	}
	return r.out
}

func hasMarker(n *jsontree.Node) bool {
	return strings.Contains(n.Str(), markerPrefix) || slices.ContainsFunc(n.List(), hasMarker) ||
		slices.ContainsFunc(n.Fields(), func(m jsontree.Member) bool { return strings.Contains(m.Key, markerPrefix) || hasMarker(m.Value) })
}

type placeKey struct{ activityID, field, variable string }

func (p Place) key() placeKey { return placeKey{p.ActivityID, strings.ToLower(p.Field), p.Variable} }

// A literalMarker is text in the raw definition that reads like a marker.
type literalMarker struct {
	place placeKey
	text  string
}

// A restoration is where a secret was put back.
type restoration struct {
	leaf
	place      Place
	start, end int
}

type restorer struct {
	*Masked
	renames   map[string]string
	renamedTo map[string]bool
	before    map[placeKey][]leaf
	literal   map[literalMarker]int
	used      map[string]bool
	restored  []restoration
	out       *Restored
}

// current returns a place of the baseline as the edited definition knows it.
func (r *restorer) current(p Place) Place {
	if id, ok := r.renames[p.ActivityID]; ok {
		p.ActivityID = id
	} else if r.renamedTo[p.ActivityID] {
		p.ActivityID = "\x00" // Another activity took its id.
	}
	return p
}

func (r *restorer) readBaseline() {
	for _, p := range placesOf(r.Document) {
		for _, l := range p.leaves {
			for start, end := range markers(l.get()) {
				key := r.current(p.Place).key()
				r.before[key] = p.leaves
				if marker := l.get()[start:end]; r.secrets[marker] == nil {
					r.literal[literalMarker{key, marker}]++
				}
			}
		}
	}
}

func (r *restorer) restorePlace(p filledPlace, checkable []leaf) {
	if !slices.ContainsFunc(p.leaves, func(l leaf) bool { return strings.Contains(l.get(), markerPrefix) }) {
		return
	}
	untouched := slices.EqualFunc(p.leaves, r.before[p.key()], func(a, b leaf) bool { return a.get() == b.get() })
	kept := false
	for i, l := range p.leaves {
		text, done := l.get(), 0
		var raw, neutral strings.Builder
		var last *secret
		for start, end := range markers(text) {
			s := r.claim(text[start:end], p.Place)
			if s == nil {
				continue
			}
			value := s.within(text)
			raw.WriteString(text[done:start] + value)
			neutral.WriteString(text[done:start] + standIn(value))
			if !s.late {
				r.restored = append(r.restored, restoration{l, p.Place, raw.Len() - len(value), raw.Len()})
			}
			done, last, kept = end, s, true
		}
		if last == nil {
			continue
		}
		l.set(raw.String() + text[done:])
		if checkable[i].set(l.get()); !untouched {
			checkable[i].set(neutral.String() + text[done:])
		}
		if last.number && l.node != nil && l.get() == last.value {
			l.node.Kind, checkable[i].node.Kind = jsontree.Number, jsontree.Number
		}
	}
	if kept {
		r.out.Kept = append(r.out.Kept, p.Place)
	}
}

// claim returns the secret that a marker stands for at a place, or nil if the marker is to stay.
func (r *restorer) claim(marker string, at Place) *secret {
	fault := Fault{Place: at}
	switch s, literal := r.secrets[marker], (literalMarker{at.key(), marker}); {
	case r.literal[literal] > 0:
		r.literal[literal]--
		return nil
	case marker == TypedMarker:
		fault.Problem = Typed
	case s == nil:
		fault.Problem = Invented
	case r.current(s.place).key() != at.key() && (at.variableID == "" || at.variableID != s.place.variableID):
		fault.Problem, fault.Origin = Moved, s.place
	case r.used[marker]:
		fault.Problem = Copied
	default:
		r.used[marker] = true
		return s
	}
	r.addFault(fault)
	return nil
}

func (r *restorer) addFault(f Fault) {
	if n := len(r.out.Faults); n == 0 || r.out.Faults[n-1] != f {
		r.out.Faults = append(r.out.Faults, f)
	}
}

// within returns the secret as it must be written in text. That differs from how it was only
// when an edit turns data into JSON inside a string, or the other way round.
func (s *secret) within(text string) string {
	if looksLikeJSON(text) == s.inJSON {
		return s.value
	}
	// A script may begin with a brace too.
	if _, err := jsontree.Parse([]byte(text)); err == nil {
		quoted := jsontree.NewString(s.value).JSON()
		return string(quoted[1 : len(quoted)-1])
	}
	if s.inJSON && IsMarker(text[schemeLen(text):]) {
		return backslashes.undo(view{text: s.value}).text
	}
	return s.value
}

// quoting matches what in a secret bears on the syntax of the text around it.
var quoting = regexp.MustCompile(`\\['"\\]|['"\n` + "`]")

func standIn(value string) string { return "1" + strings.Join(quoting.FindAllString(value, -1), "") }

// findExposed reports the secrets that the next read of the restored definition would show.
func (r *restorer) findExposed() {
	findings := r.redactor.findInDefinition(r.out.Document, nil, r.catalog)
	for _, s := range r.restored {
		if !slices.ContainsFunc(findings[s.leaf].spans, func(sp span) bool { return sp.start <= s.start && s.end <= sp.end }) {
			r.addFault(Fault{Problem: Exposed, Place: s.place})
		}
	}
}
