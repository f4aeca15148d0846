package elsa_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsatest"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk/jsontree"
)

func TestScanGetsPastManyRunsAtOneMidnight(t *testing.T) {
	server := start(t)
	midnight := Noon.Add(12 * time.Hour)
	for n := range 2100 {
		server.PutInstance([]byte(Finished(fmt.Sprint("tied-", n), midnight)))
	}
	server.PutInstance([]byte(Finished("after", midnight.Add(time.Minute))))
	server.Intercept("POST /workflow-instances", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		Equal(t, "midnight was sent", bytes.Contains(body, []byte("T00:00:00Z")), false)
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
	src := connected(t, server.KeyConfig())
	first := Scan(t, src, "", time.Time{})
	Equal(t, "runs", len(first.Heads), 2104)
	Equal(t, "runs in an overlap that starts at midnight", len(Scan(t, src, first.Cursor, time.Time{}).Heads), 2101)
	Equal(t, "states loaded", server.Requests(instanceRoute), 0)
}

func TestScanMissesNoRunWhileOthersMove(t *testing.T) {
	t.Parallel()
	server := elsatest.Start(t, elsatest.Options{})
	server.Generate(5, 3500)
	seen, moved := map[string]int{}, 0
	err := connected(t, server.KeyConfig()).ScanInstances(t.Context(), "", time.Time{}, func(batch source.InstanceBatch) error {
		for i, head := range batch.Changed {
			// With numbered pages, each of these would pull an unseen run onto a page that has been read.
			if seen[head.ID]++; len(batch.Changed) > 900 && i < 20 {
				server.PutInstance([]byte(Finished(head.ID, time.Now())))
				server.DeleteInstance(batch.Changed[20+i].ID)
				moved++
			}
		}
		return nil
	})
	reports := 0
	for _, n := range Try(seen, err).Must(t) {
		reports += n
	}
	Equal(t, "runs", len(seen), 3500)
	Equal(t, "reports", reports, 3500+moved)
}

func TestRunFromTheFutureHidesNoOther(t *testing.T) {
	server := start(t)
	server.PutInstance([]byte(Finished("future", time.Now().AddDate(1, 0, 0))))
	src := connected(t, server.KeyConfig())
	cursor := Scan(t, src, "", time.Time{}).Cursor
	server.PutInstance([]byte(Finished("now", time.Now())))
	Equal(t, "the new run", Scan(t, src, cursor, time.Time{}).Heads["now"].ID, "now")
}

func TestIdleServerIsNotAskedForTheSameRunsForever(t *testing.T) {
	server := start(t)
	src := connected(t, server.KeyConfig())
	cursor := Try(jsontree.Parse([]byte(Scan(t, src, "", time.Time{}).Cursor))).Must(t)
	cursor.Set("movedAt", jsontree.NewString(time.Now().Add(-time.Hour).Format(time.RFC3339)))
	last := Scan(t, src, string(cursor.JSON()), time.Time{})
	Equal(t, "runs in the last overlap", len(last.Heads), 1)
	settled := Scan(t, src, last.Cursor, time.Time{})
	Equal(t, "runs after that", settled.Heads, nil)
	server.PutInstance([]byte(Finished("next", Noon.Add(time.Microsecond))))
	Equal(t, "runs after a change", len(Scan(t, src, settled.Cursor, time.Time{}).Heads), 1)
}

func TestCursorOfAnotherServerIsOutdated(t *testing.T) {
	one, other := start(t), elsatest.Start(t, elsatest.Options{Workspace: Workspace(t)})
	cursor := Scan(t, connected(t, one.KeyConfig()), "", time.Time{}).Cursor
	Equal(t, "runs", len(Scan(t, connected(t, other.KeyConfig()), cursor, time.Time{}).Heads), 3)
}

// The time includes the test server's, which runs in the same process.
func BenchmarkFirstSync(b *testing.B) {
	server := elsatest.Start(b, elsatest.Options{})
	server.Generate(10_000, 1_000_000)
	src := connected(b, server.KeyConfig())
	b.Run("10,000 workflows", func(b *testing.B) {
		for b.Loop() {
			Equal(b, "versions", len(Try(src.Definitions(b.Context(), Try(src.DefinitionHeads(b.Context())).Must(b))).Must(b)), 11_000)
		}
	})
	b.Run("1,000,000 instances", func(b *testing.B) {
		for b.Loop() {
			faulted := 0
			err := src.ScanInstances(b.Context(), "", time.Time{}, func(batch source.InstanceBatch) error {
				for _, head := range batch.Changed {
					faulted += head.IncidentCount
				}
				return nil
			})
			Equal(b, "faulted runs", Try(faulted, err).Must(b), 50_000)
		}
	})
}
