package e2e

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

// survives checks a host through an outage of its database, which begin starts and the function that it returns ends.
func survives(h *host, model *modeltest.Server, workflow string, begin func() (end func())) {
	t, admin := h.t, h.As(adminToken)
	id, files := approve(admin, rename(admin, workflow, "Renamed")), workflowFile(h, workflow)
	held, resume := pause()
	model.Script(held, modeltest.Say("Back."))
	turn := admin.Send(message{Message: "Think"}).Until("assistant.delta")

	end := begin()
	resume()
	admin.Invoke("activities.search", `{}`).Fails(http.StatusServiceUnavailable, sdk.StoreUnavailable, "disk or the database server")
	eventually(t, "the host says that it is not ready", func() bool { return admin.Get("/readyz").JSON.Get("status").Str() == "store-unavailable" })
	same(t, "readiness", admin.Get("/readyz").Status, http.StatusServiceUnavailable)
	admin.Get("/healthz").OK()
	apply(admin, id).Fails(http.StatusServiceUnavailable, sdk.StoreUnavailable)
	same(t, "the workflow", workflowFile(h, workflow), files)
	admin.Post("/ai/chat", message{Message: "Hi"}).Fails(http.StatusServiceUnavailable, sdk.StoreUnavailable)
	admin.Put("/ai/admin/plugins/activities", `{"enabled": false}`).Fails(http.StatusServiceUnavailable, sdk.StoreUnavailable)
	turn.Turn().Failed(sdk.StoreUnavailable)

	end()
	eventually(t, "the host is ready again", func() bool { return admin.Get("/readyz").Status == http.StatusOK })
	admin.Invoke("activities.search", `{}`).OK()
	// After a short outage, each connection that it broke may still fail one call.
	eventually(t, "the proposal is applied", func() bool { return apply(admin, id).Status == http.StatusOK })
	eventually(t, "the turn has ended", func() bool { return admin.Get("/ai/conversations/"+turn.ID()).JSON.Get("status").Str() == "Idle" })
	admin.Chat(message{ConversationID: turn.ID(), Message: "Go on"}).Answered("Back.")
	eventually(t, "searches see the change", func() bool {
		return len(admin.Invoke("workflows.search", `{"name":"Renamed","query":%q}`, workflow).JSON.Get("items").List()) == 1
	})
	contains(t, h.Run(true, "audit", "verify"), "intact")
}

func TestALostDatabase(t *testing.T) {
	t.Parallel()
	dsn, err := url.Parse(storetest.Postgres(t))
	must(t, err)
	network := startRelay(t, dsn.Host)
	dsn.Host = network.Addr().String()
	h, _, model := chatHost(t, onDatabase(dsn.String()), enableProposals)
	survives(h, model, "stock-sync", func() func() { return network.cut(true) })
	survives(h, model, "ship-order", func() func() { return network.cut(false) })
}

// relay is the network between a host and its database.
type relay struct {
	net.Listener

	mu sync.Mutex
	// down and loud are as in cut.
	down, loud       bool
	clients, servers []net.Conn
	// waiting are the clients that came during a cut.
	waiting []net.Conn
}

func startRelay(t testing.TB, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{Listener: listener}
	t.Cleanup(func() { listener.Close(); r.cut(true) })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			r.connect(client, server)
		}
	}()
	return r
}

func (r *relay) connect(client net.Conn, address string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients = append(r.clients, client); r.down {
		if r.waiting = append(r.waiting, client); r.loud {
			client.Close()
		}
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		client.Close()
		return
	}
	r.servers = append(r.servers, server)
	go func() { _, _ = io.Copy(server, client); server.Close() }()
	go func() { _, _ = io.Copy(client, server) }()
}

// cut ends all connections, and makes no new ones until mend. Unless loud, clients are not told, and wait for good.
func (r *relay) cut(loud bool) (mend func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down, r.loud = true, loud
	for _, conn := range r.servers {
		conn.Close()
	}
	for i := 0; loud && i < len(r.clients); i++ {
		r.clients[i].Close()
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.down = false
		// Only connections from before the cut stay dead, as after a failover.
		for _, conn := range r.waiting {
			conn.Close()
		}
	}
}
