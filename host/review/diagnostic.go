package review

import (
	"fmt"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/workflow"
)

// The codes of the findings about secrets.
const (
	CodeHardCodedCredential = "hard-coded-credential"
	CodePlaceholderInvented = "placeholder-invented"
	CodePlaceholderMoved    = "placeholder-moved"
	CodePlaceholderCopied   = "placeholder-copied"
	CodeSecretExposed       = "secret-exposed"
)

const useAStore = `Refer to Elsa's secret store with {"syntax": "Secret", "expression": "<name>"}, or read a workflow input ` +
	`or variable. If the input is not required, you can leave it unset for a person to fill in with Elsa Studio.`

func hardCoded(place redact.Place, severity workflow.Severity) workflow.Diagnostic {
	return workflow.Diagnostic{
		Code: CodeHardCodedCredential, Severity: severity, Path: place.Path, ActivityID: place.ActivityID,
		Message: fmt.Sprintf("A credential is hard-coded in %s.", place), Suggestion: useAStore,
	}
}

func diagnose(faults []redact.Fault) []workflow.Diagnostic {
	var found []workflow.Diagnostic
	for _, f := range faults {
		d := hardCoded(f.Place, workflow.Error)
		switch f.Problem {
		case redact.Typed:
		case redact.Invented:
			d.Code, d.Message = CodePlaceholderInvented, fmt.Sprintf("The placeholder in %s stands for no value of this workflow.", f.Place)
			d.Suggestion = "Read the workflow again, and leave its placeholders exactly as they are. " + useAStore
		case redact.Moved:
			d.Code, d.Message = CodePlaceholderMoved, fmt.Sprintf("The placeholder in %s belongs to %s, and is restored only there.", f.Place, f.Origin)
			d.Suggestion = "Leave the placeholder where it was. To change an activity's id, use the renameActivity operation. " + useAStore
		case redact.Copied:
			d.Code, d.Message = CodePlaceholderCopied, fmt.Sprintf("A placeholder appears more than once in %s.", f.Place)
			d.Suggestion = "Keep it once, where it was."
		case redact.Exposed:
			d.Code = CodeSecretExposed
			d.Message = fmt.Sprintf("After this change nothing would mark the hidden value in %s as secret, so the next read would show it.", f.Place)
			d.Suggestion = "Keep the name or the text that marks it as secret, or remove the placeholder too."
		}
		found = append(found, d)
	}
	return found
}
