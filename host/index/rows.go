package index

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// A workflow has a row for its latest version, and a second one if an older version is published.
const (
	latestSlot = iota
	olderSlot
)

func slotOf(isLatest bool) int {
	if isLatest {
		return latestSlot
	}
	return olderSlot
}

// labelTerm is the kind of term for a label; the others are the kinds of workflow.Usage.
const labelTerm = "label"

type definitionRow struct {
	Tenant       int64
	DefinitionID string
	Slot         int
	IsPublished  bool
	// Stamp is that of the workflow's listing, and Revision that of this version's content.
	Stamp, Revision string
	// FoldedTerms has a term for each thing that the version uses, and FoldedTexts its literals and scripts.
	FoldedName, FoldedAbout, FoldedTerms, FoldedTexts string
	// Routes, Summary and Usages are JSON. Only a published version has routes.
	Routes, Summary, Usages string
}

// definitionRows masks the latest and the published version of one workflow.
func (t *Tenant) definitionRows(ctx context.Context, versions []*source.Definition, stamp string) ([]definitionRow, error) {
	var slots [2]*source.Definition
	for _, version := range versions {
		if slot := &slots[slotOf(version.IsLatest)]; (version.IsLatest || version.IsPublished) && (*slot == nil || (*slot).Version < version.Version) {
			*slot = version
		}
	}
	publishedVersion := 0
	for _, version := range slots {
		if version != nil && version.IsPublished {
			publishedVersion = cmp.Or(publishedVersion, version.Version)
		}
	}
	var rows []definitionRow
	for _, version := range slots {
		if version == nil || len(version.DefinitionID) > longestKey {
			continue
		}
		masked := t.view.Mask(ctx, version)
		masked.PublishedVersion = publishedVersion
		row, err := t.definitionRow(masked)
		if err != nil {
			return nil, err
		}
		row.Stamp, row.Revision = stamp, t.revision(version)
		rows = append(rows, row)
	}
	return rows, nil
}

func (t *Tenant) definitionRow(d *sdk.Definition) (definitionRow, error) {
	usages := d.Document.Usages()
	terms, texts := map[string]bool{}, map[string]bool{}
	for _, usage := range usages {
		if usage.Kind == workflow.UsesText {
			texts[fold(usage.Name)] = true
		} else {
			terms[term(usage.Kind, usage.Name)] = true
		}
	}
	for _, label := range d.Labels {
		terms[term(labelTerm, label)] = true
	}
	row := definitionRow{
		Tenant: t.key, DefinitionID: clean(d.DefinitionID), Slot: slotOf(d.IsLatest), IsPublished: d.IsPublished,
		FoldedName:  fold(clip(cmp.Or(d.Name, d.DefinitionID))),
		FoldedAbout: foldAll(append([]string{d.Name, d.Description, d.DefinitionID, d.ID}, d.ActivityTypes...)...),
		FoldedTerms: strings.Join(slices.Sorted(maps.Keys(terms)), ""),
		FoldedTexts: strings.Join(slices.Sorted(maps.Keys(texts)), separator),
	}
	var routesErr, summaryErr, usagesErr error
	if routes := d.Document.Routes(); d.IsPublished && len(routes) > 0 {
		for i := range routes {
			routes[i].DefinitionID = d.DefinitionID
		}
		row.Routes, routesErr = encode(routes)
	}
	row.Summary, summaryErr = encode(d.DefinitionSummary)
	row.Usages, usagesErr = encode(usages)
	return row, cmp.Or(routesErr, summaryErr, usagesErr)
}

// revision covers what a listing does not tell of a version.
func (t *Tenant) revision(version *source.Definition) string {
	return t.view.Digest(append(version.Document.Content(), strings.Join(version.Labels, separator)...))
}

// term is the form in which a definition's row names one thing that it uses.
func term(kind, name string) string { return separator + kind + ":" + fold(name) + separator }

