package chat

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/wire"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	// checkTimeout allows for a provider that installs a runtime on its first start.
	checkTimeout = 90 * time.Second
	// checkAge is how old a check may be before capabilities ask for another.
	checkAge = 10 * time.Second
	// warmTime is how long the host's readiness waits for the first checks, and a message for one that failed last time.
	warmTime       = 3 * time.Second
	acquireTimeout = 30 * time.Second
	maxReasonBytes = 1000
)

// Models knows each tenant's models, and whether their providers are ready.
type Models struct {
	Config   *config.Live
	Registry *registry.Registry

	mu       sync.Mutex
	config   *config.Config
	redactor *redact.Redactor
	models   map[modelKey]*model
}

type modelKey struct{ tenant, agent string }

// model is a configured model, with the latest check of it.
type model struct {
	sdk.Model
	tenant, provider string
	// window is about how many bytes fit its context.
	window   int
	redactor *redact.Redactor

	mu        sync.Mutex
	checking  chan struct{}
	checkedAt time.Time
	failure   error
}

func (m *Models) get(tenant, agent string) *model {
	m.mu.Lock()
	defer m.mu.Unlock()
	if cfg := m.Config.Load(); cfg != m.config {
		m.config, m.models = cfg, map[modelKey]*model{}
		m.redactor, _ = redact.New(redact.Rules{Values: cfg.Secrets()}) // Only patterns can fail.
	}
	if !slices.Contains(m.config.ModelAgents(tenant), agent) {
		agent = ""
	}
	key := modelKey{tenant, agent}
	if m.models[key] == nil {
		chosen := m.config.ModelFor(tenant, agent)
		found := &model{tenant: tenant, provider: chosen.Provider, window: chosen.ContextTokens * bytesPerToken, redactor: m.redactor}
		// Settings that are not JSON stay empty, and then fail their schema.
		found.Name = chosen.Name
		found.Settings, _ = jsontree.Encode(chosen.Settings)
		m.models[key] = found
	}
	return m.models[key]
}

// Unavailable says why a tenant cannot chat, and is empty if it can. It answers from memory.
func (m *Models) Unavailable(tenant string) []string {
	found := m.get(tenant, "")
	err := m.installed(found)
	if err == nil {
		_, err = m.check(found, checkAge)
	}
	if err == nil {
		return nil
	}
	return []string{err.Error()}
}

// Warm starts the providers in use, and waits a moment for their first checks.
func (m *Models) Warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, warmTime)
	defer cancel()
	var checks sync.WaitGroup
	for tenant := range m.Config.Load().Tenants {
		checks.Go(func() { _, _ = m.ready(ctx, tenant, "") }) // Unavailable reports the outcome.
	}
	checks.Wait()
}

// Probe asks the model of a tenant's agent for one word, which proves its address, key and name. It spends a few tokens.
func (m *Models) Probe(ctx context.Context, tenant, agent string) error {
	found, err := m.ready(ctx, tenant, agent)
	if err != nil {
		return err
	}
	provider, err := m.acquire(ctx, found)
	if err != nil {
		return err
	}
	defer provider.Release()
	turn := &sdk.Turn{Model: found.Model, Instructions: "This is a connection test.", Prompt: sdk.Message{Role: sdk.User, Text: "Reply with the word OK."}}
	if _, err := provider.Run(ctx, turn, deafRelay{}); err != nil {
		return publicError(err, found.redactor)
	}
	return nil
}

type deafRelay struct{}

func (deafRelay) Text(string) error    { return nil }
func (deafRelay) Step(sdk.Usage) error { return nil }
func (deafRelay) Call(context.Context, sdk.ToolCall) (sdk.ToolResult, error) {
	return sdk.ToolResult{}, unavailable("The model called a tool, though it was offered none.")
}

