package workflow

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Severity says how much a finding matters.
type Severity string

const (
	// Error means that Elsa would fail, or lose something that the author meant.
	Error Severity = "Error"
	// Warning means that the workflow runs, but perhaps not as intended.
	Warning Severity = "Warning"
	// Information needs no action.
	Information Severity = "Information"
)

// Diagnostic is one finding about a workflow.
type Diagnostic struct {
	// Code names the kind of finding in kebab case. Codes never change.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Path locates the finding in Elsa's JSON, as in $.root.activities[2].path.
	Path       string `json:"path"`
	ActivityID string `json:"activityId,omitzero"`
	Suggestion string `json:"suggestion,omitzero"`
	// Subject tells findings of one code and activity apart without relying on
	// positions. It is not encoded, since it can hold part of a value.
	Subject Subject `json:"-"`
}

// Subject identifies what a finding is about.
type Subject struct {
	// Text is the name or value at fault.
	Text string
	// OtherActivityID is the second activity involved, such as a connection's far end.
	OtherActivityID string
}

// HasErrors reports whether any finding is an Error.
func HasErrors(found []Diagnostic) bool {
	return slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Severity == Error })
}

// Closest returns the candidate that word most likely misspells, or "" if none is near.
func Closest(word string, candidates []string) string {
	const longest = 200
	if word == "" || len(word) > longest {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", min(len(word)/4+1, 3)+1
	for _, candidate := range candidates {
		if gap := len(candidate) - len(word); max(gap, -gap) >= bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < bestDistance && distance < len(word) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
