package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/sdk/testenv"
)

var consoleLink = regexp.MustCompile(`Console +(\S+)/#token=(\S+)\n`)

func TestConsoleSignIn(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)

	t.Run("with the link that the host prints", func(t *testing.T) {
		dir := t.TempDir()
		output := func(name string) *os.File {
			file, err := os.Create(filepath.Join(dir, name))
			must(t, err)
			t.Cleanup(func() { file.Close() })
			return file
		}
		serve := weaver(t, "serve", "--listen", "127.0.0.1:0")
		serve.Dir, serve.Stdout, serve.Stderr = dir, output("stdout"), output("log")
		must(t, serve.Start())
		t.Cleanup(func() { must(t, serve.Process.Signal(syscall.SIGTERM)); must(t, serve.Wait()) })
		var link []string
		eventually(t, "the link is printed", func() bool {
			link = consoleLink.FindStringSubmatch(string(testenv.ReadFile(t, filepath.Join(dir, "stdout"))))
			return link != nil
		})
		address, token := link[1], link[2]

		b := browser.Open(t, address+"/#token="+token)
		b.Sees("Connect a model to chat")
		same(t, "address", b.URL(), address+"/")
		b.Inspect("chat-no-model")
		b.Click("Diagnose failures")
		b.Has(".chart")
		same(t, "what came from elsewhere or named the token", evaluate[string](b,
			`performance.getEntriesByType("resource").map(e => e.name).filter(url => !url.startsWith(%s) || url.includes(%s)).join()`, address+"/", token), "")
		lacks(t, string(testenv.ReadFile(t, filepath.Join(dir, "log"))), token)

		second := b.Beside(address + "/tools")
		second.Sees("Run")
		second.Click("Sign out")
		b.Sees("Access token")

		// From here on, with the keyboard alone.
		second.Sees("Access token")
		second.Await(`document.activeElement.name === "token"`)
		second.Press("wrong" + kb.Enter)
		second.Has(`[role="alert"]`)
		second.Inspect("sign-in")
		second.Await(`document.activeElement.name === "token"`)
		second.Press(token + kb.Enter)
		second.Sees("Run")
		second.Press(strings.Repeat(kb.Tab, 3) + kb.Enter)
		second.Sees("Nothing to review")
	})

	t.Run("through Elsa", func(t *testing.T) {
		elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
		elsa.SetUser(author, "Tandem-Saddle-19")
		h := start(t, setup{Config: []string{source, elsaSignIn}})
		b := browser.Open(t, h.URL+"/tools/workflows.getDefinition")
		b.Type("User name", "author")
		b.Type("Password", "wrong")
		b.Press(kb.Enter)
		b.Sees("password or tenant is wrong")
		b.Inspect("sign-in-elsa")
		b.Type("Password", "Tandem-Saddle-19")
		b.Press(kb.Enter)
		b.Type("definitionId", "order-intake")
		b.Press(kb.Enter)
		b.Sees("charge-card", "author")
		same(t, "the plugins page is offered", b.Offers("Plugins"), false)
		same(t, "a page needs no credential", h.As("").Get("/plugins").Status, http.StatusOK)
	})
}
