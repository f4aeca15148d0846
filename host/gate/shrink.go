package gate

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// shrink returns as much of a valid item as fits in limit bytes.
func shrink(item jsontext.Value, limit int) jsontext.Value {
	tree, err := jsontree.Parse(item)
	if err != nil {
		return jsontext.Value(`"…"`)
	}
	// With its revision, part of a draft could be sent back as the whole.
	tree.Delete("revision")
	return sdk.Shrink(tree, limit).JSON()
}
