package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

// proposingModel answers any number of turns with text, a proposal and more text.
var proposingModel = modeltest.Func(func(r *modeltest.Request) modeltest.Reply {
	if r.AfterTool() {
		return modeltest.Say("It is ready.\n", "Review it.\n", "Goodbye.")
	}
	reply := proposeMail()
	reply.Deltas = []string{"One moment.\n", "Drafting.\n"}
	return reply
})

func TestResumeAtEveryBoundary(t *testing.T) {
	_, c, model := chatHost(t, enableProposals)
	model.Always(proposingModel)
	resumeAtEveryBoundary(c, "One moment.\nDrafting.\nIt is ready.\nReview it.\nGoodbye.")
}

// resumeAtEveryBoundary cuts one turn after its first event, another after its second, and so on.
func resumeAtEveryBoundary(c client, answer string) {
	t := c.t
	for cut, more := 1, true; more; cut++ {
		first := c.Send(message{Message: "Create it"})
		for len(first.events) < cut {
			must(t, first.read())
		}
		first.Drop()
		rest := c.Events(first.ID(), cut).All()
		whole := c.Events(first.ID(), -1).Turn().Answered(answer)
		same(t, fmt.Sprint("cut after ", cut), fmt.Sprint(slices.Concat(first.events, rest.events)), whole.String())
		more = len(rest.events) > 0
	}
}

// repost breaks a stream that waits on its model, and reconnects as Studio does: the same message again, with no Last-Event-ID.
func repost(c client, broken *stream, text string) *stream {
	c.t.Helper()
	broken.Drop()
	return c.Send(message{ConversationID: broken.ID(), Message: text})
}

// quiet reads until a heartbeat shows that the host has nothing more to send.
func (s *stream) quiet() *stream {
	s.t.Helper()
	for seen := s.heartbeats; s.heartbeats == seen; {
		must(s.t, s.read())
	}
	return s
}

func TestStudioReconnects(t *testing.T) {
	_, c, model := chatHost(t, "chat: {heartbeat: 300ms}")
	gates := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	model.Script(
		modeltest.Call("workflows.search", `{}`).HeldBy(gates[0]),
		modeltest.Say(firstWords, "More.\n").AndCall("activities.search", `{}`).HeldBy(gates[1]),
		modeltest.Say(firstWords, "Done.").HeldBy(gates[2]),
		modeltest.Say("A new turn."))

	part := c.Send(message{Message: "Look"}).Until("conversation.started")
	seen := part.events
	for _, gate := range gates[:2] {
		next := repost(c, part, "Look")
		close(gate)
		part = next.Until("tool.result").Until("assistant.delta").quiet()
		seen = append(seen, part.events...)
	}
	// The last break is mended only after the turn has ended. The 409 shows that the host has seen it.
	part.Drop()
	c.Post("/ai/chat", message{ConversationID: part.ID(), Message: "Other"}).Fails(http.StatusConflict, sdk.Conflict)
	time.Sleep(200 * time.Millisecond)
	close(gates[2])
	whole := c.Events(part.ID(), -1).Turn()
	seen = append(seen, repost(c, part, "Look").Turn().events...)
	same(t, "events", fmt.Sprint(seen), whole.String())
	same(t, "model calls", len(model.Requests()), 3)

	c.Chat(message{ConversationID: part.ID(), Message: "Look"}).Answered("A new turn.")
}

func TestGraceWindow(t *testing.T) {
	_, c, model := chatHost(t, "chat: {reconnectGrace: 1s, heartbeat: 300ms}")
	held, _ := pause()
	model.Script(held, modeltest.Say("A new turn."))
	turn := c.Send(message{Message: "Think"}).Until("assistant.delta")
	reader := c.Events(turn.ID(), -1).Until("assistant.delta")
	turn.Drop()
	for range 5 {
		reader.quiet()
	}
	same(t, "while it has a reader", c.Get("/ai/conversations/"+turn.ID()).OK().Get("status").Str(), "Running")
	reader.Drop()
	eventually(t, "the turn has ended", func() bool { return c.Get("/ai/conversations/"+turn.ID()).OK().Get("status").Str() == "Idle" })
	c.Events(turn.ID(), -1).Turn().Failed("abandoned")
	eventually(t, "the model's stream is closed", func() bool { return model.Open() == 0 })
	c.Chat(message{ConversationID: turn.ID(), Message: "Think"}).Answered("A new turn.")
}

func TestSlowReaderHoldsUpNobody(t *testing.T) {
	_, c, model := chatHost(t, "chat: {maxTurnTokens: 100000000}")
	// More than the sockets can hold.
	deltas := slices.Repeat([]string{strings.Repeat("some words ", 3000) + "\n"}, 300)
	model.Always(modeltest.Say(deltas...))
	slow := c.Send(message{Message: "Talk"}).Until("conversation.started")
	same(t, "bytes for another reader", len(c.Events(slow.ID(), -1).Turn().Text()), len(deltas)*len(deltas[0]))
	same(t, "bytes for the slow one", len(slow.Turn().Text()), len(deltas)*len(deltas[0]))
}

