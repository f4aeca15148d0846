package index

import (
	"bytes"
	"database/sql"
	"maps"
	"math"
	"slices"

	"gorm.io/gorm"
)

// Packs let a wide trend read a few hundred values instead of a row for each incident. Every incident
// belongs to one pack, which holds a copy of its fact and its text. New incidents join the last pack,
// so a pack tends to cover a short time. Sums would save little: with thousands of workflows, few
// incidents share a fault, a place and an hour.
const incidentsPerPack = 256

// endOfText follows each text in a pack. No cleaned text holds it.
var endOfText = []byte{0}

// replaceIncidents deletes the incidents of some runs, stores others, and keeps the packs in step.
func (t *Tenant) replaceIncidents(tx *gorm.DB, runIDs []string, incidents []incidentRow) error {
	changed := map[int64]bool{}
	if len(runIDs) > 0 {
		var pack int64
		deletion := fragment{}.then("DELETE FROM "+t.index.using("index_incidents", incidentsByInstance)+
			" WHERE tenant = ? AND instance_id IN ? RETURNING pack", t.key, runIDs)
		if err := deletion.each(tx, func() { changed[pack] = true }, &pack); err != nil {
			return err
		}
	}
	if len(incidents) > 0 {
		var last struct{ Pack, Incidents int64 }
		if err := tx.Raw("SELECT pack, incidents FROM index_packs WHERE tenant = ? ORDER BY pack DESC LIMIT 1", t.key).Scan(&last).Error; err != nil {
			return err
		}
		for i := range incidents {
			incidents[i].Pack = last.Pack + (last.Incidents+int64(i))/incidentsPerPack
			changed[incidents[i].Pack] = true
		}
		if err := insert(tx, "index_incidents", incidents); err != nil {
			return err
		}
	}
	for _, pack := range slices.Sorted(maps.Keys(changed)) {
		if err := t.repack(tx, pack); err != nil {
			return err
		}
	}
	return nil
}

// repack makes a pack anew from the rows of its incidents.
func (t *Tenant) repack(tx *gorm.DB, pack int64) error {
	var facts, texts []byte
	var encoded, text sql.RawBytes
	var happened int64
	incidents, covered := 0, span{from: math.MaxInt64}
	members := fragment{}.then("SELECT happened, fact, folded_about FROM "+t.index.using("index_incidents", "index_incidents_pack")+
		" WHERE tenant = ? AND pack = ?", t.key, pack)
	err := members.each(tx, func() {
		incidents++
		covered = span{min(covered.from, happened), max(covered.to, happened)}
		facts, texts = append(facts, encoded...), append(append(texts, text...), endOfText...)
	}, &happened, &encoded, &text)
	if err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM index_packs WHERE tenant = ? AND pack = ?", t.key, pack).Error; err != nil || incidents == 0 {
		return err
	}
	return tx.Exec("INSERT INTO index_packs (tenant, pack, incidents, earliest, latest, facts, texts) VALUES (?, ?, ?, ?, ?, ?, ?)",
		t.key, pack, incidents, covered.from, covered.to, facts, texts).Error
}

// eachPacked visits, in the packs that overlap a span, the facts of the incidents whose text holds some folded text.
func (t *Tenant) eachPacked(db *gorm.DB, within span, folded string, visit func(*fact)) error {
	var facts, texts sql.RawBytes
	names, columns := "facts", []any{&facts}
	if folded != "" {
		names, columns = "facts, texts", []any{&facts, &texts}
	}
	wanted := []byte(folded)
	packs := fragment{}.then("SELECT "+names+" FROM index_packs WHERE tenant = ? AND earliest <= ? AND latest >= ?", t.key, within.to, within.from)
	return packs.each(db, func() {
		if !bytes.Contains(texts, wanted) {
			return
		}
		rest := []byte(texts)
		eachEncoded(facts, func(f *fact) {
			var text []byte
			if text, rest, _ = bytes.Cut(rest, endOfText); bytes.Contains(text, wanted) {
				visit(f)
			}
		})
	}, columns...)
}
