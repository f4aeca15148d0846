package activities

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	// exampleInputs is how many inputs an example shows of an activity that requires none.
	exampleInputs = 4
	// maxExampleInputs bounds the example of one that requires a great many.
	maxExampleInputs = 20

	exampleCondition = `{"syntax": "JavaScript", "expression": "new Date().getHours() < 12"}`
	exampleChild     = `{"id": "branch", "type": "Elsa.Sequence", "activities": []}`
	exampleStates    = `{"initialState": "Open", "states": [{"name": "Open", "entry": ` + exampleChild + `}, {"name": "Closed"}],
		"transitions": [{"from": "Open", "to": "Closed", "condition": true}]}`
)

// typicalInputs show those of Elsa's activities whose inputs cannot be guessed from their types.
var typicalInputs = map[string]string{
	"Elsa.Complete":            `{"outcomes": ["Done"]}`,
	"Elsa.Cron":                `{"cronExpression": "0 30 9 * * MON-FRI"}`,
	"Elsa.FlowDecision":        `{"condition": CONDITION}`,
	"Elsa.FlowFork":            `{"branches": ["Mail", "Archive"]}`,
	"Elsa.FlowJoin":            `{"mode": "WaitAll"}`,
	"Elsa.FlowSendHttpRequest": `{"method": "POST", "contentType": "application/json", "content": {"id": 1}, "expectedStatusCodes": [200, 404]}`,
	"Elsa.FlowSwitch":          `{"cases": [{"label": "Morning", "condition": CONDITION}]}`,
	"Elsa.For":                 `{"start": 1, "end": 10, "step": 1}`,
	"Elsa.HttpEndpoint":        `{"path": "/orders", "supportedMethods": ["POST"]}`,
	"Elsa.If":                  `{"condition": CONDITION}`,
	"Elsa.ParallelForEach":     `{"items": ["a", "b"]}`,
	"Elsa.RunCSharp":           `{"script": "return 1 + 1;"}`,
	"Elsa.RunJavaScript":       `{"script": "return 1 + 1;"}`,
	"Elsa.RunPython":           `{"script": "1 + 1"}`,
	"Elsa.SendEmail":           `{"to": ["ops@example.com"], "subject": "New order", "body": "An order has arrived."}`,
	"Elsa.SendHttpRequest":     `{"method": "GET", "expectedStatusCodes": [{"statusCode": 200, "activity": ` + exampleChild + `}]}`,
	"Elsa.SetOutput":           `{"outputValue": "text"}`,
	"Elsa.SetVariable":         `{"value": "text"}`,
	"Elsa.SqlQuery":            `{"query": "SELECT id FROM orders"}`,
	"Elsa.Switch":              `{"cases": [{"label": "Morning", "condition": CONDITION, "activity": ` + exampleChild + `}]}`,
	"Elsa.While":               `{"condition": CONDITION}`,
	"Elsa.WriteHttpResponse":   `{"statusCode": "OK", "contentType": "application/json", "content": {"received": true}}`,
}

// sampleValues are literals, by the kind that they suit.
var sampleValues = map[workflow.ValueKind]*jsontree.Node{
	workflow.ValueAny:        jsontree.NewString("text"),
	workflow.ValueString:     jsontree.NewString("text"),
	workflow.ValueBoolean:    jsontree.NewBool(true),
	workflow.ValueInteger:    jsontree.NewInt(1),
	workflow.ValueNumber:     jsontree.NewInt(1),
	workflow.ValueTimeSpan:   jsontree.NewString("00:05:00"),
	workflow.ValueDateTime:   jsontree.NewString("2030-01-31T09:00:00Z"),
	workflow.ValueURI:        jsontree.NewString("https://example.com/orders"),
	workflow.ValueList:       jsontree.NewArray(),
	workflow.ValueDictionary: jsontree.NewObject().Set("name", jsontree.NewString("value")),
}

// draft is a compact-form workflow under construction.
type draft struct{ *jsontree.Node }

// declare adds a variable, input or output to the workflow, and returns its name.
func (w draft) declare(list, name string) *jsontree.Node {
	declared := jsontree.NewString(name)
	entry := jsontree.NewObject().Set("name", declared).Set("type", jsontree.NewString("Object"))
	w.Set(list, jsontree.NewArray(append(w.Get(list).List(), entry)...))
	return declared
}

