package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source/connect"
)

// progressEvery keeps a long pull's output short enough for a log.
const progressEvery = 2 * time.Second

// Run pulls a tenant of cfg with that tenant's redaction rules and history, and tells a person how it goes.
// opts.Tenant may be empty if there is only one. A snapshot with gaps is written, and is an error.
func Run(ctx context.Context, cfg *config.Config, opts Options, out, progress io.Writer) error {
	names := slices.Sorted(maps.Keys(cfg.Tenants))
	if len(names) == 1 {
		opts.Tenant = cmp.Or(opts.Tenant, names[0])
	}
	tenant, known := cfg.Tenants[opts.Tenant]
	if !known {
		return fmt.Errorf("name one of the configured tenants with --tenant: %s", strings.Join(names, ", "))
	}
	var err error
	if opts.Redactor, err = redact.New(redact.Rules{Keys: tenant.Redact.Keys, Patterns: tenant.Redact.Patterns, Values: cfg.Secrets()}); err != nil {
		return err
	}
	if opts.Since.IsZero() && tenant.Source.History > 0 {
		opts.Since = time.Now().Add(-tenant.Source.History)
	}
	var shown time.Time
	opts.Progress = func(c Counts) {
		if time.Since(shown) >= progressEvery {
			shown = time.Now()
			fmt.Fprintf(progress, "Read so far: %s\n", c)
		}
	}

	result, err := Snapshot(ctx, connect.Open(opts.Tenant, tenant.Source, hclog.NewNullLogger()), opts)
	if err != nil {
		return err
	}
	secrets := "Secrets are hidden."
	if opts.Raw {
		secrets = "The files hold secrets, and only you can read them."
	}
	fmt.Fprintf(out, "Wrote to %s: %s. %s\n", opts.Dir, result.Counts, secrets)
	if result.Removed > 0 {
		fmt.Fprintf(out, "Files of the last pull that were removed: %d.\n", result.Removed)
	}
	if len(result.Gaps) > 0 {
		return errors.New("the snapshot is incomplete:\n  " + strings.Join(result.Gaps, "\n  "))
	}
	return nil
}

func (c Counts) String() string {
	return fmt.Sprintf("%d activities, %d workflow versions, %d instances", c.Activities, c.Versions, c.Instances)
}
