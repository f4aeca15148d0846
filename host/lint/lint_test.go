package lint_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/lint"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

const catalog = `[{"typeName": "Elsa.HttpEndpoint", "kind": "Trigger", "inputs": [{"name": "Path", "typeName": "String"}]},
	{"typeName": "Acme.Call", "inputs": [{"name": "Password", "typeName": "String"}]}]`

func workspace(t *testing.T, files map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func endpoint(header, path string) string {
	return fmt.Sprintf(`{%s "root": {"id": "in", "type": "Elsa.HttpEndpoint", "canStartWorkflow": true, "path": %q}}`, header, path)
}

func run(t *testing.T, options lint.Options, paths ...string) *lint.Report {
	t.Helper()
	report, err := lint.Run(paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func wantCodes(t *testing.T, report *lint.Report, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, f := range report.Files {
		var codes []string
		for _, d := range f.Diagnostics {
			codes = append(codes, d.Code)
		}
		got[filepath.Base(f.Path)] = strings.Join(codes, " ")
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestFolderOfMixedFiles(t *testing.T) {
	dir := workspace(t, map[string]string{
		"activities.json":         catalog,
		"package.json":            `{"name": "x"}`,
		".git/x.json":             "{",
		"instances/run.json":      "{",
		"workflows/good.JSON":     "\uFEFF{\r\n// saved on Windows\r\n\"Root\": {\"Type\": \"Acme.Call\", \"Version\": \"1\",},}",
		"workflows/a/broken.json": `{"root": `,
		"workflows/elsa2.json":    `{"persistenceBehavior": "Suspended", "activities": [{"activityId": "1"}]}`,
		"workflows/rootless.json": `{"definitionId": "x"}`,
		"workflows/unknown.json":  `{"root": {"id": "\u001b[2J", "type": "Acme.Cal"}}`,
	})
	report := run(t, lint.Options{}, dir, filepath.Join(dir, "workflows", "good.JSON"))
	wantCodes(t, report, map[string]string{
		"good.JSON": "", "broken.json": lint.CodeUnreadable, "elsa2.json": lint.CodeUnreadable, "rootless.json": lint.CodeUnreadable,
		"unknown.json": "unknown-activity-type",
	})
	text := report.Text()
	for _, want := range []string{"Elsa 2", "unexpected EOF", `Did you mean "Acme.Call"?`, "package.json", "5 files: 4 errors, 0 warnings."} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if report.Valid || strings.Contains(text, "\x1b") {
		t.Errorf("valid = %v, text %q", report.Valid, text)
	}
	wantCodes(t, run(t, lint.Options{}, filepath.Join(dir, "package.json")), map[string]string{"package.json": lint.CodeUnreadable})
}

func TestRoutesClashOnlyWithPublishedWorkflowsOfOneServer(t *testing.T) {
	dir := workspace(t, map[string]string{
		"a/activities.json": catalog,
		"a/one.json":        endpoint("", "/same"),
		"a/two.json":        endpoint("", "Same/"),
		"a/old.json":        endpoint(`"definitionId": "d", "version": 1, "isPublished": true,`, "/same"),
		"a/live.json":       endpoint(`"definitionId": "d", "version": 2, "isPublished": true,`, "/live"),
		"a/next.json":       endpoint(`"definitionId": "d", "version": 3, "isPublished": false,`, "/live"),
		"a/draft.json":      endpoint(`"isPublished": false,`, "/live"),
		"b/activities.json": catalog,
		"b/elsewhere.json":  endpoint("", "/same"),
	})
	if !run(t, lint.Options{}, dir).Valid || run(t, lint.Options{Strict: true}, dir).Valid {
		t.Error("a clash between files must fail only a strict run")
	}
	wantCodes(t, run(t, lint.Options{}, dir), map[string]string{
		"one.json": "route-clash", "two.json": "route-clash", "draft.json": "route-clash", "old.json": "", "live.json": "", "next.json": "", "elsewhere.json": "",
	})
}

func TestCatalogIsNamedOrItsAbsenceNoted(t *testing.T) {
	dir := workspace(t, map[string]string{"w/a.json": `{"root": {"type": "Acme.Gone"}}`, "other.json": catalog, "bad.json": "{}", "empty/a.txt": ""})
	folder := filepath.Join(dir, "w")
	if report := run(t, lint.Options{}, folder); !report.Valid || !strings.Contains(report.Text(), "NOT checked") {
		t.Errorf("without a catalog: %s", report.Text())
	}
	if report := run(t, lint.Options{Activities: filepath.Join(dir, "other.json")}, folder); report.Valid || len(report.Notes) > 0 {
		t.Errorf("with a catalog: %s", report.Text())
	}
	for want, err := range map[string]error{
		"bad.json cannot be read": second(lint.Run([]string{folder}, lint.Options{Activities: filepath.Join(dir, "bad.json")})),
		"no workflow file":        second(lint.Run([]string{filepath.Join(dir, "empty")}, lint.Options{})),
		"absent":                  second(lint.Run([]string{filepath.Join(dir, "absent")}, lint.Options{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func second(_ *lint.Report, err error) error { return err }

func TestCredentialIsReportedAndNotShown(t *testing.T) {
	const secret = "c0rrect-h0rse-battery"
	dir := workspace(t, map[string]string{
		"activities.json": catalog,
		"a.json":          `{"root": {"id": "a", "type": "Acme.Call", "password": {"typeName": "String", "expression": {"type": "Literal", "value": "` + secret + `"}}}}`,
	})
	report := run(t, lint.Options{Strict: true}, dir)
	if text := report.Text(); report.Valid || !strings.Contains(text, "credential") || strings.Contains(text, secret) {
		t.Errorf("valid = %v:\n%s", report.Valid, text)
	}
}

func TestSampleWorkspaceHasOnlyItsMissingActivity(t *testing.T) {
	for _, f := range run(t, lint.Options{}, sampletest.Dir(t)).Files {
		if f.Valid == strings.Contains(f.Path, "fax-supplier") {
			t.Errorf("%+v", f)
		}
	}
}

func TestRealFilesTogetherHaveOnlyTheirListedErrors(t *testing.T) {
	expected, err := jsontree.Parse(testenv.ReadFile(t, testenv.ElsaData(t, "workflows.expected.json")))
	if err != nil {
		t.Fatal(err)
	}
	report := run(t, lint.Options{Activities: testenv.ElsaData(t, "activity-descriptors.json")}, testenv.ElsaData(t, "workflows"))
	if len(report.Files) != len(expected.Members) {
		t.Fatalf("%d of %d files were checked", len(report.Files), len(expected.Members))
	}
	for _, f := range report.Files {
		listed := expected.Get(filepath.Base(f.Path))
		if isSound := len(listed.Get("defects").List())+len(listed.Get("typesNotInCatalog").List()) == 0; f.Valid != isSound {
			t.Errorf("%s: valid is %v, with %+v", f.Path, f.Valid, f.Diagnostics)
		}
	}
}
