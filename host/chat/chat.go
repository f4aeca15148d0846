// Package chat runs conversations. A turn outlives the request that started it, and its events
// are on disk before anyone is sent them, so a stream can resume anywhere, on any host.
//
// The database decides which turn of a conversation is running. Only that turn's host appends
// events, and every append is conditional on the turn still being the running one.
package chat

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/tenant"
	"github.com/weaver/weaver/sdk"
)

// The codes with which only a turn can end.
const (
	StepLimit   sdk.Code = "step-limit"
	TokenLimit  sdk.Code = "token-limit"
	Abandoned   sdk.Code = "abandoned"
	Interrupted sdk.Code = "interrupted"
)

// drainTime is how long running turns may go on once the host is stopping.
const drainTime = 5 * time.Second

var (
	errNoConversation = sdk.Errorf(sdk.NotFound, "There is no such conversation. Leave out conversationId to start one.")
	errBusy           = sdk.Errorf(sdk.Conflict, "This conversation is still answering. Wait for the turn to end, or cancel it.")
	errStopping       = sdk.Errorf(sdk.ProviderUnavailable, "The host is shutting down. Try again shortly.")
	errCancelled      = sdk.Errorf(sdk.Cancelled, "The turn was cancelled.")
	errInterrupted    = sdk.Errorf(Interrupted, "The turn was interrupted, because its host stopped or lost its database. Ask again to go on.")
	errAbandoned      = sdk.Errorf(Abandoned, "The turn was cancelled, because its client left and did not come back in time.")
)

// Options are what a [Service] is made of.
type Options struct {
	Config  *config.Live
	DB      *store.DB
	Audit   *audit.Log
	Gate    *gate.Gate
	Tenants *tenant.Set
	Models  *Models
	Log     hclog.Logger
}

// Service runs this host's turns and serves the conversations of all hosts.
type Service struct {
	Options
	life context.Context
	stop context.CancelFunc
	// supervising and answering count the supervisor and the turns.
	supervising, answering sync.WaitGroup

	mu       sync.Mutex
	stopping bool
	turns    map[string]*turn
	streams  map[string]*Stream
	loads    map[string]*load
}

// load is what one tenant has open on this host.
type load struct{ turns, streams int }

// New ends the turns that this host left running, and starts to supervise the others.
func New(options Options) *Service {
	s := &Service{Options: options, turns: map[string]*turn{}, streams: map[string]*Stream{}, loads: map[string]*load{}}
	s.life, s.stop = context.WithCancel(context.Background())
	s.report(s.sweep(s.life))
	s.supervising.Go(s.supervise)
	return s
}

// Close refuses new turns, gives the running ones a moment, interrupts the rest, and ends all streams.
func (s *Service) Close(ctx context.Context) {
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range s.turns {
			t.abort(errInterrupted)
		}
	})
	s.answering.Wait()
	s.stop()
	s.supervising.Wait()
}

// localTurn returns a turn if it is running on this host.
func (s *Service) localTurn(id string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turns[id]
}

func (s *Service) addTurn(t *turn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return errStopping
	}
	if err := s.count(&s.loadOf(t.caller.Tenant).turns, "running turns"); err != nil {
		return err
	}
	s.turns[t.id] = t
	s.answering.Add(1)
	return nil
}

func (s *Service) removeTurn(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.turns, t.id)
	s.loadOf(t.caller.Tenant).turns--
	s.answering.Done()
}

func (s *Service) loadOf(tenant string) *load {
	if s.loads[tenant] == nil {
		s.loads[tenant] = new(load)
	}
	return s.loads[tenant]
}

func (s *Service) count(open *int, what string) error {
	if most := s.Config.Load().Chat.MaxStreams; *open >= most {
		return sdk.Errorf(sdk.RateLimited, "This tenant already has %d %s. Try again shortly, or have chat.maxStreams raised.", most, what)
	}
	*open++
	return nil
}

// report logs a failure of work that nobody waits for.
func (s *Service) report(err error) {
	if err != nil && s.life.Err() == nil {
		s.Log.Warn("background work failed", "error", err)
	}
}
