// Package review judges a change to a workflow: it masks the baseline, applies the change,
// restores the hidden values, validates the result and compares it with the baseline.
// Validating a draft, proposing, applying and checking a file all go through it.
package review

import (
	"slices"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// Reviewer reviews changes for one tenant.
type Reviewer struct {
	// Redactor must be the one that masked the definition which the author read, and not Typed.
	Redactor *redact.Redactor
	Env      validate.Env
}

// Outcome is a reviewed change. All of it but Raw, Edited and Typed is safe to store and to show.
type Outcome struct {
	// Raw is the definition to save, secrets included. It must not be saved if Diagnostics has an Error.
	Raw *workflow.Document `json:"-"`
	// Edited is Redacted before the secrets that the author wrote were hidden.
	Edited *workflow.Document `json:"-"`
	// Typed are the secrets that the author wrote, to hide wherever the request is recorded.
	Typed []string `json:"-"`
	// Redacted is Raw with the baseline's placeholders.
	Redacted *workflow.Document
	// Renames maps an activity's id in the baseline to its new one.
	Renames     map[string]string
	Diagnostics []workflow.Diagnostic
	Diff        *workflow.Diff
	// Risks come gravest first.
	Risks []workflow.Risk
}

// Change reviews a change to a baseline, or with a nil baseline a new workflow.
// It fails only where workflow.Edit does, which is the author's fault.
// The path of an Error is in the author's terms where there are any.
func (r Reviewer) Change(rawBaseline *workflow.Document, change workflow.Change) (*Outcome, error) {
	b := r.mask(rawBaseline)
	edited, err := workflow.Edit(b.document, change, r.Env.Catalog)
	if err != nil {
		return nil, err
	}
	out := r.judge(b, edited.Document, edited.Renames)
	out.Diagnostics = append(r.shareable(edited.Diagnostics), out.Diagnostics...)
	for i, d := range out.Diagnostics {
		if d.Severity == workflow.Error && i >= len(edited.Diagnostics) {
			out.Diagnostics[i].Path = edited.Locate(d)
		}
	}
	return out, nil
}

// Stored reviews an outcome again, from its Redacted and Renames, and restores its hidden values from rawBaseline.
func (r Reviewer) Stored(rawBaseline, redacted *workflow.Document, renames map[string]string) *Outcome {
	return r.judge(r.mask(rawBaseline), redacted, renames)
}

// File returns the findings on a definition as it stands, with a Warning for each hard-coded credential.
func (r Reviewer) File(raw *workflow.Document) []workflow.Diagnostic {
	masked := r.Redactor.Definition(raw, r.Env.Catalog)
	found := validate.Check(raw, r.Env)
	if len(masked.Places) > 0 {
		r.reword(found, masked.Document)
	}
	for _, place := range masked.Places {
		found = append(found, hardCoded(place, workflow.Warning))
	}
	return r.shareable(found)
}

// A baseline is what a change starts from. Raw and document are nil for a new workflow.
type baseline struct {
	raw, document *workflow.Document
	masked        *redact.Masked
}

func (r Reviewer) mask(raw *workflow.Document) baseline {
	if raw == nil {
		empty := &workflow.Document{Tree: jsontree.NewObject()}
		return baseline{masked: r.Redactor.Definition(empty, r.Env.Catalog)}
	}
	masked := r.Redactor.Definition(raw, r.Env.Catalog)
	return baseline{raw, masked.Document, masked}
}

// judge reviews the masked baseline after an edit.
func (r Reviewer) judge(b baseline, edited *workflow.Document, renames map[string]string) *Outcome {
	redacted, typed := b.masked.Edited(edited)
	restored := b.masked.Restore(redacted, renames)

	r.Env.Baseline = b.document
	found := validate.Check(restored.Checkable, r.Env)
	if len(restored.Kept) > 0 {
		r.reword(found, redacted)
	}
	if b.raw != nil && workflow.HasErrors(found) {
		found = validate.Excuse(found, validate.Check(b.raw, r.Env), renames)
	}
	diff, risks := workflow.Assess(b.document, redacted, r.Env.Catalog, renames)
	if b.raw != nil {
		risks = slices.Insert(risks, 0, redirections(b.document, redacted, restored.Kept, diff, renames)...)
	}
	return &Outcome{
		Raw: restored.Document, Edited: edited, Typed: typed, Redacted: redacted, Renames: renames,
		Diagnostics: r.shareable(append(diagnose(restored.Faults), found...)), Diff: diff, Risks: risks,
	}
}

// reword gives findings on raw text the words of the same findings on the masked
// text, since they may quote a part of a secret that no rule would recognise.
func (r Reviewer) reword(found []workflow.Diagnostic, masked *workflow.Document) {
	if len(found) == 0 {
		return
	}
	type key struct{ code, path string }
	safe := map[key][]workflow.Diagnostic{}
	for _, d := range validate.Check(masked, r.Env) {
		safe[key{d.Code, d.Path}] = append(safe[key{d.Code, d.Path}], d)
	}
	for i := range found {
		d := &found[i]
		k := key{d.Code, d.Path}
		if same := safe[k]; len(same) > 0 {
			d.Message, d.Suggestion, safe[k] = same[0].Message, same[0].Suggestion, same[1:]
		} else {
			d.Message, d.Suggestion = "A hidden value here does not pass this check.", "Look at the value in Elsa Studio."
		}
	}
}

// shareable returns findings without the values that they are about.
func (r Reviewer) shareable(found []workflow.Diagnostic) []workflow.Diagnostic {
	out := make([]workflow.Diagnostic, len(found))
	for i, d := range found {
		d.Subject = workflow.Subject{}
		d.Message, d.Suggestion, d.Path = r.Redactor.Text(d.Message), r.Redactor.Text(d.Suggestion), r.Redactor.Text(d.Path)
		out[i] = d
	}
	return out
}
