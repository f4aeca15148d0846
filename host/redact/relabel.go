package redact

import (
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// Relabel returns a copy of baseline with the placeholders that its secrets have now. edited is
// baseline after an edit, and remasked is the result of saving that and masking it again, which
// labels a secret anew if its activity was renamed or the text around it has changed.
func Relabel(baseline, edited, remasked *workflow.Document) *workflow.Document {
	now := placeholdersByPlace(remasked)
	var pairs []string
	for place, before := range placeholdersByPlace(edited) {
		for i := range min(len(before), len(now[place])) {
			pairs = append(pairs, before[i], now[place][i])
		}
	}
	replacer, relabelled := strings.NewReplacer(pairs...), baseline.Clone()
	for _, p := range placesOf(relabelled) {
		for _, l := range p.leaves {
			if strings.Contains(l.get(), markerPrefix) {
				l.set(replacer.Replace(l.get()))
			}
		}
	}
	return relabelled
}

func placeholdersByPlace(d *workflow.Document) map[placeKey][]string {
	found := map[placeKey][]string{}
	for _, p := range placesOf(d) {
		for _, l := range p.leaves {
			for start, end := range markers(l.get()) {
				found[p.key()] = append(found[p.key()], l.get()[start:end])
			}
		}
	}
	return found
}
