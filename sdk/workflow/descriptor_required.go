package workflow

import (
	"fmt"
	"slices"
)

// requiredInputs holds, by JSON key, the inputs without which Elsa's own activities
// fault or do nothing. Elsa's descriptors do not mark them.
var requiredInputs = map[string][]string{
	"Elsa.AddLdapEntry":                     {"entryDn"},
	"Elsa.AzureServiceBus.MessageReceived":  {"queueOrTopic"},
	"Elsa.AzureServiceBus.Send.SendMessage": {"queueOrTopic", "messageBody"},
	"Elsa.BulkDispatchWorkflows":            {"workflowDefinitionId", "items"},
	"Elsa.CompareLdapEntry":                 {"entryDn", "attribute"},
	"Elsa.Correlate":                        {"correlationId"},
	"Elsa.CreateZipArchive":                 {"entries"},
	"Elsa.Cron":                             {"cronExpression"},
	"Elsa.Delay":                            {"timeSpan"},
	"Elsa.DeleteLdapEntry":                  {"entryDn"},
	"Elsa.DispatchWorkflow":                 {"workflowDefinitionId"},
	"Elsa.DownloadHttpFile":                 {"url"},
	"Elsa.Event":                            {"eventName"},
	"Elsa.ExecuteWorkflow":                  {"workflowDefinitionId"},
	"Elsa.FlowDecision":                     {"condition"},
	"Elsa.FlowSendHttpRequest":              {"url"},
	"Elsa.For":                              {"end"},
	"Elsa.ForEach":                          {"items"},
	"Elsa.HttpEndpoint":                     {"path"},
	"Elsa.If":                               {"condition"},
	"Elsa.Kafka.MessageReceived":            {"consumerDefinitionId"},
	"Elsa.Log":                              {"message"},
	"Elsa.ModifyLdapEntry":                  {"entryDn", "modifications"},
	"Elsa.MoveLdapEntry":                    {"entryDn"},
	"Elsa.OpenFile":                         {"path"},
	"Elsa.ParallelForEach":                  {"items"},
	"Elsa.PublishEvent":                     {"eventName"},
	"Elsa.ReadCsv":                          {"csvData"},
	"Elsa.RunCSharp":                        {"script"},
	"Elsa.RunJavaScript":                    {"script"},
	"Elsa.RunPython":                        {"script"},
	"Elsa.RunTask":                          {"taskName"},
	"Elsa.SaveFile":                         {"data", "path"},
	"Elsa.SendEmail":                        {"to"},
	"Elsa.SendHttpRequest":                  {"url"},
	"Elsa.ServiceBus.Kafka.ProduceMessage":  {"topic", "producerDefinitionId", "content"},
	"Elsa.SetName":                          {"value"},
	"Elsa.SetOutput":                        {"outputName"},
	"Elsa.SetVariable":                      {"variable"},
	"Elsa.Slack.Messages.CreateMessage":     {"channel", "text", "token"},
	"Elsa.SqlCommand":                       {"client", "connectionString", "command"},
	"Elsa.SqlQuery":                         {"client", "connectionString", "query"},
	"Elsa.SqlSingleValue":                   {"client", "connectionString", "command"},
	"Elsa.StartAt":                          {"dateTime"},
	"Elsa.Timer":                            {"interval"},
	"Elsa.While":                            {"condition"},
	"Elsa.WriteFileHttpResponse":            {"content"},
}

// RequiredInputs returns the JSON keys of the inputs that one of Elsa's own
// activities cannot do without. The caller must not change the list.
func RequiredInputs(typeName string) []string { return requiredInputs[typeName] }

// Requiring returns a catalog in which more inputs are required: keys or names, by activity type.
// It warns of an input that no version of an installed type has. Types that are not installed are passed over.
func (c *Catalog) Requiring(inputs map[string][]string) *Catalog {
	if c == nil || len(inputs) == 0 {
		return c
	}
	descriptors := slices.Clone(c.Descriptors)
	var warnings []string
	for i, d := range descriptors {
		if len(inputs[d.TypeName]) == 0 {
			continue
		}
		marked, versions := *d, c.Versions(d.TypeName)
		marked.Inputs, descriptors[i] = slices.Clone(d.Inputs), &marked
		for _, key := range inputs[d.TypeName] {
			if in := marked.Input(key); in != nil {
				in.IsRequired = true
			} else if d == versions[0] && !slices.ContainsFunc(versions, func(v *Descriptor) bool { return v.Input(key) != nil }) {
				warnings = append(warnings, fmt.Sprintf("The configuration requires the input %q of %s, which has no such input.", key, d.TypeName))
			}
		}
	}
	stricter := NewCatalog(descriptors...)
	stricter.Syntaxes = c.Syntaxes
	for _, warning := range slices.Concat(warnings, c.Warnings) {
		stricter.warn(warning)
	}
	return stricter
}
