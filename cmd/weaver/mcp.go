package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/mcpserver"
)

func mcpCommand() *cobra.Command {
	var bridge mcpserver.Bridge
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Offer a running host's tools to an MCP client over standard input and output",
		Args:  cobra.NoArgs,
	}
	connect := remoteFlags(command)
	command.Flags().StringVar(&bridge.Agent, "agent", "", "the agent to act as")
	command.Flags().BoolVar(&bridge.FlatNames, "flat-names", false, "list activities_search for activities.search, for clients that refuse dots")
	command.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if bridge.Host, err = connect(); err != nil {
			return err
		}
		bridge.Log = cmd.ErrOrStderr()
		return bridge.Run(cmd.Context(), &mcp.StdioTransport{})
	}
	return command
}
