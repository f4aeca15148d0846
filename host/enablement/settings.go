package enablement

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// settings are a tenant's settings for one plugin.
type settings struct {
	Values jsontext.Value `json:"values"`
	// SecretNames are kept, so that an upgrade cannot reveal a secret by no longer marking it.
	SecretNames  []string `json:"secretNames"`
	SecretValues []string `json:"secretValues"`
}

// shown returns a plugin's settings without their secrets, and the names of the secrets that are set.
func (g *Grants) shown(p *registry.Plugin) (values map[string]*jsontree.Node, secrets []string) {
	s := g.decisions[p.Name].settings
	values = s.byName()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if s.isSecret(name, p) {
			delete(values, name)
			secrets = append(secrets, name)
		}
	}
	return values, secrets
}

func (s settings) byName() map[string]*jsontree.Node {
	values := map[string]*jsontree.Node{}
	stored, _ := jsontree.Parse(s.Values) // No settings have no fields.
	for _, field := range stored.Fields() {
		values[field.Key] = field.Value
	}
	return values
}

// isSecret reports whether a setting was stored as a secret, or the schema marks it or any part of it as one.
func (s settings) isSecret(name string, p *registry.Plugin) bool {
	schema, _ := jsontree.Parse(p.Manifest.SettingsSchema) // A plugin without a schema marks nothing.
	property := schema.Get("properties", name)
	if property == nil || contains(property, "$ref") {
		// What governs the setting is elsewhere in the schema.
		property = schema
	}
	return slices.Contains(s.SecretNames, name) || contains(property, "writeOnly")
}

// contains reports whether a keyword is set anywhere in a schema.
func contains(schema *jsontree.Node, keyword string) bool {
	return slices.ContainsFunc(schema.Fields(), func(field jsontree.Member) bool {
		return field.Key == keyword && field.Value.Str() != "false" || contains(field.Value, keyword)
	}) || slices.ContainsFunc(schema.List(), func(item *jsontree.Node) bool { return contains(item, keyword) })
}

// replacedBy returns the given settings, checked, with the present secrets that they leave out.
func (s settings) replacedBy(given *jsontree.Node, p *registry.Plugin) (next *settings, err error) {
	values := s.byName()
	maps.DeleteFunc(values, func(name string, _ *jsontree.Node) bool {
		return !s.isSecret(name, p) || p.Settings == nil || !slices.Contains(p.Settings.Properties(), name)
	})
	for _, field := range given.Fields() {
		values[field.Key] = field.Value
	}
	maps.DeleteFunc(values, func(_ string, value *jsontree.Node) bool { return value.Is(jsontree.Null) })

	next = new(settings)
	for name, value := range values {
		if s.isSecret(name, p) {
			next.SecretNames, next.SecretValues = append(next.SecretNames, name), appendValues(next.SecretValues, value)
		}
	}
	if next.Values, err = jsontree.Encode(values); err != nil {
		return nil, err
	}
	if p.Settings == nil {
		if len(values) > 0 {
			return nil, sdk.Errorf(sdk.InvalidArgument, "The %s plugin has no settings.", p.Name)
		}
	} else if err := p.Settings.Check(next.Values); err != nil {
		return nil, sdk.Errorf(sdk.InvalidArgument, "The settings do not fit the schema of the %s plugin: %s.", p.Name, without(err.Error(), next.SecretValues))
	}
	return next, nil
}

func appendValues(values []string, n *jsontree.Node) []string {
	if (n.Is(jsontree.String) || n.Is(jsontree.Number)) && n.Text != "" {
		return append(values, n.Text)
	}
	for _, field := range n.Fields() {
		values = appendValues(values, field.Value)
	}
	for _, item := range n.List() {
		values = appendValues(values, item)
	}
	return values
}

// without removes the secrets that a validator's message quotes.
func without(message string, secrets []string) string {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, strconv.Quote(secret), "[REDACTED]", secret, "[REDACTED]")
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
