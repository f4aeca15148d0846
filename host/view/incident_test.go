package view_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/host/view"
	"github.com/weaver/weaver/sdk"
)

const runID = "eu~run 1"

func incidentJSON(activityID, exceptionType, message string) string {
	return fmt.Sprintf(`{"activityId":%q,"message":%[3]q,"timestamp":"2026-03-01T10:00:00Z","exception":{"type":%[2]q,"message":%[3]q}}`,
		activityID, exceptionType, message)
}

func readIncidents(t *testing.T, rules redact.Rules, incidents ...string) []sdk.Incident {
	t.Helper()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"instances/run.json": `{"id":"` + runID + `","definitionId":"w","status":"Finished","workflowState":{"incidents":[` + strings.Join(incidents, ",") + `]}}`,
	})
	return must(viewOf(folder.Open(dir, hclog.NewNullLogger()), "acme", rules).Instance(t.Context(), runID)).Incidents
}

func TestIncidentIDs(t *testing.T) {
	ids := func(rules redact.Rules, incidents ...string) (ids []string) {
		for _, incident := range readIncidents(t, rules, incidents...) {
			ids = append(ids, incident.ID)
		}
		return ids
	}
	a, twin, b := incidentJSON("a", "E", "Apples ran out."), incidentJSON("a", "E", "Pears ran out."), incidentJSON("b", "E", "Password=first-guess1")
	all := ids(redact.Rules{}, a, twin, b, b)
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) != 4 {
		t.Fatalf("ids repeat: %v", all)
	}
	for what, c := range map[string]struct{ got, want []string }{
		"in another order":      {ids(redact.Rules{}, b, twin, a), []string{all[2], all[1], all[0]}},
		"after others went":     {ids(redact.Rules{}, b), all[2:3]},
		"under other rules":     {ids(redact.Rules{Patterns: []string{"Apples"}}, a, twin), all[:2]},
		"with another password": {ids(redact.Rules{}, strings.ReplaceAll(b, "first", "other")), all[2:3]},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s the ids are %v, want %v", what, c.got, c.want)
		}
	}
	if instanceID, ok := view.InstanceOf(all[0]); !ok || instanceID != runID {
		t.Errorf("InstanceOf(%q) = %q, %v", all[0], instanceID, ok)
	}
	for _, id := range []string{"", runID, "~0123456789ab", all[0] + "0"} {
		if _, ok := view.InstanceOf(id); ok {
			t.Errorf("%q passes for an incident id", id)
		}
	}
}

func TestFingerprints(t *testing.T) {
	faults := [][]string{
		{"Order 17 timed out after 30.5 s.", "Order SO-20931 timed out after 1,200 s."},
		{"Order 17 was not found."},
		{"No row 0f8fad5b-d9cb-469f-a165-70867728950e", "No row efabe5beb8c82906", "No row abcdefabcdefabcd"},
		{"Expired at 2026-03-01T10:00:00.1234567+00:00", "Expired at Sun, 01 Mar 2026 10:00:00", "Expired at 12/31/2026 9:05:00 PM", "Expired at Friday, May 1, 2026"},
		{"Mailbox ana@example.com is full", "Mailbox bo.k+x@example.org is full"},
		{"Login failed: Server=db;Password=Gr4vel-Sprocket;", "Login failed: Server=db;Password=another one;"},
		{"Cannot reach 10.0.0.7:5432", "Cannot reach 192.168.12.1:15432"},
		{"Cannot reach smtp.example.com"},
		{"No customer cus_Q8zKpLm2Xw9RtA", "No customer cus_NffrFeUfNVaHib"},
		{"No customer CustomerRepository"},
		{"Cannot open /tmp/tmpAb3kQz.tmp", "Cannot open /tmp/tmpQwErTy.tmp"},
		{"订单123失败", "订单98765失败"},
		{"订单123超时"},
	}
	owners := map[string]int{}
	for n, messages := range faults {
		var incidents []string
		for i, message := range messages {
			incidents = append(incidents, incidentJSON(fmt.Sprint("activity", i), "System.Exception", message))
		}
		read := readIncidents(t, redact.Rules{}, incidents...)
		for _, incident := range read {
			if incident.Fingerprint != read[0].Fingerprint {
				t.Errorf("%q and %q have different fingerprints", incident.Message, read[0].Message)
			}
		}
		if other, taken := owners[read[0].Fingerprint]; taken {
			t.Errorf("%q and %q share a fingerprint", messages[0], faults[other][0])
		}
		owners[read[0].Fingerprint] = n
	}
	byType := readIncidents(t, redact.Rules{},
		incidentJSON("a", "System.TimeoutException", "No."), incidentJSON("b", "System.TimeoutException, System.Runtime", "No."), incidentJSON("c", "System.IO.IOException", "No."))
	if byType[0].Fingerprint != byType[1].Fingerprint || byType[0].Fingerprint == byType[2].Fingerprint {
		t.Errorf("a fingerprint should follow the exception's type and not its assembly: %+v", byType)
	}
}
