// Command weaver-plugin-copilot connects Weaver to GitHub Copilot.
package main

import (
	"github.com/weaver/weaver/plugins/copilot"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(copilot.Plugin()) }
