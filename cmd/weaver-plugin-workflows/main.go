// Command weaver-plugin-workflows serves the workflows tools to a Weaver host.
package main

import (
	"github.com/weaver/weaver/plugins/workflows"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(workflows.Plugin()) }
