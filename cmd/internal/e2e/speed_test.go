package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/sdk/testenv"
)

var quick = flag.Bool("quick", false, "make BenchmarkSpeed use fewer calls and a smaller large workspace")

// howMany picks a number for a full run or a quick one.
func howMany(full, few int) int {
	if *quick {
		return few
	}
	return full
}

// asServed logs as a real host does, and counts calls against a rate limit that they do not reach.
const asServed = "{log: {level: info}, limits: {callsPerMinute: 100000000}}"

// BenchmarkSpeed prints the table in docs/performance.md. Run it once, as make bench does.
func BenchmarkSpeed(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads memory and CPU time from /proc")
	}
	binaries(b)
	card := new(scorecard)
	b.Run("floor", card.againstTheFloor)
	b.Run("peer", card.againstThePeer)
	b.Run("start", card.start)
	b.Run("hung", card.hungPlugin)
	b.Run("chat", card.chat)
	b.Run("size", card.workflowSize)
	b.Run("journal", card.longJournal)
	b.Run("estate", card.everyTool)

	processor := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(testenv.ReadFile(b, "/proc/cpuinfo"))[1]
	fmt.Printf("\nA %s run on %d cores (%s), %s. The peer: %s.\n\n%s\n", map[bool]string{false: "full", true: "quick"}[*quick],
		runtime.NumCPU(), processor, runtime.Version(), cmp.Or(peerName(b), "NOT INSTALLED, so its rows are missing"), card)
}

// catalogHost serves the sample workspace with 3,000 activities.
func catalogHost(b *testing.B, overlays ...string) (*host, client) {
	workspace := sampletest.Dir(b)
	must(b, os.WriteFile(filepath.Join(workspace, "activities.json"), vendorCatalog(b), 0o600))
	h := start(b, setup{Workspace: workspace, Config: append(overlays, asServed, enableProposals)})
	return h, h.As(adminToken)
}

func (s *scorecard) againstTheFloor(b *testing.B) {
	h, c := catalogHost(b)
	weaver := describeActivity.overREST(c)
	floor, floorPID := startFloor(b, describeActivity)
	times := interleave(b, howMany(5000, 1500), weaver, floor)
	ours, theirs := times[0].median(), times[1].median()
	s.atMost(1.5, float64(ours)/float64(theirs), "`activities.getDescriptor`, median", millis(ours), "floor "+millis(theirs))

	var ourLoad, theirLoad load
	for range howMany(10, 4) {
		ourLoad.burst(b, weaver, h.Process.Pid, 4000)
		theirLoad.burst(b, floor, floorPID, 4000)
	}
	share := ourLoad.perSecond() / theirLoad.perSecond()
	s.add("The same, throughput at 32 connections", fmt.Sprintf("%v (%.0f%%)", ourLoad, 100*share), "floor "+theirLoad.String(), "at least 60%", share >= 0.6)
}

func (s *scorecard) againstThePeer(b *testing.B) {
	peer := startPeer(b)
	_, c := catalogHost(b)
	for _, contest := range []struct {
		measure      string
		ours, theirs errand
		rounds       int
		factor       float64
	}{
		{"`activities.search`", searchActivities, searchNodes, howMany(1000, 200), 3},
		{"`workflows.validateDraft`, 100 activities", validateSteps(100), validateNodes(100), howMany(60, 15), 20},
	} {
		times := interleave(b, contest.rounds, contest.ours.overREST(c), contest.ours.overMCP(c), contest.theirs.ofPeer(peer))
		for i, route := range []string{"REST", "MCP"} {
			ours, theirs := times[i].median(), times[2].median()
			factor := float64(theirs) / float64(ours)
			s.add(contest.measure+", median over "+route, fmt.Sprintf("%s (%.1f× as fast)", millis(ours), factor), "peer "+millis(theirs),
				fmt.Sprintf("at least %g×", contest.factor), factor >= contest.factor)
		}
	}
}

// start runs one program at a time, since PSS divides the pages that two of them share. Each host has a new data folder.
func (s *scorecard) start(b *testing.B) {
	var ourMemory, theirMemory footprints
	search := errand{"activities.search", func(int) (string, string) { return `{"query":"http"}`, `"Elsa.HttpEndpoint"` }}
	times := interleave(b, howMany(7, 2), func(n int) (time.Duration, error) {
		h := prepare(b, setup{Config: []string{asServed, enableProposals}})
		defer h.Stop()
		c, began := h.As(adminToken), time.Now()
		h.Start()
		_, err := search.overREST(c)(n)
		took := time.Since(began)
		interleave(b, 10, search.overREST(c), validateSteps(100).overREST(c))
		c.Invoke("workflows.getDefinition", `{"definitionId":"order-intake"}`).Item()
		c.Invoke("instances.diagnose", `{"instanceId":"order-1056"}`).Item()
		ourMemory.add(b, h.Process.Pid)
		return took, err
	}, func(n int) (time.Duration, error) {
		began := time.Now()
		peer := startPeer(b)
		defer peer.stop()
		_, err := searchNodes.ofPeer(peer)(n)
		took := time.Since(began)
		interleave(b, 10, searchNodes.ofPeer(peer), validateNodes(100).ofPeer(peer))
		theirMemory.add(b, peer.Process.Pid)
		return took, err
	})
	ours, theirs := ourMemory.median(), theirMemory.median()
	s.atMost(0.5, ours.total/theirs.total, "Host and four plugins, memory (PSS)", ours.String(), "peer "+theirs.String())
	s.atMost(0.5, float64(times[0].median())/float64(times[1].median()), "The same, time to first answer", millis(times[0].median()), "peer "+millis(times[1].median()))
}

