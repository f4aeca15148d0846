package activities

import (
	"fmt"
	"slices"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	casesRule  = "Each case needs a condition that is true when it applies; the label is not compared with anything."
	nestedRule = "It holds its children and then ends with Done. To branch with connections in a flowchart, use "
	scriptRule = "Give the script as plain text, not as an expression. It reads a variable or input named Order as getOrder(), and sets a variable with setOrder(value)."
	loopRule   = "In the body, the item is the variable CurrentValue: getCurrentValue() in JavaScript."
	childRule  = "workflowDefinitionId is the definitionId of a published workflow; find it with workflows.search."
)

// typeRules are what descriptors do not say, and authors get wrong, about Elsa's own activities.
var typeRules = map[string][]string{
	"Elsa.BulkDispatchWorkflows": {childRule},
	"Elsa.Cron":                  {"The expression has six fields, in UTC: second, minute, hour, day of month, month, day of week."},
	"Elsa.DispatchWorkflow":      {childRule},
	"Elsa.ExecuteWorkflow":       {childRule},
	"Elsa.FlowDecision":          {"Every connection from it needs the port True or False; it never ends with Done."},
	"Elsa.FlowFork":              {"Name the branches, and connect each name as a port. Elsa.FlowJoin merges them again."},
	"Elsa.FlowJoin":              {"Set mode to WaitAll to wait for every inbound connection."},
	"Elsa.FlowSwitch":            {casesRule, "Connect each label, and Default, as a port; it never ends with Done."},
	"Elsa.ForEach":               {loopRule},
	"Elsa.Fork":                  {nestedRule + "Elsa.FlowFork."},
	"Elsa.HttpEndpoint": {
		"It answers only GET unless supportedMethods is set. No other published workflow may have the same path and method.",
		"Anyone may call it unless authorize is true. Bind parsedContent to a variable to read the body, and routeData to read the {parameters} of the path.",
	},
	"Elsa.If":              {nestedRule + "Elsa.FlowDecision."},
	"Elsa.ParallelForEach": {loopRule},
	"Elsa.RunJavaScript":   {scriptRule},
	"Elsa.SendHttpRequest": {nestedRule + "Elsa.FlowSendHttpRequest."},
	"Elsa.SetOutput":       {"outputName must be one of the workflow's outputs."},
	"Elsa.SetVariable":     {"variable is the name of one of the workflow's variables."},
	"Elsa.StateMachine": {
		"Its inputs are initialState, states [{name, entry, exit}] and transitions [{from, to, trigger, condition, action}]. " +
			"entry, exit, trigger and action each hold one activity; a trigger is one that waits, such as Elsa.Event.",
		"It ends in a state that no transition leaves.",
	},
	"Elsa.Switch": {casesRule, nestedRule + "Elsa.FlowSwitch."},
}

// constraints returns the rules for using an activity, as sentences.
func constraints(d *workflow.Descriptor) []string {
	rules := slices.Clone(typeRules[d.TypeName])
	add := func(applies bool, rule string) {
		if applies && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	add(d.IsTrigger(), `It starts the workflow only with "canStartWorkflow": true. Without that, it makes a running workflow wait.`)
	add(d.IsTerminal, "It ends the flow: connect nothing after it.")
	add(!d.IsBrowsable, "Studio does not offer it: it is part of the engine, or is switched off on this server.")
	add(d.WorkflowDefinitionID() != "", "It runs the workflow "+sdk.Clip(d.WorkflowDefinitionID(), briefText)+".")
	add(slices.ContainsFunc(d.Ports, func(p workflow.Port) bool { return p.Type == workflow.PortEmbedded }),
		`An embedded port holds one activity, under its key beside "inputs"; use an Elsa.Sequence for several. Connections cannot leave from it.`)
	for i := range d.Inputs {
		in := &d.Inputs[i]
		add(in.TypeName == "TimeSpan" || in.TypeName == "TimeSpan?", `A TimeSpan is [days.]hours:minutes:seconds with hours below 24: "00:05:00", "2.00:00:00".`)
		add(isCredential(in), "Never write a credential into a draft: take it from a workflow input, a variable or the server's secrets.")
		if in.Clashes() {
			add(true, fmt.Sprintf("The input %s cannot be set in a draft: Elsa keeps the activity's own %s under that key.", in.Name, in.Key()))
		}
	}
	return rules
}
