// Package view is one tenant's data with its secrets hidden: the only door from a source
// to the index and to plugins.
//
// What a View returns may be shared, so callers do not modify the trees and slices in it.
package view

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk/workflow"
)

// View is safe for concurrent use.
type View struct {
	// RequiredInputs are marked in the catalog. Set them before the first use.
	RequiredInputs map[string][]string

	src      source.Source
	local    bool
	redactor *redact.Redactor
	key      []byte

	catalog   atomic.Pointer[Catalog] // the last one that the source gave
	catalogMu sync.Mutex              // lets one caller at a time prepare a new catalog

	masked   *maskCache
	facts    *lru.Cache[string, *facts]       // by version id
	journals *lru.Cache[string, journalFacts] // by instance id
}

// New returns the view of a tenant's source. The key keeps revisions from being a way to test guesses at a secret.
func New(tenant string, src source.Source, r *redact.Redactor, key []byte) *View {
	known, _ := lru.New[string, *facts](cachedFacts) // Fails only for a size below 1.
	journals, _ := lru.New[string, journalFacts](cachedJournals)
	return &View{src: src, local: src.Status().Local, redactor: r, key: sign(key, []byte(tenant)), masked: newMaskCache(), facts: known, journals: journals}
}

// Revision identifies the content of a raw definition, secrets included.
func (v *View) Revision(raw *workflow.Document) string { return v.Digest(raw.Content()) }

// Digest is a short hash that is particular to the tenant and says nothing about data to one who lacks the key.
func (v *View) Digest(data []byte) string { return hex.EncodeToString(sign(v.key, data)[:12]) }

func sign(key, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}
