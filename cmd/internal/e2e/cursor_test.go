package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

// pagedTools are calls of every built-in tool that takes a cursor, without their closing brace.
var pagedTools = map[string]string{
	"activities.search":             `{"query":"e"`,
	"workflows.search":              `{"query":"e"`,
	"workflows.findUsages":          `{"query":"order"`,
	"workflows.getDefinition":       `{"definitionId":"order-intake"`,
	"workflows.getDefinitionGraph":  `{"definitionId":"order-intake"`,
	"workflows.compare":             `{"definitionId":"order-intake"`,
	"instances.search":              `{"definitionId":"order-intake"`,
	"instances.getExecutionHistory": `{"instanceId":"order-1056"`,
	"incidents.search":              `{"definitionId":"order-intake"`,
	"incidents.trends":              `{"definitionId":"order-intake"`,
}

// FuzzCursorsOfEveryList gives each list cursors that are well formed on the outside. It uses
// PostgreSQL, which is the stricter about what a query may hold.
func FuzzCursorsOfEveryList(f *testing.F) {
	h := start(f, setup{Config: []string{onDatabase(storetest.Postgres(f)), "log: {level: info}"}})
	for tool, arguments := range pagedTools {
		page := h.As(adminToken).Invoke(tool, arguments+"}").OK()
		position, err := sdk.Paging{Cursor: page.Get("cursor").Str()}.Start()
		must(f, err)
		if position.After != "" {
			f.Add(position.Skip, position.After)
		}
	}
	for _, after := range []string{"", "\x00", "9223372036854775807\x1f\xff\x00", "-9223372036854775808\x1f", "4294967296\x1f\x00\x1f'\x1f7", "0199c82c-c000-7000-8000-000000000000"} {
		f.Add(1, after)
	}
	f.Add(1<<30, "")
	f.Add(-1, "")
	f.Fuzz(func(t *testing.T, skip int, after string) {
		admin, cursor := h.As(adminToken).In(t), sdk.Position{Skip: skip, After: after}.Cursor()
		var replies []reply
		for tool, arguments := range pagedTools {
			replies = append(replies, admin.Invoke(tool, fmt.Sprintf(`%s,"cursor":%q}`, arguments, cursor)))
		}
		for _, list := range []string{"/ai/audit", "/ai/proposals", "/ai/conversations", "/ai/admin/plugins"} {
			replies = append(replies, admin.Get(list+"?limit=1&cursor="+url.QueryEscape(sdk.Clip(after, 1000))))
		}
		for _, r := range replies {
			if r.Status != http.StatusOK {
				r.Fails(http.StatusBadRequest, sdk.InvalidArgument)
			}
		}
	})
}
