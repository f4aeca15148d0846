package pull_test

import (
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/pull"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/source/folder"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

type fixture struct {
	*elsatest.Server
	t    *testing.T
	src  *elsa.Source
	opts pull.Options
}

func start(t *testing.T, workspace string) *fixture {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{Workspace: workspace})
	return &fixture{server, t, elsa.New(config.DefaultTenant, server.KeyConfig(), hclog.NewNullLogger()), pull.Options{
		Dir: filepath.Join(t.TempDir(), "snapshot"), Tenant: config.DefaultTenant, Redactor: Try(redact.New(redact.Rules{})).Must(t),
	}}
}

func (f *fixture) pull() pull.Result {
	f.t.Helper()
	return Try(pull.Snapshot(f.t.Context(), f.src, f.opts)).Must(f.t)
}

// refused checks that a pull fails and changes nothing.
func (f *fixture) refused(part string) {
	f.t.Helper()
	before := f.files()
	if _, err := pull.Snapshot(f.t.Context(), f.src, f.opts); err == nil || !strings.Contains(err.Error(), part) {
		f.t.Errorf("got %v, want an error with %q", err, part)
	}
	Equal(f.t, "files after a refusal", f.files(), before)
}

func (f *fixture) snapshot() *folder.Source { return folder.Open(f.opts.Dir, hclog.NewNullLogger()) }

func (f *fixture) files() map[string]string {
	files := map[string]string{}
	Try(files, fs.WalkDir(os.DirFS(f.opts.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(testenv.ReadFile(f.t, filepath.Join(f.opts.Dir, path)))
		}
		return err
	})).Must(f.t)
	return files
}

func realWorkspace(t *testing.T) string {
	dir := t.TempDir()
	Try(dir, os.Symlink(testenv.ElsaData(t, "workflows"), filepath.Join(dir, folder.WorkflowsDir))).Must(t)
	Try(dir, os.Symlink(testenv.ElsaData(t, "activity-descriptors.json"), filepath.Join(dir, folder.ActivitiesFile))).Must(t)
	for _, name := range []string{"3.6-state-suspended.json", "3.6-state-finished.json", "3.0-preview-state-suspended.json"} {
		WriteFile(t, filepath.Join(dir, folder.InstancesDir, name), string(testenv.ReadFile(t, testenv.ElsaData(t, "recorded", name))))
	}
	return dir
}

func TestRawSnapshotGivesTheServersAnswers(t *testing.T) {
	for name, workspace := range map[string]func(*testing.T) string{
		"contract": func(t *testing.T) string { return Workspace(t) },
		"sample":   func(t *testing.T) string { return sampletest.Dir(t) },
		"real":     realWorkspace,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, workspace(t))
			for _, id := range []string{"twin", "Twin", "../twin"} {
				f.Save([]byte(Workflow(id, id, "")))
			}
			var progress pull.Counts
			f.opts.Raw, f.opts.Progress = true, func(c pull.Counts) { progress = c }
			result, want := f.pull(), Ask(t, f.src)
			Equal(t, "answers", Ask(t, f.snapshot()), want)
			Equal(t, "problems", f.snapshot().Status().Problems, nil)
			Equal(t, "result", result, pull.Result{Counts: progress})
			Equal(t, "counts", []int{result.Versions, result.Instances}, []int{len(want.Versions), len(want.Instances)})
			Equal(t, "mode", Try(os.Stat(filepath.Join(f.opts.Dir, folder.ActivitiesFile))).Must(t).Mode(), 0o600)
		})
	}
}

func TestSnapshotHoldsNoSecret(t *testing.T) {
	f := start(t, sampletest.Dir(t))
	f.Load(Workspace(t))
	f.SetActivities(testenv.ReadFile(t, filepath.Join(sampletest.Dir(t), folder.ActivitiesFile)))
	secretsOnDisk := func() (found int) {
		all := strings.Join(slices.Collect(maps.Values(f.files())), "")
		for _, secret := range append([]string{Secret}, sampletest.Secrets...) {
			if strings.Contains(all, secret) {
				found++
			}
		}
		return found
	}
	f.opts.Raw = true
	f.pull()
	Equal(t, "secrets in a raw snapshot", secretsOnDisk(), len(sampletest.Secrets)+1)
	f.opts.Raw = false
	f.pull()
	Equal(t, "secrets in a redacted one", secretsOnDisk(), 0)

	live, pulled := view.New("t", f.src, f.opts.Redactor, nil), view.New("t", f.snapshot(), f.opts.Redactor, nil)
	for id := range Scan(t, f.src, "", time.Time{}).Heads {
		Equal(t, id, Try(pulled.Instance(t.Context(), id)).Must(t), Try(live.Instance(t.Context(), id)).Must(t))
	}
}

func TestPullAgainReplacesOnlyItsOwnFiles(t *testing.T) {
	f := start(t, Workspace(t))
	write := func(name string) { WriteFile(t, filepath.Join(f.opts.Dir, name), "mine") }
	write("activities.json")
	f.refused("activities.json")
	f.opts.Force = true
	f.pull()
	f.opts.Force = false
	first := f.files()
	f.pull()
	Equal(t, "files after the same pull", f.files(), first)

	write("workflows/mine.json")
	write("workflows/locked.v1.json")
	f.DeleteDefinition("locked")
	f.DeleteDefinition("live")
	f.Save([]byte(Workflow("orders", "edited", "")))
	Equal(t, "files removed", f.pull().Removed, 1)
	files := f.files()
	Equal(t, "my files", files["workflows/mine.json"]+files["workflows/locked.v1.json"]+files["workflows/live.v1.json"], "minemine")
	Equal(t, "the edit", Describe(Try(f.snapshot().Definition(t.Context(), sdk.DefinitionRef{DefinitionID: "orders"})).Must(t)), "v3 latest: edited")

	write("workflows/orders.v3.json")
	f.refused("workflows/orders.v3.json")
	f.opts.Tenant = "acme"
	f.refused(`the tenant "default"`)
}

func TestFailedReadsLoseNoFile(t *testing.T) {
	f := start(t, Workspace(t))
	f.pull()
	before := f.files()
	f.Intercept("GET /workflow-instances/{id}", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/old") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	if gaps := f.pull().Gaps; len(gaps) != 1 || !strings.Contains(gaps[0], `"old"`) {
		t.Errorf("the gaps are %q", gaps)
	}
	Equal(t, "files", f.files(), before)

	f.Intercept("GET /workflow-instances/{id}", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		f.Down()
		w.WriteHeader(http.StatusBadGateway)
	})
	f.refused("unreachable")
}

func TestInstancesCanBeLimited(t *testing.T) {
	f := start(t, Workspace(t))
	f.opts.SkipInstances = true
	Equal(t, "instances", f.pull().Instances, 0)
	f.opts.SkipInstances, f.opts.Since = false, Noon
	Equal(t, "instances since noon", f.pull().Instances, 1)

	f.opts.Raw = true
	f.pull()
	f.opts.SkipInstances = true
	Equal(t, "files removed by a pull that skips instances", f.pull().Removed, 0)
	f.opts.Raw = false
	Equal(t, "raw files removed by a redacted one", f.pull().Removed, 1)
}
