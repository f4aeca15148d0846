package activities

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

type describeInput struct {
	TypeName string `json:"typeName" jsonschema:"The full type name, as activities.search gives it in 'type', such as 'Elsa.HttpEndpoint'."`
	Version  int    `json:"version,omitzero" jsonschema:"Default: the newest. To edit an existing activity, give the version that it has."`
	Property string `json:"property,omitzero" jsonschema:"Only the inputs, outputs and ports whose name contains this. Use it when a result was shortened."`
}

// detail is all that an author needs to use an activity.
type detail struct {
	Type        string   `json:"type"`
	Version     int      `json:"version"`
	Versions    []int    `json:"versions,omitzero"`
	Namespace   string   `json:"namespace"`
	Name        string   `json:"name"`
	DisplayName string   `json:"displayName"`
	Description string   `json:"description"`
	Category    string   `json:"category"`
	IsBrowsable bool     `json:"isBrowsable"`
	IsTrigger   bool     `json:"isTrigger"`
	IsContainer bool     `json:"isContainer"`
	IsTerminal  bool     `json:"isTerminal"`
	Inputs      []input  `json:"inputs"`
	Outputs     []output `json:"outputs"`
	Ports       []port   `json:"ports"`
	// Outcomes are those of the activity with no input set; DynamicOutcomes say how inputs add more.
	Outcomes        []string       `json:"outcomes"`
	DynamicOutcomes []string       `json:"dynamicOutcomes,omitzero"`
	Constraints     []string       `json:"constraints"`
	Syntaxes        []string       `json:"syntaxes,omitzero"`
	Example         *jsontree.Node `json:"example,omitzero"`
}

// output is also the part that an input has in common with one.
type output struct {
	Key           string `json:"key"`
	Name          string `json:"name"`
	DisplayName   string `json:"displayName"`
	Description   string `json:"description,omitzero"`
	Type          string `json:"type"`
	Category      string `json:"category"`
	IsSensitive   bool   `json:"isSensitive"`
	IsRequired    bool   `json:"isRequired"`
	UIHint        string `json:"uiHint"`
	DefaultSyntax string `json:"defaultSyntax"`
}

type input struct {
	output
	// DefaultValue is what Studio fills in. A draft that leaves the input out does not get it.
	DefaultValue *jsontree.Node `json:"defaultValue,omitzero"`
	// LegalValues bind; SuggestedValues do not.
	LegalValues     []string `json:"legalValues,omitzero"`
	SuggestedValues []string `json:"suggestedValues,omitzero"`
	// TakesNoExpression is true of an input that Elsa stores bare.
	TakesNoExpression bool `json:"takesNoExpression,omitzero"`
}

type port struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Key is where an embedded port's child goes.
	Key string `json:"key,omitzero"`
}

// allowance bounds the parts of a detail that can be huge.
type allowance struct{ text, options, properties int }

// envelope is the room that a result needs around its item.
const envelope = 700

func getDescriptor(ctx context.Context, call *sdk.Call, in describeInput) (sdk.Result[jsontext.Value], error) {
	catalog, err := call.Catalog(ctx)
	if err != nil {
		return sdk.RawResult{}, err
	}
	d, err := find(catalog, strings.TrimSpace(in.TypeName), in.Version)
	if err != nil {
		return sdk.RawResult{}, err
	}
	result := sdk.Items[jsontext.Value](fmt.Sprintf("Described %s, version %d.", sdk.Clip(d.TypeName, briefText), d.Version), nil)
	for allowed := (allowance{math.MaxInt, math.MaxInt, math.MaxInt}); ; allowed = allowed.smaller(d) {
		if result.Items[0], err = jsontree.Encode(describe(catalog, d, in.Property, allowed)); err != nil {
			return sdk.RawResult{}, err
		}
		if result.Truncated = allowed.text != math.MaxInt; result.Truncated {
			result.Warnings = []string{allowed.warning(d)}
		}
		if len(result.Items[0]) <= call.Limits.MaxBytes-envelope || allowed.properties == 0 {
			return result, nil
		}
	}
}

// smaller gives up long texts first, then options, then properties.
func (a allowance) smaller(d *workflow.Descriptor) allowance {
	switch {
	case a.text > 1000:
		return allowance{1000, 200, a.properties}
	case a.text > 120:
		return allowance{120, 20, a.properties}
	case a.text > 0:
		return allowance{0, 5, a.properties}
	default:
		return allowance{0, 5, min(a.properties, max(len(d.Inputs), len(d.Outputs), len(d.Ports))) * 2 / 3}
	}
}

func (a allowance) warning(d *workflow.Descriptor) string {
	lost := fmt.Sprintf("texts are cut to %d bytes and lists of values to %d", a.text, a.options)
	if a.properties != math.MaxInt {
		lost += fmt.Sprintf("; of its %d inputs, %d outputs and %d ports, at most %d of each are shown, required inputs first",
			len(d.Inputs), len(d.Outputs), len(d.Ports), a.properties)
	}
	return "The descriptor is too large for one result: " + lost + `. Give "property" a part of a name to see those in full.`
}

