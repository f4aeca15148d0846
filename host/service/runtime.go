package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

// Instances implements sdk.Host.
func (s *Session) Instances(ctx context.Context, query sdk.InstanceQuery) (page sdk.Page[sdk.InstanceSummary], err error) {
	allowed, err := s.searchRuns(ctx, query.DefinitionID, "", query.TimeRange)
	if err != nil {
		return page, err
	}
	query.Paging = s.paging(query.Paging)
	page, err = s.Tenant.Index.Instances(ctx, allowed, query)
	s.noteMistakenID(ctx, query.DefinitionID, page.Total)
	return page, err
}

// Instance implements sdk.Host.
func (s *Session) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	run, err := s.openRun(ctx, id)
	if err != nil {
		return nil, err
	}
	instance := *run.Instance()
	if !s.can(sdk.ReadExecutions) {
		instance.Activities = slices.Clone(instance.Activities)
		for i := range instance.Activities {
			instance.Activities[i].ActivityState = nil
		}
	}
	return &instance, nil
}

// Journal implements sdk.Host.
func (s *Session) Journal(ctx context.Context, query sdk.JournalQuery) (page sdk.Page[sdk.JournalEntry], err error) {
	run, err := s.openRun(ctx, query.InstanceID)
	if err != nil {
		return page, err
	}
	start, err := query.Start()
	if err != nil {
		return page, err
	}
	if page.Items, page.Total, err = run.Journal(ctx, query, start.Skip, s.paging(query.Paging).Take); err != nil {
		return page, err
	}
	if next := start.Skip + len(page.Items); len(page.Items) > 0 && next < page.Total {
		page.Cursor = sdk.Position{Skip: next}.Cursor()
	}
	return page, nil
}

// Executions implements sdk.Host.
func (s *Session) Executions(ctx context.Context, query sdk.ExecutionQuery) (page sdk.Page[sdk.ActivityExecution], err error) {
	if err := s.require(sdk.ReadExecutions); err != nil {
		return page, err
	}
	if query.ActivityID == "" {
		return page, sdk.Errorf(sdk.InvalidArgument, "Give the id of an activity as activityId.")
	}
	run, err := s.openRun(ctx, query.InstanceID)
	if err != nil {
		return page, err
	}
	executions, err := run.Executions(query.ActivityID)
	if err != nil {
		return page, err
	}
	if !query.StartedBy.IsZero() {
		executions = slices.DeleteFunc(executions, func(e sdk.ActivityExecution) bool { return e.StartedAt.After(query.StartedBy) })
	}
	return sdk.PageOf(executions, s.paging(query.Paging), sdk.MaxTake)
}

// Incidents implements sdk.Host.
func (s *Session) Incidents(ctx context.Context, query sdk.IncidentQuery) (page sdk.Page[sdk.Incident], err error) {
	allowed, err := s.searchRuns(ctx, query.DefinitionID, query.InstanceID, query.TimeRange)
	if err != nil {
		return page, err
	}
	query.Paging = s.paging(query.Paging)
	page, err = s.Tenant.Index.Incidents(ctx, allowed, query)
	s.noteMistakenID(ctx, query.DefinitionID, page.Total)
	return page, err
}

// Incident implements sdk.Host.
func (s *Session) Incident(ctx context.Context, id string) (*sdk.Incident, error) {
	if err := s.require(sdk.ReadInstances); err != nil {
		return nil, err
	}
	notFound := sdk.Errorf(sdk.NotFound, "There is no such incident. It may have been handled or deleted; incidents.search lists the current ones.")
	instanceID, ok := view.InstanceOf(id)
	if !ok {
		return nil, notFound
	}
	run, err := s.openRun(ctx, instanceID)
	if errors.Is(err, sdk.NotFound) {
		return nil, notFound
	} else if err != nil {
		return nil, err
	}
	for _, incident := range run.Instance().Incidents {
		if incident.ID == id {
			return &incident, nil
		}
	}
	return nil, notFound
}

// Trends implements sdk.Host.
func (s *Session) Trends(ctx context.Context, query sdk.IncidentQuery) (page sdk.Page[sdk.Trend], err error) {
	if err := s.require(sdk.ReadInstances); err != nil {
		return page, err
	}
	if s.Chat && s.Fence.IsZero() {
		return page, sdk.Errorf(sdk.OutOfScope, "The person has attached nothing, and in chat only an attachment says what trends may count. "+
			"Ask them to attach a DiagnosticsScope (workflow ids), a TimeRange such as 24h or 7d, a workflow or a run.")
	}
	rows, err := s.searchRuns(ctx, query.DefinitionID, query.InstanceID, query.TimeRange)
	if err != nil {
		return page, err
	}
	counts, err := s.countScope(ctx, rows)
	if err != nil {
		return page, err
	}
	query.Paging = s.paging(query.Paging)
	page, err = s.Tenant.Index.Trends(ctx, counts, query)
	if s.noteMistakenID(ctx, query.DefinitionID, page.Total); err != nil || len(counts.Definitions) == len(rows.Definitions) {
		return page, err
	}

	// A trend's message and ids are those of one incident, so they must come from one that the caller may see.
	for i := range page.Items {
		trend := &page.Items[i]
		query.Fingerprint, query.Paging = trend.Fingerprint, sdk.Paging{Take: 1}
		visible, err := s.Tenant.Index.Incidents(ctx, rows, query)
		if err != nil {
			return sdk.Page[sdk.Trend]{}, err
		}
		var latest sdk.Incident
		if len(visible.Items) > 0 {
			latest = visible.Items[0]
		}
		trend.Message, trend.LatestIncidentID, trend.LatestInstanceID = cmp.Or(latest.ExceptionMessage, latest.Message), latest.ID, latest.WorkflowInstanceID
	}
	s.warn("Counts cover all runs of an attached run's workflow, but messages and ids come only from what is attached. The person can attach the workflow to see the rest.")
	return page, nil
}

// Recurrence implements sdk.Host.
func (s *Session) Recurrence(ctx context.Context, incidentID string) (*sdk.Recurrence, error) {
	incident, err := s.Incident(ctx, incidentID)
	if err != nil {
		return nil, err
	}
	period, err := s.narrow(sdk.TimeRange{})
	if err != nil {
		return nil, err
	}
	// A list of other runs' files would crowd out the diagnosis of this one.
	if err := s.useIndex(ctx, source.Instances, 0); err != nil {
		return nil, err
	}
	// The run is inside the fence, which therefore allows counts for its workflow.
	return s.Tenant.Index.Recurrence(ctx, index.Scope{Allowed: []string{incident.DefinitionID}, From: period.From, To: period.To}, *incident)
}
