package workflow

import (
	"fmt"

	"github.com/weaver/weaver/sdk/jsontree"
)

// The limits of one Change.
const (
	MaxActivities = 5000 // that a workflow may grow to
	MaxOperations = 2000
	maxDepth      = 64   // of the JSON, beyond which Elsa cannot read it
	maxMembers    = 1000 // of any one object, since members are found by scanning
)

// Change is what an author asks for: a whole draft or operations.
type Change struct {
	// Draft is Elsa's own JSON if it has "root", and otherwise the compact form.
	Draft      *jsontree.Node   `json:"draft,omitzero"`
	Operations []*jsontree.Node `json:"operations,omitzero"`
}

// OperationError says which operation could not be applied, and why.
type OperationError struct {
	Index int // from 0
	Op    string
	Err   error
}

func (e *OperationError) Error() string {
	return fmt.Sprintf("operations[%d] (%s): %v; no operation was applied", e.Index, e.Op, e.Err)
}

func (e *OperationError) Unwrap() error { return e.Err }
