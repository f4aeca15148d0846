// Package service is the host services that a plugin gets for one call.
package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

// Observer hears of a call while it runs. Any of its functions may be nil. Their text is redacted.
type Observer struct {
	// Started sums up the arguments. It is called once for every call, even one that is then refused.
	Started  func(summary string)
	Progress func(message string)
	Proposed func(*sdk.Receipt)
	// Recorded gives the arguments as they may be stored, and whether that took more than redacting them.
	Recorded func(arguments []byte, withheld bool)
}

// Session is the sdk.Host of one call. One goroutine uses it.
type Session struct {
	Caller *auth.Caller
	Tenant *tenant.Tenant
	// Declared are the permissions that the tool declared and an admin approved.
	Declared []string
	// Proposals is nil unless the tool may propose.
	Proposals *proposal.Service
	// Typed is told, for each change that the host checks, what in it may be secret.
	Typed func(secrets []string)
	Fence scope.Fence
	// Chat says that a model made the call, in the conversation ConversationID.
	Chat           bool
	ConversationID string
	CallID         string
	Limits         sdk.Limits
	Observer       Observer

	// Warnings and SyncedAt are what the host has to say of the data that the call read.
	Warnings []string
	SyncedAt time.Time

	catalog                    *view.Catalog
	progressReports, proposals int
	runtime                    *runtimeState
}

var _ sdk.Host = (*Session)(nil)

// can reports whether the tool declared a permission and the caller holds it.
func (s *Session) can(permission string) bool {
	return slices.Contains(s.Declared, permission) && s.Caller.Can(permission)
}

// require is can with a reason.
func (s *Session) require(permissions ...string) error {
	for _, permission := range permissions {
		if !slices.Contains(s.Declared, permission) {
			return sdk.Errorf(sdk.Forbidden, "The plugin did not declare the permission %s for this tool, so it cannot use that service.", permission)
		}
	}
	return s.Caller.Require(permissions...)
}

// paging fills in the page size.
func (s *Session) paging(p sdk.Paging) sdk.Paging {
	if p.Take == 0 {
		p.Take = s.Limits.MaxItems
	}
	p.Take = min(p.Take, sdk.MaxTake)
	return p
}

const maxProblems = 10

// useIndex comes before each query of the index. It refuses data that the source cannot vouch for now,
// and notes how fresh the rest is and which files are missing from it, of which it names at most `named`.
func (s *Session) useIndex(ctx context.Context, data source.Data, named int) error {
	status := s.Tenant.Source.Status()
	if err := status.Err(data); err != nil {
		return err
	}
	if err := s.Tenant.WaitIndexed(ctx); err != nil {
		return err
	}
	if !status.Local {
		s.noteFreshness(data)
	}
	// A file's name may tell of a workflow or a run that the caller may not know of.
	if problems := status.Problems[data]; !s.Caller.Limited() && (data != source.Instances || s.Fence.IsZero()) {
		for _, problem := range problems[:min(len(problems), named)] {
			s.warn(problem)
		}
		if len(problems) > named {
			s.warn(fmt.Sprintf("Files with problems: %d in all. /ai/capabilities lists them.", len(problems)))
		}
	}
	return nil
}

func (s *Session) noteFreshness(data source.Data) {
	freshness := s.Tenant.Index.Freshness()
	progress := freshness.Definitions
	if data == source.Instances {
		if progress = freshness.Instances; freshness.History > 0 {
			s.warn(fmt.Sprintf("Searches and counts cover the runs that were updated in the last %g hours.", freshness.History.Hours()))
		}
	}
	s.SyncedAt = progress.SyncedAt
	if progress.FirstSync {
		s.warn("The first sync with Elsa is still running, so results and counts may be incomplete.")
	} else if progress.Failing {
		s.warn("The last sync with Elsa failed, so changes after syncedAt may be missing.")
	}
	if progress.Incomplete {
		s.warn(fmt.Sprintf("Elsa failed to give some %s, so results and counts may be incomplete. Reading one by its id gives the cause.", data))
	}
}

func (s *Session) warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

const (
	maxProgressReports = 100
	maxProgressBytes   = 500
)

// Progress implements sdk.Host. It drops reports past the first hundred, which bounds a conversation's log.
func (s *Session) Progress(_ context.Context, message string) error {
	if s.progressReports++; s.Observer.Progress != nil && s.progressReports <= maxProgressReports {
		s.Observer.Progress(sdk.Clip(s.Tenant.Redactor().Text(message), maxProgressBytes))
	}
	return nil
}
