package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk"
)

// A refused binary is tried again, since the cause may pass: a busy machine, a name that comes free.
const (
	firstReinstall = time.Second
	lastReinstall  = 2 * time.Minute
)

// release is a binary that was accepted, with what it declared.
type release struct {
	// binary is nil for an external family.
	binary   *launch.Binary
	manifest sdk.Manifest
	tools    []Tool
	settings *sdk.Schema
	sandbox  sandbox.Status
	// users counts the family, while this is its current release, and each worker.
	users int
}

func (r *release) drop() {
	if r.users--; r.users == 0 && r.binary != nil {
		r.binary.Remove()
	}
}

func (r *release) declare(m sdk.Manifest) (err error) {
	r.manifest = m
	for _, spec := range m.Tools {
		tool := Tool{ToolSpec: spec, Digest: digestOf(spec)}
		if tool.Arguments, err = sdk.CompileSchema(spec.Schema); err != nil {
			return err
		}
		r.tools = append(r.tools, tool)
	}
	if len(m.SettingsSchema) > 0 {
		r.settings, err = sdk.CompileSchema(m.SettingsSchema)
	}
	return err
}

func digestOf(spec sdk.ToolSpec) string {
	schema := spec.Schema.Clone()
	_ = schema.Canonicalize() // An invalid schema is refused when it is compiled.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %s", spec.Description, schema)))
}

func (r *release) describe(p *Plugin) {
	p.Kind, p.Manifest, p.Settings, p.Sandbox = r.manifest.Kind, r.manifest, r.settings, r.sandbox
	if r.binary != nil {
		p.SHA256 = r.binary.SHA256
	}
	for _, tool := range r.tools {
		tool.Plugin = p
		p.Tools = append(p.Tools, &tool)
	}
	for _, spec := range r.manifest.ContextProviders {
		p.Contexts = append(p.Contexts, &Context{ContextSpec: spec, Plugin: p})
	}
}

// offer begins to install the family's file, once its elders have had their turn.
func (f *family) offer(elders []<-chan struct{}) {
	r := f.registry
	f.abandon()
	if !f.dormant() && r.life.Err() == nil {
		ctx, abandon := context.WithCancel(r.life)
		path, tried := f.file.path, make(chan struct{})
		f.abandon, f.tried = abandon, tried
		r.running.Go(func() {
			defer abandon()
			f.keepInstalling(ctx, path, elders, sync.OnceFunc(func() { close(tried) }))
		})
	}
	r.publish(f)
}

func (f *family) keepInstalling(ctx context.Context, path string, elders []<-chan struct{}, tried func()) {
	defer tried()
	r := f.registry
	for pause := firstReinstall; ; pause = min(2*pause, lastReinstall) {
		err := f.install(ctx, path, elders)
		if err == nil {
			return
		}
		r.mu.Lock()
		if ctx.Err() == nil {
			f.refusal = err
			r.publish(f)
		}
		r.mu.Unlock()
		tried()
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// install starts a new release beside the old one, and switches only if all is well.
func (f *family) install(ctx context.Context, path string, elders []<-chan struct{}) (err error) {
	r := f.registry
	next := &release{users: 1}
	if f.external == nil {
		if next.binary, err = r.launcher.Copy(path, f.options.SHA256); err != nil {
			return err
		}
	}
	first, err := f.probe(ctx, next)
	if err != nil {
		next.drop()
		return err
	}
	turn, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	for _, elder := range elders {
		await(turn, elder)
	}

	r.mu.Lock()
	if err = errors.Join(ctx.Err(), f.checkClaims(next.manifest)); err == nil {
		f.switchTo(next)
		if first != nil || f.builtIn() {
			f.hire(unassigned, first)
		}
		r.publish(f)
	}
	r.mu.Unlock()
	if err != nil {
		if first != nil {
			first.Stop()
		}
		next.drop()
	}
	return err
}

// probe runs a release to learn what it declares. Until then it has no more than its name earns it,
// so the process is returned for use only if that is all it needs.
func (f *family) probe(ctx context.Context, next *release) (*Instance, error) {
	ctx, cancel := context.WithTimeout(ctx, f.registry.options.Config.StartTimeout)
	defer cancel()
	assumed := f.needsOf(sdk.Manifest{Kind: builtInKinds[f.name]})
	instance, err := f.start(ctx, next, assumed, unassigned)
	if err != nil {
		return nil, err
	}
	manifest, err := instance.Describe(ctx)
	if err == nil {
		err = next.declare(manifest)
	}
	if err != nil {
		instance.Stop()
		return nil, fmt.Errorf("it gave no acceptable manifest: %w", err)
	}
	needs := f.needsOf(manifest)
	if instance.Process != nil {
		next.sandbox = f.spec(needs, unassigned).Sandbox.Status()
	}
	if needs != assumed {
		instance.Stop()
		return nil, nil
	}
	return instance, nil
}
