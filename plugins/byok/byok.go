// Package byok is the provider for a model that you reach with your own key:
// any OpenAI-compatible server (Ollama among them), Azure OpenAI or Anthropic.
package byok

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
)

// Plugin returns the provider. It removes model credentials from the process's environment,
// because the client libraries would send them to whatever address is configured.
func Plugin() *sdk.Plugin {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OPENAI_") || strings.HasPrefix(name, "ANTHROPIC_") {
			_ = os.Unsetenv(name) // Fails only for a malformed name.
		}
	}
	return &sdk.Plugin{
		Name:         "byok",
		DisplayName:  "Your own key",
		Description:  "Chat through an OpenAI-compatible, Azure OpenAI, Anthropic or Ollama endpoint.",
		Provider:     &provider{client: newHTTPClient()},
		Settings:     sdk.MustSchema[settings](),
		NeedsNetwork: true,
	}
}

type provider struct{ client *http.Client }

var (
	errRedirect = sdk.Errorf(sdk.ProviderUnavailable, "The model's server answered with a redirect. Have the operator set model.settings.baseUrl to its final address.")
	errNoStream = sdk.Errorf(sdk.ProviderUnavailable, "The model's server sent no complete answer. Try again, or have the operator check api and baseUrl in model.settings.")
)

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &http.Client{
		Transport: transport,
		// A redirect would carry the key's header to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect },
	}
}

func (p *provider) Check(ctx context.Context, model sdk.Model) error {
	_, _, err := p.open(ctx, model)
	return err
}

// Run keeps no state: the history holds all that these models need.
func (p *provider) Run(ctx context.Context, turn *sdk.Turn, relay sdk.Relay) (jsontext.Value, error) {
	model, call, err := p.open(ctx, turn.Model)
	if err != nil {
		return nil, err
	}
	if call.Tools, err = toolsOf(turn.Tools); err != nil {
		return nil, err
	}
	call.Prompt = promptOf(turn)
	return nil, loop(ctx, model, call, relay)
}
