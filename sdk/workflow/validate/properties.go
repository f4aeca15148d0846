package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

var (
	// ownKeys belong to every activity.
	ownKeys = foldSet{"id", "nodeId", "name", "type", "version", "customProperties", "metadata"}
	// engineKeys are written by some release of Elsa, and described by none.
	engineKeys = foldSet{
		"canStartWorkflow", "runAsynchronously", "commitStrategy", "variables", "applicationProperties", "source", "line",
		"workflowDefinitionId", "workflowDefinitionVersionId", "latestAvailablePublishedVersion", "latestAvailablePublishedVersionId",
	}
	// structureKeys hold the children and wiring of Elsa's containers.
	structureKeys = map[string]foldSet{
		flowchartType:       {"activities", "connections", "start"},
		sequenceType:        {"activities"},
		"Elsa.Parallel":     {"activities"},
		forkType:            {"branches"},
		"Elsa.StateMachine": {"initialState", "currentState", "states", "transitions"},
	}
	// retiredInputs were written by earlier releases, and are safe to drop.
	retiredInputs = map[string]foldSet{
		"Elsa.Delay":               {"strategy", "autoBlockingThreshold"},
		"Elsa.For":                 {"operator"},
		"Elsa.FlowSendHttpRequest": {"readContent", "responseContentParser"},
		"Elsa.SendHttpRequest":     {"readContent", "responseContentParser"},
		endpointType:               {"readContent", "targetType"},
	}
	// flowVariants are the activities that branch by connections, by their twins that embed children.
	flowVariants = map[string]string{
		ifType: "Elsa.FlowDecision", switchType: flowSwitch, forkType: "Elsa.FlowFork", "Elsa.SendHttpRequest": "Elsa.FlowSendHttpRequest",
	}
)

// properties sorts the activity's properties into inputs, outputs, ports and strays.
func (c *checker) properties(a *workflow.Activity, d *workflow.Descriptor) {
	for _, m := range a.Node.Fields() {
		if m.Value.Is(jsontree.Null) || structureKeys[a.Type].has(m.Key) {
			continue
		}
		if ownKeys.has(m.Key) && !isWrapped(m.Value) {
			if m.Value.Is(jsontree.Object) {
				c.buriedInputs(a, d, m, true)
			}
			continue
		}
		in := d.Input(m.Key)
		switch {
		case in != nil && in.Clashes():
			c.report(at(a, m.Key), finding{
				code:    CodeMisplacedInput,
				message: fmt.Sprintf("Elsa reads %s as the activity's own, so the input of that name cannot be set in JSON.", quote(m.Key)),
				fix:     fmt.Sprintf("Keep %s a plain value, and use another activity for this job.", quote(m.Key)),
			})
		case in != nil && strings.EqualFold(in.Key(), m.Key):
			c.input(a, in, m)
		case d.Output(m.Key) != nil:
			c.output(a, m)
		case d.EmbeddedPort(m.Key) != nil:
			c.child(at(a, m.Key), m.Value)
		default:
			c.stray(a, d, m)
		}
	}
}

func isWrapped(value *jsontree.Node) bool { return value.Get("expression").Is(jsontree.Object) }

