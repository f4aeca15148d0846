package view

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

const (
	cachedJournals = 256
	// journalPage keeps a reply well under the size that a source accepts.
	journalPage = 10_000
)

// journalFacts are the secrets that the first entries of a run's journal mark.
type journalFacts struct {
	secrets []string
	entries int
	last    entryKey
}

type entryKey struct {
	sequence           int
	at                 time.Time
	activityInstanceID string
}

func keyOf(e sdk.JournalEntry) entryKey {
	return entryKey{e.Sequence, e.Timestamp.UTC(), strings.Clone(e.ActivityInstanceID)}
}

// journalSecrets returns what any entry of a run's journal marks as secret, and with an error, what is known so far.
// A server only appends to a journal, so it is asked for the entries from the last known one on. A file may change anywhere.
func (v *View) journalSecrets(ctx context.Context, src source.Runs, instanceID string) ([]string, error) {
	known, _ := v.journals.Get(instanceID)
	for cached := known.entries > 0; ; cached = false {
		skip := max(known.entries-1, 0)
		entries, total, err := src.Journal(ctx, sdk.JournalQuery{InstanceID: instanceID}, skip, journalPage)
		if err != nil {
			return known.secrets, err
		}
		if known.entries > 0 {
			if cached && (len(entries) == 0 || keyOf(entries[0]) != known.last) {
				known = journalFacts{} // The journal was replaced or cut.
				continue
			}
			entries = entries[min(1, len(entries)):]
		}
		if len(entries) > 0 {
			secrets := slices.Concat(known.secrets, v.redactor.Secrets(evidenceOf(entries).trees...))
			slices.Sort(secrets)
			known = journalFacts{slices.Compact(secrets), known.entries + len(entries), keyOf(entries[len(entries)-1])}
		}
		if len(entries) == 0 || known.entries >= total {
			break
		}
	}
	if !v.local {
		v.journals.Add(strings.Clone(instanceID), known)
	}
	return known.secrets, nil
}

func evidenceOf(entries []sdk.JournalEntry) *evidence {
	found := new(evidence)
	for i := range entries {
		found.add(entries[i].Payload)
		found.addText(entries[i].Message)
	}
	return found
}
