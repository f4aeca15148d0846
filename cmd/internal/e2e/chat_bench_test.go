package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weaver/weaver/cmd/internal/modeltest"
)

// BenchmarkConcurrentTurns holds 1,000 turns open at once, each in the middle of its answer, and then checks every stream.
func BenchmarkConcurrentTurns(b *testing.B) {
	const turns, deltas = 1000, 20
	_, c, model := chatHost(b, "log: {level: info}")
	answer := func(prompt string) []string { return slices.Repeat([]string{"An answer to " + prompt + ".\n"}, deltas) }
	for b.Loop() {
		release := make(chan struct{})
		model.Always(modeltest.Func(func(r *modeltest.Request) modeltest.Reply {
			return modeltest.Say(answer(r.Prompt())...).HeldBy(release)
		}))
		var clients sync.WaitGroup
		for i := range turns {
			prompt := fmt.Sprint("question ", i)
			request := c.Request(http.MethodPost, "/ai/chat", message{Message: prompt})
			clients.Go(func() {
				response, err := httpClient.Do(request)
				if err != nil {
					b.Error(err)
					return
				}
				defer response.Body.Close()
				s := &stream{lines: bufio.NewReader(response.Body)}
				if err := s.drain(); err != nil || s.Text() != strings.Join(answer(prompt), "") || s.Last().Type != "conversation.completed" {
					b.Errorf("%s was lost: %s, %v, %v", prompt, response.Status, err, s)
				}
			})
		}
		eventually(b, "all turns are streaming", func() bool { return model.Open() == turns || b.Failed() })
		close(release)
		clients.Wait()
	}
	b.ReportMetric(float64(b.N*turns)/b.Elapsed().Seconds(), "turns/s")
}

// BenchmarkFirstToken reports the time from sending a message to its first delta. The model answers
// at once, so all of that counts as Weaver's, the scripted server's own work included.
func BenchmarkFirstToken(b *testing.B) {
	_, c, model := chatHost(b, "log: {level: info}")
	var times []time.Duration
	for b.Loop() {
		held, resume := pause()
		model.Always(held)
		sent := time.Now()
		turn := c.Send(message{Message: "Hi"}).Until("assistant.delta")
		times = append(times, time.Since(sent))
		resume()
		turn.Turn()
	}
	slices.Sort(times)
	b.ReportMetric(times[0].Seconds()*1000, "least-ms")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}
