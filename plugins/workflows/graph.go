package workflows

import (
	"context"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

type graphInput struct {
	versionInput
	Cursor string `json:"cursor,omitzero" jsonschema:"The cursor of the previous result, to get the rest. Repeat the other arguments."`
}

// version identifies the version of a workflow that an item is about.
type version struct {
	ID           string `json:"id"`
	DefinitionID string `json:"definitionId"`
	Name         string `json:"name"`
	Version      int    `json:"version"`
	IsPublished  bool   `json:"isPublished"`
}

func (r *reading) version() version {
	return version{ID: r.ID, DefinitionID: r.DefinitionID, Name: r.Name, Version: r.Version, IsPublished: r.IsPublished}
}

type graphItem struct {
	version
	workflow.Graph
}

func getGraph(ctx context.Context, call *sdk.Call, in graphInput) (sdk.Result[graphItem], error) {
	r, err := read(ctx, call, in.versionInput)
	if err != nil {
		return sdk.Result[graphItem]{}, err
	}
	result, room := answer[graphItem](r, call.Limits)
	item := graphItem{r.version(), *r.structure()}
	if in.Cursor != "" || size(item) > room {
		page, w, err := graphPage(&item.Graph, in.Cursor, room-size(graphItem{version: item.version}))
		if err != nil {
			return sdk.Result[graphItem]{}, err
		}
		item.Graph, result.Truncated, result.Cursor = *page, true, w.cursor()
		result.Warnings = append(result.Warnings,
			"The graph is too big for one result, so each has some activities and the connections that leave them. "+w.describe("activities"))
	}
	result.Items = []graphItem{item}
	return result, nil
}

// graphPage returns a run of a graph's activities with the connections that leave them.
func graphPage(graph *workflow.Graph, cursor string, room int) (*workflow.Graph, window, error) {
	index := map[string]int{}
	for i, a := range slices.Backward(graph.Activities) {
		index[a.ID] = i
	}
	// A connection from no activity goes with the root, at index 0.
	leaving := make([][]workflow.Connection, len(graph.Activities))
	for _, c := range graph.Connections {
		leaving[index[c.From]] = append(leaving[index[c.From]], c)
	}
	w, err := fit(cursor, len(graph.Activities), room, func(i int) int { return size(graph.Activities[i]) + size(leaving[i]) })
	return &workflow.Graph{Activities: graph.Activities[w.from:w.to], Connections: slices.Concat(leaving[w.from:w.to]...)}, w, err
}

// structure returns the workflow's graph without positions, which tell a reader nothing.
func (r *reading) structure() *workflow.Graph {
	graph := r.Document.Graph()
	for i := range graph.Activities {
		graph.Activities[i].Position = nil
	}
	return graph
}
