package index

import (
	"slices"
	"time"

	"github.com/weaver/weaver/sdk"
)

// Scope bounds the rows and the counts of a query. The zero Scope allows all of the tenant's data.
type Scope struct {
	// Allowed lists the definition ids that the credential is limited to. Nil allows all, and empty none.
	Allowed []string
	// If Fenced, a row must also belong to one of Definitions or to one of Instances.
	Fenced                 bool
	Definitions, Instances []string
	// From and To bound, inclusively, when a run was last updated and when an incident happened. A zero end is open.
	From, To time.Time
}

// reach is a Scope narrowed by a query's arguments: all rows of some workflows, and some single runs of others.
type reach struct {
	workflows idSet
	// runs count if their workflow is in runsOf and not in workflows.
	runs   []string
	runsOf idSet
	span
}

// span is a range of stored times that includes both ends.
type span struct{ from, to int64 }

// idSet is a sorted list of ids, or all ids.
type idSet struct {
	all bool
	ids []string
}

func setOf(ids ...string) idSet {
	ids = cleanAll(ids)
	slices.Sort(ids)
	return idSet{ids: slices.Compact(ids)}
}

func (s idSet) has(id string) bool {
	_, found := slices.BinarySearch(s.ids, id)
	return found || s.all
}

// lookup is has for very many ids.
func (s idSet) lookup() func(id string) bool {
	members := make(map[string]bool, len(s.ids))
	for _, id := range s.ids {
		members[id] = true
	}
	return func(id string) bool { return s.all || members[id] }
}

func (s idSet) intersect(other idSet) idSet {
	if other.all {
		return s
	}
	return idSet{ids: slices.DeleteFunc(slices.Clone(other.ids), func(id string) bool { return !s.has(id) })}
}

// narrow applies a query's workflow, if it names one, and its time range.
func (s Scope) narrow(definitionID string, times sdk.TimeRange) reach {
	allowed := idSet{all: true}
	if s.Allowed != nil {
		allowed = setOf(s.Allowed...)
	}
	if definitionID != "" {
		allowed = allowed.intersect(setOf(definitionID))
	}
	r := reach{workflows: allowed, span: span{from: max(nanos(s.From), nanos(times.From)), to: endOfTime}}
	if s.Fenced {
		r.workflows, r.runs, r.runsOf = allowed.intersect(setOf(s.Definitions...)), setOf(s.Instances...).ids, allowed
	}
	for _, to := range []time.Time{s.To, times.To} {
		if !to.IsZero() {
			r.to = min(r.to, nanos(to))
		}
	}
	return r
}

// workflows is the scope as it applies to definitions, which have neither a run nor a time.
func (s Scope) workflows() idSet { return s.narrow("", sdk.TimeRange{}).workflows }

// holder returns a test of whether an incident lies within the reach, which is quick enough to try on all of them.
func (r reach) holder() func(*fact) bool {
	workflows, runsOf, runs := r.workflows.lookup(), r.runsOf.lookup(), idSet{ids: r.runs}.lookup()
	return func(f *fact) bool {
		return r.from <= f.happened && f.happened <= r.to && (workflows(f.definitionID) || runsOf(f.definitionID) && runs(runOf(f.id)))
	}
}
