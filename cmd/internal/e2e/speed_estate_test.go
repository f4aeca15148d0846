package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store/storetest"
)

var estateOnPostgres = flag.Bool("postgres", false, "run BenchmarkSpeed/estate on the server that WEAVER_TEST_POSTGRES names")

// An estate is a host on a generated Elsa server.
type estate struct {
	client
	elsa                   *elsatest.Server
	model                  *modeltest.Server
	definitions, instances int
}

func (e estate) String() string {
	return fmt.Sprintf("%d workflows, %d runs", e.definitions, e.instances)
}

// startEstate returns once the first sync is complete.
func startEstate(b *testing.B, definitions, instances int) estate {
	elsa, model := elsatest.Start(b, elsatest.Options{}), modeltest.Start(b)
	elsa.SetActivities(vendorCatalog(b))
	elsa.Generate(definitions, instances)
	const token = "default-3d8b6f1c74"
	configuration := []string{
		asServed, byok(model),
		fmt.Sprintf("tenants: {default: {enable: [proposals], source: {elsa: {url: %q, apiKey: %q}}}}", elsa.URL, elsa.KeyConfig().APIKey),
		fmt.Sprintf(`auth: {tokens: [{token: %s, actor: admin, tenant: default, permissions: ["*"]}]}`, token),
	}
	if *estateOnPostgres {
		configuration = append(configuration, fmt.Sprintf("{database: %q, secretKey: %s}", storetest.Postgres(b), strings.Repeat("k7", 20)))
	}
	e := estate{start(b, setup{Config: configuration}).As(token), elsa, model, definitions, instances}
	began := time.Now()
	for tool, want := range map[string]int{"workflows.search": definitions, "incidents.search": instances / elsatest.FaultEvery} {
		for r := e.Invoke(tool, "{}"); r.JSON.Get("syncedAt") == nil || r.OK().Get("total").Int() != want; r = e.Invoke(tool, "{}") {
			if time.Since(began) > 20*time.Minute {
				b.Fatalf("the first sync has not brought %d rows: %v", want, r)
			}
			time.Sleep(250 * time.Millisecond)
		}
	}
	same(b, "runs", e.Invoke("instances.search", "{}").OK().Get("total").Int(), instances)
	fmt.Printf("The first sync of %v took %v.\n", e, time.Since(began).Round(time.Second))
	return e
}

// A chore is a tool with one kind of arguments.
type chore struct {
	errand
	kind string
}

