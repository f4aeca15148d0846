package e2e

import (
	"bufio"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A first run has no configuration, so weaver must find its plugins beside itself, even through a link.
func TestAFirstRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	link := filepath.Join(dir, "weaver")
	must(t, os.Symlink(filepath.Join(binaries(t), "weaver"), link))
	serve := weaver(t, "serve", "--listen", "127.0.0.1:0")
	serve.Path, serve.Args[0], serve.Dir = link, link, dir
	stdout, err := serve.StdoutPipe()
	must(t, err)
	must(t, serve.Start())
	t.Cleanup(func() {
		must(t, serve.Process.Signal(syscall.SIGTERM))
		must(t, serve.Wait())
	})

	var exports []string
	export := regexp.MustCompile(`export (WEAVER_URL=(\S+)) (WEAVER_TOKEN=\S+)`)
	for lines := bufio.NewScanner(stdout); exports == nil; exports = export.FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("weaver serve ended without printing its address and token")
		}
	}
	anyone := (&host{t: t, URL: exports[2]}).As("")
	eventually(t, "the host is ready", func() bool { return anyone.Get("/readyz").Status == http.StatusOK })
	contains(t, anyone.Get("/").Body, "<script")
	run := func(args ...string) string {
		t.Helper()
		command := weaver(t, args...)
		command.Env, command.Dir = append(command.Env, exports[1], exports[3]), dir
		out, err := command.Output()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("weaver %q: %s", args, failure.Stderr)
		}
		must(t, err)
		return string(out)
	}
	contains(t, run("call", "instances.diagnose", `{"instanceId": "order-1056"}`), "charge-card")

	version := run("version")
	same(t, "--version", run("--version"), version)
	contains(t, version, "weaver version "+anyone.Get("/openapi.json").OK().Get("info", "version").Str()+" (go")

	contains(t, run("completion", "bash"), "__start_weaver")
	for typed, want := range map[string]string{
		"call incidents.":              "incidents.get incidents.search incidents.trends",
		"call incidents.get i":         "",
		"call --token wrong incidents": "",
		"plugin disable activ":         "activities activities.getDescriptor activities.search",
	} {
		offered, _, _ := strings.Cut(run(append([]string{"__complete"}, strings.Fields(typed)...)...), ":")
		same(t, "after "+typed, strings.Join(slices.Sorted(strings.FieldsSeq(offered)), " "), want)
	}
}
