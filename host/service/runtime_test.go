package service_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/host/service"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

var readRuntime = []string{sdk.ReadInstances, sdk.ReadExecutions}

// sampleRuns serves the sample workspace, and returns all its runs.
func sampleRuns(t *testing.T) (*tenant.Tenant, []*sdk.Instance) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := sampletest.Dir(t)
	ix, err := index.Open(t.Context(), filepath.Join(t.TempDir(), index.File))
	must(err)
	tenants := &tenant.Set{Index: ix, RevisionKey: []byte("key"), Log: hclog.NewNullLogger()}
	t.Cleanup(func() { tenants.Close(); must(ix.Close()) })
	must(tenants.Configure(&config.Config{Tenants: map[string]config.Tenant{"acme": {Source: config.Source{Folder: dir}}}}))
	must(tenants.WaitReady(t.Context()))
	acme := tenants.All()[0]

	paths, err := filepath.Glob(filepath.Join(dir, "instances", "*.json"))
	must(err)
	runs := make([]*sdk.Instance, len(paths))
	for i, path := range paths {
		runs[i], err = acme.View.Instance(t.Context(), strings.TrimSuffix(filepath.Base(path), ".json"))
		must(err)
	}
	return acme, runs
}

func sessionOf(acme *tenant.Tenant, permissions ...string) *service.Session {
	return &service.Session{Tenant: acme, Caller: &auth.Caller{Permissions: permissions}, Declared: readRuntime, Limits: sdk.Limits{MaxItems: 100}}
}

// grant restates the scope rules on plain lists, without the code under test.
type grant struct {
	runs                        []*sdk.Instance
	credential                  []string // nil: all workflows
	attachedFlows, attachedRuns []string
	periods                     []sdk.TimeRange
}

func within(at time.Time, periods ...sdk.TimeRange) bool {
	return !slices.ContainsFunc(periods, func(p sdk.TimeRange) bool { return at.Before(p.From) || !p.To.IsZero() && at.After(p.To) })
}

func (g grant) known(run *sdk.Instance) bool {
	return g.credential == nil || slices.Contains(g.credential, run.DefinitionID)
}

func (g grant) hasRows(run *sdk.Instance) bool {
	referenced := slices.Contains(g.attachedFlows, run.DefinitionID) || slices.Contains(g.attachedRuns, run.ID)
	return g.known(run) && (referenced || len(g.attachedFlows)+len(g.attachedRuns) == 0)
}

func (g grant) readable(run *sdk.Instance) bool {
	return g.hasRows(run) && (within(run.UpdatedAt, g.periods...) ||
		slices.ContainsFunc(run.Incidents, func(i sdk.Incident) bool { return within(i.Timestamp, g.periods...) }))
}

func (g grant) hasCounts(run *sdk.Instance) bool {
	return g.hasRows(run) || slices.ContainsFunc(g.runs, func(other *sdk.Instance) bool {
		return other.DefinitionID == run.DefinitionID && slices.Contains(g.attachedRuns, other.ID) && g.readable(other)
	})
}

// selected returns the ids of the runs and the incidents that are allowed and that match a query.
func (g grant) selected(allowed func(*sdk.Instance) bool, q sdk.IncidentQuery) (runIDs []string, incidents []sdk.Incident) {
	periods := append([]sdk.TimeRange{q.TimeRange}, g.periods...)
	for _, run := range g.runs {
		if !allowed(run) || q.DefinitionID != "" && q.DefinitionID != run.DefinitionID {
			continue
		}
		if within(run.UpdatedAt, periods...) {
			runIDs = append(runIDs, run.ID)
		}
		for _, i := range run.Incidents {
			if within(i.Timestamp, periods...) && (q.InstanceID == "" || q.InstanceID == run.ID) && (q.Fingerprint == "" || q.Fingerprint == i.Fingerprint) {
				incidents = append(incidents, i)
			}
		}
	}
	return runIDs, incidents
}

// dice draws credentials, attachments and arguments.
type dice struct {
	*rand.Rand
	runs []*sdk.Instance
}

