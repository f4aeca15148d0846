package index

import (
	"database/sql"
	"encoding/binary"
	"strings"

	"gorm.io/gorm"

	"github.com/weaver/weaver/sdk"
)

// fact is what trends need to know of one incident. It is stored as one value, so that many can be joined into a pack.
type fact struct {
	fingerprint                  string
	happened                     int64
	version                      int
	definitionID, activityID, id string
	// ofRun counts the incidents of the run that have this fingerprint.
	ofRun int
}

// fewIncidents is the most that are read from their own rows rather than from the packs.
const fewIncidents = 2000

// An encoded fact is its three numbers, and then each text after its length, which longestKey keeps within two bytes.
const factNumberBytes = 16

func (f *fact) encode() []byte {
	b := binary.LittleEndian.AppendUint64(nil, uint64(f.happened))
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, uint32(f.version)), uint32(f.ofRun))
	for _, text := range []string{f.fingerprint, f.definitionID, f.activityID, f.id} {
		b = append(binary.LittleEndian.AppendUint16(b, uint16(len(text))), text...)
	}
	return b
}

// eachEncoded visits facts that were joined. Their texts keep all of those in memory, so visit copies what it keeps.
func eachEncoded(joined []byte, visit func(*fact)) {
	var f fact
	texts, at := string(joined), 0
	text := func() string {
		start := at + 2
		at = start + int(binary.LittleEndian.Uint16(joined[at:]))
		return texts[start:at]
	}
	for at < len(joined) {
		numbers := joined[at : at+factNumberBytes]
		at += factNumberBytes
		f.happened = int64(binary.LittleEndian.Uint64(numbers))
		f.version, f.ofRun = int(int32(binary.LittleEndian.Uint32(numbers[8:]))), int(binary.LittleEndian.Uint32(numbers[12:]))
		f.fingerprint, f.definitionID, f.activityID, f.id = text(), text(), text(), text()
		visit(&f)
	}
}

// runOf returns the start of an incident's id, which is that of its run.
func runOf(incidentID string) string {
	return incidentID[:max(strings.LastIndexByte(incidentID, '~'), 0)]
}

// eachFact visits the facts of the incidents that match a query, in no order. It holds only some at a time, so visit copies what it keeps.
func (t *Tenant) eachFact(db *gorm.DB, scope Scope, q sdk.IncidentQuery, visit func(*fact)) error {
	incidents := t.incidentsMatching(scope, q)
	r := incidents.reach
	if q.InstanceID != "" || !r.workflows.all && len(r.workflows.ids) <= fewWorkflows {
		var encoded sql.RawBytes
		var joined []byte
		found, query := 0, incidents.rows("fact", r.span).then(" LIMIT ?", fewIncidents+1)
		if err := query.each(db, func() { found, joined = found+1, append(joined, encoded...) }, &encoded); err != nil {
			return err
		}
		if found <= fewIncidents {
			eachEncoded(joined, visit)
			return nil
		}
	}
	holds := r.holder()
	run, activity, fingerprint := asked(q.InstanceID), asked(q.ActivityID), asked(q.Fingerprint)
	return t.eachPacked(db, r.span, searchText(q.Query), func(f *fact) {
		if (activity == "" || f.activityID == activity) && (fingerprint == "" || f.fingerprint == fingerprint) &&
			(run == "" || runOf(f.id) == run) && holds(f) {
			visit(f)
		}
	})
}
