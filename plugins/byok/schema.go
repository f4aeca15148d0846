package byok

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"charm.land/fantasy"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// maxReferences bounds the references that are expanded in one schema, since a few can stand for very many.
const maxReferences = 200

func toolsOf(tools []sdk.ModelTool) ([]fantasy.Tool, error) {
	out := make([]fantasy.Tool, len(tools))
	for i, tool := range tools {
		var schema map[string]any
		if err := jsontree.Decode(tool.Schema, &schema); err != nil {
			return nil, fmt.Errorf("the schema of %s cannot be read: %w", tool.Name, err)
		}
		if bytes.Contains(tool.Schema, []byte(`"$ref"`)) {
			schema = withoutReferences(schema)
		}
		// Some servers demand properties, and the Anthropic client reads required only as []string.
		if schema["properties"] == nil {
			schema["properties"] = map[string]any{}
		}
		if names, ok := schema["required"].([]any); ok {
			required := make([]string, len(names))
			for i, name := range names {
				required[i] = fmt.Sprint(name)
			}
			schema["required"] = required
		}
		out[i] = fantasy.FunctionTool{Name: tool.Name, Description: tool.Description, InputSchema: schema}
	}
	return out, nil
}

// withoutReferences expands every $ref, because the Anthropic client drops the definitions that they
// point to. A reference inside its own target allows any value; the host checks the real schema.
func withoutReferences(root map[string]any) map[string]any {
	budget := maxReferences
	var expand func(value any, within []string) any
	expand = func(value any, within []string) any {
		switch value := value.(type) {
		case []any:
			out := make([]any, len(value))
			for i, item := range value {
				out[i] = expand(item, within)
			}
			return out
		case map[string]any:
			out := map[string]any{}
			ref, isReference := value["$ref"].(string)
			if target := resolve(root, ref); target != nil && budget > 0 && !slices.Contains(within, ref) {
				budget--
				out = expand(target, append(slices.Clip(within), ref)).(map[string]any)
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if key != "$ref" || !isReference {
					out[key] = expand(value[key], within)
				}
			}
			return out
		}
		return value
	}
	body := maps.Clone(root)
	delete(body, "$defs")
	delete(body, "definitions")
	return expand(body, []string{"#"}).(map[string]any)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func resolve(root map[string]any, ref string) map[string]any {
	path, ok := strings.CutPrefix(ref, "#/")
	if !ok {
		return nil
	}
	for name := range strings.SplitSeq(path, "/") {
		root, _ = root[pointerEscapes.Replace(name)].(map[string]any)
	}
	return root
}