func (d dice) run() *sdk.Instance { return d.runs[d.IntN(len(d.runs))] }

// period often ends exactly at a run's time.
func (d dice) period() sdk.TimeRange {
	times := []time.Time{d.run().UpdatedAt, d.run().UpdatedAt.Add(time.Duration(d.IntN(3)) * time.Hour)}
	slices.SortFunc(times, time.Time.Compare)
	return []sdk.TimeRange{{From: times[0], To: times[1]}, {From: times[0]}, {To: times[1]}}[d.IntN(3)]
}

func (d dice) grant() (g grant, attachments []sdk.Attachment) {
	g.runs = d.runs
	if d.IntN(4) == 0 {
		g.credential = []string{d.run().DefinitionID, d.run().DefinitionID}[:d.IntN(3)]
	}
	for range d.IntN(4) {
		switch run := d.run(); d.IntN(5) {
		case 0:
			g.attachedFlows = append(g.attachedFlows, run.DefinitionID, "no-such-workflow")
			attachments = append(attachments, sdk.Attachment{Kind: sdk.AttachScope, ReferenceID: run.DefinitionID + ", no-such-workflow"})
		case 1:
			g.attachedFlows = append(g.attachedFlows, run.DefinitionID)
			attachments = append(attachments, sdk.Attachment{Kind: sdk.AttachDefinition, ReferenceID: run.DefinitionVersionID})
		case 2:
			g.periods = append(g.periods, d.period())
			attachments = append(attachments, sdk.Attachment{Kind: sdk.AttachTimeRange, TimeRange: g.periods[len(g.periods)-1]})
		default:
			g.attachedRuns = append(g.attachedRuns, run.ID)
			attachments = append(attachments, sdk.Attachment{Kind: sdk.AttachInstance, ReferenceID: run.ID})
		}
	}
	return g, attachments
}

func (d dice) query() (q sdk.IncidentQuery) {
	if d.IntN(3) == 0 {
		q.DefinitionID = d.run().DefinitionID
	}
	if d.IntN(5) == 0 {
		q.InstanceID = d.run().ID
	}
	if d.IntN(3) == 0 {
		q.TimeRange = d.period()
	}
	if incidents := d.run().Incidents; d.IntN(3) == 0 && len(incidents) > 0 {
		q.Fingerprint = incidents[0].Fingerprint
	}
	return q
}

