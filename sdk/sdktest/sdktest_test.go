package sdktest_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/sdktest"
)

type input struct {
	ID string `json:"id,omitzero"`
}

// harness has one tool, shop.do, and two versions of one workflow.
func harness(t *testing.T, spec sdk.ToolSpec, handle func(context.Context, *sdk.Call) (any, error)) *sdktest.Harness {
	spec.Name, spec.Description = "shop.do", "Does."
	h := sdktest.New(t, &sdk.Plugin{Name: "shop", Tools: []sdk.Tool{
		sdk.NewTool(spec, func(ctx context.Context, call *sdk.Call, _ input) (sdk.Result[any], error) {
			item, err := handle(ctx, call)
			return sdk.Items("Done.", item), err
		}),
	}})
	h.Data.SetCatalog(`[{"typeName": "Elsa.WriteLine", "version": 1}, {"typeName": "Elsa.Flowchart", "version": 1}]`)
	h.Data.AddWorkflow(`{"definitionId": "greet", "version": 1, "isPublished": true, "name": "Old", "root": {"id": "a", "type": "Elsa.WriteLine"}}`)
	h.Data.AddWorkflow(`{"definitionId": "greet", "version": 2, "name": "New", "root": {"id": "a", "type": "Elsa.Delay"}}`)
	return h
}

func read(ctx context.Context, call *sdk.Call) (any, error) {
	definition, err := call.Definition(ctx, sdk.DefinitionRef{DefinitionID: "greet"})
	if err != nil {
		return nil, err
	}
	return definition.Name, nil
}

func propose(activityType string) func(context.Context, *sdk.Call) (any, error) {
	return func(ctx context.Context, call *sdk.Call) (any, error) {
		draft, _ := jsontree.Parse([]byte(`{"name": "Hi", "activities": [{"id": "a", "type": "` + activityType + `"}]}`))
		return call.Propose(ctx, sdk.Change{Draft: draft, Rationale: "To greet."})
	}
}

