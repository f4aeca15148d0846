package lint

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weaver/weaver/sdk/workflow"
)

// Report is the outcome of a run. Its JSON is what `weaver validate --json` prints.
type Report struct {
	Valid bool         `json:"valid"`
	Files []FileReport `json:"files"`
	// Skipped are JSON files in a folder that are no workflows.
	Skipped []string `json:"skipped"`
	// Notes say what could not be checked.
	Notes []string `json:"notes"`
}

// FileReport holds the findings about one file.
type FileReport struct {
	Path        string                `json:"path"`
	Valid       bool                  `json:"valid"`
	Diagnostics []workflow.Diagnostic `json:"diagnostics"`
}

// Text returns the report for a terminal. Findings that need no action are only counted.
func (r *Report) Text() string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(printable(fmt.Sprintf(format, args...)) + "\n") }
	totals := map[workflow.Severity]int{}
	for _, f := range r.Files {
		shown := 0
		for _, d := range f.Diagnostics {
			if totals[d.Severity]++; d.Severity == workflow.Information {
				continue
			}
			if shown++; shown == 1 {
				line("%s", f.Path)
			}
			place := d.Path
			if d.ActivityID != "" {
				place += " (activity " + d.ActivityID + ")"
			}
			line("  %s %s at %s", d.Severity, d.Code, place)
			line("    %s", strings.TrimSpace(d.Message+" "+d.Suggestion))
		}
		if shown > 0 {
			line("")
		}
	}
	for _, note := range r.Notes {
		line("Note: %s", note)
	}
	if len(r.Skipped) > 0 {
		line("Note: skipped %s with no workflow, such as %s.", count(len(r.Skipped), "JSON file"), r.Skipped[0])
	}
	if n := totals[workflow.Information]; n > 0 {
		line("Note: --json shows %s for information only.", count(n, "more finding"))
	}
	line("%s: %s, %s.", count(len(r.Files), "file"), count(totals[workflow.Error], "error"), count(totals[workflow.Warning], "warning"))
	return out.String()
}

// printable keeps names from a file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
