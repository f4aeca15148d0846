// Package copilot is the provider on the GitHub Copilot SDK. The Copilot CLI runs the agent
// loop, locked down so that the model sees Weaver's instructions and tools and nothing else.
//
// A CLI session lasts for one turn and its files exist only in this process's memory.
// The transcript travels between turns as the state that the host stores.
package copilot

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
)

// Plugin returns the provider.
func Plugin() *sdk.Plugin {
	return &sdk.Plugin{
		Name:         "copilot",
		DisplayName:  "GitHub Copilot",
		Description:  "Chat through the GitHub Copilot CLI, with a GitHub token or your own key.",
		Provider:     &provider{runtimes: map[launch]*runtime{}},
		Settings:     sdk.MustSchema[settings](),
		NeedsNetwork: true,
	}
}

type provider struct {
	mu       sync.Mutex
	runtimes map[launch]*runtime
}

// Check starts the CLI, which also spares the first turn that wait.
func (p *provider) Check(ctx context.Context, model sdk.Model) error {
	_, _, err := p.connect(ctx, model)
	return err
}

func (p *provider) Run(ctx context.Context, turn *sdk.Turn, relay sdk.Relay) (jsontext.Value, error) {
	rt, s, err := p.connect(ctx, turn.Model)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	loop := newLoop(ctx, relay)
	session, err := openSession(ctx, rt, s, turn, loop)
	if err != nil {
		return nil, err
	}
	if err := session.answer(ctx, loop); err != nil {
		go session.abandon()
		return nil, err
	}
	return session.finish(), nil
}

// connect returns a running CLI. Models that would launch it in the same way share one.
func (p *provider) connect(ctx context.Context, model sdk.Model) (*runtime, *settings, error) {
	s, err := readSettings(model)
	if err != nil {
		return nil, nil, err
	}
	how, err := s.launch()
	if err != nil {
		return nil, nil, err
	}
	p.mu.Lock()
	rt := p.runtimes[how]
	if rt == nil {
		if rt, err = newRuntime(how); err == nil {
			p.runtimes[how] = rt
		}
	}
	p.mu.Unlock()
	if err != nil {
		return nil, nil, err
	}
	return rt, s, rt.start(ctx)
}
