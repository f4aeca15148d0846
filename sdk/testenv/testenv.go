// Package testenv finds what Weaver's own tests need outside the repository.
// It is not part of the vendors' API.
package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// InCI reports whether the tests run in continuous integration.
func InCI() bool { return os.Getenv("CI") != "" }

// Races reports whether the test has the race detector, which the programs that it builds should then have too.
func Races() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Missing skips the test for want of something, or fails it in CI.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if InCI() {
		t.Fatalf("required in CI: %s", fmt.Sprintf(format, args...))
	}
	t.Skipf(format, args...)
}

// Repo returns a path inside the repository.
func Repo(t testing.TB, elem ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, filepath.Join(elem...))
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// ElsaData returns a path inside the real Elsa files that lie beside the repository, in ../shared/elsa.
func ElsaData(t testing.TB, elem ...string) string {
	t.Helper()
	path := Repo(t, "..", "shared", "elsa", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the real Elsa test data is absent: %v", err)
	}
	return path
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
