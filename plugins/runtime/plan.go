package runtime

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// plan is a version of a workflow with its activities by id. A nil plan knows no activity.
type plan struct {
	name       string
	activities map[string]*workflow.Activity
}

func newPlan(definition *sdk.Definition) *plan {
	p := &plan{name: definition.Name, activities: map[string]*workflow.Activity{}}
	for _, a := range definition.Document.Activities() {
		p.activities[a.ID] = a
	}
	return p
}

func (p *plan) activity(id string) *workflow.Activity {
	if p == nil {
		return nil
	}
	return p.activities[id]
}

func (p *plan) contains(outerID, innerID string) bool {
	for a := p.activity(innerID); a != nil && a.Parent != nil; a = a.Parent {
		if a.Parent.ID == outerID {
			return true
		}
	}
	return false
}

func (p *plan) starts(id string) bool {
	a := p.activity(id)
	return a != nil && a.CanStartWorkflow()
}

// readOwnPlan reads the version that the run used. Another version's expressions could mislead.
func (q *inquiry) readOwnPlan(ctx context.Context) {
	q.own = q.readPlan(ctx, sdk.DefinitionRef{DefinitionID: q.run.DefinitionID, Version: q.run.Version, VersionID: q.run.DefinitionVersionID})
	if q.own != nil {
		q.WorkflowName = q.own.name
	}
}

// readPlan reads a version by its id or, since files need not have one, by its number.
func (q *inquiry) readPlan(ctx context.Context, ref sdk.DefinitionRef) *plan {
	if p, read := q.plans[ref]; read {
		return p
	}
	q.plans[ref] = nil
	var definition *sdk.Definition
	err := sdk.Errorf(sdk.NotFound, "The run does not say which version it used.")
	if ref.VersionID != "" {
		definition, err = q.call.Definition(ctx, sdk.DefinitionRef{VersionID: ref.VersionID})
	}
	if errors.Is(err, sdk.NotFound) && ref.DefinitionID != "" && ref.Version > 0 {
		definition, err = q.call.Definition(ctx, sdk.DefinitionRef{DefinitionID: ref.DefinitionID, Version: ref.Version})
	}
	if err != nil {
		q.lacks("the workflow's expressions", reason(err))
		return nil
	}
	if definition.IsLatest && !definition.IsPublished {
		q.warnings = append(q.warnings, "The version that ran is a draft, so its expressions may have been edited since.")
	}
	q.plans[ref] = newPlan(definition)
	return q.plans[ref]
}

// identify completes a subject from the workflow, and returns its activity there, or nil.
// The node id lists the activity's ancestors, and so leads into workflows that are used as activities.
func (q *inquiry) identify(ctx context.Context, s *subject, nodeID string) *workflow.Activity {
	p := q.own
	ancestors := strings.Split(nodeID, ":")
	for _, id := range ancestors[:len(ancestors)-1] {
		a := p.activity(id)
		if a == nil || a.Node.Get("workflowDefinitionId").Str() == "" {
			continue
		}
		s.SubWorkflow = a.Node.Get("workflowDefinitionId").Str()
		p = q.readPlan(ctx, sdk.DefinitionRef{DefinitionID: s.SubWorkflow, Version: a.Version, VersionID: a.Node.Get("workflowDefinitionVersionId").Str()})
	}
	for _, entry := range q.journal {
		if entry.ActivityID == s.ActivityID && sameNode(entry.NodeID, nodeID) {
			s.ActivityType, s.Label = cmp.Or(entry.ActivityType, s.ActivityType), entry.ActivityName
		}
	}
	a := p.activity(s.ActivityID)
	if a == nil {
		if p != nil && s.ActivityType != workflowType {
			q.lacks("the workflow's expressions", "the version that ran no longer has the activity "+phrase(s.ActivityID)+".")
		}
		return nil
	}
	s.ActivityType, s.Label = cmp.Or(s.ActivityType, a.Type), cmp.Or(a.DisplayText(), a.Name(), s.Label)
	return a
}
