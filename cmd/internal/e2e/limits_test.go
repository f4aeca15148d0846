package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

const searchPath = "/ai/tools/activities.search/invoke"

// upload is a request whose body has been begun and not finished.
type upload struct {
	net.Conn
	t testing.TB
}

func (c client) begin(path string, length int, part string) upload {
	c.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.host.URL, "http://"))
	must(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: weaver\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", path, c.token, length, part)
	must(c.t, err)
	return upload{conn, c.t}
}

// answer waits for the reply, and returns its status and body.
func (u upload) answer() string {
	u.t.Helper()
	must(u.t, u.SetReadDeadline(time.Now().Add(patience)))
	response, err := http.ReadResponse(bufio.NewReader(u), nil)
	must(u.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(u.t, err)
	return response.Status + " " + string(body)
}

func TestDefaultLimits(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{enableProposals, onDatabase(storetest.Postgres(t))}})
	admin := h.As(adminToken)

	for _, path := range []string{searchPath, "/ai/chat", "/mcp", "/ai/signin"} {
		contains(t, admin.begin(path, 1<<40, "").answer(), "413", "8388608 bytes")
		admin.Post(path, `{"attachments":[`+strings.Repeat("0,", 500_000)+"0]}").Fails(http.StatusRequestEntityTooLarge, sdk.TooLarge, "500000 JSON values")
	}
	chunked := admin.Request(http.MethodPost, searchPath, strings.Repeat(" ", 8<<20+1))
	chunked.ContentLength = -1
	refused, err := admin.Try(chunked)
	must(t, err)
	refused.Fails(http.StatusRequestEntityTooLarge, sdk.TooLarge, "limits.maxBodyBytes")

	admin.Invoke("activities.search", strings.Repeat("[", 100_000)).Fails(http.StatusBadRequest, sdk.InvalidArgument, "256 levels deep")
	admin.Post(searchPath, `{"attachments":[`+strings.Repeat(`{"kind":"TimeRange","referenceId":"1h"},`, 20)+"{}]}").
		Fails(http.StatusRequestEntityTooLarge, sdk.TooLarge, "20 attachments")
	var activities []string
	for n := range workflow.MaxActivities + 1 {
		activities = append(activities, fmt.Sprintf(`{"id":"a%d","type":"Elsa.End"}`, n))
	}
	admin.Invoke("workflows.validateDraft", `{"draft":{"name":"Long","activities":[%s]}}`, strings.Join(activities, ",")).
		Fails(http.StatusBadRequest, sdk.InvalidArgument, "5000")

	// PostgreSQL refuses such text, which must not pass for an outage.
	for _, path := range []string{"/ai/audit?actorId=%00", "/ai/audit?type=%ff", "/ai/proposals?definitionId=a%00"} {
		admin.Get(path).Fails(http.StatusBadRequest, sdk.InvalidArgument, "UTF-8")
	}
	admin.Post("/ai/tools/%00%ff/invoke", nil).Fails(http.StatusNotFound, sdk.NotFound)
	admin.Post("/ai/proposals/%00/approve", nil).Fails(http.StatusNotFound, sdk.NotFound)
	admin.Put("/ai/admin/plugins/%00", switchOn).Fails(http.StatusNotFound, sdk.NotFound)
	id := propose(admin, "stock-sync", `[{"op":"setProperty","name":"name","value":"a\u0000b"}]`)
	admin.Post("/ai/proposals/"+id+"/reject", `{"reason":"a\u0000b"}`).OK()
	lacks(t, h.Log(), "the database failed")
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	h := start(t, setup{Config: []string{"limits: {callsPerMinute: 3}"}})
	admin := h.As(adminToken)
	for _, call := range []func() reply{
		func() reply { return admin.Invoke("activities.search", `{"query":"unrecorded"}`) },
		func() reply { return admin.Post("/ai/proposals/none/approve", nil) },
	} {
		var last reply
		eventually(t, "the rate limit is reached", func() bool { last = call(); return last.Status == http.StatusTooManyRequests })
		last.Fails(http.StatusTooManyRequests, sdk.RateLimited, "callsPerMinute")
		same(t, "Retry-After", last.Header.Get("Retry-After"), "1")
	}
	denied := admin.Get("/ai/audit?type=tool.denied").Body
	contains(t, denied, "rate-limited")
	lacks(t, denied, "unrecorded")
	h.As(readerToken).Invoke("activities.search", `{}`).OK()
}

