package scaffold

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/testenv"
)

var update = flag.Bool("update", false, "derive the template's go.mod and go.sum from Weaver's own")

const weaverModule = "github.com/weaver/weaver"

func TestTheTemplateFollowsWeaversDependencies(t *testing.T) {
	if *update {
		regenerate(t)
	}
	versions := func(path string) map[string]string {
		found := map[string]string{}
		for line := range strings.Lines(string(testenv.ReadFile(t, path))) {
			if fields := strings.Fields(line); len(fields) > 1 && (line[0] == '\t' || fields[0] == "go") {
				found[fields[0]] = fields[1]
			}
		}
		return found
	}
	own, project := versions(testenv.Repo(t, "go.mod")), versions("template/go.mod.txt")
	if project["google.golang.org/grpc"] == "" {
		t.Fatalf("the template requires only %v", project)
	}
	for module, version := range project {
		if own[module] != "" && own[module] != version {
			t.Errorf("the template has %s %s and Weaver %s: run go generate ./host/scaffold", module, version, own[module])
		}
	}
}

// regenerate tidies a project that starts with all of Weaver's requirements.
func regenerate(t *testing.T) {
	dir := t.TempDir()
	check(t, Write(dir, "sample"))
	for _, file := range []string{"go.mod", "go.sum"} {
		check(t, os.WriteFile(filepath.Join(dir, file), testenv.ReadFile(t, testenv.Repo(t, file)), 0o600))
	}
	run := func(args ...string) string {
		command := exec.Command("go", args...)
		command.Dir, command.Stderr = dir, t.Output()
		out, err := command.Output()
		check(t, err)
		return string(out)
	}
	edit := []string{"mod", "edit", "-module=weaver-plugin-" + placeholder, "-require=" + weaverModule + "@v0.0.0", "-replace=" + weaverModule + "=./" + sdkDir}
	for tool := range strings.FieldsSeq(run("list", "-e", "tool")) {
		edit = append(edit, "-droptool="+tool)
	}
	run(edit...)
	run("mod", "tidy")
	for _, file := range []string{"go.mod", "go.sum"} {
		check(t, os.WriteFile(filepath.Join("template", file+".txt"), testenv.ReadFile(t, filepath.Join(dir, file)), 0o644))
	}
}

func TestBadNamesAndFullFoldersAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"Shop": "lower-case", `a"b`: "lower-case", "": "lower-case", strings.Repeat("a", 60): "at most 64",
		"runtime": "reserved", "incidents": "reserved", "weaver-plugin-shop": "without weaver-plugin-",
	} {
		dir := filepath.Join(t.TempDir(), "project")
		if err := Write(dir, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%q left a folder", name)
		}
	}
	dir := t.TempDir()
	mine := filepath.Join(dir, "main.go")
	check(t, os.WriteFile(mine, []byte("mine"), 0o600))
	if err := Write(dir, "shop"); err == nil || string(testenv.ReadFile(t, mine)) != "mine" {
		t.Errorf("a folder in use gave %v", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
