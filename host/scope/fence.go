// Package scope decides which runtime data a call may see.
package scope

import (
	"cmp"
	"slices"
	"time"

	"github.com/weaver/weaver/sdk"
)

// Fence is the runtime data that a person attached. The zero value is no fence.
// It is stored with a conversation as JSON.
type Fence struct {
	// DefinitionIDs and InstanceIDs add up. With neither, the fence spans all workflows.
	DefinitionIDs []string `json:"definitionIds,omitempty"`
	InstanceIDs   []string `json:"instanceIds,omitempty"`
	// MaybeVersionIDs are those of DefinitionIDs that may name a version, and so its workflow.
	MaybeVersionIDs []string `json:"maybeVersionIds,omitempty"`
	// Range narrows the references.
	Range sdk.TimeRange `json:"range,omitzero"`
	// LastSeconds narrows them further, to that long before each call: "24h" still
	// means the last 24 hours when a conversation goes on the next day.
	LastSeconds int64 `json:"lastSeconds,omitzero"`
}

// FenceOf returns the fence that normalized attachments draw.
func FenceOf(attachments []sdk.Attachment) Fence {
	var f Fence
	for _, a := range attachments {
		switch a.Kind {
		case sdk.AttachDefinition:
			f.DefinitionIDs, f.MaybeVersionIDs = append(f.DefinitionIDs, a.ReferenceID), append(f.MaybeVersionIDs, a.ReferenceID)
		case sdk.AttachScope:
			f.DefinitionIDs = append(f.DefinitionIDs, splitIDs(a.ReferenceID)...)
		case sdk.AttachInstance:
			f.InstanceIDs = append(f.InstanceIDs, a.ReferenceID)
		case sdk.AttachTimeRange:
			if last := int64(parseRelative(a.ReferenceID) / time.Second); last > 0 && (f.LastSeconds == 0 || last < f.LastSeconds) {
				f.LastSeconds = last
			}
		}
		f.Range = intersect(f.Range, a.TimeRange)
	}
	slices.Sort(f.DefinitionIDs)
	slices.Sort(f.InstanceIDs)
	f.DefinitionIDs, f.InstanceIDs = slices.Compact(f.DefinitionIDs), slices.Compact(f.InstanceIDs)
	return f
}

// IsZero reports whether nothing that bears on runtime data was attached.
func (f Fence) IsZero() bool { return !f.HasReferences() && isOpen(f.Range) && f.LastSeconds == 0 }

// HasReferences reports whether workflows or runs were attached.
func (f Fence) HasReferences() bool { return len(f.DefinitionIDs)+len(f.InstanceIDs) > 0 }

// Narrow returns the part of a period that the fence admits in a call made at now.
// It fails with sdk.OutOfScope if there is none.
func (f Fence) Narrow(period sdk.TimeRange, now time.Time) (sdk.TimeRange, error) {
	if isEmpty(period) {
		return period, sdk.Errorf(sdk.InvalidArgument, "The time range ends before it begins: from must not be later than to.")
	}
	admitted := f.rangeAt(now)
	if period = intersect(period, admitted); isEmpty(period) {
		return period, sdk.Errorf(sdk.OutOfScope, "That period is outside the attached time range (%s). The person can attach another TimeRange.", Describe(admitted))
	}
	return period, nil
}

// Admit fails with sdk.OutOfScope unless the run lies inside the fence: a reference covers it, and
// it was last updated or had an incident within the time range. A run that is inside may be read whole.
func (f Fence) Admit(run *sdk.Instance, now time.Time) error {
	if !f.Covers(run.DefinitionID, run.ID) {
		return sdk.Errorf(sdk.OutOfScope, "That run is outside what is attached. The person can attach it, or its workflow.")
	}
	admitted := f.rangeAt(now)
	faultedInside := slices.ContainsFunc(run.Incidents, func(i sdk.Incident) bool { return contains(admitted, i.Timestamp) })
	if !faultedInside && !contains(admitted, cmp.Or(run.UpdatedAt, run.CreatedAt)) {
		return sdk.Errorf(sdk.OutOfScope, "That run is outside the attached time range (%s). The person can attach the run without that range.", Describe(admitted))
	}
	return nil
}

// Covers reports whether the references allow a run's rows, at some time.
func (f Fence) Covers(definitionID, instanceID string) bool {
	return !f.HasReferences() || slices.Contains(f.DefinitionIDs, definitionID) || slices.Contains(f.InstanceIDs, instanceID)
}

func (f Fence) rangeAt(now time.Time) sdk.TimeRange {
	if f.LastSeconds == 0 {
		return f.Range
	}
	return intersect(f.Range, sdk.TimeRange{From: now.Add(-time.Duration(f.LastSeconds) * time.Second).UTC()})
}
