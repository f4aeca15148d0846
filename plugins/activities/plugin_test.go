package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// tenant serves one catalog to the plugin.
type tenant struct {
	sdk.Host
	plugin   *sdk.Plugin
	catalog  *workflow.Catalog
	revision string
	limits   sdk.Limits
}

var revisions int

func newTenant(catalog *workflow.Catalog) *tenant {
	revisions++
	return &tenant{plugin: Plugin(), catalog: catalog, revision: fmt.Sprint(revisions), limits: sdk.Limits{MaxItems: 25, MaxBytes: 64 << 10}}
}

func (h *tenant) Catalog(context.Context) (*workflow.Catalog, error) { return h.catalog, nil }

func (h *tenant) handle(request sdk.Request) (*sdk.RawResult, error) {
	request.CatalogRevision, request.Limits = h.revision, h.limits
	return h.plugin.Handle(context.Background(), request, h)
}

func (h *tenant) result(t *testing.T, request sdk.Request) *jsontree.Node {
	t.Helper()
	result, err := h.handle(request)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := jsontree.From(result)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func searching(arguments string) sdk.Request {
	return sdk.Request{Tool: "activities.search", Arguments: []byte(arguments)}
}

func describing(format string, args ...any) sdk.Request {
	return sdk.Request{Tool: "activities.getDescriptor", Arguments: fmt.Appendf(nil, format, args...)}
}

func selecting(reference string) sdk.Request {
	return sdk.Request{Attachment: &sdk.Attachment{Kind: sdk.AttachActivities, ReferenceID: reference}}
}

func listed(result *jsontree.Node) []string {
	var types []string
	for _, item := range result.Get("items").List() {
		types = append(types, item.Get("type").Str()+"/"+item.Get("version").Str())
	}
	return types
}

const shop = `[
	{"typeName": "Shop.Reserve", "version": 1, "category": "Stock Keeping", "inputs": [{"name": "Sku"}]},
	{"typeName": "Shop.Reserve", "version": 2, "category": "Stock Keeping", "inputs": [{"name": "Sku"}, {"name": "Name"}], "outputs": [{"name": "Ticket"}]},
	{"typeName": "Shop.OrderPlaced", "kind": "Trigger", "category": "Orders"},
	{"typeName": "Shop.ReserveInternally", "isBrowsable": false}, {}]`

func TestSearchFilters(t *testing.T) {
	h := newTenant(parseCatalog(t, []byte(shop)))
	if _, err := h.plugin.Manifest(); err != nil {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{}`:                                     "Shop.OrderPlaced/1 Shop.Reserve/2",
		`{"query": "what activities are there"}`: "Shop.OrderPlaced/1 Shop.Reserve/2",
		`{"query": "reserving"}`:                 "Shop.Reserve/2",
		`{"query": "reserve", "version": 1}`:     "Shop.Reserve/1",
		`{"typeName": "shop.reserve"}`:           "Shop.Reserve/2 Shop.Reserve/1",
		`{"typeName": "Shop.ReserveInternally"}`: "",
		`{"category": "stock"}`:                  "Shop.Reserve/2",
		`{"canStartWorkflow": true}`:             "Shop.OrderPlaced/1",
		`{"canStartWorkflow": false}`:            "Shop.Reserve/2",
		`{"inputName": "sku"}`:                   "Shop.Reserve/2",
		`{"outputName": "none"}`:                 "",
		`{"skip": 1, "take": 1}`:                 "Shop.Reserve/2",
	} {
		if got := strings.Join(listed(h.result(t, searching(arguments))), " "); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
	warnings := string(h.result(t, searching(`{"query": "teleport"}`)).Get("warnings").JSON())
	if !strings.Contains(warnings, "Orders, Stock Keeping") || !strings.Contains(warnings, "5 of 5") {
		t.Errorf("got warnings %s", warnings)
	}
}

func TestPagesCoverTheRankingOnce(t *testing.T) {
	h := newTenant(realCatalog(t))
	var got []string
	for cursor := ""; ; {
		page := h.result(t, searching(fmt.Sprintf(`{"query": "slack message", "cursor": %q}`, cursor)))
		got = append(got, listed(page)...)
		if cursor = page.Get("cursor").Str(); cursor == "" {
			break
		}
	}
	rebuilt := newTenant(realCatalog(t))
	rebuilt.limits.MaxItems = 1000
	if want := listed(rebuilt.result(t, searching(`{"query": "slack message", "take": 1000}`))); len(want) <= rankedPageSize || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryExampleCompilesAndValidates(t *testing.T) {
	withoutScripts := realCatalog(t)
	withoutScripts.Syntaxes = []string{"Liquid"}
	sample := parseCatalog(t, testenv.ReadFile(t, testenv.Repo(t, "configs", "workspace", "activities.json")))
	for _, catalog := range []*workflow.Catalog{realCatalog(t), withoutScripts, sample, parseCatalog(t, []byte(shop))} {
		h := newTenant(catalog)
		for _, d := range catalog.Descriptors {
			if !d.IsBrowsable {
				continue
			}
			draft := h.result(t, describing(`{"typeName": %q, "version": %d}`, d.TypeName, d.Version)).Get("items").Items[0].Get("example")
			edited, err := workflow.Edit(nil, workflow.Change{Draft: draft}, catalog)
			if err != nil {
				t.Errorf("%s: %v", draft.JSON(), err)
				continue
			}
			found := slices.Concat(edited.Diagnostics, validate.Check(edited.Document, validate.Env{Catalog: catalog}))
			if a := edited.Document.Activities()[1]; len(found) > 0 || a.Type != d.TypeName || a.Version != d.Version {
				t.Errorf("%s: %+v", draft.JSON(), found)
			}
		}
	}
}

func TestDescriptorSaysWhatAnAuthorNeeds(t *testing.T) {
	h := newTenant(realCatalog(t))
	for typeName, wants := range map[string][]string{
		"Elsa.DownloadHttpFile":     {`"key":"requestContent","name":"Content"`, `"type":"Uri"`, `"isRequired":true`, `"suggestedValues":["GET","POST","PUT"]`},
		"elsa.flowjoin":             {`"type":"Elsa.FlowJoin"`, `"legalValues":["WaitAll","WaitAllActive","WaitAny"]`},
		"Elsa.FlowSwitch":           {`"outcomes":["Default"]`, "the label of each entry in cases"},
		"Elsa.If":                   {`{"name":"Then","type":"Embedded","key":"then"}`, "use Elsa.FlowDecision"},
		"Elsa.GitHub.Gists.GetGist": {"The input Id cannot be set", "Never write a credential"},
	} {
		got := string(h.result(t, describing(`{"typeName": %q}`, typeName)).JSON())
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no %s in %s", want, got)
			}
		}
	}
	for arguments, want := range map[string]string{
		`{"typeName": "SendEmial"}`:             `Did you mean "Elsa.SendEmail"?`,
		`{"typeName": "Acme.Teleport"}`:         "activities.search",
		`{"typeName": "Elsa.If", "version": 7}`: "The newest is 1",
	} {
		if _, err := h.handle(describing("%s", arguments)); !errors.Is(err, sdk.NotFound) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", arguments, err, want)
		}
	}
}

func TestHugeDescriptorLosesDetailAndSaysSo(t *testing.T) {
	huge := &workflow.Descriptor{TypeName: "Acme.Huge", Name: "Huge", Version: 1, IsBrowsable: true, Description: strings.Repeat("é", 1<<20)}
	for i := range 2000 {
		huge.Inputs = append(huge.Inputs, workflow.InputDescriptor{
			Name: fmt.Sprint("Field", i), TypeName: "String", IsWrapped: true, IsRequired: i == 1999,
			Description: strings.Repeat("word ", 100), Options: slices.Repeat([]string{"option"}, 100),
		})
	}
	h := newTenant(workflow.NewCatalog(huge))
	for _, h.limits.MaxBytes = range []int{2 << 10, 64 << 10} {
		result := h.result(t, describing(`{"typeName": "Acme.Huge"}`))
		inputs := result.Get("items").Items[0].Get("inputs").List()
		if size := len(result.JSON()); size > h.limits.MaxBytes || !result.Get("truncated").True() || len(result.Get("warnings").List()) != 1 ||
			len(inputs) == 0 || inputs[0].Get("key").Str() != "field1999" {
			t.Errorf("%d bytes of %d: %.600s", size, h.limits.MaxBytes, result.JSON())
		}
		if size := len(h.result(t, searching(`{"query": "huge"}`)).JSON()); size > h.limits.MaxBytes {
			t.Errorf("the search result has %d bytes", size)
		}
	}
	inputs := h.result(t, describing(`{"typeName": "Acme.Huge", "property": "field1234"}`)).Get("items").Items[0].Get("inputs").List()
	if len(inputs) != 1 || len(inputs[0].Get("suggestedValues").List()) != 100 {
		t.Errorf("one property came as %.600s", jsontree.NewArray(inputs...).JSON())
	}
}

func TestSelection(t *testing.T) {
	h := newTenant(realCatalog(t))
	result := h.result(t, selecting("activities:slack, email,Elsa.Cron,teleport"))
	got := listed(result)
	if len(got) != h.limits.MaxItems || !result.Get("truncated").True() || !strings.HasPrefix(got[0], "Elsa.Slack") ||
		!slices.Equal(got[1:3], []string{"Elsa.SendEmail/1", "Elsa.Cron/1"}) || !strings.Contains(result.Get("warnings").Items[0].Text, "teleport") {
		t.Errorf("got %v, warnings %s", got, result.Get("warnings").JSON())
	}
	if _, err := h.handle(selecting("activities:Acme.Removed")); !errors.Is(err, sdk.NotFound) {
		t.Errorf("a type that is not installed gave %v", err)
	}
}

func BenchmarkTools(b *testing.B) {
	h := newTenant(largeCatalog(b))
	for name, request := range map[string]sdk.Request{
		"search word":     searching(`{"query": "http"}`),
		"search question": searching(`{"query": "Which activity can send a message to a Slack channel?"}`),
		"search typo":     searching(`{"query": "sned emial"}`),
		"describe":        describing(`{"typeName": "Elsa.HttpEndpoint"}`),
	} {
		b.Run(name, func(b *testing.B) {
			if _, err := h.handle(request); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				_, _ = h.handle(request)
			}
		})
	}
}
