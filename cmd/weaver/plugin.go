package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/conformance"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/scaffold"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/terminal"
	"github.com/weaver/weaver/sdk/jsontree"
)

func pluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plugin", Short: "Manage, write and check plugins", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(pluginListCommand(), pluginSwitchCommand("enable", true), pluginSwitchCommand("disable", false), pluginNewCommand(), pluginCheckCommand())
	return command
}

func pluginListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List a running host's plugins", Args: cobra.NoArgs}
	connect := remoteFlags(command)
	asJSON := command.Flags().Bool("json", false, "print all that the host says, as JSON")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		host, err := connect()
		if err != nil {
			return err
		}
		var reply *jsontree.Node
		if err := host.Do(cmd.Context(), http.MethodGet, "/ai/admin/plugins?limit=1000", nil, &reply); err != nil {
			return err
		}
		if *asJSON {
			_, err := cmd.OutOrStdout().Write(reply.Indented())
			return err
		}
		var list store.List[enablement.PluginStatus]
		if err := reply.Decode(&list); err != nil {
			return err
		}
		return printPlugins(cmd.OutOrStdout(), list.Items...)
	}
	return command
}

func pluginSwitchCommand(verb string, enabled bool) *cobra.Command {
	command := &cobra.Command{
		Use:   verb + " PLUGIN|TOOL",
		Short: strings.ToUpper(verb[:1]) + verb[1:] + " a plugin or a single tool for your tenant",
		Args:  cobra.ExactArgs(1),
	}
	connect := remoteFlags(command)
	command.ValidArgsFunction = completeFrom(connect, pluginsAndTools)
	settings := command.Flags().String("settings", "", "the plugin's settings: a JSON object, @FILE, or - for standard input")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		host, err := connect()
		if err != nil {
			return err
		}
		change := enablement.Change{Enabled: &enabled}
		if *settings != "" {
			if change.Settings, err = readObject(cmd, "the settings", *settings); err != nil {
				return err
			}
		}
		route := "/ai/admin/plugins/"
		if strings.Contains(args[0], ".") {
			route = "/ai/admin/tools/"
		}
		// The reply for a single tool lists no tools.
		var plugin struct{ Tools []enablement.ToolStatus }
		if err := host.Do(cmd.Context(), http.MethodPut, route+url.PathEscape(args[0]), change, &plugin); err != nil {
			return err
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "%s is %sd.\n", args[0], verb)
		for _, tool := range plugin.Tools {
			if permissions := strings.Join(slices.Concat(tool.Permissions, tool.OptionalPermissions), ", "); tool.Enabled {
				fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", tool.Name, tool.Mutability, tool.DangerLevel, terminal.Printable(permissions))
			}
		}
		return table.Flush()
	}
	return command
}

func printPlugins(out io.Writer, plugins ...enablement.PluginStatus) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tKIND\tVERSION\tSTATE\tENABLED\tTOOLS\tRESTARTS\tSANDBOX")
	var notes []string
	for _, p := range plugins {
		on := 0
		if p.Reason != "" {
			notes = append(notes, p.Reason)
		}
		for _, tool := range p.Tools {
			if tool.Enabled {
				on++
			} else if p.Enabled {
				notes = append(notes, tool.Reason)
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%t\t%d/%d\t%d\t%s\n", p.Name, p.Kind, cmp.Or(terminal.Printable(p.Version), "-"), p.State, p.Enabled, on, len(p.Tools), p.Restarts, p.Sandbox)
	}
	if len(notes) > 0 {
		fmt.Fprintf(table, "\n%s\n", terminal.Printable(strings.Join(notes, "\n")))
	}
	return table.Flush()
}

const nextSteps = `Wrote %[1]s.

  cd %[1]s
  go test ./...
  go build
  weaver plugin check weaver-plugin-%[2]s
`

func pluginNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME [FOLDER]",
		Short: "Write a new plugin project, by default in ./NAME",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[len(args)-1]
			name := filepath.Base(args[0])
			if err := scaffold.Write(dir, name); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), nextSteps, dir, name)
			return nil
		},
	}
}

func pluginCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check BINARY",
		Short: "Check that a plugin binary behaves as a host expects",
		Long:  "Start a plugin in the sandbox, without network, and call each of its tools with made-up arguments and no data.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, err := conformance.Check(cmd.Context(), args[0])
			for _, finding := range findings {
				fmt.Fprintln(cmd.OutOrStdout(), finding)
				if finding.Fault != nil && err == nil {
					err = errors.New("the plugin does not conform")
				}
			}
			return err
		},
	}
}
