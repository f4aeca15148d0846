package workflows_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/plugins/workflows"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/sdktest"
	"github.com/weaver/weaver/sdk/testenv"
)

type result = sdk.Result[*jsontree.Node]

// sample returns a harness on the sample workspace.
func sample(t testing.TB) *sdktest.Harness {
	h := sdktest.New(t, workflows.Plugin())
	h.Data.SetCatalog(string(testenv.ReadFile(t, testenv.Repo(t, "configs", "workspace", "activities.json"))))
	files, _ := filepath.Glob(testenv.Repo(t, "configs", "workspace", "workflows", "*.json"))
	for _, file := range files {
		h.Data.AddWorkflow(string(testenv.ReadFile(t, file)))
	}
	return h
}

func call(h *sdktest.Harness, tool string, arguments any) result {
	return sdktest.MustCall[*jsontree.Node](h, "workflows."+tool, arguments)
}

func column(list []*jsontree.Node, key string) (values []string) {
	for _, item := range list {
		values = append(values, item.Get(key).Str())
	}
	return values
}

func mentions(warnings []string, text string) bool {
	return strings.Contains(strings.Join(warnings, "\n"), text)
}

func TestSearchAndUsages(t *testing.T) {
	h := sample(t)
	found := call(h, "search", `{"name": "stock sync"}`)
	if ids := column(found.Items, "definitionId"); !slices.Equal(ids, []string{"stock-sync"}) || found.Summary != "Found 1 workflow." {
		t.Errorf("%v: %s", ids, found.Summary)
	}
	used := call(h, "findUsages", `{"variable": "SupplierApiKey"}`)
	if len(used.Items) != 1 || !slices.Contains(column(used.Items[0].Get("usages").List(), "activityId"), "reorder-part") {
		t.Errorf("%+v", used)
	}
}

func TestGetDefinition(t *testing.T) {
	h := sample(t)
	for arguments, version := range map[string]int{
		`{"definitionId": "order-intake"}`:                    3,
		`{"definitionId": "order-intake", "version": 1}`:      1,
		`{"definitionId": "order-intake", "published": true}`: 2,
	} {
		got := call(h, "getDefinition", arguments)
		item := got.Items[0]
		if item.Get("version").Int() != version || item.Get("revision").Str() == "" || len(item.Get("draft", "activities").List()) == 0 ||
			len(item.Get("activityTypes").List()) == 0 || got.Truncated || len(got.Warnings) > 0 {
			t.Errorf("%s: %s, warnings %v", arguments, item.JSON(), got.Warnings)
		}
		if same := call(h, "getDefinition", map[string]string{"versionId": item.Get("id").Str()}); !same.Items[0].Equal(item) {
			t.Errorf("%s differs by version id", arguments)
		}
	}
}

func TestReadingWarnsOfTypesThatAreNotInstalled(t *testing.T) {
	h := sample(t)
	h.Data.AddWorkflow(`{"definitionId": "gone", "root": {"id": "r", "type": "Acme.Gone"}}`)
	for _, tool := range []string{"getDefinition", "getDefinitionGraph"} {
		for id, missing := range map[string]string{"fax-supplier": "Legacy.SendFax", "gone": "Acme.Gone"} {
			if got := call(h, tool, map[string]string{"definitionId": id}); !mentions(got.Warnings, missing+" is not installed") {
				t.Errorf("%s of %s warns %v", tool, id, got.Warnings)
			}
		}
	}
	h.Permissions = []string{sdk.ReadDefinitions}
	if got := call(h, "getDefinition", `{"definitionId": "gone"}`); !mentions(got.Warnings, "not checked") || mentions(got.Warnings, "Acme.Gone") {
		t.Errorf("without the catalog: %v", got.Warnings)
	}
}

func TestGraphIsFlatAndHasTheRoot(t *testing.T) {
	activities := call(sample(t), "getDefinitionGraph", `{"definitionId": "stock-sync"}`).Items[0].Get("activities").List()
	ids, parents := column(activities, "id"), column(activities, "parentId")
	if i := slices.Index(ids, "reorder-part"); ids[0] != "steps" || parents[0] != "" || i < 0 || parents[i] != "if-below-minimum" {
		t.Errorf("ids %v, parents %v", ids, parents)
	}
}

