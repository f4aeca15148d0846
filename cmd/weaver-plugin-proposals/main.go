// Command weaver-plugin-proposals serves the proposals tools to a Weaver host.
package main

import (
	"github.com/weaver/weaver/plugins/proposals"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(proposals.Plugin()) }
