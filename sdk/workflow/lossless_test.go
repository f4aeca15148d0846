package workflow_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

func catalogAt(t testing.TB, path string) *workflow.Catalog {
	t.Helper()
	c, err := workflow.ParseCatalog(testenv.ReadFile(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func sampleCatalog(t testing.TB) *workflow.Catalog {
	return catalogAt(t, testenv.Repo(t, "configs", "workspace", "activities.json"))
}

type workflowCheck func(t *testing.T, doc *workflow.Document, c *workflow.Catalog)

func eachFile(t *testing.T, pattern string, c *workflow.Catalog, check workflowCheck) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { check(t, mustDocument(t, string(testenv.ReadFile(t, file))), c) })
	}
}

func eachRealWorkflow(t *testing.T, check workflowCheck) {
	t.Helper()
	eachFile(t, testenv.ElsaData(t, "workflows")+"/*.json", catalogAt(t, testenv.ElsaData(t, "activity-descriptors.json")), check)
}

// eachWorkflow covers the real files, the sample workspace and a file of awkward cases.
func eachWorkflow(t *testing.T, check workflowCheck) {
	t.Helper()
	t.Run("real", func(t *testing.T) { eachRealWorkflow(t, check) })
	eachFile(t, testenv.Repo(t, "configs", "workspace", "workflows", "*.json"), sampleCatalog(t), check)
	eachFile(t, "testdata/awkward.json", sampleCatalog(t), check)
}

func tree(t testing.TB, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return node
}

// cleanEdit also checks that the baseline and the change are left as they were.
func cleanEdit(t testing.TB, baseline *workflow.Document, change workflow.Change, c *workflow.Catalog) *workflow.Edited {
	t.Helper()
	arguments := func() []byte {
		data, _ := jsontree.Encode([]any{baseline, change})
		return data
	}
	before := arguments()
	edited, err := workflow.Edit(baseline, change, c)
	if err != nil {
		t.Fatal(err)
	}
	if workflow.HasErrors(edited.Diagnostics) {
		t.Fatalf("findings: %+v", edited.Diagnostics)
	}
	if !bytes.Equal(before, arguments()) {
		t.Fatal("Edit changed its arguments")
	}
	return edited
}

// differences lists the paths at which two trees differ.
func differences(a, b *jsontree.Node, path string) (paths []string) {
	switch {
	case a.Equal(b):
	case a.Is(jsontree.Array) && b.Is(jsontree.Array) && len(a.Items) == len(b.Items):
		for i := range a.Items {
			paths = append(paths, differences(a.Items[i], b.Items[i], fmt.Sprintf("%s[%d]", path, i))...)
		}
	case a.Is(jsontree.Object) && b.Is(jsontree.Object):
		for _, m := range slices.Concat(a.Members, b.Members) {
			paths = append(paths, differences(a.Get(m.Key), b.Get(m.Key), path+"."+m.Key)...)
		}
		slices.Sort(paths)
	default:
		paths = []string{path}
	}
	return slices.Compact(paths)
}

func eachNode(n *jsontree.Node, visit func(*jsontree.Node)) {
	visit(n)
	for _, item := range n.Items {
		eachNode(item, visit)
	}
	for _, m := range n.Members {
		eachNode(m.Value, visit)
	}
}

func shuffledKeys(n *jsontree.Node) *jsontree.Node {
	random := rand.New(rand.NewPCG(1, 2))
	eachNode(n, func(n *jsontree.Node) {
		random.Shuffle(len(n.Members), func(i, j int) { n.Members[i], n.Members[j] = n.Members[j], n.Members[i] })
	})
	return n
}

func TestWhatIsReadAndSentBackChangesNothing(t *testing.T) {
	eachWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		for name, change := range map[string]workflow.Change{
			"no operations":                {},
			"compact":                      {Draft: doc.Compact(c)},
			"compact with keys shuffled":   {Draft: shuffledKeys(doc.Compact(c))},
			"compact read with no catalog": {Draft: doc.Compact(nil)},
			"Elsa's JSON":                  {Draft: doc.Tree},
		} {
			edited := cleanEdit(t, doc, change, c)
			if !bytes.Equal(edited.Document.Tree.JSON(), doc.Tree.JSON()) || len(edited.Diagnostics)+len(edited.Renames) > 0 {
				t.Errorf("%s: changed %v, found %v", name, differences(doc.Tree, edited.Document.Tree, "$"), edited.Diagnostics)
			}
		}
		if diff := workflow.Compare(doc, doc.Clone(), c, nil); len(diff.Activities)+len(diff.AddedConnections)+len(diff.Variables) > 0 {
			t.Errorf("differs from itself: %+v", diff)
		}
		if _, risks := workflow.Assess(doc, doc.Clone(), c, nil); len(risks) > 0 {
			t.Errorf("risks without a change: %v", risks)
		}
	})
}

