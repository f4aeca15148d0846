package sdk

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// DecodeSettings reads the model's settings into v, which keeps its values where none is set.
func (m Model) DecodeSettings(v any) error {
	if len(m.Settings) == 0 {
		return nil
	}
	if err := jsontree.Decode(m.Settings, v); err != nil {
		return Errorf(ProviderUnavailable, "model.settings cannot be read: %v.", err)
	}
	return nil
}

var defaultURLs = map[string]string{
	"openai":    "https://api.openai.com/v1",
	"anthropic": "https://api.anthropic.com",
	"ollama":    "http://127.0.0.1:11434",
}

// BaseURL returns the address that a client of a model API expects, or says what is wrong with the configured one.
// It takes off an endpoint's own path, which people often copy along from the API's manual.
func BaseURL(api, configured string) (string, error) {
	address := strings.TrimRight(cmp.Or(strings.TrimSpace(configured), defaultURLs[api]), "/")
	if address == "" {
		return "", Errorf(ProviderUnavailable, "Set model.settings.baseUrl to the address of the model's API.")
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", Errorf(ProviderUnavailable, "model.settings.baseUrl must be an address that starts with http:// or https://.")
	}
	address = strings.TrimSuffix(address, "/chat/completions")
	switch api {
	case "anthropic":
		return strings.TrimSuffix(strings.TrimSuffix(address, "/messages"), "/v1"), nil
	case "ollama":
		return strings.TrimSuffix(address, "/v1") + "/v1", nil
	}
	return address, nil
}
