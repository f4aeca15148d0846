package elsatest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// MissingMaterializer is a materializerName that the server lacks, so it cannot load a workflow that has it.
const MissingMaterializer = "Missing"

// definition is one version. Its labels are ids, and its name and description repeat those in content.
type definition struct {
	sdk.DefinitionSummary
	tenant string
	// content is the JSON of the fields that a save replaces.
	content []byte
}

type label struct{ id, name, tenant string }

// PutDefinition stores a version with the ids, flags, providerName and labels that its JSON has, in place of any
// with that id or version. Unlike a save it drops nothing, but activities that are not installed get Elsa's stand-in.
func (t *Tenant) PutDefinition(data []byte) {
	t.server.t.Helper()
	doc, err := workflow.Parse(data)
	t.must(err)
	defer t.lock()()
	d := &definition{DefinitionSummary: decode.DefinitionSummary(doc.Tree), tenant: t.id}
	d.ID, d.Labels = cmp.Or(d.ID, newID()), mapped(d.Labels, t.labelID)
	standInForUnknown(doc, t.installed().catalog)
	d.setContent(doc)
	store := &t.server.store
	store.definitions = append(slices.DeleteFunc(store.definitions, func(old *definition) bool {
		return old.tenant == t.id && (old.ID == d.ID || old.DefinitionID == d.DefinitionID && old.Version == d.Version)
	}), d)
	t.settleFlags(d.DefinitionID)
}

// settleFlags leaves the highest version the latest, and the highest published one the only one published.
func (t *Tenant) settleFlags(definitionID string) {
	published := false
	for i, d := range t.versions(definitionID) {
		d.IsLatest, d.IsPublished = i == 0, d.IsPublished && !published
		published = published || d.IsPublished
	}
}

// versions returns those of a workflow, the highest first.
func (t *Tenant) versions(definitionID string) []*definition {
	found := t.definitions(func(d *definition) bool { return d.DefinitionID == definitionID })
	slices.SortFunc(found, func(a, b *definition) int { return b.Version - a.Version })
	return found
}

func (t *Tenant) definitions(match func(*definition) bool) []*definition {
	var found []*definition
	for _, d := range t.server.store.definitions {
		if match(d) && t.sees(d.tenant) {
			found = append(found, d)
		}
	}
	return found
}

// Versions returns the models of a workflow's versions, the latest first.
func (t *Tenant) Versions(definitionID string) []*workflow.Document {
	defer t.lock()()
	return mapped(t.versions(definitionID), func(d *definition) *workflow.Document { return &workflow.Document{Tree: d.model()} })
}

// DeleteDefinition deletes a workflow and its instances.
func (t *Tenant) DeleteDefinition(definitionID string) {
	defer t.lock()()
	store := &t.server.store
	store.definitions = slices.DeleteFunc(store.definitions, func(d *definition) bool { return d.tenant == t.id && d.DefinitionID == definitionID })
	for key, run := range store.instances {
		if key.tenant == t.id && run.DefinitionID == definitionID {
			delete(store.instances, key)
		}
	}
	t.generated.hideRunsOf(definitionID)
}

func (t *Tenant) labelID(name string) string {
	store := &t.server.store
	for _, l := range store.labels {
		if l.tenant == t.id && l.name == name {
			return l.id
		}
	}
	store.labels = append(store.labels, label{newID(), name, t.id})
	return store.labels[len(store.labels)-1].id
}

func (d *definition) setContent(doc *workflow.Document) {
	content := copyFields(jsontree.NewObject(), doc.Tree, "name", "description", "toolVersion")
	for _, key := range []string{"variables", "inputs", "outputs", "outcomes"} {
		content.Set(key, jsontree.NewArray(doc.Tree.Get(key).List()...))
	}
	content.Set("customProperties", jsontree.NewObject()).Set("options", jsontree.NewObject())
	d.content = copyFields(content, doc.Tree, "customProperties", "options", "root").JSON()
	d.Name, d.Description = doc.Name(), doc.Tree.Get("description").Str()
}

// identity returns the fields that a summary and a model share.
func (d *definition) identity() *jsontree.Node {
	self := jsontree.NewObject().Set("href", jsontree.NewString("/workflow-definitions/"+d.DefinitionID)).
		Set("rel", jsontree.NewString("self")).Set("method", jsontree.NewString("GET"))
	return jsontree.NewObject().
		Set("links", jsontree.NewArray(self)).
		Set("id", jsontree.NewString(d.ID)).
		Set("definitionId", jsontree.NewString(d.DefinitionID)).
		Set("version", jsontree.NewInt(d.Version)).
		Set("createdAt", timeNode(d.CreatedAt)).
		Set("isLatest", jsontree.NewBool(d.IsLatest)).
		Set("isPublished", jsontree.NewBool(d.IsPublished)).
		Set("isReadonly", jsontree.NewBool(d.IsReadonly))
}

func (d *definition) model() *jsontree.Node {
	content, _ := jsontree.Parse(d.content) // It was written from a tree.
	model := d.identity().Set("isSystem", jsontree.NewBool(d.IsSystem))
	model.Members = append(model.Members, content.Fields()...)
	return model
}

func (s *Server) definitionSummary(d *definition) *jsontree.Node {
	summary := d.identity().Set("materializerName", jsontree.NewString(d.MaterializerName))
	for key, text := range map[string]string{"name": d.Name, "description": d.Description, "providerName": d.ProviderName} {
		if text != "" {
			summary.Set(key, jsontree.NewString(text))
		}
	}
	if s.version >= V38 {
		summary.Set("isMaterializerAvailable", jsontree.NewBool(d.MaterializerName != MissingMaterializer))
	}
	return summary
}

