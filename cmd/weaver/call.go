package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func callCommand() *cobra.Command {
	var request struct {
		Arguments   *jsontree.Node   `json:"arguments,omitzero"`
		Agent       string           `json:"agent,omitzero"`
		Attachments []sdk.Attachment `json:"attachments,omitempty"`
	}
	command := &cobra.Command{
		Use:   "call TOOL [ARGUMENTS]",
		Short: "Run one tool on a running host",
		Long:  "Run one tool and print its result. ARGUMENTS is a JSON object, @FILE, or - for standard input.",
		Example: `  weaver call activities.search '{"query": "http"}'
  weaver call incidents.trends --attach TimeRange=24h`,
		Args: cobra.RangeArgs(1, 2),
	}
	connect := remoteFlags(command)
	command.ValidArgsFunction = completeFrom(connect, callableTools)
	command.Flags().StringVar(&request.Agent, "agent", "", "the agent to act as")
	attachments := attachFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		host, err := connect()
		if err != nil {
			return err
		}
		if len(args) > 1 {
			if request.Arguments, err = readObject(cmd, "the arguments", args[1]); err != nil {
				return err
			}
		}
		request.Attachments = attachments()
		var result *jsontree.Node
		if err := host.Do(cmd.Context(), http.MethodPost, "/ai/tools/"+url.PathEscape(args[0])+"/invoke", request, &result); err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(result.Indented())
		return err
	}
	return command
}

// readObject reads a JSON object that is given as text, as @FILE, or as - for standard input.
func readObject(cmd *cobra.Command, what, given string) (object *jsontree.Node, err error) {
	data := []byte(given)
	if path, isFile := strings.CutPrefix(given, "@"); isFile {
		data, err = os.ReadFile(path)
	} else if given == "-" {
		data, err = io.ReadAll(cmd.InOrStdin())
	}
	if err == nil {
		object, err = jsontree.ParseFile(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as JSON: %w", what, err)
	}
	if !object.Is(jsontree.Object) {
		return nil, fmt.Errorf("%s must be a JSON object", what)
	}
	return object, nil
}
