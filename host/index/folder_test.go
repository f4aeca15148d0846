package index_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

// faulted is the file of a run that failed with a message.
func faulted(id, correlationID, message string, at time.Time) string {
	return strings.NewReplacer("ID", id, "CORRELATION", correlationID, "MESSAGE", message, "AT", at.Format(time.RFC3339Nano)).Replace(
		`{"id":"ID","definitionId":"stock-sync","version":1,"status":"Finished","subStatus":"Faulted","correlationId":"CORRELATION",
		"incidentCount":1,"updatedAt":"AT","workflowState":{"input":{"apiKey":"quiet-otter-lantern"},
		"incidents":[{"activityId":"save","message":"MESSAGE","timestamp":"AT"}]}}`)
}

// onDisk reports whether any file of a SQLite index holds text, in any case.
func onDisk(dsn, text string) bool {
	return slices.ContainsFunc(must(filepath.Glob(dsn+"*")), func(path string) bool {
		data, _ := os.ReadFile(path) // SQLite may just have removed its log.
		return bytes.Contains(data, []byte(text)) || bytes.Contains(data, []byte(strings.ToLower(text)))
	})
}

func TestFolderChangesShow(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := sampletest.Dir(t)
		h := startFolder(t, dsn, dir, setup{options: index.Options{Interval: time.Hour}})
		if f := h.Freshness(); f.Definitions.FirstSync || f.Instances.FirstSync || time.Since(f.Instances.SyncedAt) > time.Minute {
			t.Fatalf("after the first sync the freshness is %+v", f)
		}
		writeFile(t, dir, "workflows/new.json", writer("new", "First name", "hello"))
		eventually(t, "a new workflow", []string{"new"}, h.workflowIDs(sdk.DefinitionQuery{Name: "first name"}))
		writeFile(t, dir, "workflows/new.json", writer("new", "Second name", "hello"))
		eventually(t, "an edit", []string{"new"}, h.workflowIDs(sdk.DefinitionQuery{Name: "second name"}))
		removeFile(t, dir, "workflows/stock-sync.json")
		eventually(t, "a deleted workflow", nil, h.workflowIDs(sdk.DefinitionQuery{Query: "stock-sync"}))
		equal(t, "the runs whose files are still there", len(must(h.runIDs(sdk.InstanceQuery{DefinitionID: "stock-sync"})())), 6)

		writeFile(t, dir, "instances/new.json", faulted("new", "", "The kettle is empty.", time.Now()))
		eventually(t, "a new fault", []string{"new"}, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
		removeFile(t, dir, "instances/new.json")
		eventually(t, "a deleted run", nil, h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"}))
	})
}

func TestEmptyFolderIsReady(t *testing.T) {
	t.Parallel()
	h := startFolder(t, storetest.SQLite(t), t.TempDir(), setup{})
	if f := h.Freshness(); f.Definitions.Failing || f.Instances.Failing {
		t.Errorf("a folder without data counts as failing: %+v", f)
	}
	equal(t, "trends", must(h.Trends(t.Context(), everything, sdk.IncidentQuery{})).Total, 0)
}

func TestRecurrenceAndTrendOfTheSample(t *testing.T) {
	t.Parallel()
	h := startFolder(t, storetest.SQLite(t), sampletest.Dir(t), setup{})
	newest := must(h.view.Instance(t.Context(), "order-1056")).Incidents[0]
	trend := must(h.Trends(t.Context(), everything, sdk.IncidentQuery{Fingerprint: newest.Fingerprint})).Items[0]
	equal(t, "the latest incident", trend.LatestIncidentID, newest.ID)
	equal(t, "workflows", trend.Workflows, []sdk.TrendWorkflow{
		{DefinitionID: "order-intake", Count: trend.Count, Versions: []int{2}, ActivityIDs: []string{"send-confirmation"}, BeganWithVersion: 2},
	})
	want := sdk.Recurrence{
		Count: trend.Count, Instances: trend.Instances, Runs: 16, FirstSeen: trend.FirstSeen, LastSeen: newest.Timestamp, SinceVersion: 2, BeganWithVersion: true,
	}
	equal(t, "recurrence", *must(h.Recurrence(t.Context(), everything, newest)), want)
	equal(t, "out of scope", *must(h.Recurrence(t.Context(), index.Scope{Allowed: []string{"stock-sync"}}, newest)), sdk.Recurrence{})

	newest.ID, newest.WorkflowInstanceID = "unseen~000000000000", "unseen"
	equal(t, "with an incident that is not indexed yet", must(h.Recurrence(t.Context(), everything, newest)).Count, trend.Count+1)
}

