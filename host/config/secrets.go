package config

import (
	"net/url"
	"regexp"
	"slices"
)

var credentialSetting = regexp.MustCompile(`(?i)key|token|secret|password|authorization`)

// Secrets returns every configured credential, so that none is ever shown.
func (c *Config) Secrets() []string {
	secrets := []string{c.SecretKey}
	for _, elsa := range c.Auth.Elsa {
		secrets = append(secrets, elsa.SigningKey)
	}
	if database, err := url.Parse(c.Database); err == nil {
		password, _ := database.User.Password()
		secrets = append(secrets, password, database.Query().Get("password"))
	}
	secrets = append(secrets, c.Plugins.secrets()...)
	for _, server := range c.MCPServers {
		secrets = append(secrets, server.Secrets()...)
	}
	secrets = append(secrets, c.Tracing.secrets()...)
	for _, token := range c.Auth.Tokens {
		secrets = append(secrets, token.Token)
	}
	for _, tenant := range c.Tenants {
		secrets = append(secrets, tenant.Source.Elsa.APIKey, tenant.Source.Elsa.Password)
	}
	for _, model := range c.Models() {
		secrets = append(secrets, credentialsIn(model.Settings)...)
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}

func credentialsIn(settings map[string]any) (secrets []string) {
	for key, value := range settings {
		switch value := value.(type) {
		case string:
			if credentialSetting.MatchString(key) {
				secrets = append(secrets, value)
			}
		case map[string]any:
			secrets = append(secrets, credentialsIn(value)...)
		}
	}
	return secrets
}
