package activities

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

func parseCatalog(t testing.TB, data []byte) *workflow.Catalog {
	t.Helper()
	catalog, err := workflow.ParseCatalog(data)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func realCatalog(t testing.TB) *workflow.Catalog {
	t.Helper()
	return parseCatalog(t, testenv.ReadFile(t, testenv.ElsaData(t, "activity-descriptors.json")))
}

// largeCatalog repeats the real activities under other vendors' names, up to 3,000.
func largeCatalog(t testing.TB) *workflow.Catalog {
	t.Helper()
	descriptors := realCatalog(t).Descriptors
	all := slices.Clone(descriptors)
	for i := 0; len(all) < 3000; i++ {
		d := *descriptors[i%len(descriptors)]
		d.TypeName = fmt.Sprintf("Vendor%d.%s", i/len(descriptors), d.TypeName)
		all = append(all, &d)
	}
	return workflow.NewCatalog(all...)
}

func topTypes(x *index, query string, n int) []string {
	var types []string
	for _, e := range first(x.rank(query, func(*entry) bool { return true }), n) {
		types = append(types, e.TypeName)
	}
	return types
}

func TestPlainRequestsFindTheirActivity(t *testing.T) {
	x := newIndex(realCatalog(t))
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no requests")
	}
	for _, file := range files {
		var asked, top, topThree int
		for line := range strings.Lines(string(testenv.ReadFile(t, file))) {
			request, answers, ok := strings.Cut(line, "|")
			if !ok {
				continue
			}
			asked++
			got := topTypes(x, request, 3)
			switch slices.IndexFunc(got, func(typeName string) bool { return slices.Contains(strings.Fields(answers), typeName) }) {
			case -1:
				t.Logf("missed %q: got %v", request, got)
			case 0:
				top, topThree = top+1, topThree+1
			default:
				t.Logf("not first %q: got %v", request, got)
				topThree++
			}
		}
		t.Logf("%s: %d requests, %d answered first, %d in the top three", file, asked, top, topThree)
		percent := 95
		if filepath.Base(file) == "held-out.txt" {
			percent = 85 // Nothing is tuned on it, so it only guards against a fall.
		}
		if asked < 30 || topThree*100 < asked*percent {
			t.Errorf("%s: %d of %d in the top three, want %d%%", file, topThree, asked, percent)
		}
	}
}

func TestEveryActivityIsFoundByItsNames(t *testing.T) {
	x := newIndex(realCatalog(t))
	for _, e := range x.entries {
		if got := topTypes(x, e.TypeName, 1); !slices.Equal(got, []string{e.TypeName}) {
			t.Errorf("%s: got %v", e.TypeName, got)
		}
		for _, name := range []string{e.Name, strings.ToLower(e.Name), e.DisplayName} {
			if got := topTypes(x, name, 3); !slices.Contains(got, e.TypeName) {
				t.Errorf("%q: got %v, want %s", name, got, e.TypeName)
			}
		}
	}
}

func TestUnrelatedRequestsFindNothing(t *testing.T) {
	x := newIndex(realCatalog(t))
	for _, query := range []string{"teleport", "quantum blockchain", "salesforce", "fax"} {
		if got := topTypes(x, query, 3); len(got) > 0 {
			t.Errorf("%q: got %v", query, got)
		}
	}
}

func TestOtherLanguagesAreSearched(t *testing.T) {
	x := newIndex(parseCatalog(t, []byte(`[
		{"typeName": "Acme.A", "displayName": "Überweisung prüfen"},
		{"typeName": "Acme.B", "displayName": "发送邮件"},
		{"typeName": "Acme.C", "displayName": {"ru": "Отправить счёт"}}]`)))
	for query, want := range map[string]string{"ÜBERWEISUNG": "Acme.A", "邮件": "Acme.B", "счёт": "Acme.C"} {
		if got := topTypes(x, query, 3); !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %v, want %s", query, got, want)
		}
	}
}

func TestAVendorsActivitiesAreFoundByPlainWords(t *testing.T) {
	vendors := parseCatalog(t, []byte(`[
		{"typeName": "Acme.Billing.CreateInvoice", "description": "Creates an invoice."},
		{"typeName": "Acme.Billing.GetInvoice", "description": "Retrieves an invoice."},
		{"typeName": "Acme.Billing.ListInvoices", "description": "Lists invoices."},
		{"typeName": "Acme.Billing.DeleteInvoice", "description": "Deletes an invoice."},
		{"typeName": "Acme.Billing.InvoicePaid", "kind": "Trigger", "description": "Executes when an invoice is paid."},
		{"typeName": "Acme.Crm.UpdateCustomer"}, {"typeName": "Acme.Crm.AddCustomer"}, {"typeName": "Acme.SendSms"}]`))
	x := newIndex(workflow.NewCatalog(slices.Concat(realCatalog(t).Descriptors, vendors.Descriptors)...))
	for query, want := range map[string]string{
		"generate a bill":                "Acme.Billing.CreateInvoice",
		"look up the invoice's details":  "Acme.Billing.GetInvoice",
		"which invoices are overdue":     "Acme.Billing.ListInvoices",
		"cancel the invoice":             "Acme.Billing.DeleteInvoice",
		"whenever an invoice is settled": "Acme.Billing.InvoicePaid",
		"edit a client":                  "Acme.Crm.UpdateCustomer",
		"register a new custmer":         "Acme.Crm.AddCustomer",
		"send a text message":            "Acme.SendSms",
	} {
		if got := topTypes(x, query, 1); !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %v, want %s", query, got, want)
		}
	}
}

func BenchmarkBuildIndex(b *testing.B) {
	catalog := largeCatalog(b)
	for b.Loop() {
		newIndex(catalog)
	}
}
