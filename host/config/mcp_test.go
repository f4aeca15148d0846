package config_test

import (
	"slices"
	"strings"
	"testing"
)

func TestMCPServers(t *testing.T) {
	cfg, err := parse(t, valid+`
mcpServers:
  files:
    command: bin/files
    args: [./notes, --plain, visible, --api-key, first-secret, --token=second-secret, "postgres://u:third-secret@db/x"]
    env: {GITHUB_PAT: fourth-secret, REGION: visible}
    readOnlyTools: ["read/page"]
    agents: [helper]
  wiki: {url: "https://wiki.example.com/mcp?key=fifth-secret", headers: {Authorization: Bearer sixth-secret}, readOnlyTools: [read], agents: [helper]}
`)
	if err != nil {
		t.Fatal(err)
	}
	files := cfg.MCPServers["files"]
	if files.Command != "/etc/weaver/bin/files" || files.Args[0] != "/etc/weaver/notes" || files.Tool("files", "read/page").Name != "files.read_page" {
		t.Errorf("got %+v", files)
	}
	for _, n := range []string{"first", "second", "third", "fourth", "fifth", "sixth"} {
		if !slices.Contains(cfg.Secrets(), n+"-secret") || slices.Contains(cfg.Secrets(), "visible") {
			t.Errorf("the %s secret: got %q", n, cfg.Secrets())
		}
	}
}

func TestMCPServerFaultsNameTheirCause(t *testing.T) {
	const policy = "readOnlyTools: [read], agents: [helper]"
	for server, want := range map[string]string{
		policy:                              "exactly one of command and url",
		"command: x, agents: [helper]":      "readOnlyTools must list",
		"command: x, readOnlyTools: [read]": "agents must name",
		"command: x, readOnlyTools: ['*'], agents: [a]":      "without wildcards",
		"command: x, readOnlyTools: [a.b, a_b], agents: [a]": "declared twice",
		"command: x, headers: {A: b}, " + policy:             "headers go with url",
		"url: 'ftp://x', " + policy:                          "http or https",
		"command: x, tenants: [], " + policy:                 "tenants is empty",
		"command: x, tenants: null, " + policy:               "tenants is blank",
		"command: x, tenants: [nobody], " + policy:           "not under tenants",
		"command: x, dangerLevel: Mild, " + policy:           "dangerLevel",
	} {
		if _, err := parse(t, valid+"mcpServers: {wiki: {"+server+"}}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", server, err, want)
		}
	}
}
