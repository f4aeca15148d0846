package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/backup"
	"github.com/weaver/weaver/host/config"
)

const verifyHelp = `Check that no audit record was edited, moved or removed, and fail if one was.
It reads the database and the data folder, changes neither, and may run beside the host.`

const backupHelp = `Copy a SQLite store, with its secret key and audit checkpoint, into a new folder. The host may be running.
To restore, stop the host and put the folder in the place of its dataDir.`

func auditCommand() *cobra.Command {
	command := &cobra.Command{Use: "audit", Short: "Check the audit", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	verify := &cobra.Command{Use: "verify", Short: "Find edited, moved or removed audit records", Long: verifyHelp, Args: cobra.NoArgs}
	command.AddCommand(withConfig(verify, func(cfg *config.Config, _ []string) error {
		report, err := backup.Verify(verify.Context(), cfg)
		if err != nil {
			return err
		}
		return showAudit(verify.OutOrStdout(), report)
	}))
	return command
}

func backupCommand() *cobra.Command {
	command := &cobra.Command{Use: "backup DIR", Short: "Copy a SQLite store, even while it is in use", Long: backupHelp, Args: cobra.ExactArgs(1)}
	return withConfig(command, func(cfg *config.Config, args []string) error {
		report, err := backup.Write(command.Context(), cfg, args[0])
		if err != nil {
			return err
		}
		advice := "It holds the secret key, so keep it private."
		if cfg.SecretKey != "" {
			advice = "It does not hold the configuration's secretKey, which a restore needs."
		}
		fmt.Fprintf(command.OutOrStdout(), "The backup is in %s. %s\n", args[0], advice)
		return showAudit(command.OutOrStdout(), report)
	})
}

// withConfig makes a command run on the configuration that --config names.
func withConfig(command *cobra.Command, run func(cfg *config.Config, args []string) error) *cobra.Command {
	path := command.Flags().StringP("config", "c", "weaver.yaml", "the host's configuration file")
	command.RunE = func(_ *cobra.Command, args []string) error {
		cfg, err := config.Load(*path)
		if err != nil {
			return err
		}
		return run(cfg, args)
	}
	return command
}

func showAudit(out io.Writer, report *audit.Report) error {
	for _, fault := range report.Faults {
		fmt.Fprintln(out, fault)
	}
	fmt.Fprintf(out, "Records: %d. Hosts: %d. Newer than the checkpoint: %d. Faults: %d.\n", report.Records, report.Hosts, report.Unanchored, report.FaultCount)
	if report.FaultCount > 0 {
		return errors.New("the audit is not intact")
	}
	fmt.Fprintln(out, "The audit is intact.")
	return nil
}
