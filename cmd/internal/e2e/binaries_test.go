package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/weaver/weaver/sdk/testenv"
)

var built struct {
	sync.Once
	dir string
	err error
}

// binaries builds the programs once, with the race detector if the tests have it, and returns
// their folder. That stays the same between runs, so unchanged programs are not linked again.
// WEAVER_TEST_BINARIES names a folder of installed programs to test instead.
func binaries(t testing.TB) string {
	t.Helper()
	built.Do(func() {
		if built.dir = os.Getenv("WEAVER_TEST_BINARIES"); built.dir != "" {
			return
		}
		race := testenv.Races()
		built.dir = testenv.Repo(t, ".tools", fmt.Sprintf("e2e-race-%t", race))
		build := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-ldflags=-w", "-o", built.dir+string(os.PathSeparator), "./cmd/...")
		build.Dir = testenv.Repo(t)
		if out, err := build.CombinedOutput(); err != nil {
			built.err = fmt.Errorf("go build: %w\n%s", err, out)
		}
	})
	if built.err != nil {
		t.Fatal(built.err)
	}
	return built.dir
}

// weaver returns the command that runs the weaver program.
func weaver(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(filepath.Join(binaries(t), "weaver"), args...)
	// The race detector otherwise waits a second before each exit.
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return command
}
