package workflow

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// OutcomeDone is the outcome of an activity that names no other.
const OutcomeDone = "Done"

// endpointOutcomes are the outcomes that an HTTP endpoint's flags switch on.
var endpointOutcomes = map[string]string{
	"exposeRequestTooLargeOutcome":      "Request too large",
	"exposeFileTooLargeOutcome":         "File too large",
	"exposeInvalidFileExtensionOutcome": "Invalid file extension",
	"exposeInvalidFileMimeTypeOutcome":  "Invalid file MIME type",
}

// Outcomes lists the outcomes of an activity of this type, given its JSON (nil
// for one with no inputs set). The list is not complete if the type is unknown,
// or an input that names outcomes is computed at run time.
func (d *Descriptor) Outcomes(activity *jsontree.Node) (outcomes []string, complete bool) {
	if d == nil {
		return nil, false
	}
	add := func(names ...string) { outcomes = append(outcomes, names...) }
	complete = true
	for i := range d.Inputs {
		in := &d.Inputs[i]
		switch source := d.outcomeSource(in); source {
		case outcomesFromCases:
			for _, c := range activity.Get(in.Key()).List() {
				add(c.Get("label").Str())
			}
		case outcomesFromFlag:
			if activity.Get(in.Key()).True() {
				add(endpointOutcomes[in.Key()])
			}
		case outcomesFromNames, outcomesFromStatusCodes:
			value, known := ConstantValue(activity.Get(in.Key()))
			if known && value.Is(jsontree.Null) {
				value = in.DefaultValue
			}
			names, listed := constantNames(value)
			add(names...)
			complete = complete && known && listed
			if source == outcomesFromStatusCodes {
				add("Unmatched status code", "Failed to connect", "Timeout", OutcomeDone)
			}
		}
	}
	hasFlowPort := false
	for _, port := range d.Ports {
		if port.Type == PortFlow {
			add(port.Name)
			hasFlowPort = true
		}
	}
	if !hasFlowPort && (d.TypeName != "Elsa.FlowFork" || len(outcomes) == 0) {
		add(OutcomeDone)
	}
	seen := make(map[string]bool, len(outcomes))
	return slices.DeleteFunc(outcomes, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || name == ""
	}), complete
}

// DynamicOutcomes says in words how the type's inputs add outcomes.
func (d *Descriptor) DynamicOutcomes() []string {
	var rules []string
	for i := range d.Inputs {
		in := &d.Inputs[i]
		switch d.outcomeSource(in) {
		case outcomesFromCases:
			rules = append(rules, "the label of each entry in "+in.Key())
		case outcomesFromFlag:
			rules = append(rules, `"`+endpointOutcomes[in.Key()]+`" if `+in.Key()+" is true")
		case outcomesFromNames:
			rules = append(rules, "each name in "+in.Key())
		case outcomesFromStatusCodes:
			rules = append(rules, "each number in "+in.Key()+`, as text ("200"); Done fires as well as the status outcome`)
		}
	}
	return rules
}

type outcomeSource uint8

const (
	outcomesFromNothing outcomeSource = iota
	outcomesFromCases
	outcomesFromFlag
	outcomesFromNames
	outcomesFromStatusCodes
)

func (d *Descriptor) outcomeSource(in *InputDescriptor) outcomeSource {
	switch {
	case in.UIHint == "flow-switch-editor", d.TypeName == "Elsa.FlowSwitch" && in.Name == "Cases":
		return outcomesFromCases
	case in.UIHint == "dynamic-outcomes", d.TypeName == "Elsa.FlowFork" && in.Name == "Branches":
		return outcomesFromNames
	case d.TypeName == "Elsa.FlowSendHttpRequest" && in.Name == "ExpectedStatusCodes":
		return outcomesFromStatusCodes
	case d.TypeName == "Elsa.HttpEndpoint" && endpointOutcomes[in.Key()] != "":
		return outcomesFromFlag
	default:
		return outcomesFromNothing
	}
}

// ConstantValue returns the value of an input, wrapped or bare, unless it is computed at run
// time. An unset input is a known nil. Elsa stores lists and objects as JSON in a
// string: see DecodedValue.
func ConstantValue(input *jsontree.Node) (value *jsontree.Node, known bool) {
	expression := input.Get("expression")
	if expression == nil && input.Get("typeName") == nil {
		return input, true
	}
	switch expression.Get("type").Str() {
	case "", "Literal", "Object", "Json":
		return expression.Get("value"), true
	default:
		return nil, false
	}
}

// DecodedValue returns the list or object that a string holds as JSON, and any other value as it is.
func DecodedValue(value *jsontree.Node) *jsontree.Node {
	if text := strings.TrimSpace(value.Str()); strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		if decoded, err := jsontree.Parse([]byte(text)); err == nil {
			return decoded
		}
	}
	return value
}

func constantNames(value *jsontree.Node) (names []string, listed bool) {
	value = DecodedValue(value)
	for _, item := range value.List() {
		names = append(names, item.Str())
	}
	return names, value.Is(jsontree.Array) || value.Str() == ""
}
