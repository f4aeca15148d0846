package sdk

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weaver/weaver/sdk/workflow"
)

const cachedCatalogs = 64

// CatalogCache keeps something derived from a catalog, such as a search index, per catalog revision.
type CatalogCache[T any] struct {
	build   func(*workflow.Catalog) T
	entries *lru.Cache[string, *cacheEntry[T]]
}

type cacheEntry[T any] struct {
	sync.Mutex
	value T
	built bool
}

// NewCatalogCache returns a cache that calls build once per revision.
func NewCatalogCache[T any](build func(*workflow.Catalog) T) *CatalogCache[T] {
	entries, _ := lru.New[string, *cacheEntry[T]](cachedCatalogs) // Fails only for a size below 1.
	return &CatalogCache[T]{build: build, entries: entries}
}

// Get returns the value for the call's catalog.
func (c *CatalogCache[T]) Get(ctx context.Context, call *Call) (T, error) {
	return c.get(ctx, call.CatalogRevision, call.Catalog)
}

func (c *CatalogCache[T]) get(ctx context.Context, revision string, load func(context.Context) (*workflow.Catalog, error)) (T, error) {
	entry := c.entry(revision)
	entry.Lock()
	defer entry.Unlock()
	if !entry.built {
		catalog, err := load(ctx)
		if err != nil {
			return entry.value, err
		}
		entry.value, entry.built = c.build(catalog), true
	}
	return entry.value, nil
}

// entry returns the shared entry of a revision, or a private one for a call that has none.
func (c *CatalogCache[T]) entry(revision string) *cacheEntry[T] {
	if entry, ok := c.entries.Get(revision); ok {
		return entry
	}
	entry := new(cacheEntry[T])
	if revision != "" {
		if earlier, ok, _ := c.entries.PeekOrAdd(revision, entry); ok {
			return earlier
		}
	}
	return entry
}
