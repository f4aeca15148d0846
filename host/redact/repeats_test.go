package redact_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/redact"
)

func TestEarlierKeysDoNotChangeAnAnswer(t *testing.T) {
	const secret = "k7Tq-x91Lm"
	r := newRedactor(t, redact.Rules{})
	data := `{"` + secret + `":1}`
	for range 2 {
		if got := string(r.JSON([]byte(data))); got != data {
			t.Fatalf("a key that is not known to be secret became %s", got)
		}
		if got := string(r.Knowing(secret).JSON([]byte(data))); strings.Contains(got, secret) {
			t.Fatalf("a key stayed after it became known as a secret: %s", got)
		}
	}
	// There are more keys than a Redactor remembers, so they take each other's places.
	for n := range 2000 {
		got := string(r.JSON(fmt.Appendf(nil, `{"a%dNote":"plain","a%[1]dPassword":%q}`, n, secret)))
		if want := fmt.Sprintf(`{"a%dNote":"plain","a%[1]dPassword":%q}`, n, redact.Marker); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
