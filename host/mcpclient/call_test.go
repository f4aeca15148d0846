package mcpclient

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestContentBecomesItems(t *testing.T) {
	text := func(s string) string { return fmt.Sprintf(`"content": [{"type": "text", "text": %q}]`, s) }
	for reply, want := range map[string]string{
		text("A page."): `[{"text":"A page."}]`,
		text("{cut"):    `[{"text":"{cut"}]`,
		text(`{"id":9007199254740993}`) + `, "structuredContent": {"id": 9007199254740993}`: `[{"id":9007199254740993}]`,
		text("A page.") + `, "structuredContent": {"result": "A page."}`:                    `[{"text":"A page."}]`,
		text("Three.") + `, "structuredContent": {"sum": 3}`:                                `[{"text":"Three."} {"sum":3}]`,
		`"content": [{"type": "resource", "resource": {"uri": "wiki:a", "text": "A."}}]`:    `[{"text":"A.","uri":"wiki:a"}]`,
		`"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA"}]`:           `[] truncated`,
		`"content": []`: `[]`,
	} {
		var in mcp.CallToolResult
		if err := json.Unmarshal([]byte("{"+reply+"}"), &in); err != nil {
			t.Fatal(err)
		}
		result, err := resultOf("wiki.read", &in)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%s", result.Items)
		if result.Truncated && len(result.Warnings) == 1 {
			got += " truncated"
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", reply, got, want)
		}
	}
}
