package sdk

import (
	"slices"
	"strings"
)

// Agent is a set of instructions with the tools that go with them.
// It narrows what a caller may do, and never widens it.
type Agent struct {
	Name         string `json:"name"`
	DisplayName  string `json:"displayName"`
	Description  string `json:"description"`
	Instructions string `json:"instructions"`
	// Tools are names; a trailing * matches any ending, as in "workflows.*".
	Tools []string `json:"tools"`
}

// Has reports whether the agent has a tool. A tool with agent scopes belongs to exactly those agents.
func (a Agent) Has(tool ToolSpec) bool {
	if len(tool.AgentScopes) > 0 {
		return slices.Contains(tool.AgentScopes, a.Name)
	}
	return slices.ContainsFunc(a.Tools, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return tool.Name == pattern || open && strings.HasPrefix(tool.Name, prefix)
	})
}
