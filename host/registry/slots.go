package registry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
)

// slots limits a process's concurrent calls. A slot that comes free goes to the waiting
// tenant that holds the fewest, so one tenant's queue does not hold up another's call.
type slots struct {
	mu   sync.Mutex
	free int
	held map[string]int
	// waiting has a queue for each tenant that waits.
	waiting  map[string][]chan struct{}
	turns    int
	lastTurn map[string]int
}

func newSlots(limit int) *slots {
	return &slots{free: limit, held: map[string]int{}, waiting: map[string][]chan struct{}{}, lastTurn: map[string]int{}}
}

func (s *slots) take(ctx context.Context, tenant string) error {
	s.mu.Lock()
	if s.free > 0 {
		s.free--
		s.admit(tenant)
		s.mu.Unlock()
		return nil
	}
	admitted := make(chan struct{})
	s.waiting[tenant] = append(s.waiting[tenant], admitted)
	s.mu.Unlock()

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiting[tenant], admitted); i >= 0 {
		s.waiting[tenant] = slices.Delete(s.waiting[tenant], i, i+1)
	} else {
		s.pass(tenant)
	}
	return ctx.Err()
}

func (s *slots) give(tenant string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass(tenant)
}

// pass hands a tenant's slot to the next in line. Of tenants that hold equally many, the one served longest ago is next.
func (s *slots) pass(from string) {
	s.held[from]--
	maps.DeleteFunc(s.waiting, func(_ string, queue []chan struct{}) bool { return len(queue) == 0 })
	if len(s.waiting) == 0 {
		s.free++
		return
	}
	to := slices.MinFunc(slices.Collect(maps.Keys(s.waiting)), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.held[a], s.held[b]), cmp.Compare(s.lastTurn[a], s.lastTurn[b]))
	})
	close(s.waiting[to][0])
	s.waiting[to] = s.waiting[to][1:]
	s.admit(to)
}

func (s *slots) admit(tenant string) {
	s.turns++
	s.held[tenant]++
	s.lastTurn[tenant] = s.turns
}
