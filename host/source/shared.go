package source

import (
	"fmt"

	"github.com/weaver/weaver/sdk"
)

// Err returns the error for a read of data, or nil if it is available.
func (s Status) Err(data Data) error {
	if reason := s.Unavailable[data]; reason != "" {
		return sdk.Errorf(sdk.SourceUnavailable, "%s", reason)
	}
	return nil
}

// Signal is the channel behind [Source.Changed]. Make it with a capacity of one.
type Signal chan struct{}

// Raise wakes the reader, and never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// DefinitionNotFound is the error for a version that a source does not hold.
func DefinitionNotFound(ref sdk.DefinitionRef) error {
	what := fmt.Sprintf("workflow with the definitionId %q", ref.DefinitionID)
	switch {
	case ref.VersionID != "":
		what = fmt.Sprintf("workflow version with the id %q", ref.VersionID)
	case ref.Version != 0:
		what = fmt.Sprintf("version %d of the workflow %q", ref.Version, ref.DefinitionID)
	case ref.Published:
		what = fmt.Sprintf("published version of the workflow %q", ref.DefinitionID)
	}
	return sdk.Errorf(sdk.NotFound, "There is no %s. It may have been deleted; search the workflows to find the right one.", what)
}

// InstanceNotFound is the error for a run that a source does not hold.
func InstanceNotFound(id string) error {
	return sdk.Errorf(sdk.NotFound, "There is no workflow instance with the id %q. It may have been deleted; search the instances to find the right one.", id)
}

// CheckWritable refuses a version that Elsa does not let anyone edit, or whose edits it would discard.
func CheckWritable(d sdk.DefinitionSummary) error {
	switch {
	case d.IsReadonly || d.IsSystem:
		return sdk.Errorf(sdk.Forbidden, "The workflow %q is read-only. Create a new workflow instead.", d.DefinitionID)
	case d.ProviderName != "":
		return sdk.Errorf(sdk.Forbidden, "The workflow %q is loaded by the provider %q, which would override an edit. Change it at its origin.", d.DefinitionID, d.ProviderName)
	}
	return nil
}

// ErrNoDefinitionID refuses a save that names no workflow: if it went unanswered, no read could settle it.
var ErrNoDefinitionID = sdk.Errorf(sdk.InvalidArgument, "A workflow needs a definitionId to be saved.")