// input checks the form of an input's value, and then the value if it is a constant.
func (c *checker) input(a *workflow.Activity, in *workflow.InputDescriptor, m jsontree.Member) {
	value, expression := m.Value, m.Value.Get("expression")
	malformed := func(message, fix string) {
		c.report(at(a, m.Key), finding{code: CodeMalformedInput, about: string(value.Canonical()), message: message, fix: fix})
	}
	wrappedForm := func() string {
		return fmt.Sprintf(`Write {"typeName": %s, "expression": {"type": "Literal", "value": ...}}.`, quote(cmp.Or(workflow.ShortTypeName(in.TypeName), "Object")))
	}
	switch {
	case !in.IsWrapped && isWrapped(value):
		malformed(quote(m.Key)+" takes its value as it is, and no expression.", "Write the bare value.")
	case !in.IsWrapped && in.UIHint == "variable-picker":
		c.variableReference(at(a, m.Key), value)
	case !in.IsWrapped, !value.Is(jsontree.Object):
		c.literal(a, in, m.Key, workflow.Expression{Syntax: "Literal", Value: value})
	case c.isBound(a, value):
		c.report(at(a, m.Key), finding{
			code:    CodeMisplacedInput,
			message: fmt.Sprintf("%s is an input of %s, but is bound like an output.", quote(m.Key), a.Type),
			fix:     `To read a variable, use an expression of type "Variable".`,
		})
	case !isSet(value):
	case value.Get("typeName") == nil:
		malformed(fmt.Sprintf(`The input %s has no "typeName", so Elsa would drop it.`, quote(m.Key)), wrappedForm())
	case expression.Get("type").Str() == "":
		malformed(fmt.Sprintf(`The input %s has no expression with a "type", so Elsa would drop it.`, quote(m.Key)), wrappedForm())
	default:
		if e := (workflow.Expression{Syntax: expression.Get("type").Str(), Value: expression.Get("value")}); e.IsLiteral() {
			c.literal(a, in, m.Key, e)
		}
	}
}

func (c *checker) output(a *workflow.Activity, m jsontree.Member) {
	if !isSet(m.Value) || m.Value.Get("expression") == nil && m.Value.Get("memoryReference") != nil {
		return
	}
	c.report(at(a, m.Key), finding{
		code:    CodeMisplacedInput,
		message: fmt.Sprintf("%s is an output of %s, so it takes no value.", quote(m.Key), a.Type),
		fix:     `Bind it to a variable: under "outputs" in the compact form, or as {"typeName", "memoryReference": {"id"}} in Elsa's JSON.`,
	})
}

// buriedInputs reports inputs that lie one level too deep, as in "inputs": {"text": ...}.
// Where the holder is the activity's own data, only what is written as an input counts.
func (c *checker) buriedInputs(a *workflow.Activity, d *workflow.Descriptor, holder jsontree.Member, wrappedOnly bool) (found bool) {
	for _, m := range holder.Value.Fields() {
		if wrappedOnly && !isWrapped(m.Value) {
			continue
		}
		if in := d.Input(m.Key); in != nil && isSet(m.Value) {
			found = true
			c.report(at(a, holder.Key).member(m.Key), finding{
				code: CodeMisplacedInput, about: in.Key(),
				message: fmt.Sprintf("Elsa does not look for the input %s inside %s.", quote(m.Key), quote(holder.Key)),
				fix:     fmt.Sprintf(`Move it up beside "id" and "type", as %s.`, quote(in.Key())),
			})
		}
	}
	return found
}

// stray judges a property that the descriptor does not know, and that Elsa drops.
func (c *checker) stray(a *workflow.Activity, d *workflow.Descriptor, m jsontree.Member) {
	isComment := strings.HasPrefix(m.Key, "_") || strings.HasPrefix(m.Key, "$") || strings.HasPrefix(m.Key, "//")
	isEngines := engineKeys.has(m.Key) && !isWrapped(m.Value) || d.ConstructionProperties.Get(m.Key) != nil
	isCustomStructure := d.IsContainer && structureKeys[a.Type] == nil && structureKeys[flowchartType].has(m.Key)
	if isComment || isEngines || isCustomStructure || !isSet(m.Value) && !c.isBound(a, m.Value) {
		return
	}
	if retiredInputs[a.Type].has(m.Key) || (foldSet{"displayName", "description"}).has(m.Key) && m.Value.Is(jsontree.String) {
		c.report(at(a, m.Key), finding{
			code: CodeIgnoredProperty, severity: workflow.Information,
			message: fmt.Sprintf("%s has no %s; Elsa drops it, and the workflow runs the same.", a.Type, quote(m.Key)),
		})
		return
	}
	if !isWrapped(m.Value) && !isIdentified(m.Value) && c.buriedInputs(a, d, m, false) {
		return
	}
	if holdsChildren := isIdentified(m.Value) || slices.ContainsFunc(m.Value.List(), isIdentified); holdsChildren || strings.EqualFold(m.Key, "connections") {
		c.strayStructure(a, d, m.Key)
		return
	}
	c.unknownInput(a, d, m)
}

