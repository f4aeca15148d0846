// Package scope decides which runtime data a call may see.
package scope

import (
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
			f.DefinitionIDs = append(f.DefinitionIDs, a.ReferenceID)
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
func (f Fence) IsZero() bool { return !f.hasReferences() && isOpen(f.Range) && f.LastSeconds == 0 }

func (f Fence) hasReferences() bool { return len(f.DefinitionIDs)+len(f.InstanceIDs) > 0 }

// RangeAt returns the times that the fence admits in a call made at now.
func (f Fence) RangeAt(now time.Time) sdk.TimeRange {
	if f.LastSeconds == 0 {
		return f.Range
	}
	return intersect(f.Range, sdk.TimeRange{From: now.Add(-time.Duration(f.LastSeconds) * time.Second).UTC()})
}

func intersect(a, b sdk.TimeRange) sdk.TimeRange {
	if b.From.After(a.From) {
		a.From = b.From
	}
	if a.To.IsZero() || !b.To.IsZero() && b.To.Before(a.To) {
		a.To = b.To
	}
	return a
}

func isOpen(r sdk.TimeRange) bool { return r.From.IsZero() && r.To.IsZero() }

func isEmpty(r sdk.TimeRange) bool { return !r.To.IsZero() && r.To.Before(r.From) }
