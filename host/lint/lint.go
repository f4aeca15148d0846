// Package lint validates workflow files, for teams who keep them in git.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/review"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
	"github.com/weaver/weaver/sdk/workflow/validate"
)

// CodeUnreadable is the finding for a file that is not an Elsa 3 workflow in JSON.
const CodeUnreadable = "unreadable-file"

// Options adjust a run.
type Options struct {
	// Activities is the catalog for all files. By default each has the nearest activities.json in or above its folder.
	Activities string
	// RequiredInputs are required on top of those that a catalog marks, by activity type.
	RequiredInputs map[string][]string
	// Strict makes a warning fail a file.
	Strict bool
}

// Run validates the named files, and the JSON files in and below the named folders.
// It fails only if it cannot do its job; faults in workflows are in the report.
func Run(paths []string, options Options) (*Report, error) {
	files, skipped, err := collect(paths)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no workflow file is in %s", strings.Join(paths, ", "))
	}
	redactor, err := redact.New(redact.Rules{})
	if err != nil {
		return nil, err
	}
	known := servers{fixed: options.Activities, byCatalog: map[string]*server{}}
	for _, f := range files {
		if f.server, err = known.of(f.path); err != nil {
			return nil, err
		}
		f.server.add(f)
	}
	report := &Report{Valid: true, Skipped: skipped}
	for _, s := range known.all {
		s.catalog = s.catalog.Requiring(options.RequiredInputs)
		s.publish()
		report.Notes = append(report.Notes, s.notes()...)
	}
	for _, f := range files {
		found := f.check(redactor)
		fails := workflow.HasErrors(found) ||
			options.Strict && slices.ContainsFunc(found, func(d workflow.Diagnostic) bool { return d.Severity == workflow.Warning })
		report.Files = append(report.Files, FileReport{Path: f.path, Valid: !fails, Diagnostics: found})
		report.Valid = report.Valid && !fails
	}
	return report, nil
}

// file is a workflow file, or one that should have been.
type file struct {
	path   string
	doc    *workflow.Document // nil if err is not
	err    error
	server *server
}

func (f *file) check(redactor *redact.Redactor) []workflow.Diagnostic {
	if f.err != nil {
		return []workflow.Diagnostic{{
			Code: CodeUnreadable, Severity: workflow.Error, Path: "$", Message: "The file cannot be validated: " + f.err.Error() + ".",
		}}
	}
	env := validate.Env{Catalog: f.server.catalog, RoutesArePresumed: true}
	if f.server.live[f.doc.DefinitionID()] == f || f.isDraft() {
		for _, route := range f.doc.Routes() {
			env.Routes = append(env.Routes, f.server.routes[validate.RouteKey(route)]...)
		}
	}
	return review.Reviewer{Redactor: redactor, Env: env}.File(f.doc)
}

// says reads a flag that is true unless the file says otherwise: a file written by hand is meant to be deployed.
func (f *file) says(flag string) bool {
	value := f.doc.Tree.Get(flag)
	return value.Is(jsontree.Null) || value.True()
}

func (f *file) isDraft() bool { return !f.says("isPublished") && f.says("isLatest") }

// server stands for the Elsa server that the files with one catalog are deployed to.
type server struct {
	catalogPath string
	catalog     *workflow.Catalog // nil if there is none
	files       []*file
	live        map[string]*file            // the published version, by definition id
	routes      map[string][]workflow.Route // of the live files, by validate.RouteKey
}

func (s *server) add(f *file) {
	if f.doc == nil {
		return
	}
	s.files = append(s.files, f)
	id := cmp.Or(f.doc.DefinitionID(), f.path)
	f.doc.Tree.Set("definitionId", jsontree.NewString(id))
	if earlier := s.live[id]; f.says("isPublished") && (earlier == nil || earlier.doc.Tree.Get("version").Int() < f.doc.Tree.Get("version").Int()) {
		s.live[id] = f
	}
}

// publish gathers the routes once all files are added.
func (s *server) publish() {
	for _, f := range s.files {
		if s.live[f.doc.DefinitionID()] != f {
			continue
		}
		for _, route := range f.doc.Routes() {
			key := validate.RouteKey(route)
			s.routes[key] = append(s.routes[key], route)
		}
	}
}

func (s *server) notes() []string {
	if s.catalog == nil && len(s.files) > 0 {
		return []string{fmt.Sprintf("No activity catalog was found for %s, so these were NOT checked: activity types and versions, "+
			"input names, configured required inputs, most literal types and options, outcomes and triggers. Save Elsa's reply to GET /descriptors/activities as "+
			"activities.json in or above the folder (weaver pull does), or name it with --activities.", count(len(s.files), "file"))}
	}
	var notes []string
	if s.catalog != nil {
		for _, warning := range s.catalog.Warnings {
			notes = append(notes, s.catalogPath+": "+warning)
		}
	}
	return notes
}