func TestSlowBodiesAreCutAndStreamsAreNot(t *testing.T) {
	t.Parallel()
	h, admin, model := chatHost(t, "limits: {bodyTimeout: 2s}")
	held, resume := pause()
	model.Script(held)
	turn := admin.Send(message{Message: "Think"}).Until("assistant.delta")
	read, unread := admin.begin(searchPath, 100, "{"), h.As("wrong").begin(searchPath, 100, "{")
	contains(t, read.answer(), "408", "request-timeout", "limits.bodyTimeout")
	contains(t, unread.answer(), "401")
	resume()
	turn.Turn().Answered(firstWords + "Done.")
}

// Each of acme's floods lasts until globex has been served, so a host that made globex wait would never finish.
func TestOneTenantsFloodStarvesNoOther(t *testing.T) {
	t.Parallel()
	const maxRequests = 80 // More than a plugin has slots.
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	h, acme, model := chatHost(t, source, fmt.Sprintf("limits: {maxRequests: %d, maxPendingBytes: 100000}", maxRequests),
		"{chat: {maxStreams: 3}, plugins: {timeout: 1h}, tenants: {acme: {source: {elsa: {timeout: 1h}}}}}")
	globex := h.As(rivalToken)
	synced(acme)

	t.Run("calls that hold a plugin's slots", func(t *testing.T) {
		acme, globex := acme.In(t), globex.In(t)
		release := make(chan struct{})
		defer elsa.Intercept(elsatest.AnyRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			<-release
			next.ServeHTTP(w, r)
		})()
		var calls sync.WaitGroup
		var refused, ended atomic.Int32
		for n := range maxRequests + 10 {
			request := acme.Request(http.MethodPost, "/ai/tools/workflows.getDefinition/invoke", fmt.Sprintf(`{"arguments":{"definitionId":"w%d"}}`, n))
			calls.Go(func() {
				if r, _ := acme.Try(request); r.Status == http.StatusTooManyRequests {
					refused.Add(1)
				} else {
					ended.Add(1)
				}
			})
		}
		defer calls.Wait()
		defer close(release)
		eventually(t, "the calls past the limit are refused", func() bool { return refused.Load() == 10 })
		acme.Get("/ai/tools").Fails(http.StatusTooManyRequests, sdk.RateLimited, "limits.maxRequests")
		for range 20 {
			globex.Invoke("workflows.search", `{}`).OK()
		}
		same(t, "calls of acme that ended first", ended.Load(), 0)
	})

	t.Run("calls that keep the audit writing", func(t *testing.T) {
		stop := busy(acme.In(t), maxRequests/2)
		for range 10 {
			globex.In(t).Invoke("activities.search", `{}`).OK()
		}
		if len(stop()) == 0 {
			t.Error("there was no flood")
		}
	})

	t.Run("large bodies", func(t *testing.T) {
		acme, globex := acme.In(t), globex.In(t)
		large := "{" + strings.Repeat(" ", 60_000) + "}"
		// An unfinished upload keeps its room, unless the request below takes that first.
		var uploads []upload
		eventually(t, "there is no room for another", func() bool {
			refused := acme.Post(searchPath, large)
			if refused.Status == http.StatusOK {
				uploads = append(uploads, acme.begin(searchPath, len(large), large[:55_000]))
			}
			return strings.Contains(refused.Body, "limits.maxPendingBytes")
		})
		acme.Invoke("activities.search", `{}`).OK()
		globex.Post(searchPath, large).OK()
		for _, u := range uploads {
			u.Close()
		}
		eventually(t, "the room is free again", func() bool { return acme.Post(searchPath, large).Status == http.StatusOK })
	})

	t.Run("streams", func(t *testing.T) {
		acme, globex := acme.In(t), globex.In(t)
		held, resume := pause()
		defer resume()
		model.Script(held, held, held, modeltest.Say("Hello."))
		for range 3 {
			acme.Send(message{Message: "Think"}).Until("assistant.delta")
		}
		acme.Post("/ai/chat", message{Message: "Think"}).Fails(http.StatusTooManyRequests, sdk.RateLimited, "chat.maxStreams")
		globex.Chat(message{Message: "Hi"}).Answered("Hello.")
	})
}
