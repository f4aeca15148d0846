package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/terminal"
)

func chatCommand() *cobra.Command {
	var session terminal.Session
	command := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Chat with a running host",
		Long: "Ask one message, or without it each line that you type. Answers go to standard output and\n" +
			"tool progress to standard error. Ctrl-C cancels the answer and leaves; Ctrl-D leaves.",
		Example: `  weaver chat "Which activity can receive an HTTP request?"
  weaver chat --agent instance-diagnostics --attach WorkflowInstance=order-1056`,
	}
	connect, attachments := remoteFlags(command), attachFlag(command)
	command.Flags().StringVar(&session.Request.Agent, "agent", "", "the agent to talk to")
	command.Flags().StringVar(&session.Request.ConversationID, "conversation", "", "the id of a conversation to go on with")
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if session.Host, err = connect(); err != nil {
			return err
		}
		session.Out, session.Status, session.Request.Attachments = cmd.OutOrStdout(), cmd.ErrOrStderr(), attachments()
		if len(args) > 0 {
			return session.Ask(cmd.Context(), strings.Join(args, " "))
		}
		prompt := ""
		if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			prompt = "\n> "
		}
		return session.Converse(cmd.Context(), cmd.InOrStdin(), prompt)
	}
	return command
}
