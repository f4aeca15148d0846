// Package sampletest gives tests the sample workspace and the secrets that are planted in it.
package sampletest

import (
	"testing"
	"time"

	"github.com/weaver/weaver/configs"
)

// Secrets lists every made-up secret in the sample workspace. None may leave the host.
var Secrets = []string{
	"pay-7Qm2xVd9Lk4TzR8wNc5B",  // An Authorization input, and error messages.
	"Gr4vel-Sprocket-91x",       // A connection string, in an input, state and error messages.
	"sup-Hn6Wq3Ze8Ty1Uv5Kd0Ma",  // A variable, and URLs in state and an error message.
	"ship-4Fj8Rb2Xs7Pn9Cw3Lh6E", // A request header.
	"sess-Vt5Ka9Dm3Yq7Jz1Gx8Ne", // A request body, in variables and outputs.
	"Dial-T0ne-Relay-58q",       // An input of an activity that is not installed.
}

// Dir returns a fresh copy of the sample workspace whose newest run is minutes old.
func Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := configs.CopySample(dir, time.Now()); err != nil {
		t.Fatal(err)
	}
	return dir
}
