package pull

import (
	"strings"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// fileName gives each id a name of its own, also on a file system that ignores case.
func fileName(id string) string {
	name := folder.FileName(id)
	if name != id || strings.ToLower(name) != name {
		name += "-" + hash([]byte(id))[:8]
	}
	return name
}

// definitionFile adds to a model what Elsa tells only elsewhere.
func definitionFile(d *source.Definition) *jsontree.Node {
	file := d.Document.Tree.Clone().Set("materializerName", jsontree.NewString(d.MaterializerName))
	if d.ProviderName != "" {
		file.Set("providerName", jsontree.NewString(d.ProviderName))
	}
	if len(d.Labels) > 0 {
		labels := jsontree.NewArray()
		for _, label := range d.Labels {
			labels.Items = append(labels.Items, jsontree.NewString(label))
		}
		file.Set("labels", labels)
	}
	return file
}

// instanceFile is Elsa's reply for one instance, as far as Weaver reads it, with the run's history.
type instanceFile struct {
	sdk.InstanceSummary
	ParentWorkflowInstanceID string                  `json:"parentWorkflowInstanceId,omitzero"`
	WorkflowState            workflowState           `json:"workflowState"`
	Variables                []variable              `json:"variables"`
	Journal                  []sdk.JournalEntry      `json:"journal"`
	ActivityExecutions       []sdk.ActivityExecution `json:"activityExecutions"`
}

type workflowState struct {
	Incidents  []incident        `json:"incidents"`
	Bookmarks  []sdk.Bookmark    `json:"bookmarks"`
	Contexts   []activityContext `json:"activityExecutionContexts"`
	Input      *jsontree.Node    `json:"input,omitzero"`
	Output     *jsontree.Node    `json:"output,omitzero"`
	Properties *jsontree.Node    `json:"properties,omitzero"`
}

type variable struct {
	Name  string         `json:"name"`
	Value *jsontree.Node `json:"value"`
}

type incident struct {
	ActivityID     string         `json:"activityId"`
	ActivityNodeID string         `json:"activityNodeId,omitzero"`
	ActivityType   string         `json:"activityType"`
	Message        string         `json:"message"`
	Timestamp      time.Time      `json:"timestamp,omitzero"`
	Exception      *sdk.Exception `json:"exception,omitzero"`
}

type activityContext struct {
	ID            string         `json:"id"`
	ParentID      string         `json:"parentContextId,omitzero"`
	NodeID        string         `json:"scheduledActivityNodeId"`
	Status        string         `json:"status,omitzero"`
	StartedAt     time.Time      `json:"startedAt,omitzero"`
	ActivityState *jsontree.Node `json:"activityState,omitzero"`
}

func newInstanceFile(r run) instanceFile {
	in := r.instance
	state := workflowState{Bookmarks: in.Bookmarks, Input: in.Input, Output: in.Output, Properties: in.Properties}
	for _, i := range in.Incidents {
		state.Incidents = append(state.Incidents, incident{i.ActivityID, i.ActivityNodeID, i.ActivityType, i.Message, i.Timestamp, i.Exception})
	}
	for _, a := range in.Activities {
		state.Contexts = append(state.Contexts, activityContext{a.ID, a.ParentID, a.ActivityNodeID, a.Status, a.StartedAt, a.ActivityState})
	}
	var variables []variable
	for _, m := range in.Variables.Fields() {
		variables = append(variables, variable{m.Key, m.Value})
	}
	return instanceFile{in.InstanceSummary, in.ParentWorkflowInstanceID, state, variables, r.journal, r.executions}
}