// chores cover every built-in tool. Searches get the arguments that cost most: text that matches nothing or
// everything, wide times and deep pages. In them, $workflow, $run and $small differ from call to call.
func (e estate) chores() (all []chore) {
	faulted := func(n int) int { return scatter(n, e.instances/elsatest.FaultEvery) * elsatest.FaultEvery }
	ago := func(hours time.Duration) string { return time.Now().Add(-hours * time.Hour).UTC().Format(time.RFC3339) }
	depth := min(e.instances-100, 100_000)
	fixed := strings.NewReplacer(
		"$days", fmt.Sprintf(`"from":%q,"to":%q`, ago(130), ago(3)), "$oldest", fmt.Sprintf(`"to":%q`, ago(130)),
		"$lastWorkflows", fmt.Sprint(e.definitions-30), "$deepRuns", fmt.Sprint(depth), "$lastIncidents", fmt.Sprint(e.instances/elsatest.FaultEvery-30),
		"$cursor", e.Invoke("instances.search", `{"to":%q}`, ago(130)).OK().Get("cursor").Str(),
	)
	var incidents []string
	for n := range 100 {
		incidents = append(incidents, e.Invoke("incidents.search", `{"instanceId":%q}`, elsatest.InstanceID(faulted(n))).Item().Get("id").Str())
	}
	add := func(tool, want string, kinds ...string) {
		for _, kind := range kinds {
			all = append(all, chore{errand{tool, func(n int) (string, string) {
				run := faulted(n)
				return strings.NewReplacer(
					"$workflow", elsatest.DefinitionID(run/elsatest.FaultEvery%e.definitions), "$other", elsatest.DefinitionID((run/elsatest.FaultEvery+1)%e.definitions),
					"$run", fmt.Sprint(run), "$instance", elsatest.InstanceID(run), "$incident", incidents[n%len(incidents)], "$small", fmt.Sprint(n%50),
				).Replace(fixed.Replace(kind)), want
			}}, kind})
		}
	}
	for _, plain := range []errand{searchActivities, describeActivity, validateSteps(100), proposeSteps(10)} {
		all = append(all, chore{errand: plain})
	}
	const nothing, workflow, instance = `"items":[]`, `{"definitionId":"$workflow"}`, `{"instanceId":"$instance"}`

	add("workflows.search", `"definitionId":"workflow-`, `{}`, `{"query":"elsa workflow"}`, `{"query":"$workflow"}`,
		`{"activityType":"Elsa.SendEmail"}`, `{"name":"Refund","published":true}`, `{"skip":$lastWorkflows}`)
	add("workflows.search", nothing, `{"query":"kettle"}`)
	add("workflows.findUsages", `"definitionId":"workflow-`, `{"activityType":"Elsa.SendEmail"}`, `{"query":"service-$small.example"}`,
		`{"variable":"Order","query":"example.com"}`, `{"variable":"Order","skip":$lastWorkflows}`)
	add("workflows.findUsages", nothing, `{"query":"the kettle"}`)
	add("workflows.getDefinition", `"revision":`, workflow)
	add("workflows.getDefinitionGraph", `"to":"finish"`, workflow)
	add("workflows.compare", `"changedActivityIds":["hook"`, `{"definitionId":"$workflow","toDefinitionId":"$other"}`)
	add("workflows.proposeUpdate", `"status":"Validated"`,
		`{"definitionId":"$workflow","rationale":"To be timed.","operations":[{"op":"setInput","activityId":"call","input":"method","value":"PUT"}]}`)

	add("instances.search", `"id":"run-`, `{}`, workflow, `{"subStatus":"Faulted",$days}`, `{"status":"Finished","hasIncidents":false}`,
		`{"correlationId":"order-$run"}`, `{"query":"der-$run"}`, `{"query":"order"}`, `{"query":"$workflow","hasIncidents":true}`,
		`{$oldest}`, `{"cursor":"$cursor"}`, `{"skip":$deepRuns}`, `{"query":"order","skip":$deepRuns}`)
	add("instances.search", nothing, `{"query":"kettle"}`, `{"query":"r-w"}`, `{"status":"Running"}`, `{"query":"order","subStatus":"Suspended"}`)
	add("instances.get", `"subStatus":"Faulted"`, instance)
	add("instances.getExecutionHistory", `"activityId":"call"`, instance)
	add("instances.getActivityState", `"POST"`, `{"instanceId":"$instance","activityId":"call"}`)
	add("instances.diagnose", `"fault":{"activityId":"call"`, instance)

	add("incidents.search", `"workflowInstanceId":"run-`, `{}`, workflow, `{"activityId":"call",$days}`, `{"query":"timed out"}`,
		`{"query":"exception"}`, `{"skip":$lastIncidents}`, `{"query":"exception","skip":$lastIncidents}`)
	add("incidents.search", nothing, `{"query":"the kettle"}`)
	add("incidents.trends", `"exceptionType":"System.`, `{}`, workflow, `{$days}`, `{"activityId":"call"}`, `{"query":"timed out"}`, `{"query":"exception"}`)
	add("incidents.trends", nothing, `{"query":"the kettle"}`)
	add("incidents.get", `"exceptionType":"System.`, `{"incidentId":"$incident"}`)
	return all
}

// toolTimes are the calls of one tool.
type toolTimes struct {
	tool    string
	byRoute [3]timings // REST, MCP and chat
	// slowest is the p95, over all routes, of the kind of arguments for which that is highest.
	slowest     time.Duration
	slowestKind string
}

func (t *toolTimes) p95() (each []time.Duration) {
	for _, route := range t.byRoute {
		each = append(each, timings(slices.Sorted(slices.Values(route))).p95())
	}
	return each
}

// privateMemory is in megabytes. Pages of programs are left out.
type privateMemory struct{ host, withPlugins float64 }

func (m *privateMemory) keepMost(b *testing.B, pid int) {
	all := megabytes(b, "Pss_Anon:", pid)
	words := procFields(b, "/proc/%d/smaps_rollup", pid)[0]
	m.host, m.withPlugins = max(m.host, float64(procNumber(b, words[slices.Index(words, "Pss_Anon:")+1]))/1024), max(m.withPlugins, all)
}

func (m privateMemory) String() string {
	return fmt.Sprintf("%.0f MB, %.0f MB with its plugins", m.host, m.withPlugins)
}

