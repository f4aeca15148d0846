package index_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

var (
	benchDefinitions = flag.Int("definitions", 500, "workflows in BenchmarkIndex")
	benchInstances   = flag.Int("instances", 10_000, "runs in BenchmarkIndex, of which 5% have faulted")
	benchPostgres    = flag.Bool("postgres", false, "run BenchmarkIndex on the server that WEAVER_TEST_POSTGRES names")
)

// BenchmarkIndex syncs a generated server, and then times each query and how soon a new fault is found.
func BenchmarkIndex(b *testing.B) {
	dsn, server := storetest.SQLite(b), elsatest.Start(b, elsatest.Options{})
	if *benchPostgres {
		dsn = storetest.Postgres(b)
	}
	server.Generate(*benchDefinitions, *benchInstances)
	cfg, began := server.KeyConfig(), time.Now()
	h := startElsa(b, dsn, cfg, index.Options{Interval: time.Hour}).ready(b)
	if f := h.Freshness(); f.Definitions.FirstSync || f.Instances.FirstSync {
		b.Fatalf("the first sync failed: %+v", f)
	}
	fmt.Printf("first sync: %v, %v of CPU, %d requests, %d MB of index, %d MB of heap with the test server\n",
		time.Since(began).Round(time.Second), cpuTime(b).Round(time.Second), server.Requests(elsatest.AnyRoute), fileMegabytes(dsn), heapMegabytes())

	for _, q := range benchQueries(b, h) {
		b.Run(q.name, func(b *testing.B) {
			_, _ = q.run() // Fills the cache of routes; a failure shows below.
			requests := server.Requests(elsatest.AnyRoute)
			var took []time.Duration
			cpu := cpuTime(b)
			for b.Loop() {
				began := time.Now()
				if found, err := q.run(); err != nil || (found > 0) == q.findsNothing {
					b.Fatalf("found %d: %v", found, err)
				}
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			b.ReportMetric((cpuTime(b)-cpu).Seconds()*1000/float64(len(took)), "cpu-ms/op")
			b.ReportMetric(took[0].Seconds()*1000, "least-ms")
			b.ReportMetric(took[(len(took)*95-1)/100].Seconds()*1000, "p95-ms")
			b.ReportMetric(float64(server.Requests(elsatest.AnyRoute)-requests)/float64(len(took)), "requests/op")
		})
	}

	h.stop()
	h = startElsa(b, dsn, cfg, index.Options{}).ready(b)
	b.Run("new-fault", func(b *testing.B) {
		for b.Loop() {
			id := fmt.Sprint("fault-", time.Now().UnixNano())
			server.PutInstance([]byte(faulted(id, "", "The kettle is empty.", time.Now())))
			eventually(b, "the fault", []string{id}, h.faultedRunIDs(sdk.IncidentQuery{InstanceID: id}))
		}
	})
}

type benchQuery struct {
	name         string
	run          func() (found int, err error)
	findsNothing bool
}

func total[Item any](page sdk.Page[Item], err error) (int, error) { return page.Total, err }

func benchQueries(b *testing.B, h *host) []benchQuery {
	ctx, middle := b.Context(), *benchInstances/2
	workflow, newest := elsatest.DefinitionID(1), must(h.Incidents(ctx, everything, sdk.IncidentQuery{})).Items[0]
	days := sdk.TimeRange{From: time.Now().Add(-5 * 24 * time.Hour), To: time.Now().Add(-3 * time.Hour)}
	fence := index.Scope{Fenced: true, Definitions: []string{workflow, elsatest.DefinitionID(2)}, Instances: []string{elsatest.InstanceID(middle)}}
	var tenth index.Scope
	for n := 0; n < *benchDefinitions; n += 10 {
		tenth.Allowed = append(tenth.Allowed, elsatest.DefinitionID(n))
	}
	definitions := func(q sdk.DefinitionQuery) func() (int, error) {
		return func() (int, error) { return total(h.Definitions(ctx, everything, q)) }
	}
	usages := func(q sdk.UsageQuery) func() (int, error) {
		return func() (int, error) { return total(h.Usages(ctx, everything, q)) }
	}
	instances := func(s index.Scope, q sdk.InstanceQuery) func() (int, error) {
		return func() (int, error) { return total(h.Instances(ctx, s, q)) }
	}
	incidents := func(s index.Scope, q sdk.IncidentQuery) func() (int, error) {
		return func() (int, error) { return total(h.Incidents(ctx, s, q)) }
	}
	trends := func(s index.Scope, q sdk.IncidentQuery) func() (int, error) {
		return func() (int, error) { return total(h.Trends(ctx, s, q)) }
	}
	return []benchQuery{
		{name: "definitions/all", run: definitions(sdk.DefinitionQuery{})},
		{name: "definitions/words", run: definitions(sdk.DefinitionQuery{Query: "invoice email"})},
		{name: "definitions/type", run: definitions(sdk.DefinitionQuery{ActivityType: "Elsa.HttpEndpoint"})},
		{name: "usages/type", run: usages(sdk.UsageQuery{ActivityType: "Elsa.SendEmail"})},
		{name: "usages/text", run: usages(sdk.UsageQuery{Query: "service-7.example"})},
		{name: "usages/variable-and-text", run: usages(sdk.UsageQuery{Variable: "Order", Query: "example.com"})},
		{name: "instances/all", run: instances(everything, sdk.InstanceQuery{})},
		{name: "instances/workflow", run: instances(everything, sdk.InstanceQuery{DefinitionID: workflow})},
		{name: "instances/faulted", run: instances(everything, sdk.InstanceQuery{SubStatus: "Faulted", TimeRange: days})},
		{name: "instances/finished", run: instances(everything, sdk.InstanceQuery{Status: "Finished", HasIncidents: new(false)})},
		{name: "instances/running", run: instances(everything, sdk.InstanceQuery{Status: "Running"}), findsNothing: true},
		{name: "instances/correlation", run: instances(everything, sdk.InstanceQuery{CorrelationID: fmt.Sprint("order-", middle)})},
		{name: "instances/rare-text", run: instances(everything, sdk.InstanceQuery{Query: fmt.Sprint("der-", middle+123)})},
		{name: "instances/common-text", run: instances(everything, sdk.InstanceQuery{Query: "order"})},
		{name: "instances/absent-text", run: instances(everything, sdk.InstanceQuery{Query: "kettle"}), findsNothing: true},
		{name: "instances/absent-letters", run: instances(everything, sdk.InstanceQuery{Query: "zq"}), findsNothing: true},
		{name: "instances/text-and-status", run: instances(everything, sdk.InstanceQuery{Query: "order", SubStatus: "Suspended"}), findsNothing: true},
		{name: "instances/workflow-faulted", run: instances(everything, sdk.InstanceQuery{DefinitionID: workflow, SubStatus: "Faulted"})},
		{name: "instances/workflow-text", run: instances(everything, sdk.InstanceQuery{DefinitionID: workflow, Query: "order"})},
		{name: "instances/deep", run: instances(everything, sdk.InstanceQuery{Paging: sdk.Paging{Skip: min(middle, 100_000)}})},
		{name: "instances/fenced", run: instances(fence, sdk.InstanceQuery{})},
		{name: "instances/tenth-allowed", run: instances(tenth, sdk.InstanceQuery{})},
		{name: "incidents/all", run: incidents(everything, sdk.IncidentQuery{})},
		{name: "incidents/workflow", run: incidents(everything, sdk.IncidentQuery{DefinitionID: workflow})},
		{name: "incidents/text", run: incidents(everything, sdk.IncidentQuery{Query: "timed out"})},
		{name: "incidents/absent-text", run: incidents(everything, sdk.IncidentQuery{Query: "the kettle"}), findsNothing: true},
		{name: "incidents/fenced", run: incidents(fence, sdk.IncidentQuery{})},
		{name: "trends/all", run: trends(everything, sdk.IncidentQuery{})},
		{name: "trends/days", run: trends(everything, sdk.IncidentQuery{TimeRange: days})},
		{name: "trends/text", run: trends(everything, sdk.IncidentQuery{Query: "timed out"})},
		{name: "trends/common-text", run: trends(everything, sdk.IncidentQuery{Query: "exception"})},
		{name: "trends/workflow", run: trends(everything, sdk.IncidentQuery{DefinitionID: workflow})},
		{name: "trends/fenced", run: trends(fence, sdk.IncidentQuery{})},
		{name: "trends/tenth-allowed", run: trends(tenth, sdk.IncidentQuery{TimeRange: days})},
		{name: "recurrence", run: func() (int, error) { return must(h.Recurrence(ctx, everything, newest)).Runs, nil }},
		{name: "routes", run: func() (int, error) { return len(must(h.Routes(ctx, everything))), nil }},
		{name: "consumers", run: func() (int, error) { return len(must(h.Consumers(ctx, everything, workflow))), nil }, findsNothing: true},
		{name: "running", run: func() (int, error) { return h.Running(ctx, everything, workflow) }, findsNothing: true},
	}
}

// cpuTime is steadier than the clock on a busy machine. It leaves out the work of a PostgreSQL server.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func fileMegabytes(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size() >> 20
}

func heapMegabytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc >> 20
}
