package sdk

import "embed"

// Source is the SDK's own code, which `weaver plugin new` copies into a project so that it
// builds without fetching Weaver. A program that does not use it does not contain it.
//
//go:embed *.go jsontree/*.go sdktest/*.go workflow/*.go workflow/validate/*.go
var Source embed.FS
