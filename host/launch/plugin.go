package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/weaver/weaver/host/wire"
	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
)

// Plugin is a process that speaks Weaver's plugin protocol, over mutual TLS.
type Plugin struct {
	*Process
	*wire.Client
	control *plugin.Client
}

// stopGrace is how long a plugin has to end by itself.
const stopGrace = 250 * time.Millisecond

var (
	errStopped  = errors.New("the host stopped it")
	errTooSlow  = errors.New("it did not start in time")
	errNoAnswer = errors.New("it did not answer a health check")
)

// StartPlugin runs a plugin and connects to it. The context bounds only the start.
func (l *Launcher) StartPlugin(ctx context.Context, spec Spec, maxMessageBytes int) (*Plugin, error) {
	identity, tlsEnv, err := newMutualTLS()
	if err != nil {
		return nil, err
	}
	run := &pluginRunner{}
	config := wire.ClientConfig(maxMessageBytes)
	config.TLSConfig, config.SkipHostEnv = identity, true
	config.UnixSocketConfig = &plugin.UnixSocketConfig{TempDir: l.scratch}
	config.Logger = hclog.NewNullLogger()
	// Once it serves, go-plugin sends os.Stdout and os.Stderr over gRPC instead of the pipes.
	config.SyncStdout, config.SyncStderr = newLogWriter(l.log.Named(spec.Name)), newLogWriter(l.log.Named(spec.Name))
	config.StartTimeout = time.Hour

	// go-plugin's waits take no context, so ending the process is what ends them.
	disarm := func() bool { return true }
	config.RunnerFunc = func(_ hclog.Logger, cmd *exec.Cmd, scratch string) (_ runner.Runner, err error) {
		if run.process, err = l.start(spec, scratch, append(cmd.Env, tlsEnv...)); err != nil {
			return nil, err
		}
		run.scratch = scratch
		disarm = context.AfterFunc(ctx, func() { run.process.Kill(errTooSlow) })
		return run, nil
	}

	control := plugin.NewClient(config)
	client, err := connect(control)
	if !disarm() {
		err = errTooSlow
	}
	if err != nil && run.process != nil {
		run.process.Kill(errStopped)
		control.Kill()
		err = run.explain(err)
	}
	if err != nil {
		return nil, err
	}
	return &Plugin{Process: run.process, Client: client, control: control}, nil
}

func connect(control *plugin.Client) (*wire.Client, error) {
	protocol, err := control.Client()
	if err != nil {
		return nil, err
	}
	client, err := protocol.Dispense(pluginv1.PluginKey)
	if err != nil {
		return nil, err
	}
	return client.(*wire.Client), nil
}

// Ping checks that the plugin answers. Unlike go-plugin's own, it has a deadline.
func (p *Plugin) Ping(ctx context.Context) error {
	_, err := grpc_health_v1.NewHealthClient(p.Conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName})
	if err != nil {
		return errNoAnswer
	}
	return nil
}

// Stop asks the plugin to end, and kills one that does not: go-plugin alone would wait for ever on a frozen process.
func (p *Plugin) Stop() {
	deadline := time.AfterFunc(stopGrace, func() { p.Kill(errStopped) })
	defer deadline.Stop()
	p.control.Kill()
}

// explain turns go-plugin's account of a failed start into one that says what to do.
func (r *pluginRunner) explain(err error) error {
	greeting := r.greeting()
	fields := strings.Split(greeting, "|")
	switch {
	case len(fields) >= 4 && fields[1] != fmt.Sprint(pluginv1.ProtocolVersion):
		return fmt.Errorf("it speaks protocol version %s, and this host speaks version %d: build it with a matching SDK", fields[1], pluginv1.ProtocolVersion)
	case len(fields) >= 4:
		return fmt.Errorf("its handshake failed: %w", err)
	case greeting != "":
		return fmt.Errorf("it wrote %q to standard output before the handshake: log to standard error instead", greeting)
	case errors.Is(err, errTooSlow):
		return err
	case r.process.LastWords() != "":
		return fmt.Errorf("%w before the handshake, after writing: %s", r.process.Err(), r.process.LastWords())
	default:
		return fmt.Errorf("%w before the handshake", r.process.Err())
	}
}
