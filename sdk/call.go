package sdk

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Request is what the host asks of a plugin: a tool with its arguments, or an attachment.
type Request struct {
	ID         string
	Tool       string
	Arguments  jsontext.Value
	Attachment *Attachment
	// Actor names the person asking.
	Actor string
	// Settings are the tenant's settings for this plugin.
	Settings jsontext.Value
	// CatalogRevision is opaque and differs between tenants. It is empty if the call may not read the catalog.
	CatalogRevision string
	Limits          Limits
}

// Limits bound a result. The host cuts one that exceeds them, so a tool that
// knows what matters most should fit its items itself.
type Limits struct {
	MaxItems int
	// MaxBytes covers the whole encoded result; leave about 1 KB for what surrounds the items.
	MaxBytes int
}

// Call is a request together with the host services that are bound to it.
type Call struct {
	Host
	Request
}

// DecodeSettings reads the tenant's settings into v, which keeps its values where none is set.
func (c *Call) DecodeSettings(v any) error {
	if len(c.Settings) == 0 {
		return nil
	}
	return jsontree.Decode(c.Settings, v)
}

var catalogs = NewCatalogCache(func(catalog *workflow.Catalog) *workflow.Catalog { return catalog })

// Catalog returns the installed activities, asking the host only when they have changed.
// The catalog is shared between calls and must not be modified.
func (c *Call) Catalog(ctx context.Context) (*workflow.Catalog, error) {
	return catalogs.get(ctx, c.CatalogRevision, c.Host.Catalog)
}
