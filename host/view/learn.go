package view

import (
	"context"
	"slices"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// learn returns a redactor that knows every secret of the run by its value.
func (r *Run) learn(base *redact.Redactor, inJournal []string) *redact.Redactor {
	var found evidence
	addState := func(state *jsontree.Node, d *workflow.Descriptor) {
		found.add(state)
		if state != nil && d != nil {
			found.secrets = append(found.secrets, base.State(state, d)...)
		}
	}
	found.secrets = slices.Concat(r.facts.secrets, inJournal, base.Held(r.raw.Variables, r.facts.sources), base.Held(r.raw.Input, r.facts.sources))
	found.add(r.raw.Variables, r.raw.Input, r.raw.Output, r.raw.Properties)
	found.add(jsontree.NewString(r.raw.Name), jsontree.NewString(r.raw.CorrelationID))
	for _, bookmark := range r.raw.Bookmarks {
		found.add(bookmark.Payload)
	}
	for _, activity := range r.raw.Activities {
		addState(activity.ActivityState, r.contextType(activity))
	}
	for _, incident := range r.raw.Incidents {
		found.addText(incident.Message)
		found.addText(incident.ExceptionMessage)
		found.addException(incident.Exception)
	}
	for _, e := range r.executions {
		addState(e.ActivityState, r.executionType(e))
		found.add(e.Outputs, e.Payload)
		found.addException(e.Exception)
	}
	return found.teach(base)
}

// evidence gathers the places in which a secret may give itself away.
type evidence struct {
	trees   []*jsontree.Node
	secrets []string
}

func (e *evidence) add(trees ...*jsontree.Node) {
	for _, tree := range trees {
		if !isBlank(tree) {
			e.trees = append(e.trees, tree)
		}
	}
}

func (e *evidence) addText(message string) {
	if message != "" {
		e.add(jsontree.NewString(message))
	}
}

func (e *evidence) addException(exception *sdk.Exception) {
	for ; exception != nil; exception = exception.InnerException {
		e.addText(exception.Message)
		e.addText(exception.StackTrace)
	}
}

// teach returns a redactor that also hides what is secret in the evidence.
func (e *evidence) teach(r *redact.Redactor) *redact.Redactor {
	return knowing(r, e.secrets).Learn(e.trees...)
}

// vocabularyOf returns the words that a run may show although not all of its secrets are known.
func (v *View) vocabularyOf(ctx context.Context, run *sdk.Instance, hasDefinition bool) *redact.Vocabulary {
	public := jsontree.NewArray(jsontree.NewString(run.ID), jsontree.NewString(run.DefinitionID), jsontree.NewString(run.ParentWorkflowInstanceID))
	if cached, ok := v.masked.get(run.DefinitionVersionID); ok && cached.facts.sensitivity == v.Sensitivity(ctx) {
		return redact.NewVocabulary(public, cached.document.Tree)
	}
	if hasDefinition {
		if raw, err := v.versionOf(ctx, run.InstanceSummary); err == nil {
			return redact.NewVocabulary(public, v.cachedContent(ctx, raw).document.Tree)
		}
	}
	return redact.NewVocabulary(public)
}

// A hider hides the secrets of one run.
type hider struct {
	redactor *redact.Redactor
	// vocabulary is nil unless a part of the run could not be read.
	vocabulary *redact.Vocabulary
}

func (h hider) text(s string) string { return h.vocabulary.Text(h.redactor.Text(s)) }

func (h hider) tree(tree *jsontree.Node) *jsontree.Node {
	hidden := hideTree(h.redactor, tree)
	h.vocabulary.Tree(hidden)
	return hidden
}

func (h hider) summary(summary sdk.InstanceSummary) sdk.InstanceSummary {
	summary.Name, summary.CorrelationID = h.text(summary.Name), h.text(summary.CorrelationID)
	return summary
}

func (h hider) exception(e *sdk.Exception) *sdk.Exception {
	if e == nil {
		return nil
	}
	return &sdk.Exception{Type: e.Type, Message: h.text(e.Message), StackTrace: h.text(e.StackTrace), InnerException: h.exception(e.InnerException)}
}
