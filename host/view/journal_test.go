package view

import (
	"context"
	"slices"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk"
)

// growingJournal counts the entries that are read from it.
type growingJournal struct {
	source.Runs
	entries []sdk.JournalEntry
	read    int
}

func (j *growingJournal) Journal(_ context.Context, _ sdk.JournalQuery, skip, take int) ([]sdk.JournalEntry, int, error) {
	page := j.entries[min(skip, len(j.entries)):min(skip+take, len(j.entries))]
	j.read += len(page)
	return page, len(j.entries), nil
}

func TestAServersJournalIsReadFromWhereItWasLeft(t *testing.T) {
	redactor, err := redact.New(redact.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	v, journal := New("acme", folder.Open(t.TempDir(), hclog.NewNullLogger()), redactor, nil), &growingJournal{}
	v.local = false
	entry := func(sequence int, secret string) sdk.JournalEntry {
		return sdk.JournalEntry{Sequence: sequence, Message: "Server=db;Password=" + secret + ";"}
	}
	a, b, c := entry(0, "alder"), entry(1, "birch"), entry(2, "cedar")
	for i, step := range []struct {
		entries []sdk.JournalEntry
		read    int
		secrets []string
	}{
		{nil, 0, nil},
		{[]sdk.JournalEntry{a, c}, 2, []string{"alder", "cedar"}},
		{[]sdk.JournalEntry{a, c}, 1, []string{"alder", "cedar"}},
		{[]sdk.JournalEntry{a, b, c}, 2 + 3, []string{"alder", "birch", "cedar"}}, // An entry came late.
		{[]sdk.JournalEntry{a, b, c, entry(3, "dogwood")}, 2, []string{"alder", "birch", "cedar", "dogwood"}},
		{[]sdk.JournalEntry{b}, 1, []string{"birch"}},
	} {
		journal.entries, journal.read = step.entries, 0
		if got, err := v.journalSecrets(t.Context(), journal, "run"); err != nil || !slices.Equal(got, step.secrets) || journal.read != step.read {
			t.Errorf("step %d: got %v, %v from %d entries; want %v from %d", i, got, err, journal.read, step.secrets, step.read)
		}
	}
}