// survey times every chore while the host goes on following its server. It also returns the most memory in use after any chore.
func (e estate) survey(b *testing.B) (tools []*toolTimes, memory privateMemory) {
	for _, c := range e.chores() {
		if len(tools) == 0 || tools[len(tools)-1].tool != c.tool {
			tools = append(tools, &toolTimes{tool: c.tool})
		}
		t := tools[len(tools)-1]
		cpu := cpuTime(b, e.host.Process.Pid)
		routes := interleave(b, howMany(20, 5), c.overREST(e.client), c.overMCP(e.client), c.inChat(e.client, e.model))
		for i, route := range routes {
			t.byRoute[i] = append(t.byRoute[i], route...)
		}
		all := timings(slices.Sorted(slices.Values(slices.Concat(routes...))))
		if all.p95() > t.slowest {
			t.slowest, t.slowestKind = all.p95(), c.kind
		}
		memory.keepMost(b, e.host.Process.Pid)
		if testing.Verbose() {
			cpu = (cpuTime(b, e.host.Process.Pid) - cpu) / time.Duration(len(all)) // With the warm-up's and the sync's.
			fmt.Printf("%v: %s %s: least, median and p95 %s; %s of CPU; %v\n", e, c.tool, c.kind, millis(all[0], all.median(), all.p95()), millis(cpu), memory)
		}
	}
	same(b, "tools that are timed", len(tools), len(e.Get("/ai/tools").OK().List()))
	return tools, memory
}

// requestsPerSearch counts all that Elsa is asked during searches, the sync's own requests included.
func (e estate) requestsPerSearch(b *testing.B, tool, arguments string) (requests float64, rows int) {
	const calls = 300
	before := e.elsa.Requests(elsatest.AnyRoute)
	for range calls {
		rows = len(e.Invoke(tool, arguments).Items())
	}
	if rows == 0 {
		b.Fatalf("%s found nothing", tool)
	}
	return float64(e.elsa.Requests(elsatest.AnyRoute)-before) / calls, rows
}

// newFault returns the longest of five waits from a fault on the server until a search for its message finds it.
func (e estate) newFault(b *testing.B) (longest time.Duration) {
	for n := range 5 {
		began := time.Now()
		e.elsa.PutInstance(fmt.Appendf(nil, `{"id":"new-%[1]d","definitionId":%[2]q,"version":1,"status":"Finished","subStatus":"Faulted","incidentCount":1,
			"updatedAt":%[3]q,"workflowState":{"incidents":[{"activityId":"call","message":"Boiler %[1]d is empty.","timestamp":%[3]q}]}}`,
			n, elsatest.DefinitionID(n), began.Format(time.RFC3339Nano)))
		eventually(b, "the fault is found", func() bool { return len(e.Invoke("incidents.search", `{"query":"boiler %d"}`, n).Items()) == 1 })
		longest = max(longest, time.Since(began))
	}
	return longest
}

// everyTool surveys three estates, one at a time.
func (s *scorecard) everyTool(b *testing.B) {
	definitions, instances := howMany(10_000, 1000), howMany(1_000_000, 40_000)
	visit := func(definitions, instances int) ([]*toolTimes, privateMemory, estate) {
		e := startEstate(b, definitions, instances)
		tools, memory := e.survey(b)
		return tools, memory, e
	}
	smallTools, _, small := visit(100, 2000)
	small.host.Stop()

	_, tenthMemory, tenth := visit(definitions, instances/10)
	for _, search := range [][2]string{{"workflows.findUsages", `{"activityType":"Elsa.SendEmail"}`}, {"incidents.search", `{"query":"timed out"}`}} {
		requests, rows := tenth.requestsPerSearch(b, search[0], search[1])
		s.add(fmt.Sprintf("`%s` with %v, requests to Elsa per call", search[0], tenth), fmt.Sprintf("%.2f, with the sync's own", requests),
			fmt.Sprint(rows, " rows a call"), "none per row", requests < 1)
	}
	s.within(10*time.Second, fmt.Sprintf("A new fault is searchable with %v, longest of 5", tenth), "", tenth.newFault(b))
	tenth.host.Stop()

	tools, memory, large := visit(definitions, instances)
	for i, t := range tools {
		s.within(50*time.Millisecond, fmt.Sprintf("`%s`, p95 over REST / MCP / chat", t.tool), "small: "+millis(smallTools[i].p95()...), t.p95()...)
		if strings.HasSuffix(t.tool, ".search") && t.slowestKind != "" || t.tool == "workflows.findUsages" || t.tool == "incidents.trends" {
			s.within(50*time.Millisecond, fmt.Sprintf("The same with its slowest arguments, `%s`", t.slowestKind), "", t.slowest)
		}
	}
	s.within(10*time.Second, fmt.Sprintf("A new fault is searchable with %v, longest of 5", large), "", large.newFault(b))
	s.atMost(1.2, memory.host/tenthMemory.host, "The host's most private memory with "+large.String(), memory.String(), "a tenth of the runs: "+tenthMemory.String())
}
