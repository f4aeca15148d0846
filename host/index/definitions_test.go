package index_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/index"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/workflow"
)

// writer is a workflow that writes one line.
func writer(id, name, line string) string {
	return fmt.Sprintf(`{"definitionId":%q,"name":%q,"root":{"id":"say","type":"Elsa.WriteLine","version":1,
		"text":{"typeName":"String","expression":{"type":"Literal","value":%q}}}}`, id, name, line)
}

func TestDefinitions(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := sampletest.Dir(t)
		writeFile(t, dir, "workflows/a.json", writer("greek", "ΟΔΟΣ Größe", "hello"))
		writeFile(t, dir, "workflows/b.json", writer("percent", `100% off_all \ now`, "hello"))
		writeFile(t, dir, "workflows/c.json", writer("accent", "Cafe\u0301", "hello"))
		writeFile(t, dir, "workflows/d.json", writer("by-name", "Zebra WriteLine", "hello"))
		writeFile(t, dir, "workflows/e.json", writer("by-whole-name", "writeline", "hello"))
		h := startFolder(t, dsn, dir, setup{})

		for _, c := range []struct {
			query sdk.DefinitionQuery
			want  []string
		}{
			{sdk.DefinitionQuery{Name: "οδος GRÖSSE"}, []string{"greek"}},
			{sdk.DefinitionQuery{Name: "CAFÉ"}, []string{"accent"}},
			{sdk.DefinitionQuery{Name: "%"}, []string{"percent"}},
			{sdk.DefinitionQuery{Name: "_"}, []string{"percent"}},
			{sdk.DefinitionQuery{Name: `\`}, []string{"percent"}},
			{sdk.DefinitionQuery{Name: "\x00"}, nil},
			{sdk.DefinitionQuery{Query: "\xff' OR 1=1 --"}, nil},
			{sdk.DefinitionQuery{Query: "INTAKE order"}, []string{"order-intake"}},
			{sdk.DefinitionQuery{Query: "WriteLine", Paging: sdk.Paging{Take: 3}}, []string{"by-whole-name", "by-name", "percent"}},
			{sdk.DefinitionQuery{ActivityType: "legacy.sendfax"}, []string{"fax-supplier"}},
			{sdk.DefinitionQuery{ActivityType: "Legacy.Send"}, nil},
			{sdk.DefinitionQuery{ActivityType: "Legacy.SendFax", Name: "order"}, nil},
			{sdk.DefinitionQuery{Query: "review-request", Published: new(true)}, nil},
			{sdk.DefinitionQuery{Query: "review-request", Published: new(false)}, []string{"review-request"}},
		} {
			equal(t, fmt.Sprintf("%+v", c.query), must(h.workflowIDs(c.query)()), c.want)
		}

		latest := must(h.Definitions(t.Context(), everything, sdk.DefinitionQuery{Query: "order-intake"})).Items[0]
		published := must(h.Definitions(t.Context(), everything, sdk.DefinitionQuery{Query: "order-intake", Published: new(true)})).Items[0]
		equal(t, "versions", []int{latest.Version, latest.PublishedVersion, published.Version}, []int{3, 2, 2})

		all := must(h.Definitions(t.Context(), everything, sdk.DefinitionQuery{})).Items
		paged := allPages(t, "workflows", 12, sdk.Paging{Skip: 1, Take: 4}, func(p sdk.Paging) (sdk.Page[sdk.DefinitionSummary], error) {
			return h.Definitions(t.Context(), everything, sdk.DefinitionQuery{Paging: p})
		})
		equal(t, "pages", paged, all[1:])
		pastTheEnd := must(h.Definitions(t.Context(), everything, sdk.DefinitionQuery{Paging: sdk.Paging{Skip: 50}}))
		equal(t, "past the end", pastTheEnd, sdk.Page[sdk.DefinitionSummary]{Total: 12})
		equal(t, "allowed", must(h.Definitions(t.Context(), index.Scope{Allowed: []string{"greek", "gone"}}, sdk.DefinitionQuery{})).Total, 1)
		equal(t, "none allowed", must(h.Definitions(t.Context(), index.Scope{Allowed: []string{}}, sdk.DefinitionQuery{})).Total, 0)
	})
}

func TestUsages(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, dsn string) {
		dir := sampletest.Dir(t)
		writeFile(t, dir, "workflows/long.json", writer("long", "Long", strings.Repeat("before ", 500)+"Needle.Example.com"+strings.Repeat(" after", 500)))
		h := startFolder(t, dsn, dir, setup{})
		versions := func(scope index.Scope, q sdk.UsageQuery) []string {
			total := must(h.Usages(t.Context(), scope, q)).Total
			return allPages(t, "usages", total, sdk.Paging{Take: 1}, func(p sdk.Paging) (sdk.Page[string], error) {
				q.Paging = p
				page, err := h.Usages(t.Context(), scope, q)
				return sdk.MapPage(page, func(u sdk.DefinitionUsages) string { return fmt.Sprint(u.DefinitionID, " ", u.Version) }), err
			})
		}
		intake, others := []string{"order-intake 3", "order-intake 2"}, index.Scope{Allowed: []string{"long"}}
		equal(t, "by text", versions(everything, sdk.UsageQuery{Query: "PAYMENTS.example.com"}), append(intake, "refund-approval 1"))
		equal(t, "by type and text", versions(everything, sdk.UsageQuery{ActivityType: "Elsa.HttpEndpoint", Query: "payments.example"}), intake)
		equal(t, "all must match", versions(everything, sdk.UsageQuery{ActivityType: "Legacy.SendFax", Query: "payments.example"}), nil)
		equal(t, "out of scope", versions(others, sdk.UsageQuery{Query: "payments.example.com"}), nil)

		found := must(h.Usages(t.Context(), everything, sdk.UsageQuery{Query: "needle.example"})).Items[0]
		if u := found.Usages[0]; found.UsageCount != 1 || u.ActivityID != "say" || !strings.Contains(u.Name, "Needle.Example.com") || len(u.Name) > 400 {
			t.Errorf("want one short excerpt around the match, got %+v", found)
		}

		equal(t, "consumers", must(h.Consumers(t.Context(), everything, "print-label")), []string{"ship-order"})
		equal(t, "consumers out of scope", must(h.Consumers(t.Context(), others, "print-label")), nil)
		equal(t, "running", must(h.Running(t.Context(), everything, "refund-approval")), 1)
		equal(t, "running out of scope", must(h.Running(t.Context(), others, "refund-approval")), 0)
		equal(t, "routes", must(h.Routes(t.Context(), index.Scope{Allowed: []string{"order-intake"}})),
			[]workflow.Route{{Method: "POST", Path: "/shop/checkout", DefinitionID: "order-intake", ActivityID: "receive-order"}})
		removeFile(t, dir, "workflows/order-intake-v2.json")
		eventually(t, "routes once nothing is published", nil, func() ([]workflow.Route, error) {
			return h.Routes(t.Context(), index.Scope{Allowed: []string{"order-intake"}})
		})
	})
}

func TestBadQueries(t *testing.T) {
	t.Parallel()
	h := startFolder(t, storetest.SQLite(t), sampletest.Dir(t), setup{})
	ctx, long := t.Context(), strings.Repeat("x", 100_000)
	ofRuns := sdk.Paging{Cursor: must(h.Instances(ctx, everything, sdk.InstanceQuery{Paging: sdk.Paging{Take: 1}})).Cursor}
	errorOf := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"no criterion":          errorOf(h.Usages(ctx, everything, sdk.UsageQuery{Query: " "})),
		"another list's cursor": errorOf(h.Definitions(ctx, everything, sdk.DefinitionQuery{Paging: ofRuns})),
		"a made-up cursor":      errorOf(h.Incidents(ctx, everything, sdk.IncidentQuery{Paging: sdk.Paging{Cursor: "?"}})),
		"a negative skip":       errorOf(h.Trends(ctx, everything, sdk.IncidentQuery{Paging: sdk.Paging{Skip: -1}})),
		"a huge skip":           errorOf(h.Instances(ctx, everything, sdk.InstanceQuery{Paging: sdk.Paging{Skip: 100_001}})),
		"a long text":           errorOf(h.Instances(ctx, everything, sdk.InstanceQuery{Query: long})),
		"many words":            errorOf(h.Definitions(ctx, everything, sdk.DefinitionQuery{Query: strings.Repeat("a ", 900)})),
	} {
		if !errors.Is(err, sdk.InvalidArgument) {
			t.Errorf("%s: got %v, want an invalid argument", what, err)
		}
	}
}
