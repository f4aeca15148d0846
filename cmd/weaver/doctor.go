package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/doctor"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check a configuration, its plugins, Elsa, model and database, and say how to fix each fault",
		Long:  "Check a configuration against all that it names. It changes nothing, can run beside the host, and asks each model for one word.",
		Args:  cobra.NoArgs,
	}
	path := command.Flags().StringP("config", "c", "weaver.yaml", "the configuration file")
	verbose := command.Flags().BoolP("verbose", "v", false, "also print what plugins and sources log, to standard error")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		log := io.Discard
		if *verbose {
			log = cmd.ErrOrStderr()
		}
		return doctor.Run(cmd.Context(), *path, cmd.OutOrStdout(), log)
	}
	return command
}