func (c *checker) strayStructure(a *workflow.Activity, d *workflow.Descriptor, key string) {
	places := slices.Concat([]string(structureKeys[a.Type]), d.EmbeddedKeys())
	f := finding{
		code: CodeMisplacedInput, about: a.Type,
		message: fmt.Sprintf("%s has no %s; Elsa would drop all that is in it.", a.Type, quote(key)),
		fix:     "Put the activities in an Elsa.Flowchart and connect them there.",
	}
	if len(places) > 0 && !strings.EqualFold(key, "connections") {
		f.fix = "Its children go in " + listed(places) + "."
	}
	for embedding, flow := range flowVariants {
		if a.Type == flow {
			f.code, f.fix = CodeWrongBranching, "Connect its outcomes to activities in the flowchart, or use "+embedding+"."
		}
	}
	// A custom activity can hold children in a list, which no descriptor shows.
	if !strings.HasPrefix(a.Type, "Elsa.") && a.Node.Get(key).Is(jsontree.Array) {
		f.severity = workflow.Warning
	}
	c.report(at(a, key), f)
}

func (c *checker) unknownInput(a *workflow.Activity, d *workflow.Descriptor, m jsontree.Member) {
	kind, keys := "input", []string(nil)
	var unset []string
	if m.Value.Get("memoryReference") != nil && m.Value.Get("expression") == nil {
		kind = "output"
		for i := range d.Outputs {
			keys = append(keys, d.Outputs[i].Key())
		}
	} else {
		for i := range d.Inputs {
			in := &d.Inputs[i]
			keys = append(keys, in.Key())
			if (in.IsRequired || len(d.Inputs) == 1) && !isSet(a.Node.Get(in.Key())) {
				unset = append(unset, in.Key())
			}
		}
	}
	likely := c.closest(m.Key, func() []string { return keys })
	if in := d.Input(m.Key); in != nil { // Its label, which is not its key.
		likely = in.Key()
	}
	f := finding{
		code: CodeUnknownInput, about: a.Type + string(m.Value.Canonical()),
		message: fmt.Sprintf("%s has no %s %s; Elsa would drop it.", a.Type, kind, quote(m.Key)),
		fix:     "Remove it.",
	}
	// Activities also have plain properties that descriptors leave out.
	if likely == "" && !isWrapped(m.Value) && kind == "input" {
		f.severity = workflow.Warning
		f.message = fmt.Sprintf("%s describes no property %s; Elsa is likely to drop it.", a.Type, quote(m.Key))
	}
	if likely == "" && len(unset) == 1 {
		likely = unset[0]
	}
	if len(keys) > 0 {
		f.fix = didYouMean(likely, "Its "+kind+"s are "+listed(keys)+".")
	}
	c.report(at(a, m.Key), f)
}

// knownInputs describe enough of Elsa's own activities to check their most fragile values without a catalog.
var knownInputs = map[string]workflow.InputDescriptor{
	"Elsa.Cron":          {Name: "cronExpression", TypeName: "String", IsWrapped: true},
	"Elsa.Delay":         {Name: "timeSpan", TypeName: "TimeSpan", IsWrapped: true},
	"Elsa.Timer":         {Name: "interval", TypeName: "TimeSpan", IsWrapped: true},
	"Elsa.RunJavaScript": {Name: "script", TypeName: "String", IsWrapped: true, DefaultSyntax: javaScript, UIHint: "code-editor"},
	"Elsa.SetOutput":     {Name: "outputName", TypeName: "String", IsWrapped: true, UIHint: "output-picker"},
	"Elsa.SetVariable":   {Name: "variable", UIHint: "variable-picker"},
}

func (c *checker) undescribedInputs(a *workflow.Activity) {
	if in, ok := knownInputs[a.Type]; ok {
		if value := a.Node.Get(in.Name); !value.Is(jsontree.Null) {
			c.input(a, &in, jsontree.Member{Key: in.Name, Value: value})
		}
	}
}
