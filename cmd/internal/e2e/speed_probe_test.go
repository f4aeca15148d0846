package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

// An errand is a tool with its nth arguments, and a text that only the right answer to them has.
type errand struct {
	tool  string
	input func(n int) (arguments, want string)
}

func expectText(what string, reply []byte, want string) error {
	if !bytes.Contains(reply, []byte(want)) {
		return fmt.Errorf("%s: %s is not in: %s", what, want, sdk.Clip(string(reply), 2000))
	}
	return nil
}

// timeRequest requires a 200 that has a text. It parses nothing, since under load the client shares the cores with the server.
func timeRequest(request *http.Request, want string) (time.Duration, error) {
	began := time.Now()
	response, err := httpClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	_, err = body.ReadFrom(response.Body)
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s: %s", request.URL.Path, response.Status, body)
	}
	return took, expectText(request.URL.Path, body.Bytes(), want)
}

func (e errand) overREST(c client) probe {
	return func(n int) (time.Duration, error) {
		arguments, want := e.input(n)
		return timeRequest(c.Request(http.MethodPost, "/ai/tools/"+e.tool+"/invoke", `{"arguments":`+arguments+`}`), want)
	}
}

const (
	mcpRevision    = "2025-06-18"
	mcpInitialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpRevision + `","capabilities":{},"clientInfo":{"name":"benchmark","version":"1"}}}`
	mcpInitialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	mcpToolCall    = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
)

// overMCP needs no session, since /mcp keeps none. A tool's failure has no structured content, and so lacks the wanted text.
func (e errand) overMCP(c client) probe {
	return func(n int) (time.Duration, error) {
		arguments, want := e.input(n)
		request := c.Request(http.MethodPost, "/mcp", fmt.Sprintf(mcpToolCall, n+1, sdk.FlatName(e.tool), arguments))
		request.Header.Set("Accept", "application/json, text/event-stream")
		request.Header.Set("Mcp-Protocol-Version", mcpRevision)
		return timeRequest(request, want)
	}
}

// inChat times a new conversation up to its first tool result. The scripted model's own work counts as Weaver's.
func (e errand) inChat(c client, model *modeltest.Server) probe {
	return func(n int) (time.Duration, error) {
		arguments, want := e.input(n)
		m := message{Message: fmt.Sprint("Question ", n)}
		if e.tool == "incidents.trends" {
			// Trends need an attachment, whose overview is a call of its own. Its scope lasts for the next message.
			model.Script(modeltest.Say("Noted."))
			m.ConversationID = c.Chat(message{Message: "Look", Attachments: []sdk.Attachment{{Kind: sdk.AttachTimeRange, ReferenceID: "7d"}}}).ID()
		}
		model.Script(modeltest.Call(e.tool, arguments), modeltest.Say("Done."))
		began := time.Now()
		turn := c.Send(m).Until("tool.result")
		took := time.Since(began)
		result := turn.Turn().Answered("Done.").Results("Completed").Data("tool.result")[0]
		return took, expectText(e.tool, result.JSON(), want)
	}
}

// A reference is a running program that Weaver is compared with. It ends with its input.
type reference struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startReference(b *testing.B, command *exec.Cmd) *reference {
	in, err := command.StdinPipe()
	must(b, err)
	out, err := command.StdoutPipe()
	must(b, err)
	must(b, command.Start())
	r := &reference{command, in, bufio.NewReaderSize(out, 64<<10)}
	b.Cleanup(r.stop)
	return r
}

func (r *reference) stop() {
	r.in.Close()
	defer time.AfterFunc(time.Second, func() { _ = r.Process.Kill() }).Stop()
	_ = r.Wait() // Its answers have been checked.
}

// startFloor runs testdata/floor. Its probe sends an errand's arguments, which come back.
func startFloor(b *testing.B, e errand) (call probe, pid int) {
	program := testenv.Repo(b, ".tools", "floor")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", program, "./testdata/floor").CombinedOutput(); err != nil {
		b.Fatalf("go build: %v\n%s", err, out)
	}
	floor := startReference(b, exec.Command(program, filepath.Join(b.TempDir(), "floor.db")))
	url, err := floor.out.ReadString('\n')
	must(b, err)
	c := client{b, &host{URL: strings.TrimSpace(url)}, adminToken}
	return func(n int) (time.Duration, error) {
		arguments, _ := e.input(n)
		return timeRequest(c.Request(http.MethodPost, "", `{"arguments":`+arguments+`}`), arguments)
	}, floor.Process.Pid
}

// peerModules is where make bench installs the peer.
func peerModules(b *testing.B, elem ...string) string {
	return testenv.Repo(b, ".tools", "peer", "node_modules", filepath.Join(elem...))
}

// peerName names the installed peer, or is empty. Without its native SQLite the peer falls back on a slower one.
func peerName(b *testing.B) string {
	manifest := peerModules(b, "n8n-mcp", "package.json")
	if _, err := os.Stat(manifest); err != nil {
		return ""
	}
	name := "n8n-mcp " + readTree(b, manifest).Get("version").Str()
	if _, err := os.Stat(peerModules(b, "better-sqlite3", "build", "Release", "better_sqlite3.node")); err != nil {
		return name + " WITHOUT its native SQLite, which flatters Weaver"
	}
	return name
}

// startPeer runs the peer and opens an MCP session with it, or skips the benchmark.
func startPeer(b *testing.B) *reference {
	if peerName(b) == "" {
		b.Skip("the peer is not installed")
	}
	command := exec.Command("node", peerModules(b, ".bin", "n8n-mcp"))
	command.Dir = b.TempDir()
	command.Env = []string{"HOME=" + command.Dir, "N8N_MCP_TELEMETRY_DISABLED=true", "MCP_MODE=stdio", "LOG_LEVEL=error"}
	peer := startReference(b, command)
	_, err := peer.exchange(mcpInitialize, `"serverInfo"`)
	must(b, err)
	_, err = fmt.Fprintln(peer.in, mcpInitialized)
	must(b, err)
	return peer
}

func (r *reference) exchange(line, want string) (time.Duration, error) {
	began := time.Now()
	if _, err := fmt.Fprintln(r.in, line); err != nil {
		return 0, err
	}
	reply, err := r.out.ReadBytes('\n')
	if err != nil {
		return 0, fmt.Errorf("the peer: %w", err)
	}
	return time.Since(began), expectText("the peer", reply, want)
}

func (e errand) ofPeer(peer *reference) probe {
	return func(n int) (time.Duration, error) {
		arguments, want := e.input(n)
		return peer.exchange(fmt.Sprintf(mcpToolCall, n+1, e.tool, arguments), want)
	}
}
