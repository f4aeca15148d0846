package index

import "strings"

// fault sums up the incidents that share a fingerprint.
type fault struct {
	fingerprint string
	incidents   int
	first, last int64
	lastID      []byte
	// A run that had the fault once is only counted. One that had it more often is remembered, to count it once.
	singleRuns   int
	repeatedRuns map[string]bool
}

func (f *fault) add(incident *fact) {
	if f.incidents == 0 || incident.happened < f.first {
		f.first = incident.happened
	}
	if f.incidents == 0 || incident.happened > f.last || incident.happened == f.last && incident.id > string(f.lastID) {
		f.last, f.lastID = incident.happened, append(f.lastID[:0], incident.id...)
	}
	f.incidents++
	if incident.ofRun == 1 {
		f.singleRuns++
		return
	}
	if f.repeatedRuns == nil {
		f.repeatedRuns = map[string]bool{}
	}
	f.repeatedRuns[strings.Clone(runOf(incident.id))] = true
}

func (f *fault) instances() int { return f.singleRuns + len(f.repeatedRuns) }
