// Package workflows is the family of tools that find, read and compare workflow definitions.
package workflows

import (
	_ "embed"

	"github.com/weaver/weaver/sdk"
)

//go:embed author.md
var authorInstructions string

// Plugin returns the workflows family.
func Plugin() *sdk.Plugin {
	reads, mayRead := []string{sdk.ReadDefinitions}, []string{sdk.ReadActivities}
	spec := func(name, displayName, description string) sdk.ToolSpec {
		return sdk.ToolSpec{Name: name, DisplayName: displayName, Description: description, Permissions: reads, OptionalPermissions: mayRead}
	}
	return &sdk.Plugin{
		Name:        "workflows",
		DisplayName: "Workflows",
		Description: "Finds, reads and compares workflow definitions.",
		Tools: []sdk.Tool{
			sdk.NewTool(spec("workflows.search", "Search workflows",
				"Finds workflows by words, name, activity type, label or whether they are published; with no arguments it lists them all. "+
					"Each item has the definitionId that the other workflow tools take. It does not look inside inputs or scripts: "+
					"use workflows.findUsages for that."), search),
			sdk.NewTool(spec("workflows.getDefinition", "Read a workflow",
				"Reads one version of a workflow, by default the latest. The item's draft holds its activities, inputs, connections and "+
					"variables in the compact form that the proposal tools take. Read a workflow before you explain or change it. "+
					"One that is too big comes as an outline without a revision; then fetch the activities you need with activityIds."), getDefinition),
			sdk.NewTool(spec("workflows.getDefinitionGraph", "Read a workflow's graph",
				"Gives only the structure of one version of a workflow: a flat list of its activities, each with its parentId, and the "+
					"connections between them. Use it to see order and branching; use workflows.getDefinition for inputs and scripts."), getGraph),
			sdk.NewTool(spec("workflows.findUsages", "Find usages",
				"Finds the workflows, and the activities in them, that use an activity type, a variable, a workflow input or output, an "+
					"expression syntax, another workflow, or a piece of text such as a host name. Give at least one; all that are given "+
					"must match. It covers latest and published versions. Use it to learn what a change would affect."), findUsages),
			sdk.NewTool(spec("workflows.compare", "Compare workflows",
				"Shows what differs between two versions of a workflow, or between two workflows: activities, each input before and "+
					"after, connections, variables, inputs, outputs and options, with the risks of going from one to the other. Layout is "+
					"ignored. With only a definitionId it compares the latest version with the published one, or else with the one before it."), compare),
		},
		ContextProviders: []sdk.ContextProvider{
			sdk.NewContextProvider(sdk.ContextSpec{
				Kind:        sdk.AttachDefinition,
				Description: "A workflow, by definition id or version id, and optionally one activity in it.",
				Permissions: reads, OptionalPermissions: mayRead,
			}, attachDefinition),
		},
		Agents: []sdk.Agent{{
			Name:         "workflow-author",
			DisplayName:  "Workflow author",
			Description:  "Explains workflows, and proposes new ones and changes for a person to review.",
			Instructions: authorInstructions,
			Tools:        []string{"activities.*", "workflows.*"},
		}},
	}
}
