package config

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weaver/weaver/sdk"
)

// MCPServer is an external MCP server, offered as a family of tools.
// Its limits and sandbox grants are under Plugins.Options, by the same name.
type MCPServer struct {
	// Command starts a server that speaks over standard input and output. A bare name is looked up on the PATH.
	Command string `yaml:"command"`
	// Args that start with ./ or ../ are paths from the file's folder.
	Args []string          `yaml:"args"`
	Env  map[string]string `yaml:"env"`

	// URL is that of a server that speaks streamable HTTP.
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`

	// ReadOnlyTools is the allow-list, by the server's own names. Listing a tool is the operator's word that it only reads.
	ReadOnlyTools []string `yaml:"readOnlyTools"`
	// Agents are the only ones that have the tools.
	Agents []string `yaml:"agents"`
	// Tenants, if present, are the only ones that can use the server.
	Tenants []string `yaml:"tenants"`
	// Permissions are what a caller needs beside ai:chat.
	Permissions []string        `yaml:"permissions"`
	DangerLevel sdk.DangerLevel `yaml:"dangerLevel"`
}

var notInToolName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// Tool returns all that the operator decides about one of the server's tools: everything but its description and schema.
func (s MCPServer) Tool(server, tool string) sdk.ToolSpec {
	return sdk.ToolSpec{
		Name: server + "." + notInToolName.ReplaceAllString(tool, "_"), DisplayName: server + ": " + tool,
		Description: "The tool " + tool + " of " + server + ".", Schema: []byte(`{"type":"object"}`),
		Mutability: sdk.ReadOnly, DangerLevel: cmp.Or(s.DangerLevel, sdk.Medium), Permissions: s.Permissions,
		TenantBehavior: sdk.TenantScoped, AuditBehavior: sdk.RecordInvocation, AgentScopes: s.Agents,
	}
}

func (c *Config) anchorMCPServers(dir string) {
	for name, server := range c.MCPServers {
		if strings.ContainsRune(server.Command, '/') {
			server.Command = absolute(server.Command, dir)
		}
		for i, arg := range server.Args {
			if strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
				server.Args[i] = absolute(arg, dir)
			}
		}
		c.MCPServers[name] = server
	}
}

func (c *Config) checkMCPServers(ck *checker) {
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		s, at := c.MCPServers[name], "mcpServers."+name
		ck.require((s.Command == "") != (s.URL == ""), "%s needs exactly one of command and url", at)
		ck.require(s.Command != "" || len(s.Args)+len(s.Env) == 0, "%s: args and env go with command", at)
		ck.require(s.URL != "" || len(s.Headers) == 0, "%s: headers go with url", at)
		if s.URL != "" {
			ck.webURL(s.URL, at+".url")
		}
		for header, value := range s.Headers {
			ck.require(httpguts.ValidHeaderFieldName(header) && httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)), "%s.headers.%s is not a valid header", at, header)
		}
		ck.require(len(s.Agents) > 0, "%s.agents must name the agents that get its tools", at)
		ck.require(s.Tenants == nil || len(s.Tenants) > 0, "%s.tenants is empty; list tenants, or remove the key for all", at)
		for _, tenant := range s.Tenants {
			_, known := c.Tenants[tenant]
			ck.require(known, "%s.tenants has %q, which is not under tenants", at, tenant)
		}
		manifest := sdk.Manifest{Name: name, Kind: sdk.KindTools}
		for _, tool := range s.ReadOnlyTools {
			ck.require(!strings.Contains(tool, "*"), "%s.readOnlyTools must name each tool, without wildcards", at)
			manifest.Tools = append(manifest.Tools, s.Tool(name, tool))
		}
		ck.require(len(manifest.Tools) > 0, "%s.readOnlyTools must list the server's tools that you know to only read", at)
		err := manifest.Check()
		ck.require(err == nil || len(manifest.Tools) == 0, "%s: %v", at, err)
	}
}

// mcpCredential is wider than credentialSetting, since other people's servers choose these names.
var mcpCredential = regexp.MustCompile(credentialSetting.String() + `|auth|pass|pwd|cookie|credential|signature|(^|[_-])(pat|sig|code)$`)

// Secrets returns the credentials among the server's headers, environment, arguments and URL.
func (s MCPServer) Secrets() (secrets []string) {
	var add func(name, value string)
	add = func(name, value string) {
		if mcpCredential.MatchString(name) {
			_, afterScheme, _ := strings.Cut(strings.TrimSpace(value), " ")
			secrets = append(secrets, strings.TrimSpace(value), afterScheme)
		}
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			password, _ := u.User.Password()
			secrets = append(secrets, password)
			for key, values := range u.Query() {
				add(key, values[0])
			}
		}
	}
	add("url", s.URL)
	for _, values := range []map[string]string{s.Headers, s.Env} {
		for name, value := range values {
			add(name, value)
		}
	}
	flag := ""
	for _, arg := range s.Args {
		if strings.HasPrefix(arg, "-") {
			var joined bool
			if flag, arg, joined = strings.Cut(arg, "="); !joined {
				continue
			}
		}
		add(flag, arg)
		flag = ""
	}
	return secrets
}