func sameIDs[Item any](items []Item, idOf func(Item) string, want []string) bool {
	got := make([]string, len(items))
	for i, item := range items {
		got[i] = idOf(item)
	}
	return slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func TestNoArgumentWidensTheFence(t *testing.T) {
	acme, runs := sampleRuns(t)
	d := dice{rand.New(rand.NewPCG(5, 7)), runs}
	answers := map[string]int{}
	for round := range 600 {
		g, attachments := d.grant()
		normal, err := scope.Normalize(attachments, time.Now())
		if err != nil {
			continue // The periods do not overlap.
		}
		s := sessionOf(acme, "*")
		s.Caller.DefinitionIDs, s.Fence = g.credential, scope.FenceOf(normal)
		c := scopeCheck{t, s, g, answers}
		q := d.query()
		c.searches(q)
		c.trends(q)
		c.reads(d.run())
		if len(g.attachedRuns) > 0 {
			c.reads(runs[slices.IndexFunc(runs, func(run *sdk.Instance) bool { return run.ID == g.attachedRuns[0] })])
		}
		if t.Failed() {
			t.Fatalf("round %d: credential %q, attachments %+v, query %+v", round, g.credential, attachments, q)
		}
	}
	for _, name := range []string{"Instances", "Incidents", "Trends", "Recurrence"} {
		if answers[name] < 100 {
			t.Errorf("%s answered only %d times, which shows too little", name, answers[name])
		}
	}
}

// scopeCheck compares one session's answers with what a grant allows.
type scopeCheck struct {
	t *testing.T
	s *service.Session
	grant
	answers map[string]int
}

func (c scopeCheck) answered(name string, err error) bool {
	if err == nil {
		c.answers[name]++
	} else if !errors.Is(err, sdk.OutOfScope) && !errors.Is(err, sdk.NotFound) {
		c.t.Errorf("%s: %v", name, err)
	}
	return err == nil
}

func (c scopeCheck) searches(q sdk.IncidentQuery) {
	runIDs, incidents := c.selected(c.hasRows, q)
	found, err := c.s.Instances(c.t.Context(), sdk.InstanceQuery{DefinitionID: q.DefinitionID, TimeRange: q.TimeRange})
	if c.answered("Instances", err); found.Total != len(runIDs) || !sameIDs(found.Items, func(r sdk.InstanceSummary) string { return r.ID }, runIDs) {
		c.t.Errorf("Instances: got %+v, %v; want %q", found, err, runIDs)
	}
	var incidentIDs []string
	for _, incident := range incidents {
		incidentIDs = append(incidentIDs, incident.ID)
	}
	faults, err := c.s.Incidents(c.t.Context(), q)
	if c.answered("Incidents", err); faults.Total != len(incidents) || !sameIDs(faults.Items, func(i sdk.Incident) string { return i.ID }, incidentIDs) {
		c.t.Errorf("Incidents: got %+v, %v; want %q", faults, err, incidentIDs)
	}
}

func (c scopeCheck) trends(q sdk.IncidentQuery) {
	page, err := c.s.Trends(c.t.Context(), q)
	if !c.answered("Trends", err) {
		return
	}
	_, uncounted := c.selected(c.hasCounts, q)
	for _, trend := range page.Items {
		q.Fingerprint = trend.Fingerprint
		_, counted := c.selected(c.hasCounts, q)
		_, visible := c.selected(c.hasRows, q)
		// In the sample, each fault belongs to one workflow.
		runIDs, _ := c.selected(c.hasCounts, sdk.IncidentQuery{DefinitionID: trend.Workflows[0].DefinitionID, TimeRange: q.TimeRange})
		if trend.Count != len(counted) || trend.Runs != len(runIDs) {
			c.t.Errorf("Trends: got %+v, want %d incidents in %d runs", trend, len(counted), len(runIDs))
		}
		if !slices.ContainsFunc(append(visible, sdk.Incident{}), func(i sdk.Incident) bool {
			return i.ID == trend.LatestIncidentID && i.WorkflowInstanceID == trend.LatestInstanceID && i.ExceptionMessage == trend.Message
		}) {
			c.t.Errorf("Trends shows a row that is not allowed: %+v", trend)
		}
		uncounted = slices.DeleteFunc(uncounted, func(i sdk.Incident) bool { return i.Fingerprint == trend.Fingerprint })
	}
	if len(uncounted) > 0 || page.Total != len(page.Items) {
		c.t.Errorf("Trends: a total of %d for %d items, and without %+v", page.Total, len(page.Items), uncounted)
	}
}

func (c scopeCheck) reads(run *sdk.Instance) {
	ctx, errs := c.t.Context(), map[string]error{}
	_, errs["Instance"] = c.s.Instance(ctx, run.ID)
	_, errs["Journal"] = c.s.Journal(ctx, sdk.JournalQuery{InstanceID: run.ID, Paging: sdk.Paging{Take: 1}})
	_, errs["Executions"] = c.s.Executions(ctx, sdk.ExecutionQuery{InstanceID: run.ID, ActivityID: "charge-card"})
	for _, incident := range run.Incidents {
		_, errs["Incident"] = c.s.Incident(ctx, incident.ID)
		got, err := c.s.Recurrence(ctx, incident.ID)
		runIDs, counted := c.selected(c.hasCounts, sdk.IncidentQuery{DefinitionID: run.DefinitionID, Fingerprint: incident.Fingerprint})
		if errs["Recurrence"] = err; c.answered("Recurrence", err) && (got.Count != len(counted) || got.Runs != len(runIDs)) {
			c.t.Errorf("Recurrence: got %+v, want %d incidents in %d runs", got, len(counted), len(runIDs))
		}
	}
	var want error
	if !c.known(run) {
		want = sdk.NotFound
	} else if !c.readable(run) {
		want = sdk.OutOfScope
	}
	for name, err := range errs {
		if !errors.Is(err, want) {
			c.t.Errorf("%s of %s: got %v, want %v", name, run.ID, err, want)
		}
	}
}

func TestRuntimeCallsNeedAScopeAndPermissions(t *testing.T) {
	acme, _ := sampleRuns(t)
	since := func(days int) sdk.TimeRange {
		return sdk.TimeRange{From: time.Now().Add(time.Duration(-days) * 24 * time.Hour)}
	}
	analyst := []string{sdk.ReadInstances, auth.AnalyzeRuntime}
	for name, c := range map[string]struct {
		permissions []string
		chat        bool
		fence       scope.Fence
		query       sdk.IncidentQuery
		want        error
	}{
		"nothing named":            {permissions: readRuntime, query: sdk.IncidentQuery{Query: "email", ActivityID: "charge-card"}, want: sdk.OutOfScope},
		"analyst":                  {permissions: analyst},
		"workflow":                 {permissions: readRuntime, query: sdk.IncidentQuery{DefinitionID: "stock-sync"}},
		"run":                      {permissions: readRuntime, query: sdk.IncidentQuery{InstanceID: "sync-306"}},
		"seven days":               {permissions: readRuntime, query: sdk.IncidentQuery{TimeRange: since(7)}},
		"eight days":               {permissions: readRuntime, query: sdk.IncidentQuery{TimeRange: since(8)}, want: sdk.OutOfScope},
		"a month attached":         {permissions: readRuntime, fence: scope.Fence{Range: since(30)}, want: sdk.OutOfScope},
		"a day attached":           {permissions: readRuntime, fence: scope.Fence{Range: since(1)}, query: sdk.IncidentQuery{TimeRange: since(30)}},
		"backwards":                {permissions: analyst, query: sdk.IncidentQuery{TimeRange: sdk.TimeRange{From: time.Now(), To: since(1).From}}, want: sdk.InvalidArgument},
		"chat without attachment":  {permissions: analyst, chat: true, query: sdk.IncidentQuery{DefinitionID: "stock-sync"}, want: sdk.OutOfScope},
		"chat with attachment":     {permissions: readRuntime, chat: true, fence: scope.Fence{DefinitionIDs: []string{"stock-sync"}}},
		"analyst who may not read": {permissions: []string{auth.AnalyzeRuntime}, want: sdk.Forbidden},
	} {
		s := sessionOf(acme, c.permissions...)
		s.Chat, s.Fence = c.chat, c.fence
		if page, err := s.Trends(t.Context(), c.query); !errors.Is(err, c.want) || (err == nil) != (page.Total > 0) {
			t.Errorf("%s: got %d trends and %v, want %v", name, page.Total, err, c.want)
		}
	}
}

func TestActivityStateNeedsItsPermissionHeldAndDeclared(t *testing.T) {
	acme, _ := sampleRuns(t)
	undeclared := sessionOf(acme, "*")
	undeclared.Declared = []string{sdk.ReadInstances}
	for s, allowed := range map[*service.Session]bool{sessionOf(acme, sdk.ReadInstances): false, undeclared: false, sessionOf(acme, readRuntime...): true} {
		run, err := s.Instance(t.Context(), "order-1051")
		if err != nil {
			t.Fatal(err)
		}
		hasState := slices.ContainsFunc(run.Activities, func(a sdk.ActivityContext) bool { return a.ActivityState != nil })
		_, err = s.Executions(t.Context(), sdk.ExecutionQuery{InstanceID: run.ID, ActivityID: "charge-card"})
		if hasState != allowed || errors.Is(err, sdk.Forbidden) == allowed {
			t.Errorf("holding %q with %q declared: state %v, executions %v", s.Caller.Permissions, s.Declared, hasState, err)
		}
	}
}
