package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

// All runtime data passes one of two checks: openRun for a read by id, and searchRuns for a query of the index.

// runtimeState is what a session remembers between runtime services.
type runtimeState struct {
	// now is fixed for the call, so that a relative range means the same throughout.
	now   time.Time
	fence scope.Fence
	// runs have been admitted. Keeping them gives a call one consistent read of each.
	runs map[string]*view.Run
}

const maxOpenRuns = 16

// enterRuntime checks the permission for runtime data and, the first time, resolves the fence.
func (s *Session) enterRuntime(ctx context.Context) error {
	if err := s.require(sdk.ReadInstances); err != nil || s.runtime != nil {
		return err
	}
	fence := s.Fence
	fence.DefinitionIDs = slices.Clone(fence.DefinitionIDs)
	for _, id := range fence.MaybeVersionIDs {
		definition, err := s.Tenant.View.Definition(ctx, sdk.DefinitionRef{DefinitionID: id})
		if errors.Is(err, sdk.NotFound) {
			definition, err = s.Tenant.View.Definition(ctx, sdk.DefinitionRef{VersionID: id})
		}
		if err == nil {
			fence.DefinitionIDs = append(fence.DefinitionIDs, definition.DefinitionID)
		} else if !errors.Is(err, sdk.NotFound) {
			s.warn("An attached workflow could not be read, so its runs may be missing.")
		}
	}
	s.runtime = &runtimeState{now: time.Now(), fence: fence, runs: map[string]*view.Run{}}
	return nil
}

// openRun reads a run that the credential and the fence allow.
func (s *Session) openRun(ctx context.Context, id string) (*view.Run, error) {
	if err := s.enterRuntime(ctx); err != nil {
		return nil, err
	}
	if run := s.runtime.runs[id]; run != nil {
		return run, nil
	}
	run, err := s.Tenant.View.Open(ctx, id)
	switch {
	case errors.Is(err, sdk.NotFound) && s.Caller.Limited(), err == nil && !s.Caller.MayKnow(run.Instance().DefinitionID):
		// What is hidden and what is absent must read alike.
		return nil, source.InstanceNotFound(id)
	case err != nil:
		return nil, err
	}
	if err := s.runtime.fence.Admit(run.Instance(), s.runtime.now); err != nil {
		return nil, err
	}
	if err := run.Missing(); err != nil {
		s.warn(fmt.Sprintf("Missing words that could be secrets: they are withheld, since %v.", err))
	}
	if len(s.runtime.runs) == maxOpenRuns {
		clear(s.runtime.runs)
	}
	s.runtime.runs[id] = run
	return run, nil
}

// searchRuns returns the rows that a search with these arguments may see. It refuses an argument that
// lies wholly outside them, since an empty answer would read as "nothing failed".
func (s *Session) searchRuns(ctx context.Context, definitionID, instanceID string, asked sdk.TimeRange) (rows index.Scope, err error) {
	if err := s.enterRuntime(ctx); err != nil {
		return rows, err
	}
	if definitionID != "" && !s.Caller.MayKnow(definitionID) {
		return rows, source.DefinitionNotFound(sdk.DefinitionRef{DefinitionID: definitionID})
	}
	if instanceID != "" {
		if _, err := s.openRun(ctx, instanceID); err != nil {
			return rows, err
		}
	}
	fence, now := s.runtime.fence, s.runtime.now
	period, err := s.narrow(asked)
	if err != nil {
		return rows, err
	}
	if definitionID == "" && instanceID == "" && !fence.HasReferences() && !scope.IsShort(period, now) && !s.Caller.Can(auth.AnalyzeRuntime) {
		return rows, sdk.Errorf(sdk.OutOfScope, "Name a workflow (definitionId), a run, or a period of at most seven days (from and to). "+
			"A wider search needs the permission %s.", auth.AnalyzeRuntime)
	}
	rows = index.Scope{
		Allowed: s.Caller.DefinitionIDs, From: period.From, To: period.To,
		Fenced: fence.HasReferences(), Definitions: fence.DefinitionIDs, Instances: fence.InstanceIDs,
	}
	if definitionID != "" && rows.Fenced && !slices.Contains(rows.Definitions, definitionID) {
		counts, err := s.countScope(ctx, rows)
		if err != nil {
			return rows, err
		}
		if !slices.Contains(counts.Definitions, definitionID) {
			return rows, sdk.Errorf(sdk.OutOfScope, "That workflow is outside what is attached. The person can attach it.")
		}
	}
	if rows.Fenced && instanceID == "" && !slices.Contains(rows.Definitions, definitionID) {
		s.warn("Only the attached workflows and runs were searched.")
	}
	return rows, s.useIndex(ctx, source.Instances, maxProblems)
}

// noteMistakenID keeps a search that found nothing, because it named no workflow, from reading as "nothing failed".
// It is no error, since a source may hold runs without their workflow.
func (s *Session) noteMistakenID(ctx context.Context, definitionID string, found int) {
	if found > 0 || definitionID == "" || !s.Caller.Can(sdk.ReadDefinitions) {
		return
	}
	if _, err := s.Tenant.View.Definition(ctx, sdk.DefinitionRef{DefinitionID: definitionID}); errors.Is(err, sdk.NotFound) {
		s.warn("No workflow has that definitionId. It is neither the workflow's name nor the id of a version; workflows.search gives it.")
	}
}

// narrow returns the part of a period that the fence admits, and says so if that is less.
func (s *Session) narrow(asked sdk.TimeRange) (sdk.TimeRange, error) {
	period, err := s.runtime.fence.Narrow(asked, s.runtime.now)
	if err == nil && (!period.From.Equal(asked.From) || !period.To.Equal(asked.To)) {
		s.warn("The attached time range limits this result: " + scope.Describe(period) + ".")
	}
	return period, err
}

// countScope widens the scope of rows to that of counts: an attached run allows counts for its whole workflow.
func (s *Session) countScope(ctx context.Context, rows index.Scope) (index.Scope, error) {
	counts := rows
	counts.Definitions = slices.Clone(rows.Definitions)
	for _, id := range rows.Instances {
		run, err := s.openRun(ctx, id)
		if errors.Is(err, sdk.NotFound) || errors.Is(err, sdk.OutOfScope) {
			continue
		} else if err != nil {
			return counts, err
		}
		if definitionID := run.Instance().DefinitionID; !slices.Contains(counts.Definitions, definitionID) {
			counts.Definitions = append(counts.Definitions, definitionID)
		}
	}
	return counts, nil
}
