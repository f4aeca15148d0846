package workflow

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/weaver/weaver/sdk/jsontree"
)

// renamedInputs holds the JSON keys of inputs whose descriptor name is a label, by type and name.
var renamedInputs = map[[2]string]string{
	{"Elsa.DownloadHttpFile", "Content"}:                           "requestContent",
	{"Elsa.Slack.Channels.GetChannelMessage", "Message Timestamp"}: "messageTs",
	{"Elsa.Slack.Files.UploadFile", "Thread Timestamp"}:            "threadTs",
}

// readDescriptor fills in what an incomplete descriptor leaves out. Without a type name it returns nil.
func readDescriptor(node *jsontree.Node) *Descriptor {
	typeName := strings.TrimSpace(node.Get("typeName").Str())
	if typeName == "" {
		return nil
	}
	dot := strings.LastIndexByte(typeName, '.')
	d := &Descriptor{
		TypeName:    typeName,
		Version:     max(node.Get("version").Int(), 1),
		Namespace:   cmp.Or(internedText(node, "namespace"), typeName[:max(dot, 0)]),
		Name:        cmp.Or(node.Get("name").Str(), typeName[dot+1:]),
		DisplayName: localisedText(node.Get("displayName")),
		Description: localisedText(node.Get("description")),
		Category:    localisedText(node.Get("category")),
		Kind:        enumName(node.Get("kind"), "Action", "Trigger", "Job", "Task"),
		IsBrowsable: trueByDefault(node.Get("isBrowsable")),
		IsContainer: node.Get("isContainer").True(),
		IsStart:     node.Get("isStart").True(),
		IsTerminal:  node.Get("isTerminal").True(),
	}
	if properties := node.Get("constructionProperties"); len(properties.Fields()) > 0 {
		d.ConstructionProperties = properties.Clone()
	}
	inputs := namedEntries(node.Get("inputs"))
	d.Inputs = slices.Grow(d.Inputs, len(inputs))
	for _, in := range inputs {
		d.Inputs = append(d.Inputs, readInputDescriptor(typeName, in))
	}
	for _, out := range namedEntries(node.Get("outputs")) {
		d.Outputs = append(d.Outputs, OutputDescriptor{
			Name:        internedText(out, "name"),
			TypeName:    internedText(out, "typeName"),
			DisplayName: localisedText(out.Get("displayName")),
			Description: localisedText(out.Get("description")),
		})
	}
	for _, port := range namedEntries(node.Get("ports")) {
		d.Ports = append(d.Ports, Port{
			Name:        internedText(port, "name"),
			DisplayName: localisedText(port.Get("displayName")),
			Type:        cmp.Or(enumName(port.Get("type"), PortEmbedded, PortFlow), PortFlow),
		})
	}
	return d
}

func readInputDescriptor(typeName string, node *jsontree.Node) InputDescriptor {
	in := InputDescriptor{
		Name:          internedText(node, "name"),
		TypeName:      internedText(node, "typeName"),
		DisplayName:   localisedText(node.Get("displayName")),
		Description:   localisedText(node.Get("description")),
		Category:      localisedText(node.Get("category")),
		IsWrapped:     trueByDefault(node.Get("isWrapped")),
		IsSensitive:   node.Get("isSensitive").True(),
		IsRequired:    node.Get("isRequired").True(),
		UIHint:        internedText(node, "uiHint"),
		DefaultSyntax: internedText(node, "defaultSyntax"),
		Options:       readOptions(node),
	}
	if value := node.Get("defaultValue"); !value.Is(jsontree.Null) {
		in.DefaultValue = value.Clone()
	}
	in.key = unique.Make(cmp.Or(renamedInputs[[2]string{typeName, in.Name}], propertyKey(in.Name))).Value()
	in.IsRequired = in.IsRequired || slices.Contains(RequiredInputs(typeName), in.key)
	return in
}

// readOptions reads the choices of a drop-down, check list or radio list, or a plain options list.
func readOptions(input *jsontree.Node) []string {
	ui := input.Get("uiSpecifications")
	items := slices.Concat(
		input.Get("options").List(),
		input.Get("options", "items").List(),
		ui.Get("dropdown", "selectList", "items").List(),
		ui.Get("checklist", "checkList", "items").List(),
		ui.Get("radiolist", "radioList", "items").List(),
	)
	var options []string
	for _, item := range items {
		if value := cmp.Or(item.Str(), item.Get("value").Str()); value != "" {
			options = append(options, value)
		}
	}
	return options
}

func namedEntries(list *jsontree.Node) []*jsontree.Node {
	return slices.DeleteFunc(slices.Clone(list.List()), func(n *jsontree.Node) bool { return n.Get("name").Str() == "" })
}

// internedText shares the storage of a string that many descriptors repeat.
func internedText(node *jsontree.Node, key string) string {
	return unique.Make(node.Get(key).Str()).Value()
}

// localisedText reads a string, a serialised .NET LocalizedString, or texts by language.
func localisedText(node *jsontree.Node) string {
	text := cmp.Or(node.Str(), node.Get("value").Str(), node.Get("en").Str(), node.Get("en-US").Str())
	if fields := node.Fields(); text == "" && len(fields) > 0 {
		text = fields[0].Value.Str()
	}
	return unique.Make(strings.TrimSpace(text)).Value()
}

func trueByDefault(node *jsontree.Node) bool { return node.Is(jsontree.Null) || node.True() }

// enumName reads a .NET enum written by name, in any case, or by number.
func enumName(node *jsontree.Node, names ...string) string {
	for i, name := range names {
		if strings.EqualFold(node.Str(), name) || node.Str() == string(rune('0'+i)) {
			return name
		}
	}
	return ""
}
