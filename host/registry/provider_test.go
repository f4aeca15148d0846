package registry_test

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/host/wire"
	"github.com/weaver/weaver/sdk"
)

const shipped = "model"

func init() { registry.ShipProviders(shipped) }

// counter counts the turns that have begun.
type counter struct {
	sdk.Relay
	turns atomic.Int64
}

func (c *counter) Text(string) error {
	c.turns.Add(1)
	return nil
}

func (h *host) turn(ctx context.Context, provider, prompt string, relay *counter) error {
	lease, err := h.Acquire(ctx, provider, "acme")
	if err != nil {
		return err
	}
	defer lease.Release()
	_, err = (&wire.Client{Conn: lease.Conn}).Provider().Run(ctx, &sdk.Turn{Prompt: sdk.Message{Text: prompt}}, relay)
	return err
}

func TestProvidersRunOnlyWhenUsedAndGetWhatTheyNeed(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	for name, home := range map[string]string{shipped: shipped, "vendor": "vendor@acme"} {
		h := hostWith(t, name, behaviour{Provider: true}, config.PluginOptions{})
		p := h.Snapshot().Plugin(name)
		if p.Kind != sdk.KindProvider || p.State != registry.Idle || len(p.Processes) > 0 || p.BuiltIn && p.SHA256 != "" {
			t.Errorf("before its first use, %s is %+v", name, p)
		}
		for _, prompt := range []string{"tcp " + listener.Addr().String(), "write $HOME/kept", "run true"} {
			check(t, h.turn(t.Context(), name, prompt, new(counter)))
		}
		_, err := os.Stat(filepath.Join(h.options.WorkDir, "home", home, "kept"))
		check(t, err)
		if err := h.turn(t.Context(), name, "write $HOME/../other", new(counter)); err == nil {
			t.Errorf("%s wrote outside its home", name)
		}
	}
}

func TestAProviderHoldsMoreThanAThousandStreams(t *testing.T) {
	t.Parallel()
	const streams = 1200
	h := hostWith(t, shipped, behaviour{Provider: true}, config.PluginOptions{})
	ctx, cancel := context.WithCancel(t.Context())
	var turns sync.WaitGroup
	defer turns.Wait()
	defer cancel()
	relay := new(counter)
	for range streams {
		turns.Go(func() {
			if err := h.turn(ctx, shipped, "wait", relay); !errors.Is(err, context.Canceled) {
				t.Errorf("a turn ended with %v", err)
			}
		})
	}
	registrytest.Eventually(t, "all turns run at once", func() bool { return relay.turns.Load() == streams })
}
