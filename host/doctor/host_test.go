package doctor

import (
	"testing"

	"github.com/weaver/weaver/host/config"
)

func TestPlainHTTPBeyondLoopbackIsAWarning(t *testing.T) {
	for _, c := range []struct {
		listen, publicURL string
		warns             bool
	}{
		{":8080", "", true},
		{"0.0.0.0:8080", "http://weaver.example.com", true},
		{":8080", "https://weaver.example.com", false},
		{"localhost:8080", "", false},
		{"[::1]:8080", "", false},
	} {
		s := new(section)
		(&exam{Config: &config.Config{Listen: c.listen, PublicURL: c.publicURL}}).checkTransport(s)
		if warns := len(s.findings) == 1 && s.findings[0].verdict == warned; warns != c.warns {
			t.Errorf("%+v: got %v", c, s.findings)
		}
	}
}