func TestACallGetsNoMoreThanAHostWouldGive(t *testing.T) {
	reads, writes := []string{sdk.ReadDefinitions}, []string{sdk.WriteDefinitions}
	for name, c := range map[string]struct {
		spec      sdk.ToolSpec
		handle    func(context.Context, *sdk.Call) (any, error)
		held      []string
		arguments any
		want      error
	}{
		"declared":           {spec: sdk.ToolSpec{Permissions: reads}, handle: read},
		"undeclared":         {handle: read, want: sdk.Forbidden},
		"not held":           {spec: sdk.ToolSpec{Permissions: reads}, held: []string{}, want: sdk.Forbidden},
		"optional, held":     {spec: sdk.ToolSpec{OptionalPermissions: reads}, handle: read, held: reads},
		"optional, not held": {spec: sdk.ToolSpec{OptionalPermissions: reads}, handle: read, held: []string{}, want: sdk.Forbidden},
		"read-only proposes": {spec: sdk.ToolSpec{Permissions: writes}, handle: propose("Elsa.WriteLine"), want: sdk.Forbidden},
		"administrative":     {spec: sdk.ToolSpec{Mutability: sdk.Administrative}, want: sdk.Forbidden},
		"wrong type":         {arguments: `{"id": 1}`, want: sdk.InvalidArgument},
		"unknown argument":   {arguments: map[string]int{"other": 1}, want: sdk.InvalidArgument},
	} {
		h := harness(t, c.spec, c.handle)
		h.Permissions = c.held
		if _, err := sdktest.Call[any](t.Context(), h, "shop.do", c.arguments); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestServicesEndWithTheCall(t *testing.T) {
	var kept *sdk.Call
	h := harness(t, sdk.ToolSpec{}, func(ctx context.Context, call *sdk.Call) (any, error) {
		kept = call
		return nil, call.Progress(ctx, "during")
	})
	sdktest.MustCall[any](h, "shop.do", nil)
	if err := kept.Progress(t.Context(), "after"); !errors.Is(err, sdk.Forbidden) || !slices.Equal(h.Data.Reports(), []string{"during"}) {
		t.Errorf("got %v, %v", err, h.Data.Reports())
	}
}

type brokenSource struct{ sdk.Host }

func (brokenSource) Definition(context.Context, sdk.DefinitionRef) (*sdk.Definition, error) {
	return nil, sdk.Errorf(sdk.SourceUnavailable, "Down.")
}

func TestOneServiceCanBeReplaced(t *testing.T) {
	h := harness(t, sdk.ToolSpec{Permissions: []string{sdk.ReadDefinitions}}, read)
	if got := sdktest.MustCall[string](h, "shop.do", nil).Items[0]; got != "New" {
		t.Errorf("the latest version is %q", got)
	}
	h.Host = brokenSource{h.Host}
	if _, err := sdktest.Call[string](t.Context(), h, "shop.do", nil); !errors.Is(err, sdk.SourceUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestProposalsAreValidatedAndRecorded(t *testing.T) {
	for activityType, want := range map[string]string{"Elsa.WriteLine": "Validated", "Elsa.Missing": "Blocked"} {
		h := harness(t, sdk.ToolSpec{Mutability: sdk.Proposal, Permissions: []string{sdk.WriteDefinitions}}, propose(activityType))
		receipt := sdktest.MustCall[sdk.Receipt](h, "shop.do", nil).Items[0]
		if recorded := h.Data.Proposals(); receipt.Status != want || len(recorded) != 1 || recorded[0].Document.Name() != "Hi" {
			t.Errorf("%s: got %+v", activityType, receipt)
		}
	}
	_, err := harness(t, sdk.ToolSpec{}, read).Data.Validate(t.Context(), sdk.Change{DefinitionID: "greet", BaselineVersionID: "greet:1"})
	if !errors.Is(err, sdk.StaleBaseline) {
		t.Errorf("an old baseline gave %v", err)
	}
}

func total[Item any](page sdk.Page[Item], err error) int {
	if err != nil {
		return -1
	}
	return page.Total
}

func TestDataAnswersQueries(t *testing.T) {
	data, ctx := harness(t, sdk.ToolSpec{}, read).Data, t.Context()
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	for i, id := range []string{"sound", "first", "second"} {
		run := sdktest.Run{Journal: []sdk.JournalEntry{{EventName: "Started"}, {EventName: "Faulted"}}, Executions: []sdk.ActivityExecution{{ActivityID: "a"}}}
		run.InstanceSummary = sdk.InstanceSummary{ID: id, DefinitionID: "greet", Version: min(i+1, 2), UpdatedAt: day(i + 1)}
		if i > 0 {
			run.Incidents = []sdk.Incident{{ID: id + ":0", Fingerprint: "timeout", Message: "It timed out.", Timestamp: day(i + 1)}}
		}
		data.Runs = append(data.Runs, run)
	}
	for name, c := range map[string][2]int{
		"published":       {total(data.Definitions(ctx, sdk.DefinitionQuery{Published: new(true), Name: "old"})), 1},
		"latest":          {total(data.Definitions(ctx, sdk.DefinitionQuery{Name: "old"})), 0},
		"usages":          {total(data.Usages(ctx, sdk.UsageQuery{ActivityType: "Elsa.WriteLine"})), 1},
		"all criteria":    {total(data.Usages(ctx, sdk.UsageQuery{ActivityType: "Elsa.WriteLine", Variable: "x"})), 0},
		"faulted runs":    {total(data.Instances(ctx, sdk.InstanceQuery{HasIncidents: new(true), TimeRange: sdk.TimeRange{To: day(2)}})), 1},
		"journal":         {total(data.Journal(ctx, sdk.JournalQuery{InstanceID: "first", EventNames: []string{"Faulted"}})), 1},
		"an unknown run":  {total(data.Journal(ctx, sdk.JournalQuery{InstanceID: "none"})), -1},
		"executions":      {total(data.Executions(ctx, sdk.ExecutionQuery{InstanceID: "first", ActivityID: "a"})), 1},
		"incidents' text": {total(data.Incidents(ctx, sdk.IncidentQuery{Query: "TIMED"})), 2},
		"trends":          {total(data.Trends(ctx, sdk.IncidentQuery{})), 1},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %d, want %d", name, c[0], c[1])
		}
	}
	got, err := data.Recurrence(ctx, "first:0")
	want := &sdk.Recurrence{Count: 2, Instances: 2, Runs: 3, FirstSeen: day(2), LastSeen: day(3), SinceVersion: 2, BeganWithVersion: true}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
