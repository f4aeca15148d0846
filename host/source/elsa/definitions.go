package elsa

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	// maxQueryBytes is under the smallest common limit, the 2,048 of IIS.
	maxQueryBytes = 1800
	// rereadEvery is how long a published version is taken to stay the same. Labels, imports
	// and providers change one without a trace in the list.
	rereadEvery = 15 * time.Minute
)

// period counts the rereads that have fallen due.
func (s *Source) period() int { return int(time.Since(s.started) / rereadEvery) }

func listDefinitions(query url.Values, size int) request {
	query.Set("page", "0")
	query.Set("pageSize", strconv.Itoa(size))
	return request{path: "/workflow-definitions", query: query, permission: readDefinitions}
}

// Definition implements [source.Source].
func (s *Source) Definition(ctx context.Context, ref sdk.DefinitionRef) (*source.Definition, error) {
	return read(ctx, s, source.Definitions, func(st *state) (*source.Definition, error) {
		head, err := s.head(ctx, ref)
		if err != nil {
			return nil, err
		}
		found, err := s.models(ctx, []source.DefinitionHead{head})
		switch {
		case isBrokenRow(err):
			return nil, sdk.Errorf(sdk.SourceUnavailable, "%s", unreadableReason(head, err))
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, source.DefinitionNotFound(ref)
		}
		found[0].Labels, err = s.labelsOf(ctx, st, head.ID, true)
		return found[0], err
	})
}

// head finds a version in the list, which alone tells its provider and takes any id as a query.
func (s *Source) head(ctx context.Context, ref sdk.DefinitionRef) (source.DefinitionHead, error) {
	query := url.Values{"definitionIds": {ref.DefinitionID}, "versionOptions": {"Latest"}}
	switch {
	case ref.VersionID != "":
		query = url.Values{"ids": {ref.VersionID}}
	case ref.Version != 0:
		query.Set("versionOptions", strconv.Itoa(ref.Version))
	case ref.Published:
		query.Set("versionOptions", "Published")
	}
	if !fitsInURL(cmp.Or(ref.VersionID, ref.DefinitionID)) || ref.Version < 0 || ref.Version > math.MaxInt32 {
		return source.DefinitionHead{}, source.DefinitionNotFound(ref)
	}
	query.Set("orderBy", "Version")
	query.Set("orderDirection", "Descending")
	rows, _, err := s.rows(ctx, listDefinitions(query, 10))
	if err != nil {
		return source.DefinitionHead{}, err
	}
	// The database may compare ids without regard to case, but permissions compare them exactly.
	for _, row := range rows {
		if head := s.headOf(row); head.ID == ref.VersionID || ref.VersionID == "" && head.DefinitionID == ref.DefinitionID {
			return head, nil
		}
	}
	return source.DefinitionHead{}, source.DefinitionNotFound(ref)
}

func (s *Source) headOf(row *jsontree.Node) source.DefinitionHead {
	head := source.DefinitionHead{DefinitionSummary: decode.DefinitionSummary(row)}
	if head.IsPublished {
		head.Stamp = fmt.Sprintf("%s %d %d", head.ID, head.CreatedAt.UnixMicro(), s.period())
	}
	return head
}

// DefinitionHeads implements [source.Source].
func (s *Source) DefinitionHeads(ctx context.Context) ([]source.DefinitionHead, error) {
	return s.heads(ctx, "LatestOrPublished") // LatestAndPublished would mean the versions that are both.
}

// Versions implements [source.Archive].
func (s *Source) Versions(ctx context.Context) ([]source.DefinitionHead, error) {
	return s.heads(ctx, "AllVersions")
}

// heads asks for one page that holds all, because Elsa orders rows with equal keys anew for each page, and so can skip some.
func (s *Source) heads(ctx context.Context, versionOptions string) ([]source.DefinitionHead, error) {
	return read(ctx, s, source.Definitions, func(*state) ([]source.DefinitionHead, error) {
		const room = 1000
		for size := int(s.definitionCount.Load()) + room; ; {
			var heads []source.DefinitionHead
			p, err := s.list(ctx, listDefinitions(url.Values{"versionOptions": {versionOptions}}, size), func(row *jsontree.Node) error {
				heads = append(heads, s.headOf(row))
				return nil
			})
			if err != nil {
				return nil, err
			}
			if p.isPartial() && len(heads) == size {
				size = p.TotalCount + room
				continue
			}
			s.definitionCount.Store(int64(len(heads)))
			s.forgetUnlisted(heads)
			slices.SortFunc(heads, func(a, b source.DefinitionHead) int {
				return cmp.Or(cmp.Compare(a.DefinitionID, b.DefinitionID), cmp.Compare(b.Version, a.Version))
			})
			return heads, nil
		}
	})
}

