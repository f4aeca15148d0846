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

// BaseURL returns the address of a model's API without a trailing slash, or says what is wrong with it.
// It takes off the endpoint's own path, which people often copy along from an API's manual.
func BaseURL(configured, fallback, endpoint string) (string, error) {
	address := strings.TrimRight(cmp.Or(strings.TrimSpace(configured), fallback), "/")
	if address == "" {
		return "", Errorf(ProviderUnavailable, "Set model.settings.baseUrl to the address of the model's API.")
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", Errorf(ProviderUnavailable, "model.settings.baseUrl must be an address that starts with http:// or https://.")
	}
	return strings.TrimSuffix(address, endpoint), nil
}
