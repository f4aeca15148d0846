package sdk

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says whether a plugin offers tools or a model.
type Kind string

// The kinds of plugin.
const (
	KindTools    Kind = "tools"
	KindProvider Kind = "provider"
)

// Manifest is all that a plugin declares.
type Manifest struct {
	Name             string         `json:"name"`
	Version          string         `json:"version"`
	Kind             Kind           `json:"kind"`
	DisplayName      string         `json:"displayName"`
	Description      string         `json:"description"`
	Tools            []ToolSpec     `json:"tools"`
	ContextProviders []ContextSpec  `json:"contextProviders"`
	Agents           []Agent        `json:"agents"`
	SettingsSchema   jsontext.Value `json:"settingsSchema,omitzero"`
	NeedsNetwork     bool           `json:"needsNetwork"`
}

var (
	pluginName     = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	toolName       = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]*(\.[a-zA-Z0-9_-]+)+$`)
	attachmentKind = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

// maxName is the longest tool name that model APIs accept.
const maxName = 64

// Check returns every reason why a host refuses the manifest.
func (m Manifest) Check() error {
	c := checker{seen: map[string]bool{}}
	subject := c.name("plugin", m.Name, pluginName, "lower-case words joined by hyphens")
	oneOf(&c, subject, "kind", m.Kind, KindTools, KindProvider)
	if m.Kind == KindTools && len(m.Tools)+len(m.ContextProviders)+len(m.Agents) == 0 {
		c.fault(subject, "it declares no tool, attachment kind or agent")
	}
	if len(m.SettingsSchema) > 0 {
		c.schema(subject+" settings", m.SettingsSchema)
	}
	for _, tool := range m.Tools {
		c.tool(tool)
	}
	for _, provider := range m.ContextProviders {
		subject := c.name("attachment kind", provider.Kind, attachmentKind, "letters and digits")
		c.permissions(subject, provider.Permissions, provider.OptionalPermissions)
	}
	for _, agent := range m.Agents {
		c.agent(agent)
	}
	return errors.Join(c.faults...)
}

// Check returns every reason why a host refuses the agent.
func (a Agent) Check() error {
	c := checker{seen: map[string]bool{}}
	c.agent(a)
	return errors.Join(c.faults...)
}

type checker struct {
	seen   map[string]bool
	faults []error
}

func (c *checker) fault(subject, format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf("%s: %s", subject, fmt.Sprintf(format, args...)))
}

// name checks a name's form and uniqueness, and returns the subject for further faults.
func (c *checker) name(what, name string, pattern *regexp.Regexp, form string) string {
	subject := fmt.Sprintf("%s %q", what, name)
	if !pattern.MatchString(name) || len(name) > maxName {
		c.fault(subject, "the name must be %s, at most %d characters", form, maxName)
	}
	key := what + " " + FlatName(name)
	if c.seen[key] {
		c.fault(subject, "it is declared twice (dots count as underscores)")
	}
	c.seen[key] = true
	return subject
}

func (c *checker) tool(t ToolSpec) {
	subject := c.name("tool", t.Name, toolName, `dotted, like "orders.search"`)
	if strings.TrimSpace(t.Description) == "" {
		c.fault(subject, "it needs a description, which is how a model chooses it")
	}
	oneOf(c, subject, "mutability", t.Mutability, ReadOnly, Proposal, Administrative)
	oneOf(c, subject, "dangerLevel", t.DangerLevel, dangerLevels...)
	oneOf(c, subject, "tenantBehavior", t.TenantBehavior, TenantScoped, HostScoped, CrossTenantDenied)
	oneOf(c, subject, "auditBehavior", t.AuditBehavior, RecordNone, RecordInvocation, RecordInvocationAndResult)
	if t.Mutability == Proposal && !slices.Contains(t.Permissions, WriteDefinitions) {
		c.fault(subject, "a Proposal tool must list the permission %s", WriteDefinitions)
	}
	c.permissions(subject, t.Permissions, t.OptionalPermissions)
	c.schema(subject, t.Schema)
}

func (c *checker) agent(a Agent) {
	subject := c.name("agent", a.Name, pluginName, "lower-case words joined by hyphens")
	if strings.TrimSpace(a.Instructions) == "" {
		c.fault(subject, "it needs instructions")
	}
}

func (c *checker) permissions(subject string, lists ...[]string) {
	for _, permission := range slices.Concat(lists...) {
		if permission == "" || strings.ContainsAny(permission, "* \t\n") {
			c.fault(subject, "permission %q must be one exact permission, without wildcards", permission)
		}
	}
}

func (c *checker) schema(subject string, schema jsontext.Value) {
	if _, err := CompileSchema(schema); err != nil {
		c.fault(subject, "%v", err)
	}
}

func oneOf[T ~string](c *checker, subject, field string, value T, legal ...T) {
	if !slices.Contains(legal, value) {
		c.fault(subject, "%s is %q, and must be one of %v", field, value, legal)
	}
}

// FlatName spells a tool's name for model APIs, which allow no dots.
// No two tools of one host have the same flat name.
func FlatName(tool string) string { return strings.ReplaceAll(tool, ".", "_") }
