// Package app puts the host together and runs it.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/api"
	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/keys"
	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/store"
)

const checkpointEvery = 5 * time.Second

// App is a host that is ready to serve.
type App struct {
	Log hclog.Logger

	config      config.Live
	logRedactor atomic.Pointer[redact.Redactor]
	listener    net.Listener
	db          *store.DB
	api         api.Server
	ready       atomic.Bool

	// closers run last to first.
	closers []func() error
}

// Open binds the address, opens the database and starts sources and plugins. Close undoes it.
func Open(ctx context.Context, cfg *config.Config, logTo io.Writer) (*App, error) {
	a := new(App)
	if err := a.open(ctx, cfg, logTo); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) open(ctx context.Context, cfg *config.Config, logTo io.Writer) error {
	if err := a.openLog(cfg, logTo); err != nil {
		return err
	}
	if err := a.lockDataDir(cfg.DataDir); err != nil {
		return err
	}
	if err := a.listen(cfg); err != nil {
		return err
	}
	a.adopt(cfg)

	if err := a.openRegistry(ctx, cfg, func() error { return a.openData(ctx, cfg) }); err != nil {
		return err
	}
	s := &a.api
	s.Proposals = &proposal.Service{Config: &a.config, DB: a.db, Audit: s.Audit, Tenants: s.Tenants, Log: a.Log.Named("proposal")}
	s.Gate = &gate.Gate{Config: &a.config, Registry: s.Registry, Tenants: s.Tenants, Audit: s.Audit, Proposals: s.Proposals}
	a.openChat(a.db)
	a.background(s.Proposals.Run)
	a.background(func(ctx context.Context) {
		s.Chat.Models.Warm(ctx)
		a.ready.Store(s.Tenants.WaitReady(ctx) == nil)
	})
	return nil
}

// openData opens the databases and the sources.
func (a *App) openData(ctx context.Context, cfg *config.Config) error {
	ring, err := keys.Open(cfg.DataDir, cfg.SecretKey)
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, cfg.DatabaseOr(store.File), a.Log.Named("store"))
	if err != nil {
		return err
	}
	a.db = db
	a.onClose(db.Close)
	if err := db.BindKey(ring.For(keys.Fingerprint)); err != nil {
		return err
	}
	log, err := audit.Open(db, cfg.DataDir, ring.For(keys.Audit))
	if err != nil {
		return err
	}
	if err := db.TakeSeat(ctx, log.HostID()); err != nil {
		return err
	}
	a.onClose(log.Checkpoint)
	a.background(func(ctx context.Context) { a.checkpoint(ctx, log) })

	if err := a.openTelemetry(ctx, cfg, log.HostID()); err != nil {
		return err
	}

	grants, err := enablement.Open(ctx, db, log, ring.For(keys.Settings))
	if err != nil {
		return err
	}
	a.background(grants.Run)
	idx, err := index.Open(ctx, cfg.DatabaseOr(index.File))
	if err != nil {
		return err
	}
	a.onClose(idx.Close)

	s := &a.api
	s.Config, s.Log, s.Auth, s.Audit, s.Enablement, s.Ready = &a.config, a.Log.Named("api"), auth.New(cfg), log, grants, a.ready.Load
	s.Recording = db.Healthy
	s.Tenants.Index, s.Tenants.Enablement, s.Tenants.RevisionKey = idx, grants, ring.For(keys.Revision)
	a.onClose(func() error { s.Tenants.Close(); return nil })
	return s.Tenants.Configure(cfg)
}

func (a *App) lockDataDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("dataDir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("dataDir: %w", err)
	} else if !locked {
		return fmt.Errorf("another Weaver is using %s; each host needs a dataDir of its own", dir)
	}
	a.onClose(lock.Unlock)
	return nil
}

func (a *App) checkpoint(ctx context.Context, log *audit.Log) {
	ticker := time.NewTicker(checkpointEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := log.Checkpoint(); err != nil {
				a.Log.Error("cannot write the audit's checkpoint", "error", err)
			}
		}
	}
}

func (a *App) onClose(closer func() error) { a.closers = append(a.closers, closer) }

// background runs work until Close, which waits for it before closing what was opened earlier.
func (a *App) background(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { work(ctx) })
	a.onClose(func() error { cancel(); done.Wait(); return nil })
}

// Close stops all that Open started.
func (a *App) Close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	a.closers = nil
	return err
}
