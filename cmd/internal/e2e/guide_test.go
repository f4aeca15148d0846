package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/sdk/testenv"
)

// guideStep matches a Go file under its name, or a block of commands.
var guideStep = regexp.MustCompile("(?s)(?:`(\\w+\\.go)`:\n\n)?```(go|sh)\n(.*?)```")

func TestTheVendorsGuideWorksAsWritten(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t)
	h := start(t, setup{Config: []string{byok(model)}})
	must(t, os.Symlink(filepath.Join(binaries(t), "weaver"), h.Path("plugins", "weaver")))
	admin := h.As(adminToken)

	// Nothing can be fetched, and the project is nowhere near this repository.
	dir := t.TempDir()
	env := weaver(t).Env
	env = append(env, "GOPROXY=off", "GOWORK=off", fmt.Sprintf("GOFLAGS=-race=%t", testenv.Races()),
		"PATH="+h.Path("plugins")+":"+os.Getenv("PATH"), "WEAVER_URL="+h.URL, "WEAVER_TOKEN="+adminToken)
	var output string
	for _, step := range guideStep.FindAllStringSubmatch(string(testenv.ReadFile(t, testenv.Repo(t, "docs", "writing-plugins.md"))), -1) {
		file, language, text := step[1], step[2], step[3]
		if language == "go" {
			must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
			continue
		}
		shell := exec.Command("sh", "-ec", text+"pwd")
		shell.Dir, shell.Env = dir, env
		out, err := shell.CombinedOutput()
		if err != nil {
			t.Fatalf("%s%v\n%s", text, err, out)
		}
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		dir, output = lines[len(lines)-1], output+string(out)
	}
	contains(t, output, "ok    the tool house.describe", "house is enabled", "Workflows to describe: 3.", `"status": "Validated"`)
	lacks(t, output, "FAIL")

	model.Script(modeltest.Call("house.undescribed", "{}"), modeltest.Say("All done."))
	turn := admin.Open(admin.Request("POST", "/ai/chat",
		`{"message": "Tidy up", "agent": "librarian", "attachments": [{"kind": "ActivityUsers", "referenceId": "Elsa.SendEmail"}]}`)).All()
	turn.Answered("All done.").Results("Completed")
	contains(t, turn.Data("tool.progress")[0].Get("summary").Str(), "so far")
	contains(t, model.Requests()[0].Body, "propose one plain sentence", "The workflows that use Elsa.SendEmail", "order-intake")
	if agents := texts(h.As(rivalToken).Get("/ai/capabilities").OK().Get("agents").List(), "name"); slices.Contains(agents, "librarian") {
		t.Error("a tenant that has not enabled the plugin has its agent")
	}
}
