package copilot

import (
	"cmp"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"

	cli "github.com/github/copilot-sdk/go"

	"github.com/weaver/weaver/sdk"
)

type settings struct {
	RuntimePath  string `json:"runtimePath,omitzero" jsonschema:"The Copilot CLI. Default: copilot on the PATH."`
	RuntimeURL   string `json:"runtimeUrl,omitzero" jsonschema:"host:port of a Copilot CLI that already runs as a server."`
	RuntimeToken string `json:"runtimeToken,omitzero" secret:"true" jsonschema:"That server's connection token."`

	GitHubToken string `json:"githubToken,omitzero" secret:"true" jsonschema:"The token of an account that has Copilot."`
	API         string `json:"api,omitzero" enum:"openai-compatible,openai,azure,anthropic" jsonschema:"With your own key: the protocol. Default: openai-compatible."`
	BaseURL     string `json:"baseUrl,omitzero" jsonschema:"With your own key: the address of the API."`
	APIKey      string `json:"apiKey,omitzero" secret:"true" jsonschema:"Your own key."`

	ReasoningEffort string `json:"reasoningEffort,omitzero" jsonschema:"For a reasoning model, such as low, medium or high."`

	// endpoint is nil when GitHub serves the model.
	endpoint *cli.ProviderConfig
}

func misconfigured(format string, args ...any) error {
	return sdk.Errorf(sdk.ProviderUnavailable, format, args...)
}

func readSettings(model sdk.Model) (*settings, error) {
	s := new(settings)
	if err := model.DecodeSettings(s); err != nil {
		return nil, err
	}
	s.GitHubToken = strings.TrimSpace(s.GitHubToken)
	ownKey := s.API != "" || s.BaseURL != "" || s.APIKey != ""
	switch {
	case s.RuntimePath != "" && s.RuntimeURL != "":
		return nil, misconfigured("Set only one of model.settings.runtimePath and runtimeUrl.")
	case ownKey && s.GitHubToken != "":
		return nil, misconfigured("Set either model.settings.githubToken, or api, baseUrl and apiKey for your own key; not both.")
	case !ownKey && s.GitHubToken == "" && s.RuntimeURL == "":
		return nil, misconfigured("Set model.settings.githubToken, or baseUrl and apiKey to bring your own key.")
	case !ownKey:
		return s, nil
	case model.Name == "":
		return nil, misconfigured("Set model.name to the model to use.")
	}
	endings := []string{"/chat/completions"}
	if s.API == "anthropic" {
		endings = []string{"/messages", "/v1"}
	}
	address, err := sdk.BaseURL(s.BaseURL, endings...)
	s.endpoint = &cli.ProviderConfig{Type: "openai", BaseURL: address, APIKey: strings.TrimSpace(s.APIKey)}
	if s.API == "azure" || s.API == "anthropic" {
		s.endpoint.Type = s.API
	}
	return s, err
}

// launch is all that tells one CLI process from another. Keys and tokens for models go with each session.
type launch struct {
	path       string
	url, token string
	offline    bool
}

func (s *settings) launch() (launch, error) {
	if s.RuntimeURL != "" {
		address := strings.TrimSuffix(strings.TrimPrefix(s.RuntimeURL, "http://"), "/")
		// The SDK panics on an address that it cannot read.
		host, port, _ := net.SplitHostPort(address)
		if number, _ := strconv.ParseUint(port, 10, 16); number == 0 || host == "" || strings.Contains(host, "/") {
			return launch{}, misconfigured("model.settings.runtimeUrl must be host:port.")
		}
		return launch{url: address, token: s.RuntimeToken}, nil
	}
	path, err := exec.LookPath(cmp.Or(s.RuntimePath, "copilot"))
	if err != nil {
		return launch{}, fmt.Errorf("%w (%w)", misconfigured(
			"The Copilot CLI was not found. Install it (npm install -g @github/copilot), and put it on the PATH or name it in model.settings.runtimePath."), err)
	}
	return launch{path: path, offline: s.endpoint != nil}, nil
}
