package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/configs"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a commented configuration and the sample workspace into a new folder",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, _, err := configs.Init(args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, which holds a new token. Edit it, then run:\n\n  weaver doctor --config %[1]s\n  weaver serve --config %[1]s\n", path)
			}
			return err
		},
	}
}
