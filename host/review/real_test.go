package review_test

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

// plant adds secrets to a workflow's texts and scripts, and variables whose
// secret values are words that its structure depends on.
func plant(d *workflow.Document) {
	texts := []string{" Host=db;Password=pl4nted-1;", ` {"apiKey":"pl4nted\u00222"}`, " https://u:pl4nted-3@host/", " pl4nted-4"}
	activities := d.Activities()
	for i, a := range activities {
		for _, e := range a.Expressions() {
			switch {
			case e.Syntax == "JavaScript" && e.Value.Str() != "" && e.Value.Is(jsontree.String):
				e.Value.Text = "var token = 'pl4nted-5';\n" + e.Value.Text
			case e.Syntax == "Literal" && e.Input == "text" && e.Value.Is(jsontree.String):
				e.Value.Text += texts[i%len(texts)]
			}
		}
	}
	last := activities[len(activities)-1]
	variables := jsontree.NewArray(d.Tree.Get("variables").List()...)
	values := []string{"pl4nted-4", "Done", "Literal", last.ID, last.Type}
	if len(variables.Items) > 0 {
		values = append(values, variables.Items[0].Get("name").Str(), variables.Items[0].Get("id").Str())
	}
	for i, value := range values {
		name := string(rune('A'+i)) + "Password"
		variables.Items = append(variables.Items, jsontree.NewObject().Set("id", jsontree.NewString(name)).Set("name", jsontree.NewString(name)).
			Set("typeName", jsontree.NewString("String")).Set("value", jsontree.NewString(value)))
	}
	d.Tree.Set("variables", variables)
}

func TestAReadOfARealWorkflowSentBackChangesNothing(t *testing.T) {
	r := reviewerFor(testenv.ReadFile(t, testenv.ElsaData(t, "activity-descriptors.json")))
	catalog, count := r.Env.Catalog, 0
	err := filepath.WalkDir(testenv.ElsaData(t, "workflows"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".json" {
			return err
		}
		count++
		raw := must(workflow.Parse(testenv.ReadFile(t, path)))
		if places := r.Redactor.Definition(raw, catalog).Places; len(places) > 0 {
			t.Errorf("%s has no secrets, but %v was hidden", path, places)
		}
		plant(raw)
		masked := r.Redactor.Definition(raw, catalog).Document
		if !slices.EqualFunc(masked.Activities(), raw.Activities(), sameStructure) {
			t.Errorf("%s: masking changed the structure", path)
		}
		for _, read := range []*jsontree.Node{masked.Tree, masked.Compact(catalog)} {
			data := read.JSON()
			if strings.Contains(string(data), "pl4nted") {
				t.Errorf("%s: a secret shows in %s", path, data)
			}
			if again := r.Redactor.Typed().JSON(data); !bytes.Equal(again, data) {
				t.Errorf("%s: the gate would make\n%s into\n%s", path, data, again)
			}
			out := must(r.Change(raw, workflow.Change{Draft: read}))
			if workflow.HasErrors(out.Diagnostics) || len(out.Risks) > 0 || !bytes.Equal(out.Raw.Content(), raw.Content()) {
				t.Errorf("%s: %v %v, same content: %v", path, out.Diagnostics, out.Risks, bytes.Equal(out.Raw.Content(), raw.Content()))
			}
		}
		return nil
	})
	if err != nil || count == 0 {
		t.Fatal(count, err)
	}
}

func sameStructure(a, b *workflow.Activity) bool {
	return a.ID == b.ID && a.Type == b.Type && slices.Equal(a.Bindings(), b.Bindings()) &&
		slices.EqualFunc(a.Connections(), b.Connections(), func(x, y workflow.Connection) bool { return x.Node.Equal(y.Node) }) &&
		slices.EqualFunc(a.Expressions(), b.Expressions(), func(x, y workflow.Expression) bool {
			return x.Syntax == y.Syntax && (x.Syntax != "Variable" || x.Value.Equal(y.Value))
		})
}
