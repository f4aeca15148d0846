package config

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Tracing exports traces over OTLP/HTTP.
type Tracing struct {
	// Endpoint is the collector's URL; without it, nothing is exported.
	Endpoint string            `yaml:"endpoint"`
	Headers  map[string]string `yaml:"headers"`
	// SampleRatio is the share of requests without a traceparent that are traced.
	SampleRatio float64 `yaml:"sampleRatio"`
}

func (t Tracing) check(c *checker) {
	if t.Endpoint != "" {
		c.webURL(t.Endpoint, "tracing.endpoint")
		c.require(!strings.ContainsAny(t.Endpoint, "?#"), "tracing.endpoint cannot have a query; put a key in tracing.headers")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Headers)) {
		c.require(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(t.Headers[name]), "tracing.headers has a name or value that HTTP does not allow")
	}
	c.require(t.SampleRatio >= 0 && t.SampleRatio <= 1, "tracing.sampleRatio must be from 0 to 1")
}

// secrets are the credentials among the headers, without a scheme such as Bearer.
func (t Tracing) secrets() (secrets []string) {
	for name, value := range t.Headers {
		// Collectors name their key freely, so length decides where the name does not.
		if credential := value[strings.LastIndex(value, " ")+1:]; credentialSetting.MatchString(name) || len(credential) >= 20 {
			secrets = append(secrets, credential)
		}
	}
	return secrets
}