func TestNoSecretReachesTheIndex(t *testing.T) {
	t.Parallel()
	const echoed = "quiet-otter-lantern"
	dsn, dir := storetest.SQLite(t), sampletest.Dir(t)
	writeFile(t, dir, "instances/echo.json", faulted("echo", echoed, "The server rejected "+echoed+" for the kettle.", time.Now()))
	h := startFolder(t, dsn, dir, setup{})
	equal(t, "the rest of the message", must(h.faultedRunIDs(sdk.IncidentQuery{Query: "for the kettle"})()), []string{"echo"})
	if !onDisk(dsn, "for the kettle") {
		t.Fatal("the index's files cannot be searched")
	}
	for _, secret := range append([]string{echoed}, sampletest.Secrets...) {
		if onDisk(dsn, secret) {
			t.Errorf("the index holds %s", secret)
		}
	}
}

func TestNewRulesRebuild(t *testing.T) {
	t.Parallel()
	dsn, dir := storetest.SQLite(t), sampletest.Dir(t)
	writeFile(t, dir, "instances/badge.json", faulted("badge", "", "The badge BDG-73920 is unknown.", time.Now()))
	h := startFolder(t, dsn, dir, setup{})
	before := must(h.Incidents(t.Context(), everything, sdk.IncidentQuery{Query: "BDG-73920"})).Items[0]
	h.stop()

	h = startFolder(t, dsn, dir, setup{rules: redact.Rules{Patterns: []string{`BDG-\d+`}}})
	equal(t, "a search for what is now secret", must(h.faultedRunIDs(sdk.IncidentQuery{Query: "BDG-73920"})()), nil)
	equal(t, "the incident's id", must(h.Incidents(t.Context(), everything, sdk.IncidentQuery{InstanceID: "badge"})).Items[0].ID, before.ID)
	eventually(t, "the secret is on disk", false, func() (bool, error) { return onDisk(dsn, "BDG-73920"), nil })
}

func TestTenantsAreApart(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := t.TempDir()
		writeFile(t, dir, "workflows/w.json", writer("stock-sync", "Globex's own", "hello"))
		writeFile(t, dir, "instances/i.json", faulted("sync-306", "", "Globex's fault.", time.Now()))
		acme, globex := startFolder(t, dsn, sampletest.Dir(t), setup{tenant: "acme"}), startFolder(t, dsn, dir, setup{tenant: "globex"})
		equal(t, "globex's workflows", must(globex.workflowIDs(sdk.DefinitionQuery{})()), []string{"stock-sync"})
		equal(t, "globex's runs", must(globex.runIDs(sdk.InstanceQuery{})()), []string{"sync-306"})
		trends := must(globex.Trends(t.Context(), everything, sdk.IncidentQuery{}))
		equal(t, "globex's trends and their runs", []int{trends.Total, trends.Items[0].Runs}, []int{1, 1})
		equal(t, "acme's workflows", must(acme.workflowIDs(sdk.DefinitionQuery{Query: "globex"})()), nil)
		equal(t, "acme's incidents", must(acme.faultedRunIDs(sdk.IncidentQuery{Query: "globex"})()), nil)
	})
}

func TestHistoryWindow(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := t.TempDir()
		writeFile(t, dir, "instances/new.json", faulted("new", "", "Boom.", time.Now().Add(-time.Hour)))
		writeFile(t, dir, "instances/old.json", faulted("old", "", "Boom.", time.Now().Add(-72*time.Hour)))
		for _, c := range []struct {
			history time.Duration
			want    []string
		}{{24 * time.Hour, []string{"new"}}, {0, []string{"new", "old"}}, {48 * time.Hour, []string{"new"}}} {
			h := startFolder(t, dsn, dir, setup{options: index.Options{History: c.history}})
			eventually(t, "runs", c.want, h.runIDs(sdk.InstanceQuery{Query: "stock"}))
			eventually(t, "incidents", c.want, h.faultedRunIDs(sdk.IncidentQuery{}))
			equal(t, "runs in the trend", must(h.Trends(t.Context(), everything, sdk.IncidentQuery{})).Items[0].Runs, len(c.want))
			h.stop()
		}
	})
}

