package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/lint"
	"github.com/weaver/weaver/sdk/jsontree"
)

func TestValidateCommand(t *testing.T) {
	workflows := filepath.Join(sampletest.Dir(t), "workflows")
	sound, broken := filepath.Join(workflows, "stock-sync.json"), filepath.Join(workflows, "fax-supplier.json")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{sound}, 0, "1 file: 0 errors"},
		{[]string{"--strict", sound}, 1, "hard-coded-credential"},
		{[]string{workflows}, 1, `"Legacy.SendFax" is not installed`},
		{[]string{"--activities", sound, sound}, 1, "not a list of activity descriptors"},
	} {
		command := weaver(t, append([]string{"validate"}, c.args...)...)
		out, _ := command.CombinedOutput()
		if status := command.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(out), c.want) {
			t.Errorf("%v: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.want, out)
		}
	}

	out, err := weaver(t, "validate", "--json", sound, broken).Output()
	var report lint.Report
	must(t, jsontree.Decode(out, &report))
	if err == nil || report.Valid || len(report.Files) != 2 || !report.Files[0].Valid || report.Files[1].Diagnostics[0].ActivityID != "send-fax" {
		t.Errorf("got %v and %s", err, out)
	}
}

func TestSearchedActivityHasAnExampleThatValidates(t *testing.T) {
	admin := start(t, setup{Config: []string{enableProposals}}).As(adminToken)
	found := admin.Invoke("activities.search", `{"query": "Which activity can receive an HTTP request?"}`).Items()
	if len(found) == 0 || found[0].Get("type").Str() != "Elsa.HttpEndpoint" {
		t.Fatalf("got %s", jsontree.NewArray(found...).JSON())
	}
	for _, typeName := range []string{"Elsa.HttpEndpoint", "Elsa.SqlQuery", "Shop.ReserveStock"} {
		example := admin.Invoke("activities.getDescriptor", `{"typeName": %q}`, typeName).Item().Get("example")
		if verdict := admin.Invoke("workflows.validateDraft", `{"draft": %s}`, example.JSON()).Item(); !verdict.Get("valid").True() {
			t.Errorf("%s: %s", example.JSON(), verdict.JSON())
		}
	}
}

func TestConfiguredRequiredInputsAreShownAndChecked(t *testing.T) {
	const required = "validation: {requiredInputs: {Elsa.SendEmail: [Cc, bbc]}}"
	admin := start(t, setup{Config: []string{enableProposals, required}}).As(adminToken)
	example := admin.Invoke("activities.getDescriptor", `{"typeName": "Elsa.SendEmail"}`).Item().Get("example")
	inputs := example.Get("activities").Items[0].Get("inputs")
	if inputs.Get("cc") == nil {
		t.Fatalf("the example lacks a required input: %s", example.JSON())
	}
	inputs.Delete("cc")
	if verdict := admin.Invoke("workflows.validateDraft", `{"draft": %s}`, example.JSON()).Item(); verdict.Get("valid").True() {
		t.Errorf("got %s", verdict.JSON())
	}

	path := filepath.Join(t.TempDir(), "weaver.yaml")
	must(t, os.WriteFile(path, []byte("secretKey: ${NOT_SET_IN_CI}\n"+required), 0o600))
	out, _ := weaver(t, "validate", "--config", path, filepath.Join(sampletest.Dir(t), "workflows")).CombinedOutput()
	for _, want := range []string{`Elsa.SendEmail needs a value for "cc"`, `requires the input "bbc" of Elsa.SendEmail`} {
		if !strings.Contains(string(out), want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}
}
