// Package activities is the tool family that says which activities a server has installed and how to use them.
package activities

import "github.com/weaver/weaver/sdk"

// Plugin returns the activities family.
func Plugin() *sdk.Plugin {
	permissions := []string{sdk.ReadActivities}
	return &sdk.Plugin{
		Name:        "activities",
		DisplayName: "Activities",
		Description: "Finds the activities that are installed on the server, and describes how to use them.",
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.ToolSpec{
				Name:        "activities.search",
				DisplayName: "Search activities",
				Description: "Finds the activities (workflow steps and triggers) installed on this server, best match first. " +
					"Servers differ, so use it before you name any activity type, and make one search for each step you need. " +
					"If a second wording finds nothing suitable either, it is not installed: say so, and never invent a type. " +
					"Items are brief; call activities.getDescriptor before you put one in a draft.",
				Permissions: permissions,
			}, search),
			sdk.NewTool(sdk.ToolSpec{
				Name:        "activities.getDescriptor",
				DisplayName: "Describe an activity",
				Description: "Describes one installed activity type in full: each input's key, type and legal values and whether it is required; " +
					"its outputs; the outcomes that connections can leave from; the ports that hold child activities; rules to observe; " +
					"and an example draft in compact form. Call it for every type that you add to a workflow or whose inputs you change: " +
					"Elsa silently drops an input with a wrong key.",
				Permissions: permissions,
			}, getDescriptor),
		},
		ContextProviders: []sdk.ContextProvider{
			sdk.NewContextProvider(sdk.ContextSpec{
				Kind:        sdk.AttachActivities,
				Description: `Installed activities, chosen by words or type names, as in "activities:http,email".`,
				Permissions: permissions,
			}, resolveSelection),
		},
	}
}
