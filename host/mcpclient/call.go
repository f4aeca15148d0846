package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// ToolFailed is the code of a failure that an external server reports of its own tool.
const ToolFailed sdk.Code = "tool-failed"

// progressBacklog is how many reports may wait; later ones are dropped.
const progressBacklog = 16

// Handle calls a tool. Of the host's services it uses only Progress, on the calling goroutine.
func (s *server) Handle(ctx context.Context, request sdk.Request, host sdk.Host) (*sdk.RawResult, error) {
	i := slices.IndexFunc(s.config.ReadOnlyTools, func(tool string) bool { return s.config.Tool(s.name, tool).Name == request.Tool })
	if i < 0 {
		return nil, sdk.Errorf(sdk.NotFound, "The MCP server %s has no such tool.", s.name)
	}
	params := &mcp.CallToolParams{Name: s.config.ReadOnlyTools[i], Arguments: json.RawMessage(request.Arguments)}
	params.SetProgressToken(request.ID)
	reports := make(chan string, progressBacklog)
	s.progress.Store(request.ID, reports)
	defer s.progress.Delete(request.ID)

	var result *mcp.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = s.session.CallTool(ctx, params)
		done <- err
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case report := <-reports:
			_ = host.Progress(ctx, report) // A lost report does not fail the call.
		case err := <-done:
			if err != nil {
				return nil, s.callError(ctx, request.Tool, err)
			}
			return resultOf(request.Tool, result)
		}
	}
}

func (s *server) onProgress(_ context.Context, notification *mcp.ProgressNotificationClientRequest) {
	report := notification.Params
	if report == nil {
		return
	}
	id, _ := report.ProgressToken.(string)
	if reports, ok := s.progress.Load(id); ok {
		select {
		case reports.(chan string) <- cmp.Or(report.Message, fmt.Sprintf("Step %g", report.Progress)):
		default:
		}
	}
}

func (s *server) callError(ctx context.Context, tool string, err error) error {
	switch answer := refusal(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case answer == nil:
		return sdk.Errorf(sdk.PluginUnavailable, "The MCP server %s failed: %s.", s.name, s.explain(err))
	case answer.Code == jsonrpc.CodeInvalidParams:
		return sdk.Errorf(sdk.InvalidArgument, "%s refused the arguments: %s", tool, answer.Message)
	default:
		return sdk.Errorf(ToolFailed, "%s failed: %s", tool, answer.Message)
	}
}

// textItem is a piece of a result that is not JSON.
type textItem struct {
	Text string `json:"text,omitzero"`
	URI  string `json:"uri,omitzero"`
}

// resultOf makes an item of each piece of content. Text that is a JSON object or array
// becomes that value, so that the gate can redact it by its keys and cut it by its parts.
func resultOf(tool string, in *mcp.CallToolResult) (*sdk.RawResult, error) {
	if in.NeedsInput() {
		return nil, sdk.Errorf(ToolFailed, "%s asks for input from a person or a model, which Weaver does not give to external servers.", tool)
	}
	var items []any
	var texts []string
	hasJSON, skipped := false, 0
	for _, content := range in.Content {
		item, readable := textOf(content)
		texts = append(texts, item.Text)
		if value := jsontext.Value(item.Text); !readable {
			skipped++
		} else if kind := value.Kind(); item.URI == "" && (kind == '{' || kind == '[') && value.IsValid() {
			items, hasJSON = append(items, value), true
		} else {
			items = append(items, item)
		}
	}
	if in.IsError {
		return nil, sdk.Errorf(ToolFailed, "%s failed: %s", tool, cmp.Or(strings.TrimSpace(strings.Join(texts, "\n")), "it gave no reason."))
	}
	// Servers repeat structured content as text, where large numbers are still exact.
	if in.StructuredContent != nil && !hasJSON && !wraps(in.StructuredContent, texts) {
		items = append(items, in.StructuredContent)
	}
	result := &sdk.RawResult{Summary: tool + " answered.", Total: len(items), Truncated: skipped > 0}
	if skipped > 0 {
		result.Warnings = []string{fmt.Sprintf("Only text is passed on, so %d images, sounds or files were left out.", skipped)}
	}
	for _, item := range items {
		encoded, err := jsontree.Encode(item)
		if err != nil {
			return nil, err
		}
		result.Items = append(result.Items, encoded)
	}
	return result, nil
}

// wraps reports whether structured content is only one of the texts under a key, as SDKs make it for a tool that returns a string.
func wraps(structured any, texts []string) bool {
	fields, _ := structured.(map[string]any)
	for _, value := range fields {
		text, isText := value.(string)
		return len(fields) == 1 && isText && slices.Contains(texts, text)
	}
	return false
}

func textOf(content mcp.Content) (item textItem, readable bool) {
	switch content := content.(type) {
	case *mcp.TextContent:
		return textItem{Text: content.Text}, true
	case *mcp.ResourceLink:
		return textItem{Text: cmp.Or(content.Description, content.Name), URI: content.URI}, true
	case *mcp.EmbeddedResource:
		if resource := content.Resource; resource != nil && resource.Text != "" {
			return textItem{Text: resource.Text, URI: resource.URI}, true
		}
	}
	return item, false
}
