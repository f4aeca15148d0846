package main

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/pull"
)

const pullHelp = `Snapshot an Elsa server into a folder that can serve as a source: its activities, every version
of its workflows, and its instances. Secrets are hidden unless --raw is given.

The server is a tenant's source in --config, or the URL in --elsa with the credential in ELSA_API_KEY,
or in ELSA_USERNAME and ELSA_PASSWORD. Pulling again replaces only the files that a pull wrote and nobody has edited.`

func pullCommand() *cobra.Command {
	var path, elsaURL string
	var history time.Duration
	var opts pull.Options
	command := &cobra.Command{
		Use:     "pull DIR",
		Short:   "Snapshot an Elsa server into a folder source",
		Long:    pullHelp,
		Example: "  weaver pull ./snapshot --config weaver.yaml --tenant acme\n  ELSA_API_KEY=... weaver pull ./snapshot --elsa https://host/elsa/api --history 24h",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("history") {
				if history <= 0 {
					return errors.New("--history must be above zero, as in 24h")
				}
				opts.Since = time.Now().Add(-history)
			}
			cfg, err := pullConfig(path, elsaURL, opts.Tenant)
			if err != nil {
				return err
			}
			opts.Dir = args[0]
			return pull.Run(cmd.Context(), cfg, opts, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringVarP(&path, "config", "c", "", "the configuration file")
	flags.StringVar(&elsaURL, "elsa", "", "the URL of Elsa's API, in place of a configuration")
	flags.StringVar(&opts.Tenant, "tenant", "", "the tenant (default: the only one configured, or with --elsa Elsa's default tenant)")
	flags.DurationVar(&history, "history", 0, "only instances updated this recently (default: the source's history, or all)")
	flags.BoolVar(&opts.SkipInstances, "no-instances", false, "only activities and workflows")
	flags.BoolVar(&opts.Raw, "raw", false, "keep secrets")
	flags.BoolVar(&opts.Force, "force", false, "replace files that were edited or that no pull wrote")
	command.MarkFlagsOneRequired("config", "elsa")
	command.MarkFlagsMutuallyExclusive("config", "elsa")
	command.MarkFlagsMutuallyExclusive("history", "no-instances")
	return command
}

func pullConfig(path, elsaURL, tenant string) (*config.Config, error) {
	if elsaURL == "" {
		return config.Load(path)
	}
	server := config.ElsaSource{URL: elsaURL, APIKey: os.Getenv("ELSA_API_KEY"), Username: os.Getenv("ELSA_USERNAME"), Password: os.Getenv("ELSA_PASSWORD")}
	if (server.APIKey == "") == (server.Username == "") {
		return nil, errors.New("with --elsa, set either ELSA_API_KEY, or ELSA_USERNAME and ELSA_PASSWORD")
	}
	tenants := map[string]config.Tenant{cmp.Or(tenant, config.DefaultTenant): {Source: config.Source{Elsa: server}}}
	return &config.Config{Tenants: tenants}, nil
}
