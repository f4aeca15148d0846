package elsa

import (
	"context"
	"errors"
	"net/http"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// Save implements [source.Source]. It returns the workflow as Elsa stored it, which can lack parts of doc.
func (s *Source) Save(ctx context.Context, doc *workflow.Document) (*source.Definition, error) {
	if !fitsInURL(doc.DefinitionID()) {
		return nil, source.ErrNoDefinitionID
	}
	// The write goes out with the very grant that this read confirms the tenant for.
	var grant *grant
	latest, err := read(ctx, s, source.Definitions, func(*state) (source.DefinitionHead, error) {
		head, err := s.head(ctx, sdk.DefinitionRef{DefinitionID: doc.DefinitionID()})
		grant = s.credential.current.Load()
		return head, err
	})
	if err != nil && !errors.Is(err, sdk.NotFound) {
		return nil, err
	}
	if err := source.CheckWritable(latest.DefinitionSummary); err != nil {
		return nil, err
	}
	if grant == nil {
		return nil, public(ctx, &failure{status: http.StatusUnauthorized})
	}

	body := struct {
		Model   *workflow.Document `json:"model"`
		Publish bool               `json:"publish"`
	}{Model: doc}
	reply, err := parse(s.client.send(ctx, request{path: "/workflow-definitions", body: body, once: true}, grant.authorization))
	if err != nil {
		return nil, s.saveError(ctx, err)
	}
	saved, err := definitionOf(reply.Get("workflowDefinition"), latest.DefinitionSummary)
	if err != nil {
		return nil, s.saveError(ctx, notElsa(err))
	}
	s.changed.Raise()
	return saved, nil
}

// saveError tells a save that certainly did not land from one that may have.
func (s *Source) saveError(ctx context.Context, err error) error {
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok:
		return public(ctx, err)
	case f.status == http.StatusForbidden:
		return sdk.Errorf(sdk.Forbidden, "Elsa refused the save. The server is in read-only mode, or Weaver's credential lacks %s "+
			"or, for C# or Python content, exec:csharp-expressions or exec:python-expressions.", writeDefinitions)
	case f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity:
		return sdk.Errorf(sdk.ValidationFailed, "Elsa refused the workflow: %s", f.refusal())
	case f.status == http.StatusRequestEntityTooLarge:
		return sdk.Errorf(sdk.TooLarge, "The workflow is larger than Elsa, or a proxy in front of it, accepts.")
	}
	s.doubt(ctx, err)
	if f.unsent || f.status >= http.StatusMultipleChoices && f.status < http.StatusInternalServerError {
		return public(ctx, err)
	}
	return &source.UnknownOutcome{Cause: public(ctx, err)}
}
