package gate

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// cleanArguments returns arguments as a redacted object. A null counts as left out, as
// clients and models mean it. Arguments that are no object are dropped, unread.
func cleanArguments(raw jsontext.Value, redactor *redact.Redactor) (jsontext.Value, error) {
	if len(raw) == 0 {
		return jsontext.Value("{}"), nil
	}
	tree, err := jsontree.Parse(raw)
	switch {
	case err != nil:
		return nil, sdk.Errorf(sdk.InvalidArgument, "The arguments are not valid JSON (%v). Send them again, whole.", err)
	case tree.Is(jsontree.Null):
		return jsontext.Value("{}"), nil
	case !tree.Is(jsontree.Object):
		return nil, sdk.Errorf(sdk.InvalidArgument, "The arguments must be a JSON object.")
	}
	tree.Members = slices.DeleteFunc(tree.Members, func(m jsontree.Member) bool { return m.Value.Is(jsontree.Null) })
	return redactor.Typed().JSON(tree.JSON()), nil
}

func checkArguments(tool *registry.Tool, arguments jsontext.Value) error {
	if err := tool.Arguments.Check(arguments); err != nil {
		return sdk.Errorf(sdk.InvalidArgument, "The arguments do not fit %s: %s. It takes: %s.",
			tool.Name, sdk.Clip(err.Error(), 500), strings.Join(tool.Arguments.Properties(), ", "))
	}
	return nil
}

// pagingOf returns a way to read which page a call asked for, or nil if the tool takes no cursor of Weaver's.
func pagingOf(tool *registry.Tool, arguments jsontext.Value) func() sdk.Paging {
	if !tool.Arguments.Has("cursor") || tool.Plugin.External {
		return nil
	}
	return func() (paging sdk.Paging) {
		if jsontree.Decode(arguments, &paging) != nil {
			paging.Skip = -1 // The tool pages in a way of its own, so there is no position.
		}
		return paging
	}
}

const maxSummaryValue = 80

// summarize sums up redacted arguments in a line for the person watching.
func summarize(arguments jsontext.Value) string {
	tree, _ := jsontree.Parse(arguments) // Unreadable arguments have no fields.
	var parts []string
	for _, m := range tree.Fields() {
		parts = append(parts, m.Key+": "+sdk.Clip(string(m.Value.JSON()), maxSummaryValue))
	}
	if len(parts) == 0 {
		return "No arguments"
	}
	return sdk.Clip(strings.Join(parts, ", "), maxSummaryBytes)
}
