package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// What a server declares goes into every prompt, so it is bounded.
const (
	maxListPages        = 100
	maxDescriptionBytes = 4 << 10
	maxSchemaBytes      = 64 << 10
)

// server is one tenant's session with an external server. It is a registry.Server.
type server struct {
	*family
	link    *link
	session *mcp.ClientSession

	ended   chan struct{}
	endedBy error
	// progress maps the id of a call under way to the channel for its reports.
	progress sync.Map
}

// Describe declares those of the allowed tools that the server offers now. The description names those that it does not.
func (s *server) Describe(ctx context.Context) (sdk.Manifest, error) {
	offered, err := within(ctx, func() (map[string]*mcp.Tool, error) { return s.list(ctx) })
	if err != nil {
		return sdk.Manifest{}, cmp.Or[error](ctx.Err(), sdk.Errorf(sdk.PluginUnavailable, "it did not list its tools: %s", s.explain(err)))
	}
	manifest := sdk.Manifest{Name: s.name, Kind: sdk.KindTools, DisplayName: s.name}
	if info := s.session.InitializeResult().ServerInfo; info != nil {
		manifest.Version = sdk.Clip(s.redactor.Text(info.Version), maxReasonBytes)
	}
	var gaps []string
	for _, name := range s.config.ReadOnlyTools {
		if spec, err := s.declare(name, offered[name]); err == nil {
			manifest.Tools = append(manifest.Tools, spec)
		} else {
			gaps = append(gaps, fmt.Sprintf("The tool %s is left out: %s.", name, s.explain(err)))
		}
	}
	if len(manifest.Tools) == 0 {
		return manifest, errors.New(strings.Join(gaps, " "))
	}
	manifest.Description = strings.Join(slices.Insert(gaps, 0, "Tools of an external MCP server."), " ")
	return manifest, manifest.Check()
}

func (s *server) list(ctx context.Context) (map[string]*mcp.Tool, error) {
	offered, params := map[string]*mcp.Tool{}, new(mcp.ListToolsParams)
	for range maxListPages {
		page, err := s.session.ListTools(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool != nil && slices.Contains(s.config.ReadOnlyTools, tool.Name) {
				offered[tool.Name] = tool
			}
		}
		if page.NextCursor == "" {
			return offered, nil
		}
		params = &mcp.ListToolsParams{Cursor: page.NextCursor}
	}
	return nil, fmt.Errorf("its list of tools has more than %d pages", maxListPages)
}

// declare takes from the server a tool's description and schema. Its hints can lower trust, and never raise it.
func (s *server) declare(name string, tool *mcp.Tool) (spec sdk.ToolSpec, err error) {
	if tool == nil {
		return spec, errors.New("the server does not offer it")
	}
	spec = s.config.Tool(s.name, name)
	if tool.Annotations != nil && !tool.Annotations.ReadOnlyHint {
		return spec, errors.New("the server's annotations do not call it read-only")
	}
	spec.Description = cmp.Or(sdk.Clip(s.redactor.Text(strings.TrimSpace(tool.Description)), maxDescriptionBytes), spec.Description)
	if spec.Schema, err = jsontree.Encode(tool.InputSchema); err != nil {
		return spec, err
	}
	if len(spec.Schema) > maxSchemaBytes {
		return spec, fmt.Errorf("its schema is over %d bytes", maxSchemaBytes)
	}
	if slices.ContainsFunc(s.config.Secrets(), func(secret string) bool {
		return len(secret) >= minSecret && strings.Contains(string(spec.Schema), secret)
	}) {
		return spec, errors.New("its schema quotes the server's credential")
	}
	_, err = sdk.CompileSchema(spec.Schema)
	return spec, err
}

// minSecret is the length below which a match says nothing.
const minSecret = 12

// Ping sends nothing: the protocol's newest version has no ping, and each health check lists the tools anyway.
func (s *server) Ping(context.Context) error {
	select {
	case <-s.ended:
		return fmt.Errorf("its connection ended: %s", s.explain(cmp.Or(s.endedBy, errors.New("it was closed"))))
	default:
		return nil
	}
}

// Stop lets the server end its session, and then cuts it off.
func (s *server) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	_, _ = within(ctx, func() (any, error) { return nil, s.session.Close() })
	if process := s.link.process; process != nil {
		select {
		case <-process.Done():
		case <-ctx.Done():
		}
	}
	s.link.close()
}
