package pluginv1

import "embed"

// Source is this package's own code, which `weaver plugin new` copies into a project.
//
//go:embed *.go *.proto
var Source embed.FS
