package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/configs"
	"github.com/weaver/weaver/host/app"
	"github.com/weaver/weaver/host/config"
)

const welcome = `
Weaver is serving a copy of its sample workspace, which it deletes when it stops.

  Console  %[1]s/#token=%[2]s

  export WEAVER_URL=%[1]s WEAVER_TOKEN=%[2]s
  curl -H "Authorization: Bearer $WEAVER_TOKEN" $WEAVER_URL/ai/capabilities
  curl -H "Authorization: Bearer $WEAVER_TOKEN" $WEAVER_URL/ai/tools/instances.diagnose/invoke \
    -d '{"arguments": {"instanceId": "order-1056"}}'

To keep your changes, connect a model or use your own Elsa server: weaver init DIR

`

// gcPercent is twice Go's default. The host keeps little and makes much garbage, so a
// few more megabytes halve the quarter of its time that went to collecting.
const gcPercent = 200

func serveCommand() *cobra.Command {
	var path, listen string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the host",
		Long:  "Run the host. Without --config it serves a copy of the sample workspace. SIGHUP reloads the configuration.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("config") {
				return serve(cmd, path, listen, func(*app.App) {})
			}
			return serveSample(cmd, listen)
		},
	}
	command.Flags().StringVarP(&path, "config", "c", "", "the configuration file")
	command.Flags().StringVar(&listen, "listen", "", "host:port, in place of the configured address")
	return command
}

func serveSample(cmd *cobra.Command, listen string) error {
	dir, err := os.MkdirTemp("", "weaver-sample-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, token, err := configs.Init(dir)
	if err != nil {
		return err
	}
	greet := func(host *app.App) { fmt.Fprintf(cmd.OutOrStdout(), welcome, host.URL(), token) }
	if err = serve(cmd, path, listen, greet); listen == "" && errors.Is(err, syscall.EADDRINUSE) {
		return serve(cmd, path, "127.0.0.1:0", greet)
	}
	return err
}

func serve(cmd *cobra.Command, path, listen string, started func(*app.App)) error {
	load := func() (*config.Config, error) {
		cfg, err := config.Load(path)
		if err == nil {
			cfg.Listen = cmp.Or(listen, cfg.Listen)
		}
		return cfg, err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	cfg, err := load()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	host, err := app.Open(ctx, cfg, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	started(host)
	served := make(chan error, 1)
	go func() { served <- host.Serve(ctx) }()
	for {
		select {
		case err := <-served:
			return errors.Join(err, host.Close())
		case <-hangups:
			reload(ctx, host, load)
		}
	}
}

func reload(ctx context.Context, host *app.App, load func() (*config.Config, error)) {
	cfg, err := load()
	if err == nil {
		err = host.Reload(ctx, cfg)
	}
	if err != nil {
		host.Log.Error("the configuration was not reloaded, and the old one stays in force", "error", err)
	}
}
