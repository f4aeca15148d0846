package view

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// cachedFacts covers the latest and published versions of 10,000 workflows.
const cachedFacts = 25_000

// content is what follows from a raw document and the catalog's sensitive inputs.
type content struct {
	document                                  *workflow.Document
	revision                                  string
	hidden                                    map[string]string
	activityTypes, variables, inputs, outputs []string
	facts                                     facts
}

// facts are what a version of a workflow says about the secrets in its runs.
type facts struct {
	secrets     []string
	sources     []string                        // the variables and inputs that give a sensitive input its value
	sensitive   map[string]*workflow.Descriptor // by activity id, for those with sensitive inputs
	sensitivity string
	editable    bool // a draft or a file, which changes in place
	// exact says that sensitive covers every activity of a run: the facts are those of the run's own
	// version, and it holds no other workflow or unknown type whose activities it cannot list.
	exact bool
}

// Definition reads one version afresh and hides its secrets. It works without a catalog.
func (v *View) Definition(ctx context.Context, ref sdk.DefinitionRef) (*sdk.Definition, error) {
	raw, err := v.src.Definition(ctx, ref)
	if err != nil {
		return nil, err
	}
	return v.present(raw, v.cachedContent(ctx, raw)), nil
}

// Mask hides the secrets of a version that the caller has read. It is for bulk reads, and leaves the cache of Definition alone.
func (v *View) Mask(ctx context.Context, raw *source.Definition) *sdk.Definition {
	return v.present(raw, v.mask(raw.Document, v.lastCatalog(ctx)))
}

func (v *View) cachedContent(ctx context.Context, raw *source.Definition) *content {
	catalog := v.lastCatalog(ctx)
	cached, ok := v.masked.get(raw.ID)
	ok = ok && cached.facts.sensitivity == catalog.sensitivity
	if ok && cached.isOf(raw.Document) {
		return cached.content
	}
	text := raw.Document.Tree.JSON()
	digest := sha256.Sum256(text)
	if !ok || cached.digest != digest {
		cached.content = v.mask(raw.Document, catalog)
	}
	v.masked.put(raw.ID, newMaskEntry(raw.Document, cached.content, digest, len(text)))
	return cached.content
}

func (v *View) mask(raw *workflow.Document, catalog *Catalog) *content {
	masked := v.redactor.Definition(raw, catalog.forMasking(raw))
	doc := masked.Document
	c := &content{
		document:      doc,
		revision:      v.Revision(raw),
		hidden:        map[string]string{},
		activityTypes: doc.ActivityTypes(),
		variables:     names(doc.Variables()),
		inputs:        names(doc.Tree.Get("inputs").List()),
		outputs:       names(doc.Tree.Get("outputs").List()),
		facts:         facts{sensitivity: catalog.sensitivity, exact: true, sources: masked.SecretSources()},
	}
	// Facts outlive the document, whose strings may share one large buffer.
	for placeholder, secret := range masked.Hidden {
		c.facts.secrets = append(c.facts.secrets, strings.Clone(secret))
		// The digest is tied to its place, so that it does not tell which other secrets are the same.
		c.hidden[placeholder] = v.Digest(fmt.Appendf(nil, "%q%s%s", raw.DefinitionID(), placeholder, secret))
	}
	for _, a := range doc.Activities() {
		switch d := catalog.raw.Resolve(a.Type, a.Version); {
		case d == nil || d.WorkflowDefinitionID() != "":
			c.facts.exact = false
		case hasSensitiveInput(d):
			if c.facts.sensitive == nil {
				c.facts.sensitive = map[string]*workflow.Descriptor{}
			}
			c.facts.sensitive[strings.Clone(a.ID)] = d
		}
	}
	return c
}

// present joins a version's summary to its masked content, and keeps its facts for its runs.
func (v *View) present(raw *source.Definition, c *content) *sdk.Definition {
	r := knowing(v.redactor, v.remember(raw, c).secrets)
	summary := raw.DefinitionSummary
	summary.Name, summary.Description = r.Text(summary.Name), r.Text(summary.Description)
	summary.Labels = nil
	for _, label := range raw.Labels {
		summary.Labels = append(summary.Labels, r.Text(label))
	}
	if summary.IsPublished {
		summary.PublishedVersion = summary.Version
	}
	summary.ActivityTypes, summary.Variables, summary.Inputs, summary.Outputs = c.activityTypes, c.variables, c.inputs, c.outputs
	return &sdk.Definition{DefinitionSummary: summary, Revision: c.revision, Hidden: c.hidden, Document: c.document}
}

func (v *View) remember(raw *source.Definition, c *content) *facts {
	known := c.facts
	known.editable = raw.IsLatest && !raw.IsPublished || v.local
	v.facts.Add(strings.Clone(raw.ID), &known)
	return &known
}

// factsOf returns what is known of the version that a run used. If the version cannot be read,
// it returns the error together with the facts of the last read, or with empty ones.
// With fresh set it reads an editable version again.
func (v *View) factsOf(ctx context.Context, run sdk.InstanceSummary, fresh bool) (*facts, error) {
	sensitivity := v.Sensitivity(ctx)
	key := cmp.Or(run.DefinitionVersionID, run.DefinitionID+"\n"+strconv.Itoa(run.Version))
	known, ok := v.facts.Get(key)
	if ok && known.sensitivity == sensitivity && (!fresh || !known.editable) {
		return known, nil
	}
	if !ok {
		known = &facts{}
	}
	raw, err := v.versionOf(ctx, run)
	switch {
	case err == nil:
		found := v.remember(raw, v.cachedContent(ctx, raw))
		if raw.ID != key {
			other := *found
			other.editable, other.exact = true, false
			found = &other
			v.facts.Add(strings.Clone(key), found)
		}
		return found, nil
	case errors.Is(err, sdk.NotFound) || v.src.Status().Absent[source.Definitions]:
		gone := *known
		gone.sensitivity, gone.editable = sensitivity, true
		v.facts.Add(strings.Clone(key), &gone)
		return &gone, nil
	default:
		return known, err
	}
}

// versionOf falls back on the version's number and then on the latest version, since a folder's
// files may lack version ids and old versions get deleted, while secrets mostly stay the same.
func (v *View) versionOf(ctx context.Context, run sdk.InstanceSummary) (raw *source.Definition, err error) {
	err = sdk.NotFound
	for _, ref := range []sdk.DefinitionRef{
		{VersionID: run.DefinitionVersionID},
		{DefinitionID: run.DefinitionID, Version: run.Version},
		{DefinitionID: run.DefinitionID},
	} {
		if (ref.VersionID != "" || ref.DefinitionID != "") && errors.Is(err, sdk.NotFound) {
			raw, err = v.src.Definition(ctx, ref)
		}
	}
	return raw, err
}

func hasSensitiveInput(d *workflow.Descriptor) bool {
	return slices.ContainsFunc(d.Inputs, func(in workflow.InputDescriptor) bool { return in.IsSensitive })
}

func knowing(r *redact.Redactor, secrets []string) *redact.Redactor {
	if len(secrets) == 0 {
		return r
	}
	return r.Knowing(secrets...)
}

func names(declarations []*jsontree.Node) []string {
	found := make([]string, 0, len(declarations))
	for _, declaration := range declarations {
		if name := declaration.Get("name").Str(); name != "" {
			found = append(found, name)
		}
	}
	return found
}
