package config

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestModelFor(t *testing.T) {
	hosts, own := map[string]any{"baseUrl": "host", "apiKey": "host-key"}, map[string]any{"baseUrl": "own"}
	other := map[string]any{"token": "other-token"}
	cfg := &Config{
		Model: Model{Provider: "p", Name: "small", Settings: hosts, Agents: map[string]Model{"author": {Name: "large", ContextTokens: 5000}}},
		Tenants: map[string]Tenant{
			"plain":   {},
			"private": {Model: Model{Settings: own}},
			"mixed":   {Model: Model{Agents: map[string]Model{"author": {Provider: "q", Name: "other", Settings: other}}}},
		},
	}
	for _, test := range []struct {
		tenant, agent string
		want          Model
	}{
		{"plain", "", Model{Provider: "p", Name: "small", Settings: hosts, ContextTokens: 128000}},
		{"plain", "author", Model{Provider: "p", Name: "large", Settings: hosts, ContextTokens: 5000}},
		{"private", "author", Model{Provider: "p", Name: "small", Settings: own, ContextTokens: 128000}},
		{"mixed", "", Model{Provider: "p", Name: "small", Settings: hosts, ContextTokens: 128000}},
		{"mixed", "author", Model{Provider: "q", Name: "other", Settings: other, ContextTokens: 128000}},
	} {
		if diff := cmp.Diff(test.want, cfg.ModelFor(test.tenant, test.agent)); diff != "" {
			t.Errorf("%s, agent %q: %s", test.tenant, test.agent, diff)
		}
	}
	if got := cfg.Secrets(); !slices.Equal(got, []string{"host-key", "other-token"}) {
		t.Errorf("Secrets() = %q", got)
	}
}
