package index_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

const (
	stateRoute      = "GET /workflow-instances/{id}"
	scanRoute       = "POST /workflow-instances"
	listRoute       = "GET /workflow-definitions"
	executionsRoute = "GET /activity-executions/list"
)

var brisk = index.Options{Interval: 40 * time.Millisecond}

func startElsa(t testing.TB, dsn string, cfg config.ElsaSource, options index.Options) *host {
	t.Helper()
	return start(t, dsn, elsa.New("default", cfg, hclog.NewNullLogger()), setup{tenant: "default", options: options})
}

func (h *host) runCount() (int, error) {
	page, err := h.Instances(context.Background(), everything, sdk.InstanceQuery{})
	return page.Total, err
}

// syncs waits until a sync of both kinds has begun and ended.
func (h *host) syncs(t *testing.T) {
	t.Helper()
	now := time.Now()
	eventually(t, "another sync", true, func() (bool, error) {
		f := h.Freshness()
		return f.Definitions.SyncedAt.After(now) && f.Instances.SyncedAt.After(now), nil
	})
}

func TestServerChangesShow(t *testing.T) {
	t.Parallel()
	for _, version := range elsatest.Versions {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, dsn string) {
				server := elsatest.Start(t, elsatest.Options{Version: version, Workspace: sampletest.Dir(t)})
				h := startElsa(t, dsn, server.KeyConfig(), brisk).ready(t)
				equal(t, "runs", must(h.runCount()), 30)
				users := func(text string) func() ([]int, error) {
					return func() ([]int, error) {
						page, err := h.Usages(t.Context(), everything, sdk.UsageQuery{Query: text})
						return sdk.MapPage(page, func(u sdk.DefinitionUsages) int { return u.Version }).Items, err
					}
				}
				server.Save([]byte(writer("note", "Note", "kettle one")))
				eventually(t, "a new draft", []int{1}, users("kettle one"))
				server.Save([]byte(writer("note", "Note", "kettle two")))
				eventually(t, "a draft edited in place", []int{1}, users("kettle two"))
				server.Publish("note")
				server.Save([]byte(writer("note", "Note", "kettle three")))
				eventually(t, "a draft beside the published version", []int{2, 1}, users("kettle"))
				server.Publish("note")
				eventually(t, "the superseded version goes", []int{2}, users("kettle"))

				server.PutInstance([]byte(faulted("new", "", "The kettle is empty.", time.Now())))
				eventually(t, "a new fault", []string{"new"}, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
				server.PutInstance(fmt.Appendf(nil, `{"id":"new","definitionId":"stock-sync","status":"Running","updatedAt":%q}`, time.Now().Format(time.RFC3339Nano)))
				eventually(t, "a handled incident goes", nil, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))

				server.DeleteInstance("fax-77")
				eventually(t, "a deleted run goes", nil, h.faultedRunIDs(sdk.IncidentQuery{InstanceID: "fax-77"}))
				server.DeleteDefinition("order-intake")
				eventually(t, "a deleted workflow goes", nil, h.workflowIDs(sdk.DefinitionQuery{Query: "order-intake"}))
				equal(t, "its runs", must(h.runIDs(sdk.InstanceQuery{DefinitionID: "order-intake"})()), nil)
				equal(t, "its incidents", must(h.faultedRunIDs(sdk.IncidentQuery{DefinitionID: "order-intake"})()), nil)
			})
		})
	}
}

