package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/host/wire"
	"github.com/weaver/weaver/sdk"
)

// Server is a family's running program, or a connection to one.
type Server interface {
	wire.Endpoint
	// Describe returns a manifest that has passed its Check.
	Describe(ctx context.Context) (sdk.Manifest, error)
	// Ping fails if the server should be replaced. The error says why, as in "it did not answer".
	Ping(ctx context.Context) error
	// Stop ends the server and its process, in bounded time.
	Stop()
}

// Instance is a server with its process, which is nil for one that runs elsewhere.
type Instance struct {
	Server
	Process *launch.Process
	conn    *grpc.ClientConn

	// trusted ends when a caller finds the instance broken, and condemn ends it.
	trusted context.Context
	condemn context.CancelCauseFunc
}

// usable reports whether nothing is known against the instance.
func (i *Instance) usable() bool {
	return i != nil && i.trusted.Err() == nil && (i.Process == nil || i.Process.Err() == nil)
}

// needs is what a manifest changes about a process's rights.
type needs struct{ provider, network bool }

func (f *family) needsOf(m sdk.Manifest) needs {
	provider := m.Kind == sdk.KindProvider
	return needs{provider: provider, network: provider || f.options.Network && (m.NeedsNetwork || f.external != nil)}
}

// The default limits. A provider holds a stream for each running turn, and may run a large program.
const (
	toolCalls        = 64
	providerCalls    = 8192
	ToolMemoryMB     = 1024
	providerMemoryMB = 4096
	MessageMB        = 16
)

func (f *family) sandboxMode() config.SandboxMode {
	return cmp.Or(f.options.Sandbox, f.registry.options.Config.Sandbox)
}

// start runs a process of a release. It needs no lock.
func (f *family) start(ctx context.Context, of *release, needs needs, tenant string) (*Instance, error) {
	if f.sandboxMode() == config.SandboxRequired && !sandbox.Available() {
		return nil, errors.New("the sandbox is required, and this system lacks Landlock or seccomp")
	}
	spec := f.spec(needs, tenant)
	if needs.provider {
		if err := os.MkdirAll(f.home(tenant), 0o700); err != nil {
			return nil, err
		}
	}
	start := func(ctx context.Context, launcher *launch.Launcher, spec launch.Spec) (*Instance, error) {
		spec.Path = of.binary.Path
		plugin, err := launcher.StartPlugin(ctx, spec, cmp.Or(f.options.MaxMessageMB, MessageMB)<<20)
		if err != nil {
			return nil, err
		}
		return &Instance{Server: plugin, Process: plugin.Process, conn: plugin.Conn}, nil
	}
	if f.external != nil {
		start = f.external.Start
	}
	instance, err := start(ctx, f.registry.launcher, spec)
	if err == nil {
		instance.trusted, instance.condemn = context.WithCancelCause(context.Background())
	}
	return instance, err
}

// spec turns a plugin's needs and the operator's options into the rights of a process.
func (f *family) spec(needs needs, tenant string) launch.Spec {
	options := f.options
	env, memoryMB := map[string]string{}, ToolMemoryMB
	policy := &sandbox.Policy{
		Read: slices.Clone(options.Read), Write: slices.Clone(options.Write), Run: slices.Clone(options.Run),
		Network: needs.network, Subprocesses: needs.provider || len(options.Run) > 0,
	}
	if policy.Subprocesses {
		env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
	}
	if needs.network {
		inheritNetworkSettings(env, policy)
	}
	if needs.provider {
		home := f.home(tenant)
		env["HOME"], memoryMB = home, providerMemoryMB
		policy.Write, policy.Run = append(policy.Write, home), append(policy.Run, home)
	}
	if needs.provider && f.builtIn() {
		path := f.registry.hostPath()
		env["PATH"], policy.Run = strings.Join(path, string(filepath.ListSeparator)), append(policy.Run, path...)
	}
	maps.Copy(env, options.Env)
	if f.sandboxMode() == config.SandboxOff {
		policy = nil
	}
	return launch.Spec{Name: f.name, Env: env, Sandbox: policy, MaxMemory: int64(cmp.Or(options.MaxMemoryMB, memoryMB)) << 20}
}

// home is a provider's private folder, which outlasts the host.
func (f *family) home(tenant string) string {
	name := f.name
	if tenant != unassigned {
		name += "@" + url.PathEscape(tenant)
	}
	return filepath.Join(f.registry.options.WorkDir, "home", name)
}

// inheritNetworkSettings passes on how this machine reaches the network and whom it trusts.
func inheritNetworkSettings(env map[string]string, policy *sandbox.Policy) {
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"} {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"} {
		if value := os.Getenv(name); value != "" {
			env[name], policy.Read = value, append(policy.Read, filepath.SplitList(value)...)
		}
	}
}

// hostPath returns the folders on the host's PATH, less any that would open the host's own data.
func (r *Registry) hostPath() []string {
	data, _ := filepath.EvalSymlinks(r.options.WorkDir)
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		target, err := filepath.EvalSymlinks(dir)
		below, _ := filepath.Rel(target, data)
		return err != nil || !filepath.IsAbs(dir) || filepath.IsLocal(below)
	})
}
