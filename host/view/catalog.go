package view

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Catalog is a tenant's activities, with the secrets in their descriptions and default values hidden.
type Catalog struct {
	*workflow.Catalog
	// Revision changes with the catalog, and no two tenants share one.
	Revision string

	raw *workflow.Catalog
	// sensitive has the sensitive inputs of all types, for state whose type is not known.
	sensitive   workflow.Descriptor
	sensitivity string
}

// unknownCatalog stands for one that a source has, and has not been able to give yet. Any input may then be sensitive.
var unknownCatalog = &Catalog{sensitivity: "unknown"}

// references are the properties of an activity that name another, or a workflow.
var references = []string{"start", "initialState", "currentState", "workflowDefinitionId", "workflowDefinitionVersionId"}

// forMasking returns the descriptors by which a document is masked.
func (c *Catalog) forMasking(doc *workflow.Document) *workflow.Catalog {
	if c != unknownCatalog {
		return c.raw
	}
	byType := map[string]*workflow.Descriptor{}
	for _, a := range doc.Activities() {
		if byType[a.Type] == nil {
			byType[a.Type] = &workflow.Descriptor{TypeName: a.Type, Version: a.Version}
		}
		d := byType[a.Type]
		for _, m := range a.Node.Fields() {
			isInput := m.Value.Get("expression") != nil || m.Value.Is(jsontree.String) && !slices.Contains(references, m.Key)
			if isInput && d.Input(m.Key) == nil {
				d.Inputs = append(d.Inputs, workflow.InputDescriptor{Name: m.Key, IsSensitive: true})
			}
		}
	}
	return workflow.NewCatalog(slices.Collect(maps.Values(byType))...)
}

// LacksCatalog reports whether the values of all inputs are hidden, since it is not known which are sensitive.
func (v *View) LacksCatalog(ctx context.Context) bool { return v.lastCatalog(ctx) == unknownCatalog }

// Catalog returns the same pointer until the activities change.
func (v *View) Catalog(ctx context.Context) (*Catalog, error) {
	raw, err := v.src.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if last := v.catalog.Load(); last != nil && last.raw == raw {
		return last, nil
	}
	v.catalogMu.Lock()
	defer v.catalogMu.Unlock()
	if last := v.catalog.Load(); last != nil && last.raw == raw {
		return last, nil
	}
	catalog, err := v.prepareCatalog(raw)
	if err != nil {
		return nil, err
	}
	v.catalog.Store(catalog)
	return catalog, nil
}

// Sensitivity changes when the set of inputs that the catalog marks as sensitive does, and with it
// what the view hides. It is empty if there are none, or if a folder has no catalog.
func (v *View) Sensitivity(ctx context.Context) string { return v.lastCatalog(ctx).sensitivity }

// lastCatalog is the best knowledge of sensitive inputs, which an outage must not erase.
func (v *View) lastCatalog(ctx context.Context) *Catalog {
	if catalog, err := v.Catalog(ctx); err == nil {
		return catalog
	}
	if last := v.catalog.Load(); last != nil {
		return last
	}
	if v.src.Status().Absent[source.Activities] {
		return &Catalog{}
	}
	return unknownCatalog
}

func (v *View) prepareCatalog(raw *workflow.Catalog) (*Catalog, error) {
	catalog := &Catalog{raw: raw}
	descriptors := make([]*workflow.Descriptor, len(raw.Descriptors))
	var sensitive []byte
	for i, d := range raw.Descriptors {
		descriptors[i] = v.hideDescriptor(d)
		for _, input := range d.Inputs {
			if input.IsSensitive {
				catalog.sensitive.Inputs = append(catalog.sensitive.Inputs, input)
				sensitive = append(sensitive, d.TypeName+" "+input.Name+"\n"...)
			}
		}
	}
	catalog.Catalog = workflow.NewCatalog(descriptors...)
	catalog.Syntaxes, catalog.Warnings = raw.Syntaxes, raw.Warnings
	catalog.Catalog = catalog.Requiring(v.RequiredInputs)
	content := sha256.New()
	if err := jsontree.EncodeTo(content, catalog.Catalog); err != nil {
		return nil, err
	}
	catalog.Revision = v.Digest(content.Sum(nil))
	if len(sensitive) > 0 {
		catalog.sensitivity = v.Digest(sensitive)
	}
	return catalog, nil
}

// hideDescriptor returns d itself if it holds no secret, as nearly all do.
func (v *View) hideDescriptor(d *workflow.Descriptor) *workflow.Descriptor {
	hidden := *d
	hidden.Description = v.redactor.Text(d.Description)
	copied := false
	for i, input := range d.Inputs {
		description, value := v.redactor.Text(input.Description), v.hideDefault(input)
		if description == input.Description && value.Equal(input.DefaultValue) {
			continue
		}
		if !copied {
			hidden.Inputs, copied = slices.Clone(d.Inputs), true
		}
		hidden.Inputs[i].Description, hidden.Inputs[i].DefaultValue = description, value
	}
	if !copied && hidden.Description == d.Description {
		return d
	}
	return &hidden
}

func (v *View) hideDefault(input workflow.InputDescriptor) *jsontree.Node {
	switch {
	case isBlank(input.DefaultValue):
		return input.DefaultValue
	case input.IsSensitive:
		return jsontree.NewString(redact.Marker)
	}
	named := hideTree(v.redactor, jsontree.NewObject().Set(input.Name, input.DefaultValue))
	return named.Members[0].Value
}

// isBlank reports whether a value is too plain to be a secret.
func isBlank(n *jsontree.Node) bool {
	return n.Is(jsontree.Bool) || n.Str() == "" && len(n.List()) == 0 && len(n.Fields()) == 0
}

// hideTree returns a redacted copy.
func hideTree(r *redact.Redactor, tree *jsontree.Node) *jsontree.Node {
	if tree == nil {
		return nil
	}
	hidden := tree.Clone()
	r.Tree(hidden)
	return hidden
}