// Definitions implements [source.Source]. A version that Elsa cannot load is left out, and shows in the status.
func (s *Source) Definitions(ctx context.Context, heads []source.DefinitionHead) ([]*source.Definition, error) {
	return read(ctx, s, source.Definitions, func(st *state) ([]*source.Definition, error) {
		batches := batchByURLLength(heads)
		found := make([][]*source.Definition, len(batches))
		group, ctx := errgroup.WithContext(ctx)
		// The other half of the slots stays free for people's reads.
		group.SetLimit(max(cap(s.client.slots)/2, 1))
		for i, batch := range batches {
			group.Go(func() (err error) {
				found[i], err = s.readableModels(ctx, batch)
				for _, d := range found[i] {
					if err == nil {
						d.Labels, err = s.labelsOf(ctx, st, d.ID, false)
					}
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		return slices.Concat(found...), nil
	})
}

func batchByURLLength(heads []source.DefinitionHead) [][]source.DefinitionHead {
	var batches [][]source.DefinitionHead
	room := 0
	for _, head := range heads {
		if !fitsInURL(head.ID) {
			continue
		}
		length := len("&ids=") + len(url.QueryEscape(head.ID))
		if length > room {
			batches, room = append(batches, nil), maxQueryBytes
		}
		batches[len(batches)-1], room = append(batches[len(batches)-1], head), room-length
	}
	return batches
}

// readableModels halves a batch that fails, since one broken workflow fails the whole request.
func (s *Source) readableModels(ctx context.Context, heads []source.DefinitionHead) ([]*source.Definition, error) {
	found, err := s.models(ctx, heads)
	if !isBrokenRow(err) {
		return found, err
	}
	if err := s.probeList(ctx, listDefinitions(url.Values{}, 1)); err != nil {
		return nil, err // The fault is the server's, not a workflow's.
	}
	if len(heads) == 1 {
		s.setUnreadable(heads[0].ID, unreadableReason(heads[0], err))
		return nil, nil
	}
	first, err := s.readableModels(ctx, heads[:len(heads)/2])
	if err != nil {
		return nil, err
	}
	second, err := s.readableModels(ctx, heads[len(heads)/2:])
	return append(first, second...), err
}

// models reads versions in one request, in the order of heads, which must not be empty.
func (s *Source) models(ctx context.Context, heads []source.DefinitionHead) ([]*source.Definition, error) {
	query := url.Values{}
	for _, head := range heads {
		query.Add("ids", head.ID)
	}
	models := make(map[string]*jsontree.Node, len(heads))
	_, err := s.list(ctx, request{path: "/workflow-definitions/many-by-id", query: query, permission: readDefinitions}, func(row *jsontree.Node) error {
		models[row.Get("id").Str()] = row
		return nil
	})
	if err != nil {
		return nil, err
	}
	var found []*source.Definition
	for _, head := range heads {
		if model := models[head.ID]; model != nil {
			d, err := definitionOf(model, head.DefinitionSummary)
			if err != nil {
				return nil, &failure{status: http.StatusUnprocessableEntity}
			}
			s.setUnreadable(head.ID, "")
			found = append(found, d)
		}
	}
	return found, nil
}

// definitionOf joins a model with the fields that only a summary has.
func definitionOf(model *jsontree.Node, listed sdk.DefinitionSummary) (*source.Definition, error) {
	model.Delete("links")
	doc, err := workflow.FromTree(model)
	if err != nil {
		return nil, err
	}
	d := &source.Definition{DefinitionSummary: decode.DefinitionSummary(model), Document: doc}
	d.ProviderName, d.MaterializerName = listed.ProviderName, cmp.Or(listed.MaterializerName, d.MaterializerName)
	return d, nil
}

func unreadableReason(head source.DefinitionHead, err error) string {
	return fmt.Sprintf("Version %d of the workflow %q cannot be loaded. %v", head.Version, head.DefinitionID, err)
}

// setUnreadable records why a version cannot be read, or with "" that it can.
func (s *Source) setUnreadable(versionID, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason == "" {
		delete(s.unreadable, versionID)
	} else {
		s.unreadable[versionID] = reason
	}
}

func (s *Source) forgetUnlisted(heads []source.DefinitionHead) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := maps.Clone(s.unreadable)
	clear(s.unreadable)
	for _, head := range heads {
		if reason := before[head.ID]; reason != "" {
			s.unreadable[head.ID] = reason
		}
	}
}
