package byok

import (
	"cmp"
	"context"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/azure"
	"charm.land/fantasy/providers/openai"
	"charm.land/fantasy/providers/openaicompat"

	"github.com/weaver/weaver/sdk"
)

type settings struct {
	API             string `json:"api,omitzero" enum:"openai-compatible,openai,azure,anthropic,ollama" jsonschema:"The protocol. Default: openai-compatible."`
	BaseURL         string `json:"baseUrl,omitzero" jsonschema:"The address of the API. openai, anthropic and ollama have a default."`
	APIKey          string `json:"apiKey,omitzero" secret:"true" jsonschema:"The key. A local server may need none."`
	ReasoningEffort string `json:"reasoningEffort,omitzero" jsonschema:"For a reasoning model, such as low, medium or high."`
	MaxOutputTokens int64  `json:"maxOutputTokens,omitzero" jsonschema:"The most that one model call may write."`
}

const (
	// noKey stands in where a server needs no key: without one, the client libraries look for credentials of their own.
	noKey = "unused"
	// anthropicOutputTokens leaves room for a whole workflow draft. That API demands a limit.
	anthropicOutputTokens = 8192
)

var defaultURLs = map[string]string{
	"openai":    "https://api.openai.com/v1",
	"anthropic": "https://api.anthropic.com",
	"ollama":    "http://127.0.0.1:11434",
}

// open returns the model and a call that carries its options. It makes no connection.
func (p *provider) open(ctx context.Context, model sdk.Model) (fantasy.LanguageModel, fantasy.Call, error) {
	var s settings
	if err := model.DecodeSettings(&s); err != nil {
		return nil, fantasy.Call{}, err
	}
	if model.Name == "" {
		return nil, fantasy.Call{}, sdk.Errorf(sdk.ProviderUnavailable, "Set model.name to the model, or for Azure the deployment, to use.")
	}
	client, err := p.clientFor(s)
	if err != nil {
		return nil, fantasy.Call{}, err
	}
	opened, err := client.LanguageModel(ctx, model.Name)
	return opened, s.call(), err
}

func (p *provider) clientFor(s settings) (fantasy.Provider, error) {
	address, err := sdk.BaseURL(cmp.Or(s.BaseURL, defaultURLs[s.API]), "/chat/completions", "/messages")
	if err != nil {
		return nil, err
	}
	key := strings.TrimSpace(s.APIKey)
	if key == "" && (s.API == "azure" || s.BaseURL == "" && s.API != "ollama") {
		return nil, sdk.Errorf(sdk.ProviderUnavailable, "Set model.settings.apiKey: the %s API needs a key.", s.API)
	}
	key = cmp.Or(key, noKey)

	numbered := openai.WithLanguageModelStreamUsageFunc(numberCalls)
	switch s.API {
	case "anthropic":
		return anthropic.New(anthropic.WithBaseURL(strings.TrimSuffix(address, "/v1")), anthropic.WithAPIKey(key), anthropic.WithHTTPClient(p.client))
	case "azure":
		return azure.New(azure.WithBaseURL(address), azure.WithAPIKey(key), azure.WithHTTPClient(p.client))
	case "openai":
		return openai.New(openai.WithBaseURL(address), openai.WithAPIKey(key), openai.WithHTTPClient(p.client), openai.WithLanguageModelOptions(numbered))
	case "ollama":
		address = strings.TrimSuffix(address, "/v1") + "/v1"
	}
	return openaicompat.New(openaicompat.WithBaseURL(address), openaicompat.WithAPIKey(key), openaicompat.WithHTTPClient(p.client),
		openaicompat.WithLanguageModelOptions(numbered))
}

func (s settings) call() fantasy.Call {
	var call fantasy.Call
	if s.API == "anthropic" {
		s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, anthropicOutputTokens)
	}
	if s.MaxOutputTokens > 0 {
		call.MaxOutputTokens = &s.MaxOutputTokens
	}
	if s.ReasoningEffort != "" {
		effort := new(openai.ReasoningEffort(s.ReasoningEffort))
		call.ProviderOptions = fantasy.ProviderOptions{
			openai.Name:       &openai.ProviderOptions{ReasoningEffort: effort},
			openaicompat.Name: &openaicompat.ProviderOptions{ReasoningEffort: effort},
			anthropic.Name:    &anthropic.ProviderOptions{Effort: new(anthropic.Effort(s.ReasoningEffort))},
		}
	}
	return call
}
