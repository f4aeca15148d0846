package folder_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

func workspace(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

func describe(t *testing.T, src *folder.Source, ref sdk.DefinitionRef) string {
	t.Helper()
	return Describe(Try(src.Definition(t.Context(), ref)).Must(t))
}

func hasProblem(src *folder.Source, data source.Data, parts ...string) bool {
	return slices.ContainsFunc(src.Status().Problems[data], func(problem string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(problem, part) })
	})
}

func TestEveryRealWorkflowIsReadable(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "workflows"), os.DirFS(testenv.ElsaData(t, "workflows"))))
	must(t, os.Symlink(testenv.ElsaData(t, "workflows-v2"), filepath.Join(dir, "workflows", "old")))
	src := open(dir)

	var got, want []string
	for _, file := range Try(jsontree.Parse(testenv.ReadFile(t, testenv.ElsaData(t, "workflows.expected.json")))).Must(t).Members {
		want = append(want, fmt.Sprint(file.Value.Get("sha256").Str()[:32], " ", file.Value.Get("activityCount").Int()))
	}
	for _, head := range Try(src.Versions(t.Context())).Must(t) {
		d := Try(src.Definition(t.Context(), sdk.DefinitionRef{VersionID: head.ID})).Must(t)
		got = append(got, fmt.Sprint(head.Stamp, " ", len(d.Document.Activities())))
	}
	Equal(t, "files and their activity counts", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))

	Equal(t, "problems", len(src.Status().Problems[source.Definitions]), 5)
	for _, parts := range [][]string{
		{"bad-cron-expression.json: version 1", "cron-every-hour.json"}, {"child-workflow.c448542.json: version 2"}, {"old/guides--ship-order.json", "Elsa 2"},
	} {
		if !hasProblem(src, source.Definitions, parts...) {
			t.Errorf("no problem has %q: %q", parts, src.Status().Problems)
		}
	}
	Try(src.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "guides--ship-order"})).Fails(t, sdk.NotFound, "guides--ship-order.json", "Elsa 2")
	Try(src.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "samples--ConsoleApp.JsonWorkflows--HelloWorld"})).Must(t)
}

