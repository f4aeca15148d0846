package activities

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
)

const maxSelectionTerms = 50

// resolveSelection turns "activities:http,Elsa.SendEmail" into activities. The terms take
// turns, so that one with many matches crowds out no other.
func resolveSelection(ctx context.Context, call *sdk.Call, attachment sdk.Attachment) (sdk.Result[brief], error) {
	x, err := indexes.Get(ctx, call)
	if err != nil {
		return sdk.Result[brief]{}, err
	}
	reference := strings.TrimSpace(attachment.ReferenceID)
	if kind, rest, _ := strings.Cut(reference, ":"); strings.EqualFold(kind, "activities") {
		reference = rest
	}
	terms := strings.FieldsFunc(reference, func(r rune) bool { return r == ',' })
	if len(terms) > maxSelectionTerms {
		return sdk.Result[brief]{}, sdk.Errorf(sdk.InvalidArgument, "An activity selection holds at most %d terms.", maxSelectionTerms)
	}
	if len(terms) == 0 {
		terms = []string{""}
	}
	var lists [][]*entry
	var warnings []string
	for _, term := range terms {
		term = strings.TrimSpace(term)
		list := x.selected(term)
		if len(list) == 0 && len(terms) == 1 && isTypeName(term) {
			return sdk.Result[brief]{}, notInstalled(x.catalog, term)
		}
		if len(list) == 0 {
			warnings = append(warnings, fmt.Sprintf("No installed activity matches %q.", sdk.Clip(term, briefText)))
		}
		lists = append(lists, list)
	}
	all := interleave(lists)
	result := sdk.MapPage(sdk.Page[*entry]{Items: first(all, call.Limits.MaxItems), Total: len(all)}, x.brief).Result(foundSummary(len(all)))
	if result.Truncated = len(result.Items) < len(all); result.Truncated {
		warnings = append(warnings, "Only the best matches are shown; activities.search finds the rest.")
	}
	result.Warnings = warnings
	return result, nil
}

func isTypeName(term string) bool { return strings.Contains(term, ".") && !strings.Contains(term, " ") }

func (x *index) selected(term string) []*entry {
	if isTypeName(term) || x.catalog.Find(term, 0) != nil {
		return x.rank("", func(e *entry) bool { return e.isNewest && strings.EqualFold(e.TypeName, term) })
	}
	return x.rank(term, func(e *entry) bool { return e.isNewest })
}

// interleave returns the first of each list, then the second of each, and so on, without repeats.
func interleave(lists [][]*entry) []*entry {
	var all []*entry
	seen := map[*entry]bool{}
	for rank := 0; len(lists) > 0; rank++ {
		lists = slices.DeleteFunc(lists, func(list []*entry) bool { return rank >= len(list) })
		for _, list := range lists {
			if e := list[rank]; !seen[e] {
				seen[e], all = true, append(all, e)
			}
		}
	}
	return all
}
