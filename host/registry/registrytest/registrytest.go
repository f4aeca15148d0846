// Package registrytest installs real plugin binaries that misbehave on request.
//
// They are all one program, testdata/misfit, which is built once (with the race detector, if the test has it)
// and reads its [Behaviour] from the end of its own file.
package registrytest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

// Behaviour is what a copy of the program declares and how it starts.
type Behaviour struct {
	// Name is what the plugin calls itself; by default, what its file says.
	Name    string
	Version string
	// Start is "own-key" to make its own TLS key, or a way to fail: "chatter", "freeze", "exit", "protocol", "tcp", "plaintext" or "restless". Anything else starts as usual.
	Start string
	// Habit is what a tool does when its arguments name no act.
	Habit string
	// Tools take an [Act]. The default is one, "<name>.do".
	Tools        []sdk.ToolSpec `json:",omitzero"`
	NeedsNetwork bool
	Provider     bool
}

// Act is the arguments of every tool. The program lists what it can do.
type Act struct {
	Do string `json:"do,omitzero"`
	To string `json:"to,omitzero"`
}

// Outcome is the item that every tool returns.
type Outcome struct {
	PID     int
	Version string
	// Output and Failure say how the act went.
	Output, Failure string
}

// Settings are those of every copy.
type Settings struct {
	Region string `json:"region,omitzero" enum:"eu,us"`
	APIKey string `json:"apiKey,omitzero" secret:"true"`
}

// TrailerBytes is the size of the padded JSON at the end of the file.
const TrailerBytes = 8192

var program = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "misfit")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "misfit")
	output, err := exec.Command("go", "build", fmt.Sprintf("-race=%t", testenv.Races()), "-buildvcs=false", "-ldflags=-s -w", "-o", path,
		"github.com/weaver/weaver/host/registry/registrytest/testdata/misfit").CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, output)
	}
	content, readErr := os.ReadFile(path)
	return content, errors.Join(err, readErr, os.RemoveAll(dir))
})

// Binary returns the content of a plugin binary.
func Binary(t testing.TB, behaviour Behaviour) []byte {
	t.Helper()
	content, err := program()
	if err != nil {
		t.Fatalf("building the test plugin: %v", err)
	}
	trailer, err := jsontree.Encode(behaviour)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(content, fmt.Appendf(nil, "%*s", TrailerBytes, trailer))
}

// Install puts a plugin in a folder in one step, replacing any of that name, and returns its path.
func Install(t testing.TB, dir, name string, behaviour Behaviour) string {
	t.Helper()
	path := filepath.Join(dir, "weaver-plugin-"+name)
	if err := errors.Join(os.WriteFile(path+".new", Binary(t, behaviour), 0o755), os.Rename(path+".new", path)); err != nil {
		t.Fatal(err)
	}
	return path
}

// Eventually waits for a condition, and fails the test if it does not come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
