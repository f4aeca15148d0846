package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A probe makes its nth call and checks the reply. It returns how long the reply took, without the check.
type probe func(n int) (time.Duration, error)

// timings are sorted.
type timings []time.Duration

func (t timings) median() time.Duration { return t[len(t)/2] }
func (t timings) p95() time.Duration    { return t[(len(t)*95-1)/100] }

// interleave calls each probe so many times, after a further tenth to warm up. The probes take short turns, so that
// noise hits them alike, in a new order each time. A turn has several calls, since the first runs in another's wake.
func interleave(b *testing.B, calls int, probes ...probe) []timings {
	b.Helper()
	all, random := make([]timings, len(probes)), rand.New(rand.NewPCG(1, 1))
	warm, turn := calls/10+1, min(calls/10+1, 20)
	for first := 0; first < warm+calls; first += turn {
		for _, i := range random.Perm(len(probes)) {
			for n := first; n < min(first+turn, warm+calls); n++ {
				took, err := probes[i](i*(warm+calls) + n)
				must(b, err)
				if n >= warm {
					all[i] = append(all[i], took)
				}
			}
		}
	}
	for _, t := range all {
		slices.Sort(t)
	}
	return all
}

// A load is what a server has done under several bursts.
type load struct {
	calls        int
	elapsed, cpu time.Duration
}

// burst adds calls over 32 connections to the server with a process id.
func (l *load) burst(b *testing.B, call probe, pid, calls int) {
	b.Helper()
	var next atomic.Int64
	var connections sync.WaitGroup
	cpu, began := cpuTime(b, pid), time.Now()
	for range 32 {
		connections.Go(func() {
			for n := int(next.Add(1)); n <= calls; n = int(next.Add(1)) {
				if _, err := call(l.calls + n); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	connections.Wait()
	l.calls, l.elapsed, l.cpu = l.calls+calls, l.elapsed+time.Since(began), l.cpu+cpuTime(b, pid)-cpu
}

func (l load) perSecond() float64 { return float64(l.calls) / l.elapsed.Seconds() }

func (l load) String() string {
	return fmt.Sprintf("%.0f calls/s, %s of CPU each", l.perSecond(), millis(l.cpu/time.Duration(l.calls)))
}

// procFields returns the words of the files under /proc that match a pattern.
func procFields(b *testing.B, format string, pid int) (files [][]string) {
	paths, err := filepath.Glob(fmt.Sprintf(format, pid))
	must(b, err)
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil { // A thread may have ended meanwhile.
			files = append(files, strings.Fields(string(data)))
		}
	}
	return files
}

func procNumber(b *testing.B, text string) int {
	n, err := strconv.Atoi(text)
	must(b, err)
	return n
}

// withDescendants returns a process and all that it has started.
func withDescendants(b *testing.B, pid int) []int {
	pids := []int{pid}
	for _, child := range slices.Concat(procFields(b, "/proc/%d/task/*/children", pid)...) {
		pids = append(pids, withDescendants(b, procNumber(b, child))...)
	}
	return pids
}

// cpuTime is that of a process and its descendants.
func cpuTime(b *testing.B, root int) (total time.Duration) {
	for _, pid := range withDescendants(b, root) {
		for _, thread := range procFields(b, "/proc/%d/task/*/schedstat", pid) {
			total += time.Duration(procNumber(b, thread[0]))
		}
	}
	return total
}

// megabytes adds up a field of smaps_rollup, such as "Pss:", over a process and its descendants.
func megabytes(b *testing.B, field string, root int) (total float64) {
	for _, pid := range withDescendants(b, root) {
		for _, words := range procFields(b, "/proc/%d/smaps_rollup", pid) {
			total += float64(procNumber(b, words[slices.Index(words, field)+1])) / 1024
		}
	}
	return total
}

// A footprint is PSS in megabytes. What is not private is mostly pages of programs, which the system can drop.
type footprint struct{ total, private float64 }

func (f footprint) String() string {
	return fmt.Sprintf("%.0f MB, of which %.0f private", f.total, f.private)
}

type footprints []footprint

func (f *footprints) add(b *testing.B, root int) {
	*f = append(*f, footprint{megabytes(b, "Pss:", root), megabytes(b, "Pss_Anon:", root)})
}

func (f footprints) median() footprint {
	slices.SortFunc(f, func(x, y footprint) int { return cmp.Compare(x.total, y.total) })
	return f[len(f)/2]
}

func millis(times ...time.Duration) string {
	var parts []string
	for _, t := range times {
		decimals := 2
		if t >= 10*time.Millisecond {
			decimals = 0
		}
		parts = append(parts, fmt.Sprintf("%.*f", decimals, t.Seconds()*1000))
	}
	return strings.Join(parts, " / ") + " ms"
}

// A scorecard is the table that the benchmark prints.
type scorecard struct{ rows []string }

// add appends a row. The reference may be empty.
func (s *scorecard) add(measure, figure, reference, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "**MISSED**"
	}
	s.rows = append(s.rows, "| "+strings.Join([]string{measure, figure, cmp.Or(reference, "-"), target, verdict}, " | ")+" |")
}

// within appends a row whose times must all be under a limit.
func (s *scorecard) within(limit time.Duration, measure, reference string, times ...time.Duration) {
	s.add(measure, millis(times...), reference, "under "+strings.Replace(limit.String(), "ms", " ms", 1), slices.Max(times) < limit)
}

// atMost appends a row whose figure may be so many times its reference.
func (s *scorecard) atMost(limit, ratio float64, measure, figure, reference string) {
	s.add(measure, fmt.Sprintf("%s (%.2f×)", figure, ratio), reference, fmt.Sprintf("at most %g×", limit), ratio <= limit)
}

func (s *scorecard) String() string {
	return "| Measure | Figure | Reference | Target | |\n|---|---|---|---|---|\n" + strings.Join(s.rows, "\n") + "\n"
}
