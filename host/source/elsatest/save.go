package elsatest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

var forbidden = reply{status: http.StatusForbidden}

// Save saves a model as Studio would: over the draft, or as the successor of a published version.
func (t *Tenant) Save(model []byte) {
	t.server.t.Helper()
	tree := t.parse(model)
	defer t.lock()()
	if _, refusal := t.save(tree); refusal.status != 0 {
		t.must(fmt.Errorf("the save was refused with %d", refusal.status))
	}
}

// Publish publishes a workflow's latest version.
func (t *Tenant) Publish(definitionID string) {
	t.server.t.Helper()
	defer t.lock()()
	versions := t.versions(definitionID)
	if len(versions) == 0 {
		t.must(fmt.Errorf("there is no workflow %q", definitionID))
	}
	t.publish(versions[0])
}

func (t *Tenant) publish(latest *definition) {
	latest.IsPublished = true
	t.settleFlags(latest.DefinitionID)
}

// save checks no version: the last writer wins, and a deleted workflow comes back.
func (t *Tenant) save(model *jsontree.Node) (saved *definition, refusal reply) {
	if model.Get("root").Is(jsontree.Null) {
		model.Set("root", jsontree.NewObject().Set("id", jsontree.NewString("Sequence1")).Set("type", jsontree.NewString("Elsa.Sequence")))
	}
	doc, err := workflow.FromTree(model)
	if err != nil || !normalize(doc, t.installed().catalog) {
		return nil, serverError
	}
	d := &definition{tenant: t.id}
	d.DefinitionID, d.MaterializerName = cmp.Or(doc.DefinitionID(), newID()), "Json"
	if versions := t.versions(d.DefinitionID); len(versions) > 0 {
		d = versions[0]
	}
	if d.IsReadonly || d.IsSystem || t.server.readOnly {
		return nil, forbidden
	}
	if d.ProviderName != "" {
		doc.Tree.Set("root", d.model().Get("root")) // The provider's source overrides the saved root.
	}
	if d.ID == "" || d.IsPublished {
		d = new(*d)
		d.ID, d.Version, d.IsPublished, d.CreatedAt, d.Labels = newID(), d.Version+1, false, time.Now(), nil
		t.server.store.definitions = append(t.server.store.definitions, d)
	}
	d.setContent(doc)
	t.settleFlags(d.DefinitionID)
	return d, reply{}
}

func (s *Server) save(c *call) reply {
	model := c.body.Get("model")
	if !model.Is(jsontree.Object) {
		return badRequest(http.StatusBadRequest, "The model is required.")
	}
	if doc, err := workflow.FromTree(model); err == nil && s.version >= V38 {
		for _, language := range scriptLanguages(doc) {
			if !c.caller.can([]string{"exec:" + strings.ToLower(language) + "-expressions"}) {
				return forbidden
			}
		}
	}
	d, refusal := c.tenant.save(model)
	if d == nil {
		return refusal
	}
	if c.body.Get("publish").True() {
		c.tenant.publish(d)
	}
	return s.saved(d, false)
}

func (s *Server) publish(c *call) reply {
	versions := c.tenant.versions(c.PathValue("definitionId"))
	if len(versions) == 0 {
		return notFound
	}
	if s.readOnly {
		return forbidden
	}
	already := versions[0].IsPublished
	c.tenant.publish(versions[0])
	return s.saved(versions[0], already)
}

func (s *Server) saved(d *definition, alreadyPublished bool) reply {
	body := object{"workflowDefinition": d.model(), "alreadyPublished": alreadyPublished, "consumingWorkflowCount": 0}
	if s.version >= V38 {
		body["validationErrors"] = []string{}
	}
	return ok(body)
}

// scriptLanguages lists each use of a language that needs a permission of its own.
func scriptLanguages(doc *workflow.Document) []string {
	var found []string
	for _, a := range doc.Activities() {
		for _, language := range []string{"CSharp", "Python"} {
			if a.Type == "Elsa.Run"+language || slices.ContainsFunc(a.Expressions(), func(e workflow.Expression) bool { return e.Syntax == language }) {
				found = append(found, language)
			}
		}
	}
	return found
}
