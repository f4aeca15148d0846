// Command weaver-plugin-byok connects Weaver to a model with your own key.
package main

import (
	"github.com/weaver/weaver/plugins/byok"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(byok.Plugin()) }
