// Command weaver is an AI copilot for Elsa Workflows 3.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/registry"
)

func main() {
	registry.ShipProviders("byok", "copilot")
	root := &cobra.Command{
		Use:           "weaver",
		Short:         "An AI copilot for Elsa Workflows 3",
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		serveCommand(),
		initCommand(),
		doctorCommand(),
		pluginCommand(),
		callCommand(),
		mcpCommand(),
		chatCommand(),
		validateCommand(),
		pullCommand(),
		auditCommand(),
		backupCommand(),
		versionCommand(),
	)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "weaver:", err)
		os.Exit(1)
	}
}
