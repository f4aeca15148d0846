package configs_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weaver/weaver/configs"
	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

func readCatalog(t *testing.T, path string) *workflow.Catalog {
	t.Helper()
	catalog, err := workflow.ParseCatalog(testenv.ReadFile(t, path))
	if err != nil || len(catalog.Warnings) > 0 {
		t.Fatal(err, catalog)
	}
	return catalog
}

func filesIn(t *testing.T, dir, folder string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, folder, "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in %s: %v", folder, err)
	}
	return paths
}

// facts lists what a workflow depends on in a descriptor.
func facts(d *workflow.Descriptor) []string {
	lines := []string{fmt.Sprint(d.Kind, d.Category, d.IsContainer, d.IsStart, d.IsTerminal, d.IsBrowsable)}
	for _, in := range d.Inputs {
		lines = append(lines, fmt.Sprint("input ", in.Name, " ", in.TypeName, " ", in.IsWrapped, in.IsSensitive))
	}
	for _, out := range d.Outputs {
		lines = append(lines, "output "+out.Name+" "+out.TypeName)
	}
	for _, port := range d.Ports {
		lines = append(lines, "port "+port.Name+" "+port.Type)
	}
	slices.Sort(lines)
	return lines
}

func TestActivitiesAreElsasInOurOwnWords(t *testing.T) {
	elsa := readCatalog(t, testenv.ElsaData(t, "activity-descriptors.json"))
	for _, d := range readCatalog(t, filepath.Join("workspace", "activities.json")).Descriptors {
		if d.Namespace == "Shop" {
			continue
		}
		original := elsa.Find(d.TypeName, d.Version)
		if original == nil {
			t.Errorf("Elsa has no %s", d.TypeName)
			continue
		}
		if diff := cmp.Diff(facts(original), facts(d)); diff != "" {
			t.Errorf("%s:\n%s", d.TypeName, diff)
		}
		copied := slices.ContainsFunc(d.Inputs, func(in workflow.InputDescriptor) bool {
			return original.Input(in.Name) != nil && in.Description == original.Input(in.Name).Description
		})
		if copied || d.Description == original.Description {
			t.Errorf("%s repeats a description of Elsa's", d.TypeName)
		}
	}
}

func TestOnlyTheWorkflowWithAMissingActivityIsInvalid(t *testing.T) {
	env := validate.Env{Catalog: readCatalog(t, filepath.Join("workspace", "activities.json"))}
	for _, path := range filesIn(t, "workspace", "workflows") {
		doc, err := workflow.Parse(testenv.ReadFile(t, path))
		if err != nil {
			t.Fatal(err)
		}
		if found := validate.Check(doc, env); workflow.HasErrors(found) != (doc.DefinitionID() == "fax-supplier") {
			t.Errorf("%s: %+v", path, found)
		}
	}
}

func TestEverySecretIsPlanted(t *testing.T) {
	var all []byte
	for _, path := range filesIn(t, "workspace", "*") {
		all = append(all, testenv.ReadFile(t, path)...)
	}
	for _, secret := range sampletest.Secrets {
		if !bytes.Contains(all, []byte(secret)) {
			t.Errorf("no file has %s", secret)
		}
	}
}

func TestTheRunsOfACopyAreRecent(t *testing.T) {
	dir, now := t.TempDir(), time.Now().AddDate(1, 0, 0)
	if err := configs.CopySample(dir, now); err != nil {
		t.Fatal(err)
	}
	var ages []time.Duration
	for _, path := range filesIn(t, dir, "instances") {
		run, err := decode.RunFile(testenv.ReadFile(t, path), "")
		if err != nil {
			t.Fatal(path, err)
		}
		ages = append(ages, now.Sub(run.Instance.UpdatedAt))
	}
	if newest, oldest := slices.Min(ages), slices.Max(ages); newest < 0 || newest > 10*time.Minute || oldest > 7*24*time.Hour {
		t.Errorf("the runs are between %v and %v old", newest, oldest)
	}
}
