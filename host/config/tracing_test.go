package config

import (
	"strings"
	"testing"
)

func TestTracingIsChecked(t *testing.T) {
	for tracing, want := range map[string]string{
		`{endpoint: "collector:4318"}`:                   "tracing.endpoint must be an http or https URL",
		`{endpoint: "https://me:hunter2@collector"}`:     "without a user name",
		`{endpoint: "https://collector/?key=hunter2"}`:   "put a key in tracing.headers",
		`{headers: {authorization: "Bearer hunter2\n"}}`: "HTTP does not allow",
		`{sampleRatio: 10}`:                              "from 0 to 1",
		`{sampleRatio: .nan}`:                            "from 0 to 1",
	} {
		_, err := Parse([]byte("tracing: "+tracing), t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", tracing, err, want)
		}
	}
}