func TestAnotherSchemaIsRebuilt(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := sampletest.Dir(t)
		startFolder(t, dsn, dir, setup{}).stop()
		pools := must(store.Connect(dsn, false))
		defer pools.Close()
		for _, statement := range []string{"UPDATE index_schema SET version = 0", "ALTER TABLE index_definitions RENAME COLUMN summary TO brief"} {
			if err := pools.Writer.Exec(statement).Error; err != nil {
				t.Fatal(err)
			}
		}
		equal(t, "workflows", len(must(startFolder(t, dsn, dir, setup{}).workflowIDs(sdk.DefinitionQuery{})())), 7)
	})
}

func TestTheFileHasLargePages(t *testing.T) {
	t.Parallel()
	dsn := storetest.SQLite(t)
	startFolder(t, dsn, t.TempDir(), setup{}).stop()
	pools := must(store.Connect(dsn, false))
	defer pools.Close()
	var size int
	equal(t, "error", pools.Reader.Raw("PRAGMA page_size").Scan(&size).Error, nil)
	equal(t, "page size", size, 16384)
}

func TestDamagedFileIsReplaced(t *testing.T) {
	t.Parallel()
	for name, intact := range map[string]int{"from its start": 0, "past its schema": 40 << 12} {
		t.Run(name, func(t *testing.T) {
			dsn, dir := storetest.SQLite(t), sampletest.Dir(t)
			startFolder(t, dsn, dir, setup{}).stop()
			data := must(os.ReadFile(dsn))
			writeFile(t, filepath.Dir(dsn), filepath.Base(dsn), string(data[:intact])+strings.Repeat("?", len(data)-intact))
			h := startFolder(t, dsn, dir, setup{options: index.Options{Interval: 20 * time.Millisecond}})
			eventually(t, "workflows", []string{"fax-supplier"}, h.workflowIDs(sdk.DefinitionQuery{Name: "fax"}))
			eventually(t, "incidents", []string{"fax-77"}, h.faultedRunIDs(sdk.IncidentQuery{DefinitionID: "fax-supplier"}))
		})
	}
}

func TestOddFilesHideNoOther(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		var random strings.Builder // Text that repeats would be compressed to fit.
		for range 400 {
			random.WriteString(rand.Text())
		}
		huge := random.String()
		dir := t.TempDir()
		writeFile(t, dir, "workflows/id.json", writer(huge, "Huge id", "hello"))
		writeFile(t, dir, "workflows/name.json", writer("name", huge, huge))
		writeFile(t, dir, "instances/id.json", faulted(huge, "", "Boom.", time.Now()))
		writeFile(t, dir, "instances/nul.json", faulted("nul", "c"+huge, `A \u0000 and a \u001f kettle.`, time.Now()))
		writeFile(t, dir, "instances/timeless.json", faulted("timeless", "", "Another kettle.", time.Time{}))
		h := startFolder(t, dsn, dir, setup{options: index.Options{History: time.Hour}})
		equal(t, "workflows", must(h.workflowIDs(sdk.DefinitionQuery{})()), []string{"name"})
		equal(t, "incidents", must(h.faultedRunIDs(sdk.IncidentQuery{Query: "kettle"})()), []string{"nul", "timeless"})
		equal(t, "trends", must(h.Trends(t.Context(), everything, sdk.IncidentQuery{})).Total, 2)
	})
}

func TestAnInputThatBecomesSensitiveIsHidden(t *testing.T) {
	t.Parallel()
	const catalog = `[{"typeName":"Elsa.WriteLine","version":1,"inputs":[{"name":"Text","isWrapped":true,"isSensitive":%v}]}]`
	dir := t.TempDir()
	writeFile(t, dir, "activities.json", fmt.Sprintf(catalog, false))
	writeFile(t, dir, "workflows/w.json", writer("stock-sync", "Stock", "amber-vole-compass"))
	writeFile(t, dir, "instances/i.json", faulted("i", "", "Nobody knows amber-vole-compass.", time.Now()))
	h := startFolder(t, storetest.SQLite(t), dir, setup{})
	found := func() (int, error) {
		usages := must(h.Usages(t.Context(), everything, sdk.UsageQuery{Query: "amber-vole"}))
		return usages.Total + must(h.Incidents(t.Context(), everything, sdk.IncidentQuery{Query: "amber-vole"})).Total, nil
	}
	equal(t, "before", must(found()), 2)
	writeFile(t, dir, "activities.json", fmt.Sprintf(catalog, true))
	eventually(t, "after", 0, found)
}
