package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk/jsontree"
)

var kills = flag.Int("kills", 3, "how often TestKilledUnderLoad kills the host, on each database")

const helloDraft = `{"name": "Hello", "activities": [{"id": "say", "type": "Elsa.WriteLine", "inputs": {"text": "Hello"}}]}`

// lifecycle is the way of a proposal, each status with the action that leads to it and its audit record.
var lifecycle = []struct{ status, action, record string }{
	{"Validated", "", "proposal.created"}, {"Approved", "approve", "proposal.approved"}, {"Applied", "apply", "proposal.applied"},
}

// ledger is what clients were told, and what Elsa was sent, across all lives of a host.
type ledger struct {
	mu sync.Mutex
	// records are audit records that must exist, as "type id".
	records []string
	// reached is the place in lifecycle that each proposal is known to have reached.
	reached map[string]int
	// saves counts the writes that Elsa carried out, by proposal.
	saves map[string]int
}

func (l *ledger) note(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// answered sends a request to a host that may die. Any answer must be a success.
func answered(c client, path, body string) (reply, bool) {
	r, err := c.Try(c.Request(http.MethodPost, path, body))
	if err == nil && r.Status != http.StatusOK {
		c.t.Errorf("got %v", r)
	}
	return r, err == nil && r.Status == http.StatusOK
}

func (l *ledger) call(c client) bool {
	r, ok := answered(c, "/ai/tools/activities.search/invoke", `{"arguments": {"query": "http", "take": 1}}`)
	if ok {
		l.note(func() { l.records = append(l.records, "tool.invoked "+r.JSON.Get("toolCallId").Str()) })
	}
	return ok
}

var completedTurn = regexp.MustCompile(`"conversation.completed","conversationId":"(.+?)"`)

func (l *ledger) chat(c client) bool {
	r, ok := answered(c, "/ai/chat", `{"message": "Hi"}`)
	if match := completedTurn.FindStringSubmatch(r.Body); match != nil {
		l.note(func() { l.records = append(l.records, "chat.prompt "+match[1], "chat.completed "+match[1]) })
	} else if ok {
		c.t.Errorf("got %v", r)
	}
	return ok
}

func (l *ledger) proposeAndApply(c client) bool {
	r, ok := answered(c, "/ai/tools/workflows.proposeCreate/invoke", `{"arguments": {"rationale": "Asked for.", "draft": `+helloDraft+`}}`)
	if !ok {
		return false
	}
	id := r.JSON.Get("items").List()[0].Get("id").Str()
	for place, step := range lifecycle {
		if step.action != "" {
			if _, ok := answered(c, "/ai/proposals/"+id+"/"+step.action, ""); !ok {
				return false
			}
		}
		l.note(func() { l.reached[id], l.records = place, append(l.records, step.record+" "+id) })
	}
	return true
}

// TestKilledUnderLoad kills a host whose tenant acme writes to Elsa, and globex to a folder.
func TestKilledUnderLoad(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
		model := modeltest.Start(t)
		model.Always(modeltest.Say("Hello", " there."))
		h := prepare(t, setup{Without: []string{"runtime", "workflows"},
			Config: []string{source, byok(model), onDatabase(dsn), enableProposals, "tenants: {globex: {enable: [proposals]}}"}})
		l := &ledger{reached: map[string]int{}, saves: map[string]int{}}
		// A save that is held has landed, and its host has not heard of that.
		var hold atomic.Bool
		elsa.Intercept(elsatest.SaveRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return
			}
			sent, _ := jsontree.Parse(body) // Elsa refuses what is not JSON.
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
			l.note(func() { l.saves[sent.Get("model", "customProperties", "weaverProposalId").Str()]++ })
			if hold.CompareAndSwap(true, false) {
				time.Sleep(time.Second)
				panic(http.ErrAbortHandler)
			}
		})

		random := rand.New(rand.NewPCG(1, 2))
		for round := range *kills {
			h.Start()
			acme, globex := h.As(adminToken), h.As(rivalToken)
			var load, warm sync.WaitGroup
			for _, c := range []client{acme, globex} {
				for _, work := range []func(client) bool{l.call, l.call, l.chat, l.proposeAndApply, l.proposeAndApply} {
					warm.Add(1)
					load.Go(func() {
						ok := work(c)
						for warm.Done(); ok; {
							ok = work(c)
						}
					})
				}
			}
			if warm.Wait(); round%3 == 1 && !t.Failed() {
				hold.Store(true)
				eventually(t, "a save is held", func() bool { return !hold.Load() })
			} else {
				time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			}
			h.Kill()
			load.Wait()
		}

		// A write that was never sent is given up a minute after its intent.
		h.execute(dsn, "UPDATE apply_intents SET started_at = 1")
		h.Start()
		onElsa, inFolder := l.finish(h.As(adminToken)), l.finish(h.As(rivalToken))
		l.check(h, onElsa, inFolder)
		t.Logf("%d kills: %d audit records owed, %d proposals applied", *kills, len(l.records), len(onElsa)+len(inFolder))
	})
}

// finish takes each of a tenant's proposals to its end, as a client does that got no answer, and returns their ids.
func (l *ledger) finish(c client) (ids []string) {
	for _, p := range c.All("/ai/proposals") {
		id := p.Get("id").Str()
		place := slices.IndexFunc(lifecycle, func(step struct{ status, action, record string }) bool { return step.status == p.Get("status").Str() })
		if place < l.reached[id] {
			c.t.Errorf("%s was %s, and is now %s", id, lifecycle[l.reached[id]].status, p.Get("status").Str())
		}
		if place == 0 {
			approve(c, id)
		}
		same(c.t, "status", apply(c, id).OK().Get("status").Str(), "Applied")
		ids = append(ids, id)
	}
	return ids
}

func (l *ledger) check(h *host, onElsa, inFolder []string) {
	t, found := h.t, map[string]int{}
	for _, record := range slices.Concat(h.As(adminToken).All("/ai/audit"), h.As(rivalToken).All("/ai/audit")) {
		for _, key := range []string{"toolInvocationId", "conversationId", "proposalId"} {
			found[record.Get("type").Str()+" "+record.Get(key).Str()]++
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range l.records {
		same(t, "records of "+record, found[record], 1)
	}
	for _, id := range slices.Concat(onElsa, inFolder) {
		same(t, "records of applying "+id, found["proposal.applied "+id], 1)
		delete(l.reached, id)
	}
	same(t, "lost proposals", fmt.Sprint(l.reached), "map[]")
	for _, id := range onElsa {
		same(t, "saves of "+id, l.saves[id], 1)
	}
	var files []string
	must(t, filepath.WalkDir(h.Path("globex", "workflows"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" {
			files = append(files, entry.Name())
		}
		return err
	}))
	same(t, "files", len(files), len(inFolder))
	contains(t, h.Run(true, "audit", "verify"), "intact")
}
