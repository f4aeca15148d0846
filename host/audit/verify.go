package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"gorm.io/gorm"

	"github.com/weaver/weaver/host/keys"
)

// maxFaults bounds the faults that a report describes.
const maxFaults = 100

// Report is what [Verify] found.
type Report struct {
	Records, Hosts int
	// Unanchored counts the records after the checkpoint. Cutting those from the end of a chain would not show.
	Unanchored int
	// Faults describe the first of FaultCount faults.
	Faults     []string
	FaultCount int
}

func (r *Report) fault(format string, args ...any) {
	if r.FaultCount++; r.FaultCount <= maxFaults {
		r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
	}
}

func (r *Report) removed(host string, first, last int64) {
	if first == last {
		r.fault("host %q: record %d was removed", host, first)
	} else {
		r.fault("host %q: records %d to %d were removed", host, first, last)
	}
}

// Verify checks every host's chain against the key, and against the checkpoint in the data folder dir. Hosts may be running.
func Verify(db *gorm.DB, dir string, key []byte) (*Report, error) {
	host, err := keys.Recall(filepath.Join(dir, HostFile))
	if err != nil {
		return nil, err
	}
	s, report := signer{key, host}, new(Report)
	// The checkpoint is read first, so that it is never ahead of the records that are read.
	saved, err := s.readCheckpoint(dir)
	if errors.Is(err, fs.ErrNotExist) {
		report.fault("%s is missing, so records may have been cut from the end", filepath.Join(dir, CheckpointFile))
	} else if err != nil {
		report.fault("%v", err)
	}
	ends, err := s.walk(db, saved, report)
	if err != nil {
		return nil, fmt.Errorf("read the audit, after %d records: %w", report.Records, err)
	}
	for _, host := range slices.Sorted(maps.Keys(saved)) {
		if last := ends[host].Sequence; last < saved[host].Sequence {
			report.removed(host, last+1, saved[host].Sequence)
		}
	}
	report.Hosts = len(ends)
	return report, nil
}

// walk checks each record against the one before it, and returns where the chains end.
func (s signer) walk(db *gorm.DB, saved heads, report *Report) (heads, error) {
	rows, err := db.Model(&record{}).Order("host_id, sequence").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	ends := heads{}
	for ; rows.Next(); report.Records++ {
		var r record
		if err := db.ScanRows(rows, &r); err != nil {
			return nil, err
		}
		before, anchor := ends[r.HostID], saved[r.HostID]
		switch {
		case r.Sequence > before.Sequence+1:
			report.removed(r.HostID, before.Sequence+1, r.Sequence-1)
		case r.Hash != s.hash(before.Hash, &r), r.Sequence == anchor.Sequence && r.Hash != anchor.Hash:
			report.fault("host %q: record %d (%q) was edited or moved", r.HostID, r.Sequence, r.ID)
		}
		if r.Sequence > anchor.Sequence {
			report.Unanchored++
		}
		ends[r.HostID] = link{Sequence: r.Sequence, Hash: r.Hash}
	}
	return ends, rows.Err()
}
