package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// Catalog implements sdk.Host.
func (s *Session) Catalog(ctx context.Context) (*workflow.Catalog, error) {
	if err := s.require(sdk.ReadActivities); err != nil {
		return nil, err
	}
	catalog, err := s.pinnedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	if !s.Caller.Limited() {
		return catalog.Catalog, nil
	}
	// A workflow that is usable as an activity shows in the catalog.
	known := workflow.NewCatalog(slices.DeleteFunc(slices.Clone(catalog.Descriptors), func(d *workflow.Descriptor) bool {
		return d.WorkflowDefinitionID() != "" && !s.Caller.MayKnow(d.WorkflowDefinitionID())
	})...)
	known.Syntaxes = catalog.Syntaxes
	return known, nil
}

// CatalogRevision keys a plugin's cache of what Catalog would return. It is empty if Catalog would fail.
func (s *Session) CatalogRevision(ctx context.Context) string {
	if !s.can(sdk.ReadActivities) {
		return ""
	}
	catalog, err := s.pinnedCatalog(ctx)
	switch {
	case err != nil:
		return ""
	case s.Caller.Limited():
		return catalog.Revision + "\n" + strings.Join(s.Caller.DefinitionIDs, "\n")
	default:
		return catalog.Revision
	}
}

// pinnedCatalog is the same throughout a call, so that a plugin never caches one catalog under another's revision.
func (s *Session) pinnedCatalog(ctx context.Context) (_ *view.Catalog, err error) {
	if s.catalog == nil {
		s.catalog, err = s.Tenant.View.Catalog(ctx)
	}
	return s.catalog, err
}

// Definition implements sdk.Host.
func (s *Session) Definition(ctx context.Context, ref sdk.DefinitionRef) (*sdk.Definition, error) {
	if err := s.require(sdk.ReadDefinitions); err != nil {
		return nil, err
	}
	if ref.DefinitionID == "" && ref.VersionID == "" {
		return nil, sdk.Errorf(sdk.InvalidArgument, "Name the workflow with definitionId, or one of its versions with versionId.")
	}
	if ref.DefinitionID != "" && !s.Caller.MayKnow(ref.DefinitionID) {
		return nil, source.DefinitionNotFound(ref)
	}
	s.noteHiddenInputs(ctx)
	definition, err := s.Tenant.View.Definition(ctx, ref)
	switch {
	case err == nil && (!s.Caller.MayKnow(definition.DefinitionID) || ref.DefinitionID != "" && ref.VersionID != "" && ref.DefinitionID != definition.DefinitionID):
		return nil, source.DefinitionNotFound(ref)
	case errors.Is(err, sdk.NotFound) && s.Caller.Limited():
		// What is hidden and what is absent must read alike.
		return nil, source.DefinitionNotFound(ref)
	case err == nil:
		s.noteDoubt(definition.DefinitionID)
	}
	return definition, err
}

// noteDoubt warns if what reads as the latest version of a workflow may not be.
func (s *Session) noteDoubt(definitionID string) {
	if doubter, ok := s.Tenant.Source.(source.Doubter); ok {
		if err := doubter.CheckVersions(definitionID); err != nil {
			s.warn(err.Error())
		}
	}
}

// Definitions implements sdk.Host.
func (s *Session) Definitions(ctx context.Context, query sdk.DefinitionQuery) (page sdk.Page[sdk.DefinitionSummary], err error) {
	if err := s.searchDefinitions(ctx); err != nil {
		return page, err
	}
	query.Paging = s.paging(query.Paging)
	return s.Tenant.Index.Definitions(ctx, index.Scope{Allowed: s.Caller.DefinitionIDs}, query)
}

// Usages implements sdk.Host.
func (s *Session) Usages(ctx context.Context, query sdk.UsageQuery) (page sdk.Page[sdk.DefinitionUsages], err error) {
	if err := s.searchDefinitions(ctx); err != nil {
		return page, err
	}
	query.Paging = s.paging(query.Paging)
	return s.Tenant.Index.Usages(ctx, index.Scope{Allowed: s.Caller.DefinitionIDs}, query)
}

func (s *Session) searchDefinitions(ctx context.Context) error {
	if err := s.require(sdk.ReadDefinitions); err != nil {
		return err
	}
	s.noteHiddenInputs(ctx)
	return s.useIndex(ctx, source.Definitions, maxProblems)
}

func (s *Session) noteHiddenInputs(ctx context.Context) {
	if s.Tenant.View.LacksCatalog(ctx) {
		s.warn("The values of all inputs are hidden until Elsa's activity descriptors say which are sensitive.")
	}
}