func TestInterruptedTurn(t *testing.T) {
	h, c, model := chatHost(t)
	for name, stop := range map[string]func(){"killed": h.Kill, "stopped": h.Stop} {
		held, _ := pause()
		model.Script(modeltest.Call("workflows.search", `{}`), held, modeltest.Say("Back."))
		turn := c.Send(message{Message: "Think"}).Until("assistant.delta")
		if stop(); name == "stopped" {
			turn.Turn().Failed("interrupted")
		}
		h.Start()
		whole := c.Events(turn.ID(), -1).Turn().Failed("interrupted")
		contains(t, whole.String(), strings.Trim(turn.String(), "[]"))
		contains(t, c.Get("/ai/audit?type=chat.completed&conversationId="+turn.ID()).Body, "interrupted", `"inputTokens"`)
		next := c.Chat(message{ConversationID: turn.ID(), Message: "Go on"}).Answered("Back.")
		same(t, name+": the next sequence", next.events[0].Sequence, whole.Last().Sequence+1)
		contains(t, model.Last().Body, "Think", "ended early")
	}
}

func TestProviderCrash(t *testing.T) {
	h, c, model := chatHost(t)
	held, _ := pause()
	model.Script(held, modeltest.Say("Back."))
	turn := c.Send(message{Message: "Think"}).Until("assistant.delta")
	must(t, syscall.Kill(pluginPID(h, "byok"), syscall.SIGKILL))
	turn.Turn().Failed(sdk.ProviderUnavailable)
	c.Chat(message{ConversationID: turn.ID(), Message: "Go on"}).Answered("Back.")
}

func pluginPID(h *host, name string) int {
	h.t.Helper()
	var pid int
	must(h.t, find(h.t, h.As(operatorToken).Get("/ai/admin/plugins").Items(), "name", name).Get("pid").Decode(&pid))
	if pid <= 1 {
		h.t.Fatalf("%s has no process", name)
	}
	return pid
}

func TestHostsShareConversations(t *testing.T) {
	shared := fmt.Sprintf("{database: %q, secretKey: %s, chat: {reconnectGrace: 2s, heartbeat: 500ms}}", storetest.Postgres(t), strings.Repeat("k7", 20))
	first, a, model := chatHost(t, shared, enableProposals)
	b := start(t, setup{Workspace: first.Workspace, Config: []string{byok(model), shared, enableProposals}}).As(adminToken)

	t.Run("a stream resumes on the other host and keeps its turn alive", func(t *testing.T) {
		a, b := a.In(t), b.In(t)
		held, resume := pause()
		model.Script(proposeMail(), held, modeltest.Say("Next."))
		part := a.Send(message{Message: "Think"}).Until("assistant.delta").quiet()
		b.Post("/ai/chat", message{ConversationID: part.ID(), Message: "Other"}).Fails(http.StatusConflict, sdk.Conflict)
		rest := repost(b, part, "Think")
		approve(b, part.Data("proposal.created")[0].Get("proposalId").Str())
		for range 6 {
			rest.quiet()
		}
		resume()
		whole := a.Events(part.ID(), -1).Turn().Answered(firstWords + "Done.")
		same(t, "events", fmt.Sprint(slices.Concat(part.events, rest.Turn().events)), whole.String())
		same(t, "updates", len(whole.Data("proposal.updated")), 1)
		b.Chat(message{ConversationID: part.ID(), Message: "Go \x00 on"}).Answered("Next.")
		contains(t, model.Last().Body, "Done.")
	})
	t.Run("one of many messages gets the turn, and either host cancels it", func(t *testing.T) {
		a, b := a.In(t), b.In(t)
		model.Always(modeltest.Say("Hello."))
		id := a.Chat(message{Message: "Hi"}).ID()
		for _, canceller := range []client{a, b} {
			held, _ := pause()
			model.Always(held)
			statuses := make(chan int, 8)
			var racing sync.WaitGroup
			for i := range cap(statuses) {
				c := []client{a, b}[i%2]
				request := c.Request(http.MethodPost, "/ai/chat", message{ConversationID: id, Message: fmt.Sprint(canceller.host.URL, i)})
				racing.Go(func() { r, _ := c.Try(request); statuses <- r.Status })
			}
			for range cap(statuses) - 1 {
				same(t, "a loser's status", <-statuses, http.StatusConflict)
			}
			same(t, "status", canceller.Post("/ai/conversations/"+id+"/cancel", nil).OK().Get("status").Str(), "Idle")
			racing.Wait()
			same(t, "the winner's status", <-statuses, http.StatusOK)
		}
		same(t, "endings", fmt.Sprint(texts(b.Events(id, -1).All().Data("conversation.error"), "code")), "[cancelled cancelled]")
	})
	t.Run("the turn of a dead host is ended by the other", func(t *testing.T) {
		a, b := a.In(t), b.In(t)
		held, _ := pause()
		model.Script(held, modeltest.Say("Back."))
		part := a.Send(message{Message: "Think"}).Until("assistant.delta")
		first.Kill()
		b.Events(part.ID(), part.Last().Sequence).Turn().Failed("interrupted")
		b.Chat(message{ConversationID: part.ID(), Message: "Go on"}).Answered("Back.")
	})
}