func TestClashesHideNoFile(t *testing.T) {
	src := open(workspace(t, map[string]string{
		"workflows/a - Copy.json": Workflow("a", "copy", `"id":"x","version":2,"isLatest":true,`),
		"workflows/a.json":        Workflow("a", "original", `"id":"x","version":2,"isLatest":true,`),
		"workflows/a1.json":       Workflow("a", "first", `"isLatest":true,"isPublished":true,`),
		"workflows/b.JSON":        Workflow("", "other", `"id":"x",`),
		"instances/old.json":      Finished("r", Noon),
		"instances/recent.json":   Finished("r", Noon.Add(time.Hour)),
	}))
	Equal(t, "the latest", describe(t, src, sdk.DefinitionRef{DefinitionID: "a"}), "v2 latest: original")
	Equal(t, "the owner of the id", describe(t, src, sdk.DefinitionRef{VersionID: "x"}), "v2 latest: original")
	Equal(t, "a file without an id", describe(t, src, sdk.DefinitionRef{VersionID: "a-v1"}), "v1 published: first")
	Equal(t, "a file without a definitionId", describe(t, src, sdk.DefinitionRef{DefinitionID: "b"}), "v1 latest: other")
	var others []string
	for _, problem := range src.Status().Problems[source.Definitions] {
		_, id, _ := strings.Cut(problem, "versionId ")
		others = append(others, describe(t, src, sdk.DefinitionRef{VersionID: strings.Trim(id, `"`)}))
	}
	Equal(t, "the files that the problems point to", others, []string{"v2: copy", "v1 latest: other"})
	Equal(t, "the newer export", Try(src.Instance(t.Context(), "r")).Must(t).UpdatedAt, Noon.Add(time.Hour))
	Equal(t, "the older export is reported", hasProblem(src, source.Instances, "instances/old.json:", "recent.json"), true)

	Try(src.Save(t.Context(), Document(t, "a", "saved", ""))).Must(t)
	Equal(t, "the latest after a save", describe(t, src, sdk.DefinitionRef{DefinitionID: "a"}), "v2 latest: saved")
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	dir := workspace(t, map[string]string{
		"activities.json":          `{"items":`,
		"workflows/good.json":      Workflow("good", "good", ""),
		"workflows/merge.json":     "{\n<<<<<<< HEAD\n",
		"workflows/next.json":      Workflow("good", "next", `"version":"v2",`),
		"workflows/empty.json":     "",
		"workflows/package.json":   `{"name":"tools"}`,
		"workflows/._good.json":    "\x00\x05",
		"workflows/.git/a.json":    "",
		"workflows/notes.txt":      "",
		"workflows/huge/dump.json": "",
		"instances/cut.json":       `{"id":"cut",`,
	})
	must(t, os.Truncate(filepath.Join(dir, "workflows/huge/dump.json"), 1<<30))
	must(t, os.Symlink("..", filepath.Join(dir, "workflows/huge/loop")))
	must(t, os.Symlink("absent", filepath.Join(dir, "workflows/dangling.json")))
	src := open(dir)

	causes := map[string]string{
		"merge.json": "line 2", "next.json": "not a whole number", "empty.json": "invalid JSON", "package.json": `no "root"`,
		"huge/dump.json": "larger than", "huge/loop": "leads back", "dangling.json": "no such file",
	}
	for name, cause := range causes {
		if !hasProblem(src, source.Definitions, "workflows/"+name+": ", cause) {
			t.Errorf("no problem names %s and %q: %q", name, cause, src.Status().Problems)
		}
	}
	Equal(t, "problems", len(src.Status().Problems[source.Definitions]), len(causes))
	Equal(t, "an absolute path shows", strings.Contains(fmt.Sprint(src.Status()), dir), false)
	Equal(t, "the good file", describe(t, src, sdk.DefinitionRef{DefinitionID: "good"}), "v1 latest: good")
	Try(src.Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "merge"})).Fails(t, sdk.NotFound, "workflows/merge.json", "line 2")
	Try(src.Instance(t.Context(), "cut")).Fails(t, sdk.NotFound, "instances/cut.json", "invalid JSON")
	Try(src.Catalog(t.Context())).Fails(t, sdk.SourceUnavailable, "activities.json", "unexpected EOF")

	WriteFile(t, filepath.Join(dir, "workflows/merge.json"), Workflow("merge", "mended", ""))
	Equal(t, "a mended file", describe(t, src, sdk.DefinitionRef{DefinitionID: "merge"}), "v1 latest: mended")
}

func TestWhatIsMissingHasAReason(t *testing.T) {
	src := open(filepath.Join(t.TempDir(), "absent"))
	Equal(t, "unavailable", len(src.Status().Unavailable), 3)
	Try(src.Catalog(t.Context())).Fails(t, sdk.SourceUnavailable, "activities.json")
	Try(src.DefinitionHeads(t.Context())).Fails(t, sdk.SourceUnavailable, "workflows")
	Try(src.Save(t.Context(), Document(t, "a", "a", ""))).Fails(t, sdk.SourceUnavailable, "workflows")
	Try(src.Instance(t.Context(), "r")).Fails(t, sdk.SourceUnavailable, "instances")
}

func TestReadSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	dir := workspace(t, map[string]string{"workflows/a.json": Workflow("a", "one", "")})
	path := filepath.Join(dir, "workflows/a.json")
	must(t, os.Chtimes(path, Noon, Noon))
	src := open(dir)
	WriteFile(t, path, Workflow("a", "two", ""))
	must(t, os.Chtimes(path, Noon, Noon))
	Equal(t, "the edit", describe(t, src, sdk.DefinitionRef{DefinitionID: "a"}), "v1 latest: two")
}

func TestScanReportsRemovals(t *testing.T) {
	dir := Workspace(t)
	src := open(dir)
	first := Scan(t, src, "", time.Time{})
	must(t, os.RemoveAll(filepath.Join(dir, "instances/2026")))
	second := Scan(t, src, first.Cursor, time.Time{})
	Equal(t, "the second scan", second, Scanned{Removed: []string{"old", "waiting"}, Cursor: second.Cursor})
	Equal(t, "the third scan", Scan(t, src, second.Cursor, time.Time{}), Scanned{Cursor: second.Cursor})
}