func TestSyncReadsLittleAndResumes(t *testing.T) {
	t.Parallel()
	const workflows, runs = 100, 4000
	dsn, server := storetest.SQLite(t), elsatest.Start(t, elsatest.Options{})
	server.Generate(workflows, runs)
	cfg, calm := server.KeyConfig(), index.Options{Interval: time.Hour}

	var scans atomic.Int32
	restore := server.Intercept(scanRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if server.Requests(listRoute) > 1 && scans.Add(1) > 3 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	h := startElsa(t, dsn, cfg, calm).ready(t)
	if f, stored := h.Freshness().Instances, must(h.runCount()); !f.FirstSync || !f.Failing || stored < runs/4 || stored == runs {
		t.Fatalf("want a first sync that broke off midway, got %+v with %d runs", f, stored)
	}
	if lists := server.Requests(listRoute); lists > 10 {
		t.Errorf("%d workflows took %d listings", workflows, lists)
	}
	h.stop()
	restore()

	before := server.Requests(scanRoute)
	h = startElsa(t, dsn, cfg, calm).ready(t)
	equal(t, "runs", must(h.runCount()), runs)
	equal(t, "incidents", must(h.Incidents(t.Context(), everything, sdk.IncidentQuery{})).Total, runs/elsatest.FaultEvery)
	equal(t, "reads of state", server.Requests(stateRoute), runs/elsatest.FaultEvery)
	resumed := server.Requests(scanRoute) - before

	h.stop()
	h = startElsa(t, dsn, cfg, calm)
	equal(t, "runs before any sync", must(h.runCount()), runs)
	h.ready(t)
	equal(t, "reads of state after a restart", server.Requests(stateRoute), runs/elsatest.FaultEvery)
	equal(t, "part of an id", must(h.runIDs(sdk.InstanceQuery{Query: "-0003999"})()), []string{elsatest.InstanceID(3999)})
	page := must(h.Instances(t.Context(), everything, sdk.InstanceQuery{Query: "order-"}))
	if !page.TotalIsLowerBound || page.Total > runs || page.Total < len(page.Items) {
		t.Errorf("want a flagged lower bound, got %d, %v", page.Total, page.TotalIsLowerBound)
	}

	before = server.Requests(scanRoute)
	startElsa(t, storetest.SQLite(t), cfg, calm).ready(t)
	if whole := server.Requests(scanRoute) - before; resumed >= whole {
		t.Errorf("the resumed sync took %d scans, and a whole one %d", resumed, whole)
	}
}

func TestARowThatAListSkipsIsKept(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t)})
	h := startElsa(t, storetest.SQLite(t), server.KeyConfig(), brisk).ready(t)
	server.Intercept(listRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.RawQuery, "LatestOrPublished") {
			r.URL.RawQuery += "&definitionIds=fax-supplier"
		}
		next.ServeHTTP(w, r)
	})
	server.Intercept(scanRoute, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprint(w, `{"items":[],"totalCount":0}`)
	})
	server.DeleteInstance("fax-77")
	eventually(t, "only the run that is gone goes", 29, h.runCount)
	h.syncs(t)
	equal(t, "runs", must(h.runCount()), 29)
	equal(t, "workflows", len(must(h.workflowIDs(sdk.DefinitionQuery{})())), 7)
}

// The runs fill more than two of an audit's windows, and those deleted lie at the ends of them.
func TestAnAuditReadsOnlyTheRunsThatAreGone(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		t.Parallel()
		const runs = 4100
		server := elsatest.Start(t, elsatest.Options{})
		server.Generate(1, runs)
		startElsa(t, dsn, server.KeyConfig(), index.Options{Interval: time.Hour}).ready(t).stop()
		gone := []int{0, 1, 1999, 2000, 2003, 2004, 4002, runs - 1}
		for _, n := range gone {
			server.DeleteInstance(elsatest.InstanceID(n))
		}
		before := server.Requests(stateRoute)
		h := startElsa(t, dsn, server.KeyConfig(), index.Options{Interval: time.Hour, History: 1000 * time.Hour}).ready(t)
		equal(t, "runs", must(h.runCount()), runs-len(gone))
		equal(t, "reads by id", server.Requests(stateRoute)-before, len(gone))

		page := must(h.Instances(t.Context(), everything, sdk.InstanceQuery{Query: "order", Paging: sdk.Paging{Skip: 1500, Take: 10}}))
		equal(t, "a page beyond what is counted", fmt.Sprint(page.Items[0].ID, " of ", page.Total, page.TotalIsLowerBound), "run-0002597 of 1511 true")
	})
}

func TestOutage(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t)})
	restore := server.Down()
	h := startElsa(t, storetest.SQLite(t), server.KeyConfig(), brisk).ready(t)
	equal(t, "while down", h.Freshness().Instances, index.Progress{FirstSync: true, Failing: true})
	restore()
	h.syncs(t)

	restore = server.Down()
	eventually(t, "failing", true, func() (bool, error) { return h.Freshness().Definitions.Failing && h.Freshness().Instances.Failing, nil })
	equal(t, "runs while down", must(h.runCount()), 30)
	server.PutInstance([]byte(faulted("new", "", "The kettle is empty.", time.Now())))
	restore()
	eventually(t, "a fault from the outage", []string{"new"}, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
}

