package copilot

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	cli "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"github.com/weaver/weaver/sdk"
)

const (
	// startTimeout allows for the first start, in which the CLI unpacks itself.
	startTimeout = 40 * time.Second
	// replyTimeout is how long the CLI may ignore a request before it counts as frozen.
	replyTimeout = 15 * time.Second
)

var errStopped = sdk.Errorf(sdk.ProviderUnavailable, "The Copilot CLI stopped. Ask again, and Weaver starts a new one.")

// inherited is what the CLI gets of this process's environment.
var inherited = []string{"PATH", "HOME", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}

// runtime is one CLI, which is started again when it has died.
type runtime struct {
	client *cli.Client
	// discard gets rid of a CLI that is frozen.
	discard func()
}

func newRuntime(how launch) (*runtime, error) {
	options := &cli.ClientOptions{
		Mode:       cli.ModeEmpty,
		Connection: cli.URIConnection{URL: how.url, ConnectionToken: how.token},
		SessionFS: &cli.SessionFSConfig{
			InitialWorkingDirectory: "/", SessionStatePath: stateFolder, Conventions: rpc.SessionFSSetProviderConventionsPosix,
		},
	}
	if how.url != "" {
		client := cli.NewClient(options)
		return &runtime{client, client.ForceStop}, nil
	}
	if err := confine(options, how); err != nil {
		return nil, err
	}
	return &runtime{cli.NewClient(options), restartPlugin}, nil
}

// restartPlugin ends this process, whereupon the host kills all that it started and runs it again. Killing the child
// would not do: npm's copilot is only a wrapper, and the sandbox hides the process behind it.
func restartPlugin() {
	// Unlike os.Stderr, which is relayed while a plugin serves, the logger's output survives the exit.
	log.SetFlags(0)
	log.Fatal("[ERROR] The Copilot CLI does not answer, so the plugin stops to be started afresh.")
}

// confine gives a CLI of our own empty private folders, no login and no log.
func confine(options *cli.ClientOptions, how launch) error {
	dir, err := os.MkdirTemp("", "cli")
	if err != nil {
		return err
	}
	options.Connection = cli.StdioConnection{Path: how.path}
	options.UseLoggedInUser = new(false)
	options.LogLevel = "none"
	options.BaseDirectory = filepath.Join(dir, "base")
	options.WorkingDirectory = filepath.Join(dir, "empty")
	options.Env = []string{"TMPDIR=" + dir}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			options.Env = append(options.Env, name+"="+value)
		}
	}
	if how.offline {
		// The CLI demands these two to start offline. Each session's own endpoint and model replace them.
		options.Env = append(options.Env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=http://unused.invalid", "COPILOT_MODEL=unused")
	}
	return os.Mkdir(options.WorkingDirectory, 0o700)
}

// start returns at once if the CLI is running. A caller that leaves does not spoil the start for others.
func (r *runtime) start(ctx context.Context) error {
	started := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
		defer cancel()
		err := r.client.Start(ctx)
		if err != nil && ctx.Err() != nil {
			r.discard()
		}
		started <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-started:
		if err != nil {
			return fmt.Errorf("%w (%w)", misconfigured(
				"The Copilot CLI did not start or answer. Check model.settings.runtimePath or runtimeUrl; the host's log has the cause."), err)
		}
		return nil
	}
}

// ask makes one request of the CLI, and discards one that is frozen so that the next turn gets a new one.
func (r *runtime) ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, replyTimeout, errStopped)
	defer cancel()
	err := request(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errStopped) {
		r.discard()
		return errStopped
	}
	return err
}
