package e2e

import (
	"path/filepath"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
)

func TestPullCommand(t *testing.T) {
	t.Parallel()
	server, acme, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	live := start(t, setup{Config: []string{source}})
	dir := filepath.Join(t.TempDir(), "snapshot")
	pull := func(status int, env []string, args ...string) string {
		t.Helper()
		command := weaver(t, append([]string{"pull", dir}, args...)...)
		command.Env = append(command.Env, env...)
		out, _ := command.CombinedOutput()
		if got := command.ProcessState.ExitCode(); got != status {
			t.Fatalf("%v: status %d, want %d:\n%s", args, got, status, out)
		}
		return string(out)
	}
	user := acme.UserConfig()
	contains(t, pull(1, nil, "--config", live.Path("weaver.yaml")), "--tenant", "acme, globex")
	contains(t, pull(1, nil, "--elsa", server.URL), "ELSA_API_KEY")
	contains(t, pull(1, []string{"ELSA_API_KEY=" + acme.KeyConfig().APIKey}, "--elsa", server.URL, "--tenant", "acme"), "tenant")
	contains(t, pull(0, []string{"ELSA_USERNAME=" + user.Username, "ELSA_PASSWORD=" + user.Password},
		"--elsa", server.URL, "--tenant", "acme", "--no-instances"), " 0 instances")
	contains(t, pull(0, nil, "--config", live.Path("weaver.yaml"), "--tenant", "acme"), "Read so far", "30 instances", "Secrets are hidden")

	fromServer, fromFolder := live.As(adminToken), start(t, setup{Workspace: dir}).As(adminToken)
	synced(fromServer)
	for tool, arguments := range map[string]string{
		"workflows.search":     `{}`,
		"workflows.findUsages": `{"activityType": "Elsa.SendEmail"}`,
		"instances.search":     `{"definitionId": "order-intake"}`,
		"instances.diagnose":   `{"instanceId": "order-1051"}`,
		"incidents.search":     `{"definitionId": "stock-sync"}`,
	} {
		got, want := fromFolder.Invoke(tool, "%s", arguments).OK().Get("items"), fromServer.Invoke(tool, "%s", arguments).OK().Get("items")
		if len(want.List()) == 0 || !got.Equal(want) {
			t.Errorf("%s: the snapshot gives\n%s\nand the server\n%s", tool, got.JSON(), want.JSON())
		}
	}
}
