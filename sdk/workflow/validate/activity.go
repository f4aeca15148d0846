package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	flowchartType = "Elsa.Flowchart"
	sequenceType  = "Elsa.Sequence"
	forkType      = "Elsa.Fork"
	ifType        = "Elsa.If"
	switchType    = "Elsa.Switch"
	flowSwitch    = "Elsa.FlowSwitch"
	endpointType  = "Elsa.HttpEndpoint"
)

// identify records the activity's id, which must be there and be the only one of its kind.
func (c *checker) identify(a *workflow.Activity) {
	first := c.byID[a.ID]
	switch {
	case a.ID == "":
		c.missingID(a)
	case first != nil:
		c.report(at(a, "id"), finding{
			code:    CodeDuplicateID,
			message: fmt.Sprintf("The id %s is already that of the activity at %s.", quote(a.ID), first.Path),
			fix:     "Give each activity an id of its own.",
		})
	default:
		c.byID[a.ID] = a
	}
}

// missingID minds only a flowchart's activities: elsewhere Elsa makes up an id.
func (c *checker) missingID(a *workflow.Activity) {
	if a.Parent != nil && a.Parent.Type == flowchartType && a.Port == "activities" {
		c.report(at(a, ""), finding{
			code: CodeMissingID, about: a.Type,
			message: "An activity in a flowchart has no id, so Elsa cannot save the workflow.",
			fix:     `Add an "id" as a string.`,
		})
	}
}

// descriptor returns the descriptor that Elsa would load the activity with, or nil.
func (c *checker) descriptor(a *workflow.Activity) *workflow.Descriptor {
	if d := c.env.Catalog.Resolve(a.Type, a.Version); d != nil || c.env.Catalog == nil {
		return d
	}
	// A workflow used as an activity is also found by its definition id, after a rename.
	id := a.Node.Get("workflowDefinitionId").Str()
	if id != "" && c.workflows == nil {
		c.workflows = map[string]*workflow.Descriptor{}
		for _, d := range slices.Backward(c.env.Catalog.Descriptors) {
			if definition := d.WorkflowDefinitionID(); definition != "" {
				c.workflows[definition] = d
			}
		}
	}
	return c.workflows[id]
}

// activity checks all that concerns one activity and its descriptor.
func (c *checker) activity(a *workflow.Activity) {
	if missing := a.MissingType(); missing != "" {
		// Elsa restores the original as soon as its type is installed.
		if c.env.Catalog.Find(missing, 0) == nil {
			c.unknownType(at(a, "type"), missing)
		}
		return
	}
	d := c.descriptor(a)
	switch {
	case d != nil:
		c.version(a, d)
		c.properties(a, d)
	case c.env.Catalog == nil:
		c.undescribedInputs(a)
	case a.Type != flowchartType && a.Type != sequenceType: // Every server has these two.
		c.unknownType(at(a, "type"), a.Type)
		return
	}
	c.required(a, d)
	c.childLists(a)
}

func (c *checker) unknownType(s site, typeName string) {
	var likely string
	if c.suggestions--; c.suggestions >= 0 {
		likely = c.env.Catalog.ClosestType(typeName)
	}
	c.report(s, finding{
		code: CodeUnknownType, about: typeName,
		message: fmt.Sprintf("The activity type %s is not installed.", quote(typeName)),
		fix:     didYouMean(likely, "Use an installed activity, or install the module that has this one."),
	})
}

func (c *checker) version(a *workflow.Activity, d *workflow.Descriptor) {
	if a.Version == 0 || a.Version == d.Version || a.Type != d.TypeName {
		return
	}
	var installed []string
	for _, version := range c.env.Catalog.Versions(a.Type) {
		installed = append(installed, strconv.Itoa(version.Version))
	}
	f := finding{
		code: CodeUnknownVersion, about: a.Type + strconv.Itoa(a.Version),
		message: fmt.Sprintf("%s has no version %d here; Elsa would use version %d instead.", a.Type, a.Version, d.Version),
		fix:     "Use an installed version: " + strings.Join(installed, ", ") + ".",
	}
	// Upgrades retire old versions, and each server numbers a workflow's versions for itself.
	if a.Version < d.Version || d.WorkflowDefinitionID() != "" {
		f.severity = workflow.Warning
	}
	c.report(at(a, "version"), f)
}