// ready returns a model that has passed its check. One that failed is checked again, since it may have been mended.
func (m *Models) ready(ctx context.Context, tenant, agent string) (*model, error) {
	found := m.get(tenant, agent)
	if err := m.installed(found); err != nil || found.passed() {
		return found, err
	}
	checking, failure := m.check(found, 0)
	var impatient <-chan time.Time
	if failure != nil {
		impatient = time.After(warmTime)
	}
	select {
	case <-impatient:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-checking:
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	return found, found.failure
}

func (found *model) passed() bool {
	found.mu.Lock()
	defer found.mu.Unlock()
	return !found.checkedAt.IsZero() && found.failure == nil
}

// installed says what discovery knows against a model.
func (m *Models) installed(found *model) error {
	snapshot := m.Registry.Snapshot()
	plugin := snapshot.Plugin(found.provider)
	switch {
	case found.provider == "":
		return unavailable("No model is configured. Set model.provider, model.name and model.settings in the configuration. %s", providersIn(snapshot))
	case plugin == nil:
		return unavailable("model.provider is %q, but %s%s is not in the host's plugin folders. %s", found.provider, registry.BinaryPrefix, found.provider, providersIn(snapshot))
	case plugin.State != registry.Starting && plugin.UnavailableTo(found.tenant) != "":
		return unavailable("%s", found.redactor.Text(plugin.UnavailableTo(found.tenant)))
	case plugin.Kind == sdk.KindTools && plugin.State != registry.Starting:
		return unavailable("model.provider is %q, which offers tools and no model. %s", found.provider, providersIn(snapshot))
	}
	return nil
}

func providersIn(snapshot *registry.Snapshot) string {
	var names []string
	for _, plugin := range snapshot.Plugins {
		if plugin.Kind == sdk.KindProvider && (plugin.State == registry.Starting || plugin.Unavailable() == "") {
			names = append(names, plugin.Name)
		}
	}
	if len(names) == 0 {
		return "No provider plugin is installed."
	}
	return "Installed providers: " + strings.Join(names, ", ") + "."
}

// check returns the latest outcome, and starts another check if that is older than maxAge.
// The channel closes when the check that is under way ends.
func (m *Models) check(found *model, maxAge time.Duration) (<-chan struct{}, error) {
	found.mu.Lock()
	defer found.mu.Unlock()
	if found.checking == nil && time.Since(found.checkedAt) >= maxAge {
		found.checking = make(chan struct{})
		go func() {
			failure := m.ask(found)
			found.mu.Lock()
			defer found.mu.Unlock()
			close(found.checking)
			found.checking, found.checkedAt, found.failure = nil, time.Now(), failure
		}()
	}
	return found.checking, found.failure
}

func (m *Models) ask(found *model) error {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	provider, err := m.acquire(ctx, found)
	if err != nil {
		return err
	}
	defer provider.Release()
	if plugin := m.Registry.Snapshot().Plugin(found.provider); plugin != nil && plugin.Settings != nil {
		if err := plugin.Settings.Check(found.Settings); err != nil {
			return unavailable("model.settings do not fit the provider %s: %s. It takes: %s.",
				found.provider, found.redactor.Text(err.Error()), strings.Join(plugin.Settings.Properties(), ", "))
		}
	}
	if err := provider.Check(ctx, found.Model); err != nil {
		return unavailable("%v", publicError(err, found.redactor))
	}
	return nil
}

// lease is the use of a provider's process.
type lease struct {
	sdk.Provider
	*registry.Lease
}

func (m *Models) acquire(ctx context.Context, found *model) (*lease, error) {
	ctx, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	held, err := m.Registry.Acquire(ctx, found.provider, found.tenant)
	if err != nil {
		return nil, unavailable("The provider %s is not available. %s", found.provider, found.redactor.Text(sdk.AsError(err).Message))
	}
	return &lease{(&wire.Client{Conn: held.Conn}).Provider(), held}, nil
}

func unavailable(format string, args ...any) error {
	return &sdk.Error{Code: sdk.ProviderUnavailable, Message: fmt.Sprintf(format, args...)}
}

var address = regexp.MustCompile(`\w+://\w[^\s"')]*|(?:\w+://)?\[[0-9a-fA-F:]*:[0-9a-fA-F:]+\](?::\d+)?|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\b[a-zA-Z][\w.-]*:\d{2,5}\b`)

// publicError makes a provider's failure fit to show, however careless the provider was.
func publicError(err error, redactor *redact.Redactor) error {
	cause := *sdk.AsError(err)
	if !slices.Contains([]sdk.Code{sdk.RateLimited, sdk.TooLarge, sdk.DeadlineExceeded}, cause.Code) {
		cause.Code = sdk.ProviderUnavailable
	}
	cause.Message = sdk.Clip(address.ReplaceAllString(redactor.Text(cause.Message), "[address]"), maxReasonBytes)
	if cause.Message == "" {
		cause.Message = "The model provider failed, and gave no reason."
	}
	return &cause
}
