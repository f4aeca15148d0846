package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/lint"
	"github.com/weaver/weaver/sdk/jsontree"
)

func validateCommand() *cobra.Command {
	var options lint.Options
	var asJSON bool
	var configPath string
	command := &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check workflow files for what Elsa would reject, drop or trip over",
		Long: "Check Elsa 3 workflow files, and the JSON files in and below folders. It needs no server.\n" +
			"The exit status is 1 if a file has an error.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cmd.Flags().Changed("config") {
				validation, err := config.LoadValidation(configPath)
				if err != nil {
					return err
				}
				options.RequiredInputs = validation.RequiredInputs
			}
			report, err := lint.Run(paths, options)
			if err != nil {
				return err
			}
			output := []byte(report.Text())
			if asJSON {
				tree, err := jsontree.From(report)
				if err != nil {
					return err
				}
				output = tree.Indented()
			}
			if _, err := cmd.OutOrStdout().Write(output); err != nil || report.Valid {
				return err
			}
			return errors.New("validation failed")
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Activities, "activities", "",
		"`FILE` with Elsa's reply to GET /descriptors/activities (default: the nearest activities.json in or above each file's folder)")
	flags.StringVarP(&configPath, "config", "c", "", "a configuration `FILE`, of which only the validation section is read")
	flags.BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	flags.BoolVar(&asJSON, "json", false, "print the report as JSON")
	return command
}