// childLists checks the children that sit in lists, for which descriptors have no port.
func (c *checker) childLists(a *workflow.Activity) {
	switch a.Type {
	case flowchartType, sequenceType, "Elsa.Parallel":
		c.childList(a, "activities")
	case forkType:
		c.childList(a, "branches")
	case switchType, flowSwitch:
		c.cases(a)
	case "Elsa.StateMachine":
		c.stateMachine(a)
	case "Elsa.For", "Elsa.ForEach", "Elsa.ParallelForEach", "Elsa.While":
		if a.Node.Get("body").Is(jsontree.Null) {
			c.report(at(a, ""), finding{
				code: CodeEmptyLoop, severity: workflow.Warning,
				message: a.Type + ` has no "body", so it repeats nothing. What is connected after it runs once, when it is done.`,
				fix:     `Put the activity to repeat under "body"; use an Elsa.Sequence or an Elsa.Flowchart for several.`,
			})
		}
	case "Elsa.SendHttpRequest":
		for i, entry := range a.Node.Get("expectedStatusCodes").List() {
			s := at(a, "expectedStatusCodes").item(i)
			if entry.Get("statusCode") == nil {
				c.report(s, finding{
					code:    CodeMalformedInput,
					message: `Each entry of Elsa.SendHttpRequest's "expectedStatusCodes" must be {statusCode, activity}.`,
					fix:     "To branch on status codes with connections, use Elsa.FlowSendHttpRequest.",
				})
			}
			c.child(s.member("activity"), entry.Get("activity"))
		}
	}
}

func (c *checker) childList(a *workflow.Activity, key string) {
	list := a.Node.Get(key)
	if !list.Is(jsontree.Array) && !isBlank(list) {
		c.report(at(a, key), finding{code: CodeMalformedInput, message: quote(key) + " must be an array of activities."})
	}
	for i, item := range list.List() {
		if !isIdentified(item) {
			c.child(at(a, key).item(i), item)
		}
	}
}

// isIdentified reports whether n is among Document.Activities, and so has a check of its own.
func isIdentified(n *jsontree.Node) bool {
	return n.Get("type").Is(jsontree.String) && n.Get("id").Is(jsontree.String)
}

// child checks what stands where an activity belongs.
func (c *checker) child(s site, node *jsontree.Node) {
	switch {
	case node.Is(jsontree.Null), isIdentified(node):
	case node.Get("type").Is(jsontree.String):
		unnamed := &workflow.Activity{
			Node: node, Parent: s.activity, Port: strings.ToLower(s.key), Path: s.path,
			Type: node.Get("type").Str(), Version: node.Get("version").Int(),
		}
		c.missingID(unnamed)
		c.activity(unnamed)
	default:
		c.report(s, finding{
			code: CodeMissingType, about: node.Get("id").Str(),
			message: fmt.Sprintf(`What stands in %s has no "type", so it is not an activity and Elsa cannot read it.`, quote(s.key)),
			fix:     `Put a whole activity here, with "id" and "type". To hold several, use an Elsa.Sequence.`,
		})
	}
}

func (c *checker) cases(a *workflow.Activity) {
	for i, entry := range a.Node.Get("cases").List() {
		s, label := at(a, "cases").item(i), entry.Get("label").Str()
		condition := entry.Get("condition")
		switch {
		case condition.Get("expression") != nil, condition.Str() != "":
			c.report(s.member("condition"), finding{
				code: CodeMalformedInput, about: label,
				message: fmt.Sprintf("Elsa cannot read the condition of case %s.", quote(label)),
				fix:     `Write it as {"type": "JavaScript", "value": "..."}.`,
			})
		case isBlank(condition.Get("value")):
			c.report(s, finding{
				code: CodeMissingCondition, about: label,
				message: fmt.Sprintf("Case %s has no condition, so it never matches.", quote(label)),
				fix:     "Give it a condition that is true when the case applies. The label is not compared with anything.",
			})
		}
		c.constantCondition(s.member("condition"), condition)
		if a.Type == switchType {
			c.child(s.member("activity"), entry.Get("activity"))
		} else if !isBlank(entry.Get("activity")) {
			c.report(s.member("activity"), finding{
				code: CodeWrongBranching, about: label,
				message: "Elsa.FlowSwitch holds no activities; Elsa would drop this one.",
				fix:     fmt.Sprintf("Put it in the flowchart and connect it to the outcome %s, or use Elsa.Switch.", quote(label)),
			})
		}
	}
}

// constantCondition checks the {type, value} of a case or a transition, where no descriptor says that it is a boolean.
func (c *checker) constantCondition(s site, condition *jsontree.Node) {
	value := condition.Get("value")
	if condition.Get("type").Str() != "Literal" || isBlank(value) || isHidden(value.Str()) {
		return
	}
	if f := checkKind(workflow.ValueBoolean, "", value); f.code != "" {
		f.about, f.message = string(value.Canonical()), "The condition "+f.message
		c.report(s, f)
	}
}