func TestCompareChoosesItsSides(t *testing.T) {
	h := sample(t)
	first := call(h, "getDefinition", `{"definitionId": "order-intake", "version": 1}`).Items[0].Get("id").Str()
	for arguments, want := range map[string]string{
		`{"definitionId": "order-intake"}`:                                     "order-intake 2 order-intake 3",
		`{"definitionId": "order-intake", "toVersion": 2}`:                     "order-intake 1 order-intake 2",
		`{"definitionId": "order-intake", "fromVersion": 3, "toVersion": 1}`:   "order-intake 3 order-intake 1",
		`{"fromVersionId": "` + first + `"}`:                                   "order-intake 1 order-intake 3",
		`{"definitionId": "review-request", "toVersionId": "` + first + `"}`:   "review-request 1 order-intake 1",
		`{"definitionId": "order-intake", "toDefinitionId": "review-request"}`: "order-intake 3 review-request 1",
	} {
		item := call(h, "compare", arguments).Items[0]
		side := func(key string) string {
			return item.Get(key, "definitionId").Str() + " " + item.Get(key, "version").Str()
		}
		if got := side("from") + " " + side("to"); got != want || len(item.Get("activities").List()) == 0 {
			t.Errorf("%s compares %s, want %s with differences", arguments, got, want)
		}
	}
	if same := call(h, "compare", `{"definitionId": "order-intake", "fromVersion": 3}`); !strings.Contains(same.Summary, "no difference") {
		t.Error(same.Summary)
	}
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	h := sample(t)
	for _, test := range []struct {
		tool, arguments string
		code            sdk.Code
		advice          string
	}{
		{"getDefinition", `{}`, sdk.InvalidArgument, "definitionId"},
		{"getDefinition", `{"definitionId": "nope"}`, sdk.NotFound, "nope"},
		{"getDefinition", `{"definitionId": "stock-sync", "activityIds": ["log-don"]}`, sdk.NotFound, "Did you mean log-done?"},
		{"getDefinition", `{"definitionId": "stock-sync", "part": "nope"}`, sdk.NotFound, "nope"},
		{"getDefinitionGraph", `{"definitionId": "stock-sync", "cursor": "!"}`, sdk.InvalidArgument, "cursor"},
		{"findUsages", `{"take": 5}`, sdk.InvalidArgument, "activityType"},
		{"compare", `{"definitionId": "review-request"}`, sdk.NotFound, "toDefinitionId"},
	} {
		_, err := sdktest.Call[any](t.Context(), h, "workflows."+test.tool, test.arguments)
		if !errors.Is(err, test.code) || !strings.Contains(err.Error(), test.advice) {
			t.Errorf("%s %s: %v", test.tool, test.arguments, err)
		}
	}
}

func TestAttachment(t *testing.T) {
	h := sample(t)
	resolve := func(id, activity string) (result, error) {
		return sdktest.Resolve[*jsontree.Node](t.Context(), h, sdk.Attachment{Kind: sdk.AttachDefinition, ReferenceID: id, ActivityID: activity})
	}
	versionID := call(h, "getDefinition", `{"definitionId": "stock-sync"}`).Items[0].Get("id").Str()
	for _, id := range []string{"stock-sync", versionID} {
		got, err := resolve(id, "log-done")
		if err != nil || got.Items[0].Get("draft", "name").Str() != "Stock sync" || got.Items[0].Get("selectedActivityId").Str() != "log-done" {
			t.Errorf("%s: %+v, %v", id, got, err)
		}
	}
	if got, err := resolve("stock-sync", "unsaved"); err != nil || !mentions(got.Warnings, "unsaved") {
		t.Errorf("%v, %v", got.Warnings, err)
	}
	if _, err := resolve("deleted", ""); !errors.Is(err, sdk.NotFound) {
		t.Error(err)
	}
}
