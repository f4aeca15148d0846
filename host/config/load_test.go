package config_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
)

const valid = `
auth:
  tokens: [{token: "${TOKEN}", actor: author, tenant: acme, permissions: ["*"]}]
  roles:
    Author: ["ai:chat"]
    Billing: {permissions: ["ai:chat"], definitionIds: [invoice]}
tenants:
  acme: {source: {folder: ./workspace}}
model: {provider: some, settings: {apiKey: "${KEY}", baseUrl: "$${KEPT}"}}
`

func parse(t *testing.T, text string) (*config.Config, error) {
	t.Setenv("TOKEN", "0123: #null")
	t.Setenv("KEY", "12345678")
	t.Setenv("ITEMS", "7")
	return config.Parse([]byte(text), "/etc/weaver")
}

func TestParse(t *testing.T) {
	text := "\uFEFF" + strings.ReplaceAll(valid+`limits: {maxItems: "${ITEMS}", callsPerMinute: 0}`, "\n", "\r\n")
	cfg, err := parse(t, text)
	if err != nil {
		t.Fatal(err)
	}
	for name, ok := range map[string]bool{
		"a variable stays text":       cfg.Auth.Tokens[0].Token == "0123: #null" && cfg.Model.Settings["apiKey"] == "12345678",
		"a variable can be a number":  cfg.Limits.MaxItems == 7,
		"$$ escapes":                  cfg.Model.Settings["baseUrl"] == "${KEPT}",
		"zero overrides a default":    cfg.Limits.CallsPerMinute == 0,
		"other defaults stay":         cfg.Limits.MaxResultBytes == 65536 && cfg.Plugins.Timeout == 30*time.Second,
		"paths start at the file":     cfg.Tenants["acme"].Source.Folder == "/etc/weaver/workspace" && cfg.DataDir == "/etc/weaver/data",
		"roles have two forms":        cfg.Auth.Roles["Author"].Permissions[0] == "ai:chat" && cfg.Auth.Roles["Billing"].DefinitionIDs[0] == "invoice",
		"credentials are all located": slices.Equal(cfg.Secrets(), []string{"0123: #null", "12345678"}),
	} {
		if !ok {
			t.Errorf("not true: %s", name)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "empty",
		valid + "lissten: x":   "unknown key lissten",
		valid + "---\nlog: {}": "second YAML document",
		strings.Replace(valid, "folder", "fodler", 1):             "unknown key tenants.acme.source.fodler",
		strings.Replace(valid, "${TOKEN}", "${UNSET_1}", 1):       "environment variable UNSET_1",
		strings.Replace(valid, "tenant: acme", "tenant: x", 1):    `auth.tokens[0].tenant is "x"`,
		strings.Replace(valid, "[invoice]", "", 1):                "definitionIds is blank",
		strings.Replace(valid, `[{token`, `["${KEY}", {token`, 1): "cannot unmarshal",
		valid + "plugins: {timeout: 30}":                          "plugins.timeout must be a duration",
		valid + "database: mysql://u:12345678@h/db":               "postgres://",
		"tenants: {a: {source: {folder: x}}}":                     "nobody could sign in",
	} {
		_, err := parse(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "12345678") {
			t.Errorf("got %v, want %q and no credential", err, want)
		}
	}
}
