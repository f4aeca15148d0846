// Package tenant runs what each tenant has of its own: a source, its redacted view and its index.
package tenant

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
)

// Tenant is one tenant under one configuration. A reload replaces it.
type Tenant struct {
	Name   string
	Config config.Tenant
	*Data

	enablement *enablement.Store
	configured *redact.Redactor
	inForce    atomic.Pointer[withSettings]
}

// Data is a tenant's running source. It outlasts a reload that leaves the source and its redaction as they were.
type Data struct {
	// Source is raw. Only checking and applying a proposal read it; all else reads View or Index.
	Source source.Source
	View   *view.View
	Index  *index.Tenant

	stop    context.CancelFunc
	running sync.WaitGroup
}

type withSettings struct {
	secrets  []string
	redactor *redact.Redactor
}

// Grants says which plugins and tools the tenant has enabled.
func (t *Tenant) Grants() *enablement.Grants { return t.enablement.Tenant(t.Name, t.Config.Enable) }

// Redactor applies the tenant's rules, and hides the host's credentials and the tenant's secret plugin settings.
func (t *Tenant) Redactor() *redact.Redactor {
	secrets := t.Grants().Secrets()
	if len(secrets) == 0 {
		return t.configured
	}
	current := t.inForce.Load()
	if current == nil || !slices.Equal(current.secrets, secrets) {
		current = &withSettings{secrets: secrets, redactor: t.configured.Knowing(secrets...)}
		t.inForce.Store(current)
	}
	return current.redactor
}

func (d *Data) start() {
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.running.Go(func() { d.Source.Run(ctx) })
	d.running.Go(func() { d.Index.Run(ctx) })
}

func (d *Data) close() {
	d.stop()
	d.running.Wait()
}
