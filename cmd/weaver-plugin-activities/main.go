// Command weaver-plugin-activities serves the activities tools to a Weaver host.
package main

import (
	"github.com/weaver/weaver/plugins/activities"
	"github.com/weaver/weaver/sdk"
)

func main() { sdk.Serve(activities.Plugin()) }
