package index

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	workflowsPerRead = 100
	// definitionsRest times the length of a round is the least pause after it, which bounds the load on a large server.
	definitionsRest = 3
)

// definitionSync follows the definitions. Its unit is a workflow: the latest version and the published one.
type definitionSync struct {
	*Tenant
	skipped int // workflows that this round could not read
}

// listing is a workflow as the source lists it.
type listing struct {
	heads []source.DefinitionHead
	stamp string
}

// storedWorkflow is what the index knows about the state of a workflow.
type storedWorkflow struct {
	stamp     string
	revisions [2]string // by slot
	published bool
}

func (s *definitionSync) round(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	s.skipped = 0
	stored, err := s.storedWorkflows(ctx)
	if err != nil {
		return 0, err
	}
	listed, err := s.list(ctx)
	if err != nil {
		return 0, err
	}
	var changed, doubtful []string
	var recheck []source.DefinitionHead
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		switch heads := listed[id].heads; {
		case listed[id].stamp == stored[id].stamp:
			for _, head := range heads {
				if head.Stamp == "" {
					recheck = append(recheck, head)
				}
			}
		case !slices.ContainsFunc(heads, func(h source.DefinitionHead) bool { return h.IsLatest }),
			stored[id].published && !slices.ContainsFunc(heads, func(h source.DefinitionHead) bool { return h.IsPublished }):
			doubtful = append(doubtful, id) // Offset pages skip rows.
		default:
			changed = append(changed, id)
		}
	}
	for id := range stored {
		if _, ok := listed[id]; !ok {
			doubtful = append(doubtful, id)
		}
	}
	// One workflow that cannot be read must not hide the others, so every step is taken.
	err = cmp.Or(s.load(ctx, changed, listed), s.confirm(ctx, doubtful, listed), s.recheck(ctx, recheck, stored, listed))
	if err != nil {
		return 0, err
	}
	s.reportGaps(s.definitions, s.skipped)
	return s.rest(definitionsRest * time.Since(began)), s.setState(ctx, "definitions_at", began.UnixNano())
}

func (s *definitionSync) storedWorkflows(ctx context.Context) (map[string]storedWorkflow, error) {
	var rows []definitionRow
	err := s.index.read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT definition_id, slot, is_published, stamp, revision FROM index_definitions WHERE tenant = ?", s.key).Scan(&rows).Error
	})
	stored := make(map[string]storedWorkflow, len(rows))
	for _, row := range rows {
		w := stored[row.DefinitionID]
		w.stamp, w.revisions[row.Slot], w.published = row.Stamp, row.Revision, w.published || row.IsPublished
		stored[row.DefinitionID] = w
	}
	return stored, err
}

func (s *definitionSync) list(ctx context.Context) (map[string]listing, error) {
	heads, err := s.src.DefinitionHeads(ctx)
	if err != nil {
		return nil, err
	}
	listed := make(map[string]listing, len(heads))
	for _, head := range heads {
		listed[head.DefinitionID] = listing{heads: append(listed[head.DefinitionID].heads, head)}
	}
	sensitivity := s.view.Sensitivity(ctx)
	for id, l := range listed {
		slices.SortFunc(l.heads, func(a, b source.DefinitionHead) int { return cmp.Or(b.Version-a.Version, cmp.Compare(a.ID, b.ID)) })
		encoded, err := jsontree.Encode(l.heads)
		if err != nil {
			return nil, err
		}
		listed[id] = listing{heads: l.heads, stamp: s.view.Digest(append(encoded, sensitivity...))}
	}
	return listed, nil
}

// load reads workflows in bulk and stores them. It confirms those that no longer match their listing.
func (s *definitionSync) load(ctx context.Context, ids []string, listed map[string]listing) error {
	var firstErr error
	for batch := range slices.Chunk(ids, workflowsPerRead) {
		doubtful, err := s.loadBatch(ctx, batch, listed)
		if err != nil && s.isHopeless(ctx, source.Definitions, err) {
			return err
		}
		firstErr = cmp.Or(firstErr, s.confirm(ctx, doubtful, listed))
	}
	return firstErr
}

