package sdk

import (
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

// BaseURL checks model.settings.baseUrl, and takes off a trailing slash and, in order, the given endings.
// People often copy an endpoint's own path along from an API's manual.
func BaseURL(configured string, endings ...string) (string, error) {
	address := strings.TrimRight(strings.TrimSpace(configured), "/")
	if address == "" {
		return "", Errorf(ProviderUnavailable, "Set model.settings.baseUrl to the address of the model's API.")
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", Errorf(ProviderUnavailable, "model.settings.baseUrl must be an address that starts with http:// or https://.")
	}
	for _, ending := range endings {
		address = strings.TrimSuffix(address, ending)
	}
	return address, nil
}