type instanceRow struct {
	Tenant                                 int64
	ID, DefinitionID, VersionID            string
	Version                                int
	Status, SubStatus, CorrelationID, Name string
	IncidentCount                          int
	Created, Updated, Finished             int64
	Stamp                                  int64
	FoldedAbout                            string
}

func (t *Tenant) instanceRow(s sdk.InstanceSummary, stamp int64) instanceRow {
	return instanceRow{
		Tenant: t.key, ID: clean(s.ID), DefinitionID: clean(s.DefinitionID), VersionID: clean(s.DefinitionVersionID), Version: s.Version,
		Status: clean(s.Status), SubStatus: clean(s.SubStatus), CorrelationID: clean(clip(s.CorrelationID)), Name: clean(s.Name),
		IncidentCount: s.IncidentCount, Created: nanos(s.CreatedAt), Finished: nanos(s.FinishedAt), Stamp: stamp,
		Updated:     lastUpdate(s),
		FoldedAbout: foldAll(s.Name, s.ID, s.CorrelationID, s.DefinitionID),
	}
}

func lastUpdate(s sdk.InstanceSummary) int64 {
	return cmp.Or(nanos(s.UpdatedAt), nanos(s.FinishedAt), nanos(s.CreatedAt))
}

func (r instanceRow) summary() sdk.InstanceSummary {
	return sdk.InstanceSummary{
		ID: r.ID, DefinitionID: r.DefinitionID, DefinitionVersionID: r.VersionID, Version: r.Version,
		Status: r.Status, SubStatus: r.SubStatus, CorrelationID: r.CorrelationID, Name: r.Name, IncidentCount: r.IncidentCount,
		CreatedAt: timeOf(r.Created), UpdatedAt: timeOf(r.Updated), FinishedAt: timeOf(r.Finished),
	}
}

type incidentRow struct {
	Tenant                                                int64
	ID, InstanceID, DefinitionID, ActivityID, Fingerprint string
	Happened, Pack                                        int64
	Fact                                                  []byte
	// Incident is JSON.
	FoldedAbout, Incident string
}

func (t *Tenant) incidentRows(incidents []sdk.Incident, run instanceRow) ([]incidentRow, error) {
	rows, alike := make([]incidentRow, len(incidents)), map[string]int{}
	for _, incident := range incidents {
		alike[incident.Fingerprint]++
	}
	for i, incident := range incidents {
		about := []string{incident.ActivityType, incident.Message, incident.ExceptionType, incident.ExceptionMessage}
		for e := incident.Exception; e != nil; e = e.InnerException {
			about = append(about, e.Type, e.Message)
		}
		slices.Sort(about)
		incident.Exception = nil
		encoded, err := encode(incident)
		if err != nil {
			return nil, err
		}
		f := fact{
			fingerprint: incident.Fingerprint, happened: cmp.Or(nanos(incident.Timestamp), run.Updated), version: run.Version,
			definitionID: run.DefinitionID, activityID: clean(clip(incident.ActivityID)), id: clean(incident.ID), ofRun: alike[incident.Fingerprint],
		}
		rows[i] = incidentRow{
			Tenant: t.key, ID: f.id, InstanceID: run.ID, DefinitionID: f.definitionID, ActivityID: f.activityID,
			Fingerprint: f.fingerprint, Happened: f.happened, Fact: f.encode(), FoldedAbout: foldAll(slices.Compact(about)...), Incident: encoded,
		}
	}
	return rows, nil
}

func encode(v any) (string, error) {
	data, err := jsontree.Encode(v)
	return string(data), err
}

func decode[T any](text string) (v T, err error) {
	err = jsontree.Decode([]byte(text), &v)
	return v, err
}

// insert adds rows in statements of one size, which the drivers prepare once.
func insert[Row any](tx *gorm.DB, table string, rows []Row) error {
	const rowsPerStatement = 50
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		if err := tx.Table(table).Create(&batch).Error; err != nil {
			return err
		}
	}
	return nil
}
