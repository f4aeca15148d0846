// Package runtime is the family of tools that explain workflow runs and their faults.
// The host decides which runs a call may see; this package decides what matters in them.
package runtime

import (
	_ "embed" // For the agent's instructions.

	"github.com/weaver/weaver/sdk"
)

//go:embed instructions.md
var instructions string

var (
	readInstances = []string{sdk.ReadInstances}
	// With these a diagnosis also has expressions and evaluated inputs.
	enrichDiagnosis = []string{sdk.ReadDefinitions, sdk.ReadExecutions}
)

// Plugin returns the runtime family.
func Plugin() *sdk.Plugin {
	return &sdk.Plugin{
		Name:        "runtime",
		DisplayName: "Runtime",
		Description: "Finds workflow runs, explains why one failed or is stuck, and shows which faults recur.",
		Tools: []sdk.Tool{
			searchInstancesTool, getInstanceTool, diagnoseTool, historyTool, activityStateTool,
			searchIncidentsTool, getIncidentTool, trendsTool,
		},
		ContextProviders: []sdk.ContextProvider{instanceContext, scopeContext, timeRangeContext},
		Agents: []sdk.Agent{{
			Name:         "instance-diagnostics",
			DisplayName:  "Instance diagnostics",
			Description:  "Explains why a run failed or is stuck, and what keeps failing. It only reads.",
			Instructions: instructions,
			Tools: []string{
				"instances.*", "incidents.*", "activities.search", "activities.getDescriptor",
				"workflows.search", "workflows.getDefinition", "workflows.getDefinitionGraph", "workflows.findUsages", "workflows.compare",
			},
		}},
	}
}
