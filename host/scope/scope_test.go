package scope_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/host/scope"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const day = 24 * time.Hour

var now = time.Date(2026, time.May, 20, 12, 0, 0, 0, time.UTC)

func between(from, to time.Duration) sdk.TimeRange {
	return sdk.TimeRange{From: now.Add(from), To: now.Add(to)}
}

func fenceOf(t *testing.T, attachments ...sdk.Attachment) scope.Fence {
	t.Helper()
	normal, err := scope.Normalize(attachments, now)
	if err != nil {
		t.Fatal(err)
	}
	again, err := scope.Normalize(normal, now)
	if diff := cmp.Diff(normal, again); err != nil || diff != "" {
		t.Errorf("normalizing twice: %v\n%s", err, diff)
	}
	return scope.FenceOf(normal)
}

func TestReferencesAddUpAndRangesNarrow(t *testing.T) {
	got := fenceOf(t,
		sdk.Attachment{Kind: "diagnosticsscope", ReferenceID: " b, a,,b ", TimeRange: between(-5*day, -day)},
		sdk.Attachment{Kind: "WORKFLOWDEFINITION", ReferenceID: "c"},
		sdk.Attachment{Kind: " workflowInstance", ReferenceID: "run"},
		sdk.Attachment{Kind: "TimeRange", TimeRange: between(-3*day, 0)},
	)
	want := scope.Fence{DefinitionIDs: []string{"a", "b", "c"}, MaybeVersionIDs: []string{"c"}, InstanceIDs: []string{"run"}, Range: between(-3*day, -day)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOtherKindsDrawNoFence(t *testing.T) {
	if f := fenceOf(t, sdk.Attachment{Kind: "Ticket"}, sdk.Attachment{Kind: sdk.AttachActivities, ReferenceID: "activities:http"}); !f.IsZero() {
		t.Errorf("got the fence %+v", f)
	}
}

func TestRelativeRangeMovesWithTheClock(t *testing.T) {
	for reference, length := range map[string]time.Duration{"30m": 30 * time.Minute, "24h": day, "7D": 7 * day, "2w": 14 * day, "last 3 days": 3 * day} {
		stored, err := jsontree.Encode(fenceOf(t, sdk.Attachment{Kind: sdk.AttachTimeRange, ReferenceID: reference}))
		var fence scope.Fence
		if err := errors.Join(err, jsontree.Decode(stored, &fence)); err != nil {
			t.Fatal(err)
		}
		for _, at := range []time.Time{now, now.Add(20 * day)} {
			got, err := fence.Narrow(sdk.TimeRange{}, at)
			if err != nil || !got.From.Equal(at.Add(-length)) || !got.To.IsZero() {
				t.Errorf("%s at %v: got %+v, %v", reference, at, got, err)
			}
			if short := scope.IsShort(got, at); short != (length <= 7*day) {
				t.Errorf("%s at %v: short is %v", reference, at, short)
			}
		}
	}
}

func TestBadAttachmentsAreRefused(t *testing.T) {
	for name, attachments := range map[string][]sdk.Attachment{
		"no kind":         {{ReferenceID: "x"}},
		"no instance":     {{Kind: sdk.AttachInstance, ReferenceID: " "}},
		"no definition":   {{Kind: sdk.AttachDefinition}},
		"no activities":   {{Kind: sdk.AttachActivities}},
		"only commas":     {{Kind: sdk.AttachScope, ReferenceID: ", ,"}},
		"no range":        {{Kind: sdk.AttachTimeRange}},
		"words":           {{Kind: sdk.AttachTimeRange, ReferenceID: "lately"}},
		"zero length":     {{Kind: sdk.AttachTimeRange, ReferenceID: "0h"}},
		"negative":        {{Kind: sdk.AttachTimeRange, ReferenceID: "-1d"}},
		"overflow":        {{Kind: sdk.AttachTimeRange, ReferenceID: "99999999999d"}},
		"backwards":       {{Kind: sdk.AttachTimeRange, TimeRange: between(0, -day)}},
		"without overlap": {{Kind: sdk.AttachTimeRange, ReferenceID: "1h"}, {Kind: sdk.AttachTimeRange, TimeRange: between(-3*day, -2*day)}},
	} {
		if _, err := scope.Normalize(attachments, now); !errors.Is(err, sdk.InvalidArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestIsShort(t *testing.T) {
	for _, c := range []struct {
		period sdk.TimeRange
		want   bool
	}{
		{between(-7*day, 0), true},
		{between(-7*day-time.Second, 0), false},
		{between(-107*day, -100*day), true},
		{sdk.TimeRange{From: now.Add(-7*day - time.Second)}, true},
		{sdk.TimeRange{From: now.Add(-7*day - time.Hour)}, false},
		{sdk.TimeRange{To: now}, false},
		{sdk.TimeRange{}, false},
	} {
		if got := scope.IsShort(c.period, now); got != c.want {
			t.Errorf("%+v: got %v", c.period, got)
		}
	}
}

func TestRunThatFaultedInsideTheRangeIsAdmitted(t *testing.T) {
	fence := scope.Fence{Range: between(-3*day, -2*day)}
	run := &sdk.Instance{InstanceSummary: sdk.InstanceSummary{ID: "run", UpdatedAt: now}}
	if err := fence.Admit(run, now); !errors.Is(err, sdk.OutOfScope) {
		t.Errorf("without an incident: got %v", err)
	}
	run.Incidents = []sdk.Incident{{Timestamp: now.Add(-2 * day)}}
	if err := fence.Admit(run, now); err != nil {
		t.Errorf("with an incident: got %v", err)
	}
}
