package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
)

func TestTerminalChat(t *testing.T) {
	h, c, model := chatHost(t, enableProposals)
	var status bytes.Buffer
	chat := func(input string, args ...string) *exec.Cmd {
		command := weaver(t, append([]string{"chat", "--url", h.URL, "--token", adminToken}, args...)...)
		status.Reset()
		command.Stdin, command.Stderr = strings.NewReader(input), &status
		return command
	}
	// speaking starts a chat, and returns once its first words are on the screen.
	speaking := func() (*exec.Cmd, io.Reader) {
		command := chat("", "Think")
		pipe, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		out := bufio.NewReader(pipe)
		_, err = out.Peek(1)
		must(t, err)
		return command, out
	}

	model.Script(proposeMail().AndCall("nothing.here", `{}`), modeltest.Say("It is \x1b[2Jready."), modeltest.Say("Bye."))
	out, err := chat("\uFEFFCreate it\r\n\r\nThanks", "--attach", "WorkflowDefinition=stock-sync").Output()
	must(t, err)
	same(t, "answers", string(out), "It is [2Jready.\nBye.\n")
	contains(t, status.String(), "→ workflows.proposeCreate", "✓ workflows.proposeCreate", "✗ nothing_here", "★ Proposal validated", h.URL, "--conversation")
	contains(t, model.Last().Texts("user")[0], "stock-sync", "\n\nCreate it")
	same(t, "the second message", model.Last().Prompt(), "Thanks")

	model.Always(modeltest.Fail(401))
	same(t, "a failed turn is an error", chat("", "Hi").Run() != nil, true)
	contains(t, status.String(), "HTTP 401")

	held, _ := pause()
	model.Always(held)
	command, _ := speaking()
	must(t, command.Process.Signal(os.Interrupt))
	same(t, "a cancelled turn is an error", command.Wait() != nil, true)
	c.Events(c.Get("/ai/conversations").Item().Get("id").Str(), -1).Turn().Failed("cancelled")

	command, rest := speaking()
	address, err := url.Parse(h.URL)
	must(t, err)
	h.Kill()
	h.Configure(byok(model), "listen: "+address.Host)
	h.Start()
	out, _ = io.ReadAll(rest)
	same(t, "an interrupted turn is an error", command.Wait() != nil, true)
	same(t, "the answer is shown once", strings.Count(string(out), "Let me"), 1)
	contains(t, status.String(), "interrupted")
}
