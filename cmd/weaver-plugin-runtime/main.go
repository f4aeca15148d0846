// Command weaver-plugin-runtime serves the tools that explain workflow runs and their faults.
package main

import (
	"github.com/weaver/weaver/plugins/runtime"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(runtime.Plugin()) }
