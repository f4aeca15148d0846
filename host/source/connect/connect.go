// Package connect opens the source that a configuration describes.
package connect

import (
	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/folder"
)

// Open returns a tenant's source. A folder has been read when it returns; a server has not yet been asked.
func Open(tenant string, cfg config.Source, log hclog.Logger) source.Archive {
	if cfg.Folder != "" {
		return folder.Open(cfg.Folder, log)
	}
	return elsa.New(tenant, cfg.Elsa, log)
}
