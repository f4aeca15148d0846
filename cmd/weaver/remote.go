package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weaver/weaver/host/client"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk"
)

// remoteFlags adds the flags that name a running host, and returns the function that connects to it.
func remoteFlags(command *cobra.Command) (connect func() (*client.Client, error)) {
	local := "http://" + config.Default().Listen
	url := command.Flags().String("url", "", "the host's URL (default $WEAVER_URL, or "+local+")")
	token := command.Flags().String("token", "", "your token (default $WEAVER_TOKEN, which other users cannot see)")
	tenant := command.Flags().String("tenant", "", "the tenant to act on, for an operator")
	return func() (*client.Client, error) {
		host, err := client.New(cmp.Or(*url, os.Getenv("WEAVER_URL"), local), cmp.Or(*token, os.Getenv("WEAVER_TOKEN")))
		if err == nil {
			host.Tenant = *tenant
		}
		return host, err
	}
}

// attachFlag adds --attach to a command, and returns a way to read it.
func attachFlag(command *cobra.Command) func() []sdk.Attachment {
	given := command.Flags().StringArray("attach", nil, "an attachment, as KIND=REFERENCE; may be repeated")
	return func() (attachments []sdk.Attachment) {
		for _, attachment := range *given {
			kind, reference, _ := strings.Cut(attachment, "=")
			attachments = append(attachments, sdk.Attachment{Kind: kind, ReferenceID: reference})
		}
		return attachments
	}
}
