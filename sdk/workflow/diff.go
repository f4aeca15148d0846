package workflow

import "github.com/weaver/weaver/sdk/jsontree"

// Diff is what differs between two workflows, layout aside. Values are in the compact form.
type Diff struct {
	AddedActivityIDs   []string `json:"addedActivityIds"`
	RemovedActivityIDs []string `json:"removedActivityIds"`
	ChangedActivityIDs []string `json:"changedActivityIds"`
	// Activities details the three lists above.
	Activities         []ActivityChange `json:"activities"`
	AddedConnections   []Connection     `json:"addedConnections"`
	RemovedConnections []Connection     `json:"removedConnections"`
	Variables          []ValueChange    `json:"variables,omitzero"`
	Inputs             []ValueChange    `json:"inputs,omitzero"`
	Outputs            []ValueChange    `json:"outputs,omitzero"`
	Options            []ValueChange    `json:"options,omitzero"`
	// Properties covers the name, description, outcomes, tool version and custom properties.
	Properties []ValueChange `json:"properties,omitzero"`
}

// IsEmpty reports whether nothing differs.
func (d *Diff) IsEmpty() bool {
	return len(d.Activities)+len(d.AddedConnections)+len(d.RemovedConnections)+len(d.Variables)+len(d.Inputs)+len(d.Outputs)+len(d.Options)+len(d.Properties) == 0
}

// The values of ActivityChange.Change.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// ActivityChange is what differs in one activity, its children aside.
type ActivityChange struct {
	ID      string        `json:"id"`
	Type    string        `json:"type"`
	Change  string        `json:"change"`
	Inputs  []ValueChange `json:"inputs,omitzero"`
	Outputs []ValueChange `json:"outputs,omitzero"`
	// Properties covers all else, such as the id, type, name, parent and canStartWorkflow.
	Properties []ValueChange `json:"properties,omitzero"`
}

// ValueChange is one named value. Before is nil if it was added, After if it was removed.
type ValueChange struct {
	Name   string         `json:"name"`
	Before *jsontree.Node `json:"before,omitzero"`
	After  *jsontree.Node `json:"after,omitzero"`
}