// versionFilter reads versionOptions, which is case-sensitive. It returns nil for a value that Elsa does not know.
func versionFilter(option string) func(*definition) bool {
	if number, err := strconv.ParseInt(option, 10, 32); err == nil {
		return func(d *definition) bool { return d.Version == int(number) }
	}
	return map[string]func(*definition) bool{
		"AllVersions":        func(*definition) bool { return true },
		"Latest":             func(d *definition) bool { return d.IsLatest },
		"Published":          func(d *definition) bool { return d.IsPublished },
		"Draft":              func(d *definition) bool { return !d.IsPublished },
		"LatestOrPublished":  func(d *definition) bool { return d.IsLatest || d.IsPublished },
		"LatestAndPublished": func(d *definition) bool { return d.IsLatest && d.IsPublished },
	}[option]
}

func (s *Server) listDefinitions(c *call) reply {
	args := c.arguments()
	orderBy := cmp.Or(args.one("orderBy"), "Name")
	compare := map[string]func(a, b *definition) int{
		"Name":    func(a, b *definition) int { return strings.Compare(a.Name, b.Name) },
		"Created": func(a, b *definition) int { return a.CreatedAt.Compare(b.CreatedAt) },
		"Version": func(a, b *definition) int { return a.Version - b.Version },
	}[orderBy]
	hasVersion := versionFilter(cmp.Or(args.one("versionOptions"), "AllVersions"))
	if hasVersion == nil || compare == nil {
		return serverError
	}
	ids, definitionIDs, term := args.all("ids"), args.all("definitionIds"), args.one("searchTerm")
	rows := c.tenant.definitions(func(d *definition) bool {
		return allows(ids, d.ID) && allows(definitionIDs, d.DefinitionID) && hasVersion(d) &&
			(term == "" || containsFold(d.Name+"\n"+d.Description, term) || strings.Contains(d.ID+"\n"+d.DefinitionID, term))
	})
	sortRows(rows, args.descending(orderBy), compare, func(d *definition) string { return d.ID })
	from, to := args.window(len(rows))
	return paged(mapped(rows[from:to], s.definitionSummary), len(rows))
}

func isUnloadable(d *definition) bool { return d.MaterializerName == MissingMaterializer }

func (s *Server) manyByID(c *call) reply {
	ids := c.arguments().all("ids")
	rows := c.tenant.definitions(func(d *definition) bool { return allows(ids, d.ID) })
	if slices.ContainsFunc(rows, isUnloadable) {
		return serverError
	}
	return unpaged(mapped(rows, (*definition).model))
}

// one answers for the first of the rows that match.
func one(c *call, match func(*definition) bool, render func(*definition) *jsontree.Node) reply {
	switch rows := c.tenant.definitions(match); {
	case len(rows) == 0:
		return notFound
	case isUnloadable(rows[0]):
		return badRequest(http.StatusUnprocessableEntity, "The workflow's materializer is not available.")
	default:
		return ok(render(rows[0]))
	}
}

func (s *Server) byID(c *call) reply {
	return one(c, func(d *definition) bool { return d.ID == c.PathValue("id") }, (*definition).model)
}

func (s *Server) byDefinitionID(c *call) reply { return oneVersion(c, (*definition).model) }

func oneVersion(c *call, render func(*definition) *jsontree.Node) reply {
	hasVersion := versionFilter(cmp.Or(c.arguments().one("versionOptions"), "Latest"))
	if hasVersion == nil {
		return serverError
	}
	definitionID := c.PathValue("definitionId")
	return one(c, func(d *definition) bool { return d.DefinitionID == definitionID && hasVersion(d) }, render)
}

func (s *Server) definitionView(c *call) reply {
	switch c.PathValue("view") {
	case "export":
		return c.guard(s.export, "read:workflow-definitions")
	case "labels":
		return c.guard(labelsOfVersion, "read:workflow-definition-labels")
	default:
		return notFound
	}
}

func (s *Server) export(c *call) reply {
	return oneVersion(c, func(d *definition) *jsontree.Node {
		file := s.stampTenant(d.model(), d.tenant)
		file.Delete("links")
		return file.Set("$schema", jsontree.NewString("https://elsaworkflows.io/schemas/workflow-definition/v3.0.0/schema.json"))
	})
}

// labelsOfVersion takes a version's id where its neighbours take a workflow's.
func labelsOfVersion(c *call) reply {
	rows := c.tenant.definitions(func(d *definition) bool { return d.ID == c.PathValue("definitionId") })
	if len(rows) == 0 {
		return notFound
	}
	return ok(object{"items": rows[0].Labels})
}

func (s *Server) listLabels(c *call) reply {
	rows := slices.DeleteFunc(slices.Clone(s.store.labels), func(l label) bool { return !c.tenant.sees(l.tenant) })
	from, to := c.arguments().window(len(rows))
	return paged(mapped(rows[from:to], func(l label) *jsontree.Node {
		return s.stampTenant(jsontree.NewObject(), l.tenant).Set("id", jsontree.NewString(l.id)).
			Set("name", jsontree.NewString(l.name)).Set("normalizedName", jsontree.NewString(strings.ToLower(l.name)))
	}), len(rows))
}