func (s *scorecard) hungPlugin(b *testing.B) {
	h, c := catalogHost(b)
	pid := find(b, h.As(operatorToken).Get("/ai/admin/plugins").Items(), "name", "activities").Get("pid").Int()
	if !slices.Contains(withDescendants(b, h.Process.Pid)[1:], pid) {
		b.Fatalf("the process %d is not one of the host's plugins", pid)
	}
	must(b, syscall.Kill(pid, syscall.SIGSTOP))
	stuck := make(chan error, 1)
	go func() { _, err := describeActivity.overREST(c)(0); stuck <- err }()
	get := func(path, want string) probe {
		return func(int) (time.Duration, error) { return timeRequest(c.Request(http.MethodGet, path, nil), want) }
	}
	times := interleave(b, 300, get("/ai/capabilities", `"activities"`), get("/ai/tools", `"workflows.search"`))
	if len(stuck) > 0 {
		b.Fatalf("the plugin did not stay hung: %v", <-stuck)
	}
	must(b, syscall.Kill(pid, syscall.SIGCONT))
	must(b, <-stuck)
	s.within(5*time.Millisecond, "`/ai/capabilities` / `/ai/tools` with a plugin hung, p95", "", times[0].p95(), times[1].p95())
}

func (s *scorecard) chat(b *testing.B) {
	model := modeltest.Start(b)
	_, c := catalogHost(b, byok(model))
	times := interleave(b, howMany(200, 40), searchActivities.inChat(c, model))[0]
	s.within(25*time.Millisecond, "First tool result of a chat turn, median / p95", "", times.median(), times.p95())
}

func (s *scorecard) workflowSize(b *testing.B) {
	_, c := catalogHost(b)
	errandsOf := func(size int) []errand {
		var ids []string
		for n := range 3 {
			arguments, _ := proposeSteps(size).input(size + n)
			proposal := "/ai/proposals/" + c.Invoke("workflows.proposeCreate", arguments).Item().Get("id").Str()
			c.Post(proposal+"/approve", nil).OK()
			ids = append(ids, c.Post(proposal+"/apply", nil).OK().Get("workflow", "definitionId").Str())
		}
		stored := func(tool, rest, want string) errand {
			return errand{tool, func(n int) (string, string) {
				rest := strings.NewReplacer("$other", ids[(n+1)%len(ids)], "$n", fmt.Sprint(n)).Replace(rest)
				return `{"definitionId":"` + ids[n%len(ids)] + `"` + rest + `}`, want
			}}
		}
		return []errand{
			stored("workflows.getDefinition", "", `"step1"`),
			stored("workflows.getDefinitionGraph", "", `"step1"`),
			stored("workflows.compare", `,"toDefinitionId":"$other"`, `"step1"`),
			validateSteps(size), proposeSteps(size),
			stored("workflows.proposeUpdate", `,"rationale":"To be timed.","operations":[{"op":"setInput","activityId":"step3","input":"body","value":"Note $n"}]`, `"status":"Validated"`),
		}
	}
	small, large := errandsOf(100), errandsOf(1000)
	for i, e := range small {
		times := interleave(b, howMany(25, 7), e.overREST(c), large[i].overREST(c))
		s.atMost(12, float64(times[1].median())/float64(times[0].median()), "`"+e.tool+"`, 1,000 activities, median", millis(times[1].median()), "100: "+millis(times[0].median()))
	}
}

func (s *scorecard) longJournal(b *testing.B) {
	workspace := sampletest.Dir(b)
	addLongRun(b, workspace)
	c := start(b, setup{Workspace: workspace, Config: []string{asServed}}).As(adminToken)
	run := func(id string) probe {
		return errand{"instances.diagnose", func(int) (string, string) {
			return `{"instanceId":"` + id + `"}`, `"fault":{"activityId":"reorder-part"`
		}}.overREST(c)
	}
	times := interleave(b, howMany(40, 10), run("sync-long"), run("sync-304"))
	s.within(50*time.Millisecond, "`instances.diagnose` on a folder, 5,000 journal entries, p95", "short run: "+millis(times[1].p95()), times[0].p95())
}