// find accepts a type name in the wrong case, and reports the right one.
func find(catalog *workflow.Catalog, typeName string, version int) (*workflow.Descriptor, error) {
	if catalog.Find(typeName, 0) == nil {
		likely := catalog.ClosestType(typeName)
		if likely == "" || !strings.EqualFold(likely, typeName) {
			return nil, notInstalled(catalog, typeName)
		}
		typeName = likely
	}
	if d := catalog.Find(typeName, version); d != nil {
		return d, nil
	}
	return nil, sdk.Errorf(sdk.NotFound, "%s has no version %d here. The newest is %d; leave out the version to get it.",
		typeName, version, catalog.Find(typeName, 0).Version)
}

func notInstalled(catalog *workflow.Catalog, typeName string) error {
	advice := "Use activities.search to find one that is."
	if likely := catalog.ClosestType(typeName); likely != "" && likely != typeName {
		advice = fmt.Sprintf("Did you mean %q?", likely)
	}
	return sdk.Errorf(sdk.NotFound, "The activity type %q is not installed. %s", sdk.Clip(typeName, briefText), advice)
}

func describe(catalog *workflow.Catalog, d *workflow.Descriptor, property string, allowed allowance) detail {
	property = strings.ToLower(property)
	wanted := func(name, key string) bool {
		return property == "" || strings.Contains(strings.ToLower(name+"\n"+key), property)
	}
	outcomes, _ := d.Outcomes(nil)
	out := detail{
		Type: d.TypeName, Version: d.Version, Versions: otherVersions(catalog, d.TypeName), Namespace: d.Namespace, Name: d.Name,
		DisplayName: sdk.Clip(cmp.Or(d.DisplayName, d.Name), briefText), Category: sdk.Clip(d.Category, briefText),
		Description: sdk.Clip(d.Description, max(allowed.text, 120)),
		IsBrowsable: d.IsBrowsable, IsTrigger: d.IsTrigger(), IsContainer: d.IsContainer, IsTerminal: d.IsTerminal,
		Outcomes: first(outcomes, max(allowed.properties, 1)), DynamicOutcomes: first(d.DynamicOutcomes(), allowed.options), Syntaxes: catalog.Syntaxes,
		Inputs: make([]input, 0, len(d.Inputs)),
	}
	if allowed.properties >= briefNames {
		out.Constraints, out.Example = constraints(d), example(catalog, d)
	}
	for i := range d.Inputs {
		if in := &d.Inputs[i]; wanted(in.Name, in.Key()) {
			out.Inputs = append(out.Inputs, describeInputOf(in, allowed))
		}
	}
	if len(out.Inputs) > allowed.properties {
		required := slices.DeleteFunc(slices.Clone(out.Inputs), func(in input) bool { return !in.IsRequired })
		out.Inputs = first(append(required, slices.DeleteFunc(out.Inputs, func(in input) bool { return in.IsRequired })...), allowed.properties)
	}
	for _, o := range d.Outputs {
		if key := o.Key(); wanted(o.Name, key) && len(out.Outputs) < allowed.properties {
			out.Outputs = append(out.Outputs, output{
				Key: key, Name: o.Name, DisplayName: sdk.Clip(cmp.Or(o.DisplayName, o.Name), briefText),
				Description: sdk.Clip(o.Description, allowed.text), Type: workflow.ShortTypeName(o.TypeName),
			})
		}
	}
	for _, p := range d.Ports {
		described := port{Name: p.Name, Type: p.Type}
		if p.Type == workflow.PortEmbedded {
			described.Key = p.Key()
		}
		if wanted(p.Name, described.Key) && len(out.Ports) < allowed.properties {
			out.Ports = append(out.Ports, described)
		}
	}
	return out
}

func describeInputOf(in *workflow.InputDescriptor, allowed allowance) input {
	described := input{
		output: output{
			Key: in.Key(), Name: in.Name, DisplayName: sdk.Clip(cmp.Or(in.DisplayName, in.Name), briefText), Description: sdk.Clip(in.Description, allowed.text),
			Type: workflow.ShortTypeName(in.TypeName), Category: sdk.Clip(in.Category, briefText), IsSensitive: in.IsSensitive, IsRequired: in.IsRequired,
			UIHint: in.UIHint, DefaultSyntax: cmp.Or(in.DefaultSyntax, "Literal"),
		},
		TakesNoExpression: !in.IsWrapped,
	}
	if in.DefaultValue != nil && !in.IsSensitive && len(in.DefaultValue.JSON()) <= allowed.text {
		described.DefaultValue = in.DefaultValue
	}
	if in.IsEnum() {
		described.LegalValues = first(in.Options, allowed.options)
	} else {
		described.SuggestedValues = first(in.Options, allowed.options)
	}
	return described
}
