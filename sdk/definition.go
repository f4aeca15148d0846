package sdk

import (
	"time"

	"github.com/weaver/weaver/sdk/workflow"
)

// DefinitionSummary describes one version of a workflow.
type DefinitionSummary struct {
	// ID names the version, and DefinitionID the workflow.
	ID               string    `json:"id"`
	DefinitionID     string    `json:"definitionId"`
	Name             string    `json:"name"`
	Description      string    `json:"description"`
	Version          int       `json:"version"`
	IsLatest         bool      `json:"isLatest"`
	IsPublished      bool      `json:"isPublished"`
	IsReadonly       bool      `json:"isReadonly"`
	IsSystem         bool      `json:"isSystem,omitzero"`
	MaterializerName string    `json:"materializerName"`
	ProviderName     string    `json:"providerName"`
	CreatedAt        time.Time `json:"createdAt,omitzero"`
	Labels           []string  `json:"labels,omitempty"`
	// PublishedVersion is the workflow's live version, where it has one and the host knows it.
	PublishedVersion int `json:"publishedVersion,omitzero"`

	ActivityTypes []string `json:"activityTypes"`
	// Variables, Inputs and Outputs are names.
	Variables []string `json:"variables"`
	Inputs    []string `json:"inputs"`
	Outputs   []string `json:"outputs"`
}

// Definition is one version of a workflow with its content.
type Definition struct {
	DefinitionSummary
	// Revision changes whenever the content does, hidden values included.
	Revision string `json:"revision"`
	// Hidden has a digest of the value behind each placeholder. It tells whether that value
	// differs between two versions of one workflow, and nothing else.
	Hidden map[string]string `json:"hidden,omitzero"`
	// Document has placeholders where the workflow holds secrets.
	Document *workflow.Document `json:"document"`
}

// DefinitionRef names a version: by VersionID, or else by DefinitionID with Version or
// Published. With neither of those it names the latest.
type DefinitionRef struct {
	DefinitionID string `json:"definitionId,omitzero"`
	Version      int    `json:"version,omitzero"`
	Published    bool   `json:"published,omitzero"`
	VersionID    string `json:"versionId,omitzero"`
}

// DefinitionQuery selects workflows; all that is set must match. It can be a tool's input as it is.
type DefinitionQuery struct {
	Query        string `json:"query,omitzero" jsonschema:"Words to find in the name, description, id or activity types."`
	Name         string `json:"name,omitzero" jsonschema:"Part of the name."`
	Published    *bool  `json:"published,omitzero" jsonschema:"true: the published version of each workflow. false: workflows whose latest version is a draft. Default: the latest version of each."`
	ActivityType string `json:"activityType,omitzero" jsonschema:"An activity type that the workflow uses, such as Elsa.SendEmail."`
	Label        string `json:"label,omitzero" jsonschema:"The name of a label."`
	Paging
}

// UsageQuery selects workflows by what they use; all that is set must match. It can be a tool's input as it is.
type UsageQuery struct {
	ActivityType string `json:"activityType,omitzero" jsonschema:"An activity type, such as Elsa.SendEmail."`
	Variable     string `json:"variable,omitzero" jsonschema:"The name of a variable."`
	Input        string `json:"input,omitzero" jsonschema:"The name of an input."`
	Output       string `json:"output,omitzero" jsonschema:"The name of an output."`
	Syntax       string `json:"syntax,omitzero" jsonschema:"An expression syntax, such as JavaScript, Liquid or CSharp."`
	Workflow     string `json:"workflow,omitzero" jsonschema:"The definitionId of a workflow that is dispatched, executed or used as an activity."`
	Query        string `json:"query,omitzero" jsonschema:"Text to find in values and scripts, such as a host name."`
	Paging
}

// DefinitionUsages is one version of a workflow with the places that match a [UsageQuery].
type DefinitionUsages struct {
	ID           string           `json:"id"`
	DefinitionID string           `json:"definitionId"`
	Name         string           `json:"name"`
	Version      int              `json:"version"`
	IsLatest     bool             `json:"isLatest"`
	IsPublished  bool             `json:"isPublished"`
	Usages       []workflow.Usage `json:"usages"`
	// UsageCount counts all matching places; Usages holds the first of them.
	UsageCount int `json:"usageCount"`
}