// example returns a valid draft, in compact form, that uses the activity.
func example(catalog *workflow.Catalog, d *workflow.Descriptor) *jsontree.Node {
	w := draft{jsontree.NewObject().Set("name", jsontree.NewString("Example"))}
	activity := newActivity("step", d.TypeName)
	if catalog.Find(d.TypeName, 0) != d {
		activity.Set("version", jsontree.NewInt(d.Version))
	}
	if d.IsTrigger() {
		activity.Set("canStartWorkflow", jsontree.NewBool(true))
	}
	if inputs := w.inputs(catalog, d); len(inputs.Members) > 0 {
		activity.Set("inputs", inputs)
	}
	if len(d.Outputs) > 0 {
		out := cmp.Or(d.Output("parsedContent"), d.Output("result"), &d.Outputs[0])
		if !(&workflow.InputDescriptor{Name: out.Name}).Clashes() && d.Input(out.Name) == nil {
			activity.Set("outputs", jsontree.NewObject().Set(out.Key(), w.declare("variables", "Result")))
		}
	}
	if i := slices.IndexFunc(d.Ports, func(p workflow.Port) bool { return p.Type == workflow.PortEmbedded }); i >= 0 && !d.IsContainer {
		activity.Set(d.Ports[i].Key(), newActivity("child", "Elsa.Sequence").Set("activities", jsontree.NewArray()))
	}
	return w.Set("activities", jsontree.NewArray(activity))
}

func newActivity(id, typeName string) *jsontree.Node {
	return jsontree.NewObject().Set("id", jsontree.NewString(id)).Set("type", jsontree.NewString(typeName))
}

func (w draft) inputs(catalog *workflow.Catalog, d *workflow.Descriptor) *jsontree.Node {
	var typical *jsontree.Node
	if text := typicalInputs[d.TypeName]; text != "" {
		condition := exampleCondition
		if catalog.Syntaxes != nil && !slices.Contains(catalog.Syntaxes, "JavaScript") {
			condition = "true"
		}
		typical = workflow.DecodedValue(jsontree.NewString(strings.ReplaceAll(text, "CONDITION", condition)))
	}
	showsAny := typical == nil && !slices.ContainsFunc(d.Inputs, func(in workflow.InputDescriptor) bool { return in.IsRequired })
	if d.TypeName == "Elsa.StateMachine" { // Its descriptor lists none of them.
		return workflow.DecodedValue(jsontree.NewString(exampleStates))
	}
	inputs := jsontree.NewObject()
	for i := range d.Inputs {
		in := &d.Inputs[i]
		value := typical.Get(in.Key())
		if value == nil && (in.IsRequired || showsAny && (i < exampleInputs || isCredential(in))) && !in.Clashes() {
			value = w.value(in)
		}
		if value != nil {
			inputs.Set(in.Key(), value)
		}
		if len(inputs.Members) == maxExampleInputs {
			break
		}
	}
	return inputs
}

// value returns something that suits the input, or nil if nothing is known to.
func (w draft) value(in *workflow.InputDescriptor) *jsontree.Node {
	kind, itemKind := workflow.KindOf(in.TypeName)
	isOpaque := kind == workflow.ValueAny && in.TypeName != "Object" && len(in.Options) == 0 ||
		kind == workflow.ValueList && itemKind == workflow.ValueAny && !strings.Contains(in.TypeName, "Object")
	switch {
	case in.UIHint == "variable-picker":
		return w.declare("variables", "Value")
	case in.UIHint == "output-picker":
		return w.declare("outputs", "Answer")
	case in.IsWrapped && (isCredential(in) || isOpaque && in.IsRequired):
		name := w.declare("inputs", strings.ReplaceAll(in.Name, " ", ""))
		return jsontree.NewObject().Set("syntax", jsontree.NewString("Input")).Set("expression", name)
	case isOpaque || isCredential(in):
		return nil
	case kind == workflow.ValueList && len(in.Options) > 0:
		return jsontree.NewArray(jsontree.NewString(in.Options[0]))
	case kind == workflow.ValueList:
		return jsontree.NewArray(sampleValues[itemKind])
	case len(in.Options) > 0:
		return jsontree.NewString(in.Options[0])
	default:
		return sampleValues[kind]
	}
}

// isCredential looks at the name too, since few descriptors mark such inputs as sensitive.
func isCredential(in *workflow.InputDescriptor) bool {
	return in.IsSensitive || slices.ContainsFunc([]string{"Token", "Password", "Secret", "ApiKey", "ConnectionString", "Authorization"},
		func(suffix string) bool { return strings.HasSuffix(in.Name, suffix) })
}