func TestNeitherABrokenRunNorSlowDefinitionsHideANewFault(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t)})
	repair := server.Intercept(stateRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/fax-77") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	h := startElsa(t, storetest.SQLite(t), server.KeyConfig(), brisk).ready(t)
	h.syncs(t)
	equal(t, "the broken run is listed", must(h.runIDs(sdk.InstanceQuery{DefinitionID: "fax-supplier"})()), []string{"fax-77"})
	repair()
	eventually(t, "its incident", []string{"fax-77"}, h.faultedRunIDs(sdk.IncidentQuery{InstanceID: "fax-77"}))

	var stuck atomic.Bool
	server.Intercept("GET /workflow-definitions/many-by-id", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Count(r.URL.RawQuery, "ids=") > 1 {
			stuck.Store(true)
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	eventually(t, "the recheck of drafts hangs", true, func() (bool, error) { return stuck.Load(), nil })
	server.PutInstance([]byte(faulted("new", "", "The kettle is empty.", time.Now())))
	eventually(t, "a new fault", []string{"new"}, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
}

func TestFaultsAreIndexedWithoutExecutions(t *testing.T) {
	t.Parallel()
	dir := sampletest.Dir(t)
	run := filepath.Join(dir, "instances", "order-1056.json")
	if err := os.WriteFile(run, bytes.ReplaceAll(must(os.ReadFile(run)), []byte("SO-1056"), []byte("cart7k2q9")), 0o600); err != nil {
		t.Fatal(err)
	}
	dsn, server := storetest.SQLite(t), elsatest.Start(t, elsatest.Options{Workspace: dir})
	restore := server.Fail(executionsRoute, http.StatusForbidden)
	h := startElsa(t, dsn, server.KeyConfig(), brisk).ready(t)
	equal(t, "a fault", must(h.faultedRunIDs(sdk.IncidentQuery{InstanceID: "sync-306"})()), []string{"sync-306"})
	for _, secret := range sampletest.Secrets {
		if onDisk(dsn, secret) {
			t.Errorf("the index holds %s", secret)
		}
	}
	withheld := func() (bool, error) {
		page, err := h.Instances(t.Context(), everything, sdk.InstanceQuery{Query: "order-1056"})
		return len(page.Items) != 1 || page.Items[0].CorrelationID == "[REDACTED]", err
	}
	equal(t, "a correlation id is withheld", must(withheld()), true)
	restore()
	eventually(t, "it is withheld after the outage", false, withheld)
}

func TestRefresh(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{Workspace: sampletest.Dir(t)})
	h := startElsa(t, storetest.SQLite(t), server.KeyConfig(), index.Options{Interval: time.Hour}).ready(t)
	server.Save([]byte(writer("stock-sync", "Kettle", "hello")))
	if err := h.Refresh(t.Context(), "stock-sync"); err != nil {
		t.Fatal(err)
	}
	found := must(h.Definitions(t.Context(), everything, sdk.DefinitionQuery{Name: "kettle"})).Items
	if len(found) != 1 || found[0].IsPublished || found[0].PublishedVersion != found[0].Version-1 {
		t.Errorf("want the new draft above its published version, got %+v", found)
	}
}

func TestOneOfTwoHostsSyncs(t *testing.T) {
	t.Parallel()
	dsn, workspace := storetest.Postgres(t), sampletest.Dir(t)
	// Each host has a server of its own, with the same data, so that its requests can be told apart.
	firstServer, secondServer := elsatest.Start(t, elsatest.Options{Workspace: workspace}), elsatest.Start(t, elsatest.Options{Workspace: workspace})
	first := startElsa(t, dsn, firstServer.KeyConfig(), brisk).ready(t)
	second := startElsa(t, dsn, secondServer.KeyConfig(), brisk).ready(t)
	second.syncs(t)
	equal(t, "the second host's runs", must(second.runCount()), 30)
	equal(t, "its reads of state", secondServer.Requests(stateRoute), 0)
	routes := len(must(second.Routes(t.Context(), everything)))
	firstServer.DeleteDefinition("order-intake")
	secondServer.DeleteDefinition("order-intake")
	eventually(t, "its routes", routes-1, func() (int, error) { return len(must(second.Routes(t.Context(), everything))), nil })

	// The lease passes to a host that then dies without giving it up.
	pools := must(store.Connect(dsn, false))
	defer pools.Close()
	if err := pools.Writer.Exec("UPDATE index_tenants SET holder = 'dead', lease_until = ?", time.Now().Add(time.Second).UnixNano()).Error; err != nil {
		t.Fatal(err)
	}
	first.stop()
	secondServer.PutInstance([]byte(faulted("new", "", "The kettle is empty.", time.Now())))
	eventually(t, "the second host takes over", []string{"new"}, second.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
}
