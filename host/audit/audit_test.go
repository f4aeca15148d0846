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
		db, dir := storetest.Open(t, dsn), t.TempDir()
		log := open(t, db, dir)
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
		if report := verify(t, db, dir); report.Records != 75 || report.Faults != nil {
			t.Errorf("got %+v", report)
		}
	})
}

func verify(t *testing.T, db *store.DB, dir string) *audit.Report {
	t.Helper()
	report, err := audit.Verify(db.Read(t.Context()), dir, []byte("key"))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func execute(t *testing.T, db *store.DB, statements string) {
	t.Helper()
	for statement := range strings.SplitSeq(statements, ";") {
		if err := db.Write(func(tx *store.Tx) error { return tx.Exec(statement).Error }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	const swap = `UPDATE audit_records SET sequence = 9 WHERE sequence = 2; UPDATE audit_records SET sequence = 2 WHERE sequence = 3;
		UPDATE audit_records SET sequence = 3 WHERE sequence = 9`
	cases := map[string]string{
		swap: "record 2 (",
		"DELETE FROM audit_records WHERE sequence = 1":                  "record 1 was removed",
		"DELETE FROM audit_records WHERE sequence = 3":                  "record 3 was removed",
		"DELETE FROM audit_records WHERE sequence > 2":                  "records 3 to 4 were removed",
		"DELETE FROM audit_records":                                     "records 1 to 4 were removed",
		"UPDATE audit_records SET recorded_at = 1 WHERE sequence = 4":   "record 4 (",
		"UPDATE audit_records SET sequence = -1 WHERE sequence = 4":     "record -1 (",
		"UPDATE audit_records SET host_id = 'other' WHERE sequence = 1": "record 1 was removed",
	}
	for column := range strings.FieldsSeq("id tenant_id actor_id conversation_id proposal_id tool_invocation_id type trace_id summary data detail needs hash") {
		cases["UPDATE audit_records SET "+column+" = 'other' WHERE sequence = 2"] = "record 2 ("
	}
	storetest.Each(t, func(t *testing.T, dsn string) {
		db := storetest.Open(t, dsn)
		for statement, want := range cases {
			dir := t.TempDir()
			execute(t, db, "DELETE FROM audit_records")
			record(t, open(t, db, dir), make([]audit.Entry, 4)...)
			execute(t, db, statement)
			// Carrying on after a restart must not cover the tracks.
			log := open(t, db, dir)
			for range 2 {
				if faults := verify(t, db, dir).Faults; !strings.Contains(strings.Join(faults, "\n"), want) {
					t.Errorf("%s: got %q, want %q", statement, faults, want)
				}
				record(t, log, audit.Entry{})
			}
		}
	})
}

func TestACheckpointVouchesForOtherHosts(t *testing.T) {
	db, dir := storetest.Open(t, storetest.Postgres(t)), t.TempDir()
	log, gone := open(t, db, dir), open(t, db, t.TempDir())
	record(t, gone, make([]audit.Entry, 3)...)
	record(t, open(t, db, t.TempDir()), audit.Entry{})
	record(t, log, audit.Entry{})
	if report := verify(t, db, dir); report.Hosts != 3 || report.Unanchored+report.FaultCount != 0 {
		t.Errorf("got %+v", report)
	}
	execute(t, db, "DELETE FROM audit_records WHERE host_id = '"+gone.HostID()+"'")
	record(t, log, audit.Entry{})
	if faults := verify(t, db, dir).Faults; len(faults) != 1 || !strings.Contains(faults[0], gone.HostID()+`": records 1 to 3 were removed`) {
		t.Errorf("got %q", faults)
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
