package workflow

import (
	"math"
	"strconv"
)

// Graph is a workflow's structure without its inputs.
type Graph struct {
	Activities  []GraphActivity `json:"activities"`
	Connections []Connection    `json:"connections"`
}

// GraphActivity is one node of a Graph.
type GraphActivity struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	ParentID string `json:"parentId,omitzero"`
	// Port is the parent's property that holds the activity, unless that is "activities".
	Port             string `json:"port,omitzero"`
	Name             string `json:"name,omitzero"`
	DisplayText      string `json:"displayText,omitzero"`
	MissingType      string `json:"missingType,omitzero"`
	CanStartWorkflow bool   `json:"canStartWorkflow,omitzero"`
	Position         *Point `json:"position,omitzero"`
}

// Point is a place on the canvas of the activity's flowchart.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Graph returns all activities, the root first, and the connections of every flowchart.
func (d *Document) Graph() *Graph {
	activities := d.Activities()
	graph := &Graph{Activities: make([]GraphActivity, len(activities)), Connections: []Connection{}}
	for i, a := range activities {
		node := GraphActivity{
			ID: a.ID, Type: a.Type, Name: a.Name(), DisplayText: a.DisplayText(),
			MissingType: a.MissingType(), CanStartWorkflow: a.CanStartWorkflow(), Position: a.position(),
		}
		if a.Parent != nil {
			node.ParentID = a.Parent.ID
			if a.Port != "activities" {
				node.Port = a.Port
			}
		}
		graph.Activities[i] = node
		graph.Connections = append(graph.Connections, a.Connections()...)
	}
	return graph
}

func (a *Activity) position() *Point {
	position := a.Node.Get("metadata", "designer", "position")
	if isEmpty(position) {
		return nil
	}
	return &Point{X: coordinate(position.Get("x").Str()), Y: coordinate(position.Get("y").Str())}
}

// coordinate reads what is no finite number on a canvas as 0.
func coordinate(text string) float64 {
	const farthest = 1e9
	if f, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(f) < farthest {
		return f
	}
	return 0
}
