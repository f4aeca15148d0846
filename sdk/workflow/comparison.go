package workflow

import (
	"cmp"

	"github.com/weaver/weaver/sdk/jsontree"
)

// comparison pairs the activities of two workflows.
type comparison struct {
	before, after       *jsontree.Node // compact, with details and without the root
	oldParts, newParts  []*part
	former, counterpart map[*part]*part // new to old, and old to new
	renames             map[string]string
}

func newComparison(before, after *Document, c *Catalog, renames map[string]string) *comparison {
	read := func(d *Document) (*jsontree.Node, []*part) {
		r := newReader(d, c)
		r.details = true
		return r.workflow(d), r.parts(d)
	}
	x := &comparison{former: map[*part]*part{}, counterpart: map[*part]*part{}, renames: renames}
	x.before, x.oldParts = read(cmp.Or(before, newDocument()))
	x.after, x.newParts = read(after)

	// Two root flowcharts are the same one, whatever their ids: the compact form does not even show them.
	oldRoot, newRoot := x.oldParts[0], x.newParts[0]
	if oldRoot.isFlowchart() && newRoot.isFlowchart() {
		x.former[newRoot], x.counterpart[oldRoot] = oldRoot, newRoot
	} else if before == nil {
		x.oldParts = nil
	}
	// An activity without an id is known by its content or, failing that, by its place.
	x.pairBy(contentIfAnonymous, contentIfAnonymous)
	id := func(p *part) string { return p.id }
	x.pairBy(func(p *part) string { return renames[p.id] }, id)
	x.pairBy(func(p *part) string {
		if renames[p.id] != "" {
			return ""
		}
		return p.id
	}, id)
	return x
}

// pairBy pairs the activities that are still single and have the same key, unless that is empty.
func (x *comparison) pairBy(oldKey, newKey func(*part) string) {
	candidates := pool[string, *part]{}
	for _, old := range x.oldParts {
		if key := oldKey(old); key != "" && x.counterpart[old] == nil {
			candidates.put(key, old)
		}
	}
	for _, now := range x.newParts {
		if len(candidates) == 0 || x.former[now] != nil {
			continue
		}
		if old, ok := candidates.take(newKey(now)); ok {
			x.former[now], x.counterpart[old] = old, now
		}
	}
}

func (p *part) isAnonymous() bool { return p.stored.Get("id").Str() == "" }

func contentIfAnonymous(p *part) string {
	if !p.isAnonymous() {
		return ""
	}
	return string(p.stored.Canonical())
}

func (p *part) typeName() string  { return p.stored.Get("type").Str() }
func (p *part) isFlowchart() bool { return p.typeName() == flowchartType }
