package proposals

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/sdktest"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

func harness(t *testing.T) *sdktest.Harness {
	h := sdktest.New(t, Plugin())
	h.Data.SetCatalog(string(testenv.ReadFile(t, testenv.Repo(t, "configs", "workspace", "activities.json"))))
	return h
}

func example(guide string) string {
	_, text, _ := strings.Cut(guide, "Example:\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

func TestTheExamplesThatModelsSeeAreValid(t *testing.T) {
	h := harness(t)
	created := sdktest.MustCall[sdk.Receipt](h, "workflows.proposeCreate", `{"rationale": "Asked for.", "draft": `+example(draftGuide)+`}`).Items[0]
	if created.Status != "Validated" || len(created.ValidationDiagnostics) > 0 || len(created.Diff.AddedActivityIDs) != 3 {
		t.Fatalf("%+v", created)
	}
	stored := h.Data.AddWorkflow(string(h.Data.Proposals()[0].Document.Tree.JSON()))
	change := fmt.Sprintf(`"definitionId": %q, "operations": %s`, stored.DefinitionID, example(operationsGuide))
	if review := sdktest.MustCall[sdk.Review](h, "workflows.validateDraft", "{"+change+"}").Items[0]; !review.Valid || len(h.Data.Proposals()) != 1 {
		t.Errorf("%+v", review)
	}
	updated := sdktest.MustCall[sdk.Receipt](h, "workflows.proposeUpdate",
		fmt.Sprintf(`{"rationale": "Asked for.", "baselineRevision": %q, %s}`, stored.Revision, change)).Items[0]
	if updated.Status != "Validated" || updated.Kind != "WorkflowUpdate" || len(updated.Diff.Activities) != 2 {
		t.Errorf("%+v", updated)
	}
	_, err := sdktest.Call[sdk.Receipt](t.Context(), h, "workflows.proposeUpdate", `{"rationale": "Late.", "baselineRevision": "old", `+change+`}`)
	if !errors.Is(err, sdk.StaleBaseline) {
		t.Errorf("an old revision gives %v", err)
	}
}

func TestEveryOperationIsExplained(t *testing.T) {
	page := string(testenv.ReadFile(t, testenv.Repo(t, "docs", "drafts.md")))
	for _, name := range workflow.OperationNames() {
		if !regexp.MustCompile(`(?m)^\{"op": [^,]*"` + name + `"`).MatchString(operationsGuide) {
			t.Errorf("models are not told of %s", name)
		}
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the docs lack %s", name)
		}
	}
}

func TestAnUnclearChangeIsRefused(t *testing.T) {
	h := harness(t)
	for _, test := range []struct{ tool, arguments string }{
		{"validateDraft", `{}`},
		{"validateDraft", `{"operations": [{}]}`},
		{"proposeUpdate", `{"definitionId": "", "rationale": "r", "draft": {"activities": []}}`},
	} {
		if _, err := sdktest.Call[any](t.Context(), h, "workflows."+test.tool, test.arguments); !errors.Is(err, sdk.InvalidArgument) {
			t.Errorf("%s %s: %v", test.tool, test.arguments, err)
		}
	}
}

func TestManyDiagnosticsAreCutToFitWithErrorsFirst(t *testing.T) {
	h := harness(t)
	h.Limits.MaxBytes = 4000
	draft := `{"name": "N", "version": 2, "activities": [` + strings.Repeat(`{"type": "Elsa.Nope"},`, 99) + `{"type": "Elsa.End"}]}`
	got := sdktest.MustCall[sdk.Review](h, "workflows.validateDraft", `{"draft": `+draft+`}`)
	encoded, _ := jsontree.Encode(got)
	if len(encoded) > h.Limits.MaxBytes || !got.Truncated || !strings.Contains(got.Summary, "not valid. Errors: 99.") ||
		got.Items[0].Diagnostics[0].Severity != workflow.Error {
		t.Errorf("%d bytes: %s", len(encoded), encoded)
	}
}
