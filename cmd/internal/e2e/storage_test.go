package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const sharedKey = "secretKey: a-key-for-tests-5b8e1d7c3a9f6042e7"

// onDatabase is configuration that uses a PostgreSQL URL. For SQLite the host keeps to its own file.
func onDatabase(dsn string) string {
	if !store.IsPostgres(dsn) {
		return "{}"
	}
	return fmt.Sprintf("{database: %q, %s}", dsn, sharedKey)
}

// execute runs a statement on the database that onDatabase chose.
func (h *host) execute(dsn, statement string) {
	h.t.Helper()
	if !store.IsPostgres(dsn) {
		dsn = h.Path("data", store.File)
	}
	pools, err := store.Connect(dsn, true)
	must(h.t, err)
	defer pools.Close()
	must(h.t, pools.Writer.Exec(statement).Error)
}

// Run runs a weaver command on the host's configuration, and returns what it printed.
func (h *host) Run(succeeds bool, args ...string) string {
	h.t.Helper()
	out, err := weaver(h.t, append(args, "--config", h.Path("weaver.yaml"))...).CombinedOutput()
	if (err == nil) != succeeds {
		h.t.Errorf("weaver %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// All returns the items of all pages of a list.
func (c client) All(path string) (items []*jsontree.Node) {
	c.t.Helper()
	for cursor := ""; ; {
		page := c.Get(path + "?limit=1000&cursor=" + cursor)
		if items, cursor = append(items, page.Items()...), page.JSON.Get("cursor").Str(); cursor == "" {
			return items
		}
	}
}

// busy calls a tool from several goroutines until stop, which returns the ids of the calls.
func busy(c client, callers int) (stop func() []string) {
	l, done := new(ledger), make(chan struct{})
	var calling sync.WaitGroup
	for range callers {
		calling.Go(func() {
			for l.call(c) {
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	stop = sync.OnceValue(func() []string { close(done); calling.Wait(); return l.records })
	c.t.Cleanup(func() { stop() })
	return stop
}

func TestAuditVerify(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		h := prepare(t, setup{Config: []string{onDatabase(dsn)}, Without: []string{"runtime", "workflows", "proposals"}})
		h.Run(false, "audit", "verify")
		if _, err := os.Stat(h.Path("data")); err == nil {
			t.Error("verifying made a data folder")
		}
		h.Start()
		stop := busy(h.As(adminToken), 2)
		eventually(t, "there are records", func() bool { return len(h.As(adminToken).Get("/ai/audit").Items()) > 9 })
		contains(t, h.Run(true, "audit", "verify"), "intact")
		stop()
		h.Stop()

		h.execute(dsn, "UPDATE audit_records SET actor_id = 'another' WHERE sequence = 2")
		h.execute(dsn, "DELETE FROM audit_records WHERE sequence IN (4, 7) OR sequence > 9")
		h.execute(dsn, "UPDATE audit_records SET sequence = 7 WHERE sequence = 8")
		contains(t, h.Run(false, "audit", "verify"), "record 2 (", "record 4 was removed", "record 7 (", "edited or moved", "10 ", "not intact")
		must(t, os.Remove(h.Path("data", "audit.checkpoint")))
		contains(t, h.Run(false, "audit", "verify"), "audit.checkpoint is missing")

		h.execute(dsn, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		contains(t, h.Run(false, "serve"), "schema version 9999")
	})
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals}})
	admin, backup := h.As(adminToken), filepath.Join(t.TempDir(), "it's", "a backup?")
	waiting, overtaken := approve(admin, rename(admin, "order-intake", "Orders")), approve(admin, rename(admin, "stock-sync", "Stock"))
	before := admin.Invoke("activities.search", `{}`).OK().Get("toolCallId").Str()
	stop := busy(admin, 4)
	contains(t, h.Run(true, "backup", backup), "holds the secret key", "intact")
	stop()
	contains(t, h.Run(false, "backup", backup), "exists")
	files, err := filepath.Glob(filepath.Join(filepath.Dir(backup), "*", "*"))
	must(t, err)
	same(t, "files", strings.ReplaceAll(fmt.Sprint(files), backup+"/", ""), "[audit.checkpoint host.id secret.key weaver.db]")
	apply(admin, overtaken).OK()

	h.Kill()
	must(t, os.RemoveAll(h.Path("data")))
	must(t, os.CopyFS(h.Path("data"), os.DirFS(backup)))
	must(t, os.Rename(h.Path("data", "secret.key"), h.Path("secret.key")))
	contains(t, h.Run(false, "serve"), "another secret key", "restore secret.key")
	must(t, os.Rename(h.Path("secret.key"), h.Path("data", "secret.key")))
	h.Start()
	find(t, admin.All("/ai/audit"), "toolInvocationId", before)
	apply(admin, waiting).OK()
	// The backup does not know that this one was applied, and the workflow does.
	apply(admin, overtaken).Fails(http.StatusConflict, sdk.StaleBaseline)
	contains(t, h.Run(true, "audit", "verify"), "intact")
}

func TestShutdownDrains(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	h, admin, model := chatHost(t, source, enableProposals)
	synced(admin)
	id := approve(admin, rename(admin, "order-intake", "Orders"))
	arrived, release := make(chan struct{}), make(chan struct{})
	elsa.Intercept(elsatest.SaveRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		close(arrived)
		<-release
		next.ServeHTTP(w, r)
	})
	model.Script(modeltest.Say(firstWords).AndCall("activities.search", `{}`).HeldBy(release), modeltest.Say("Done."))
	turn := admin.Send(message{Message: "Think"}).Until("assistant.delta")
	var applying sync.WaitGroup
	applying.Go(func() {
		if _, ok := answered(admin, "/ai/proposals/"+id+"/apply", ""); !ok {
			t.Error("the apply was not answered")
		}
	})
	<-arrived

	httpClient.CloseIdleConnections()
	must(t, h.Process.Signal(syscall.SIGTERM))
	eventually(t, "new connections are refused", func() bool {
		_, err := admin.Try(admin.Request(http.MethodGet, "/readyz", nil))
		return err != nil
	})
	close(release)
	applying.Wait()
	// On a slow machine the turn's moment to finish may pass, which it must then say.
	if last := turn.Turn().Last(); !slices.Contains([]string{"", "interrupted"}, last.Data.Get("code").Str()) {
		t.Errorf("got %v", turn)
	}
	must(t, <-h.exited)
	h.exited = nil
	contains(t, h.Run(true, "audit", "verify"), "Newer than the checkpoint: 0.")
}
