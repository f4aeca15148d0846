package view

import (
	"crypto/sha256"
	"sync"
	"weak"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weaver/weaver/sdk/workflow"
)

// The bounds of a maskCache: in versions, and in bytes of their JSON.
const (
	cachedVersions = 256
	cachedBytes    = 4 << 20
)

// maskCache keeps masked content by version id. It keeps no document with a secret alive.
type maskCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, maskEntry]
	bytes   int
}

type maskEntry struct {
	*content
	raw    weak.Pointer[workflow.Document]
	digest [sha256.Size]byte
	size   int
}

func newMaskEntry(raw *workflow.Document, c *content, digest [sha256.Size]byte, size int) maskEntry {
	return maskEntry{content: c, raw: weak.Make(raw), digest: digest, size: size}
}

// isOf spares the hashing where a source hands out the same document again.
func (e maskEntry) isOf(raw *workflow.Document) bool { return e.raw.Value() == raw }

func newMaskCache() *maskCache {
	c := &maskCache{}
	c.entries, _ = simplelru.NewLRU(cachedVersions, func(_ string, e maskEntry) { c.bytes -= e.size }) // Fails only for a size below 1.
	return c
}

func (c *maskCache) get(versionID string) (maskEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(versionID)
}

func (c *maskCache) put(versionID string, entry maskEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(versionID)
	c.entries.Add(versionID, entry)
	c.bytes += entry.size
	for c.bytes > cachedBytes && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}
