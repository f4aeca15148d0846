package audit_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/host/store/storetest"
	"github.com/weaver/weaver/sdk"
)

func open(t *testing.T, db *store.DB, dir string) *audit.Log {
	t.Helper()
	log, err := audit.Open(db, dir, []byte("key"))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func record(t *testing.T, log *audit.Log, entries ...audit.Entry) {
	t.Helper()
	if err := errors.Join(log.Record(t.Context(), entries...), log.Checkpoint()); err != nil {
		t.Fatal(err)
	}
}

func TestTheChainSurvivesRefusedChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		log := open(t, storetest.Open(t, dsn), t.TempDir())
		var wg sync.WaitGroup
		for n := range 100 {
			wg.Go(func() {
				err := log.Commit(t.Context(), func(*store.Tx) error {
					if n%4 == 0 {
						return sdk.Errorf(sdk.Conflict, "refused")
					}
					return nil
				}, audit.Entry{Tenant: "acme", Summary: "odd \x00\xff text"})
				if (err != nil) != (n%4 == 0) {
					t.Errorf("commit %d: %v", n, err)
				}
			})
		}
		wg.Wait()
		if count, faults, err := log.Verify(t.Context()); count != 75 || faults != nil || err != nil {
			t.Errorf("got %d records, %v, %v", count, faults, err)
		}
	})
}

func TestVerifyFindsTampering(t *testing.T) {
	for statement, want := range map[string]string{
		"UPDATE audit_records SET actor_id = 'other' WHERE sequence = 2": "record 2",
		"DELETE FROM audit_records WHERE sequence = 1":                   "records 1 to 1 were removed",
		"DELETE FROM audit_records WHERE sequence > 2":                   "records 3 to 4 were removed",
		"DELETE FROM audit_records":                                      "records 1 to 4 were removed",
	} {
		db, dir := storetest.Open(t, storetest.SQLite(t)), t.TempDir()
		record(t, open(t, db, dir), make([]audit.Entry, 4)...)
		if err := db.Write(func(tx *store.Tx) error { return tx.Exec(statement).Error }); err != nil {
			t.Fatal(err)
		}
		// Carrying on after a restart must not cover the tracks.
		log := open(t, db, dir)
		for range 2 {
			if _, faults, err := log.Verify(t.Context()); err != nil || len(faults) != 1 || !strings.Contains(faults[0], want) {
				t.Errorf("%s: got %q, %v; want %q", statement, faults, err, want)
			}
			record(t, log, audit.Entry{})
		}
	}
}

func TestListShowsOnlyWhatTheViewerMaySee(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		log := open(t, storetest.Open(t, dsn), t.TempDir())
		type detail struct {
			Result string `json:"result"`
		}
		record(t, log,
			audit.Entry{Tenant: "acme", Actor: "ops", Type: audit.ToolInvoked, Detail: detail{"rows"}, Needs: []string{sdk.ReadInstances}},
			audit.Entry{Tenant: "other", Actor: "ops", Type: audit.ToolInvoked},
			audit.Entry{Tenant: "acme", Actor: "author", Type: audit.ProposalCreated, ProposalID: "p1"})
		list := func(caller auth.Caller, filter audit.Filter, window store.Window) store.List[audit.Item] {
			caller.Tenant = "acme"
			page, err := log.List(t.Context(), &caller, filter, window)
			if err != nil {
				t.Fatal(err)
			}
			return page
		}
		admin, auditor := auth.Caller{Permissions: []string{"*"}}, auth.Caller{Permissions: []string{auth.ViewAudit}}
		first := list(admin, audit.Filter{}, store.Window{Limit: 1})
		second := list(admin, audit.Filter{}, store.Window{Limit: 1, Cursor: first.Cursor})
		if first.Items[0].ProposalID != "p1" || second.Items[0].Data.Get("result").Str() != "rows" || second.Cursor != "" {
			t.Errorf("got %+v then %+v", first, second)
		}
		if got := list(auditor, audit.Filter{Type: "tool.invoked"}, store.Window{Limit: 9}).Items; len(got) != 1 || got[0].Data.Get("result") != nil {
			t.Errorf("a viewer without %s got %+v", sdk.ReadInstances, got)
		}
		admin.Actor, admin.DefinitionIDs = "author", []string{"one"}
		if got := list(admin, audit.Filter{}, store.Window{Limit: 9}).Items; len(got) != 1 || got[0].ActorID != "author" {
			t.Errorf("a limited viewer got %+v", got)
		}
	})
}
