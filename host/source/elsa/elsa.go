// Package elsa is the source that reads a live Elsa server through its REST API.
package elsa

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	// checkEvery is how often a healthy server is examined, and its catalog read again.
	checkEvery = 30 * time.Second
	// The wait between examinations of a failing server doubles between these.
	firstRetry, lastRetry = 250 * time.Millisecond, 8 * time.Second
	readAttempts          = 3
)

// Source is one tenant's data on an Elsa server.
type Source struct {
	client     *client
	credential *credential
	log        hclog.Logger
	started    time.Time
	changed    source.Signal

	state     atomic.Pointer[state]
	examining lock
	// doubted is when a request last failed in a way that puts the state in question.
	doubted atomic.Pointer[time.Time]
	wake    source.Signal

	// definitionCount is the length of the last list, which sizes the next request for it.
	definitionCount atomic.Int64
	labels          labelCache

	mu sync.Mutex
	// unreadable says, by version id, why Elsa could not give a workflow that it lists.
	unreadable map[string]string
}

var _ source.Archive = (*Source)(nil)

// New returns the source for one tenant. It first asks the server in Run, in Check or at a read.
func New(tenant string, cfg config.ElsaSource, log hclog.Logger) *Source {
	c := newClient(tenant, cfg)
	s := &Source{
		client: c, credential: newCredential(c, cfg), log: log, started: time.Now(),
		changed: make(source.Signal, 1), wake: make(source.Signal, 1), examining: make(lock, 1), unreadable: map[string]string{},
	}
	s.state.Store(&state{fault: "Weaver is still connecting to Elsa. Try again in a moment."})
	s.doubted.Store(&s.started)
	return s
}

// Run implements [source.Source].
func (s *Source) Run(ctx context.Context) {
	defer s.client.retrying.HTTPClient.CloseIdleConnections()
	retry, since := firstRetry, s.started
	for {
		now, err := s.stateSince(ctx, since)
		if err != nil {
			return
		}
		wait := checkEvery
		if len(now.status().Unavailable) > 0 {
			wait, retry = retry, min(2*retry, lastRetry)
		} else {
			retry = firstRetry
		}
		select {
		case <-ctx.Done():
			return
		case since = <-time.After(wait):
		case <-s.wake:
			since = *s.doubted.Load()
		}
	}
}

// Status implements [source.Source].
func (s *Source) Status() source.Status {
	status := s.state.Load().status()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unreadable) > 0 && status.Unavailable[source.Definitions] == "" {
		status.Problems = map[source.Data][]string{source.Definitions: slices.Sorted(maps.Values(s.unreadable))}
	}
	return status
}

// Changed implements [source.Source]. Elsa sends no events, so it reports only a new status or catalog.
func (s *Source) Changed() <-chan struct{} { return s.changed }

// Catalog implements [source.Source].
func (s *Source) Catalog(ctx context.Context) (*workflow.Catalog, error) {
	now, err := s.ready(ctx, source.Activities, *s.doubted.Load())
	if err != nil {
		return nil, err
	}
	return now.catalog.Catalog, nil
}

// ready returns the state from an examination that began no earlier than since, if data can be read in it.
func (s *Source) ready(ctx context.Context, data source.Data, since time.Time) (*state, error) {
	now, err := s.stateSince(ctx, since)
	if err != nil {
		return nil, sdk.AsError(err)
	}
	if reason := now.unavailable(data); reason != "" {
		return nil, sdk.Errorf(sdk.SourceUnavailable, "%s", reason)
	}
	return now, nil
}

// read runs fetch between two confirmations of the tenant, and again if the first had lapsed.
// Every read of a tenant's data goes through it.
func read[T any](ctx context.Context, s *Source, data source.Data, fetch func(*state) (T, error)) (T, error) {
	var none T
	before, err := s.ready(ctx, data, *s.doubted.Load())
	for attempt := 0; err == nil && attempt < readAttempts; attempt++ {
		value, fetchErr := fetch(before)
		if fetchErr != nil && !is[*sdk.Error](fetchErr) {
			s.doubt(ctx, fetchErr)
			return none, public(ctx, fetchErr)
		}
		// Even "not found" is a statement about a tenant's data.
		if s.stillHolds(ctx, before.proof) {
			return value, fetchErr
		}
		var after *state
		if after, err = s.ready(ctx, data, time.Now()); err == nil && before.proof.witness == "" && after.proof == before.proof {
			return value, fetchErr
		}
		before = after
	}
	return none, cmp.Or(err, sdk.Errorf(sdk.SourceUnavailable, "Elsa does not serve this tenant steadily. Check that all of its nodes know the tenant."))
}

// doubt makes the next read wait for an examination, unless err says nothing about the server as a whole.
func (s *Source) doubt(ctx context.Context, err error) {
	if ctx.Err() != nil || statusOf(err) == http.StatusBadRequest {
		return
	}
	if f, ok := errors.AsType[*failure](err); ok {
		s.log.Debug("a request to Elsa failed", "status", f.status, "error", f.cause)
	}
	s.doubted.Store(new(time.Now()))
	s.wake.Raise()
}
