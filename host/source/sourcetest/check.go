package sourcetest

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Running runs a source until the test ends.
func Running[S source.Source](t testing.TB, src S) S {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { src.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return src
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Outcome is the two results of a call.
type Outcome[T any] struct {
	value T
	err   error
}

// Try takes the results of a call, as in Try(src.Catalog(ctx)).Must(t).
func Try[T any](value T, err error) Outcome[T] { return Outcome[T]{value, err} }

// Must returns the value, or ends the test.
func (o Outcome[T]) Must(t testing.TB) T {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o.value
}

// Fails checks that the call failed with a code, and with a message that has each of the parts.
func (o Outcome[T]) Fails(t testing.TB, code sdk.Code, parts ...string) {
	t.Helper()
	if _, public := errors.AsType[*sdk.Error](o.err); !public || !errors.Is(o.err, code) {
		t.Fatalf("got the error %v, want one with the code %s", o.err, code)
	}
	for _, part := range parts {
		if !strings.Contains(o.err.Error(), part) {
			t.Errorf("the error %q lacks %q", o.err, part)
		}
	}
}

// Equal compares two values, taking empty and absent lists for the same.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Comparer((*jsontree.Node).Equal)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Scanned is all that one scan reported.
type Scanned struct {
	// Heads has the last report of each run.
	Heads   map[string]source.InstanceHead
	Removed []string
	Cursor  string
}

// Scan runs one scan to its end.
func Scan(t testing.TB, src source.Source, cursor string, notBefore time.Time) Scanned {
	t.Helper()
	scanned := Scanned{Heads: map[string]source.InstanceHead{}}
	err := src.ScanInstances(t.Context(), cursor, notBefore, func(batch source.InstanceBatch) error {
		for _, head := range batch.Changed {
			scanned.Heads[head.ID] = head
		}
		scanned.Removed, scanned.Cursor = append(scanned.Removed, batch.Removed...), batch.Cursor
		return nil
	})
	return Try(scanned, err).Must(t)
}

// Answers is everything that a source can be asked, for comparing two sources.
type Answers struct {
	Catalog    string
	Versions   map[string]sdk.DefinitionSummary
	Content    map[string]string
	Instances  map[string]*sdk.Instance
	Journals   map[string][]sdk.JournalEntry
	Executions map[string][]sdk.ActivityExecution
}

// Ask reads all of a source.
func Ask(t testing.TB, src source.Archive) Answers {
	t.Helper()
	ctx := t.Context()
	a := Answers{
		Catalog:  string(Try(jsontree.Encode(Try(src.Catalog(ctx)).Must(t))).Must(t)),
		Versions: map[string]sdk.DefinitionSummary{}, Content: map[string]string{}, Instances: map[string]*sdk.Instance{},
		Journals: map[string][]sdk.JournalEntry{}, Executions: map[string][]sdk.ActivityExecution{},
	}
	for _, d := range Try(src.Definitions(ctx, Try(src.Versions(ctx)).Must(t))).Must(t) {
		a.Versions[d.ID], a.Content[d.ID] = d.DefinitionSummary, string(d.Document.Content())
	}
	for id := range Scan(t, src, "", time.Time{}).Heads {
		journal, _, err := src.Journal(ctx, sdk.JournalQuery{InstanceID: id}, 0, math.MaxInt32)
		a.Journals[id] = Try(journal, err).Must(t)
		a.Instances[id] = Try(src.Instance(ctx, id)).Must(t)
		a.Executions[id] = Try(src.Executions(ctx, id, "")).Must(t)
	}
	return a
}
