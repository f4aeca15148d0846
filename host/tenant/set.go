package tenant

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source/connect"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

// Set is the host's tenants.
type Set struct {
	Index      *index.Index
	Enablement *enablement.Store
	// RevisionKey keys the hashes that stand for raw content.
	RevisionKey []byte
	Log         hclog.Logger

	configuring sync.Mutex
	secrets     []string
	tenants     atomic.Pointer[map[string]*Tenant]
}

func (s *Set) current() map[string]*Tenant {
	if tenants := s.tenants.Load(); tenants != nil {
		return *tenants
	}
	return nil
}

// Get returns a tenant.
func (s *Set) Get(name string) (*Tenant, error) {
	if t, ok := s.current()[name]; ok {
		return t, nil
	}
	return nil, sdk.Errorf(sdk.NotFound, "This host has no such tenant. Check the name against tenants in its configuration.")
}

// All returns the tenants, by name.
func (s *Set) All() []*Tenant {
	tenants := s.current()
	all := make([]*Tenant, 0, len(tenants))
	for _, name := range slices.Sorted(maps.Keys(tenants)) {
		all = append(all, tenants[name])
	}
	return all
}

// Configure starts, keeps and stops sources to match cfg. If it fails, nothing has changed.
func (s *Set) Configure(cfg *config.Config) error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	before, after, secrets := s.current(), map[string]*Tenant{}, cfg.Secrets()
	for name, settings := range cfg.Tenants {
		redactor, err := redact.New(redact.Rules{Keys: settings.Redact.Keys, Patterns: settings.Redact.Patterns, Values: secrets})
		if err != nil {
			return fmt.Errorf("tenants.%s.redact: %w", name, err)
		}
		after[name] = &Tenant{Name: name, Config: settings, enablement: s.Enablement, configured: redactor}
	}
	var fresh []*Data
	for name, t := range after {
		if old := before[name]; old != nil && slices.Equal(s.secrets, secrets) && reflect.DeepEqual(old.View.RequiredInputs, cfg.Validation.RequiredInputs) &&
			reflect.DeepEqual(old.Config.Source, t.Config.Source) && reflect.DeepEqual(old.Config.Redact, t.Config.Redact) {
			t.Data = old.Data
			continue
		}
		t.Data = s.open(t)
		t.View.RequiredInputs = cfg.Validation.RequiredInputs
		fresh = append(fresh, t.Data)
	}
	// Two syncs of one tenant must not overlap.
	for name, old := range before {
		if t := after[name]; t == nil || t.Data != old.Data {
			old.close()
		}
	}
	for _, data := range fresh {
		data.start()
	}
	s.secrets = secrets
	s.tenants.Store(&after)
	return nil
}

func (s *Set) open(t *Tenant) *Data {
	log, settings := s.Log.With("tenant", t.Name), t.Config.Source
	src := connect.Open(t.Name, settings, log.Named("source"))
	redacted := view.New(t.Name, src, t.configured, s.RevisionKey)
	// Credentials stay out of the identity, or each new token would rebuild the index.
	rules, _ := redact.New(redact.Rules{Keys: t.Config.Redact.Keys, Patterns: t.Config.Redact.Patterns}) // These rules have compiled.
	return &Data{Source: src, View: redacted, Index: s.Index.Tenant(t.Name, src, redacted, index.Options{
		History: settings.History, Interval: settings.SyncInterval, Log: log.Named("index"),
		Identity: settings.Folder + " " + settings.Elsa.URL + " " + rules.Fingerprint(),
	})}
}

// connectGrace is how long readiness waits for servers. One that is slow or down must not keep the host from the others.
const connectGrace = 2 * time.Second

// WaitReady returns once every folder source is indexed, and the servers have answered or had their time to.
// A server's first sync may take long, so it is not awaited.
func (s *Set) WaitReady(ctx context.Context) error {
	grace, cancel := context.WithTimeout(ctx, connectGrace)
	defer cancel()
	for _, t := range s.All() {
		_, _ = t.Source.Catalog(grace) // The source's status reports a failure.
		if err := t.WaitIndexed(ctx); err != nil {
			return err
		}
	}
	return nil
}

// WaitIndexed returns once the first sync of a folder source is done, and at once for a server.
func (d *Data) WaitIndexed(ctx context.Context) error {
	if !d.Source.Status().Local {
		return nil
	}
	return d.Index.WaitReady(ctx)
}

// Close stops all sources.
func (s *Set) Close() {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	for _, t := range s.current() {
		t.close()
	}
}
