package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/registry"
)

// link is the way to a server: a process's pipes, or HTTP.
type link struct {
	transport mcp.Transport
	// process is nil over HTTP.
	process *launch.Process
	// close ends the process or the connections, and all that waits for them.
	close func()
}

func (f *family) maxMessageBytes() int {
	return cmp.Or(f.options.MaxMessageMB, registry.MessageMB) << 20
}

var errStopped = errors.New("it was stopped")

// launch starts the server's program. An interpreter finds its library by its own place,
// so a program runs where it is installed, unless a pin asks for exactly the checked bytes.
func (f *family) launch(launcher *launch.Launcher, spec launch.Spec) (_ *link, err error) {
	if spec.Path, err = exec.LookPath(f.config.Command); err != nil {
		return nil, fmt.Errorf("its command cannot be run: %w", errors.Unwrap(err))
	}
	installed, discard := spec.Path, func() {}
	if pins := f.options.SHA256; len(pins) > 0 {
		binary, err := launcher.Copy(spec.Path, pins)
		if err != nil {
			return nil, err
		}
		spec.Path, discard = binary.Path, binary.Remove
	} else if err := launch.CheckProgram(spec.Path); err != nil {
		return nil, err
	}
	spec.Args, spec.Stdin = f.config.Args, true
	equip(&spec, installed)
	maps.Copy(spec.Env, f.config.Env)
	process, err := launcher.Start(spec)
	if err != nil {
		discard()
		return nil, err
	}
	return &link{
		transport: &mcp.IOTransport{Reader: process.Stdout, Writer: process.Stdin, MaxLineLength: f.maxMessageBytes()},
		process:   process,
		close: func() {
			process.Kill(errStopped)
			_, _ = process.Stdin.Close(), process.Stdout.Close() // The session may have closed them.
			discard()
		},
	}, nil
}

// postMortem is how long a failed handshake waits to learn whether the process has ended.
const postMortem = 250 * time.Millisecond

// abandon closes a link whose handshake failed, and says why that was.
func (l *link) abandon(err error) error {
	defer l.close()
	if l.process == nil || refusal(err) != nil || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	select {
	case <-l.process.Done():
		if words := l.process.LastWords(); words != "" {
			return fmt.Errorf("%w during the handshake, after writing %q; the host's log has the rest, and its sandbox opens only what plugins.options grants", l.process.Err(), words)
		}
	case <-time.After(postMortem):
	}
	return fmt.Errorf("its handshake failed, and its standard output must hold nothing but MCP: %w", err)
}

func (f *family) dial() *link {
	endpoint, _ := url.Parse(f.config.URL) // The configuration has checked it.
	life, end := context.WithCancel(context.Background())
	guard := &guard{family: f, endpoint: endpoint, life: life, next: http.DefaultTransport.(*http.Transport).Clone()}
	return &link{
		transport: &mcp.StreamableClientTransport{
			Endpoint: f.config.URL, HTTPClient: &http.Client{Transport: guard}, DisableStandaloneSSE: true, MaxEventSize: f.maxMessageBytes(),
		},
		close: func() {
			end()
			guard.next.CloseIdleConnections()
		},
	}
}

// guard sends the operator's headers to the configured server and to no other, and bounds what comes back.
type guard struct {
	family   *family
	endpoint *url.URL
	life     context.Context
	next     *http.Transport
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case g.life.Err() != nil:
		return nil, errStopped
	case request.URL.Scheme != g.endpoint.Scheme || request.URL.Host != g.endpoint.Host:
		return nil, errors.New("it redirects to another server, which is not followed: configure the final URL")
	}
	request = request.Clone(request.Context())
	for name, value := range g.family.config.Headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		response.Body.Close()
		return nil, fmt.Errorf("it answers %d: check the credential in mcpServers.%s.headers", response.StatusCode, g.family.name)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, int64(g.family.maxMessageBytes()))
	return response, nil
}
