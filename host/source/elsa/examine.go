package elsa

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Elsa's permissions.
const (
	readActivities       = "read:activity-descriptors"
	readSyntaxes         = "read:expression-descriptors"
	readDefinitions      = "read:workflow-definitions"
	writeDefinitions     = "write:workflow-definitions"
	readInstances        = "read:workflow-instances"
	readExecutions       = "read:activity-execution"
	readLabels           = "read:labels"
	readDefinitionLabels = "read:workflow-definition-labels"
)

// state is what one examination of the server found. It never changes.
type state struct {
	began time.Time
	// fault, if set, keeps all data from being read.
	fault string
	// faults keep one kind of data from being read.
	faults  map[source.Data]string
	proof   proof
	catalog catalog
	// labels are names by id.
	labels map[string]string
	// missing lists the permissions that Elsa refused.
	missing []string
}

type catalog struct {
	*workflow.Catalog
	hash   [sha256.Size]byte
	readAt time.Time
	// missing lists the permissions that reading it lacked.
	missing []string
}

func (st *state) unavailable(data source.Data) string { return cmp.Or(st.fault, st.faults[data]) }

func (st *state) status() source.Status {
	status := source.Status{Unavailable: map[source.Data]string{}}
	for _, data := range []source.Data{source.Activities, source.Definitions, source.Instances} {
		if reason := st.unavailable(data); reason != "" {
			status.Unavailable[data] = reason
		}
	}
	return status
}

// stateSince returns the state from an examination that began no earlier than since, so callers
// that ask together share one. It fails only if ctx ends.
func (s *Source) stateSince(ctx context.Context, since time.Time) (*state, error) {
	if now := s.state.Load(); !now.began.Before(since) {
		return now, nil
	}
	if err := s.examining.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.examining.release()
	before := s.state.Load()
	if !before.began.Before(since) {
		return before, nil
	}
	return s.examine(ctx, before, before.fault != "" || time.Since(before.catalog.readAt) >= checkEvery)
}

// examine replaces the state. The caller holds the examining lock.
func (s *Source) examine(ctx context.Context, before *state, withCatalog bool) (*state, error) {
	now := &state{began: time.Now(), faults: map[source.Data]string{}, catalog: before.catalog}
	err := s.probe(ctx, now, withCatalog || before.unavailable(source.Activities) != "")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		now = &state{began: now.began, fault: err.Error(), catalog: before.catalog}
	}
	s.state.Store(now)
	if reasons := now.status().Unavailable; !maps.Equal(before.status().Unavailable, reasons) {
		s.logChange(reasons, err)
		s.changed.Raise()
		s.wake.Raise()
	} else if before.catalog.Catalog != now.catalog.Catalog {
		s.changed.Raise()
	}
	return now, nil
}

func (s *Source) logChange(reasons map[source.Data]string, err error) {
	if len(reasons) == 0 {
		s.log.Info("connected to Elsa")
		return
	}
	fields := []any{"reason", strings.Join(slices.Compact(slices.Sorted(maps.Values(reasons))), " ")}
	if f, ok := errors.AsType[*failure](err); ok && f.cause != nil {
		fields = append(fields, "error", f.cause)
	}
	s.log.Warn("cannot read from Elsa", fields...)
}

// probe fills in st. Its error keeps all data from being read.
func (s *Source) probe(ctx context.Context, st *state, withCatalog bool) error {
	// The tenant is confirmed last, so that the proof covers what is read here.
	steps := []struct {
		data source.Data
		run  func() error
	}{
		{source.Definitions, func() error { return s.probeList(ctx, listDefinitions(url.Values{}, 1)) }},
		{source.Instances, func() error { return s.probeList(ctx, listInstances(instanceQuery{PageSize: 20})) }},
		{source.Activities, func() (err error) {
			if withCatalog {
				st.catalog, err = s.readCatalog(ctx, st.catalog)
			}
			return err
		}},
	}
	for _, step := range steps {
		switch err := step.run(); statusOf(err) {
		case http.StatusForbidden, http.StatusInternalServerError:
			st.faults[step.data] = err.Error()
			st.missing = appendMissing(st.missing, err)
		default:
			if err != nil {
				return err
			}
		}
	}
	st.missing = append(st.missing, st.catalog.missing...)
	// Labels are an optional module, and searches work without them.
	var err error
	st.labels, err = s.readLabelNames(ctx)
	st.missing = appendMissing(st.missing, err)
	st.proof, err = s.confirmTenant(ctx)
	return err
}

func (s *Source) probeList(ctx context.Context, r request) error {
	_, err := s.list(ctx, r, func(*jsontree.Node) error { return nil })
	return err
}

// appendMissing adds the permission that err says is missing, if it says so.
func appendMissing(missing []string, err error) []string {
	if f, ok := errors.AsType[*failure](err); ok && f.status == http.StatusForbidden && f.permission != "" {
		return append(missing, f.permission)
	}
	return missing
}

// readCatalog keeps the pointer of known while the server's activities and syntaxes are the same.
func (s *Source) readCatalog(ctx context.Context, known catalog) (catalog, error) {
	body, err := s.credential.send(ctx, request{path: "/descriptors/activities", permission: readActivities})
	if err != nil {
		return known, err
	}
	descriptors, _, err := s.rows(ctx, request{path: "/descriptors/expression-descriptors", permission: readSyntaxes})
	if status := statusOf(err); err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
		return known, err
	}
	now := catalog{Catalog: known.Catalog, readAt: time.Now(), missing: appendMissing(nil, err)}
	var syntaxes []string
	for _, d := range descriptors {
		syntaxes = append(syntaxes, d.Get("type").Str())
	}
	now.hash = sha256.Sum256(append(body, strings.Join(syntaxes, ",")...))
	if now.hash != known.hash {
		if now.Catalog, err = workflow.ParseCatalog(body); err != nil {
			return known, notElsa(err)
		}
		now.Syntaxes = syntaxes
	}
	return now, nil
}