func TestOneChangedInputChangesOneValue(t *testing.T) {
	checked := 0
	eachWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		for _, a := range doc.Activities() {
			for _, e := range a.Expressions() {
				if a.ID == "" || e.Path != a.Path+"."+e.Input || !e.Data().Is(jsontree.String) || e.Syntax == "Object" {
					continue
				}
				checked++
				value := jsontree.NewString("changed")
				if e.Syntax != "Literal" {
					value = tree(t, `{"syntax": "`+e.Syntax+`", "expression": "changed"}`)
				}
				op := tree(t, fmt.Sprintf(`{"op": "setInput", "activityId": %q, "input": %q}`, a.ID, e.Input)).Set("value", value)
				byOperation := cleanEdit(t, doc, workflow.Change{Operations: []*jsontree.Node{op}}, c).Document
				got := differences(doc.Tree, byOperation.Tree, "$")
				if len(got) != 1 || !strings.EqualFold(got[0], e.Path+".expression.value") {
					t.Errorf("setting %s changed %v", e.Path, got)
				}
				byDraft := cleanEdit(t, doc, workflow.Change{Draft: byOperation.Compact(c)}, c).Document
				if !bytes.Equal(byDraft.Tree.JSON(), byOperation.Tree.JSON()) {
					t.Errorf("a whole draft also changed %v", differences(byOperation.Tree, byDraft.Tree, "$"))
				}
				diff := workflow.Compare(doc, byOperation, c, nil)
				if len(diff.Activities) != 1 || diff.Activities[0].ID != a.ID || len(diff.Activities[0].Inputs) != 1 {
					t.Errorf("the diff of %s is %+v", e.Path, diff.Activities)
				}
			}
		}
	})
	if checked == 0 {
		t.Error("no input was checked")
	}
}

func TestRenamingThereAndBackChangesNothing(t *testing.T) {
	eachWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		for _, a := range doc.Activities() {
			if a.ID == "" {
				continue
			}
			rename := func(doc *workflow.Document, from, to string) *workflow.Edited {
				return cleanEdit(t, doc, operations(t, fmt.Sprintf(`{"op": "renameActivity", "activityId": %q, "newId": %q}`, from, to)), c)
			}
			there := rename(doc, a.ID, "renamed")
			diff := workflow.Compare(doc, there.Document, c, there.Renames)
			if len(diff.AddedActivityIDs)+len(diff.RemovedActivityIDs)+len(diff.AddedConnections)+len(diff.RemovedConnections) > 0 {
				t.Errorf("renaming %s gives %+v", a.ID, diff)
			}
			for _, path := range differences(doc.Tree, rename(there.Document, "renamed", a.ID).Document.Tree, "$") {
				// Some files have a nodeId that was wrong to begin with.
				if !strings.HasSuffix(path, ".nodeId") {
					t.Errorf("renaming %s changed %s", a.ID, path)
				}
			}
		}
	})
}

func TestRenamingAVariableThereAndBackChangesNothing(t *testing.T) {
	eachWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		rename := func(doc *workflow.Document, from, to string) *workflow.Document {
			return cleanEdit(t, doc, operations(t, fmt.Sprintf(`{"op": "renameVariable", "name": %q, "newName": %q}`, from, to)), c).Document
		}
		for _, variable := range doc.Tree.Get("variables").List() {
			name := variable.Get("name").Str()
			fresh := name + "Renamed"
			there := rename(doc, name, fresh)
			for _, u := range there.Usages() {
				if u.Kind == workflow.UsesVariable && u.Name == name && !strings.HasPrefix(u.Where, "_") { // A note stays as it is.
					t.Errorf("%+v is left", u)
				}
			}
			if after := errorCodes(there, c); !slices.Equal(after, errorCodes(doc, c)) {
				t.Errorf("renaming %s gives %+v", name, after)
			}
			if paths := differences(doc.Tree, rename(there, fresh, name).Tree, "$"); len(paths) > 0 {
				t.Errorf("renaming %s changed %v", name, paths)
			}
		}
	})
}

func errorCodes(doc *workflow.Document, c *workflow.Catalog) (codes []string) {
	for _, d := range validate.Check(doc, validate.Env{Catalog: c}) {
		if d.Severity == workflow.Error {
			codes = append(codes, d.Code)
		}
	}
	return codes
}

func TestTheCompactFormAloneRebuildsTheWorkflow(t *testing.T) {
	eachRealWorkflow(t, func(t *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		if slices.ContainsFunc(errorCodes(doc, c), func(code string) bool { return code != validate.CodeUnknownType }) {
			return
		}
		rebuilt := cleanEdit(t, nil, workflow.Change{Draft: doc.Compact(c)}, c).Document
		if got := differences(doc.Compact(c), rebuilt.Compact(c), "$"); len(got) > 0 {
			t.Errorf("differs at %v", got)
		}
		if got, want := errorCodes(rebuilt, c), errorCodes(doc, c); !slices.Equal(got, want) {
			t.Errorf("has the errors %v, not %v", got, want)
		}
		checkNoOverlap(t, rebuilt)
	})
}

func TestTheCompactFormIsAtMostAThirdTheSize(t *testing.T) {
	var compact, minified int
	eachRealWorkflow(t, func(_ *testing.T, doc *workflow.Document, c *workflow.Catalog) {
		compact, minified = compact+len(doc.Compact(c).JSON()), minified+len(doc.Tree.JSON())
	})
	t.Logf("%d of %d bytes", compact, minified)
	if compact*3 > minified {
		t.Error("the compact form is too big")
	}
}