// loadBatch returns the workflows that it did not store.
func (s *definitionSync) loadBatch(ctx context.Context, ids []string, listed map[string]listing) (doubtful []string, err error) {
	s.workflowsMu.Lock()
	defer s.workflowsMu.Unlock()
	var heads []source.DefinitionHead
	for _, id := range ids {
		heads = append(heads, listed[id].heads...)
	}
	versions, err := s.src.Definitions(ctx, heads)
	if err != nil {
		return ids, err
	}
	byWorkflow := map[string][]*source.Definition{}
	for _, version := range versions {
		byWorkflow[version.DefinitionID] = append(byWorkflow[version.DefinitionID], version)
	}
	var loaded []string
	var rows []definitionRow
	for _, id := range ids {
		if !matches(byWorkflow[id], listed[id].heads) {
			doubtful = append(doubtful, id)
			continue
		}
		workflowRows, err := s.definitionRows(ctx, byWorkflow[id], listed[id].stamp)
		if err != nil {
			return ids, err
		}
		loaded, rows = append(loaded, id), append(rows, workflowRows...)
	}
	return doubtful, s.replaceWorkflows(ctx, loaded, rows)
}

func matches(versions []*source.Definition, heads []source.DefinitionHead) bool {
	return !slices.ContainsFunc(heads, func(head source.DefinitionHead) bool {
		return !slices.ContainsFunc(versions, func(v *source.Definition) bool {
			return v.ID == head.ID && v.IsLatest == head.IsLatest && v.IsPublished == head.IsPublished
		})
	})
}

// recheck reads versions whose listing cannot tell whether they changed, and loads those that did.
func (s *definitionSync) recheck(ctx context.Context, heads []source.DefinitionHead, stored map[string]storedWorkflow, listed map[string]listing) error {
	var firstErr error
	for batch := range slices.Chunk(heads, workflowsPerRead) {
		versions, err := s.src.Definitions(ctx, batch)
		if err != nil && s.isHopeless(ctx, source.Definitions, err) {
			return err
		}
		same := map[string]bool{}
		for _, version := range versions {
			same[version.ID] = stored[version.DefinitionID].revisions[slotOf(version.IsLatest)] == s.revision(version)
		}
		var edited []string
		for _, head := range batch {
			if !same[head.ID] {
				edited = append(edited, head.DefinitionID)
			}
		}
		firstErr = cmp.Or(firstErr, s.load(ctx, slices.Compact(edited), listed))
	}
	return firstErr
}

// confirm reads workflows one by one. One that cannot be read while the others can is logged, and tried again in the next round.
func (s *definitionSync) confirm(ctx context.Context, ids []string, listed map[string]listing) error {
	for _, id := range ids {
		err := s.refresh(ctx, id, listed[id].stamp)
		if err == nil {
			continue
		}
		if s.isHopeless(ctx, source.Definitions, err) {
			return err
		}
		s.skipped++
		s.options.Log.Debug("a workflow cannot be indexed", "definitionId", id, "error", err)
	}
	return nil
}

// isHopeless reports whether err concerns more than the item that was being read.
func (t *Tenant) isHopeless(ctx context.Context, data source.Data, err error) bool {
	return ctx.Err() != nil || errors.Is(err, sdk.StoreUnavailable) || t.src.Status().Err(data) != nil
}

// Refresh reads one workflow from the source now, so that the next search sees it as it is. Any host may call it.
func (t *Tenant) Refresh(ctx context.Context, definitionID string) error {
	return t.refresh(ctx, definitionID, "")
}

func (t *Tenant) refresh(ctx context.Context, id, stamp string) error {
	t.workflowsMu.Lock()
	defer t.workflowsMu.Unlock()
	var versions []*source.Definition
	for _, ref := range []sdk.DefinitionRef{{DefinitionID: id}, {DefinitionID: id, Published: true}} {
		version, err := t.src.Definition(ctx, ref)
		if errors.Is(err, sdk.NotFound) {
			break
		}
		if err != nil {
			return err
		}
		if versions = append(versions, version); version.IsPublished {
			break
		}
	}
	// A server deletes a workflow's runs with it; a folder's run files stay. The runs go first,
	// because the workflow's row is what makes the next round try again.
	if len(versions) == 0 && !t.src.Status().Local {
		if err := t.dropRunsWhere(ctx, "index_instances_definition", "definition_id = ?", clean(id)); err != nil {
			return err
		}
	}
	rows, err := t.definitionRows(ctx, versions, stamp)
	if err != nil {
		return err
	}
	return t.replaceWorkflows(ctx, []string{id}, rows)
}

func (t *Tenant) replaceWorkflows(ctx context.Context, ids []string, rows []definitionRow) error {
	if len(ids) == 0 {
		return nil
	}
	return t.write(ctx, func(tx *gorm.DB) error {
		return inOrder(
			func() error { return t.deleteByID(tx, "index_definitions", "", "definition_id", cleanAll(ids)) },
			func() error { return insert(tx, "index_definitions", rows) },
			func() error { return t.filled(tx, "index_definitions") },
			func() error { return t.stateRow(tx).Update("edition", time.Now().UnixNano()).Error },
		)
	})
}
