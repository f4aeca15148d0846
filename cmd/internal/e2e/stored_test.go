package e2e

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

var writeStore = flag.String("write-store", "", "add a stored database of this name to testdata/stores")

const storesDir = "testdata/stores"

// storedState is what a release said of its stored database. Later ones may add to a reply, and may change nothing in it.
type storedState struct {
	Replies map[string]*jsontree.Node `json:"replies"`
	// Approved is a proposal for stock-sync.json, which is stored too.
	Approved     string `json:"approved"`
	Conversation string `json:"conversation"`
}

// storedHost has nothing that depends on the day, or on the machine.
func storedHost(t *testing.T) (*host, *modeltest.Server) {
	model := modeltest.Start(t)
	h := prepare(t, setup{Config: []string{byok(model), sharedKey, "{publicUrl: 'https://weaver.example.com', chat: {retention: 876000h}, proposals: {ttl: 876000h}}"}})
	registrytest.Install(t, h.Path("plugins"), "shop", registrytest.Behaviour{Version: "1"})
	return h, model
}

func TestStoredDatabasesOpenWhole(t *testing.T) {
	t.Parallel()
	if *writeStore != "" {
		storeDatabase(t, filepath.Join(storesDir, *writeStore))
	}
	stores, err := os.ReadDir(storesDir)
	if err != nil || len(stores) == 0 {
		t.Fatalf("there is no stored database: %v", err)
	}
	for _, stored := range stores {
		t.Run(stored.Name(), func(t *testing.T) { openStored(t, filepath.Join(storesDir, stored.Name())) })
	}
}

func openStored(t *testing.T, dir string) {
	var state storedState
	must(t, jsontree.Decode(testenv.ReadFile(t, filepath.Join(dir, "state.json")), &state))
	h, model := storedHost(t)
	must(t, os.CopyFS(h.Path("data"), os.DirFS(filepath.Join(dir, "data"))))
	must(t, os.WriteFile(h.Path("acme", "workflows", "stock-sync.json"), testenv.ReadFile(t, filepath.Join(dir, "stock-sync.json")), 0o600))
	h.Start()
	admin := h.As(adminToken)
	for _, path := range slices.Sorted(maps.Keys(state.Replies)) {
		holds(t, path, readStored(admin, path), state.Replies[path])
	}

	admin.awaitPlugin("shop", "1")
	contains(t, string(admin.plugin("shop").JSON()), `"settings":{"region":"eu"}`, `"secretsSet":["apiKey"]`)
	contains(t, admin.Invoke("shop.do", `{"do": "settings"}`).Item().Get("Output").Str(), "eu", "REDACTED")
	admin.Invoke("workflows.compare", `{}`).Fails(http.StatusForbidden, sdk.ToolDisabled)
	apply(admin, state.Approved).OK()
	same(t, "the new name", admin.Invoke("workflows.getDefinition", `{"definitionId":"stock-sync"}`).Item().Get("name").Str(), "Stock")
	model.Script(modeltest.Say("Back."))
	admin.Chat(message{ConversationID: state.Conversation, Message: "Go on"}).Answered("Back.")
	contains(t, model.Last().Body, "Create it", "It is ready.")
	contains(t, h.Run(true, "audit", "verify"), "intact")
}

// readStored gives a reply as JSON, and a stream as the list of its events.
func readStored(c client, path string) *jsontree.Node {
	if filepath.Base(path) != "events" {
		return c.Get(path).OK()
	}
	events, err := jsontree.Parse(encode(c.t, c.Events(filepath.Base(filepath.Dir(path)), -1).All().events))
	must(c.t, err)
	return events
}

// holds requires that got has all that want has.
func holds(t *testing.T, at string, got, want *jsontree.Node) {
	t.Helper()
	if want.Is(jsontree.Object) {
		for _, member := range want.Fields() {
			holds(t, at+"."+member.Key, got.Get(member.Key), member.Value)
		}
	} else if items := got.List(); len(items) > 0 && len(items) == len(want.List()) {
		for i, item := range want.List() {
			holds(t, fmt.Sprintf("%s[%d]", at, i), items[i], item)
		}
	} else {
		same(t, at, string(got.JSON()), string(want.JSON()))
	}
}

// storeDatabase uses each table through the API, and keeps a backup with what the API then says.
func storeDatabase(t *testing.T, dir string) {
	h, model := storedHost(t)
	h.Start()
	admin := h.As(adminToken)
	admin.awaitPlugin("shop", "1")
	admin.Put("/ai/admin/plugins/shop", `{"enabled": true, "settings": {"region": "eu", "apiKey": "velvet-otter-7391"}}`).OK()
	admin.Put("/ai/admin/plugins/proposals", switchOn).OK()
	admin.Put("/ai/admin/tools/workflows.compare", `{"enabled": false}`).OK()
	admin.Invoke("workflows.compare", `{}`).Fails(http.StatusForbidden, sdk.ToolDisabled)

	model.Always(proposingModel)
	turn := admin.Chat(message{Message: "Create it", Attachments: []sdk.Attachment{{Kind: sdk.AttachDefinition, ReferenceID: "stock-sync"}}})
	applied := approve(admin, turn.Data("proposal.created")[0].Get("proposalId").Str())
	apply(admin, applied).OK()
	rejected := rename(admin, "stock-sync", "Wrong")
	admin.Post("/ai/proposals/"+rejected+"/reject", `{"reason": "Not that name."}`).OK()
	admin.Invoke("workflows.proposeCreate", `{"rationale":"Asked for.","draft":{"name":"Broken","activities":[{"id":"a","type":"Elsa.Nothing"}]}}`).OK()
	state := storedState{Replies: map[string]*jsontree.Node{}, Approved: approve(admin, rename(admin, "stock-sync", "Stock")), Conversation: turn.ID()}

	conversation := "/ai/conversations/" + turn.ID()
	for _, path := range []string{
		conversation + "/events", conversation, "/ai/conversations", "/ai/proposals", "/ai/proposals/" + applied,
		"/ai/audit?to=" + url.QueryEscape(time.Now().UTC().Format(time.RFC3339Nano)),
	} {
		state.Replies[path] = readStored(admin, path)
	}
	h.Stop()
	h.Run(true, "backup", filepath.Join(dir, "data"))
	if !t.Failed() {
		must(t, os.WriteFile(filepath.Join(dir, "state.json"), encode(t, state), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "stock-sync.json"), []byte(workflowFile(h, "stock-sync")), 0o600))
	}
}
