package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
)

// versionLine follows the program's name in weaver version and in weaver --version.
func versionLine() string {
	return fmt.Sprintf("%s (%s %s/%s, plugin protocol %d)", sdk.BuildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, pluginv1.ProtocolVersion)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "weaver version", versionLine()) },
	}
}
