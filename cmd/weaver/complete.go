package main

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/client"
)

// completionTimeout keeps a host that does not answer from freezing the shell.
const completionTimeout = 3 * time.Second

// shellSafe keeps what a host answers from being anything but a word to the shell.
var shellSafe = regexp.MustCompile(`^\w[\w.-]*$`)

// completeFrom completes a command's first argument with names from a running host. Without one it offers nothing.
func completeFrom(connect func() (*client.Client, error), list func(context.Context, *client.Client) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		host, err := connect()
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		unfit := func(name string) bool { return !strings.HasPrefix(name, typed) || !shellSafe.MatchString(name) }
		return slices.DeleteFunc(list(ctx, host), unfit), cobra.ShellCompDirectiveNoFileComp
	}
}

type named struct {
	Name string `json:"name"`
	// Tools are a plugin's.
	Tools []named `json:"tools"`
}

func namesOf(list []named) (names []string) {
	for _, item := range list {
		names = append(append(names, item.Name), namesOf(item.Tools)...)
	}
	return names
}

func callableTools(ctx context.Context, host *client.Client) []string {
	var tools []named
	_ = host.Do(ctx, http.MethodGet, "/ai/tools", nil, &tools) // A prompt is no place for an error.
	return namesOf(tools)
}

func pluginsAndTools(ctx context.Context, host *client.Client) []string {
	var plugins struct {
		Items []named `json:"items"`
	}
	_ = host.Do(ctx, http.MethodGet, "/ai/admin/plugins?limit=1000", nil, &plugins) // A prompt is no place for an error.
	return namesOf(plugins.Items)
}
