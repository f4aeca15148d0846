package workflow

import (
	"slices"
	"strings"
	"unicode"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Descriptor describes one version of an installed activity type. It holds
// the part of Elsa's descriptor that Weaver uses, under Elsa's names.
type Descriptor struct {
	TypeName    string `json:"typeName"`
	Version     int    `json:"version"`
	Namespace   string `json:"namespace,omitzero"`
	Name        string `json:"name"`
	DisplayName string `json:"displayName,omitzero"`
	Description string `json:"description,omitzero"`
	Category    string `json:"category,omitzero"`
	// Kind is Action, Trigger, Job or Task.
	Kind        string             `json:"kind,omitzero"`
	IsBrowsable bool               `json:"isBrowsable"`
	IsContainer bool               `json:"isContainer,omitzero"`
	IsStart     bool               `json:"isStart,omitzero"`
	IsTerminal  bool               `json:"isTerminal,omitzero"`
	Inputs      []InputDescriptor  `json:"inputs,omitzero"`
	Outputs     []OutputDescriptor `json:"outputs,omitzero"`
	Ports       []Port             `json:"ports,omitzero"`
	// ConstructionProperties are set on every new activity of this type. A workflow
	// used as an activity has WorkflowDefinitionId and WorkflowDefinitionVersionId here.
	ConstructionProperties *jsontree.Node `json:"constructionProperties,omitzero"`
}

// InputDescriptor describes one input of an activity type.
type InputDescriptor struct {
	Name        string `json:"name"`
	TypeName    string `json:"typeName,omitzero"`
	DisplayName string `json:"displayName,omitzero"`
	Description string `json:"description,omitzero"`
	Category    string `json:"category,omitzero"`
	// IsWrapped says that the value is written as {typeName, expression}, not bare.
	IsWrapped   bool `json:"isWrapped"`
	IsSensitive bool `json:"isSensitive,omitzero"`
	// IsRequired comes from RequiredInputs, or from a catalog that says so itself.
	IsRequired    bool           `json:"isRequired,omitzero"`
	UIHint        string         `json:"uiHint,omitzero"`
	DefaultSyntax string         `json:"defaultSyntax,omitzero"`
	DefaultValue  *jsontree.Node `json:"defaultValue,omitzero"`
	// Options are the values that Studio offers. Only those of an enum are binding: see IsEnum.
	Options []string `json:"options,omitzero"`

	key string
}

// OutputDescriptor describes one output of an activity type.
type OutputDescriptor struct {
	Name        string `json:"name"`
	TypeName    string `json:"typeName,omitzero"`
	DisplayName string `json:"displayName,omitzero"`
	Description string `json:"description,omitzero"`
}

// Port is an outcome (PortFlow) or a place for one child activity (PortEmbedded).
type Port struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName,omitzero"`
	Type        string `json:"type"`
}

// The types of port.
const (
	PortFlow     = "Flow"
	PortEmbedded = "Embedded"
)

// vendor returns the first part of the type's name.
func (d *Descriptor) vendor() string {
	vendor, _, _ := strings.Cut(d.TypeName, ".")
	return vendor
}

// IsTrigger reports whether the activity can start a workflow.
func (d *Descriptor) IsTrigger() bool { return d != nil && strings.EqualFold(d.Kind, "Trigger") }

// WorkflowDefinitionID names the workflow behind a workflow used as an activity, and is otherwise "".
func (d *Descriptor) WorkflowDefinitionID() string {
	if d == nil {
		return ""
	}
	return d.ConstructionProperties.Get("WorkflowDefinitionId").Str()
}

// Input finds an input by JSON key or name, in any case. A nil descriptor has none.
func (d *Descriptor) Input(key string) *InputDescriptor {
	if d == nil {
		return nil
	}
	for i := range d.Inputs {
		if in := &d.Inputs[i]; strings.EqualFold(in.Name, key) || strings.EqualFold(in.Key(), key) {
			return in
		}
	}
	return nil
}

// Output finds an output by JSON key or name, in any case.
func (d *Descriptor) Output(key string) *OutputDescriptor {
	if d == nil {
		return nil
	}
	for i := range d.Outputs {
		if out := &d.Outputs[i]; namesProperty(out.Name, key) {
			return out
		}
	}
	return nil
}

// EmbeddedPort finds an embedded port by JSON key or name, in any case.
func (d *Descriptor) EmbeddedPort(key string) *Port {
	if d == nil {
		return nil
	}
	for i := range d.Ports {
		if port := &d.Ports[i]; port.Type == PortEmbedded && namesProperty(port.Name, key) {
			return port
		}
	}
	return nil
}

// EmbeddedKeys returns the JSON keys of the embedded ports. A nil descriptor has none.
func (d *Descriptor) EmbeddedKeys() (keys []string) {
	if d == nil {
		return nil
	}
	for _, port := range d.Ports {
		if port.Type == PortEmbedded {
			keys = append(keys, port.Key())
		}
	}
	return keys
}

// Key returns the property that holds the input in an activity's JSON.
func (in *InputDescriptor) Key() string {
	if in.key != "" {
		return in.key
	}
	return propertyKey(in.Name)
}

// Clashes reports whether the input's key is one that every activity uses for
// itself, such as id or name. A string under that key is the activity's own.
func (in *InputDescriptor) Clashes() bool {
	return slices.Contains([]string{"id", "nodeId", "name", "type", "version", "customProperties", "metadata"}, in.Key())
}

// Key returns the property that holds the output's binding in an activity's JSON.
func (out *OutputDescriptor) Key() string { return propertyKey(out.Name) }

// Key returns the property that holds an embedded port's child in an activity's JSON.
func (p *Port) Key() string { return propertyKey(p.Name) }

func namesProperty(name, key string) bool {
	return strings.EqualFold(name, key) || strings.Contains(name, " ") && strings.EqualFold(propertyKey(name), key)
}

// propertyKey camel-cases a name as .NET does (URLPath becomes urlPath), after
// joining its words: "Call Control ID" labels the property CallControlId.
func propertyKey(name string) string {
	if strings.Contains(name, " ") {
		words := strings.Fields(name)
		for i, word := range words {
			if word == "ID" {
				words[i] = "Id"
			}
		}
		name = strings.Join(words, "")
	}
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsUpper(r) || i > 0 && i+1 < len(runes) && !unicode.IsUpper(runes[i+1]) {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}