// The test only looks at the status and the catalog, which never touch the disk themselves.
func TestRunPicksUpChanges(t *testing.T) {
	dir := t.TempDir()
	src := Running(t, open(dir))
	after := func(what string, change func(), holds func() bool) {
		t.Helper()
		change()
		for !holds() {
			select {
			case <-src.Changed():
			case <-time.After(time.Minute):
				t.Fatalf("%s went unnoticed: %v", what, src.Status())
			}
		}
	}
	write := func(name, content string) func() { return func() { WriteFile(t, filepath.Join(dir, name), content) } }
	problems := func(n int) func() bool {
		return func() bool { return len(src.Status().Problems[source.Definitions]) == n }
	}
	activities := func(n int) func() bool {
		return func() bool {
			catalog, err := src.Catalog(t.Context())
			return err == nil && len(catalog.Descriptors) == n
		}
	}
	after("a new file", write("activities.json", `[]`), activities(0))
	after("an atomic save", func() {
		write(".swap", `[{"typeName":"A"}]`)()
		must(t, os.Rename(filepath.Join(dir, ".swap"), filepath.Join(dir, "activities.json")))
	}, activities(1))
	after("new folders", write("workflows/a/b/c.json", "{"), problems(1))
	after("an edit in a new folder", write("workflows/a/b/c.json", Workflow("c", "c", "")), problems(0))
	after("a removed folder", func() { must(t, os.RemoveAll(filepath.Join(dir, "workflows"))) },
		func() bool { return src.Status().Unavailable[source.Definitions] != "" })
	after("a checkout", write("workflows/a/b/d.json", "{"), problems(1))
	after("a file in a folder that came back", write("workflows/a/b/e.json", "{"), problems(2))
}

func TestSaveTouchesOnlyItsOwnFile(t *testing.T) {
	published := "// live\r\n" + Workflow("live", "live", `"$schema":"s","isLatest":true,"isPublished":true,`)
	dir := workspace(t, map[string]string{"workflows/team/live.v1.json": published, "workflows/broken.json": "{"})
	must(t, os.Chmod(filepath.Join(dir, "workflows/team/live.v1.json"), 0o600))
	src := open(dir)
	for _, id := range []string{"live", "live", "broken", "../../outside", "/", strings.Repeat("é", 300)} {
		Try(src.Save(t.Context(), Document(t, id, "saved", ""))).Must(t)
	}
	var files []string
	must(t, filepath.WalkDir(filepath.Dir(dir), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(path, dir+"/workflows/"))
		}
		return err
	}))
	Equal(t, "files", files, []string{
		"broken-2.json", "broken.json", "outside.json", "team/live.v1.json", "team/live.v2.json", "unnamed.json", strings.Repeat("é", 50) + ".json",
	})
	Equal(t, "the published file", string(testenv.ReadFile(t, filepath.Join(dir, "workflows/team/live.v1.json"))), published)
	draft := filepath.Join(dir, "workflows/team/live.v2.json")
	Equal(t, "the draft's mode", Try(os.Stat(draft)).Must(t).Mode(), 0o600)
	Equal(t, "the draft keeps $schema and CRLF", strings.Contains(string(testenv.ReadFile(t, draft)), "\"$schema\": \"s\",\r\n"), true)
	Equal(t, "after a restart", describe(t, open(dir), sdk.DefinitionRef{DefinitionID: "live"}), "v2 latest: saved")
}

func BenchmarkTenThousandWorkflows(b *testing.B) {
	files := map[string]string{}
	for n := range 10_000 {
		files[fmt.Sprintf("workflows/%d/%d.json", n%20, n)] = Workflow(fmt.Sprint(n), "text", "")
	}
	dir := workspace(b, files)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			open(dir)
		}
	})
	src := open(dir)
	b.Run("read one", func(b *testing.B) {
		for b.Loop() {
			Try(src.Definition(b.Context(), sdk.DefinitionRef{DefinitionID: "5000"})).Must(b)
		}
	})
	b.Run("rescan and list", func(b *testing.B) {
		for b.Loop() {
			Try(src.DefinitionHeads(b.Context())).Must(b)
		}
	})
}
