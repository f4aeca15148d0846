package e2e

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

// cliProcess returns the CLI that the host's provider has started, and its temporary folder.
func cliProcess(h *host) (pid int, folder string) {
	h.t.Helper()
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pluginPID(h, "copilot")))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ = strconv.Atoi(child)
		}
	}
	if pid == 0 {
		testenv.Missing(h.t, "this system does not list a process's children")
	}
	for entry := range strings.SplitSeq(string(testenv.ReadFile(h.t, fmt.Sprintf("/proc/%d/environ", pid))), "\x00") {
		if value, ok := strings.CutPrefix(entry, "TMPDIR="); ok {
			folder = value
		}
	}
	return pid, folder
}

func TestCopilotRuntime(t *testing.T) {
	model := modeltest.Start(t)
	h := start(t, setup{Config: []string{copilot(t, model)}})
	c := h.As(adminToken)

	const asked, answered = "a question about marmalade", "an answer about quinces"
	held, _ := pause()
	model.Script(modeltest.Call("workflows.search", `{}`), modeltest.Say(answered), modeltest.Say("Theirs."), held)
	id := c.Chat(message{Message: asked}).Answered(answered).ID()
	h.As(rivalToken).Chat(message{Message: "Hi"}).Answered("Theirs.")
	lacks(t, model.Last().Body, asked, answered, "order-intake")

	turn := c.Send(message{ConversationID: id, Message: "Think"}).Until("assistant.delta")
	pid, folder := cliProcess(h)
	contains(t, fmt.Sprint(filesWith(t, folder, "{")), "config.json")
	for _, dir := range []string{folder, h.Path("data", "plugins")} {
		same(t, "files with a transcript", fmt.Sprint(filesWith(t, dir, asked, answered, "order-intake", modeltest.Key)), "[]")
	}

	must(t, syscall.Kill(pid, syscall.SIGKILL))
	turn.Turn().Failed(sdk.ProviderUnavailable, "stopped")
	model.Script(modeltest.Say("Back."), modeltest.Say("Still here."))
	c.Chat(message{ConversationID: id, Message: "Go on"}).Answered("Back.")
	contains(t, model.Last().Prompt(), asked, answered)

	pid, _ = cliProcess(h)
	h.Kill()
	eventually(t, "the CLI has ended with its host", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err != nil || strings.Contains(string(status), "zombie")
	})
	h.Start()
	c.Chat(message{ConversationID: id, Message: "And after a restart?"}).Answered("Still here.")
	same(t, "the resumed session's answers", fmt.Sprint(model.Last().Texts("assistant")), "[Back.]")
}

func TestNoProviderInTheCore(t *testing.T) {
	// Weaver may call itself an "AI copilot".
	name := regexp.MustCompile(`(?i)byok|fantasy|openai|anthropic|ollama|copilot`)
	files := 0
	for _, dir := range []string{"host", "sdk", "proto"} {
		must(t, filepath.WalkDir(testenv.Repo(t, dir), func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err != nil || ext != ".go" && ext != ".proto" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			files++
			if found := name.FindString(strings.ReplaceAll(string(testenv.ReadFile(t, path)), "AI copilot", "")); found != "" {
				t.Errorf("%s names %s", path, found)
			}
			return nil
		}))
	}
	if files == 0 {
		t.Error("no file was read")
	}
}

func TestCopilotAsAServer(t *testing.T) {
	model := modeltest.Start(t)
	home := t.TempDir()
	const token = "connection-3c8e1f6a94"
	server := exec.Command(copilotCLI(t), "--headless", "--no-auto-update", "--no-auto-login", "--port", "0")
	server.Dir, server.Env = home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "COPILOT_CONNECTION_TOKEN=" + token,
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + model.URL, "COPILOT_MODEL=unused",
	}
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, syscall.Kill(-server.Process.Pid, syscall.SIGKILL))
		_ = server.Wait() // It reports the signal.
	})
	greeting, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	port := regexp.MustCompile(`\d{4,5}`).FindString(greeting)

	c := start(t, setup{Config: []string{
		copilot(t, model), fmt.Sprintf("model: {settings: {runtimePath: null, runtimeUrl: '127.0.0.1:%s', runtimeToken: %s}}", port, token),
	}}).As(adminToken)
	model.Script(modeltest.Call("workflows.search", `{}`), modeltest.Say("About quinces."))
	c.Chat(message{Message: "About marmalade?"}).Answered("About quinces.").Results("Completed")
	lacks(t, fmt.Sprint(model.Last().ToolNames()), "bash")
	same(t, "files with a transcript", fmt.Sprint(filesWith(t, home, "About marmalade", "About quinces")), "[]")
}
